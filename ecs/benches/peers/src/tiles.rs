//! The inputs and bodies of `bounce_*` and `steer_*`: points that move in a box.

use crate::data::{Position, Two, Velocity, mix};

const SIDE: f32 = 50.0;

/// A point anywhere in the box, with a speed of up to 2 along each axis.
pub fn point(i: usize) -> Two {
    let unit = |n: u64| (mix(6 * i as u64 + n) >> 40) as f32 / (1 << 24) as f32;
    let ([x, y, z], [vx, vy, vz]) = ([0, 1, 2].map(|n| SIDE * unit(n)), [3, 4, 5].map(|n| 2.0 * unit(n)));
    (Position { x, y, z }, Velocity { x: vx, y: vy, z: vz })
}

/// A loop body, as a type, so that each library's loop is compiled for it.
pub trait Motion: 'static {
    fn step(p: &mut Position, v: &mut Velocity);

    /// Not inlined, so that every library that yields slices runs the same machine code.
    #[inline(never)]
    fn step_all(positions: &mut [Position], velocities: &mut [Velocity]) {
        positions.iter_mut().zip(velocities).for_each(|(p, v)| Self::step(p, v));
    }
}

/// Moves, and turns round on each axis on which it has left the box.
pub struct Bounce;

impl Motion for Bounce {
    #[inline]
    fn step(p: &mut Position, v: &mut Velocity) {
        p.x += v.x;
        p.y += v.y;
        p.z += v.z;
        if p.x < 0.0 || p.x > SIDE {
            v.x = -v.x;
        }
        if p.y < 0.0 || p.y > SIDE {
            v.y = -v.y;
        }
        if p.z < 0.0 || p.z > SIDE {
            v.z = -v.z;
        }
    }
}

/// Limits the speed to 1, pulls toward the middle of the box, and moves.
pub struct Steer;

impl Motion for Steer {
    #[inline]
    fn step(p: &mut Position, v: &mut Velocity) {
        let speed = (v.x * v.x + v.y * v.y + v.z * v.z).sqrt();
        if speed > 1.0 {
            let scale = 1.0 / speed;
            v.x *= scale;
            v.y *= scale;
            v.z *= scale;
        }
        v.x += (SIDE / 2.0 - p.x) * 0.01;
        v.y += (SIDE / 2.0 - p.y) * 0.01;
        v.z += (SIDE / 2.0 - p.z) * 0.01;
        p.x += v.x;
        p.y += v.y;
        p.z += v.z;
    }
}
