//! Splitting the rows of a column into lanes, and merging them again.
//!
//! The fast versions are in assembly because a lane may be padding. A vector of Rust's must be initialised, whereas
//! an `asm!` block may do whatever a copy of `MaybeUninit` bytes would. Debug builds use that copy itself, which the
//! sanitizers can follow.

use super::{Lane, ROWS, Slot, copy_lanes};

/// Copies a tile's rows of `lanes` lanes each into a slot.
///
/// # Safety
/// The CPU runs AVX2, `lanes` is from 2 to 4, and `from` is valid for reading [`ROWS`] rows.
#[inline(always)]
pub(super) unsafe fn split(lanes: usize, from: *const Lane, to: &mut Slot) {
    // SAFETY: each version has this function's conditions.
    unsafe {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
        if !cfg!(debug_assertions) {
            return avx2::split(lanes, from, to);
        }
        split_rows(lanes, from, to);
    }
}

/// Copies a slot back into a tile's rows.
///
/// # Safety
/// The CPU runs AVX2, `lanes` is from 2 to 4, and `to` is valid for writing [`ROWS`] rows.
#[inline(always)]
pub(super) unsafe fn merge(lanes: usize, from: &Slot, to: *mut Lane) {
    // SAFETY: each version has this function's conditions.
    unsafe {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
        if !cfg!(debug_assertions) {
            return avx2::merge(lanes, from, to);
        }
        merge_rows(lanes, from, to, ROWS);
    }
}

/// # Safety
/// `lanes` is from 2 to 4, and `from` is valid for reading [`ROWS`] rows.
unsafe fn split_rows(lanes: usize, from: *const Lane, to: &mut Slot) {
    let to = (&raw mut to.0).cast::<Lane>();
    for row in 0..ROWS {
        // SAFETY: the row is in the column and in the slot.
        unsafe { copy_lanes(lanes, from.add(row * lanes), 1, to.add(row), ROWS) };
    }
}

/// Copies back the first `rows` rows of a slot.
///
/// # Safety
/// `lanes` is from 2 to 4, `rows` is at most [`ROWS`], and `to` is valid for writing that many.
pub(super) unsafe fn merge_rows(lanes: usize, from: &Slot, to: *mut Lane, rows: usize) {
    let from = (&raw const from.0).cast::<Lane>();
    for row in 0..rows {
        // SAFETY: the row is in the slot and in the column.
        unsafe { copy_lanes(lanes, from.add(row), ROWS, to.add(row * lanes), 1) };
    }
}

/// Eight rows at a time. The low half of each register has the first four, and the high half the others, so that
/// no shuffle but the last crosses the halves. Comments show a low half, with `x`, `y`, `z` and `w` for the lanes.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2", not(miri)))]
mod avx2 {
    use super::{Lane, ROWS, Slot};

    /// Runs the instructions for each eight rows. `{rows}` points to them in the column, `{slot}` to their first
    /// lane in the slot, and `{lane}` is the distance to the next.
    macro_rules! for_eights {
        ($lanes:literal, $rows:ident, $slot:ident, $($instruction:literal),* $(,)?) => {
            for eight in 0..ROWS / 8 {
                core::arch::asm!(
                    $($instruction,)*
                    rows = in(reg) $rows.add(8 * eight * $lanes),
                    slot = in(reg) $slot.add(8 * eight),
                    lane = const ROWS * size_of::<Lane>(),
                    out("ymm0") _, out("ymm1") _, out("ymm2") _, out("ymm3") _, out("ymm4") _,
                    options(nostack, preserves_flags),
                );
            }
        };
    }

