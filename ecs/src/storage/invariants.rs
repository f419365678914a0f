//! A check of everything that the `unsafe` code of storage relies on, for tests and fuzzers.
#![deny(unsafe_code)]

use alloc::string::String;
use alloc::vec::Vec;

use super::{ChangeLog, ChangeTick, ComponentStore, Flags, Location, SparseSet, Storage, Table, TableId};
use crate::entity::Entity;
use crate::types::TypeIndex;

/// Returns a description of the fault unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($fault:tt)+) => {
        if !$holds {
            return Err(alloc::format!($($fault)+));
        }
    };
}
pub(crate) use ensure;

impl Storage {
    /// Describes the first invariant that is broken. No change is newer than `clock`.
    pub(crate) fn check_invariants(&self, clock: ChangeTick) -> Result<(), String> {
        self.check_allocator()?;
        ensure!(self.tables[TableId::EMPTY.index()].columns.is_empty(), "the first table has columns");
        ensure!(self.by_signature.len() == self.order.len(), "not every table has one signature");
        ensure!(
            self.order.len() + self.vacant.len() == self.tables.len(),
            "not every table is in the iteration order"
        );
        ensure!(
            self.ordered_tables().is_sorted_by(|a, b| a.order(b).is_lt()),
            "the tables are not in name order"
        );
        for (index, table) in self.tables.iter().enumerate() {
            let id = TableId(index as u32);
            if self.vacant.contains(&id) {
                ensure!(table.len() == 0 && table.columns.is_empty(), "the vacant {id:?} is in use");
                continue;
            }
            self.check_table(id, table)?;
            table.check_columns(clock)?;
        }
        for (index, store) in self.stores.iter().enumerate() {
            self.check_store(TypeIndex(index as u32), store)?;
            if let Some(set) = &store.set {
                self.check_set(set)?;
                set.dense.check_columns(clock)?;
            }
        }
        ensure!(self.sparse.is_sorted_by(|a, b| a.order(b).is_lt()), "the sparse sets are not in name order");
        ensure!(self.copy_buffers.columns.is_empty(), "a finished copy left values behind");
        ensure!(self.flags == self.stores.iter().map(|store| store.flags).collect(), "the flags are stale");
        ensure!(self.matches_are_current(), "the tables of a query are stale");
        Ok(())
    }

    fn check_allocator(&self) -> Result<(), String> {
        let entities = &self.entities;
        let slots = (0..entities.slot_count() as u32).map(|index| Entity::first(index, entities.tag()));
        let occupied = slots.filter(|&entity| !entities.is_vacant(entity)).count();
        let rows: usize = self.tables.iter().map(Table::len).sum();
        ensure!(
            entities.len() == occupied && rows == occupied,
            "{} entities are counted, in {occupied} slots and {rows} rows",
            entities.len()
        );
        let mut is_free = alloc::vec![false; entities.slot_count()];
        for &entity in entities.free() {
            ensure!(entities.is_vacant(entity), "{entity} is free, but its slot is not vacant");
            let repeated = core::mem::replace(&mut is_free[entity.index() as usize], true);
            ensure!(!repeated, "the slot of {entity} is free twice");
        }
        Ok(())
    }

    fn check_table(&self, id: TableId, table: &Table) -> Result<(), String> {
        for (row, &entity) in table.entities().iter().enumerate() {
            let (at, slot) = (Location { table: id, row }, self.entities.locate(entity));
            ensure!(slot == Some(at), "{entity} is at {at:?}, but its slot says {slot:?}");
        }
        let mut signature = Vec::new();
        table.write_signature(&mut signature);
        ensure!(
            table.flags == signature.iter().map(|&id| self.flags(id)).collect(),
            "{id:?} has stale flags"
        );
        ensure!(self.by_signature.get(&signature[..]) == Some(&id), "{id:?} is not found by its signature");
        for info in table.components() {
            ensure!(!info.is_sparse(), "the sparse `{}` is in a table", info.name);
            ensure!(self.table_has(id, info.id()), "the store of `{}` does not know {id:?}", info.name);
        }
        Ok(())
    }

