//! Commands on one entity, as a chain of calls. Each call queues one command of [`Commands`].

use crate::entity::Entity;
use crate::event::Event;
use crate::manager::{Commands, ParCommands};
use crate::relation::Relation;
use crate::storage::bundle::{self, Bundle};

/// [`Commands`] for one entity, whose calls chain.
///
/// ```
/// # use ecs::prelude::*;
/// system!(
///     fn launch(mut commands: Commands) {
///         commands.spawn_tree(Name::new("ship")).with_child(Name::new("hull")).with_tree(
///             Name::new("turret"),
///             |turret| {
///                 turret.with_child(Name::new("barrel"));
///             },
///         );
///     }
/// );
///
/// let mut world = EntityManager::new();
/// world.run(launch)?;
/// assert_eq!(world.len(), 4);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct EntityCommands<'a> {
    pub(crate) entity: Entity,
    pub(crate) commands: Commands<'a>,
}

/// [`EntityCommands`] for a `#[parallel]` system, which cannot learn the ids of what it spawns.
#[derive(Debug)]
pub struct ParEntityCommands<'a>(EntityCommands<'a>);

impl Commands<'_> {
    /// The commands for one entity. Each is rejected if the entity is gone when it applies.
    pub fn entity(&mut self, entity: Entity) -> EntityCommands<'_> {
        EntityCommands { entity, commands: self.reborrow_queue() }
    }

    /// As [`spawn`](Self::spawn), but it returns the new entity's commands, to give it children.
    #[doc(alias = "with_children")]
    pub fn spawn_tree<B: Bundle>(&mut self, bundle: B) -> EntityCommands<'_> {
        const { bundle::assert_distinct::<B>() };
        let root = self.promise_id();
        self.push_spawn(root, bundle);
        self.entity(root)
    }
}

impl ParCommands<'_> {
    /// As [`Commands::entity`].
    pub fn entity(&mut self, entity: Entity) -> ParEntityCommands<'_> {
        ParEntityCommands(self.0.entity(entity))
    }
}

impl EntityCommands<'_> {
    /// The entity's id.
    #[must_use]
    pub fn id(&self) -> Entity {
        self.entity
    }

    /// Adds or replaces a component, or those of a bundle.
    #[doc(alias = "insert")]
    pub fn add<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        self.commands.push_add(self.entity, bundle);
        self
    }

    /// As [`Commands::add_if_absent`].
    pub fn add_if_absent<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        self.commands.push_add_absent(self.entity, bundle);
        self
    }

    /// Removes a component, or those of a bundle. One that the entity lacks is passed over.
    pub fn remove<B: Bundle>(&mut self) -> &mut Self {
        self.commands.remove_components::<B>(self.entity);
        self
    }

    /// Links the entity to `target`.
    pub fn relate<R: Relation>(&mut self, value: R, target: Entity) -> &mut Self {
        self.commands.relate(self.entity, value, target);
        self
    }

    /// Removes its link to `target`.
    pub fn unrelate<R: Relation>(&mut self, target: Entity) -> &mut Self {
        self.commands.unrelate::<R>(self.entity, target);
        self
    }

    /// Spawns a child, as [`Commands::spawn_child`] does.
    pub fn with_child<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        self.commands.promise_child(self.entity, bundle);
        self
    }

    /// Spawns a child, and calls `build` with that child's commands.
    pub fn with_tree<B: Bundle>(
        &mut self,
        bundle: B,
        build: impl FnOnce(&mut EntityCommands<'_>),
    ) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        let child = self.commands.promise_child(self.entity, bundle);
        build(&mut self.commands.entity(child));
        self
    }

    /// As [`Commands::trigger`].
    pub fn trigger<E: Event>(&mut self, event: E) -> &mut Self {
        self.commands.trigger(self.entity, event);
        self
    }

    /// Disables the entity and the descendants that it has by then, as [`Commands::disable`] does.
    pub fn disable(&mut self) -> &mut Self {
        self.commands.disable(self.entity);
        self
    }

    /// As [`Commands::enable`].
    pub fn enable(&mut self) -> &mut Self {
        self.commands.enable(self.entity);
        self
    }

    /// Kills the entity.
    #[doc(alias = "despawn")]
    pub fn kill(&mut self) {
        self.commands.kill_entity(self.entity);
    }
}

impl ParEntityCommands<'_> {
    /// The entity's id.
    #[must_use]
    pub fn id(&self) -> Entity {
        self.0.entity
    }

    /// As [`EntityCommands::add`].
    pub fn add<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        self.0.commands.push_add(self.0.entity, bundle);
        self
    }

    /// As [`EntityCommands::add_if_absent`].
    pub fn add_if_absent<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        self.0.commands.push_add_absent(self.0.entity, bundle);
        self
    }

    /// As [`EntityCommands::remove`].
    pub fn remove<B: Bundle>(&mut self) -> &mut Self {
        self.0.remove::<B>();
        self
    }

    /// As [`EntityCommands::relate`].
    pub fn relate<R: Relation>(&mut self, value: R, target: Entity) -> &mut Self {
        self.0.relate(value, target);
        self
    }

    /// As [`EntityCommands::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, target: Entity) -> &mut Self {
        self.0.unrelate::<R>(target);
        self
    }

    /// As [`EntityCommands::with_child`].
    pub fn with_child<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        const { bundle::assert_distinct::<B>() };
        self.0.commands.push_child(None, self.0.entity, bundle);
        self
    }

    /// As [`EntityCommands::trigger`].
    pub fn trigger<E: Event>(&mut self, event: E) -> &mut Self {
        self.0.trigger(event);
        self
    }

    /// As [`EntityCommands::disable`].
    pub fn disable(&mut self) -> &mut Self {
        self.0.disable();
        self
    }

    /// As [`EntityCommands::enable`].
    pub fn enable(&mut self) -> &mut Self {
        self.0.enable();
        self
    }

    /// As [`EntityCommands::kill`].
    pub fn kill(&mut self) {
        self.0.kill();
    }
}
