//! Which events two copies of a queue have in common.
//!
//! After a restore, new events get numbers that other events have had. So a number names an event
//! only together with its *branch*: the events that one copy of a queue has sent. A cursor, which is
//! outside the manager, remembers the branches that it has read.

use alloc::sync::Arc;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// How many of the latest branches are remembered even when their events have been dropped.
const REMEMBERED: usize = 256;

#[derive(Clone, Copy)]
struct Branch {
    /// Higher for a branch that began later. It is only compared, so it shows in no result.
    id: u64,
    /// The number of its first event.
    start: u64,
}

impl Branch {
    fn new(start: u64) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT.fetch_add(1, Relaxed), start }
    }
}

/// The branches that a queue's events are from.
#[derive(Clone)]
pub struct History {
    /// The id of the very first branch, which may have been forgotten.
    root: u64,
    /// Oldest first, and never empty. Each ends where the next starts.
    branches: Arc<[Branch]>,
}

impl History {
    pub fn new() -> Self {
        let branch = Branch::new(0);
        Self { root: branch.id, branches: Arc::new([branch]) }
    }

    /// Begins a branch at number `start`, and forgets old ones that end before number `first`.
    pub fn branch(&mut self, start: u64, first: u64) {
        let forgotten = self.branches[1..].partition_point(|next| next.start < first);
        let forgotten = forgotten.min(self.branches.len().saturating_sub(REMEMBERED));
        self.branches = self.branches[forgotten..].iter().copied().chain([Branch::new(start)]).collect();
    }

    /// Whether one is a clone of the other.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.branches, &other.branches)
    }

    /// The number from which the two have different events, or `u64::MAX` if one continues the other.
    pub fn diverges_at(&self, other: &Self) -> u64 {
        if self.root != other.root {
            return 0;
        }
        let known = |id| other.branches.binary_search_by_key(&id, |branch| branch.id).is_ok();
        match self.branches.iter().rfind(|branch| known(branch.id)) {
            Some(common) => self.start_after(common.id).min(other.start_after(common.id)),
            // One has forgotten the common branches, and all that it has forgotten counts as common. Neither
            // has forgotten a branch that is newer than its oldest.
            None => self.start_after(other.branches[0].id).min(other.start_after(self.branches[0].id)),
        }
    }

    /// Where the first branch that is newer than `id` starts, or `u64::MAX`.
    fn start_after(&self, id: u64) -> u64 {
        let newer = self.branches.partition_point(|branch| branch.id <= id);
        self.branches.get(newer).map_or(u64::MAX, |branch| branch.start)
    }
}
