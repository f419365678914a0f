//! rstar: an R-tree that is bulk-loaded in each tick, with the velocities in its leaves.

use std::ops::ControlFlow;

use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};

use crate::harness::{Case, Entry, Kind, Workload};
use crate::near::*;

pub const ENTRIES: &[Entry] = &[
    (Kind::Near, "within_distance", |w| {
        near(w, |tree, at, flock| {
            for other in tree.locate_within_distance(at, RADIUS * RADIUS) {
                flock.add(1.0, offset(at, *other.geom()), other.data);
            }
        })
    }),
    (Kind::Near, "in_envelope", |w| {
        near(w, |tree, at, flock| {
            let square = AABB::from_corners(at.map(|c| c - RADIUS), at.map(|c| c + RADIUS));
            _ = tree.locate_in_envelope_int(square, |other| {
                let [x, y] = offset(at, *other.geom());
                flock.add(f32::from(x * x + y * y <= RADIUS * RADIUS), [x, y], other.data);
                ControlFlow::<()>::Continue(())
            });
        })
    }),
];

fn near(w: &Workload, search: impl Fn(&RTree<GeomWithData<Point, Point>>, Point, &mut Flock) + 'static) -> Case {
    index_case(w, move |positions, velocities, flocks| {
        let leaves = positions.iter().zip(velocities).map(|(&at, &velocity)| GeomWithData::new(at, velocity));
        let tree = RTree::bulk_load(leaves.collect());
        for (&at, result) in positions.iter().zip(flocks) {
            let mut flock = Flock::default();
            search(&tree, at, &mut flock);
            *result = flock;
        }
    })
}
