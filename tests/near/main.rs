//! `Near`, spaces and sorting by space.

mod brute_force;
mod panics;
mod sharing;
mod state;
mod systems;

use ecs::app::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position([f32; 2]);

impl Spatial for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.0
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Mass(u32);

#[derive(Component)]
struct Prey;

struct Random(u64);

impl Random {
    /// From 0 to 1.
    fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.unit() * choices.len() as f32) as usize]
    }

    fn point<const N: usize>(&mut self, side: f32) -> [f32; N] {
        std::array::from_fn(|_| self.unit() * side)
    }
}

/// Entities with a `Position` in a square, and a `Mass`.
fn scattered(count: u32, side: f32) -> EntityManager {
    let (mut world, mut random) = (EntityManager::new(), Random(1));
    world.spawn_batch((0..count).map(|n| (Position(random.point(side)), Mass(n)))).unwrap();
    world
}
