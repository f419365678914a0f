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
use crate::support::refuse;

#[track_caller]
const fn assert_single<R: Relation>() {
    if !R::__SUBJECT.link_rules.single {
        refuse(&[
            "`relate_at` orders siblings, but `",
            R::NAME,
            "` can have several targets. Add `#[relation(single)]` to it",
        ]);
    }
}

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
        let links = self.state.links.get_or_insert(info, || Box::new(Links::<R>::new(info)));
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
            return self.relate_observed(source, value, target, None);
        }
        let now = self.state.clock;
        self.links_between(source, target)?.relate(source, value, target, now)
    }

    /// As [`relate`](Self::relate), and makes `source` number `index` among the [`sources`](Self::sources) of
    /// `target`, or the last if there are fewer. It also moves a link that exists. `R` must be `single`.
    ///
    /// It takes time in proportion to the number of those sources.
    ///
    /// # Errors
    /// As for [`relate`](Self::relate).
    #[doc(alias = "insert_child", alias = "set_sibling_index")]
    pub fn relate_at<R: Relation>(
        &mut self,
        source: Entity,
        value: R,
        target: Entity,
        index: usize,
    ) -> Result<Option<R>> {
        const { assert_single::<R>() };
        self.relate_observed(source, value, target, Some(index))
    }

    #[inline(never)]
    fn relate_observed<R: Relation>(
        &mut self,
        source: Entity,
        value: R,
        target: Entity,
        index: Option<usize>,
    ) -> Result<Option<R>> {
        let id = R::__INFO.index();
        self.change(|world, scratch| {
            let replaced = world.links_between::<R>(source, target)?.check_relate(source, target)?;
            if let Some(old) = replaced {
                world.notify_link(TriggerKind::Unrelate, id, [source, old], Cause::Replaced, scratch);
            }
            let (now, links) = (world.state.clock, world.links_mut());
            let old = links.relate(source, value, target, now)?;
            if let Some(index) = index {
                links.graph.move_among_sources(source, target, index);
            }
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
        let now = self.state.clock;
        self.links_between(source, target)?
            .unrelate(source, target, now)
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
            let now = world.state.clock;
            Ok(world.links_mut().unrelate(source, target, now).expect("no observer can remove a link"))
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
    #[inline]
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

    /// As [`EntityManager::relate_at`].
    pub fn relate_at<R: Relation>(&mut self, source: Entity, value: R, target: Entity, index: usize) {
        const { assert_single::<R>() };
        self.push(CommandTarget::Link(source, target), move |world| {
            world.relate_observed(source, value, target, Some(index)).map(drop)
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