    /// # Safety
    /// As for [`super::split`].
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(super) unsafe fn split(lanes: usize, from: *const Lane, to: &mut Slot) {
        let to = (&raw mut to.0).cast::<Lane>();
        // SAFETY: each block copies the bytes of eight rows to their places in the slot, which is aligned to 64.
        unsafe {
            match lanes {
                2 => for_eights! { 2, from, to,
                    "vmovups xmm0, [{rows}]",                   // x0 y0 x1 y1
                    "vmovups xmm1, [{rows} + 16]",              // x2 y2 x3 y3
                    "vinsertf128 ymm0, ymm0, [{rows} + 32], 1",
                    "vinsertf128 ymm1, ymm1, [{rows} + 48], 1",
                    "vshufps ymm2, ymm0, ymm1, 0x88",
                    "vshufps ymm3, ymm0, ymm1, 0xdd",
                    "vmovaps [{slot}], ymm2",
                    "vmovaps [{slot} + {lane}], ymm3",
                },
                3 => for_eights! { 3, from, to,
                    "vmovups xmm0, [{rows}]",                   // x0 y0 z0 x1
                    "vmovups xmm1, [{rows} + 16]",              // y1 z1 x2 y2
                    "vmovups xmm2, [{rows} + 32]",              // z2 x3 y3 z3
                    "vinsertf128 ymm0, ymm0, [{rows} + 48], 1",
                    "vinsertf128 ymm1, ymm1, [{rows} + 64], 1",
                    "vinsertf128 ymm2, ymm2, [{rows} + 80], 1",
                    "vshufps ymm3, ymm1, ymm2, 0x9e",           // x2 y2 x3 y3
                    "vshufps ymm1, ymm0, ymm1, 0x49",           // y0 z0 y1 z1
                    "vshufps ymm0, ymm0, ymm3, 0x8c",
                    "vshufps ymm3, ymm1, ymm3, 0xd8",
                    "vshufps ymm1, ymm1, ymm2, 0xcd",
                    "vmovaps [{slot}], ymm0",
                    "vmovaps [{slot} + {lane}], ymm3",
                    "vmovaps [{slot} + 2 * {lane}], ymm1",
                },
                _ => for_eights! { 4, from, to,
                    "vmovups xmm0, [{rows}]",                   // x0 y0 z0 w0
                    "vmovups xmm1, [{rows} + 16]",
                    "vmovups xmm2, [{rows} + 32]",
                    "vmovups xmm3, [{rows} + 48]",
                    "vinsertf128 ymm0, ymm0, [{rows} + 64], 1",
                    "vinsertf128 ymm1, ymm1, [{rows} + 80], 1",
                    "vinsertf128 ymm2, ymm2, [{rows} + 96], 1",
                    "vinsertf128 ymm3, ymm3, [{rows} + 112], 1",
                    "vshufps ymm4, ymm0, ymm1, 0x44",           // x0 y0 x1 y1
                    "vshufps ymm0, ymm0, ymm1, 0xee",           // z0 w0 z1 w1
                    "vshufps ymm1, ymm2, ymm3, 0x44",           // x2 y2 x3 y3
                    "vshufps ymm2, ymm2, ymm3, 0xee",           // z2 w2 z3 w3
                    "vshufps ymm3, ymm4, ymm1, 0x88",
                    "vshufps ymm4, ymm4, ymm1, 0xdd",
                    "vshufps ymm1, ymm0, ymm2, 0x88",
                    "vshufps ymm0, ymm0, ymm2, 0xdd",
                    "vmovaps [{slot}], ymm3",
                    "vmovaps [{slot} + {lane}], ymm4",
                    "vmovaps [{slot} + 2 * {lane}], ymm1",
                    "vmovaps [{slot} + 3 * {lane}], ymm0",
                },
            }
        }
    }

