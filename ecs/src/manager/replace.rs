//! Trading a manager's contents for those of one that was built on the side.

use core::mem::swap;

use super::{EntityManager, Epoch};

impl EntityManager {
    /// Takes everything that `other` holds and leaves the old contents there, for the caller to
    /// drop. Settings stay, as do the marks of the systems and hooks that are running.
    pub(crate) fn trade_contents(&mut self, other: &mut Self) {
        other.states.inherit(&mut self.states);
        swap(&mut self.storage, &mut other.storage);
        swap(&mut self.plans, &mut other.plans);
        swap(&mut self.components, &mut other.components);
        swap(&mut self.watches, &mut other.watches);
        swap(&mut self.links, &mut other.links);
        swap(&mut self.resources, &mut other.resources);
        swap(&mut self.events, &mut other.events);
        swap(&mut self.removals, &mut other.removals);
        swap(&mut self.states, &mut other.states);
        swap(&mut self.next_generation, &mut other.next_generation);
        self.clock = self.clock.max(other.clock);
        self.epoch = Epoch::new();
    }
}
