//! `shrink_to_fit` gives back what links and indexes held, and changes nothing else.

mod common;
#[path = "common/counting.rs"]
mod counting;

use common::{Dice, dump, size};
use counting::cost;
use ecs::Result;
use ecs::prelude::*;

#[derive(Component)]
struct Plain(#[expect(dead_code, reason = "only its size counts")] usize);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Serial(usize);

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(index(ordered))]
struct Floor(usize);

#[derive(Relation, Clone, Debug, PartialEq)]
#[relation(acyclic)]
struct Owes(usize);

const COUNT: usize = size(20_000, 200);

/// The bytes that a manager holds after `fill`, the death of all but its first entity, and a shrink.
fn bytes_left(fill: impl Fn(&mut EntityManager, Entity, usize) -> Result<()>) -> isize {
    let mut world = EntityManager::new();
    let (_, bytes) = cost(|| {
        let ids = world.spawn_batch((0..COUNT).map(Plain))?;
        ids.iter().enumerate().try_for_each(|(n, &entity)| fill(&mut world, entity, n))?;
        ids[1..].iter().rev().try_for_each(|&entity| world.kill_entity(entity))?;
        world.shrink_to_fit();
        Ok(())
    });
    bytes
}

#[test]
fn dead_linked_and_indexed_entities_leave_about_what_plain_ones_do() {
    let before = |entity: Entity| Entity::from_bits(entity.to_bits() - 1).filter(|_| entity.index() > 0);
    let plain = bytes_left(|_, _, _| Ok(()));
    let others = [
        bytes_left(|world, entity, _| {
            before(entity).map_or(Ok(()), |to| world.relate(entity, ChildOf, to).map(drop))
        }),
        bytes_left(|world, entity, n| {
            before(entity).map_or(Ok(()), |to| world.relate(entity, Owes(n), to).map(drop))
        }),
        bytes_left(|world, entity, n| world.add_component(entity, Serial(n)).map(drop)),
        bytes_left(|world, entity, n| world.add_component(entity, Floor(n)).map(drop)),
    ];
    assert!(others.iter().all(|&bytes| bytes < plain + 4096), "{others:?} against {plain}");
}

fn play(world: &mut EntityManager, dice: &mut Dice) -> String {
    let entities = Vec::from_iter(world.entities());
    let mut any = || entities.get(dice.below(entities.len().max(1))).copied().unwrap_or(Entity::DEAD);
    let (entity, other, n) = (any(), any(), dice.below(40));
    let result = match dice.below(8) {
        0 | 1 => world.spawn((Serial(n), Floor(n % 7))).map(drop),
        2 => world.kill_entity(entity),
        3 => world.add_component(entity, Floor(n)).map(drop),
        4 => world.unrelate::<Owes>(entity, other).map(drop),
        _ => world.relate(entity, Owes(n), other).map(drop),
    };
    let links = Vec::from_iter(world.relations::<Owes>().iter());
    let (sources, floors) = (Vec::from_iter(world.sources::<Owes>(other)), world.find_range::<Floor>(..));
    format!("{result:?} {links:?} {sources:?} {:?} {:?}", Vec::from_iter(floors), world.find_one(&Serial(n)))
}

#[test]
fn a_shrunk_manager_goes_on_like_one_that_was_left_alone() {
    let (mut shrunk, mut other) = (EntityManager::new(), EntityManager::new());
    let (mut dice, mut same_dice) = (Dice(3), Dice(3));
    for step in 0..size(2000, 60) {
        assert_eq!(play(&mut shrunk, &mut dice), play(&mut other, &mut same_dice));
        if step % 9 == 0 {
            shrunk.shrink_to_fit();
            assert_eq!(shrunk.check_invariants(), Ok(()));
        }
    }
    assert_eq!(dump(&shrunk), dump(&other));
}
