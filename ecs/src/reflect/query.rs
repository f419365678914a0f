//! Queries that are built from names at run time.

use alloc::vec::Vec;
use core::fmt;

use super::Info;
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::{ComponentRef, EntityManager};
use crate::storage::Table;

/// The entities that have some components and lack others: what [`EntityManager::query_by_name`] returns.
///
/// As in any query, disabled entities are left out unless it names `Disabled`.
#[derive(Clone)]
#[must_use = "a query does nothing until it is used"]
pub struct NamedQuery<'w> {
    world: &'w EntityManager,
    data: Vec<Info>,
    /// Each component that it names, with whether a match has it.
    terms: Vec<(Info, bool)>,
    sees_disabled: bool,
}

/// Queries by name.
impl EntityManager {
    /// A read-only query that yields the named components.
    ///
    /// ```standalone_crate
    /// # use ecs::prelude::*;
    /// # #[derive(Component, Debug)] struct Health(u32);
    /// # #[derive(Component)] struct Asleep;
    /// # let mut world = EntityManager::new();
    /// world.spawn(Health(3))?;
    /// world.spawn((Health(4), Asleep))?;
    /// let awake = world.query_by_name(["Health"])?.without("Asleep")?;
    /// let rows: Vec<_> = awake.iter().map(|(entity, data)| format!("{entity}: {data:?}")).collect();
    /// assert_eq!(rows, ["0v1: [Health(3)]"]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name is unknown or ambiguous.
    pub fn query_by_name<'n>(&self, data: impl IntoIterator<Item = &'n str>) -> Result<NamedQuery<'_>> {
        let all = NamedQuery { world: self, data: Vec::new(), terms: Vec::new(), sees_disabled: false };
        let query = data.into_iter().try_fold(all, NamedQuery::with)?;
        Ok(NamedQuery { data: query.terms.iter().map(|term| term.0).collect(), ..query })
    }
}

impl<'w> NamedQuery<'w> {
    fn term(mut self, name: &str, present: bool) -> Result<Self> {
        let info = self.world.component_info(name)?;
        self.sees_disabled |= info.subject.is_disabled();
        self.terms.push((info, present));
        Ok(self)
    }

    /// Only entities that have this component.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn with(self, name: &str) -> Result<Self> {
        self.term(name, true)
    }

    /// Only entities that lack this component.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn without(self, name: &str) -> Result<Self> {
        self.term(name, false)
    }

    /// Disabled entities too.
    pub fn including_disabled(self) -> Self {
        Self { sees_disabled: true, ..self }
    }

    /// Whether the entity is alive and matches.
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        let storage = &self.world.state.storage;
        self.world.is_alive(entity)
            && (self.sees_disabled || !storage.is_disabled(entity))
            && self.terms.iter().all(|&(info, present)| storage.has(entity, info.id()) == present)
    }

    /// The tables that pass every term which a table decides, or the smallest sparse set that holds each match.
    fn candidates(&self) -> impl Iterator<Item = &'w Table> {
        let storage = &self.world.state.storage;
        let sets = self.terms.iter().filter(|(info, present)| *present && info.is_sparse());
        let set = sets
            .map(|(info, _)| storage.set(info.id()).map(|set| set.dense()))
            .min_by_key(|set| set.map(Table::len));
        let tables = storage.ordered_tables().filter(move |table| {
            let passes = |&(info, present): &(Info, bool)| {
                info.is_sparse() || table.position(info.id()).is_some() == present
            };
            set.is_none() && (self.sees_disabled || !table.is_disabled()) && self.terms.iter().all(passes)
        });
        set.flatten().into_iter().chain(tables)
    }

    fn is_decided_by_tables(&self) -> bool {
        !self.terms.iter().any(|term| term.0.is_sparse())
    }

    /// The matches, in iteration order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        let all_match = self.is_decided_by_tables();
        self.candidates()
            .flat_map(Table::entities)
            .copied()
            .filter(move |&entity| all_match || self.contains(entity))
    }

    /// Each match with its data, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, Vec<ComponentRef<'w>>)> {
        self.entities().map(|entity| {
            (
                entity,
                self.data.iter().filter_map(|info| self.world.get_component_by_info(entity, info)).collect(),
            )
        })
    }

    /// The number of matches. It tests each candidate only if the query names a sparse component.
    #[must_use]
    pub fn count(&self) -> usize {
        if self.is_decided_by_tables() { self.max_count() } else { self.entities().count() }
    }

    /// A number that [`count`](Self::count) does not exceed, found without looking at any entity.
    #[must_use]
    pub fn max_count(&self) -> usize {
        self.candidates().map(Table::len).sum()
    }
}

impl fmt::Debug for NamedQuery<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("NamedQuery ")?;
        f.debug_map().entries(self.terms.iter().map(|(info, present)| (info.name(), present))).finish()
    }
}
