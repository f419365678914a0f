//! Trading a manager's contents for those of one that was built on the side.

use core::mem::swap;

use super::{EntityManager, Epoch};

impl EntityManager {
    /// Takes everything that `other` holds and leaves the old contents there, for the caller to
    /// drop. Settings stay, as do the marks of the systems and hooks that are running.
    pub(crate) fn trade_contents(&mut self, other: &mut Self) {
        other.state.systems.inherit(&mut self.state.systems);
        swap(&mut self.state.storage, &mut other.state.storage);
        swap(&mut self.plans, &mut other.plans);
        swap(&mut self.state.components, &mut other.state.components);
        swap(&mut self.watches, &mut other.watches);
        swap(&mut self.state.links, &mut other.state.links);
        swap(&mut self.state.resources, &mut other.state.resources);
        swap(&mut self.state.events, &mut other.state.events);
        swap(&mut self.state.removals, &mut other.state.removals);
        swap(&mut self.state.systems, &mut other.state.systems);
        swap(&mut self.state.hook_commands, &mut other.state.hook_commands);
        self.state.clock = self.state.clock.max(other.state.clock);
        self.epoch = Epoch::new();
    }
}
