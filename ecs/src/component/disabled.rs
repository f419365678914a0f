//! The built-in marker that hides an entity.

/// Hides its entity from every query and per-entity system that does not name `Disabled`, by `get` too.
///
/// [`disable`](crate::EntityManager::disable) adds it to an entity and its descendants. A disabled
/// entity is alive, and the manager's own calls reach it as they reach any other.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::Disabled;
///
/// let mut world = EntityManager::new();
/// world.spawn((Name::new("template"), Disabled))?;
/// assert_eq!(world.query::<&Name>().count(), 0);
/// assert_eq!(world.query::<(&Name, Has<Disabled>)>().count(), 1);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(ecs_derive::Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[component(crate = crate)]
#[doc(alias = "Prefab", alias = "Inactive")]
pub struct Disabled;
