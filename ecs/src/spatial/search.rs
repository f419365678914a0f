//! The slots of the points in a region.
//!
//! The cells that a region touches are a few *runs* of slots, one for each row. A search tests those a
//! block at a time and lists the hits, without a branch for each point. Its caller then loops over that
//! list alone. The order depends on the grid and the region, and on nothing else.

use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ops::RangeInclusive;

use super::Point;
use super::block::{Baseline, Block};
use super::geometry::{Region, measure_of};
use super::grid::Grid;
use super::layout::Span;

/// How many hits are listed at once.
const BATCH: usize = 256;
const FEW_ROWS: u32 = 36;
/// Their squares neither overflow nor underflow.
const PLAIN_RADII: RangeInclusive<f32> = 1e-18..=1e18;
/// In a folded grid, a search of more cells than this may meet many points from elsewhere, and asks the tree.
const WIDE: u32 = 2048;
/// A point that passes the test of a radius is no further than this many times the radius along any axis.
const ROUNDING: f32 = 1.000_001;

/// The runs of slots in a box of cells.
#[derive(Clone, Copy)]
struct Runs {
    spans: [Span; 3],
    /// How many rows of this layer, and how many layers, are done.
    done: [u32; 2],
    /// Whether the next run is the part of a row that goes on at line 0.
    in_tail: bool,
}

impl Runs {
    #[inline(always)]
    fn new(spans: [Span; 3]) -> Self {
        Self { spans, done: [0; 2], in_tail: false }
    }

    #[inline(always)]
    fn is_wide<T: Point>(&self, grid: &Grid<T>) -> bool {
        grid.layout().folded && self.spans.iter().map(|span| span.len).product::<u32>() > WIDE
    }

    #[inline(always)]
    fn next<T: Point>(&mut self, grid: &Grid<T>) -> Option<(u32, u32)> {
        let ([x, y, z], axes) = (self.spans, &grid.layout().axes);
        if self.done[1] == z.len {
            return None;
        }
        let fold = |line: u32, count: u32| if line >= count { line - count } else { line };
        let layer =
            if T::__AXES == 3 { fold(z.start + self.done[1], axes[2].count) * axes[1].count } else { 0 };
        let (width, end) = (axes[0].count, x.start + x.len);
        let row = (layer + fold(y.start + self.done[0], axes[1].count)) * width;
        let (first, last) = if self.in_tail { (0, end - width) } else { (x.start, end.min(width)) };
        self.in_tail = !self.in_tail && end > width;
        if !self.in_tail {
            self.done[0] += 1;
            if self.done[0] == y.len {
                self.done = [0, self.done[1] + 1];
            }
        }
        Some((grid.start_of(row + first), grid.start_of(row + last)))
    }
}

/// What is left to do after the present batch.
enum Rest<T> {
    /// A ball of this radius, which is not yet begun.
    Ball(f32),
    /// The rest of a run and further runs, for a ball of this squared radius that crosses no edge.
    Blocks(f32, (u32, u32), Runs),
    /// The same for any region, point by point.
    Points(Region<T>, (u32, u32), Runs),
    /// Slots that the tree has found, last first.
    Listed(Vec<u32>),
    Nothing,
}

/// Yields slots that are below the grid's number of points.
pub struct Search<'g, T> {
    grid: &'g Grid<T>,
    /// Where offsets are measured from.
    origin: T,
    /// Whether offsets may cross the edge of a torus.
    wraps: bool,
    /// `batch[next..len]` is initialised.
    next: usize,
    len: usize,
    rest: Rest<T>,
    batch: [MaybeUninit<u32>; BATCH],
}

impl<'g, T: Point> Search<'g, T> {
    #[inline(always)]
    fn new(grid: &'g Grid<T>, origin: T, rest: Rest<T>) -> Self {
        Self {
            grid,
            origin,
            wraps: false,
            next: 0,
            len: 0,
            rest,
            batch: [const { MaybeUninit::uninit() }; BATCH],
        }
    }

    #[inline(always)]
    pub fn ball(grid: &'g Grid<T>, centre: T, radius: f32) -> Self {
        Self::new(grid, centre, Rest::Ball(radius))
    }

    pub fn in_box(grid: &'g Grid<T>, min: T, max: T) -> Self {
        let Some(region @ Region::Box { min, max }) = Region::between(min, max, grid.layout().periods) else {
            return Self::new(grid, min, Rest::Nothing);
        };
        let mut spans = [Span::FIRST; 3];
        for (axis, own) in grid.layout().axes.iter().enumerate().take(T::__AXES) {
            let (low, high) = (min[axis], max[axis]);
            spans[axis] = if low <= high { own.span(low, high) } else { own.span_across_edge(low, high) };
        }
        Self::new(grid, min, Self::point_by_point(grid, region, Runs::new(spans)))
    }

