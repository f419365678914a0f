//! Disabling and enabling an entity with its descendants.

use alloc::vec::Vec;

use super::{CommandTarget, Commands, EntityManager, ParCommands};
use crate::component::Disabled;
use crate::entity::Entity;
use crate::error::Result;
use crate::relation::store::Direction;
use crate::relation::{ChildOf, Relation};
use crate::types::component;

/// Disabled entities.
impl EntityManager {
    /// Adds [`Disabled`] to an entity and its descendants by [`ChildOf`], which hides them from
    /// queries. A child that is linked to it later is not disabled by that.
    ///
    /// # Errors
    /// As for [`add_component`](Self::add_component).
    #[doc(alias = "deactivate")]
    pub fn disable(&mut self, entity: Entity) -> Result<()> {
        self.change(|world, scratch| {
            let mut tree = world.tree_of(entity)?;
            tree.retain(|&member| !world.is_disabled(member));
            for &member in &tree {
                scratch.pending.push(Disabled);
                world.validate_additions(Some(member), scratch)?;
                world.state.storage.reserve_for_add(member, scratch.pending.infos())?;
                scratch.pending.0.clear();
            }
            tree.iter().try_for_each(|&member| {
                scratch.pending.0.clear();
                scratch.pending.push(Disabled);
                world.add_pending(member, scratch)
            })
        })
    }

    /// Removes [`Disabled`] from an entity and its descendants by [`ChildOf`], where they have it.
    ///
    /// # Errors
    /// As for [`remove_components`](Self::remove_components).
    #[doc(alias = "activate")]
    pub fn enable(&mut self, entity: Entity) -> Result<()> {
        self.change(|world, scratch| {
            let (mut tree, info) = (world.tree_of(entity)?, component::info::<Disabled>());
            tree.retain(|&member| world.is_disabled(member));
            for &member in &tree {
                world.validate_removals(member, &[info])?;
                world.state.storage.reserve_for_remove(member, [info].into_iter())?;
            }
            tree.iter().try_for_each(|&member| {
                scratch.listed.clear();
                world.remove_one_listed(member, info, scratch)
            })
        })
    }

    /// Whether the entity is alive and has [`Disabled`].
    #[must_use]
    pub fn is_disabled(&self, entity: Entity) -> bool {
        self.state.storage.is_disabled(entity)
    }

    /// A live entity and its descendants, nearest first.
    pub(crate) fn tree_of(&self, root: Entity) -> Result<Vec<Entity>> {
        self.check_alive(root)?;
        let mut tree = Vec::with_capacity(16);
        tree.push(root);
        if let Some(links) = self.state.links.get(ChildOf::__INFO.index()) {
            let (graph, mut next) = (links.graph(), 0);
            while let Some(&parent) = tree.get(next) {
                tree.extend(graph.neighbours(parent, Direction::ToSources).map(|(_, child)| child));
                next += 1;
            }
        }
        Ok(tree)
    }
}

impl Commands<'_> {
    /// As [`EntityManager::disable`].
    pub fn disable(&mut self, entity: Entity) {
        self.push(CommandTarget::Existing(entity), move |world| world.disable(entity));
    }

    /// As [`EntityManager::enable`].
    pub fn enable(&mut self, entity: Entity) {
        self.push(CommandTarget::Existing(entity), move |world| world.enable(entity));
    }
}

impl ParCommands<'_> {
    /// As [`EntityManager::disable`].
    pub fn disable(&mut self, entity: Entity) {
        self.0.disable(entity);
    }

    /// As [`EntityManager::enable`].
    pub fn enable(&mut self, entity: Entity) {
        self.0.enable(entity);
    }
}
