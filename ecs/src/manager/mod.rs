//! The manager: its parts, its settings, and what can be asked about entities.
//!
//! Higher modules add their calls in `impl EntityManager` blocks of their own.

mod bundles;
mod command;
mod components;
mod disable;
mod hook;
mod invariants;
mod joins;
mod lifecycle;
mod meta;
mod observer;
mod pipeline;
mod reflect;
mod rules;
mod sort;
mod state;
mod system_state;
mod tracer;
#[cfg(feature = "serde")]
mod transaction;

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::{Any, TypeId};
use core::fmt;
use core::sync::atomic::{AtomicU64, Ordering};

pub(crate) use command::{CommandError, CommandQueue, CommandTarget};
pub use command::{Commands, ParCommands};
pub use hook::{Cause, Hook, HookFn};
pub use meta::{MetaEntity, MetaEntityRef};
pub use observer::ObserverId;
pub(crate) use observer::{Notice, Observer, ObserverCode, Reactions};
pub(crate) use pipeline::Scratch;
pub use reflect::{BoxedComponent, ComponentMut, ComponentRef};
pub(crate) use sort::assert_sortable;
pub(crate) use state::ManagerState;
pub(crate) use system_state::{InProgressGuard, StateKey, SystemStates};
pub use tracer::{Ran, Tracer};
#[cfg(feature = "serde")]
pub(crate) use transaction::{Refusal, Transaction};

use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::storage::Storage;
use crate::support::{InstructionSet, LinkedCopy, LoopSettings, OnceMap, Tiling};
use crate::types::ComponentInfo;

/// Names one manager between two restores. What was looked up or promised under another epoch
/// does not hold. It is only ever compared, so it shows in no result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Epoch(u64, LinkedCopy);

impl Epoch {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed), LinkedCopy::current())
    }
}

/// Holds entities with their components and relations, and resources, events and system state.
///
/// A call that fails changes nothing. Calls that name an entity return
/// [`Error::NoSuchEntity`] if it is not alive, and [`Error::WrongManager`] if it has another tag.
/// Calls that change entities return [`Error::Frozen`] while the manager is frozen, and pass on
/// [`Error::HookFailed`], [`Error::HookLimit`] and [`Error::ObserverFailed`] from their hooks and observers.
///
/// ```
/// use ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Health(u32);
///
/// let mut world = EntityManager::new();
/// let orc = world.spawn((Name::new("orc"), Health(10)))?;
/// world.get_component_mut::<Health>(orc)?.0 -= 3;
/// assert_eq!(world.get_component::<Health>(orc)?.0, 7);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "World", alias = "Registry")]
pub struct EntityManager {
    pub(crate) state: ManagerState,
    pub(crate) epoch: Epoch,
    pub(crate) observers: observer::Observers,
    /// Held while the commands of hooks are being applied.
    applying_hook_commands: system_state::InProgress,
    /// Held while a tick runs code that could run another.
    pub(crate) in_tick: system_state::InProgress,
    frozen: bool,
    pub(crate) tracer: Option<Arc<dyn Tracer>>,
    pub(crate) loop_settings: LoopSettings,
    #[expect(clippy::vec_box, reason = "each change moves one out and back")]
    scratch: Vec<Box<Scratch>>,
    /// The copy that each kind of `Near` reads. Only `spatial` knows their types.
    pub(crate) spatial_indexes: OnceMap<TypeId, Box<dyn Any + Send + Sync>, 1>,
    /// What one digest keeps for the next. Only `persist` knows its type.
    #[cfg(feature = "serde")]
    pub(crate) digest_memory: crate::support::Lock<Option<Box<dyn Any + Send>>>,
}

impl Default for EntityManager {
    fn default() -> Self {
        Self::new()
    }
}

impl EntityManager {
    /// An empty manager with tag 0.
    #[must_use]
    pub fn new() -> Self {
        Self::with_tag(0)
    }

    /// An empty manager that stamps its ids with `tag`, so that a manager with another tag refuses
    /// them with [`Error::WrongManager`].
    #[must_use]
    pub fn with_tag(tag: u8) -> Self {
        Self {
            state: ManagerState::new(tag),
            epoch: Epoch::new(),
            observers: observer::Observers::default(),
            applying_hook_commands: system_state::InProgress::default(),
            in_tick: system_state::InProgress::default(),
            frozen: false,
            tracer: None,
            loop_settings: LoopSettings::new(),
            scratch: Vec::new(),
            spatial_indexes: OnceMap::new(),
            #[cfg(feature = "serde")]
            digest_memory: crate::support::Lock::new(None),
        }
    }

