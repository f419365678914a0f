//! Everything that a manager holds.

use alloc::boxed::Box;

use super::system_state::SystemStates;
use super::{CommandQueue, rules};
use crate::event::store::Queues;
use crate::relation::store::AnyLinks;
use crate::resource::store::Resources;
use crate::storage::{ChangeTick, Storage};
use crate::types::ByType;

pub struct ManagerState {
    pub(crate) storage: Storage,
    pub(crate) components: ByType<rules::Known>,
    pub(crate) links: ByType<Box<dyn AnyLinks>>,
    pub(crate) resources: Resources,
    pub(crate) events: Queues,
    pub(crate) removals: Queues,
    pub(crate) systems: SystemStates,
    /// The tick of the next system run, and of changes made before it.
    pub(crate) clock: ChangeTick,
    pub(crate) hook_commands: CommandQueue,
}

impl ManagerState {
    pub fn new(tag: u8) -> Self {
        Self {
            storage: Storage::new(tag),
            components: ByType::default(),
            links: ByType::default(),
            resources: ByType::default(),
            events: ByType::default(),
            removals: ByType::default(),
            systems: SystemStates::default(),
            clock: ChangeTick::FIRST,
            hook_commands: CommandQueue::default(),
        }
    }
}
