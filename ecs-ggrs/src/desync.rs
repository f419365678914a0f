//! Turns "the checksums differ" into the names of types.
//!
//! GGRS carries one number for each step. When two differ, a peer sends its entire digest of that step, again
//! and again, until it gets the other's. Either digest is enough for its receiver to report.

use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use ecs::Digest;

use crate::history::{DIGESTS_KEPT, History};
use crate::wire::{Comparison, Wire};

/// A request is repeated in every so many polls.
const POLLS_BETWEEN_REQUESTS: u32 = 8;

/// Where two runs of a game have diverged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Desync {
    step: u64,
    types: Vec<String>,
}

impl Desync {
    pub(crate) fn between(step: u64, ours: &Digest, theirs: &Digest) -> Self {
        Self { step, types: ours.differing(theirs) }
    }

    /// After how many of the session's steps the games were found to differ. If checksums were lost on the
    /// way, they may have differed a few steps earlier.
    #[must_use]
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The names of the types that differ, as [`Digest::differing`] gives them. There are none if the peer's
    /// digest never arrived.
    #[must_use]
    pub fn types(&self) -> &[String] {
        &self.types
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the games differ after {} step{}", self.step, if self.step == 1 { "" } else { "s" })?;
        for (index, name) in self.types.iter().enumerate() {
            f.write_str(if index == 0 { ", in `" } else { ", `" })?;
            // A name may come from the peer, and this text may go to a terminal.
            write!(f, "{}`", name.replace(char::is_control, "?"))?;
        }
        Ok(())
    }
}

enum Inquiry {
    Asking { step: u64, polls: u32 },
    Reported,
}

/// The peers that are known to differ.
pub(crate) struct Inquiries<A> {
    wire: Wire<A>,
    peers: HashMap<A, Inquiry>,
}

impl<A: Clone + Eq + Hash + 'static> Inquiries<A> {
    pub fn new(wire: Wire<A>) -> Self {
        Self { wire, peers: HashMap::new() }
    }

    /// Notes that the peer's checksum of `step` differs.
    pub fn open(&mut self, peer: A, step: u64) {
        let inquiry = self.peers.entry(peer).or_insert(Inquiry::Asking { step, polls: 0 });
        if let Inquiry::Asking { step: first, .. } = inquiry {
            *first = step.min(*first);
        }
    }

    /// Stops asking a peer, and returns what is known if that has yet to be reported.
    pub fn abandon(&mut self, peer: &A) -> Option<Desync> {
        match std::mem::replace(self.peers.get_mut(peer)?, Inquiry::Reported) {
            Inquiry::Asking { step, .. } => Some(Desync { step, types: Vec::new() }),
            Inquiry::Reported => None,
        }
    }

    /// Answers and asks. Returns the desyncs that are now ready to be reported.
    pub fn poll(&mut self, history: &History, is_peer: impl Fn(&A) -> bool) -> Vec<(A, Desync)> {
        let mut found = Vec::new();
        for (peer, theirs) in self.wire.take_comparisons().into_iter().filter(|(peer, _)| is_peer(peer)) {
            let step = theirs.step;
            let Some(ours) = history.confirmed_digest(step) else { continue };
            if theirs.wants_reply {
                self.wire
                    .send_comparison(&peer, &Comparison { step, wants_reply: false, digest: ours.clone() });
            }
            if *ours != theirs.digest
                && !matches!(self.peers.insert(peer.clone(), Inquiry::Reported), Some(Inquiry::Reported))
            {
                found.push((peer, Desync::between(step, ours, &theirs.digest)));
            }
        }
        for (peer, inquiry) in &mut self.peers {
            let Inquiry::Asking { step, ref mut polls } = *inquiry else { continue };
            if history.confirmed() > step + DIGESTS_KEPT {
                found.push((peer.clone(), Desync { step, types: Vec::new() }));
                *inquiry = Inquiry::Reported;
            } else if let Some(ours) = history.confirmed_digest(step) {
                if *polls == 0 {
                    self.wire
                        .send_comparison(peer, &Comparison { step, wants_reply: true, digest: ours.clone() });
                }
                *polls = (*polls + 1) % POLLS_BETWEEN_REQUESTS;
            }
        }
        found
    }
}
