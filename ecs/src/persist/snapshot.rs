//! Copies of a manager, for rollback and undo.
//!
//! One function copies in both directions. It clones everything on the side first, so a `Clone`
//! that panics leaves the target as it was, and it drops what it replaced last.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::event::store::Queues;
use crate::index::store::Index;
use crate::manager::{CommandQueue, EntityManager, Epoch, Scratch, SystemStates};
use crate::relation::store::AnyLinks;
use crate::resource::store::{Resources, Slot};
use crate::support::SyncCell;
use crate::types::registry;
use crate::types::{ByType, ComponentInfo, Kind};

type Info = &'static ComponentInfo;

/// The state of a manager at one moment: entities and their order, components, relations,
/// resources, events, system state and the id allocator.
///
/// The default is that of a new manager.
#[derive(Default)]
pub struct Snapshot(Box<EntityManager>);

impl Snapshot {
    /// The number of entities in it.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no entity.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        self.0.snapshot().expect("what was cloned into a snapshot can be cloned again")
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.0).finish()
    }
}

/// The parts of a manager that are copied whole.
struct Parts {
    links: ByType<Box<dyn AnyLinks>>,
    resources: Resources,
    events: Queues,
    removals: Queues,
    states: SystemStates,
    indexes: Vec<(Info, Box<dyn Index>)>,
    hook_commands: CommandQueue,
}

fn not_cloneable(info: Info) -> Error {
    Error::NotCloneable { name: info.name() }
}

fn copy_queues(queues: &Queues) -> Result<Queues> {
    queues
        .try_map(|info, queue| queue.get().try_clone().map(SyncCell::new).ok_or_else(|| not_cloneable(info)))
}

