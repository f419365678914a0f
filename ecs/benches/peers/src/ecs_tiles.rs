//! ecs: bodies that gain from tiles. The system is an ordinary one, and chooses its version itself.

use ::ecs::prelude::*;

use crate::data::{Position, Velocity, hash_two};
use crate::harness::{Case, Entry, Kind, Workload, case};
use crate::tiles::{Bounce, Motion, Steer, point};

pub const ENTRIES: &[Entry] = &[
    (Kind::Bounce, "", in_schedule::<Bounce>),
    (Kind::Steer, "", in_schedule::<Steer>),
];

system!(
    fn moving<M: Motion>(p: &mut Position, v: &mut Velocity) {
        M::step(p, v);
    }
);

fn in_schedule<M: Motion>(w: &Workload) -> Case {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.spawn_batch((0..w.n).map(point)).unwrap();
    schedule.add_system(moving::<M>);
    let checksum = |world: &mut EntityManager| world.query::<(&Position, &Velocity)>().iter().map(hash_two).sum();
    case(world, move |world| _ = schedule.run(world).unwrap(), checksum)
}
