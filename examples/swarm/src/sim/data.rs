//! The components and resources that a save holds.

use std::ops::RangeInclusive;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::vector::Vector;

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Position(pub Vector);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Velocity(pub Vector);

/// Since no animal is of both species, the systems that steer one can run beside the other's.
#[derive(Component)]
#[component(excludes(Predator))]
pub struct Prey;

impl Prey {
    pub const SPEED: f32 = 0.2;
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Predator {
    /// The ticks that it can live without a meal.
    pub energy: u32,
    /// The ticks until it hunts again.
    pub digesting: u32,
    /// The prey within its reach in this tick.
    pub quarry: Option<Entity>,
}

impl Predator {
    pub const SPEED: f32 = 0.26;
    pub const NEWBORN: Self = Self { energy: 250, digesting: 0, quarry: None };
}

/// A square whose opposite edges meet.
#[derive(Resource, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Arena {
    /// The length of a side.
    pub cells: u32,
    /// How many prey it can feed.
    pub capacity: u64,
}

impl Arena {
    /// With fewer than three, an animal could see another both ways round.
    pub const CELLS: RangeInclusive<u32> = 3..=4096;

    pub fn side(&self) -> f32 {
        self.cells as f32
    }
}

#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Clock {
    pub seed: u64,
    pub tick: u64,
}

impl Clock {
    /// One animal's luck in this tick. Threads could not share one generator and stay reproducible.
    pub fn luck(&self, entity: Entity) -> fastrand::Rng {
        let mix = |state: u64, value: u64| fastrand::Rng::with_seed(state ^ value).u64(..);
        fastrand::Rng::with_seed([self.seed, self.tick, entity.to_bits()].into_iter().fold(0, mix))
    }
}
