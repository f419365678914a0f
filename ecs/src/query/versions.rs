//! Running a system's rows through one of the versions of its loop.
//!
//! Nothing here is generic: a system's versions are function pointers, which take a range of its rows. So a run can
//! change version between any two rows, and the code that chooses is compiled once.

use core::any::TypeId;
use core::ops::Range;

use super::RunContext;
use super::tile::{self, RunTile};
#[cfg(feature = "std")]
use super::tuner::Tuner;
use crate::support::{InstructionSet, LoopSettings, LoopVersion, Tiling};

/// The fewest consecutive rows for which a version is chosen. Fewer take too little time to measure.
pub(super) const LONG_RUN: usize = 256;

/// Whether systems time their versions. Times say little without optimisation.
#[cfg(feature = "std")]
const IS_TIMED: bool = cfg!(any(not(debug_assertions), feature = "debug-tiles"));

/// The versions of one system's loop. Each function takes a pointer to the state of a run of rows.
pub struct Versions {
    /// Stands for the system's function and parameters.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "nothing is timed"))]
    pub id: TypeId,
    /// Runs the rows at those offsets in place, on an instruction set that the CPU runs.
    pub in_place: unsafe fn(*mut (), InstructionSet, Range<usize>),
    pub tiled: Option<Tiled>,
}

/// The tiled version of a loop.
#[derive(Clone, Copy)]
pub struct Tiled {
    pub columns: unsafe fn(*mut ()) -> tile::Columns,
    pub run_tile: RunTile,
}

/// Every version, from the narrowest.
pub(super) const ALL: [LoopVersion; 4] = [
    LoopVersion::in_place(InstructionSet::Baseline),
    LoopVersion::in_place(InstructionSet::Avx2),
    LoopVersion::in_place(InstructionSet::Avx512),
    LoopVersion::TILED,
];

/// The versions that a system may use, as a bit for each of [`ALL`]. It is never empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Candidates(pub(super) u8);

impl Candidates {
    const TILED: u8 = 1 << 3;

    #[inline]
    fn new(settings: LoopSettings, has_tiles: bool) -> Self {
        let widest = 1 << settings.instruction_set as u8;
        let in_place = if settings.is_set_fixed { widest } else { 2 * widest - 1 };
        let can_tile = has_tiles && in_place & 1 << LoopVersion::TILED.instruction_set() as u8 != 0;
        Self(match settings.tiling {
            Tiling::Timed if can_tile => in_place | Self::TILED,
            Tiling::Always if can_tile => Self::TILED,
            Tiling::Timed | Tiling::Always | Tiling::Never => in_place,
        })
    }

    /// The place in [`ALL`] of the one to use until timing says otherwise: the widest in place, if there is one.
    #[inline]
    pub(super) fn untimed(self) -> u8 {
        (self.0 & !Self::TILED).checked_ilog2().unwrap_or(Self::TILED.ilog2()) as u8
    }

    #[cfg(feature = "std")]
    #[inline]
    fn are_timed(self) -> bool {
        IS_TIMED && !self.0.is_power_of_two()
    }
}

impl Versions {
    /// The fewest rows that are worth the call to [`run`](Self::run), for a caller that has the loop inlined. Without
    /// tiles a choice gains little, so the call must cost next to nothing beside the lightest body.
    pub const fn worth_choosing_from(&self) -> usize {
        if self.tiled.is_some() { LONG_RUN } else { 16 * LONG_RUN }
    }

    /// The version that long runs use at present.
    pub fn current(&self, settings: LoopSettings) -> LoopVersion {
        let candidates = Candidates::new(settings, self.tiled.is_some());
        #[cfg(feature = "std")]
        if let Some(tuner) = Tuner::existing(self.id, candidates) {
            return tuner.winner();
        }
        ALL[usize::from(candidates.untimed())]
    }

    /// Runs the first `len` rows of `run`, in order.
    ///
    /// # Safety
    /// `run` is what the functions take, and may be used for that many rows. The run of `cx` is under way.
    #[cold] // So that a caller's loop over small tables keeps its registers.
    #[inline(never)]
    pub unsafe fn run(&self, cx: &RunContext, run: *mut (), len: usize) {
        // SAFETY: the run is under way, and the conditions on `run` are the same.
        unsafe { self.run_with(cx.world().loop_settings, run, len) }
    }

    /// # Safety
    /// `run` is what the functions take, and may be used for that many rows. `settings` are a manager's.
    #[inline(never)]
    unsafe fn run_with(&self, settings: LoopSettings, run: *mut (), len: usize) {
        // SAFETY: each row is run once. The CPU runs the manager's instruction set and the narrower ones, and
        // each candidate uses one of those.
        unsafe {
            if len < LONG_RUN {
                return (self.in_place)(run, settings.instruction_set, 0..len);
            }
            let candidates = Candidates::new(settings, self.tiled.is_some());
            #[cfg(feature = "std")]
            if candidates.are_timed() {
                let tuner = Tuner::of(self.id, candidates);
                return tuner.run(len, |version, rows| self.run_version(version, run, rows));
            }
            self.run_version(ALL[usize::from(candidates.untimed())], run, 0..len);
        }
    }

    /// # Safety
    /// `run` is what the functions take, and may be used for those rows. The CPU runs `version`.
    #[inline]
    unsafe fn run_version(&self, version: LoopVersion, run: *mut (), mut rows: Range<usize>) {
        // SAFETY: the tiles and the rest are distinct parts of `rows`, and a tiled version uses AVX2.
        unsafe {
            if let Some(tiled) = self.tiled.filter(|_| version.is_tiled()) {
                let rest = rows.end - rows.len() % tile::ROWS;
                tile::run(&(tiled.columns)(run), rows.start..rest, tiled.run_tile, run);
                rows.start = rest;
            }
            if !rows.is_empty() {
                (self.in_place)(run, version.instruction_set(), rows);
            }
        }
    }
}
