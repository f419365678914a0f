//! Steering and moving. Each species keeps its speed, and only turns.

use ecs::app::prelude::*;

use super::data::{Arena, Position, Predator, Prey, Velocity};
use super::space::{NearPredators, NearPrey, SIGHT};
use crate::vector::Vector;

// How strongly each urge turns an animal.
const ALIGNMENT: f32 = 0.8;
const COHESION: f32 = 0.2;
const SEPARATION: f32 = 0.48;
const FEAR: f32 = 0.08;
const PURSUIT: f32 = 0.2;

/// How near a predator must come to catch its prey.
const REACH: f32 = 0.25;

system!(
    /// Prey head the way their neighbours do, stay with them, and keep their distance.
    #[parallel]
    pub fn flock(position: &Position, velocity: &mut Velocity, _: With<Prey>, prey: NearPrey) {
        let (mut seen, mut turn) = (0.0, Vector::ZERO);
        prey.within(position.point(), SIGHT).for_each(|other| {
            // 1 for the animal itself, so `seen` is never zero; 0 at the limit of sight.
            let nearness = 1.0 - other.distance_squared / (SIGHT * SIGHT);
            let (heading, offset) = (other.data.0, Vector::from(other.offset));
            seen += nearness;
            turn += (heading * ALIGNMENT + offset * (COHESION - SEPARATION * nearness)) * nearness;
        });
        velocity.0 = (velocity.0 + turn * (1.0 / seen)).with_length(Prey::SPEED);
    }

    /// Prey turn away from the nearest predator.
    #[parallel]
    pub fn flee(position: &Position, velocity: &mut Velocity, _: With<Prey>, predators: NearPredators) {
        if let Some(predator) = predators.nearest(position.point(), SIGHT) {
            velocity.0 =
                (velocity.0 - Vector::from(predator.offset).with_length(FEAR)).with_length(Prey::SPEED);
        }
    }

    /// Hungry predators turn towards the nearest prey.
    #[parallel]
    pub fn hunt(position: &Position, velocity: &mut Velocity, predator: &mut Predator, prey: NearPrey) {
        if predator.digesting == 0
            && let Some(other) = prey.nearest(position.point(), SIGHT)
        {
            velocity.0 =
                (velocity.0 + Vector::from(other.offset).with_length(PURSUIT)).with_length(Predator::SPEED);
            predator.quarry = (other.distance_squared < REACH * REACH).then_some(other.entity);
        }
    }

    /// Everyone takes a step. The body is plain arithmetic, so the tuned loop vectorises it.
    pub fn travel(position: &mut Position, velocity: &Velocity, arena: Res<Arena>) {
        let wrap = |at: f32| at - (at / arena.side()).floor() * arena.side();
        let next = position.0 + velocity.0;
        position.0 = Vector { x: wrap(next.x), y: wrap(next.y) };
    }
);
