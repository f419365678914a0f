//! The clock of change tracking.

/// A moment in a manager's life. It advances once per system run, so 64 bits never wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeTick(pub(crate) u64);

impl ChangeTick {
    /// Before every change: the last run of a system that has not run.
    pub(crate) const NEVER: Self = Self(0);
    /// Where a manager's clock starts.
    pub(crate) const FIRST: Self = Self(1);

    #[inline]
    pub(crate) const fn plus(self, runs: usize) -> Self {
        Self(self.0 + runs as u64)
    }
}
