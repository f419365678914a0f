//! Deferred changes, as systems and hooks queue them.

mod bundles;
mod queue;

use alloc::boxed::Box;
use core::fmt;

pub use queue::{CommandError, CommandQueue, CommandTarget};

use crate::entity::Entity;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::resource::Resource;
use crate::storage::bundle::{self, Bundle, BundleType, is_bulky};
use crate::types::{Component, component};

/// What a closure given to [`Commands::queue`] returns: `()` or [`ecs::Result<()>`](Result).
#[diagnostic::on_unimplemented(message = "a queued closure returns `()` or `ecs::Result<()>`, not `{Self}`")]
pub trait CommandOutput {
    /// As a result.
    fn into_result(self) -> Result<()>;
}

impl CommandOutput for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl CommandOutput for Result<()> {
    fn into_result(self) -> Result<()> {
        self
    }
}

/// Changes to make later, in order: at a flush, before a system that takes the entire manager, or
/// at the end of the tick.
///
/// A command whose entity, component or link is gone by then is left out, and listed in
/// [`Report::rejected`](crate::Report::rejected). One that breaks a constraint is a failure.
#[doc(alias = "CommandBuffer")]
pub struct Commands<'w> {
    queue: &'w mut CommandQueue,
    world: &'w EntityManager,
    origin: &'static &'static str,
}

impl<'w> Commands<'w> {
    #[inline]
    pub(crate) fn new(
        queue: &'w mut CommandQueue,
        world: &'w EntityManager,
        origin: &'static &'static str,
    ) -> Self {
        Self { queue, world, origin }
    }

    #[inline]
    pub(crate) fn push(
        &mut self,
        target: CommandTarget,
        command: impl FnOnce(&mut EntityManager) -> Result<()> + Send + 'static,
    ) {
        self.queue.push(self.origin, target, command);
    }

    /// The same commands, for a shorter time.
    pub(crate) fn reborrow_queue(&mut self) -> Commands<'_> {
        Commands::new(self.queue, self.world, self.origin)
    }

    /// The id for a spawn, which must be queued next.
    pub(crate) fn promise_id(&mut self) -> Entity {
        self.queue.promise_id(self.world)
    }

    /// Queues a spawn under `id`, or under a new id. Here and below, a box keeps a bulky value off
    /// the stack while its command is queued and applied.
    fn spawn_bulky<B: Bundle>(&mut self, id: Option<Entity>, mut bundle: Box<Option<B>>) {
        self.push(id.map_or(CommandTarget::None, CommandTarget::New), move |world| {
            world.spawn_bundle(id, BundleType::of::<B>(), &mut *bundle).map(drop)
        });
    }

    fn add_bulky<B: Bundle>(&mut self, entity: Entity, mut bundle: Box<Option<B>>) {
        self.push(CommandTarget::Existing(entity), move |world| {
            world.add_erased(entity, &mut *bundle, &mut ())
        });
    }

    /// Spawns an entity. Its id is valid at once for other commands, and alive once they apply.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        const { bundle::assert_distinct::<B>() };
        let id = self.promise_id();
        if const { is_bulky::<B>() } {
            self.spawn_bulky(Some(id), Box::new(Some(bundle)));
        } else {
            self.push_spawn(id, bundle);
        }
        id
    }

    /// Queues a spawn under a promised id, for a caller that has made the compile-time check.
    #[inline]
    pub(crate) fn push_spawn<B: Bundle>(&mut self, id: Entity, bundle: B) {
        if const { is_bulky::<B>() } {
            return self.spawn_bulky(Some(id), Box::new(Some(bundle)));
        }
        self.queue.push_spawn(self.origin, id, bundle);
    }

    /// Spawns an entity with no components.
    #[doc(alias = "spawn_empty")]
    pub fn create_entity(&mut self) -> Entity {
        self.spawn(())
    }

    /// Spawns an entity for each bundle. Their ids are not known until the commands apply.
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B> + Send + 'static) {
        const { bundle::assert_distinct::<B>() };
        if const { is_bulky::<B>() } {
            let bundles = Box::new(bundles);
            return self
                .push(CommandTarget::None, move |world| world.spawn_each(bundles.into_iter()).map(drop));
        }
        self.push(CommandTarget::None, move |world| world.spawn_each(bundles.into_iter()).map(drop));
    }

    /// Stores a resource.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        if const { is_bulky::<R>() } {
            let resource = Box::new(resource);
            return self.queue(move |world| drop(world.insert_resource(*resource)));
        }
        self.queue(move |world| drop(world.insert_resource(resource)));
    }

    /// Drops a resource, if it is there.
    pub fn remove_resource<R: Resource>(&mut self) {
        self.queue(|world| drop(world.remove_resource::<R>()));
    }

    /// Kills an entity.
    #[doc(alias = "despawn", alias = "kill")]
    #[inline]
    pub fn kill_entity(&mut self, entity: Entity) {
        self.push(CommandTarget::Existing(entity), move |world| world.kill_entity(entity));
    }

    /// Adds or replaces a component.
    #[doc(alias = "insert", alias = "set_component")]
    #[inline]
    pub fn add_component<T: Component>(&mut self, entity: Entity, value: T) {
        if const { is_bulky::<T>() } {
            return self.add_bulky(entity, Box::new(Some(value)));
        }
        self.push(CommandTarget::Existing(entity), move |world| world.add_component(entity, value).map(drop));
    }

    /// Adds or replaces several components.
    pub fn add_components<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        const { bundle::assert_distinct::<B>() };
        if const { is_bulky::<B>() } {
            return self.add_bulky(entity, Box::new(Some(bundle)));
        }
        self.push_add(entity, bundle);
    }

    /// The same, for a caller that has made the compile-time check.
    pub(crate) fn push_add<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        if const { is_bulky::<B>() } {
            return self.add_bulky(entity, Box::new(Some(bundle)));
        }
        self.push(CommandTarget::Existing(entity), move |world| world.add_bundle(entity, bundle));
    }

    /// Removes a component.
    #[doc(alias = "remove")]
    #[inline]
    pub fn remove_component<T: Component>(&mut self, entity: Entity) {
        self.push(CommandTarget::Existing(entity), move |world| {
            if const { is_bulky::<T>() } {
                return world.remove_one(entity, component::info::<T>(), &mut ());
            }
            world.remove_component::<T>(entity).map(drop)
        });
    }

    /// Removes those of a bundle's components that the entity has.
    pub fn remove_components<B: Bundle>(&mut self, entity: Entity) {
        self.push(CommandTarget::Existing(entity), move |world| world.remove_components::<B>(entity));
    }

    /// Runs a closure on the manager. It returns `()` or `ecs::Result<()>`; an error is a failure.
    #[doc(alias = "add", alias = "exec")]
    pub fn queue<R: CommandOutput>(
        &mut self,
        command: impl FnOnce(&mut EntityManager) -> R + Send + 'static,
    ) {
        self.push(CommandTarget::None, move |world| command(world).into_result());
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("queued", &self.queue.len()).finish_non_exhaustive()
    }
}

