//! The manager's calls on resources.

use super::Resource;
use super::store::Slot;
use crate::erased::Owned;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::support::ScopeGuard;

/// Resources. They stay writable while the manager is frozen.
impl EntityManager {
    /// Stores a resource, and returns the one that it replaces.
    #[doc(alias = "add_resource", alias = "set_resource", alias = "add_unique")]
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> Option<R> {
        let slot = self.state.resources.get_or_insert(R::__INFO.get(), Slot::default);
        slot.mark::<R>(self.state.clock);
        if let Some(old) = slot.value.as_mut().and_then(|value| value.as_mut().downcast()) {
            return Some(core::mem::replace(old, resource));
        }
        slot.value = Some(Owned::new(resource, &R::__INFO.get().vtable));
        None
    }

    /// Makes a resource type known to this manager by name. Only a generic one needs it, before a
    /// save that holds it is loaded.
    pub fn register_resource<R: Resource>(&mut self) {
        self.state.resources.get_or_insert(R::__INFO.get(), Slot::default);
    }

    /// Takes a resource out.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.state.resources.get_mut(R::__INFO.index())?.value.take()?.downcast().ok()
    }

    /// Whether the manager holds the resource.
    #[doc(alias = "contains_resource")]
    #[must_use]
    pub fn has_resource<R: Resource>(&self) -> bool {
        self.state.resources.value::<R>().is_some()
    }

    /// Borrows a resource.
    ///
    /// # Errors
    /// [`MissingResource`](crate::Error::MissingResource), or [`ResourceLent`](crate::Error::ResourceLent)
    /// inside `with_resource`.
    #[doc(alias = "resource")]
    #[inline]
    pub fn get_resource<R: Resource>(&self) -> Result<&R> {
        self.state
            .resources
            .value::<R>()
            .and_then(|value| value.as_ref().downcast())
            .ok_or_else(|| self.state.resources.missing::<R>())
    }

    /// Borrows a resource mutably, and marks it as changed.
    ///
    /// # Errors
    /// As for [`get_resource`](Self::get_resource).
    #[doc(alias = "resource_mut")]
    #[inline]
    pub fn get_resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.get_resource::<R>()?;
        let value = self.state.resources.get_mut(R::__INFO.index()).and_then(|slot| {
            slot.mark::<R>(self.state.clock);
            slot.value.as_mut()
        });
        Ok(value.and_then(|value| value.as_mut().downcast()).expect("it was just found"))
    }

    /// Borrows a resource mutably, first storing what `new` makes if the manager holds none.
    #[doc(alias = "init_resource", alias = "get_resource_or_init")]
    pub fn get_resource_or_insert_with<R: Resource>(&mut self, new: impl FnOnce() -> R) -> &mut R {
        if !self.has_resource::<R>() {
            self.insert_resource(new());
        }
        self.get_resource_mut().expect("it was just stored")
    }

    /// Lends a resource and the rest of the manager at once.
    ///
    /// The resource is put back afterwards, also after a panic, unless `f` has inserted another.
    ///
    /// # Errors
    /// As for [`get_resource`](Self::get_resource).
    #[doc(alias = "resource_scope")]
    pub fn with_resource<R: Resource, T>(&mut self, f: impl FnOnce(&mut Self, &mut R) -> T) -> Result<T> {
        self.get_resource::<R>()?;
        let info = R::__INFO.get();
        let slot = self.state.resources.get_or_insert(info, Slot::default);
        let (value, was_lent) = (slot.value.take(), core::mem::replace(&mut slot.lent, true));
        let mut loan = ScopeGuard::new((self, value), |(world, value)| {
            let slot = world.state.resources.get_or_insert(info, Slot::default);
            slot.lent = was_lent;
            slot.mark::<R>(world.state.clock);
            if slot.value.is_none() {
                slot.value = value.take();
            }
        });
        let (world, value) = &mut loan.value;
        Ok(f(world, value.as_mut().and_then(|value| value.as_mut().downcast()).expect("it was just found")))
    }
}
