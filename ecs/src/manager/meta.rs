//! An entity tied to its manager.

use core::fmt;

use crate::component::Name;
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::{BoxedComponent, ComponentMut, ComponentRef, EntityManager};
use crate::storage::bundle::{self, Bundle};
use crate::types::{Component, component};

/// An entity and its manager, so that it cannot be used on the wrong one.
///
/// Each call fails as the manager's call of the same meaning does.
///
/// ```
/// # use ecs::prelude::*;
/// #[derive(Component, Debug)]
/// struct Weight(u32);
///
/// let mut world = EntityManager::new();
/// let mut rock = world.create_meta()?;
/// rock.add(Name::new("rock"))?.add(Weight(40))?;
/// assert_eq!(rock.to_string(), r#"rock (0v1) [Name("rock"), Weight(40)]"#);
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "EntityWorldMut", alias = "EntityMut")]
pub struct MetaEntity<'w> {
    pub(crate) entity: Entity,
    pub(crate) world: &'w mut EntityManager,
}

/// The read-only half of [`MetaEntity`].
#[derive(Clone, Copy)]
#[doc(alias = "EntityRef")]
pub struct MetaEntityRef<'w> {
    pub(crate) entity: Entity,
    pub(crate) world: &'w EntityManager,
}

/// Entities tied to the manager.
impl EntityManager {
    /// Ties an entity to this manager. It works while frozen.
    ///
    /// # Errors
    /// [`NoSuchEntity`](crate::Error::NoSuchEntity).
    #[doc(alias = "entity_mut")]
    pub fn meta(&mut self, entity: Entity) -> Result<MetaEntity<'_>> {
        self.check_alive(entity).map(|()| MetaEntity { entity, world: self })
    }

    /// The same, read-only.
    ///
    /// # Errors
    /// [`NoSuchEntity`](crate::Error::NoSuchEntity).
    #[doc(alias = "entity")]
    pub fn meta_ref(&self, entity: Entity) -> Result<MetaEntityRef<'_>> {
        self.check_alive(entity).map(|()| MetaEntityRef { entity, world: self })
    }

    /// Makes an entity with no components, tied to this manager.
    ///
    /// # Errors
    /// As for [`create_entity`](Self::create_entity).
    pub fn create_meta(&mut self) -> Result<MetaEntity<'_>> {
        self.create_entity().map(|entity| MetaEntity { entity, world: self })
    }
}

impl<'w> MetaEntityRef<'w> {
    /// The entity's id.
    #[must_use]
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// As [`EntityManager::get_component`].
    pub fn get<T: Component>(&self) -> Result<&'w T> {
        self.world.get_component(self.entity)
    }

    /// As [`EntityManager::has_component`].
    #[must_use]
    pub fn has<T: Component>(&self) -> bool {
        self.world.has_component::<T>(self.entity)
    }

    /// As [`EntityManager::get_all_components_on_entity`].
    pub fn get_all(&self) -> Result<impl Iterator<Item = ComponentRef<'w>> + use<'w>> {
        self.world.get_all_components_on_entity(self.entity)
    }

    /// As [`EntityManager::get_component_by_name`].
    pub fn get_by_name(&self, name: &str) -> Result<ComponentRef<'w>> {
        self.world.get_component_by_name(self.entity, name)
    }

    /// As [`EntityManager::has_component_by_name`].
    pub fn has_by_name(&self, name: &str) -> Result<bool> {
        self.world.has_component_by_name(self.entity, name)
    }
}

