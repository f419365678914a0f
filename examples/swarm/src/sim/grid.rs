//! Finds an animal's neighbours without looking at all the others.
//!
//! An animal sees as far as a cell is wide, so its neighbours are in the nine cells around it. A
//! grid is a copy made at the start of the tick, so a system can read it while it steers.

use std::marker::PhantomData;

use ecs::prelude::*;

use super::data::{Arena, Position, Velocity};
use crate::vector::Vector;

/// What others can see of an animal.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub entity: Entity,
    pub position: Vector,
    pub velocity: Vector,
}

/// The animals of one species, sorted by cell. Each tick rebuilds it, so saves leave it out.
#[derive(Resource)]
#[resource(transient)]
pub struct Grid<Species: Component> {
    cells: usize,
    /// Cell `n`, counted row by row, holds `sightings[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    sightings: Vec<Sighting>,
    species: PhantomData<Species>,
}

system!(
    /// Notes where each animal of a species is.
    pub fn locate<Species: Component>(
        animals: Query<(Entity, &Position, &Velocity), With<Species>>,
        arena: Res<Arena>,
        mut grid: ResMut<Grid<Species>>,
    ) {
        grid.rebuild(&arena, || {
            animals.iter().map(|(entity, at, velocity)| Sighting {
                entity,
                position: at.0,
                velocity: velocity.0,
            })
        });
    }
);

impl<Species: Component> Grid<Species> {
    pub fn new() -> Self {
        Self { cells: 0, starts: Vec::new(), sightings: Vec::new(), species: PhantomData }
    }

    /// How many animals it holds.
    pub fn population(&self) -> usize {
        self.sightings.len()
    }

    /// A counting sort, into the buffers of the last tick.
    fn rebuild<I: Iterator<Item = Sighting>>(&mut self, arena: &Arena, animals: impl Fn() -> I) {
        self.cells = arena.cells as usize;
        self.starts.clear();
        self.starts.resize(self.cells * self.cells + 1, 0);
        self.sightings.clear();
        self.sightings.extend(animals());
        for sighting in &self.sightings {
            let cell = self.cell_of(sighting.position);
            self.starts[cell] += 1;
        }
        // Each entry becomes the end of its cell, and is its start once the cell is filled backwards.
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        for sighting in animals() {
            let cell = self.cell_of(sighting.position);
            self.starts[cell] -= 1;
            self.sightings[self.starts[cell] as usize] = sighting;
        }
    }

    /// Visits each animal in the nine cells around `point`, with the way from there to it. Some are
    /// out of sight, and a caller can weigh them by zero faster than this could branch on them.
    #[inline]
    pub fn for_each_around(&self, point: Vector, mut visit: impl FnMut(&Sighting, Vector)) {
        let columns = self.around(point.x);
        // Away from the edges, the three cells of a row are one slice.
        let joined = [(columns[0].0..columns[2].0 + 1, point.x)];
        let split = columns.map(|(column, x)| (column..column + 1, x));
        let spans: &[_] = if columns[0].0 < columns[2].0 { &joined } else { &split };
        for (row, y) in self.around(point.y) {
            let starts = &self.starts[row * self.cells..];
            for (span, x) in spans {
                for other in &self.sightings[starts[span.start] as usize..starts[span.end] as usize] {
                    visit(other, other.position - Vector { x: *x, y });
                }
            }
        }
    }

    /// The nearest animal in sight of `point`, and the way to it.
    pub fn nearest(&self, point: Vector) -> Option<(Entity, Vector)> {
        let (mut nearest, mut least) = (None, 1.0);
        self.for_each_around(point, |other, offset| {
            if offset.length_squared() < least {
                (nearest, least) = (Some((other.entity, offset)), offset.length_squared());
            }
        });
        nearest
    }

    /// The three rows or columns around a coordinate, each with the coordinate as seen from there:
    /// across an edge, it is a whole side further.
    fn around(&self, at: f32) -> [(usize, f32); 3] {
        let (own, last, side) = (self.line_of(at), self.cells - 1, self.cells as f32);
        let before = if own == 0 { (last, at + side) } else { (own - 1, at) };
        let after = if own == last { (0, at - side) } else { (own + 1, at) };
        [before, (own, at), after]
    }

    fn line_of(&self, at: f32) -> usize {
        // Wrapping a tiny negative coordinate can round it to the far edge itself.
        (at as u32 as usize).min(self.cells - 1)
    }

    fn cell_of(&self, point: Vector) -> usize {
        self.line_of(point.y) * self.cells + self.line_of(point.x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::{self, Prey};

    #[test]
    fn finds_the_neighbours_that_a_full_scan_finds_also_across_edges() -> ecs::Result<()> {
        for entities in [10, 300] {
            let mut world = sim::create(entities, 7)?;
            world.run(locate::<Prey>)?;
            let (grid, side) = (world.get_resource::<Grid<Prey>>()?, world.get_resource::<Arena>()?.side());
            let gap = |along: f32| along.abs().min(side - along.abs());
            let prey = world.query::<(Entity, &Position)>().filter::<With<Prey>>();
            for (_, &Position(point)) in prey {
                let in_sight = |way: Vector| gap(way.x).hypot(gap(way.y)) < 1.0;
                let mut scanned: Vec<_> =
                    prey.iter().filter(|(_, at)| in_sight(at.0 - point)).map(|(entity, _)| entity).collect();
                let mut found = Vec::new();
                grid.for_each_around(point, |other, way| {
                    found.extend((way.length_squared() < 1.0).then_some(other.entity))
                });
                scanned.sort();
                found.sort();
                assert_eq!(found, scanned);
            }
        }
        Ok(())
    }
}
