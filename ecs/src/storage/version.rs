//! Telling cheaply whether a column, a list of rows, a relation or an index was written.
//!
//! A writer only stores a zero. The first reader after that draws a number that nothing else in the
//! process has had. A copy takes the number of its source, so equal versions mean equal contents,
//! even between managers and across histories that have diverged.
//!
//! Adding, removing or moving a row changes only the version of the rows. So two columns are known to
//! be equal only if their own versions and those of their rows are both equal.
//!
//! A value that changes through `&` is not seen, so ask `ComponentInfo::is_freeze` too.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// Identifies one state of a column or of a list of rows. It is only ever compared, so it shows in no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Version(u64);

const WRITTEN: u64 = 0;

impl Version {
    /// One that no contents have.
    pub const NONE: Self = Self(WRITTEN);
}

/// The version of one column, or of one list of rows. A new one counts as written.
#[derive(Default)]
pub struct VersionCell(AtomicU64);

impl VersionCell {
    /// Marks the contents as written. Call it each time that they are borrowed mutably.
    #[inline(always)]
    pub fn touch(&self) {
        self.0.store(WRITTEN, Relaxed);
    }

    /// The version of the contents, which nothing borrows mutably.
    #[inline]
    pub fn get(&self) -> Version {
        static NEXT: AtomicU64 = AtomicU64::new(WRITTEN + 1);
        Version(match self.0.load(Relaxed) {
            WRITTEN => {
                let new = NEXT.fetch_add(1, Relaxed);
                self.0.compare_exchange(WRITTEN, new, Relaxed, Relaxed).err().unwrap_or(new)
            }
            version => version,
        })
    }

    /// For contents that are being copied from those with `version`. Returns whether they had it already.
    pub(super) fn replace(&mut self, version: Version) -> bool {
        core::mem::replace(self.0.get_mut(), version.0) == version.0
    }
}

/// For a copy of the contents.
impl Clone for VersionCell {
    fn clone(&self) -> Self {
        Self(self.get().0.into())
    }
}

#[cfg(test)]
mod tests {
    use super::VersionCell;

    #[test]
    fn a_version_stays_until_a_write_and_never_comes_back() {
        let cell = VersionCell::default();
        let first = cell.get();
        assert_eq!(cell.get(), first);
        cell.touch();
        assert_ne!(cell.get(), first);
    }

    #[test]
    fn a_copy_shares_the_version_until_either_is_written() {
        let (source, mut copy) = (VersionCell::default(), VersionCell::default());
        assert_ne!(source.get(), copy.get());
        assert!(!copy.replace(source.get()));
        assert!(copy.replace(source.get()));
        assert_eq!(source.get(), copy.get());
        source.touch();
        copy.touch();
        assert_ne!(source.get(), copy.get());
    }
}
