//! kiddo: a k-d tree that is built anew in each tick, on one thread.

use kiddo::{ImmutableKdTree, SquaredEuclidean};

use crate::harness::{Case, Entry, Kind, Workload};
use crate::near::*;

pub const ENTRIES: &[Entry] = &[(Kind::Near, "visit", near::<false>), (Kind::Near, "scratch", near::<true>)];

fn near<const OWN_SCRATCH: bool>(w: &Workload) -> Case {
    index_case(w, |positions, velocities, flocks| {
        let tree = ImmutableKdTree::<f32, 2>::new_from_slice(positions).unwrap();
        let mut scratch = tree.create_scratch::<SquaredEuclidean<f32>>();
        for (at, result) in positions.iter().zip(flocks) {
            let mut flock = Flock::default();
            let mut add = |i: u32| flock.add(1.0, offset(*at, positions[i as usize]), velocities[i as usize]);
            let query = tree.query(at).within::<SquaredEuclidean<f32>>(RADIUS * RADIUS).unsorted();
            match OWN_SCRATCH {
                true => query.with_scratch(&mut scratch).visit(|found| add(found.item)),
                false => query.visit(|found| add(found.item)),
            }
            *result = flock;
        }
    })
}
