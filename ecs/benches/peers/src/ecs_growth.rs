//! How the cost of one more table, or one more link, depends on how many there are.

use ::ecs::prelude::*;

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload, fresh_case};

pub const ENTRIES: &[Entry] = &[
    (Kind::NewTables, "", new_tables),
    (Kind::ChainLinks, "shortcuts", |w| chain(w, Needs, add_shortcuts)),
    (Kind::ChainLinks, "insertions", |w| chain(w, ChildOf, insert_in_the_middle)),
];

/// Puts each entity into a table of its own, and runs a query that matches them all after each.
fn new_tables(w: &Workload) -> Case {
    let n = w.n;
    let step = move |(world, found): &mut (EntityManager, u64)| {
        for i in 0..n {
            let id = world.spawn(Value(1.0)).unwrap();
            each_tag!(N => if i >> N & 1 == 1 { world.add_component(id, Tag::<N>).unwrap(); });
            if i >> 14 == 1 {
                world.add_component(id, Tag::<14>).unwrap();
            }
            *found += u64::from(world.query::<&Value>().iter().next().is_some());
        }
    };
    fresh_case(|| (EntityManager::new(), 0), step, |(_, found)| *found)
}

#[derive(Relation, Clone, Copy)]
#[relation(acyclic)]
struct Needs;

/// Times `add` on a chain, in which each entity is linked to the one before it.
fn chain<R: Relation + Copy>(w: &Workload, link: R, add: fn(&mut EntityManager, &[Entity])) -> Case {
    let n = w.n;
    let new = move || {
        let mut world = EntityManager::new();
        let ids = world.spawn_batch((0..n).map(|_| ())).unwrap();
        ids.windows(2).for_each(|pair| _ = world.relate(pair[1], link, pair[0]).unwrap());
        (world, ids)
    };
    fresh_case(new, move |(world, ids)| add(world, ids), |(world, _)| world.relations::<R>().iter().count() as u64)
}

fn add_shortcuts(world: &mut EntityManager, ids: &[Entity]) {
    for three in shuffled(ids.windows(3)) {
        world.relate(three[2], Needs, three[0]).unwrap();
    }
}

fn insert_in_the_middle(world: &mut EntityManager, ids: &[Entity]) {
    let (mut parent, mut child) = (ids[ids.len() / 2], ids[ids.len() / 2 + 1]);
    for i in 0..ids.len() - 2 {
        let new = world.create_entity().unwrap();
        world.relate(new, ChildOf, parent).unwrap();
        world.relate(child, ChildOf, new).unwrap();
        *(if i % 2 == 0 { &mut parent } else { &mut child }) = new;
    }
}
