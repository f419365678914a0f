//! Components by type: adding, removing, borrowing, and finding entities by value.

use super::EntityManager;
use crate::entity::Entity;
use crate::erased::ValueList;
use crate::error::Result;
use crate::storage::bundle::{self, AnyBundle, Bundle, BundleType, is_bulky};
use crate::storage::typed;
use crate::types::{Component, ComponentInfo, component};

/// Takes the value that a change displaced, so that the change itself need not know its type.
pub(super) trait TakeDisplaced {
    fn take_from(&mut self, _displaced: &mut ValueList<()>) {}
}

impl TakeDisplaced for () {}

impl<T: Component> TakeDisplaced for Option<T> {
    fn take_from(&mut self, displaced: &mut ValueList<()>) {
        displaced.take_into(0, self);
    }
}

/// Components by type.
impl EntityManager {
    /// Makes a component type, or each of a bundle, known to this manager by name.
    ///
    /// Until their first use, these need it: a generic type, one from a crate that the program never
    /// refers to, and any type on a platform without start-up constructors.
    pub fn register<B: Bundle>(&mut self) {
        self.register_bundle(BundleType::of::<B>());
    }

    /// Adds a component, and those that it requires. Returns the value that it replaces.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen), [`NoSuchEntity`](crate::Error::NoSuchEntity),
    /// [`Excluded`](crate::Error::Excluded) or [`NotUnique`](crate::Error::NotUnique).
    #[doc(alias = "set_component", alias = "insert", alias = "insert_one", alias = "set")]
    #[inline]
    pub fn add_component<T: Component>(&mut self, entity: Entity, value: T) -> Result<Option<T>> {
        if const { is_bulky::<T>() } {
            return self.add_bulky(entity, &mut Some(value));
        }
        self.add_by_value(entity, value)
    }

    fn add_bulky<T: Component>(&mut self, entity: Entity, slot: &mut Option<T>) -> Result<Option<T>> {
        let mut old = None;
        self.add_erased(entity, slot, &mut old)?;
        Ok(old)
    }

    #[inline(always)]
    fn add_by_value<T: Component>(&mut self, entity: Entity, value: T) -> Result<Option<T>> {
        let tried =
            if self.frozen { Err(value) } else { typed::try_add(&mut self.state.storage, entity, value) };
        tried.or_else(|value| self.add_slow(entity, value))
    }

    #[inline(never)]
    fn add_slow<T: Component>(&mut self, entity: Entity, value: T) -> Result<Option<T>> {
        let mut old = None;
        self.add_erased(entity, &mut Some(value), &mut old).map(|()| old)
    }

    /// `old` gets the value that is replaced, if it wants it.
    #[inline(never)]
    pub(super) fn add_erased(
        &mut self,
        entity: Entity,
        values: &mut dyn AnyBundle,
        old: &mut dyn TakeDisplaced,
    ) -> Result<()> {
        self.change(|world, scratch| {
            values.move_to(&mut scratch.pending);
            world.add_pending(entity, scratch).map(|()| old.take_from(&mut scratch.displaced))
        })
    }

    /// Adds or replaces the components of a bundle, in one move.
    ///
    /// # Errors
    /// As for [`add_component`](Self::add_component).
    #[doc(alias = "insert_bundle")]
    pub fn add_components<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<()> {
        const { bundle::assert_distinct::<B>() };
        self.add_bundle(entity, bundle)
    }

    /// The same without the compile-time check. Each public call makes that itself, so that the
    /// error points at the user's line.
    pub(crate) fn add_bundle(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        self.add_erased(entity, &mut Some(bundle), &mut ())
    }

    /// Takes a component off an entity.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen), [`NoSuchEntity`](crate::Error::NoSuchEntity),
    /// [`MissingComponent`](crate::Error::MissingComponent) or [`Required`](crate::Error::Required).
    #[doc(alias = "remove", alias = "remove_one")]
    #[inline]
    pub fn remove_component<T: Component>(&mut self, entity: Entity) -> Result<T> {
        if const { is_bulky::<T>() } { self.remove_slow(entity) } else { self.remove_by_value(entity) }
    }

    #[inline(always)]
    fn remove_by_value<T: Component>(&mut self, entity: Entity) -> Result<T> {
        let tried = if self.frozen { None } else { typed::try_remove(&mut self.state.storage, entity) };
        tried.map_or_else(|| self.remove_slow(entity), Ok)
    }

    #[inline(never)]
    fn remove_slow<T: Component>(&mut self, entity: Entity) -> Result<T> {
        let mut old = None;
        self.remove_one(entity, component::info::<T>(), &mut old)?;
        Ok(old.expect("it was just removed"))
    }

    #[inline(never)]
    pub(super) fn remove_one(
        &mut self,
        entity: Entity,
        info: &'static ComponentInfo,
        old: &mut dyn TakeDisplaced,
    ) -> Result<()> {
        self.change(|world, scratch| {
            world.remove_one_listed(entity, info, scratch).map(|()| old.take_from(&mut scratch.displaced))
        })
    }

    /// Removes those of a bundle's components that the entity has, in one move.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen), [`NoSuchEntity`](crate::Error::NoSuchEntity) or
    /// [`Required`](crate::Error::Required).
    #[doc(alias = "remove_bundle")]
    pub fn remove_components<B: Bundle>(&mut self, entity: Entity) -> Result<()> {
        self.change(|world, scratch| {
            B::__list(&mut scratch.listed);
            world.remove_listed(entity, scratch)
        })
    }

    /// Borrows a component.
    ///
    /// # Errors
    /// [`NoSuchEntity`](crate::Error::NoSuchEntity) or
    /// [`MissingComponent`](crate::Error::MissingComponent).
    #[doc(alias = "get")]
    #[inline]
    pub fn get_component<T: Component>(&self, entity: Entity) -> Result<&T> {
        typed::get(&self.state.storage, entity).ok_or_else(|| self.missing(entity, component::info::<T>()))
    }

    /// Borrows a component mutably, and marks it as changed. It does not compile for an immutable
    /// or indexed one.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen), and as for [`get_component`](Self::get_component).
    #[doc(alias = "get_mut")]
    #[inline]
    pub fn get_component_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T> {
        const { component::assert_mutable::<T>() };
        self.borrow_mut(entity)
    }

    /// The same, for a caller that has made the compile-time check.
    #[inline(always)]
    pub(crate) fn borrow_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T> {
        self.check_unfrozen()?;
        match typed::get_mut(&mut self.state.storage, entity, self.state.clock) {
            Ok(value) => Ok(value),
            Err(storage) => Err(Self::missing_in(storage, entity, component::info::<T>())),
        }
    }

    /// Whether the entity is alive and has the component.
    #[doc(alias = "has", alias = "satisfies")]
    #[inline]
    #[must_use]
    pub fn has_component<T: Component>(&self, entity: Entity) -> bool {
        typed::get::<T>(&self.state.storage, entity).is_some()
    }
}
