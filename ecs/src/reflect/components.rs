//! Components by their records, which a tool looks up by name once.

use alloc::vec::Vec;

use super::{Info, known};
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::{BoxedComponent, ComponentRef, EntityManager};
use crate::types::{ComponentInfo, Kind};

/// Components, for tools.
impl EntityManager {
    /// The component types that are registered, or that this manager has used, sorted by name.
    #[must_use]
    pub fn component_types(&self) -> Vec<&'static ComponentInfo> {
        known(Kind::Component, self.state.storage.components())
    }

    /// Borrows a component, if the entity is alive and has one of the type `info`.
    #[must_use]
    pub fn get_component_by_info(
        &self,
        entity: Entity,
        info: &'static ComponentInfo,
    ) -> Option<ComponentRef<'_>> {
        if info.kind() != Kind::Component {
            return None;
        }
        Some(ComponentRef { info, value: self.state.storage.value(entity, info.id())? })
    }

    /// Adds or replaces boxed components, all or none.
    ///
    /// # Errors
    /// As for [`add_components`](Self::add_components).
    pub fn add_all_boxed(
        &mut self,
        entity: Entity,
        components: impl IntoIterator<Item = BoxedComponent>,
    ) -> Result<()> {
        let components = Vec::from_iter(components);
        self.change(|world, scratch| {
            components.into_iter().for_each(|boxed| scratch.pending.push_owned(boxed.info, boxed.value));
            world.add_pending(entity, scratch)
        })
    }

    /// Removes those of the named components that the entity has, all or none.
    ///
    /// # Errors
    /// If a name is unknown or ambiguous, and as for [`remove_components`](Self::remove_components).
    pub fn remove_components_by_name(
        &mut self,
        entity: Entity,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<()> {
        let types = names
            .into_iter()
            .map(|name| self.component_info(name.as_ref()))
            .collect::<Result<Vec<Info>>>()?;
        self.change(|world, scratch| {
            scratch.listed.extend(types);
            world.remove_listed(entity, scratch)
        })
    }

    /// As [`find`](Self::find). Returns `None` if the type of `value` has no [index](ComponentInfo::is_indexed).
    #[must_use]
    pub fn find_by_value(&self, value: ComponentRef<'_>) -> Option<Vec<Entity>> {
        let index = self.state.indexes.get(value.info.id());
        value.info.is_indexed().then(|| index.map_or_else(Vec::new, |index| index.find_erased(value.value)))
    }

    /// The live entities whose [index](Entity::index) is at least `first`, by index. Unlike the order of
    /// [`entities`](Self::entities), this one stays when components come and go, so it suits pages.
    pub fn entities_from(&self, first: u32) -> impl Iterator<Item = Entity> {
        self.state.storage.entities().live_from(first)
    }
}
