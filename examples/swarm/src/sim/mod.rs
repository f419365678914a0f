//! The simulation: its first world, and the order of a tick.
//!
//! All state is in the manager, and chance is a function of that state, so a loaded run goes on
//! exactly as the saved one would have. Distances are in cells, which are as wide as an animal sees, and times in ticks.

mod data;
mod life;
mod motion;
mod space;

use std::ops::RangeInclusive;
use std::path::Path;

use ecs::BoxError;
use ecs::prelude::*;

pub use data::{Arena, Clock, Position, Predator, Prey, Velocity};

use crate::vector::Vector;

/// How many animals a run can start with.
pub const ENTITIES: RangeInclusive<u64> = 2..=10_000_000;
const ANIMALS_PER_PREDATOR: u64 = 200;

system!(
    fn advance_clock(mut clock: ResMut<Clock>) {
        clock.tick += 1;
    }
);

/// One tick. Births and deaths are commands, which apply at its end.
pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule
        .add_system((space::sort_animals, life::census))
        // `hunt` comes before prey turn, so that it can share its `Near` with `flock`.
        .add_system((motion::hunt, motion::flock, motion::flee, motion::travel))
        .add_system((life::feed, life::starve, life::breed_prey, life::breed_predators))
        .add_system(advance_clock);
    schedule
}

/// Scatters animals over an arena with a cell for each.
pub fn create(entities: u64, seed: u64) -> ecs::Result<EntityManager> {
    let cells = (entities.isqrt() as u32).max(*Arena::CELLS.start());
    let arena = Arena { cells, capacity: entities };
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut scatter = |speed| {
        let position = Vector { x: rng.f32(), y: rng.f32() } * arena.side();
        (Position(position), Velocity(Vector::random(&mut rng).with_length(speed)))
    };

    let mut world = EntityManager::new();
    let predators = entities.div_ceil(ANIMALS_PER_PREDATOR);
    world.spawn_batch((predators..entities).map(|_| (Prey, scatter(Prey::SPEED))))?;
    world.spawn_batch((0..predators).map(|_| (Predator::NEWBORN, scatter(Predator::SPEED))))?;
    world.insert_resource(arena);
    world.insert_resource(Clock { seed, tick: 0 });
    set_up(&mut world)?;
    Ok(world)
}

/// Reads a saved run.
pub fn load(path: &Path) -> Result<EntityManager, BoxError> {
    let mut world = EntityManager::load_file(path)?;
    check(&world).map_err(|error| format!("{} is not a run of swarm: {error}", path.display()))?;
    set_up(&mut world)?;
    Ok(world)
}

/// What the systems rely on, and a file that was edited or written by another program may lack.
fn check(world: &EntityManager) -> Result<(), BoxError> {
    let arena = world.get_resource::<Arena>()?;
    if !Arena::CELLS.contains(&arena.cells) {
        let (least, most) = Arena::CELLS.into_inner();
        return Err(format!("the arena must be {least} to {most} cells wide, not {}", arena.cells).into());
    }
    if world.get_resource::<Clock>()?.tick > u64::MAX / 2 {
        return Err("its clock is about to overflow".into());
    }
    let inside = |at: f32| (0.0..=arena.side()).contains(&at);
    match world.query::<(Entity, &Position)>().iter().find(|(_, at)| !(inside(at.0.x) && inside(at.0.y))) {
        Some((entity, _)) => Err(format!("entity {entity} is outside the arena").into()),
        None => Ok(()),
    }
}

/// Adds what follows from the rest, and a save may lack.
fn set_up(world: &mut EntityManager) -> ecs::Result<()> {
    world.insert_resource(Population::of(world));
    space::wrap_round_arena(world)
}

/// How many of each species are alive. Each tick counts them, so saves leave it out.
#[derive(Resource)]
#[resource(transient)]
pub struct Population {
    pub prey: usize,
    pub predators: usize,
}

impl Population {
    pub fn of(world: &EntityManager) -> Self {
        Self { prey: world.query::<&Prey>().count(), predators: world.query::<&Predator>().count() }
    }
}

#[cfg(test)]
mod tests {
    use ecs::spatial::Spatial;

    use super::*;

    /// How well prey agree with their neighbours' headings: 0 if by chance, 1 if wholly.
    fn alignment(world: &EntityManager) -> f32 {
        let near = world.near::<Position, Velocity, With<Prey>>();
        let (mut sum, mut pairs) = (0.0, 0.0);
        for (entity, at, own) in world.query::<(Entity, &Position, &Velocity)>().filter::<With<Prey>>() {
            for other in near.within(at.point(), space::SIGHT).filter(|other| other.entity != entity) {
                sum += (own.0.x * other.data.0.x + own.0.y * other.data.0.y) / Prey::SPEED.powi(2);
                pairs += 1.0;
            }
        }
        sum / pairs
    }

    #[test]
    fn scattered_prey_form_flocks() -> ecs::Result<()> {
        let (mut world, mut schedule) = (create(1_000, 1)?, schedule());
        assert!(alignment(&world).abs() < 0.1);
        for _ in 0..100 {
            schedule.run(&mut world)?;
        }
        assert!(alignment(&world) > 0.7);
        Ok(())
    }

    #[test]
    fn both_species_outlive_their_first_generation() -> ecs::Result<()> {
        let (mut world, mut schedule) = (create(600, 1)?, schedule());
        let founders: Vec<_> = world.entities().collect();
        for _ in 0..1_000 {
            schedule.run(&mut world)?;
        }
        let born_later = |entity| !founders.contains(&entity);
        assert!(founders.iter().any(|&entity| !world.is_alive(entity)));
        assert!(world.get_all_entities_possessing_component::<Prey>().any(born_later));
        assert!(world.get_all_entities_possessing_component::<Predator>().any(born_later));
        Ok(())
    }
}
