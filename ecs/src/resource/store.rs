//! The resources of one manager.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::Resource;
use crate::erased::Owned;
use crate::error::{Error, Result};
use crate::storage::ChangeTick;
use crate::types::{ByType, ComponentInfo};

#[derive(Default)]
pub(crate) struct Slot {
    pub value: Option<Owned>,
    /// Whether `with_resource` has the value.
    pub lent: bool,
    /// Whoever stores a tracked resource, or borrows it mutably, sets this.
    pub changed: ChangeMark,
}

impl Slot {
    /// Notes that its `R` changes.
    #[inline(always)]
    pub fn mark<R: Resource>(&self, now: ChangeTick) {
        if const { R::__SUBJECT.tracked } {
            self.changed.set(now);
        }
    }
}

/// When a resource last changed. It is atomic so that the system which has the resource to itself can
/// set it while the manager is shared.
#[derive(Default)]
pub(crate) struct ChangeMark(AtomicU64);

impl ChangeMark {
    #[inline]
    pub fn set(&self, now: ChangeTick) {
        self.0.store(now.0, Relaxed);
    }

    /// To a system that has not run, every resource is new, a loaded one too.
    #[inline]
    pub fn is_after(&self, last_run: ChangeTick) -> bool {
        last_run == ChangeTick::NEVER || self.0.load(Relaxed) > last_run.0
    }
}

impl Clone for ChangeMark {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// The resources of a manager, and the types of those that it once had.
pub(crate) type Resources = ByType<Slot>;

impl Resources {
    #[inline]
    pub(crate) fn value<R: Resource>(&self) -> Option<&Owned> {
        self.get(R::__INFO.index())?.value.as_ref()
    }

    pub(super) fn missing<R: Resource>(&self) -> Error {
        self.missing_type(R::__INFO.get())
    }

    pub(crate) fn missing_type(&self, info: &ComponentInfo) -> Error {
        let resource = info.name();
        match self.get(info.id()) {
            Some(slot) if slot.lent => Error::ResourceLent { resource },
            _ => Error::MissingResource { resource, system: None },
        }
    }

    /// Fails if a resource that is not transient is lent out.
    pub(crate) fn check_none_lent(&self) -> Result<()> {
        let lent = self.iter().find(|(info, slot)| slot.lent && !info.is_transient());
        lent.map_or(Ok(()), |(info, _)| Err(Error::ResourceLent { resource: info.name() }))
    }
}
