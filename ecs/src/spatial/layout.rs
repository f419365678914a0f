//! Which cell a point is in.
//!
//! Each axis is cut into *lines* of equal width. A grid has a few cells for each point at most, so it may
//! have fewer lines than the points span. Such an axis is *folded*: line `n` shares its cells with line
//! `n + count`. Far outliers and far clusters thus cost no memory, and share cells only by chance.
//!
//! A layout is a function of the points, their order and the space alone, in arithmetic that is the same
//! on every platform. The line of a coordinate never falls as the coordinate rises.

use alloc::vec::Vec;

use super::geometry::Periods;
use super::{Point, Space};

const CELLS_PER_POINT: usize = 4;
const LEAST_CELLS: usize = 64;
/// The cells along the first axis are one run in memory, so cutting them finer costs a search nothing.
const FIRST_AXIS_CUTS: f32 = 2.0;
/// One point in this many is sampled.
const STRIDE: usize = 32;
const PROBES: usize = 31;
/// Differences of lines up to this fit an `i64`.
const FARTHEST_LINE: f32 = (1u64 << 60) as f32;
/// Lines of a torus up to twice this are exact in an `f32`.
const MOST_TORUS_LINES: f32 = (1 << 22) as f32;

/// Consecutive lines of a grid, which go on at 0 after the last.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub const FIRST: Self = Self { start: 0, len: 1 };
}

#[derive(Clone, Copy)]
pub struct Axis {
    /// Lines in a unit of length.
    scale: f32,
    /// Scaled coordinates are clamped to these.
    bounds: [f32; 2],
    /// The line that has the first cells.
    first: i64,
    /// How many lines the grid has. It is at least 1, and divides those of a torus.
    pub count: u32,
    /// A search between these coordinates does not reach an edge of a torus.
    pub interior: [f32; 2],
}

impl Axis {
    const FLAT: Self = Self {
        scale: 0.0,
        bounds: [0.0; 2],
        first: 0,
        count: 1,
        interior: [f32::NEG_INFINITY, f32::INFINITY],
    };

    fn open(scale: f32, [low, high]: [f32; 2]) -> Self {
        let unbounded = Self { scale, bounds: [-FARTHEST_LINE, FARTHEST_LINE], ..Self::FLAT };
        Self { bounds: [unbounded.scaled(low), unbounded.scaled(high.max(low))], ..unbounded }
    }

    fn torus(lines: u32, period: f32) -> Self {
        // More than wrapping an offset can be out by.
        let margin = period * 1e-6;
        let scale = (lines as f32 / period).min(f32::MAX);
        Self { scale, bounds: [0.0, lines as f32 - 1.0], interior: [margin, period - margin], ..Self::FLAT }
    }

    #[inline(always)]
    fn scaled(&self, at: f32) -> f32 {
        let (scaled, [low, high]) = (at * self.scale, self.bounds);
        let scaled = if scaled > low { scaled } else { low };
        if scaled < high { scaled } else { high }
    }

    #[inline(always)]
    fn line(&self, at: f32) -> i64 {
        // SAFETY: `scaled` returns a bound or a number between them, and both are within `FARTHEST_LINE` of 0.
        unsafe { self.scaled(at).to_int_unchecked() }
    }

    /// How many lines its bounds span.
    fn lines(&self) -> u64 {
        (self.bounds[1] as i64 - self.bounds[0] as i64) as u64 + 1
    }

    /// The result is below `count`.
    #[inline(always)]
    fn fold(&self, line: i64) -> u32 {
        let from_first = line - self.first;
        if (from_first as u64) < u64::from(self.count) {
            from_first as u32
        } else {
            from_first.rem_euclid(self.count.into()) as u32
        }
    }

    /// Its `start` is below `count`, and its `len` is from 1 to `count`.
    #[inline(always)]
    fn span_of_lines(&self, first: i64, last: i64) -> Span {
        Span {
            start: self.fold(first),
            len: ((last - first) as u64).min(u64::from(self.count - 1)) as u32 + 1,
        }
    }

    /// The lines of the coordinates from `low` to `high`, which are not in falling order.
    #[inline(always)]
    pub fn span(&self, low: f32, high: f32) -> Span {
        self.span_of_lines(self.line(low), self.line(high))
    }

