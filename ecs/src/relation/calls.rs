//! The calls on links: of the manager, of commands and of `MetaEntity`.

mod child;
mod entity_commands;

use alloc::boxed::Box;
use core::any::Any;

pub use entity_commands::{EntityCommands, ParEntityCommands};

use super::param::missing;
use super::store::Links;
use super::{Relation, Relations};
use crate::access::TriggerKind;
use crate::entity::Entity;
#[cfg(doc)]
use crate::error::Error;
use crate::error::Result;
use crate::manager::{Cause, CommandTarget, Commands, EntityManager, MetaEntity, MetaEntityRef, ParCommands};

/// Relations.
impl EntityManager {
    /// The links of `R`, as a system takes them.
    #[inline]
    #[must_use]
    pub fn relations<R: Relation>(&self) -> Relations<'_, R> {
        Relations(
            self.state.links.get(R::__INFO.index()).and_then(|links| (&**links as &dyn Any).downcast_ref()),
        )
    }

    /// The links of `R`, for a change between two live entities.
    fn links_between<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<&mut Links<R>> {
        self.check_unfrozen()?;
        self.check_alive(source)?;
        self.check_alive(target)?;
        Ok(self.links_mut())
    }

    /// Makes a relation type known to this manager by name. Only a generic one needs it, before a
    /// save that holds it is loaded.
    pub fn register_relation<R: Relation>(&mut self) {
        self.links_mut::<R>();
    }

    pub(crate) fn links_mut<R: Relation>(&mut self) -> &mut Links<R> {
        let info = R::__INFO.get();
        let links =
            self.state.links.get_or_insert(info, || Box::new(Links::<R>::new(info.link_rules, &info.vtable)));
        (&mut **links as &mut dyn Any).downcast_mut().expect("a type has one kind of links")
    }

    /// Links `source` to `target`. Returns the value that this replaces: that of the same link,
    /// which keeps its age, or of the source's other link in a `single` relation.
    ///
    /// # Errors
    /// [`Error::Frozen`], [`Error::NoSuchEntity`] or [`Error::RelationCycle`].
    #[doc(alias = "add_relation", alias = "link", alias = "set_parent", alias = "add_child")]
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) -> Result<Option<R>> {
        if self.observers.watch_links(R::__INFO.index()) {
            return self.relate_observed(source, value, target);
        }
        self.links_between(source, target)?.relate(source, value, target, R::__INFO.get().name())
    }

    #[inline(never)]
    fn relate_observed<R: Relation>(
        &mut self,
        source: Entity,
        value: R,
        target: Entity,
    ) -> Result<Option<R>> {
        let (id, name) = (R::__INFO.index(), R::__INFO.get().name());
        self.change(|world, scratch| {
            let replaced = world.links_between::<R>(source, target)?.check_relate(source, target, name)?;
            if let Some(old) = replaced {
                world.notify_link(TriggerKind::Unrelate, id, [source, old], Cause::Replaced, scratch);
            }
            let old = world.links_mut().relate(source, value, target, name)?;
            let cause = if replaced.is_some() { Cause::Replaced } else { Cause::Added };
            world.notify_link(TriggerKind::Relate, id, [source, target], cause, scratch);
            Ok(old)
        })
    }

    /// Removes a link, and returns its value. Nothing cascades.
    ///
    /// # Errors
    /// [`Error::Frozen`], [`Error::NoSuchEntity`] or [`Error::MissingRelation`].
    #[doc(alias = "remove_relation", alias = "unlink")]
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<R> {
        if self.observers.watch_links(R::__INFO.index()) {
            return self.unrelate_observed(source, target);
        }
        self.links_between(source, target)?
            .unrelate(source, target)
            .ok_or_else(|| missing::<R>(source, target))
    }

    #[inline(never)]
    fn unrelate_observed<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<R> {
        self.change(|world, scratch| {
            world.get_relation::<R>(source, target)?;
            world.notify_link(
                TriggerKind::Unrelate,
                R::__INFO.index(),
                [source, target],
                Cause::Removed,
                scratch,
            );
            Ok(world.links_mut().unrelate(source, target).expect("no observer can remove a link"))
        })
    }

    /// Borrows the value of a link.
    ///
    /// # Errors
    /// [`Error::NoSuchEntity`] or [`Error::MissingRelation`].
    pub fn get_relation<R: Relation>(&self, source: Entity, target: Entity) -> Result<&R> {
        self.check_alive(source)?;
        self.check_alive(target)?;
        self.relations().get(source, target)
    }

    /// Borrows the value of a link mutably.
    ///
    /// # Errors
    /// As for [`unrelate`](Self::unrelate).
    pub fn get_relation_mut<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<&mut R> {
        self.links_between(source, target)?
            .get_mut(source, target)
            .ok_or_else(|| missing::<R>(source, target))
    }

    /// Whether `source` is linked to `target`.
    #[must_use]
    pub fn has_relation<R: Relation>(&self, source: Entity, target: Entity) -> bool {
        self.relations::<R>().contains(source, target)
    }

    /// The entities that `source` is linked to, oldest link first.
    #[inline]
    pub fn targets<R: Relation>(&self, source: Entity) -> impl Iterator<Item = (Entity, &R)> {
        self.relations().targets(source)
    }

    /// The first of [`targets`](Self::targets): the only one in a `single` relation.
    #[doc(alias = "parent")]
    #[must_use]
    pub fn target<R: Relation>(&self, source: Entity) -> Option<Entity> {
        self.relations::<R>().target(source)
    }

    /// The entities that are linked to `target`, oldest link first.
    #[doc(alias = "children")]
    #[inline]
    pub fn sources<R: Relation>(&self, target: Entity) -> impl Iterator<Item = (Entity, &R)> {
        self.relations().sources(target)
    }

    /// Its sources, their sources and so on: nearest first, each once, and never `entity` itself.
    pub fn descendants<R: Relation>(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.relations::<R>().descendants(entity)
    }

    /// Its targets, their targets and so on: nearest first, each once, and never `entity` itself.
    pub fn ancestors<R: Relation>(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.relations::<R>().ancestors(entity)
    }
}