    /// # Safety
    /// As for [`super::merge`].
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(super) unsafe fn merge(lanes: usize, from: &Slot, to: *mut Lane) {
        let from = (&raw const from.0).cast::<Lane>();
        // SAFETY: each block copies the bytes of eight rows from their places in the slot, which is aligned to 64.
        unsafe {
            match lanes {
                2 => for_eights! { 2, to, from,
                    "vmovaps ymm0, [{slot}]",
                    "vmovaps ymm1, [{slot} + {lane}]",
                    "vunpcklps ymm2, ymm0, ymm1",               // x0 y0 x1 y1
                    "vunpckhps ymm3, ymm0, ymm1",               // x2 y2 x3 y3
                    "vinsertf128 ymm0, ymm2, xmm3, 1",
                    "vperm2f128 ymm1, ymm2, ymm3, 0x31",
                    "vmovups [{rows}], ymm0",
                    "vmovups [{rows} + 32], ymm1",
                },
                3 => for_eights! { 3, to, from,
                    "vmovaps ymm0, [{slot}]",
                    "vmovaps ymm1, [{slot} + {lane}]",
                    "vmovaps ymm2, [{slot} + 2 * {lane}]",
                    "vshufps ymm3, ymm0, ymm1, 0x88",           // x0 x2 y0 y2
                    "vshufps ymm1, ymm1, ymm2, 0xdd",           // y1 y3 z1 z3
                    "vshufps ymm2, ymm2, ymm0, 0xd8",           // z0 z2 x1 x3
                    "vshufps ymm0, ymm3, ymm2, 0x88",           // x0 y0 z0 x1
                    "vshufps ymm3, ymm1, ymm3, 0xd8",           // y1 z1 x2 y2
                    "vshufps ymm2, ymm2, ymm1, 0xdd",           // z2 x3 y3 z3
                    "vinsertf128 ymm1, ymm0, xmm3, 1",
                    "vblendps ymm0, ymm2, ymm0, 0xf0",
                    "vperm2f128 ymm3, ymm3, ymm2, 0x31",
                    "vmovups [{rows}], ymm1",
                    "vmovups [{rows} + 32], ymm0",
                    "vmovups [{rows} + 64], ymm3",
                },
                _ => for_eights! { 4, to, from,
                    "vmovaps ymm0, [{slot}]",
                    "vmovaps ymm1, [{slot} + {lane}]",
                    "vmovaps ymm2, [{slot} + 2 * {lane}]",
                    "vmovaps ymm3, [{slot} + 3 * {lane}]",
                    "vshufps ymm4, ymm0, ymm1, 0x44",           // x0 x1 y0 y1
                    "vshufps ymm0, ymm0, ymm1, 0xee",           // x2 x3 y2 y3
                    "vshufps ymm1, ymm2, ymm3, 0x44",           // z0 z1 w0 w1
                    "vshufps ymm2, ymm2, ymm3, 0xee",           // z2 z3 w2 w3
                    "vshufps ymm3, ymm4, ymm1, 0x88",           // x0 y0 z0 w0
                    "vshufps ymm4, ymm4, ymm1, 0xdd",           // x1 y1 z1 w1
                    "vshufps ymm1, ymm0, ymm2, 0x88",           // x2 y2 z2 w2
                    "vshufps ymm0, ymm0, ymm2, 0xdd",           // x3 y3 z3 w3
                    "vinsertf128 ymm2, ymm3, xmm4, 1",
                    "vperm2f128 ymm3, ymm3, ymm4, 0x31",
                    "vinsertf128 ymm4, ymm1, xmm0, 1",
                    "vperm2f128 ymm1, ymm1, ymm0, 0x31",
                    "vmovups [{rows}], ymm2",
                    "vmovups [{rows} + 32], ymm4",
                    "vmovups [{rows} + 64], ymm3",
                    "vmovups [{rows} + 96], ymm1",
                },
            }
        }
    }

    #[test]
    fn each_lane_reaches_its_place_and_comes_back() {
        const UNTOUCHED: u32 = u32::MAX;
        if !crate::InstructionSet::Avx2.is_available() {
            return;
        }
        for lanes in 2..=4 {
            let column: [u32; 4 * ROWS] = core::array::from_fn(|at| at as u32);
            let mut slot = Slot([[Lane::new(UNTOUCHED); ROWS]; 4]);
            let mut back = [UNTOUCHED; 4 * ROWS + 2];
            // SAFETY: the CPU runs AVX2, both arrays have room for the rows, and each lane holds a number.
            let numbers = unsafe {
                split(lanes, column.as_ptr().cast(), &mut slot);
                merge(lanes, &slot, back.as_mut_ptr().add(1).cast());
                slot.0.map(|lane| lane.map(|number| number.assume_init()))
            };
            for (lane, numbers) in numbers.into_iter().enumerate() {
                let expected = |row| if lane < lanes { (row * lanes + lane) as u32 } else { UNTOUCHED };
                assert_eq!(numbers, core::array::from_fn(expected), "lane {lane} of {lanes}");
            }
            let len = lanes * ROWS;
            assert_eq!(back[1..=len], column[..len]);
            assert_eq!([back[0], back[len + 1]], [UNTOUCHED; 2]);
        }
    }
}
