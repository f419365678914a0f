//! Components whose type is known only at run time: by name, by entity, or as a trait object.

use alloc::vec::Vec;
use core::fmt;

use crate::entity::Entity;
use crate::erased::{Owned, ValueMut, ValueRef};
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::relation::store::Direction;
use crate::types::registry;
use crate::types::{Component, ComponentInfo, Kind, component};

type Info = &'static ComponentInfo;

/// A borrowed component of any type. `Debug` prints its value, or its name if it has no `Debug`.
#[derive(Clone, Copy)]
pub struct ComponentRef<'w> {
    pub(crate) info: Info,
    pub(crate) value: ValueRef<'w>,
}

impl<'w> ComponentRef<'w> {
    /// The component's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.info.name()
    }

    /// The record of its type.
    #[must_use]
    pub fn info(&self) -> &'static ComponentInfo {
        self.info
    }

    /// The value, if it is a `T`.
    #[doc(alias = "downcast_ref")]
    #[must_use]
    pub fn downcast<T: Component>(&self) -> Option<&'w T> {
        self.value.downcast()
    }

    /// The value as `dyn Trait`, if its type has `#[component(implements(Trait))]`.
    #[must_use]
    pub fn as_dyn<D: ?Sized + 'static>(&self) -> Option<&'w D> {
        self.info.casts.iter().find_map(|cast| cast.apply(self.value))
    }

    /// A copy of the value, to add to another entity.
    ///
    /// # Errors
    /// [`Error::NotCloneable`].
    pub fn try_clone(&self) -> Result<BoxedComponent> {
        let value =
            self.value.try_clone().ok_or(Error::NotCloneable { name: self.name(), for_snapshot: false })?;
        Ok(BoxedComponent { info: self.info, value })
    }
}

impl fmt::Debug for ComponentRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields = if self.info.unit { "" } else { " { .. }" };
        self.value.debug(f).unwrap_or_else(|| write!(f, "{}{fields}", self.name()))
    }
}

/// A mutably borrowed component of any type.
pub struct ComponentMut<'w> {
    info: Info,
    value: ValueMut<'w>,
}

impl<'w> ComponentMut<'w> {
    /// The component's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.info.name()
    }

    /// The record of its type.
    #[must_use]
    pub fn info(&self) -> &'static ComponentInfo {
        self.info
    }

    /// The read-only view.
    #[must_use]
    pub fn as_ref(&self) -> ComponentRef<'_> {
        ComponentRef { info: self.info, value: self.value.as_ref() }
    }

    /// A shorter borrow, to try a cast and keep this one.
    pub fn reborrow(&mut self) -> ComponentMut<'_> {
        ComponentMut { info: self.info, value: self.value.reborrow() }
    }

    /// The value, if it is a `T`.
    #[must_use]
    pub fn downcast_mut<T: Component>(self) -> Option<&'w mut T> {
        self.value.downcast()
    }

    /// The value as `dyn Trait`, if its type has `#[component(implements(Trait))]`.
    #[must_use]
    pub fn as_dyn_mut<D: ?Sized + 'static>(self) -> Option<&'w mut D> {
        self.info.casts.iter().find(|cast| cast.is_to::<D>())?.apply_mut(self.value)
    }
}

impl fmt::Debug for ComponentMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

/// An owned component of any type.
pub struct BoxedComponent {
    pub(crate) info: Info,
    pub(crate) value: Owned,
}

impl BoxedComponent {
    /// Boxes a component.
    #[must_use]
    pub fn new<T: Component>(value: T) -> Self {
        Self { info: component::info::<T>(), value: Owned::new(value, &T::__INFO.get().vtable) }
    }

    /// The component's name.
    #[must_use]
    pub fn name(&self) -> &'static str {
        self.info.name()
    }

    /// The record of its type.
    #[must_use]
    pub fn info(&self) -> &'static ComponentInfo {
        self.info
    }

    /// Borrows the value.
    #[must_use]
    pub fn as_ref(&self) -> ComponentRef<'_> {
        ComponentRef { info: self.info, value: self.value.as_ref() }
    }

    /// Borrows the value mutably.
    pub fn as_mut(&mut self) -> ComponentMut<'_> {
        ComponentMut { info: self.info, value: self.value.as_mut() }
    }

    /// The value, if it is a `T`.
    ///
    /// # Errors
    /// Gives the box back if it is not.
    pub fn downcast<T: Component>(self) -> Result<T, Self> {
        self.value.downcast().map_err(|value| Self { info: self.info, value })
    }
}

