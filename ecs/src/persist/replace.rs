//! Replacing a manager's state with one that a load has built on the side.

use core::mem::swap;

use crate::manager::{EntityManager, Epoch, ManagerState};
use crate::resource::store::Slot;
use crate::types::ComponentInfo;

impl EntityManager {
    /// Takes the state of `loaded`, and drops its own. It keeps its settings and observers, the resources for which
    /// `keeps` holds, and the marks of the systems and hooks that are running.
    pub(super) fn replace_state(&mut self, mut loaded: Self, keeps: impl Fn(&'static ComponentInfo) -> bool) {
        self.state.storage.assert_own_copy();
        // A save holds the first three parts, and the last three start afresh.
        let ManagerState {
            storage: _,
            indexes: _,
            links: _,
            resources,
            systems,
            clock,
            events: _,
            removals: _,
            hook_commands: _,
        } = &mut self.state;
        resources.for_each_mut(|info, slot| {
            if keeps(info) {
                swap(slot, loaded.state.resources.get_or_insert(info, Slot::default));
            }
        });
        loaded.state.systems.inherit(systems);
        loaded.state.clock = loaded.state.clock.max(*clock);
        swap(&mut self.state, &mut loaded.state);
        self.epoch = Epoch::new();
        self.flag_all_observed();
    }
}
