//! The resources of one manager.

use super::Resource;
use crate::erased::Owned;
use crate::error::{Error, Result};
use crate::types::ByType;

#[derive(Default)]
pub(crate) struct Slot {
    pub value: Option<Owned>,
    /// Whether `with_resource` has the value.
    pub lent: bool,
}

/// The resources of a manager, and the types of those that it once had.
pub(crate) type Resources = ByType<Slot>;

impl Resources {
    #[inline]
    pub(crate) fn value<R: Resource>(&self) -> Option<&Owned> {
        self.get(R::__INFO.index())?.value.as_ref()
    }

    pub(super) fn missing<R: Resource>(&self) -> Error {
        let resource = R::__INFO.get().name();
        match self.get(R::__INFO.index()) {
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
