//! The instruction sets that the per-entity loop is compiled for.

use core::fmt;

/// An instruction set for the tuned loop. All of them give the same results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// What the program was compiled for.
    Baseline,
    /// 256-bit vectors on x86-64, with FMA and BMI.
    Avx2,
    /// 512-bit vectors on x86-64 (F, BW, DQ and VL).
    Avx512,
}

#[cfg(all(target_arch = "x86_64", feature = "std"))]
macro_rules! has {
    ($($feature:tt),*) => { $(std::is_x86_feature_detected!($feature))&&* };
}

#[cfg(not(all(target_arch = "x86_64", feature = "std")))]
macro_rules! has {
    ($($feature:tt),*) => { cfg!(all(target_arch = "x86_64", $(target_feature = $feature),*)) };
}

impl InstructionSet {
    /// The instruction sets that this CPU supports, narrowest first. Without the `std` feature there is
    /// no detection at run time, and they are those that the program was compiled for.
    pub fn available() -> impl DoubleEndedIterator<Item = Self> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|set| set.is_available())
    }

    /// The widest that this CPU runs, which a new manager uses.
    #[must_use]
    pub fn best() -> Self {
        Self::available().next_back().unwrap_or(Self::Baseline)
    }

    /// Whether this CPU runs it.
    #[must_use]
    pub fn is_available(self) -> bool {
        // These lists must include every feature that the tuned loops enable with `target_feature`.
        match self {
            Self::Baseline => true,
            Self::Avx2 => has!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt"),
            Self::Avx512 => Self::Avx2.is_available() && has!("avx512f", "avx512bw", "avx512dq", "avx512vl"),
        }
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}

/// Asks the CPU to start loading an address, which need not be valid.
#[inline(always)]
pub fn prefetch(_address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has SSE, and a prefetch neither reads nor faults.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
