//! Places on the map, and the steps between them.

use std::fmt;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// A column and a row, counted from the top left, or the difference between two places.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point(pub i32, pub i32);

impl Point {
    /// The eight places around this one, the straight ones first.
    pub fn neighbours(self) -> [Self; 8] {
        [(0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (1, -1), (-1, 1), (1, 1)].map(|(x, y)| self + Self(x, y))
    }

    /// The square of the distance as the crow flies.
    pub fn distance_squared(self, other: Self) -> i32 {
        (self.0 - other.0).pow(2) + (self.1 - other.1).pow(2)
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, step: Self) -> Self {
        Self(self.0 + step.0, self.1 + step.1)
    }
}

impl fmt::Debug for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.0, self.1)
    }
}