    /// The same as the first and the last line of the grid, unless they are not one stretch of it.
    #[inline(always)]
    pub fn stretch(&self, low: f32, high: f32) -> Option<(u32, u32)> {
        let (first, last) = (self.line(low) - self.first, self.line(high) - self.first);
        (first >= 0 && last < self.count.into()).then_some((first as u32, last as u32))
    }

    /// The same for two wrapped coordinates with the edge of a torus between them.
    pub fn span_across_edge(&self, low: f32, high: f32) -> Span {
        self.span_of_lines(self.line(low), self.line(high) + self.lines() as i64)
    }

    pub fn whole(&self) -> Span {
        Span { start: 0, len: self.count }
    }
}

#[derive(Clone, Copy)]
pub struct Layout<T> {
    /// In two dimensions the third has one line.
    pub axes: [Axis; 3],
    pub periods: Periods<T>,
    /// The width of a cell. It may be infinite.
    pub cell: f32,
    /// Whether any axis is folded.
    pub folded: bool,
}

impl<T: Point> Layout<T> {
    pub fn one_cell() -> Self {
        Self { axes: [Axis::FLAT; 3], periods: Periods::open(), cell: f32::INFINITY, folded: false }
    }

    /// `points` are wrapped. `sample` is working memory.
    pub fn new(points: &[T], space: Space<T>, sample: &mut Vec<T>) -> Self {
        let (periods, bounds) = (space.periods(), bounds_of(points));
        let budget = (CELLS_PER_POINT * points.len()).clamp(LEAST_CELLS, 1 << 30) as f64;
        sample.clear();
        let picks = points.chunks(STRIDE).enumerate().map(|(n, chunk)| chunk[scatter(n) % chunk.len()]);
        sample.extend(picks.filter(|point| (0..T::__AXES).all(|axis| point[axis].is_finite())));
        // A pile of points in one place counts once.
        sample.sort_unstable_by_key(|point| {
            (0..T::__AXES).fold(0, |key, axis| key << 32 | u128::from(point[axis].to_bits()))
        });
        sample.dedup();
        let mut cell = space.cell.unwrap_or_else(|| usual_gap(sample));

        // The lines that most points span. Without outliers, that is all of them.
        let mut core = bounds;
        let with = |cell: f32, core: &[[f32; 2]; 3]| Self::unfolded(cell, periods, &bounds, core);
        if product(with(cell, &core).1) > budget {
            (0..T::__AXES).for_each(|axis| core[axis] = core_of(sample, axis, bounds[axis]));
            // Somewhat wider cells are cheaper than shared ones, and a fixed cell may be nearly always empty.
            if product(with(cell, &core).1) > budget {
                let least = space.cell.map_or(cell, |fixed| usual_gap(sample).max(fixed));
                let wider = [1.0, 1.25, 1.5, 2.0, 2.5].map(|factor| least * factor);
                cell =
                    wider.into_iter().find(|&cell| product(with(cell, &core).1) <= budget).unwrap_or(least);
            }
        }
        let (mut layout, wanted) = with(cell, &core);
        layout.fold_to(fit(wanted, budget));
        layout
    }

    /// A layout with no counts yet, and how many lines `core` spans along each axis.
    fn unfolded(
        cell: f32,
        periods: Periods<T>,
        bounds: &[[f32; 2]; 3],
        core: &[[f32; 2]; 3],
    ) -> (Self, [u64; 3]) {
        let (mut layout, mut wanted) = (Self { periods, cell, ..Self::one_cell() }, [1; 3]);
        for axis in 0..T::__AXES {
            let scale = (if axis == 0 { FIRST_AXIS_CUTS } else { 1.0 } / cell).min(f32::MAX);
            let mut own = match periods.wraps(axis) {
                true => Axis::torus(
                    (periods.0[axis] * scale).clamp(1.0, MOST_TORUS_LINES) as u32,
                    periods.0[axis],
                ),
                false => Axis::open(scale, bounds[axis]),
            };
            own.first = own.line(core[axis][0]);
            wanted[axis] = (own.line(core[axis][1]) - own.first).max(0) as u64 + 1;
            layout.axes[axis] = own;
        }
        (layout, wanted)
    }

