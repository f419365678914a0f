//! A grid written by hand for one program: that of the `swarm` example in release 0.1.0.
//!
//! It knows the size of the world, which wraps, and that the radius is one cell. So the neighbours of a
//! point are in the nine cells around it.

use crate::harness::{Case, Entry, Kind, Workload};
use crate::near::*;

pub const ENTRIES: &[Entry] = &[(Kind::Near, "weights", near::<false>), (Kind::Near, "branches", near::<true>)];

#[derive(Clone, Copy)]
struct Sighting {
    #[expect(dead_code, reason = "it stands for the entity, which the grid copies too")]
    id: usize,
    position: Point,
    velocity: Point,
}

struct Grid {
    cells: usize,
    /// Cell `n`, counted row by row, holds `sightings[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    sightings: Vec<Sighting>,
}

impl Grid {
    /// A counting sort, into the buffers of the last tick.
    fn rebuild(&mut self, points: impl Iterator<Item = Sighting> + Clone) {
        self.starts.clear();
        self.starts.resize(self.cells * self.cells + 1, 0);
        self.sightings.clear();
        self.sightings.extend(points.clone());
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
        for sighting in points {
            let cell = self.cell_of(sighting.position);
            self.starts[cell] -= 1;
            self.sightings[self.starts[cell] as usize] = sighting;
        }
    }

    /// Visits each point in the nine cells around `point`, with the offset to it. Some are too far.
    #[inline]
    fn for_each_around(&self, point: Point, mut visit: impl FnMut(&Sighting, Point)) {
        let columns = self.around(point[0]);
        // Away from the edges, the three cells of a row are one slice.
        let joined = [(columns[0].0..columns[2].0 + 1, point[0])];
        let split = columns.map(|(column, x)| (column..column + 1, x));
        let spans: &[_] = if columns[0].0 < columns[2].0 { &joined } else { &split };
        for (row, y) in self.around(point[1]) {
            let starts = &self.starts[row * self.cells..];
            for (span, x) in spans {
                for other in &self.sightings[starts[span.start] as usize..starts[span.end] as usize] {
                    visit(other, offset([*x, y], other.position));
                }
            }
        }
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
        (at as u32 as usize).min(self.cells - 1)
    }

    fn cell_of(&self, [x, y]: Point) -> usize {
        self.line_of(y) * self.cells + self.line_of(x)
    }
}

/// A point that is too far is either skipped by a branch or weighed by zero.
fn near<const BRANCHES: bool>(w: &Workload) -> Case {
    let mut grid = Grid { cells: side(w.n), starts: Vec::new(), sightings: Vec::new() };
    index_case(w, move |positions, velocities, flocks| {
        let points = positions.iter().zip(velocities).enumerate();
        grid.rebuild(points.map(|(id, (&position, &velocity))| Sighting { id, position, velocity }));
        for (&at, result) in positions.iter().zip(flocks) {
            let mut flock = Flock::default();
            grid.for_each_around(at, |other, [x, y]| {
                let is_near = x * x + y * y <= RADIUS * RADIUS;
                if is_near || !BRANCHES {
                    flock.add(f32::from(is_near), [x, y], other.velocity);
                }
            });
            *result = flock;
        }
    })
}
