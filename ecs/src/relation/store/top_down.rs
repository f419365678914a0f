//! An order of the entities in which each target comes before its sources.
//!
//! First come the tables in which no entity has a target. The others follow row by row, except that an
//! entity first pulls forward those of its ancestors that have not yet come. So where parents were spawned
//! before their children, the order is that of memory. It follows from the rows and links alone, and so is
//! the same after a restore or a load.

use alloc::vec::Vec;

use super::{Graph, TargetRows};
use crate::storage::{Chunk, Location, Storage, TableId, Version};

/// Consecutive rows of one table.
#[derive(Clone, Copy)]
struct Run {
    table: TableId,
    start: u32,
    end: u32,
}

#[derive(Default)]
pub struct TopDownOrder {
    /// Whether no link has changed since it was made.
    has_current_links: bool,
    /// The tables in which an entity has a target, each with the version of its rows.
    tables: Vec<(TableId, Version)>,
    /// By table: where its rows start in `pulled`, if it is one of those.
    offsets: Vec<Option<usize>>,
    /// Every row of those tables, once.
    runs: Vec<Run>,
    /// Working memory: which rows have been pulled forward, and the ancestors that wait.
    pulled: Vec<bool>,
    waiting: Vec<Location>,
}

impl TopDownOrder {
    pub(super) fn invalidate(&mut self) {
        self.has_current_links = false;
    }

    /// An entity with a target can leave or enter a table only by changing the rows of one of `tables`.
    fn is_current(&self, storage: &Storage) -> bool {
        let is_same = |&(id, version): &(TableId, Version)| {
            storage.tables().get(id.index()).is_some_and(|table| table.rows_version() == version)
        };
        self.has_current_links && self.tables.iter().all(is_same)
    }

    /// Whether the rows of a table are among the [`chunks`](Self::chunks). If not, they come before those.
    #[inline]
    pub fn lists(&self, table: TableId) -> bool {
        self.offset(table).is_some()
    }

    #[inline]
    pub fn chunks<'w>(&'w self, storage: &'w Storage) -> impl Iterator<Item = Chunk<'w>> {
        self.runs.iter().map(|&Run { table: id, start, end }| Chunk {
            id,
            table: &storage.tables()[id.index()],
            start: start as usize,
            len: (end - start) as usize,
        })
    }

    #[inline]
    fn offset(&self, table: TableId) -> Option<usize> {
        *self.offsets.get(table.index())?
    }

    fn push(&mut self, table: TableId, start: usize, end: usize) {
        let (start, end) = (start as u32, end as u32);
        match self.runs.last_mut() {
            _ if start == end => {}
            Some(last) if last.table == table && last.end == start => last.end = end,
            _ => self.runs.push(Run { table, start, end }),
        }
    }

    fn rebuild(&mut self, storage: &Storage, targets: &[TargetRows]) {
        self.tables.clear();
        self.runs.clear();
        self.offsets.clear();
        self.offsets.resize(targets.len(), None);
        let mut rows = 0;
        for &id in storage.table_order() {
            if targets.get(id.index()).is_some_and(TargetRows::has_links) {
                let table = &storage.tables()[id.index()];
                self.tables.push((id, table.rows_version()));
                self.offsets[id.index()] = Some(rows);
                rows += table.len();
            }
        }
        self.pulled.clear();
        self.pulled.resize(rows, false);
        for position in 0..self.tables.len() {
            let table = self.tables[position].0;
            self.add_table(table, storage.tables()[table.index()].len(), targets);
        }
        self.has_current_links = true;
    }

    fn add_table(&mut self, table: TableId, len: usize, targets: &[TargetRows]) {
        let first = self.offset(table).expect("it is one of the tables");
        let target_of = |at: Location| targets[at.table.index()].places().get(at.row)?.get();
        // The rows from `start` to `row` come next, and are not yet in `runs`.
        let mut start = 0;
        for row in 0..len {
            if self.pulled[first + row] {
                self.push(table, start, row);
                start = row + 1;
                continue;
            }
            let mut at = Location { table, row };
            while let Some(target) = target_of(at)
                && let Some(number) = self.offset(target.table).map(|offset| offset + target.row)
                && number > first + row
                && !core::mem::replace(&mut self.pulled[number], true)
            {
                self.waiting.push(target);
                at = target;
            }
            if !self.waiting.is_empty() {
                self.push(table, core::mem::replace(&mut start, row), row);
                while let Some(ancestor) = self.waiting.pop() {
                    self.push(ancestor.table, ancestor.row, ancestor.row + 1);
                }
            }
        }
        self.push(table, start, len);
    }
}

impl Graph {
    /// Brings the order up to date. The relation is a forest, and the log of moves has just been restarted.
    pub fn order_top_down(&mut self, storage: &Storage) {
        self.resolve(storage.entities());
        if let Some(resolved) = &mut self.caches.resolved
            && !resolved.order.is_current(storage)
        {
            resolved.order.rebuild(storage, &resolved.tables);
        }
    }

    /// # Panics
    /// If a link or a row has changed since [`order_top_down`](Self::order_top_down).
    pub fn top_down_order(&self, storage: &Storage) -> &TopDownOrder {
        let order = self.caches.resolved.as_ref().map(|resolved| &resolved.order);
        order.filter(|order| order.is_current(storage)).expect("a system's joins are prepared before it runs")
    }
}
