//! flecs_ecs: `bounce_*` and `steer_*`.

use flecs_ecs::prelude::*;

use crate::data::{Position, Velocity, hash_two};
use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::tiles::{Bounce, Motion, Steer, point};

pub const ENTRIES: &[Entry] = &[
    (Kind::Bounce, "each", each::<Bounce>),
    (Kind::Bounce, "run", run::<Bounce>),
    (Kind::Steer, "each", each::<Steer>),
    (Kind::Steer, "run", run::<Steer>),
];

#[derive(Component, Clone, Copy)]
struct Pos(Position);
#[derive(Component, Clone, Copy)]
struct Vel(Velocity);

type Moving = Query<(&'static mut Pos, &'static mut Vel)>;

fn stepping(w: &Workload, step: impl Fn(&Moving) + 'static) -> Case {
    let world = World::new();
    world.component::<Pos>();
    world.component::<Vel>();
    let (p, v): (Vec<_>, Vec<_>) = (0..w.n).map(point).map(|(p, v)| (Pos(p), Vel(v))).unzip();
    world.entity_bulk(w.n as u32).set(&p).set(&v).build();
    let query = world.query::<(&mut Pos, &mut Vel)>().set_cached().build();
    let checksum = |(_, world): &mut (Moving, World)| {
        let mut sum = 0;
        world.each::<(&Pos, &Vel)>(|(p, v)| sum += hash_two((&p.0, &v.0)));
        sum
    };
    case((query, world), move |(query, _)| step(query), checksum)
}

fn each<M: Motion>(w: &Workload) -> Case {
    stepping(w, |query| query.each(|(p, v)| M::step(&mut p.0, &mut v.0)))
}

fn run<M: Motion>(w: &Workload) -> Case {
    stepping(w, |query| {
        query.run(|mut it| {
            while it.next() {
                let (mut p, mut v) = (it.field_mut::<Pos>(0), it.field_mut::<Vel>(1));
                p.as_mut_slice().iter_mut().zip(v.as_mut_slice()).for_each(|(p, v)| M::step(&mut p.0, &mut v.0));
            }
        });
    })
}
