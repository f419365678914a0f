//! What the libraries share in `near_*`: the points, how they move, and the body.
//!
//! Every coordinate is a multiple of 1/64, so sums are exact, and do not depend on the order in which
//! a library finds the neighbours.

use crate::data::{hash, mix};
use crate::harness::{Case, case_with_reset};
use crate::workloads::{Spread, Workload};

pub type Point = [f32; 2];

pub const RADIUS: f32 = 1.0;
const POINTS_PER_CLUSTER: usize = 1000;
/// No point gets nearer than this, less 1, to an edge. So a grid that wraps finds the same neighbours.
const MARGIN: usize = 16;

/// The side of the square that holds all points. Inside its margin there is one point to a unit of area.
pub fn side(n: usize) -> usize {
    n.isqrt() + 2 * MARGIN
}

/// Each point with its velocity.
pub fn points(w: &Workload) -> Vec<(Point, Point)> {
    // A number in `0.0..limit`, which depends on all its arguments.
    let draw = |i: usize, salt: usize, limit: f32| {
        (mix((i * 16 + salt) as u64) % (limit * 64.0) as u64) as f32 / 64.0
    };
    let anywhere = |i, axis| MARGIN as f32 + draw(i, axis, w.n.isqrt() as f32);
    let coordinate = |i: usize, axis: usize| match w.spread {
        Spread::Even | Spread::Sorted => anywhere(i, axis),
        // The sum of three draws is bell-shaped, with a standard deviation of 4.
        Spread::Clustered => {
            let bell: f32 = (1..4).map(|term| draw(i, 2 * term + axis, 8.0) - 4.0).sum();
            anywhere(i % (w.n / POINTS_PER_CLUSTER), axis) + bell
        }
    };
    let point = |i| ([0, 1].map(|axis| coordinate(i, axis)), [8, 9].map(|salt| draw(i, salt, 0.25) - 0.125));
    let mut points: Vec<_> = (0..w.n).map(point).collect();
    if w.spread == Spread::Sorted {
        points.sort_by_key(|([x, y], _)| (*y as u32, *x as u32));
    }
    points
}

/// Moves a point. It turns back every eight ticks, so clusters last.
#[inline]
pub fn drift(at: &mut Point, velocity: &Point, tick: usize) {
    let sign = if tick % 16 < 8 { 1.0 } else { -1.0 };
    *at = [at[0] + sign * velocity[0], at[1] + sign * velocity[1]];
}

/// What a point adds up over its neighbours, itself included.
#[derive(ecs::Component, Clone, Copy, Default)]
pub struct Flock {
    count: f32,
    pull: Point,
}

impl Flock {
    /// `weight` is 1 for a neighbour, and 0 for a point that is too far.
    #[inline]
    pub fn add(&mut self, weight: f32, offset: Point, velocity: Point) {
        self.count += weight;
        self.pull[0] += weight * (offset[0] + velocity[0]);
        self.pull[1] += weight * (offset[1] + velocity[1]);
    }

    pub fn hash(&self, at: Point) -> u64 {
        hash(&[at[0], at[1], self.count, self.pull[0], self.pull[1]])
    }
}

#[inline]
pub fn offset(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

/// A case for an index that is no ECS, and works on plain `Vec`s. `step` is given the positions and
/// velocities, and fills in the flocks.
pub fn index_case(w: &Workload, mut step: impl FnMut(&[Point], &[Point], &mut [Flock]) + 'static) -> Case {
    let (positions, velocities): (Vec<_>, Vec<_>) = points(w).into_iter().unzip();
    let mut ticks = 0..;
    case_with_reset(
        (positions, velocities, vec![Flock::default(); w.n]),
        move |(positions, velocities, _)| {
            let tick = ticks.next().unwrap();
            positions.iter_mut().zip(velocities).for_each(|(at, velocity)| drift(at, velocity, tick));
        },
        move |(positions, velocities, flocks)| step(positions, velocities, flocks),
        |(positions, _, flocks)| flocks.iter().zip(positions).map(|(flock, at)| flock.hash(*at)).sum(),
    )
}
