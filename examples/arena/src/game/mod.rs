//! The rules. They run in the fixed step, and depend on nothing but the manager and the players' inputs.
//!
//! Speeds are per step, and counters count steps. The only maths is `+ - * /` and square roots, which give the
//! same bits everywhere. So there are no angles: a direction is a unit vector, and `Vec2::rotate` turns it.

pub mod bursts;
pub mod input;
pub mod motion;
pub mod pickups;
pub mod prefabs;
pub mod ring;
pub mod rounds;
pub mod ships;
pub mod weapons;

use std::time::Duration;

use ecs::app::prelude::*;
use serde::{Deserialize, Serialize};

/// The parts of a step, in order. Each sees what the one before has spawned and killed.
#[derive(SystemSet)]
pub enum Part {
    Prepare,
    Steer,
    Move,
    Collide,
    Judge,
}

/// Whose ship or shot this is.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Blue,
    Orange,
}

impl Side {
    /// By the players' numbers.
    pub const BOTH: [Self; 2] = [Self::Blue, Self::Orange];

    pub fn player(self) -> usize {
        self as usize
    }

    pub fn other(self) -> Self {
        Self::BOTH[1 - self.player()]
    }
}

/// Its entity dies when the time is up.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(deref)]
pub struct Lifetime(Timer);

impl Lifetime {
    pub fn millis(millis: u64) -> Self {
        Self(Timer::once(Duration::from_millis(millis)))
    }
}

pub fn plugin(app: &mut App) {
    app.order_sets(FixedUpdate, (Part::Prepare, Part::Steer, Part::Move, Part::Collide, Part::Judge))
        .add_system(FixedUpdate, expire.in_set(Part::Prepare))
        .add_plugin(prefabs::plugin)
        .add_plugin(motion::plugin)
        .add_plugin(ships::plugin)
        .add_plugin(weapons::plugin)
        .add_plugin(pickups::plugin)
        .add_plugin(ring::plugin)
        .add_plugin(rounds::plugin);
}

system!(
    fn expire(entity: Entity, lifetime: &mut Lifetime, time: Res<Time>, mut commands: Commands) {
        if lifetime.tick(time.delta()).is_finished() {
            commands.kill_entity(entity);
        }
    }
);
