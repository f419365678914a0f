//! Links by the name of their relation.

use alloc::vec::Vec;
use core::fmt;

use super::{AnyRef, Info, known, resolve};
use crate::access::TriggerKind;
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{Cause, EntityManager};
use crate::relation::store::{AnyLinks, Direction};
use crate::types::{ComponentInfo, Kind};

/// The links of one relation: [`Relations`](crate::Relations), without the type.
#[derive(Clone, Copy)]
pub struct LinksRef<'w> {
    info: Info,
    links: Option<&'w dyn AnyLinks>,
}

impl<'w> LinksRef<'w> {
    fn value(self, edge: usize) -> Option<AnyRef<'w>> {
        Some(AnyRef { info: self.info, value: self.links?.value(edge)? })
    }

    fn neighbours(self, entity: Entity, direction: Direction) -> impl Iterator<Item = (Entity, AnyRef<'w>)> {
        let edges = self.links.into_iter().flat_map(move |links| links.graph().neighbours(entity, direction));
        edges.filter_map(move |(edge, other)| Some((other, self.value(edge)?)))
    }

    /// As [`EntityManager::targets`].
    pub fn targets(self, source: Entity) -> impl Iterator<Item = (Entity, AnyRef<'w>)> {
        self.neighbours(source, Direction::ToTargets)
    }

    /// As [`EntityManager::sources`].
    pub fn sources(self, target: Entity) -> impl Iterator<Item = (Entity, AnyRef<'w>)> {
        self.neighbours(target, Direction::ToSources)
    }

    /// Every link as source, value and target, in no particular order.
    pub fn iter(self) -> impl Iterator<Item = (Entity, AnyRef<'w>, Entity)> {
        let edges = self.links.into_iter().flat_map(|links| links.graph().edges());
        edges.filter_map(move |(edge, [source, target])| Some((source, self.value(edge)?, target)))
    }
}

impl fmt::Debug for LinksRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// Links by name. Each of these calls returns [`Error::UnknownRelation`] or [`Error::AmbiguousName`]
/// unless its name is that of exactly one type.
impl EntityManager {
    /// The relations that are registered, or that this manager has used, sorted by name.
    #[must_use]
    pub fn relation_types(&self) -> Vec<&'static ComponentInfo> {
        known(Kind::Relation, self.state.links.types())
    }

    /// The relation with this name, alias or path.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn relation_info(&self, name: &str) -> Result<&'static ComponentInfo> {
        resolve(Kind::Relation, name, self.state.links.types())
    }

    /// The links of the relation with this name.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn links_by_name(&self, name: &str) -> Result<LinksRef<'_>> {
        Ok(self.links_by_info(self.relation_info(name)?))
    }

    /// The links of the relation `info`. A type that is no relation has none.
    #[must_use]
    pub fn links_by_info(&self, info: &'static ComponentInfo) -> LinksRef<'_> {
        let links = self.state.links.get(info.id()).filter(|_| info.kind() == Kind::Relation);
        LinksRef { info, links: links.map(|links| &**links) }
    }

    /// As [`relate`](Self::relate), with a value that is read from any serde format.
    ///
    /// # Errors
    /// [`Error::NotSaveable`], [`Error::Load`] if the value does not fit the type, and as for `relate`.
    #[cfg(feature = "serde")]
    pub fn relate_by_name<'de>(
        &mut self,
        source: Entity,
        name: &str,
        value: impl serde::Deserializer<'de>,
        target: Entity,
    ) -> Result<()> {
        let info = self.relation_info(name)?;
        self.check_unfrozen()?;
        crate::persist::save::relate_value(self, info, [source, target], value)
    }

    /// As [`unrelate`](Self::unrelate), but it drops the value.
    ///
    /// # Errors
    /// As for `unrelate`.
    pub fn unrelate_by_name(&mut self, source: Entity, name: &str, target: Entity) -> Result<()> {
        let info = self.relation_info(name)?;
        self.check_unfrozen()?;
        [source, target].into_iter().try_for_each(|end| self.check_alive(end))?;
        let missing = Error::MissingRelation { source, relation: info.name(), target };
        self.change(|world, scratch| {
            let edge = world
                .state
                .links
                .get(info.id())
                .and_then(|links| links.graph().find(source, target))
                .ok_or(missing)?;
            world.notify_link(TriggerKind::Unrelate, info.id(), [source, target], Cause::Removed, scratch);
            let links = world.state.links.get_mut(info.id()).expect("no observer can remove a link");
            links.discard(edge, world.state.clock, &mut scratch.displaced);
            Ok(())
        })
    }
}
