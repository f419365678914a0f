//! What a save holds, in which order and under which names: the part that both writers share.

use alloc::vec::Vec;
use core::ops::Range;

use super::codec::{Codec, Saving, Typed};
use super::error::{ErrorContext, SaveResult, invalid};
use super::{Info, staging};
use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::persist::selection::{Members, Selection};
use crate::storage::{SparseSet, Table};
use crate::types::Kind;

/// A type of which the save has a value.
pub struct Entry {
    pub info: Info,
    /// Its name, or its path if another type of the save has that name.
    pub key: &'static str,
    pub saving: &'static Saving,
    pub codec: &'static Codec,
}

/// Where the values of a run's component are.
#[derive(Clone, Copy)]
enum ValuePlace<'w> {
    Column(usize),
    Set(&'w SparseSet),
}

/// Consecutive entities with the same saved components.
pub struct TableRun<'a, 'w> {
    table: &'w Table,
    rows: Range<usize>,
    /// In name order: the position of the type in the outline, and its values.
    columns: &'a [(usize, ValuePlace<'w>)],
}

impl<'w> TableRun<'_, 'w> {
    pub fn entities(&self) -> &'w [Entity] {
        &self.table.entities()[self.rows.clone()]
    }

    pub fn types(&self) -> impl ExactSizeIterator<Item = usize> {
        self.columns.iter().map(|column| column.0)
    }

    #[inline]
    pub fn value(&self, column: usize, row: usize) -> ValueRef<'w> {
        let row = self.rows.start + row;
        match self.columns[column].1 {
            ValuePlace::Column(column) => self.table.value(column, row),
            ValuePlace::Set(set) => {
                set.dense().value(0, set.position(self.table.entities()[row]).expect("the run has it"))
            }
        }
    }
}

pub struct Outline<'w> {
    pub world: &'w EntityManager,
    /// Components, then relations, then resources, each in name order.
    pub types: Vec<Entry>,
    pub members: Members,
}

impl<'w> Outline<'w> {
    pub fn new(world: &'w EntityManager) -> Result<Self> {
        world.check_saved_resources_present()?;
        Self::of(world, Members::ALL, &|info| info.is_saved())
    }

    pub fn of_part(world: &'w EntityManager, selection: &Selection<'_>) -> Result<Self> {
        let mut resources = world.state.resources.iter();
        if let Some((info, _)) = resources.find(|(info, slot)| slot.lent && selection.has_type(info)) {
            return Err(Error::ResourceLent { resource: info.name() });
        }
        Self::of(world, selection.members(world), &|info| selection.has_type(info))
    }

    fn of(world: &'w EntityManager, members: Members, is_wanted: &dyn Fn(Info) -> bool) -> Result<Self> {
        let held = |info: &Info| {
            world
                .state
                .storage
                .tables_with(info.id())
                .flat_map(Table::entities)
                .any(|&entity| members.has(entity))
        };
        let components = world.state.storage.components().iter().copied().filter(held);
        let relations = world.state.links.iter().filter_map(|(info, links)| {
            links.graph().edges().any(|(_, ends)| ends.iter().all(|&end| members.has(end))).then_some(info)
        });
        let resources = world.state.resources.iter().filter(|slot| slot.1.value.is_some()).map(|slot| slot.0);
        let mut types = Vec::<Entry>::new();
        for info in components.chain(relations).chain(resources).filter(|info| is_wanted(info)) {
            let saving = Saving::of(info);
            let Some((saving, codec)) = saving.zip(saving.and_then(|saving| saving.codec.as_ref())) else {
                return Err(Error::NotSaveable { name: info.name() });
            };
            let twin =
                types.last_mut().filter(|e| (e.info.kind(), e.info.name()) == (info.kind(), info.name()));
            let key = twin.map_or(info.name(), |twin| {
                twin.key = twin.info.path();
                info.path()
            });
            types.push(Entry { info, key, saving, codec });
        }
        Ok(Self { world, types, members })
    }

    /// The ids to hand out next. A part has none: it retires every slot but those of its entities.
    pub fn free_ids(&self) -> &'w [Entity] {
        if self.members.is_all() { self.world.state.storage.entities().free() } else { &[] }
    }

    /// Fails unless a load would find each type again.
    pub fn check_names(&self) -> SaveResult {
        for Entry { info, key, .. } in &self.types {
            if staging::resolve(self.world, info.kind(), key, Some(info.path())).ok() != Some(info) {
                let message = "another type has the same name and path, so a load could not tell them \
                               apart; give one the option `name = \"…\"`";
                return invalid(message).for_type(key);
            }
        }
        Ok(())
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (usize, &Entry)> + Clone {
        self.types.iter().enumerate().filter(move |(_, entry)| entry.info.kind() == kind)
    }

    fn sets(&self) -> impl Iterator<Item = (usize, &'w SparseSet)> {
        self.of_kind(Kind::Component)
            .filter_map(|(at, e)| Some((at, self.world.state.storage.set(e.info.id())?)))
    }

    /// Visits every entity, in iteration order.
    pub fn for_each_run(&self, mut visit: impl FnMut(&TableRun<'_, 'w>) -> SaveResult) -> SaveResult {
        let sets: Vec<_> = self.sets().collect();
        let components = &self.types[..self.of_kind(Kind::Component).count()];
        let position = |info| components.binary_search_by(|entry| entry.info.order(info)).ok();
        let mut columns = Vec::new();
        for table in self.world.state.storage.ordered_tables().filter(|table| table.len() > 0) {
            let own = table
                .components()
                .enumerate()
                .filter_map(|(at, info)| Some((position(info)?, ValuePlace::Column(at))));
            let own: Vec<_> = own.collect();
            let alike = |&a: &Entity, &b: &Entity| {
                self.members.has(a) == self.members.has(b)
                    && sets.iter().all(|(_, set)| set.position(a).is_some() == set.position(b).is_some())
            };
            let mut start = 0;
            for entities in table.entities().chunk_by(alike) {
                let rows = start..start + entities.len();
                start = rows.end;
                if !self.members.has(entities[0]) {
                    continue;
                }
                let sparse = sets.iter().filter(|(_, set)| set.position(entities[0]).is_some());
                columns.clone_from(&own);
                columns.extend(sparse.map(|&(at, set)| (at, ValuePlace::Set(set))));
                columns.sort_unstable_by_key(|column| column.0);
                visit(&TableRun { table, rows, columns: &columns })?;
            }
        }
        Ok(())
    }

    /// The sparse sets whose order is not that of the entities. A part has none.
    pub fn orders(&self) -> Vec<(usize, &'w [Entity])> {
        let differs = |(_, set): &(usize, &SparseSet)| {
            let owners = self.world.entities().filter(|&entity| set.position(entity).is_some());
            !owners.eq(set.dense().entities().iter().copied())
        };
        self.sets()
            .filter(|_| self.members.is_all())
            .filter(differs)
            .map(|(at, set)| (at, set.dense().entities()))
            .collect()
    }

    /// The links of a relation, oldest first.
    pub fn links(&self, entry: &Entry) -> Vec<([Entity; 2], ValueRef<'w>)> {
        let mut links = Vec::new();
        if let Typed::Relation { list, .. } = entry.saving.typed {
            list(self.world, &mut |ends, value| links.push((ends, value)));
        }
        links.retain(|(ends, _)| ends.iter().all(|&end| self.members.has(end)));
        links
    }

    pub fn resource(&self, entry: &Entry) -> ValueRef<'w> {
        let value = self.world.state.resources.get(entry.info.id()).and_then(|slot| slot.value.as_ref());
        value.expect("the outline lists only those that are held").as_ref()
    }
}
