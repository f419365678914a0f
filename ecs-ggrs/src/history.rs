//! The recent past of a session: snapshots to roll back to, and digests to compare.
//!
//! Both are rings, by the number of steps that the session had taken.

use ecs::{Digest, Snapshot};

/// For how many steps a digest is kept: long enough for a peer to ask about one, and to ask again.
pub(crate) const DIGESTS_KEPT: u64 = 256;

pub(crate) struct History {
    snapshots: Vec<Snapshot>,
    digests: Vec<Option<(u64, Digest)>>,
    /// The newest digest's step.
    newest: u64,
    /// The last step whose digest no rollback can change.
    confirmed: u64,
}

impl History {
    /// `window` is the furthest that a rollback can go.
    pub fn new(window: usize) -> Self {
        Self {
            snapshots: (0..=window).map(|_| Snapshot::default()).collect(),
            digests: vec![None; DIGESTS_KEPT as usize + window],
            newest: 0,
            confirmed: 0,
        }
    }

    pub fn snapshot(&mut self, step: u64) -> &mut Snapshot {
        let slot = step % self.snapshots.len() as u64;
        &mut self.snapshots[slot as usize]
    }

    /// Returns the digest that this step had before, if it has been run before.
    pub fn record(&mut self, step: u64, digest: Digest) -> Option<Digest> {
        self.newest = self.newest.max(step);
        let slot = self.slot(step);
        self.digests[slot].replace((step, digest)).filter(|(own, _)| *own == step).map(|(_, digest)| digest)
    }

    pub fn confirm(&mut self, steps: u64) {
        self.confirmed = steps.min(self.newest);
    }

    pub fn confirmed(&self) -> u64 {
        self.confirmed
    }

    pub fn confirmed_digest(&self, step: u64) -> Option<&Digest> {
        let (own, digest) = self.digests[self.slot(step)].as_ref()?;
        (*own == step && step <= self.confirmed).then_some(digest)
    }

    fn slot(&self, step: u64) -> usize {
        (step % self.digests.len() as u64) as usize
    }
}