impl Commands<'_> {
    /// Links `source` to `target`.
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) {
        self.push(CommandTarget::Link(source, target), move |world| {
            world.relate(source, value, target).map(drop)
        });
    }

    /// Removes a link.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.push(CommandTarget::Link(source, target), move |world| {
            world.unrelate::<R>(source, target).map(drop)
        });
    }
}

impl ParCommands<'_> {
    /// As [`Commands::relate`].
    pub fn relate<R: Relation>(&mut self, source: Entity, value: R, target: Entity) {
        self.0.relate(source, value, target);
    }

    /// As [`Commands::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) {
        self.0.unrelate::<R>(source, target);
    }
}

impl<'w> MetaEntityRef<'w> {
    /// As [`EntityManager::target`].
    #[must_use]
    pub fn target<R: Relation>(&self) -> Option<Entity> {
        self.world.target::<R>(self.entity)
    }

    /// As [`EntityManager::targets`].
    pub fn targets<R: Relation>(&self) -> impl Iterator<Item = (Entity, &'w R)> + use<'w, R> {
        self.world.targets(self.entity)
    }

    /// As [`EntityManager::sources`].
    pub fn sources<R: Relation>(&self) -> impl Iterator<Item = (Entity, &'w R)> + use<'w, R> {
        self.world.sources(self.entity)
    }

    /// As [`EntityManager::descendants`].
    pub fn descendants<R: Relation>(&self) -> impl Iterator<Item = Entity> + use<'w, R> {
        self.world.descendants::<R>(self.entity)
    }

    /// As [`EntityManager::ancestors`].
    pub fn ancestors<R: Relation>(&self) -> impl Iterator<Item = Entity> + use<'w, R> {
        self.world.ancestors::<R>(self.entity)
    }
}

impl MetaEntity<'_> {
    /// As [`EntityManager::relate`] from this entity, but it drops the old value, so that calls chain.
    pub fn relate<R: Relation>(&mut self, value: R, target: Entity) -> Result<&mut Self> {
        self.world.relate(self.entity, value, target).map(|_| self)
    }

    /// As [`EntityManager::target`].
    #[must_use]
    pub fn target<R: Relation>(&self) -> Option<Entity> {
        self.as_ref().target::<R>()
    }

    /// As [`EntityManager::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, target: Entity) -> Result<R> {
        self.world.unrelate(self.entity, target)
    }

    /// As [`EntityManager::get_relation_mut`].
    pub fn get_relation_mut<R: Relation>(&mut self, target: Entity) -> Result<&mut R> {
        self.world.get_relation_mut(self.entity, target)
    }

    /// As [`EntityManager::targets`].
    pub fn targets<R: Relation>(&self) -> impl Iterator<Item = (Entity, &R)> {
        self.as_ref().targets()
    }

    /// As [`EntityManager::sources`].
    pub fn sources<R: Relation>(&self) -> impl Iterator<Item = (Entity, &R)> {
        self.as_ref().sources()
    }

    /// As [`EntityManager::descendants`].
    pub fn descendants<R: Relation>(&self) -> impl Iterator<Item = Entity> {
        self.as_ref().descendants::<R>()
    }

    /// As [`EntityManager::ancestors`].
    pub fn ancestors<R: Relation>(&self) -> impl Iterator<Item = Entity> {
        self.as_ref().ancestors::<R>()
    }
}
