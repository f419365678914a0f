//! Spawning an entity as the child of another. It is one change, so no child is left without its parent.

use alloc::boxed::Box;

use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{CommandTarget, Commands, EntityManager, ParCommands};
use crate::relation::ChildOf;
use crate::relation::store::AnyLinks;
use crate::storage::bundle::{self, AnyBundle, Bundle, is_bulky};
use crate::support::ScopeGuard;

/// Children.
impl EntityManager {
    /// Spawns an entity that is a [`ChildOf`] `parent`. Its add hooks see the link.
    ///
    /// # Errors
    /// [`NoSuchEntity`](Error::NoSuchEntity) if `parent` is not alive, and as for
    /// [`spawn`](Self::spawn).
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Result<Entity> {
        const { bundle::assert_distinct::<B>() };
        self.spawn_child_as(None, parent, &mut Some(bundle))
    }

    /// Spawns under a committed id, which dies if this fails, or under a new one.
    fn spawn_child_as(
        &mut self,
        id: Option<Entity>,
        parent: Entity,
        values: &mut dyn AnyBundle,
    ) -> Result<Entity> {
        let mut unspawned = ScopeGuard::new((self, id), |(world, id)| {
            _ = id.inspect(|&id| world.state.storage.release_id(id))
        });
        let (world, id) = &mut unspawned.value;
        world.change(|world, scratch| {
            world.check_alive(parent)?;
            if !world.links_mut::<ChildOf>().graph().has_room() {
                return Err(Error::Capacity { what: "that many links" });
            }
            values.move_to(&mut scratch.pending);
            let child = world.spawn_pending(id, scratch)?;
            let now = world.state.clock;
            world.links_mut().relate(child, ChildOf, parent, now)?;
            world.run_spawn_hooks(child, scratch);
            world.run_link_observers(&[child], scratch);
            Ok(child)
        })
    }
}

impl Commands<'_> {
    /// Spawns an entity that is a [`ChildOf`] `parent`, and returns its id at once.
    ///
    /// If the parent is gone by then, the command is rejected and the id never comes alive. The same
    /// then happens to the child's own children.
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) -> Entity {
        const { bundle::assert_distinct::<B>() };
        self.promise_child(parent, bundle)
    }

    /// The same, for a caller that has made the compile-time check.
    pub(super) fn promise_child(&mut self, parent: Entity, bundle: impl Bundle) -> Entity {
        let id = self.promise_id();
        self.push_child(Some(id), parent, bundle);
        id
    }

    /// Queues the spawn of a child under a promised id, or under a new one.
    pub(super) fn push_child<B: Bundle>(&mut self, id: Option<Entity>, parent: Entity, bundle: B) {
        let target = id.map_or(CommandTarget::Existing(parent), CommandTarget::New);
        if const { is_bulky::<B>() } {
            let mut bundle = Box::new(Some(bundle));
            return self.push(target, move |world| world.spawn_child_as(id, parent, &mut *bundle).map(drop));
        }
        self.push(target, move |world| world.spawn_child_as(id, parent, &mut Some(bundle)).map(drop));
    }
}

impl ParCommands<'_> {
    /// As [`Commands::spawn_child`], but the id is not known until the commands apply.
    pub fn spawn_child<B: Bundle>(&mut self, parent: Entity, bundle: B) {
        const { bundle::assert_distinct::<B>() };
        self.0.push_child(None, parent, bundle);
    }
}
