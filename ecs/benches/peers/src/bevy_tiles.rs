//! bevy_ecs: `bounce_*` and `steer_*`. The route named `bypass` does not keep change detection up to date.

use bevy_ecs::prelude::*;

use crate::data::{Position, Velocity, hash_two};
use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::tiles::{Bounce, Motion, Steer, point};

pub const ENTRIES: &[Entry] = &[
    (Kind::Bounce, "for_each", for_each::<Bounce>),
    (Kind::Bounce, "contiguous_bypass", contiguous_bypass::<Bounce>),
    (Kind::Steer, "for_each", for_each::<Steer>),
    (Kind::Steer, "contiguous_bypass", contiguous_bypass::<Steer>),
];

#[derive(Component)]
struct Pos(Position);
#[derive(Component)]
struct Vel(Velocity);

fn stepping(w: &Workload, step: impl Fn(Query<(&mut Pos, &mut Vel)>) + 'static) -> Case {
    let mut world = World::new();
    world.spawn_batch((0..w.n).map(point).map(|(p, v)| (Pos(p), Vel(v)))).for_each(drop);
    let mut state = world.query();
    let checksum = |world: &mut World| {
        world.query::<(&Pos, &Vel)>().iter(world).map(|(p, v)| hash_two((&p.0, &v.0))).sum()
    };
    case(world, move |world| step(state.query_mut(world)), checksum)
}

fn for_each<M: Motion>(w: &Workload) -> Case {
    stepping(w, |mut query| query.iter_mut().for_each(|(mut p, mut v)| M::step(&mut p.0, &mut v.0)))
}

fn contiguous_bypass<M: Motion>(w: &Workload) -> Case {
    stepping(w, |mut query| {
        for (mut p, mut v) in query.contiguous_iter_mut().unwrap() {
            let (p, v) = (p.bypass_change_detection(), v.bypass_change_detection());
            p.iter_mut().zip(v).for_each(|(p, v)| M::step(&mut p.0, &mut v.0));
        }
    })
}
