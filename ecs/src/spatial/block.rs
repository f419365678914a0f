//! Testing a block of points against a ball, and listing the hits, without a branch for each point.
//!
//! Every version does the arithmetic of `length_squared` in the same order, so all find the same points.

use super::Point;

/// The most points in a block.
pub const MAX_BLOCK: usize = 16;

/// Points by axis, and the ball that they are tested against, without wrapping.
#[derive(Clone, Copy)]
pub struct Probe<T> {
    pub coordinates: [*const f32; 3],
    pub centre: T,
    /// The squared radius.
    pub limit: f32,
}

/// One version of the test.
pub trait Block {
    /// How many points it tests at once.
    const LEN: u32;

    /// Writes to `out` the slots from `slot` that are hits, of the first `count` or `LEN`. Returns how many they are.
    ///
    /// # Safety
    /// The CPU runs this version. `LEN` values can be read from `slot` along each axis of `T`, and written to `out`.
    unsafe fn list<T: Point>(probe: &Probe<T>, slot: u32, count: u32, out: *mut u32) -> usize;
}

/// What the program was compiled for.
pub struct Baseline;

impl Block for Baseline {
    const LEN: u32 = 8;

    #[inline(always)]
    unsafe fn list<T: Point>(probe: &Probe<T>, slot: u32, count: u32, out: *mut u32) -> usize {
        let squares: [f32; 8] = core::array::from_fn(|lane| {
            // SAFETY: `LEN` values can be read from `slot` along each axis.
            let at = |axis: usize| unsafe { *probe.coordinates[axis].add(slot as usize + lane) };
            super::geometry::length_squared(T::__from_axes(|axis| at(axis) - probe.centre[axis]))
        });
        (0..Self::LEN).fold(0, |len, lane| {
            // SAFETY: `len` is at most `lane`, and `out` has room for `LEN`.
            unsafe { out.add(len).write(slot + lane) };
            len + usize::from((squares[lane as usize] <= probe.limit) & (lane < count))
        })
    }
}

/// [`InstructionSet::Avx2`](crate::InstructionSet::Avx2).
#[cfg(target_arch = "x86_64")]
pub struct Avx2;

#[cfg(target_arch = "x86_64")]
impl Block for Avx2 {
    const LEN: u32 = 16;

    #[inline(always)]
    unsafe fn list<T: Point>(probe: &Probe<T>, slot: u32, count: u32, out: *mut u32) -> usize {
        use core::arch::x86_64::*;

        /// For each byte: the positions of its set bits, a byte each, lowest first.
        static SET_BITS: [u64; 256] = {
            let (mut table, mut bits) = ([0; 256], 1usize);
            while bits < 256 {
                table[bits] = table[bits & (bits - 1)] << 8 | bits.trailing_zeros() as u64;
                bits += 1;
            }
            table
        };

        let (wanted, mut len) = ((1u32 << count.min(Self::LEN)) - 1, 0);
        // Loops, not closures, which would be compiled without AVX2.
        for half in [0, 8] {
            // SAFETY: the CPU runs AVX2. Each half reads 8 of the `LEN` values, and writes 8 from `len`,
            // which is at most `half`.
            unsafe {
                let mut sum = _mm256_setzero_ps();
                for axis in 0..T::__AXES {
                    let at = _mm256_loadu_ps(probe.coordinates[axis].add(slot as usize + half as usize));
                    let way = _mm256_sub_ps(at, _mm256_set1_ps(probe.centre[axis]));
                    let square = _mm256_mul_ps(way, way);
                    sum = if axis == 0 { square } else { _mm256_add_ps(sum, square) };
                }
                let inside =
                    _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(sum, _mm256_set1_ps(probe.limit)));
                let hits = (inside as u32 & wanted >> half) as u8;
                let positions = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_BITS[usize::from(hits)] as i64));
                let slots = _mm256_add_epi32(positions, _mm256_set1_epi32((slot + half) as i32));
                _mm256_storeu_si256(out.add(len).cast(), slots);
                len += hits.count_ones() as usize;
            }
        }
        len
    }
}