    fn fold_to(&mut self, counts: [u32; 3]) {
        let mut earlier = 1;
        for (axis, own) in self.axes.iter_mut().enumerate().take(T::__AXES) {
            own.count = counts[axis];
            if own.lines() > own.count.into() {
                // Counts with a common factor would put a diagonal row of points into few cells.
                while gcd(own.count, earlier) > 1 {
                    own.count -= 1;
                }
                if self.periods.wraps(axis) {
                    let lines = own.lines() as u32 / own.count * own.count;
                    *own = Axis {
                        first: own.first,
                        count: own.count,
                        ..Axis::torus(lines, self.periods.0[axis])
                    };
                }
                self.folded |= own.lines() > own.count.into();
            }
            earlier *= own.count;
        }
    }

    pub fn cells(&self) -> u32 {
        self.axes.iter().map(|axis| axis.count).product()
    }

    /// The cell of a wrapped point, counted along the first axis first. For NaN it is [`cells`](Self::cells).
    #[inline(always)]
    pub fn cell_of(&self, point: T) -> u32 {
        if point.__has_nan() {
            return self.cells();
        }
        (0..T::__AXES).rev().fold(0, |cell, axis| {
            let own = &self.axes[axis];
            cell * own.count + own.fold(own.line(point[axis]))
        })
    }
}

/// The least and the greatest coordinate along each axis, leaving out NaN.
fn bounds_of<T: Point>(points: &[T]) -> [[f32; 2]; 3] {
    let (mut low, mut high) = (T::__from_axes(|_| f32::INFINITY), T::__from_axes(|_| f32::NEG_INFINITY));
    for point in points {
        low = T::__from_axes(|axis| if point[axis] < low[axis] { point[axis] } else { low[axis] });
        high = T::__from_axes(|axis| if point[axis] > high[axis] { point[axis] } else { high[axis] });
    }
    core::array::from_fn(|axis| if axis < T::__AXES { [low[axis], high[axis]] } else { [0.0; 2] })
}

/// `bounds` without the outliers.
fn core_of<T: Point>(sample: &mut [T], axis: usize, bounds: [f32; 2]) -> [f32; 2] {
    let Some(last) = sample.len().checked_sub(1) else { return bounds };
    let [low, high] = [last / 64, last - last / 64]
        .map(|rank| sample.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]);
    let margin = (high - low) / 8.0;
    [(low - margin).max(bounds[0]), (high + margin).min(bounds[1])]
}

/// The median distance from a sampled point to the nearest other, along the axis where they differ most.
/// A cell of that width holds about five points where points are. Outliers do not move a median.
fn usual_gap<T: Point>(sample: &[T]) -> f32 {
    if sample.len() < 2 {
        return f32::INFINITY;
    }
    let (mut gaps, mut found) = ([0.0; PROBES], 0);
    for probe in (0..PROBES).map(|n| sample[scatter(!n) % sample.len()]) {
        // The bits of a float that is not negative sort as it does. Taking 1 off puts zero last.
        let rank = |other: &T| {
            let along = (0..T::__AXES).map(|axis| (other[axis] - probe[axis]).abs().to_bits() as i32);
            (along.fold(0, i32::max) - 1) & i32::MAX
        };
        let gap = f32::from_bits(sample.iter().map(rank).fold(i32::MAX, i32::min) as u32 + 1);
        if gap > 0.0 && gap.is_finite() {
            gaps[found] = gap;
            found += 1;
        }
    }
    if found == 0 {
        f32::INFINITY
    } else {
        *gaps[..found].select_nth_unstable_by(found / 2, f32::total_cmp).1
    }
}

/// A number that has no pattern in common with `n`, and is the same on every platform.
fn scatter(n: usize) -> usize {
    let product = u64::from(n as u32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((product ^ product >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as usize
}

fn product(counts: [u64; 3]) -> f64 {
    counts.iter().map(|&count| count as f64).product()
}

/// Cuts the longest axes until there are no more cells than `budget`.
fn fit(wanted: [u64; 3], budget: f64) -> [u32; 3] {
    let mut most = budget as u64;
    while product(wanted.map(|count| count.min(most))) > budget {
        most -= most.div_ceil(16);
    }
    wanted.map(|count| count.min(most) as u32)
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}
