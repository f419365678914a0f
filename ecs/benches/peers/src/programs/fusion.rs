//! `fused_1m`: four light systems over two components, which memory cannot keep up with.
//!
//! They are [`sink`], [`advance`], [`pull`], and [`advance`] again.

pub use super::frame::{Position, Velocity, advance};
use super::unit;
use crate::data::hash;

pub fn particle(i: usize) -> (Position, Velocity) {
    let [x, y, z] = [0, 1, 2].map(|axis| unit(i, axis) * 50.0);
    (Position { x, y, z }, Velocity { x: unit(i, 3), y: unit(i, 4), z: unit(i, 5) })
}

#[inline]
pub fn sink(v: &mut Velocity) {
    v.y -= 0.001;
}

/// It subtracts, so that particles circle the origin, and their values stay finite.
#[inline]
pub fn pull(p: &Position, v: &mut Velocity) {
    v.x -= p.x;
    v.y -= p.y;
    v.z -= p.z;
}

pub fn hash_particle((p, v): (&Position, &Velocity)) -> u64 {
    hash(&[p.x, p.y, p.z, v.x, v.y, v.z])
}
