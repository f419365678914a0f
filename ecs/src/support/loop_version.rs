//! The versions of a system's loop, and what a manager says about the choice among them.

use core::fmt;

use super::InstructionSet;

/// One of the ways in which a per-entity system's loop is compiled. All give the same results.
///
/// [`Timing::version`](crate::Timing::version) returns the one that a system uses. `Display` prints it as
/// `AVX2` or `AVX2, tiled`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopVersion {
    instruction_set: InstructionSet,
    tiled: bool,
}

impl LoopVersion {
    /// The only version with tiles.
    pub(crate) const TILED: Self = Self { instruction_set: InstructionSet::Avx2, tiled: true };

    /// The version that visits the rows where they are stored.
    pub(crate) const fn in_place(instruction_set: InstructionSet) -> Self {
        Self { instruction_set, tiled: false }
    }

    /// The instructions that it uses.
    #[must_use]
    pub fn instruction_set(self) -> InstructionSet {
        self.instruction_set
    }

    /// Whether it runs on tiles: see [`Tiling`].
    #[must_use]
    pub fn is_tiled(self) -> bool {
        self.tiled
    }
}

impl fmt::Display for LoopVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&alloc::format!("{}{}", self.instruction_set, if self.tiled { ", tiled" } else { "" }))
    }
}

/// When systems run on tiles. [`EntityManager::set_tiling`](crate::EntityManager::set_tiling) takes one.
///
/// A tile is a copy of 64 rows with each field in an array of its own, which lets the compiler vectorise a body
/// with square roots or branches. The body then borrows a copy of a small `Copy` component, which is written back.
/// Tiles need AVX2, and a release build or the `debug-tiles` feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tiling {
    /// Where timing shows that they are faster. Without the `std` feature there is no clock, and that is nowhere.
    #[default]
    Timed,
    /// In each system that can have them, for each run of at least 256 rows.
    Always,
    /// Nowhere: a system always borrows its components where they are stored.
    Never,
}

/// What a manager says about the choice of version.
#[derive(Clone, Copy)]
pub struct LoopSettings {
    /// The CPU runs it, and each narrower one.
    pub instruction_set: InstructionSet,
    /// Whether it was set, so that no other may be used.
    pub is_set_fixed: bool,
    pub tiling: Tiling,
}

impl LoopSettings {
    pub fn new() -> Self {
        Self { instruction_set: InstructionSet::best(), is_set_fixed: false, tiling: Tiling::Timed }
    }
}
