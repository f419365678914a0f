//! A k-d tree over the points of a grid, for searches that reach across many cells.
//!
//! Building it costs as much as a few dozen scans of all points, so the first such searches scan, and only
//! later ones build it. Both ways give the same result, so that it never shows which was taken.

use alloc::vec::Vec;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::Point;
use super::geometry::{Region, measure};
use super::grid::Grid;
use crate::support::OnceMap;

const SCANS: u32 = 32;
const LEAF: usize = 16;

/// Node `n` has some consecutive points. Unless those fit a leaf, nodes `2n + 1` and `2n + 2` have their halves.
struct Tree<T> {
    /// Each with its slot.
    points: Vec<(T, u32)>,
    /// By node: the corners of the box round its points.
    boxes: Vec<(T, T)>,
}

pub struct LazyTree<T> {
    scans: AtomicU32,
    tree: OnceMap<(), Tree<T>, 1>,
}

impl<T: Point> LazyTree<T> {
    pub fn new() -> Self {
        Self { scans: AtomicU32::new(0), tree: OnceMap::new() }
    }

    /// `None` if this search should scan.
    fn get(&self, grid: &Grid<T>) -> Option<&Tree<T>> {
        self.tree.get(()).or_else(|| {
            // One thread builds it, and the others scan meanwhile.
            let is_due = grid.findable() as usize > LEAF && self.scans.fetch_add(1, Relaxed) == SCANS;
            is_due.then(|| self.tree.insert((), Tree::new(grid)))
        })
    }

    /// The slots of the points in `region`, falling.
    pub fn list(&self, grid: &Grid<T>, region: &Region<T>) -> Vec<u32> {
        let periods = grid.layout().periods;
        let Some(tree) = self.get(grid) else {
            return (0..grid.findable())
                .rev()
                .filter(|&slot| region.contains(grid.point(slot), periods))
                .collect();
        };
        let mut slots = Vec::new();
        let cost = |low, high| if region.meets(low, high, periods) { 0.0 } else { 1.0 };
        tree.walk(0, &tree.points, &cost, &mut 0.0, &mut |point, slot, _| {
            slots.extend(region.contains(point, periods).then_some(slot));
        });
        slots.sort_unstable_by(|a, b| b.cmp(a));
        slots
    }

    /// Calls `visit` with the [`measure`] and slot of each point within `limit` of the wrapped `centre`, in any
    /// order. It returns the limit from then on.
    pub fn approach(
        &self,
        grid: &Grid<T>,
        centre: T,
        mut limit: f64,
        mut visit: impl FnMut(f64, u32) -> f64,
    ) {
        let periods = grid.layout().periods;
        let mut offer = |point, slot, limit: &mut f64| {
            let distance = measure(periods.offset(centre, point));
            if distance <= *limit {
                *limit = visit(distance, slot).min(*limit);
            }
        };
        match self.get(grid) {
            Some(tree) => {
                let cost = |low, high| measure(periods.gap(centre, low, high));
                tree.walk(0, &tree.points, &cost, &mut limit, &mut offer);
            }
            None => (0..grid.findable()).for_each(|slot| offer(grid.point(slot), slot, &mut limit)),
        }
    }
}

impl<T: Point> Tree<T> {
    fn new(grid: &Grid<T>) -> Self {
        let mut points: Vec<_> = (0..grid.findable()).map(|slot| (grid.point(slot), slot)).collect();
        let nodes = 2 * points.len().div_ceil(LEAF).next_power_of_two();
        let mut boxes = alloc::vec![(points[0].0, points[0].0); nodes];
        Self::split(0, &mut points, &mut boxes);
        Self { points, boxes }
    }

    fn split(node: usize, points: &mut [(T, u32)], boxes: &mut [(T, T)]) {
        let (low, high) = points.iter().fold((points[0].0, points[0].0), |(low, high), (point, _)| {
            (
                T::__from_axes(|axis| low[axis].min(point[axis])),
                T::__from_axes(|axis| high[axis].max(point[axis])),
            )
        });
        boxes[node] = (low, high);
        if points.len() > LEAF {
            let width = |axis: usize| (high[axis] - low[axis]).max(0.0);
            let axis = (1..T::__AXES)
                .fold(0, |widest, axis| if width(axis) > width(widest) { axis } else { widest });
            let middle = points.len() / 2;
            points.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
            let (first, second) = points.split_at_mut(middle);
            Self::split(2 * node + 1, first, boxes);
            Self::split(2 * node + 2, second, boxes);
        }
    }

    /// Visits the points of each leaf whose box costs no more than `limit`, cheapest first. `visit` may lower the limit.
    fn walk(
        &self,
        node: usize,
        points: &[(T, u32)],
        cost: &impl Fn(T, T) -> f64,
        limit: &mut f64,
        visit: &mut impl FnMut(T, u32, &mut f64),
    ) {
        if points.len() <= LEAF {
            return points.iter().for_each(|&(point, slot)| visit(point, slot, limit));
        }
        let (first, second) = points.split_at(points.len() / 2);
        let mut halves = [(2 * node + 1, first), (2 * node + 2, second)]
            .map(|(node, points)| (cost(self.boxes[node].0, self.boxes[node].1), node, points));
        if halves[1].0 < halves[0].0 {
            halves.swap(0, 1);
        }
        for (own_cost, node, points) in halves {
            if own_cost <= *limit {
                self.walk(node, points, cost, limit, visit);
            }
        }
    }
}
