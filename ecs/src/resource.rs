//! Values that belong to the manager as a whole, one of each type.

use crate::access::Subject;
use crate::component::Descriptor;
use crate::error::{Error, Result};
use crate::manager::{ByType, EntityManager};
use crate::raw::{Finally, Owned};

/// A value of which a manager holds at most one. Derive it: see [the derive](macro@crate::Resource).
///
/// # Safety
/// Do not implement it by hand. Systems trust its hidden items to describe this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    label = "not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`; if it is a component, take it as `&{Self}` or in a `Query`"
)]
#[allow(unsafe_code)]
pub unsafe trait Resource: Sized + Send + Sync + 'static {
    /// The name under which it is saved.
    const NAME: &'static str = Self::__SUBJECT.name;
    #[doc(hidden)]
    const __SUBJECT: &'static Subject;
    #[doc(hidden)]
    const __DESCRIPTOR: &'static Descriptor;
}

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
        self.get(R::__DESCRIPTOR.peek())?.value.as_ref()
    }

    fn missing<R: Resource>(&self) -> Error {
        let resource = R::__DESCRIPTOR.info().name();
        match self.get(R::__DESCRIPTOR.peek()) {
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

/// Resources. They stay writable while the manager is frozen.
impl EntityManager {
    /// Stores a resource, and returns the one that it replaces.
    #[doc(alias = "add_resource", alias = "set_resource", alias = "add_unique")]
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> Option<R> {
        let slot = self.resources.get_or_insert(R::__DESCRIPTOR.info(), Slot::default);
        if let Some(old) = slot.value.as_mut().and_then(|value| value.as_mut().downcast()) {
            return Some(core::mem::replace(old, resource));
        }
        slot.value = Some(Owned::new(resource, &R::__DESCRIPTOR.vtable));
        None
    }

    /// Makes a resource type known to this manager by name. Only a generic one needs it, before a
    /// save that holds it is loaded.
    pub fn register_resource<R: Resource>(&mut self) {
        self.resources.get_or_insert(R::__DESCRIPTOR.info(), Slot::default);
    }

    /// Takes a resource out.
    pub fn remove_resource<R: Resource>(&mut self) -> Option<R> {
        self.resources.get_mut(R::__DESCRIPTOR.peek())?.value.take()?.downcast().ok()
    }

    /// Whether the manager holds the resource.
    #[doc(alias = "contains_resource")]
    #[must_use]
    pub fn has_resource<R: Resource>(&self) -> bool {
        self.resources.value::<R>().is_some()
    }

    /// Borrows a resource.
    ///
    /// # Errors
    /// [`Error::MissingResource`], or [`Error::ResourceLent`] inside `with_resource`.
    #[doc(alias = "resource")]
    #[inline]
    pub fn get_resource<R: Resource>(&self) -> Result<&R> {
        self.resources
            .value::<R>()
            .and_then(|value| value.as_ref().downcast())
            .ok_or_else(|| self.resources.missing::<R>())
    }

    /// Borrows a resource mutably.
    ///
    /// # Errors
    /// As for [`get_resource`](Self::get_resource).
    #[doc(alias = "resource_mut")]
    #[inline]
    pub fn get_resource_mut<R: Resource>(&mut self) -> Result<&mut R> {
        self.get_resource::<R>()?;
        let value = self.resources.get_mut(R::__DESCRIPTOR.peek()).and_then(|slot| slot.value.as_mut());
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
        let info = R::__DESCRIPTOR.info();
        let slot = self.resources.get_or_insert(info, Slot::default);
        let (value, was_lent) = (slot.value.take(), core::mem::replace(&mut slot.lent, true));
        let mut loan = Finally::new((self, value), |(world, value)| {
            let slot = world.resources.get_or_insert(info, Slot::default);
            slot.lent = was_lent;
            if slot.value.is_none() {
                slot.value = value.take();
            }
        });
        let (world, value) = &mut loan.value;
        Ok(f(world, value.as_mut().and_then(|value| value.as_mut().downcast()).expect("it was just found")))
    }
}