impl<'w> MetaEntity<'w> {
    /// The entity's id.
    #[must_use]
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// The read-only half.
    #[must_use]
    pub fn as_ref(&self) -> MetaEntityRef<'_> {
        MetaEntityRef { entity: self.entity, world: self.world }
    }

    /// As [`EntityManager::add_component`], but it drops the old value, so that calls chain.
    #[doc(alias = "insert")]
    pub fn add<T: Component>(&mut self, value: T) -> Result<&mut Self> {
        self.world.add_component(self.entity, value).map(|_| self)
    }

    /// As [`EntityManager::add_components`].
    pub fn add_all<B: Bundle>(&mut self, bundle: B) -> Result<&mut Self> {
        const { bundle::assert_distinct::<B>() };
        self.world.add_bundle(self.entity, bundle).map(|()| self)
    }

    /// As [`EntityManager::get_component`].
    pub fn get<T: Component>(&self) -> Result<&T> {
        self.as_ref().get()
    }

    /// As [`EntityManager::get_component_mut`].
    pub fn get_mut<T: Component>(&mut self) -> Result<&mut T> {
        const { component::assert_mutable::<T>() };
        self.world.borrow_mut(self.entity)
    }

    /// As [`EntityManager::has_component`].
    #[must_use]
    pub fn has<T: Component>(&self) -> bool {
        self.as_ref().has::<T>()
    }

    /// As [`EntityManager::remove_component`].
    pub fn remove<T: Component>(&mut self) -> Result<T> {
        self.world.remove_component(self.entity)
    }

    /// Removes every component. The entity stays alive, with its links.
    pub fn remove_all(&mut self) -> Result<()> {
        self.world.change(|world, scratch| {
            scratch.listed.extend(world.state.storage.components_of(self.entity));
            world.remove_listed(self.entity, scratch)
        })
    }

    /// As [`EntityManager::get_all_components_on_entity`].
    pub fn get_all(&self) -> Result<impl Iterator<Item = ComponentRef<'_>>> {
        self.as_ref().get_all()
    }

    /// As [`EntityManager::get_component_by_name`].
    pub fn get_by_name(&self, name: &str) -> Result<ComponentRef<'_>> {
        self.as_ref().get_by_name(name)
    }

    /// As [`EntityManager::get_component_by_name_mut`].
    pub fn get_by_name_mut(&mut self, name: &str) -> Result<ComponentMut<'_>> {
        self.world.get_component_by_name_mut(self.entity, name)
    }

    /// As [`EntityManager::has_component_by_name`].
    pub fn has_by_name(&self, name: &str) -> Result<bool> {
        self.as_ref().has_by_name(name)
    }

    /// As [`EntityManager::remove_component_by_name`].
    pub fn remove_by_name(&mut self, name: &str) -> Result<BoxedComponent> {
        self.world.remove_component_by_name(self.entity, name)
    }

    /// As [`EntityManager::add_boxed`], but it drops the old value, so that calls chain.
    pub fn add_boxed(&mut self, component: BoxedComponent) -> Result<&mut Self> {
        self.world.add_boxed(self.entity, component).map(|_| self)
    }

    /// As [`get_mut`](Self::get_mut), for as long as the manager is borrowed.
    pub fn into_mut<T: Component>(self) -> Result<&'w mut T> {
        const { component::assert_mutable::<T>() };
        self.world.borrow_mut(self.entity)
    }

    /// As [`EntityManager::kill_entity`].
    #[doc(alias = "despawn")]
    pub fn kill(self) -> Result<()> {
        self.world.kill_entity(self.entity)
    }
}

/// Its name if it has one, its id, and its components with their values; with `{:#}`, one a line.
/// A value on one line, after the component's name unless it starts with that.
fn labelled(component: ComponentRef<'_>) -> impl fmt::Debug {
    let (name, value) = (component.info().subject.name, alloc::format!("{component:?}"));
    let is_named = value.strip_prefix(name).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    fmt::from_fn(
        move |f| if is_named { f.write_str(&value) } else { write!(f, "{}: {value}", component.name()) },
    )
}

impl fmt::Display for MetaEntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.get::<Name>() {
            Ok(name) => write!(f, "{name} ({}) ", self.entity)?,
            Err(_) => write!(f, "{} ", self.entity)?,
        }
        match self.get_all() {
            Ok(components) => f.debug_list().entries(components.map(labelled)).finish(),
            Err(_) => f.write_str("(dead)"),
        }
    }
}

impl fmt::Debug for MetaEntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for MetaEntity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.as_ref(), f)
    }
}

impl fmt::Debug for MetaEntity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
