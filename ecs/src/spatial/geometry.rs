//! Offsets and distances, in open space and on a torus. This is the definition of what a search finds:
//! the grid and the tree only narrow down where to look.

use super::Point;

/// The length after which each axis repeats. It is infinite for an axis that does not wrap.
#[derive(Clone, Copy, PartialEq)]
pub struct Periods<T>(pub T);

impl<T: Point> Periods<T> {
    pub fn open() -> Self {
        Self(T::__from_axes(|_| f32::INFINITY))
    }

    #[inline(always)]
    pub fn wraps(self, axis: usize) -> bool {
        self.0[axis] != f32::INFINITY
    }

    /// The same place, with each wrapping coordinate at least 0 and below its period. An infinite one becomes NaN.
    #[inline(always)]
    pub fn wrap(self, point: T) -> T {
        #[cold]
        fn wrap_outside(at: f32, period: f32) -> f32 {
            let rest = at % period;
            let wrapped = if rest < 0.0 { rest + period } else { rest };
            // A tiny negative rest rounds to the period itself.
            if wrapped == period { 0.0 } else { wrapped }
        }
        T::__from_axes(|axis| match (point[axis], self.0[axis]) {
            (at, period) if !self.wraps(axis) || (0.0..period).contains(&at) => at,
            (at, period) => wrap_outside(at, period),
        })
    }

    /// The shortest way between two wrapped points.
    #[inline(always)]
    pub fn offset(self, from: T, to: T) -> T {
        T::__from_axes(|axis| {
            let (way, period) = (to[axis] - from[axis], self.0[axis]);
            if way.abs() > 0.5 * period { way - period.copysign(way) } else { way }
        })
    }

    /// The shortest way from a wrapped point to a box, without its signs.
    pub fn gap(self, from: T, low: T, high: T) -> T {
        let (to_low, to_high) = (self.offset(from, low), self.offset(from, high));
        T::__from_axes(|axis| match (low[axis]..=high[axis]).contains(&from[axis]) {
            true => 0.0,
            false => to_low[axis].abs().min(to_high[axis].abs()),
        })
    }
}

#[inline(always)]
pub fn length_squared<T: Point>(offset: T) -> f32 {
    (1..T::__AXES).fold(offset[0] * offset[0], |sum, axis| sum + offset[axis] * offset[axis])
}

/// What distances are compared by: the squared length in `f32`, unless that would overflow or underflow.
#[inline(always)]
pub fn measure<T: Point>(offset: T) -> f64 {
    match length_squared(offset) {
        squared if squared.is_normal() => squared.into(),
        _ => (0..T::__AXES).map(|axis| f64::from(offset[axis]) * f64::from(offset[axis])).sum(),
    }
}

/// The [`measure`] of a radius that is not negative.
#[inline(always)]
pub fn measure_of(radius: f32) -> f64 {
    measure([radius, 0.0])
}

/// The part of space that a search covers. Its points are wrapped.
#[derive(Clone, Copy)]
pub enum Region<T> {
    /// The points whose [`measure`] from `centre` is at most `limit`.
    Ball { centre: T, limit: f64 },
    /// Where `min` is above `max`, it crosses the edge of a torus.
    Box { min: T, max: T },
}

impl<T: Point> Region<T> {
    /// The box between two corners that need not be wrapped. `None` if it is empty.
    pub fn between(min: T, max: T, periods: Periods<T>) -> Option<Self> {
        let (mut low, mut high) = (periods.wrap(min), periods.wrap(max));
        for axis in 0..T::__AXES {
            min[axis].partial_cmp(&max[axis]).filter(|order| order.is_le())?;
            let (width, period) = (max[axis] - min[axis], periods.0[axis]);
            // Rounding can bring together the ends of a box that is nearly as wide as the torus.
            if periods.wraps(axis) && (width >= period || low[axis] == high[axis] && width > 0.5 * period) {
                (low[axis], high[axis]) = (0.0, period);
            }
        }
        (!low.__has_nan() && !high.__has_nan()).then_some(Self::Box { min: low, max: high })
    }

    #[inline]
    pub fn contains(&self, point: T, periods: Periods<T>) -> bool {
        match *self {
            Self::Ball { centre, limit } => measure(periods.offset(centre, point)) <= limit,
            Self::Box { .. } => self.meets(point, point, periods),
        }
    }

    /// Whether it may hold a point of the box from `low` to `high`.
    #[inline]
    pub fn meets(&self, low: T, high: T, periods: Periods<T>) -> bool {
        match *self {
            Self::Ball { centre, limit } => measure(periods.gap(centre, low, high)) <= limit,
            Self::Box { min, max } => (0..T::__AXES).all(|axis| {
                let (after_min, before_max) = (high[axis] >= min[axis], low[axis] <= max[axis]);
                if min[axis] <= max[axis] { after_min && before_max } else { after_min || before_max }
            }),
        }
    }
}
