//! The rollback of `resimulate` in bevy_ggrs: the three schedules that its session runs, without checksums.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{AdvanceWorld, LoadWorld, RollbackFrameCount, SaveWorld, SnapshotPlugin};

use crate::harness::best;
use crate::resimulate::{STEPS, fly, heal, sum};
use crate::scene::{self, ENTITIES};

#[derive(Component, Clone, Copy)]
struct Position(scene::Position);

#[derive(Component, Clone, Copy)]
struct Velocity(scene::Velocity);

#[derive(Component, Clone, Copy)]
struct Health(scene::Health);

fn fly_all(mut bodies: Query<(&mut Position, &mut Velocity)>) {
    bodies.iter_mut().for_each(|(mut at, mut speed)| {
        fly(&mut at.bypass_change_detection().0, &mut speed.bypass_change_detection().0)
    });
}

fn heal_all(mut healths: Query<&mut Health>) {
    healths.iter_mut().for_each(|mut health| heal(&mut health.bypass_change_detection().0));
}

/// The time, and the sum of the result.
pub fn resimulate() -> (Duration, u64) {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, SnapshotPlugin))
        .add_systems(AdvanceWorld, (fly_all, heal_all))
        .rollback_component_with_copy::<Position>()
        .rollback_component_with_copy::<Velocity>()
        .rollback_component_with_copy::<Health>()
        .update();
    let world = app.world_mut();
    for (at, speed, health) in (0..ENTITIES).map(scene::body) {
        world.spawn((Position(at), Velocity(speed), Health(health), Rollback));
    }
    world.flush();
    world.insert_resource(RollbackFrameCount(0));
    world.run_schedule(SaveWorld);
    let again = |world: &mut World| {
        world.insert_resource(RollbackFrameCount(0));
        world.run_schedule(LoadWorld);
        for _ in 0..STEPS {
            world.resource_mut::<RollbackFrameCount>().0 += 1;
            world.run_schedule(AdvanceWorld);
            world.run_schedule(SaveWorld);
        }
    };
    let time = best(world, |_| {}, again);
    (time, sum(world.query::<(&Position, &Health)>().iter(world).map(|(at, health)| (&at.0, &health.0))))
}
