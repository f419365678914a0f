//! Where the animals are, and who can see whom.

use ecs::app::prelude::*;

use super::data::{Arena, Clock, Position, Predator, Prey, Velocity};

/// How far an animal sees.
pub const SIGHT: f32 = 1.0;
/// The ticks between two sorts. In that time an animal moves a few cells.
const SORT_PERIOD: u64 = 32;

/// Systems that name the same `Near` share one copy.
pub type NearPrey<'w> = Near<'w, Position, Velocity, With<Prey>>;
pub type NearPredators<'w> = Near<'w, Position, (), With<Predator>>;

impl Spatial for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        [self.0.x, self.0.y]
    }
}

/// Makes the edges of the arena meet for `Near` too.
pub fn wrap_round_arena(world: &mut EntityManager) -> ecs::Result<()> {
    let side = world.get_resource::<Arena>()?.side();
    world.set_space::<Position>(Space::new(SIGHT).wrapping([side; 2]))
}

system!(
    /// Keeps neighbours in the arena close in memory. The clock says when, so a loaded run sorts in the same ticks.
    pub fn sort_animals(world: &mut EntityManager) -> ecs::Result<()> {
        if world.get_resource::<Clock>()?.tick.is_multiple_of(SORT_PERIOD) {
            world.sort_by_space::<Position>()?;
        }
        Ok(())
    }
);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim;
    use crate::vector::Vector;

    #[test]
    fn animals_see_the_neighbours_that_a_full_scan_finds_also_across_edges() -> ecs::Result<()> {
        for entities in [10, 300] {
            let world = sim::create(entities, 7)?;
            let (near, side) =
                (world.near::<Position, (), With<Prey>>(), world.get_resource::<Arena>()?.side());
            let gap = |along: f32| along.abs().min(side - along.abs());
            let in_sight = |way: Vector| gap(way.x).hypot(gap(way.y)) <= SIGHT;
            let prey = world.query::<(Entity, &Position)>().filter::<With<Prey>>();
            for (_, own) in prey {
                let mut scanned: Vec<_> =
                    prey.iter().filter(|(_, at)| in_sight(at.0 - own.0)).map(|(entity, _)| entity).collect();
                let mut found: Vec<_> = near.within(own.point(), SIGHT).map(|other| other.entity).collect();
                scanned.sort();
                found.sort();
                assert_eq!(found, scanned);
            }
        }
        Ok(())
    }
}
