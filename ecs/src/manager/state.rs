//! Everything that a manager holds, as opposed to its settings and working memory.
//!
//! Snapshot, restore, load, `shrink_to_fit` and the invariant check each destructure
//! [`ManagerState`] without `..`. So a new part does not compile until each has dealt with it.

use super::{CommandQueue, SystemStates};
use crate::event::store::Queues;
use crate::index::store::Indexes;
use crate::relation::store::AllLinks;
use crate::resource::store::Resources;
use crate::storage::{ChangeTick, Storage};
use crate::types::ComponentInfo;

pub struct ManagerState {
    /// Entities and their components.
    pub storage: Storage,
    pub indexes: Indexes,
    pub links: AllLinks,
    pub resources: Resources,
    pub events: Queues,
    /// For each tracked component, the entities that lost it.
    pub removals: Queues,
    /// What each system remembers between runs.
    pub systems: SystemStates,
    /// The change tick of the next system run, and of changes made before it.
    pub clock: ChangeTick,
    /// The commands of the hooks that other hooks' commands have triggered.
    pub hook_commands: CommandQueue,
}

impl ManagerState {
    pub fn new(tag: u8) -> Self {
        Self {
            storage: Storage::new(tag),
            indexes: Indexes::default(),
            links: AllLinks::default(),
            resources: Resources::default(),
            events: Queues::default(),
            removals: Queues::default(),
            systems: SystemStates::default(),
            clock: ChangeTick::FIRST,
            hook_commands: CommandQueue::default(),
        }
    }

    /// Makes a component type known, with every type that its rules name.
    #[inline]
    pub fn register_component(&mut self, info: &'static ComponentInfo) {
        if self.storage.register(info) {
            self.register_rules(info);
        }
    }

    #[cold]
    fn register_rules(&mut self, info: &'static ComponentInfo) {
        self.indexes.register(info);
        for (required, _) in info.requires() {
            self.register_component(required);
            self.storage.add_requirement(info, required);
        }
        for excluded in info.excludes() {
            self.register_component(excluded);
            self.storage.add_exclusion(info, excluded);
        }
    }

    /// Drops old events, and now and then frees empty tables. A tick that is `nested` in another does
    /// not count as one. Returns whether systems have missed events that are not yet reported.
    #[inline]
    pub fn end_tick(&mut self, nested: bool) -> bool {
        let missed = self.events.end_tick(nested) | self.removals.end_tick(nested);
        self.storage.end_tick();
        missed
    }

    pub fn shrink_to_fit(&mut self) {
        let Self {
            storage,
            indexes,
            links,
            resources: _,
            events,
            removals,
            systems: _,
            clock: _,
            hook_commands,
        } = self;
        if hook_commands.is_empty() {
            *hook_commands = CommandQueue::default();
        }
        events.shrink_to_fit();
        removals.shrink_to_fit();
        storage.shrink_to_fit();
        links.for_each_mut(|_, links| links.shrink_to_fit());
        indexes.for_each_mut(|_, index| index.shrink_to_fit());
    }
}