    fn point_by_point(grid: &Grid<T>, region: Region<T>, runs: Runs) -> Rest<T> {
        if runs.is_wide(grid) {
            Rest::Listed(grid.tree.list(grid, &region))
        } else {
            Rest::Points(region, (0, 0), runs)
        }
    }

    /// The shortest way from the centre of a ball to a point that was found.
    #[inline(always)]
    pub fn offset_to(&self, point: T) -> T {
        match self.wraps {
            true => self.grid.layout().periods.offset(self.origin, point),
            false => T::__from_axes(|axis| point[axis] - self.origin[axis]),
        }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<u32> {
        if self.next == self.len {
            if matches!(self.rest, Rest::Nothing) {
                return None;
            }
            (self.next, self.len) = (0, self.refill());
            if self.len == 0 {
                return None;
            }
        }
        self.next += 1;
        // SAFETY: `next` was below `len`, and `refill` has written that many.
        Some(unsafe { self.batch.get_unchecked(self.next - 1).assume_init() })
    }

    /// Folds over the slots that are left, each with its point and [`offset_to`](Self::offset_to) that. Unlike
    /// a loop over [`next`](Self::next), it keeps its state in registers.
    #[inline(always)]
    pub fn fold<B>(&mut self, mut state: B, mut step: impl FnMut(B, u32, T, T) -> B) -> B {
        loop {
            let (grid, origin, wraps) = (self.grid, self.origin, self.wraps);
            for position in self.next..self.len {
                // SAFETY: `refill` has written the first `len`, and each is the slot of a point.
                let (slot, point) = unsafe {
                    let slot = self.batch.get_unchecked(position).assume_init();
                    (slot, grid.point_unchecked(slot))
                };
                let offset = match wraps {
                    true => grid.layout().periods.offset(origin, point),
                    false => T::__from_axes(|axis| point[axis] - origin[axis]),
                };
                state = step(state, slot, point, offset);
            }
            if matches!(self.rest, Rest::Nothing) {
                return state;
            }
            (self.next, self.len) = (0, self.refill());
        }
    }

    /// Writes the next batch, and returns its length. That is 0 only if nothing is left.
    #[inline(always)]
    fn refill(&mut self) -> usize {
        /// # Safety
        /// The CPU runs AVX2, as `InstructionSet` tests for it.
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        #[inline(never)]
        unsafe fn avx2<T: Point>(search: &mut Search<'_, T>) -> usize {
            // SAFETY: the CPU runs AVX2.
            unsafe { search.refill_with::<super::block::Avx2>() }
        }

        #[inline(never)]
        fn baseline<T: Point>(search: &mut Search<'_, T>) -> usize {
            // SAFETY: the program was compiled for it.
            unsafe { search.refill_with::<Baseline>() }
        }

        #[cfg(target_arch = "x86_64")]
        if self.grid.instruction_set() >= crate::support::InstructionSet::Avx2 {
            // SAFETY: the CPU runs a grid's instruction set, and each that is wider includes AVX2.
            return unsafe { avx2(self) };
        }
        baseline(self)
    }

    /// # Safety
    /// The CPU runs `B`.
    #[inline(always)]
    unsafe fn refill_with<B: Block>(&mut self) -> usize {
        let (limit, run, runs) = match self.rest {
            Rest::Blocks(limit, run, runs) => (limit, run, runs),
            Rest::Ball(radius) => {
                let (axes, reach, limit) = (&self.grid.layout().axes, radius * ROUNDING, radius * radius);
                let low = T::__from_axes(|axis| self.origin[axis] - reach);
                let high = T::__from_axes(|axis| self.origin[axis] + reach);
                let is_inside =
                    |axis: usize| low[axis] >= axes[axis].interior[0] && high[axis] <= axes[axis].interior[1];
                if !(PLAIN_RADII.contains(&radius) && (0..T::__AXES).all(is_inside)) {
                    self.begin_any_ball(radius);
                    return self.resume();
                }
                // SAFETY: the CPU runs `B`.
                if let Some(len) = unsafe { self.test_small_ball::<B>(low, high, limit) } {
                    self.rest = Rest::Nothing;
                    return len;
                }
                let mut spans = [Span::FIRST; 3];
                (0..T::__AXES).for_each(|axis| spans[axis] = axes[axis].span(low[axis], high[axis]));
                let runs = Runs::new(spans);
                if runs.is_wide(self.grid) {
                    self.begin_any_ball(radius);
                    return self.resume();
                }
                (limit, (0, 0), runs)
            }
            Rest::Points(..) | Rest::Listed(_) | Rest::Nothing => return self.resume(),
        };
        // SAFETY: the CPU runs `B`.
        unsafe { self.test_blocks::<B>(limit, run, runs) }
    }

    /// The usual search, with no state to keep: a few rows that meet no fold, and hits that fit one batch.
    /// Returns `None` for any other.
    ///
    /// # Safety
    /// The CPU runs `B`.
    #[inline(always)]
    unsafe fn test_small_ball<B: Block>(&mut self, low: T, high: T, limit: f32) -> Option<usize> {
        let (grid, axes) = (self.grid, &self.grid.layout().axes);
        let (x, y) = (axes[0].stretch(low[0], high[0])?, axes[1].stretch(low[1], high[1])?);
        let z = if T::__AXES == 3 { axes[2].stretch(low[2], high[2])? } else { (0, 0) };
        if (y.1 - y.0 + 1) * (z.1 - z.0 + 1) > FEW_ROWS {
            return None;
        }
        let (probe, batch, mut len) =
            (grid.probe(self.origin, limit), self.batch.as_mut_ptr().cast::<u32>(), 0);
        for layer in z.0..z.1 + 1 {
            for row in y.0..y.1 + 1 {
                let cells = (layer * axes[1].count + row) * axes[0].count;
                let (mut slot, end) = (grid.start_of(cells + x.0), grid.start_of(cells + x.1 + 1));
                // An empty run is tested too, which is cheaper than a branch that cannot be predicted.
                loop {
                    if len > BATCH - B::LEN as usize {
                        return None;
                    }
                    // SAFETY: the CPU runs `B`, and the batch has room for a block. `slot` is at most `end`, an
                    // entry of the grid's starts, which is at most its number of points.
                    len += unsafe { B::list(&probe, slot, end - slot, batch.add(len)) };
                    slot += B::LEN;
                    if slot >= end {
                        break;
                    }
                }
            }
        }
        Some(len)
    }

    #[cold]
    fn begin_any_ball(&mut self, radius: f32) {
        let (layout, mut spans) = (self.grid.layout(), [Span::FIRST; 3]);
        let centre = layout.periods.wrap(self.origin);
        (self.origin, self.wraps, self.rest) = (centre, true, Rest::Nothing);
        if radius < 0.0 || radius.is_nan() || centre.__has_nan() {
            return;
        }
        for (axis, own) in layout.axes.iter().enumerate().take(T::__AXES) {
            let (period, wraps) = (layout.periods.0[axis], layout.periods.wraps(axis));
            let reach = radius * ROUNDING + if wraps { own.interior[0] } else { 0.0 };
            let (low, high) = (centre[axis] - reach, centre[axis] + reach);
            spans[axis] = match () {
                () if reach >= 0.49 * period => own.whole(),
                () if wraps && low < 0.0 => own.span_across_edge(low + period, high),
                () if wraps && high >= period => own.span_across_edge(low, centre[axis] - period + reach),
                () => own.span(low, high),
            };
        }
        let region = Region::Ball { centre, limit: measure_of(radius) };
        self.rest = Self::point_by_point(self.grid, region, Runs::new(spans));
    }

    /// The next batch of a search that does not go by blocks.
    #[inline(never)]
    fn resume(&mut self) -> usize {
        let (grid, mut len) = (self.grid, 0);
        match &mut self.rest {
            Rest::Points(region, run, runs) => {
                while len < BATCH {
                    if run.0 == run.1 {
                        let Some(next) = runs.next(grid) else { break };
                        *run = next;
                        continue;
                    }
                    self.batch[len].write(run.0);
                    len += usize::from(region.contains(grid.point(run.0), grid.layout().periods));
                    run.0 += 1;
                }
            }
            Rest::Listed(slots) => {
                while len < BATCH
                    && let Some(slot) = slots.pop()
                {
                    self.batch[len].write(slot);
                    len += 1;
                }
            }
            Rest::Ball(_) | Rest::Blocks(..) | Rest::Nothing => {}
        }
        if len < BATCH {
            self.rest = Rest::Nothing;
        }
        len
    }

    /// # Safety
    /// The CPU runs `B`.
    #[inline(always)]
    unsafe fn test_blocks<B: Block>(
        &mut self,
        limit: f32,
        (mut slot, mut end): (u32, u32),
        mut runs: Runs,
    ) -> usize {
        let (probe, batch, mut len) =
            (self.grid.probe(self.origin, limit), self.batch.as_mut_ptr().cast::<u32>(), 0);
        while len <= BATCH - B::LEN as usize {
            if slot >= end {
                let Some(run) = runs.next(self.grid) else {
                    self.rest = Rest::Nothing;
                    return len;
                };
                (slot, end) = run;
            }
            // SAFETY: the CPU runs `B`, and the batch has room for a block. `slot` is at most `end`, an entry of
            // the grid's starts, which is at most its number of points.
            len += unsafe { B::list(&probe, slot, end - slot, batch.add(len)) };
            slot += B::LEN;
        }
        self.rest = Rest::Blocks(limit, (slot, end), runs);
        len
    }
}