    fn check_store(&self, id: TypeIndex, store: &ComponentStore) -> Result<(), String> {
        let Some(info) = store.info else {
            ensure!(store.bases.is_empty() && store.set.is_none(), "an unregistered type has values");
            return Ok(());
        };
        let name = info.name;
        ensure!(info.id() == id, "`{name}` is in the store of another type");
        ensure!(store.flags | Flags::of(info) == store.flags, "`{name}` lacks a flag");
        ensure!(store.versions.len() == store.bases.len(), "`{name}` has a column with no version");
        let listed = self.sparse.iter().any(|other| other.id() == id);
        ensure!(
            store.set.is_some() == info.is_sparse() && listed == info.is_sparse(),
            "`{name}` has the wrong store"
        );
        let holders = self.order.iter().filter(|table| self.tables[table.index()].position(id).is_some());
        ensure!(store.tables.iter().eq(holders), "`{name}` lists the wrong tables");
        for (index, table) in self.tables.iter().enumerate() {
            let column = table.position(id).map(|position| table.columns[position].data.as_ptr());
            let base = store.bases.get(index).copied().filter(|base| !base.is_null());
            ensure!(base == column, "`{name}` has a stale pointer to its column in table {index}");
            let enabled = store.enabled_bases.get(index).copied().filter(|base| !base.is_null());
            ensure!(
                enabled == column.filter(|_| !table.is_disabled()),
                "`{name}` is not hidden as table {index} is"
            );
            let Some(&Some(to)) = store.edges.get(index) else { continue };
            let ends = [TableId(index as u32), to];
            ensure!(
                !ends.iter().any(|end| self.vacant.contains(end)),
                "an edge of `{name}` names a freed table"
            );
            let twin = &self.tables[to.index()];
            let others = |table: &Table| -> Vec<_> {
                table.components().map(|info| info.id()).filter(|&other| other != id).collect()
            };
            ensure!(
                others(table) == others(twin) && twin.position(id).is_some() != column.is_some(),
                "the edge of `{name}` from table {index} leads astray"
            );
        }
        Ok(())
    }

    fn check_set(&self, set: &SparseSet) -> Result<(), String> {
        ensure!(set.dense.columns.len() == 1, "a sparse set has {} columns", set.dense.columns.len());
        let name = set.dense.columns[0].info.name;
        for (row, &entity) in set.dense.entities().iter().enumerate() {
            ensure!(self.entities.locate(entity).is_some(), "the dead {entity} has a `{name}`");
            ensure!(set.position(entity) == Some(row), "the `{name}` of {entity} is not found in row {row}");
        }
        let slots = (0..set.rows.len() as u32).map(|index| Entity::first(index, 0));
        let entries = slots.filter_map(|entity| set.position(entity)).count();
        ensure!(entries == set.dense.len(), "`{name}` has {entries} entries for {} rows", set.dense.len());
        Ok(())
    }
}

impl Table {
    fn check_columns(&self, clock: ChangeTick) -> Result<(), String> {
        ensure!(self.len() <= self.capacity(), "a table has more rows than room");
        ensure!(self.components().is_sorted_by(|a, b| a.order(b).is_lt()), "columns are not in name order");
        for column in &self.columns {
            let (info, name) = (column.info, column.info.name);
            let layout = info.vtable.layout();
            ensure!(column.id == info.id() && column.size == layout.size(), "`{name}` is misdescribed");
            ensure!(column.data.layout().size() >= self.capacity() * column.size, "`{name}` lacks room");
            ensure!(column.data.as_ptr().addr() % layout.align().max(64) == 0, "`{name}` is misaligned");
            ensure!(column.changes.is_some() == info.is_tracked(), "`{name}` has the wrong logs");
            let Some(changes) = &column.changes else { continue };
            for (row, entity) in self.entities().iter().enumerate() {
                let ticks = [ChangeTick::FIRST, changes.added.get(row), changes.changed.get(row), clock];
                ensure!(ticks.is_sorted(), "the ticks of the `{name}` of {entity} are {ticks:?}");
                ensure!(
                    is_summarised(&changes.added, row) && is_summarised(&changes.changed, row),
                    "a reader would skip the `{name}` of {entity}"
                );
            }
        }
        Ok(())
    }
}

/// Whether the latest reader to which a row is new would be led to it.
fn is_summarised(log: &ChangeLog, row: usize) -> bool {
    let since = ChangeTick(log.get(row).0 - 1);
    (log.blocks_since(row / 4096, since) >> (row / 64 % 64))
        & (log.rows_since(row / 64, since) >> (row % 64))
        & 1
        == 1
}