    /// The tag in this manager's ids.
    #[must_use]
    pub fn tag(&self) -> u8 {
        self.state.storage.entities().tag()
    }

    /// Whether the entity is alive in this manager.
    #[doc(alias = "contains", alias = "exists")]
    #[inline]
    #[must_use]
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.state.storage.entities().locate(entity).is_some()
    }

    /// The number of live entities.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.state.storage.entities().len()
    }

    /// Whether no entity is alive.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every live entity, in iteration order.
    #[doc(alias = "iter", alias = "iter_entities", alias = "get_all_entities")]
    pub fn entities(&self) -> impl Iterator<Item = Entity> + Clone {
        self.state.storage.ordered_tables().flat_map(|table| table.entities()).copied()
    }

    /// Stops every change to entities, components and relations until [`unfreeze`](Self::unfreeze).
    ///
    /// Reads work, and resources and events stay writable. A schedule skips the systems that write
    /// components or hold `Commands`.
    pub fn freeze(&mut self) {
        self.frozen = true;
    }

    /// Ends a [`freeze`](Self::freeze).
    #[doc(alias = "unFreeze", alias = "thaw")]
    pub fn unfreeze(&mut self) {
        self.frozen = false;
    }

    /// Whether the manager is frozen.
    #[inline]
    #[must_use]
    pub fn is_frozen(&self) -> bool {
        self.frozen
    }

    /// The instruction set of the tuned loop: [`InstructionSet::best`], unless another was set. Until one is
    /// set, a system may use a narrower one that it has timed as faster.
    #[inline]
    #[must_use]
    pub fn instruction_set(&self) -> InstructionSet {
        self.loop_settings.instruction_set
    }

    /// Makes the tuned loop use `set` and no other. Results do not depend on it.
    ///
    /// # Errors
    /// [`Error::Unsupported`] if this CPU does not run it.
    pub fn set_instruction_set(&mut self, set: InstructionSet) -> Result<()> {
        if !set.is_available() {
            return Err(Error::Unsupported { message: format!("this CPU does not run {set}") });
        }
        self.loop_settings = LoopSettings { instruction_set: set, is_set_fixed: true, ..self.loop_settings };
        Ok(())
    }

    /// Says when systems run on tiles. Results do not depend on it.
    pub fn set_tiling(&mut self, tiling: Tiling) {
        self.loop_settings.tiling = tiling;
    }

    /// Gives back the memory that no entity uses.
    pub fn shrink_to_fit(&mut self) {
        self.state.shrink_to_fit();
        self.scratch = Vec::new();
        self.spatial_indexes.clear();
        #[cfg(feature = "serde")]
        self.digest_memory.with(Option::take);
    }

    #[inline(always)]
    pub(crate) fn check_unfrozen(&self) -> Result<()> {
        if self.frozen { Err(Error::Frozen) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn check_alive(&self, entity: Entity) -> Result<()> {
        if self.is_alive(entity) { Ok(()) } else { Err(self.state.storage.entities().not_found(entity)) }
    }

    /// Why a component of `entity` was not found.
    #[inline]
    pub(crate) fn missing(&self, entity: Entity, info: &ComponentInfo) -> Error {
        Self::missing_in(&self.state.storage, entity, info)
    }

    #[inline]
    fn missing_in(storage: &Storage, entity: Entity, info: &ComponentInfo) -> Error {
        match storage.entities().locate(entity) {
            Some(_) => Error::MissingComponent { entity, component: info.name() },
            None => storage.entities().not_found(entity),
        }
    }
}

impl fmt::Debug for EntityManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.state.storage.components().iter().map(|info| {
            (info.name(), self.state.storage.tables_with(info.id()).map(|table| table.len()).sum::<usize>())
        });
        let resources =
            self.state.resources.iter().filter(|(_, slot)| slot.value.is_some()).map(|(info, _)| info.name());
        f.debug_struct("EntityManager")
            .field("tag", &self.tag())
            .field("frozen", &self.frozen)
            .field("entities", &self.len())
            .field(
                "components",
                &fmt::from_fn(|f| f.debug_map().entries(counts.clone().filter(|c| c.1 > 0)).finish()),
            )
            .field("resources", &fmt::from_fn(|f| f.debug_list().entries(resources.clone()).finish()))
            .finish()
    }
}