/// [`Commands`] for a `#[parallel]` system. They apply in the order of the entities that queued
/// them, whatever the threads did.
#[derive(Debug)]
pub struct ParCommands<'w>(pub(crate) Commands<'w>);

impl ParCommands<'_> {
    /// Spawns an entity. Its id is not known until the commands apply.
    pub fn spawn<B: Bundle>(&mut self, bundle: B) {
        const { bundle::assert_distinct::<B>() };
        if const { is_bulky::<B>() } {
            return self.0.spawn_bulky(None, Box::new(Some(bundle)));
        }
        self.0.push(CommandTarget::None, move |world| world.spawn_as(None, bundle).map(drop));
    }

    /// As [`Commands::kill_entity`].
    #[doc(alias = "despawn")]
    pub fn kill_entity(&mut self, entity: Entity) {
        self.0.kill_entity(entity);
    }

    /// As [`Commands::add_component`].
    pub fn add_component<T: Component>(&mut self, entity: Entity, value: T) {
        self.0.add_component(entity, value);
    }

    /// As [`Commands::add_components`].
    pub fn add_components<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        const { bundle::assert_distinct::<B>() };
        if const { is_bulky::<B>() } {
            return self.0.add_bulky(entity, Box::new(Some(bundle)));
        }
        self.0.push_add(entity, bundle);
    }

    /// As [`Commands::remove_component`].
    pub fn remove_component<T: Component>(&mut self, entity: Entity) {
        self.0.remove_component::<T>(entity);
    }

    /// As [`Commands::remove_components`].
    pub fn remove_components<B: Bundle>(&mut self, entity: Entity) {
        self.0.remove_components::<B>(entity);
    }

    /// As [`Commands::queue`].
    pub fn queue<R: CommandOutput>(
        &mut self,
        command: impl FnOnce(&mut EntityManager) -> R + Send + 'static,
    ) {
        self.0.queue(command);
    }
}