impl<T: Component> From<T> for BoxedComponent {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl fmt::Debug for BoxedComponent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

/// Components by name.
///
/// A name is a type's own, one of its aliases, or its full path. Each of these calls returns
/// [`Error::UnknownComponent`] or [`Error::AmbiguousName`] if it does not name exactly one type,
/// and otherwise fails as its typed twin does.
impl EntityManager {
    /// The component type with this name, among those registered and those this manager has used.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn component_info(&self, name: &str) -> Result<&'static ComponentInfo> {
        registry::resolve(Kind::Component, name, self.state.storage.components())
    }

    fn mutable_info(&self, name: &str) -> Result<Info> {
        self.check_unfrozen()?;
        let info = self.component_info(name)?;
        if info.is_immutable() { Err(Error::Immutable { component: info.name() }) } else { Ok(info) }
    }

    /// Borrows a component.
    ///
    /// # Errors
    /// As for [`get_component`](Self::get_component).
    pub fn get_component_by_name(&self, entity: Entity, name: &str) -> Result<ComponentRef<'_>> {
        let info = self.component_info(name)?;
        let value = self.state.storage.value(entity, info.id()).ok_or_else(|| self.missing(entity, info))?;
        Ok(ComponentRef { info, value })
    }

    /// Borrows a component mutably, and marks it as changed.
    ///
    /// # Errors
    /// [`Error::Immutable`], and as for [`get_component_mut`](Self::get_component_mut).
    pub fn get_component_by_name_mut(&mut self, entity: Entity, name: &str) -> Result<ComponentMut<'_>> {
        let info = self.mutable_info(name)?;
        let missing = self.missing(entity, info);
        Ok(ComponentMut {
            info,
            value: self.state.storage.value_mut(entity, info.id(), self.state.clock).ok_or(missing)?,
        })
    }

    /// Whether the entity is alive and has the component.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn has_component_by_name(&self, entity: Entity, name: &str) -> Result<bool> {
        Ok(self.state.storage.has(entity, self.component_info(name)?.id()))
    }

    /// Every component of this name, with its entity.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn get_all_by_name<'w>(
        &'w self,
        name: &str,
    ) -> Result<impl Iterator<Item = (Entity, ComponentRef<'w>)> + use<'w>> {
        let info = self.component_info(name)?;
        Ok(self
            .state
            .storage
            .values([info])
            .map(move |(entity, _, value)| (entity, ComponentRef { info, value })))
    }

    /// The same, mutably. Each is marked as changed when it is yielded.
    ///
    /// # Errors
    /// [`Error::Frozen`] or [`Error::Immutable`].
    pub fn get_all_by_name_mut<'w>(
        &'w mut self,
        name: &str,
    ) -> Result<impl Iterator<Item = (Entity, ComponentMut<'w>)> + use<'w>> {
        let info = self.mutable_info(name)?;
        let values = self.state.storage.values_mut(alloc::vec![info], self.state.clock);
        Ok(values.map(move |(entity, _, value)| (entity, ComponentMut { info, value })))
    }

    /// Takes a component off an entity.
    ///
    /// # Errors
    /// As for [`remove_component`](Self::remove_component).
    pub fn remove_component_by_name(&mut self, entity: Entity, name: &str) -> Result<BoxedComponent> {
        self.change(|world, scratch| {
            let info = world.component_info(name)?;
            world.remove_one_listed(entity, info, scratch)?;
            Ok(BoxedComponent { info, value: scratch.displaced.take_owned(0).expect("it was just removed") })
        })
    }

    /// Adds a boxed component, and returns the value that it replaces.
    ///
    /// # Errors
    /// As for [`add_component`](Self::add_component).
    pub fn add_boxed(&mut self, entity: Entity, component: BoxedComponent) -> Result<Option<BoxedComponent>> {
        let BoxedComponent { info, value } = component;
        self.change(|world, scratch| {
            scratch.pending.push_owned(info, value);
            world.add_pending(entity, scratch)?;
            let old = if scratch.displaced.is_empty() { None } else { scratch.displaced.take_owned(0) };
            Ok(old.map(|value| BoxedComponent { info, value }))
        })
    }

    /// Makes an entity with boxed components, in one move.
    ///
    /// # Errors
    /// [`Error::Conflict`] if a type comes twice, and as for [`spawn`](Self::spawn).
    pub fn spawn_boxed(&mut self, components: impl IntoIterator<Item = BoxedComponent>) -> Result<Entity> {
        let mut components = components.into_iter();
        self.spawn_erased(None, &mut |pending| {
            components.by_ref().for_each(|c| pending.push_owned(c.info, c.value))
        })
    }

    /// Every component of an entity, sorted by name.
    ///
    /// # Errors
    /// [`Error::NoSuchEntity`].
    pub fn get_all_components_on_entity(
        &self,
        entity: Entity,
    ) -> Result<impl Iterator<Item = ComponentRef<'_>>> {
        self.check_alive(entity)?;
        let mut infos: Vec<_> = self.state.storage.components_of(entity).collect();
        infos.sort_unstable_by(|a, b| a.order(b));
        Ok(infos.into_iter().filter_map(move |info| {
            Some(ComponentRef { info, value: self.state.storage.value(entity, info.id())? })
        }))
    }

    /// A copy of every component of an entity, sorted by name, for [`spawn_boxed`](Self::spawn_boxed)
    /// in this manager or another.
    ///
    /// # Errors
    /// [`Error::NoSuchEntity`] or [`Error::NotCloneable`].
    #[doc(alias = "clone_entity", alias = "prefab", alias = "instantiate")]
    pub fn clone_components(&self, entity: Entity) -> Result<Vec<BoxedComponent>> {
        self.get_all_components_on_entity(entity)?.map(|component| component.try_clone()).collect()
    }

    /// The links that start at an entity, as the relation's name and the target: by name, and then
    /// oldest first.
    ///
    /// # Errors
    /// [`Error::NoSuchEntity`].
    pub fn get_all_relations_on_entity(
        &self,
        source: Entity,
    ) -> Result<impl Iterator<Item = (&'static str, Entity)>> {
        self.check_alive(source)?;
        Ok(self.state.links.iter().flat_map(move |(info, links)| {
            links.graph().neighbours(source, Direction::ToTargets).map(|(_, target)| (info.name(), target))
        }))
    }

    /// Every component whose type has `#[component(implements(Trait))]`, as `dyn Trait`, with its
    /// entity. Types come in name order.
    pub fn get_all_implementing<D: ?Sized + 'static>(&self) -> impl Iterator<Item = (Entity, &D)> {
        let values = self.state.storage.values(self.implementing::<D>());
        values.filter_map(|(entity, info, value)| Some((entity, ComponentRef { info, value }.as_dyn()?)))
    }

    /// The same, mutably. Each is marked as changed when it is yielded.
    ///
    /// # Errors
    /// [`Error::Frozen`], or [`Error::Immutable`] if an entity has such a component that is.
    pub fn get_all_implementing_mut<D: ?Sized + 'static>(
        &mut self,
    ) -> Result<impl Iterator<Item = (Entity, &mut D)>> {
        self.check_unfrozen()?;
        let in_use = |info: &Info| self.state.storage.values([*info]).next().is_some();
        if let Some(info) = self.implementing::<D>().filter(in_use).find(|info| info.is_immutable()) {
            return Err(Error::Immutable { component: info.name() });
        }
        let values = self.state.storage.values_mut(self.implementing::<D>().collect(), self.state.clock);
        Ok(values
            .filter_map(|(entity, info, value)| Some((entity, ComponentMut { info, value }.as_dyn_mut()?))))
    }

    fn implementing<D: ?Sized + 'static>(&self) -> impl Iterator<Item = Info> {
        self.state
            .storage
            .components()
            .iter()
            .copied()
            .filter(|info| info.casts.iter().any(|cast| cast.is_to::<D>()))
    }
}
