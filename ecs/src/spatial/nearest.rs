//! The nearest entities: balls that grow until they hold enough, and then the tree.

use alloc::collections::BinaryHeap;

use super::geometry::{measure, measure_of};
use super::search::Search;
use super::{Neighbour, Point, SpatialIndex};
use crate::entity::Entity;

/// How many balls are tried, each of twice the radius of the last.
const BALLS: usize = 3;

/// Sorts by distance, and then by id. The bits of a measure sort as it does, since it is not negative.
type Candidate = (u64, Entity, u32);

/// The best candidates so far.
trait Best {
    fn clear(&mut self);
    fn offer(&mut self, candidate: Candidate);
    /// Once there are enough: the last of them.
    fn worst(&self) -> Option<Candidate>;
}

impl Best for Option<Candidate> {
    #[inline(always)]
    fn clear(&mut self) {}

    #[inline(always)]
    fn offer(&mut self, candidate: Candidate) {
        *self = Some(self.map_or(candidate, |best| best.min(candidate)));
    }

    #[inline(always)]
    fn worst(&self) -> Option<Candidate> {
        *self
    }
}

struct Several {
    wanted: usize,
    heap: BinaryHeap<Candidate>,
}

impl Best for Several {
    fn clear(&mut self) {
        self.heap.clear();
    }

    #[inline]
    fn offer(&mut self, candidate: Candidate) {
        if self.heap.len() < self.wanted {
            self.heap.push(candidate);
        } else if let Some(mut worst) = self.heap.peek_mut().filter(|worst| candidate < **worst) {
            *worst = candidate;
        }
    }

    #[inline]
    fn worst(&self) -> Option<Candidate> {
        self.heap.peek().copied().filter(|_| self.heap.len() == self.wanted)
    }
}

impl<T: Point, D> SpatialIndex<T, D> {
    /// The entity that is nearest to `point`, of those [`within`](Self::within) `radius`, which may be
    /// infinite. A tie goes to the lower id.
    ///
    /// An entity that searches from its own point finds itself. To find another, search with
    /// [`k_nearest`](Self::k_nearest) for two.
    #[doc(alias = "closest")]
    #[inline]
    #[must_use]
    pub fn nearest(&self, point: T, radius: f32) -> Option<Neighbour<'_, T, D>> {
        let mut best = None;
        self.find_best(point, radius, 1, &mut best);
        best.map(|(_, _, slot)| self.seen_from(point, slot))
    }

    /// The `k` entities that are nearest to `point`, of those [`within`](Self::within) `radius`, which may be
    /// infinite. They come nearest first, and ties by rising id.
    pub fn k_nearest(
        &self,
        point: T,
        radius: f32,
        k: usize,
    ) -> impl ExactSizeIterator<Item = Neighbour<'_, T, D>> + DoubleEndedIterator {
        let mut best = Several { wanted: k.min(self.len()), heap: BinaryHeap::with_capacity(k.min(64)) };
        if best.wanted > 0 {
            self.find_best(point, radius, best.wanted, &mut best);
        }
        let mut found = best.heap.into_vec();
        found.sort_unstable();
        found.into_iter().map(move |(_, _, slot)| self.seen_from(point, slot))
    }

    #[inline(always)]
    fn find_best(&self, point: T, radius: f32, wanted: usize, best: &mut impl Best) {
        let grid = self.grid();
        // A ball whose radius is a cell holds about 16 points where points are.
        let mut reach = grid.layout().cell * (1u64 << (wanted.ilog2() / T::__AXES as u32)) as f32 * 0.5;
        for _ in 0..BALLS {
            let is_last = (2.0 * reach).partial_cmp(&radius).is_none_or(|order| order.is_ge());
            let mut search = Search::ball(grid, point, if is_last { radius } else { reach });
            while let Some(slot) = search.next() {
                best.offer((measure(search.offset_to(grid.point(slot))).to_bits(), self.entity(slot), slot));
            }
            if is_last || best.worst().is_some() {
                return;
            }
            best.clear();
            reach *= 2.0;
        }
        self.ask_tree(point, radius, best);
    }

    #[inline(never)]
    fn ask_tree(&self, point: T, radius: f32, best: &mut impl Best) {
        let grid = self.grid();
        let centre = grid.layout().periods.wrap(point);
        if !centre.__has_nan() {
            grid.tree.approach(grid, centre, measure_of(radius), |distance, slot| {
                best.offer((distance.to_bits(), self.entity(slot), slot));
                best.worst().map_or(f64::INFINITY, |(bits, ..)| f64::from_bits(bits))
            });
        }
    }
}
