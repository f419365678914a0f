//! Freeing empty tables, so that time and memory follow the tables in use.
//!
//! Nothing can observe it: tables are ordered by the names of their components, and their numbers
//! never show. A table that entities only pass through is kept, since it would be made again at once.

use super::{Storage, Table, TableId};

/// A sweep frees nothing unless more tables than this are empty.
const KEPT_EMPTY: usize = 256;
/// How many ticks pass between two sweeps for empty tables, if few tables are being made.
const TICKS_BETWEEN_SWEEPS: usize = 64;

/// Counts down to the next sweep. A sweep takes time in proportion to the number of tables, so
/// the wait grows with the number in use.
pub(super) struct Reclaimer {
    new_tables_left: usize,
    ticks_left: usize,
}

impl Reclaimer {
    pub fn new(in_use: usize) -> Self {
        Self { new_tables_left: in_use.max(KEPT_EMPTY), ticks_left: TICKS_BETWEEN_SWEEPS }
    }

    pub fn count_new_table(&mut self) {
        self.new_tables_left = self.new_tables_left.saturating_sub(1);
    }
}

impl Storage {
    /// Called before a structural change, and never between a `reserve_for_…` call and the change that
    /// it made room for: the table with that room may still be empty.
    #[inline]
    pub fn reclaim_if_due(&mut self) {
        if self.order.len() == TableId::LIMIT {
            self.free_tables(|_| true);
        } else if self.reclaimer.new_tables_left == 0 {
            self.free_idle_tables();
        }
    }

    /// Called at the end of a tick, so that tables which have emptied go even if no more are made.
    #[inline]
    pub fn end_tick(&mut self) {
        if self.order.len() > KEPT_EMPTY {
            self.reclaimer.ticks_left -= 1;
            if self.reclaimer.ticks_left == 0 {
                self.free_idle_tables();
            }
        }
    }

    /// Keeps a table that `reserve` has made room in, until `shrink_to_fit`.
    pub fn keep_table(&mut self, table: TableId) {
        self.tables[table.index()].reserved = true;
    }

    /// Frees the tables that have been empty since the last sweep, if there are many empty ones.
    #[cold]
    fn free_idle_tables(&mut self) {
        let in_use = self.ordered_tables().filter(|table| table.len() > 0).count();
        self.reclaimer = Reclaimer::new(in_use);
        if self.order.len() - in_use > KEPT_EMPTY {
            self.free_tables(|table| {
                let version = table.rows_version();
                core::mem::replace(&mut table.version_at_last_sweep, version) == version && !table.reserved
            });
        }
    }

    /// Frees each empty table for which `wanted` holds, and forgets it everywhere.
    #[cold]
    pub(super) fn free_tables(&mut self, wanted: impl Fn(&mut Table) -> bool) {
        let before = self.order.len();
        self.order.retain(|&id| {
            let table = &mut self.tables[id.index()];
            if id == TableId::EMPTY || table.len() > 0 || !wanted(table) {
                return true;
            }
            table.write_signature(&mut self.signature);
            self.by_signature.remove(&self.signature[..]);
            for component in &self.signature {
                self.stores[component.index()].set_base(id, core::ptr::null_mut(), false);
            }
            *table = Table::vacant();
            self.vacant.insert(id);
            false
        });
        if self.order.len() == before {
            return;
        }
        let tables = &self.tables;
        let exists = |id: &TableId| *id == TableId::EMPTY || !tables[id.index()].columns.is_empty();
        for store in self.stores.iter_mut() {
            store.tables.retain(exists);
            for (from, edge) in (0..).map(TableId).zip(&mut store.edges) {
                edge.take_if(|to| !exists(&from) || !exists(to));
            }
        }
        self.matches.for_each_mut(|matches| matches.retain_tables(exists));
        self.bundles.clear();
    }

    /// Frees every empty table, and the room that the others do not use.
    pub fn shrink_to_fit(&mut self) {
        self.free_tables(|_| true);
        while self.vacant.last().is_some_and(|last| last.index() + 1 == self.tables.len()) {
            self.vacant.pop_last();
            self.tables.pop();
        }
        for position in 0..self.order.len() {
            let table = self.order[position];
            self.tables[table.index()].shrink_to_fit();
            self.refresh_bases(table);
        }
        fn fit<T>(list: &mut alloc::vec::Vec<T>, len: usize) {
            list.truncate(len);
            list.shrink_to_fit();
        }
        let len = self.tables.len();
        for store in self.stores.iter_mut() {
            fit(&mut store.bases, len);
            fit(&mut store.enabled_bases, len);
            fit(&mut store.versions, len);
            fit(&mut store.edges, len);
            store.tables.shrink_to_fit();
            store.set.iter_mut().for_each(super::SparseSet::shrink_to_fit);
        }
        self.tables.shrink_to_fit();
        self.order.shrink_to_fit();
        self.by_signature.shrink_to_fit();
        self.matches.clear();
        self.entities.shrink_to_fit();
        self.copy_buffers = Default::default();
    }
}
