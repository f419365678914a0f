//! Copying an entity with its descendants and links, which is how a prefab is instantiated.

use alloc::vec::Vec;

use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{CommandTarget, Commands, EntityManager, ParCommands, Scratch};
use crate::storage::{Flags, LastTables};
use crate::support::ScopeGuard;
use crate::types::EntityMap;

/// Prefabs.
impl EntityManager {
    /// Copies an entity with its descendants by [`ChildOf`](crate::ChildOf), and returns the copy of
    /// `root`. A prefab is a [disabled](Self::disable) tree.
    ///
    /// - The copies are enabled, and have no transient components.
    /// - They have the links that start in the tree, so the copy of `root` has the same parent.
    /// - A link or an [`Entity`] in a value that points into the tree points to the copy: see
    ///   [`RemapEntities`](crate::RemapEntities).
    /// - Hooks and observers run once all of it is in place.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Component, Clone)]
    /// struct Gun {
    ///     ship: Entity,
    /// }
    ///
    /// let mut world = EntityManager::new();
    /// let prefab = world.create_entity()?;
    /// let gun = world.spawn(Gun { ship: prefab })?;
    /// world.relate(gun, ChildOf, prefab)?;
    /// world.disable(prefab)?;
    ///
    /// let ship = world.clone_tree(prefab)?;
    /// assert_eq!(world.query::<&Gun>().single()?.ship, ship);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NoSuchEntity`], [`Error::NotCloneable`], [`Error::NotRemappable`], and as for
    /// [`spawn`](Self::spawn).
    #[doc(alias = "instantiate", alias = "prefab", alias = "clone_recursive", alias = "duplicate")]
    pub fn clone_tree(&mut self, root: Entity) -> Result<Entity> {
        self.clone_tree_as(root, None)
    }

    /// The same with a committed id for the copy of `root`, which dies if this fails, or with a new one.
    fn clone_tree_as(&mut self, root: Entity, id: Option<Entity>) -> Result<Entity> {
        let mut unspawned = ScopeGuard::new((self, id), |(world, id)| {
            _ = id.inspect(|&id| world.state.storage.release_id(id))
        });
        let (world, unused_id) = &mut unspawned.value;
        world.change(|world, scratch| {
            let copies = world.spawn_copies(&world.tree_of(root)?, id, scratch)?;
            *unused_id = None;
            if world.state.storage.all_flags().intersects(Flags::HOOKED | Flags::OBSERVED_ADD) {
                copies.iter().for_each(|&copy| world.run_spawn_hooks(copy, scratch));
            }
            world.run_link_observers(&copies, scratch);
            Ok(copies[0])
        })
    }

    /// Spawns and links a copy of each of `tree`. After an error or a panic, the manager is as it was.
    fn spawn_copies(
        &mut self,
        tree: &[Entity],
        id: Option<Entity>,
        scratch: &mut Scratch,
    ) -> Result<Vec<Entity>> {
        let entities = self.state.storage.entities();
        let new_ids = id.into_iter().chain((0..).map(|skip| entities.peek(skip)));
        #[cfg(feature = "serde")]
        let through_serde = Some(super::save::remap_through_serde as _);
        #[cfg(not(feature = "serde"))]
        let through_serde = None;
        let mut map = EntityMap::new(tree.iter().copied().zip(new_ids).collect(), through_serde);

        let slots = entities.slot_count();
        let mut undo =
            ScopeGuard::new((self, scratch, Vec::with_capacity(tree.len())), |(world, scratch, copies)| {
                if !copies.is_empty() {
                    world.undo_copies(copies, id.is_some(), slots, scratch);
                }
            });
        let (world, scratch, copies) = &mut undo.value;
        let mut last = LastTables::default();
        for &original in tree {
            let id = id.filter(|_| copies.is_empty());
            copies.push(world.spawn_copy(original, id, &mut map, &mut last, scratch)?);
        }
        let mut linked = Ok(());
        world.state.links.for_each_mut(|_, links| {
            if linked.is_ok() {
                linked = links.clone_links(tree, &mut map, world.state.clock);
            }
        });
        linked.map(|()| core::mem::take(copies))
    }

    #[cold]
    fn undo_copies(
        &mut self,
        copies: &[Entity],
        root_is_committed: bool,
        slots: usize,
        scratch: &mut Scratch,
    ) {
        for &copy in copies {
            self.state
                .links
                .for_each_mut(|_, links| links.isolate(copy, self.state.clock, &mut scratch.displaced));
        }
        self.undo_spawns(copies, slots, scratch);
        // That has made the root's id the next to be handed out, but it was promised to a command.
        self.state.storage.commit_ids(root_is_committed.into());
    }

    fn spawn_copy(
        &mut self,
        original: Entity,
        mut id: Option<Entity>,
        map: &mut EntityMap,
        last: &mut LastTables,
        scratch: &mut Scratch,
    ) -> Result<Entity> {
        let storage = &mut self.state.storage;
        if let Some(copy) = storage.try_clone_row(original, id, map, last, self.state.clock)? {
            return Ok(copy);
        }
        for info in
            storage.components_of(original).filter(|info| !info.is_transient() && !info.subject.is_disabled())
        {
            let value = storage.value(original, info.id()).and_then(|value| value.try_clone());
            let mut value = value.ok_or(Error::NotCloneable { name: info.name(), for_snapshot: false })?;
            map.apply(info, value.as_mut())?;
            scratch.pending.push_owned(info, value);
        }
        self.spawn_pending(&mut id, scratch)
    }
}

impl Commands<'_> {
    /// As [`EntityManager::clone_tree`]. The id of the copy is valid at once for other commands.
    pub fn clone_tree(&mut self, root: Entity) -> Entity {
        let id = self.promise_id();
        self.push(CommandTarget::New(id), move |world| world.clone_tree_as(root, Some(id)).map(drop));
        id
    }
}

impl ParCommands<'_> {
    /// As [`EntityManager::clone_tree`]. The id of the copy is not known until the commands apply.
    pub fn clone_tree(&mut self, root: Entity) {
        self.0.push(CommandTarget::Existing(root), move |world| world.clone_tree(root).map(drop));
    }
}
