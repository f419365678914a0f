//! hecs: `bounce_*` and `steer_*`.

use hecs::{PreparedQuery, World};

use crate::data::{Position, Velocity, hash_two};
use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::tiles::{Bounce, Motion, Steer, point};

pub const ENTRIES: &[Entry] = &[
    (Kind::Bounce, "prepared", prepared::<Bounce>),
    (Kind::Bounce, "columns", columns::<Bounce>),
    (Kind::Steer, "prepared", prepared::<Steer>),
    (Kind::Steer, "columns", columns::<Steer>),
];

fn stepping(w: &Workload, step: impl FnMut(&mut World) + 'static) -> Case {
    let mut world = World::new();
    world.spawn_batch((0..w.n).map(point)).for_each(drop);
    case(world, step, |world| world.query_mut::<(&Position, &Velocity)>().into_iter().map(hash_two).sum())
}

fn prepared<M: Motion>(w: &Workload) -> Case {
    let mut query = PreparedQuery::<(&mut Position, &mut Velocity)>::new();
    stepping(w, move |world| query.query_mut(world).for_each(|(p, v)| M::step(p, v)))
}

fn columns<M: Motion>(w: &Workload) -> Case {
    stepping(w, |world| {
        for table in world.archetypes() {
            if let (Some(mut p), Some(mut v)) = (table.get::<&mut Position>(), table.get::<&mut Velocity>()) {
                M::step_all(&mut p, &mut v);
            }
        }
    })
}
