//! Births and deaths, all through commands.
//!
//! Each species breeds less as it nears what its food supports. That damps the cycles of boom and
//! famine that would otherwise end one of them.

use ecs::prelude::*;

use super::Population;
use super::data::{Arena, Clock, Position, Predator, Prey, Velocity};
use crate::vector::Vector;

/// The chance of a birth in one tick, with food to spare.
const FERTILITY: f32 = 0.01;
const PREY_PER_PREDATOR: f32 = 80.0;
/// The energy in one prey, and the most that a predator can store.
const MEAL: u32 = 120;
const FULL: u32 = 900;
const DIGESTION: u32 = 25;

system!(
    /// Counts both species, once for all that breed.
    pub fn census(prey: Query<&Prey>, predators: Query<&Predator>, mut population: ResMut<Population>) {
        *population = Population { prey: prey.count(), predators: predators.count() };
    }

    /// Predators eat what they have caught.
    pub fn feed(entity: Entity, predator: &mut Predator, mut commands: Commands) {
        let Some(quarry) = predator.quarry.take() else { return };
        // Two may have caught the same prey. Commands apply in order, so the first one eats.
        commands.queue(move |world| -> ecs::Result<()> {
            if world.is_alive(quarry) {
                world.kill_entity(quarry)?;
                let predator = world.get_component_mut::<Predator>(entity)?;
                predator.energy = predator.energy.saturating_add(MEAL).min(FULL);
                predator.digesting = DIGESTION;
            }
            Ok(())
        });
    }

    /// Predators use up their energy, and die without it.
    pub fn starve(entity: Entity, predator: &mut Predator, mut commands: Commands) {
        predator.digesting = predator.digesting.saturating_sub(1);
        match predator.energy.checked_sub(1) {
            Some(energy) => predator.energy = energy,
            None => commands.kill_entity(entity),
        }
    }

    /// Prey multiply until the arena is full.
    #[parallel]
    pub fn breed_prey(
        (entity, position, velocity): (Entity, &Position, &Velocity),
        _: With<Prey>,
        population: Res<Population>,
        arena: Res<Arena>,
        clock: Res<Clock>,
        mut commands: ParCommands,
    ) {
        let mut luck = clock.luck(entity);
        if luck.f32() < birth_chance(population.prey, arena.capacity as f32) {
            commands.spawn((Prey, *position, stray(velocity, Prey::SPEED, &mut luck)));
        }
    }

    /// A well-fed predator gives part of its energy to a cub.
    pub fn breed_predators(
        (entity, position, velocity): (Entity, &Position, &Velocity),
        predator: &mut Predator,
        population: Res<Population>,
        clock: Res<Clock>,
        mut commands: Commands,
    ) {
        let mut luck = clock.luck(entity);
        let chance = birth_chance(population.predators, population.prey as f32 / PREY_PER_PREDATOR);
        if predator.energy > 2 * Predator::NEWBORN.energy && luck.f32() < chance {
            predator.energy -= Predator::NEWBORN.energy;
            commands.spawn((Predator::NEWBORN, *position, stray(velocity, Predator::SPEED, &mut luck)));
        }
    }
);

fn birth_chance(population: usize, capacity: f32) -> f32 {
    FERTILITY * (1.0 - population as f32 / capacity)
}

/// A newborn's velocity: roughly its parent's, so that the two part.
fn stray(parent: &Velocity, speed: f32, luck: &mut fastrand::Rng) -> Velocity {
    Velocity((parent.0 + Vector::random(luck) * speed).with_length(speed))
}