/// Snapshots.
impl EntityManager {
    /// Copies the manager's state.
    ///
    /// # Errors
    /// [`Error::NotCloneable`] if it holds a value that is neither `Clone` nor `transient`, or
    /// [`Error::ResourceLent`].
    #[doc(alias = "checkpoint")]
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.try_clone().map(|copy| Snapshot(Box::new(copy)))
    }

    /// The same, into the memory of an older snapshot, which an error leaves as it was.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot).
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        snapshot.0.copy_from(self)
    }

    /// Puts everything back as it was in the snapshot. No hook fires.
    ///
    /// Transient resources stay, as do the transient components of entities that exist on both
    /// sides. The id allocator is rolled back, so ids made after the snapshot are made again.
    ///
    /// # Errors
    /// [`Error::Frozen`], [`Error::ResourceLent`], or [`Error::WrongManager`] if the snapshot is of
    /// a manager with another tag.
    #[doc(alias = "rollback")]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.0.tag() != self.tag() {
            self.check_unfrozen()?;
            return Err(Error::WrongManager { entity: None, expected: self.tag(), found: snapshot.0.tag() });
        }
        self.copy_from(&snapshot.0)
    }

    /// A second manager with the same state. It is not frozen, and has nothing transient.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot).
    #[doc(alias = "clone")]
    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = Self::with_tag(self.tag());
        copy.set_instruction_set(self.instruction_set())?;
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// The types that would make a snapshot fail if the manager held one: those that are neither
    /// `Clone` nor `transient`, among all that are registered or that it has met. Sorted by name.
    #[must_use]
    pub fn uncloneable_types(&self) -> Vec<&'static ComponentInfo> {
        self.types_where(|info| !info.is_transient() && !info.stored.vtable.can_clone())
    }

    /// The types of every kind, registered or met, for which `wanted` holds.
    pub(crate) fn types_where(&self, wanted: impl Fn(Info) -> bool) -> Vec<Info> {
        let registered = [Kind::Component, Kind::Resource, Kind::Event, Kind::Relation].map(registry::all);
        let met = [
            self.state.components.types(),
            self.state.resources.types(),
            self.state.events.types(),
            self.state.links.types(),
        ];
        let all = registered.into_iter().flatten().chain(met.into_iter().flatten().copied());
        let mut types: Vec<_> = all.filter(|&info| wanted(info)).collect();
        types.sort_by_key(|info| (info.name(), info.path(), info.kind(), info.stored.source));
        types.dedup();
        types
    }

    fn copy_from(&mut self, source: &Self) -> Result<()> {
        self.change(|world, scratch| {
            world.state.resources.check_none_lent()?;
            source.state.resources.check_none_lent()?;
            source.state.storage.check_cloneable()?;
            source.state.components.types().iter().for_each(|info| world.register_component(info));
            let mut parts = source.copy_parts(world)?;
            let mut columns = world.state.storage.prepare_copy(&source.state.storage)?;

            world.drop_orphaned_transients(source, scratch);
            world.state.storage.commit_copy(&mut columns);
            world.swap_parts(&mut parts);
            // The clock never runs back, so that what is written from now on is new to every system.
            world.state.clock = world.state.clock.max(source.state.clock);
            world.epoch = Epoch::new();

            world.state.storage.finish_copy(columns);
            Ok(())
        })
    }

    /// Copies for `target`, which has met every component that this manager has.
    fn copy_parts(&self, target: &Self) -> Result<Parts> {
        let indexed = target.state.components.types().iter().filter(|info| !info.is_transient());
        let indexes = indexed.filter_map(|&info| {
            let new = info.descriptor.new_index?;
            let own = self.state.components.get(info.id()).and_then(|known| known.index.as_ref());
            Some((info, own.map_or_else(new, |index| index.clone_box())))
        });
        Ok(Parts {
            links: self
                .state
                .links
                .try_map(|info, links| links.try_clone().ok_or_else(|| not_cloneable(info)))?,
            resources: self.state.resources.try_map(|info, slot| {
                let value = slot.value.as_ref().filter(|_| !info.is_transient());
                let value =
                    value.map(|value| value.try_clone().ok_or_else(|| not_cloneable(info))).transpose();
                value.map(|value| Slot { value, lent: false })
            })?,
            events: copy_queues(&self.state.events)?,
            removals: copy_queues(&self.state.removals)?,
            states: self.state.systems.copy(),
            indexes: indexes.collect(),
            hook_commands: CommandQueue::default(),
        })
    }

    fn swap_parts(&mut self, parts: &mut Parts) {
        use core::mem::{swap, take};
        self.state.resources.for_each_mut(|info, slot| {
            let copy = parts.resources.get_or_insert(info, Slot::default);
            if info.is_transient() {
                *copy = take(slot);
            }
        });
        parts.states.inherit(&mut self.state.systems);
        for (info, index) in &mut parts.indexes {
            self.index_mut(info.id()).into_iter().for_each(|own| swap(own, index));
        }
        swap(&mut self.state.links, &mut parts.links);
        swap(&mut self.state.resources, &mut parts.resources);
        swap(&mut self.state.events, &mut parts.events);
        swap(&mut self.state.removals, &mut parts.removals);
        swap(&mut self.state.systems, &mut parts.states);
        swap(&mut self.state.hook_commands, &mut parts.hook_commands);
    }

    /// Takes the transient components off the entities that `source` does not have.
    fn drop_orphaned_transients(&mut self, source: &Self, scratch: &mut Scratch) {
        for position in 0..self.state.storage.sparse_components().len() {
            let stored = self.state.storage.sparse_components()[position];
            let owners = self
                .state
                .storage
                .set(stored.id)
                .filter(|_| stored.transient)
                .map(|set| set.dense().entities());
            scratch.victims.clear();
            scratch
                .victims
                .extend(owners.unwrap_or_default().iter().filter(|&&e: &&Entity| !source.is_alive(e)));
            for &entity in &scratch.victims {
                self.unindex(entity, self.known(stored.id).info, &mut scratch.touched);
                self.state.storage.remove(entity, core::iter::once(stored), &mut scratch.displaced);
            }
        }
    }
}
