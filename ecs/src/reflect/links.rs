//! Links by the name of their relation.

use alloc::vec::Vec;

use super::{AnyRef, Info, known, resolve};
use crate::access::TriggerKind;
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{Cause, EntityManager};
use crate::relation::store::Direction;
use crate::types::{ComponentInfo, Kind};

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

    fn neighbours_by_info(
        &self,
        entity: Entity,
        info: Info,
        direction: Direction,
    ) -> impl Iterator<Item = (Entity, AnyRef<'_>)> + use<'_> {
        self.state.links.get(info.id()).into_iter().flat_map(move |links| {
            let edges = links.graph().neighbours(entity, direction);
            edges.filter_map(move |(edge, other)| Some((other, AnyRef { info, value: links.value(edge)? })))
        })
    }

    /// As [`targets`](Self::targets).
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn targets_by_name(
        &self,
        source: Entity,
        name: &str,
    ) -> Result<impl Iterator<Item = (Entity, AnyRef<'_>)> + use<'_>> {
        Ok(self.neighbours_by_info(source, self.relation_info(name)?, Direction::ToTargets))
    }

    /// As [`sources`](Self::sources).
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn sources_by_name(
        &self,
        target: Entity,
        name: &str,
    ) -> Result<impl Iterator<Item = (Entity, AnyRef<'_>)> + use<'_>> {
        Ok(self.neighbours_by_info(target, self.relation_info(name)?, Direction::ToSources))
    }

    /// Every link of a relation as source, value and target, by the index of the source and then oldest first.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn links_by_name(
        &self,
        name: &str,
    ) -> Result<impl Iterator<Item = (Entity, AnyRef<'_>, Entity)> + use<'_>> {
        let info = self.relation_info(name)?;
        let has_links = self.state.links.get(info.id()).is_some_and(|links| !links.graph().is_empty());
        Ok(self.entities_from(if has_links { 0 } else { u32::MAX }).flat_map(move |source| {
            self.neighbours_by_info(source, info, Direction::ToTargets)
                .map(move |(target, value)| (source, value, target))
        }))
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
