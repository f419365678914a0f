//! Copies of a manager, for rollback and undo.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::types::{ComponentInfo, Kind, registry};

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

    /// The state, to read: it takes every call that a manager takes through `&`.
    #[must_use]
    pub fn world(&self) -> &EntityManager {
        &self.0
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

/// Snapshots.
impl EntityManager {
    /// Copies the manager's state.
    ///
    /// # Errors
    /// [`Error::NotCloneable`] if it holds a value that is neither `Clone` nor `transient`, or
    /// [`Error::ResourceLent`].
    #[doc(alias = "checkpoint")]
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.copy_state().map(|copy| Snapshot(Box::new(copy)))
    }

    /// The same, into the memory of an older snapshot, which an error leaves as it was.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot).
    pub fn snapshot_into(&self, snapshot: &mut Snapshot) -> Result<()> {
        snapshot.0.copy_from(self)
    }

    /// Puts everything back as it was in the snapshot. No hook or observer fires.
    ///
    /// Transient resources stay, as do the transient components of entities that exist on both
    /// sides. The id allocator is rolled back, so ids made after the snapshot are made again.
    ///
    /// # Errors
    /// [`Error::Frozen`], [`Error::ResourceLent`], or [`Error::WrongManager`] if the snapshot is of
    /// a manager with another tag.
    #[doc(alias = "rollback")]
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.check_restorable(snapshot)?;
        self.copy_from(&snapshot.0)?;
        self.trace_change("(restore)");
        Ok(())
    }

    pub(super) fn check_restorable(&self, snapshot: &Snapshot) -> Result<()> {
        self.check_unfrozen()?;
        if snapshot.0.tag() != self.tag() {
            return Err(Error::WrongManager { entity: None, expected: self.tag(), found: snapshot.0.tag() });
        }
        self.state.resources.check_none_lent()
    }

    /// A second manager with the same state and observers. It is not frozen, and has nothing transient.
    ///
    /// # Errors
    /// As for [`snapshot`](Self::snapshot).
    #[doc(alias = "clone")]
    pub fn try_clone(&self) -> Result<Self> {
        let mut copy = self.copy_state()?;
        copy.copy_observers(self);
        Ok(copy)
    }

    fn copy_state(&self) -> Result<Self> {
        let mut copy = Self::with_tag(self.tag());
        copy.loop_settings = self.loop_settings;
        copy.copy_from(self)?;
        Ok(copy)
    }

    /// The types that would make a snapshot fail if the manager held one: those that are neither
    /// `Clone` nor `transient`, among all that are registered or that it has used. Sorted by name.
    #[must_use]
    pub fn uncloneable_types(&self) -> Vec<&'static ComponentInfo> {
        self.types_where(|info| !info.is_transient() && !info.vtable.can_clone())
    }

    /// The types of every kind, registered or used, for which `wanted` holds.
    pub(crate) fn types_where(&self, wanted: impl Fn(Info) -> bool) -> Vec<Info> {
        let registered = [Kind::Component, Kind::Resource, Kind::Event, Kind::Relation].map(registry::all);
        let used = [
            self.state.storage.components(),
            self.state.resources.types(),
            self.state.events.types(),
            self.state.links.types(),
        ];
        let all = registered.into_iter().flatten().chain(used.into_iter().flatten().copied());
        let mut types: Vec<_> = all.filter(|&info| wanted(info)).collect();
        types.sort_by_key(|info| (info.name(), info.path(), info.kind(), info.definition));
        types.dedup();
        types
    }
}
