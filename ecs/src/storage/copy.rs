//! Making one storage equal to another, for snapshots.
//!
//! It has two phases, so that a `Clone` which panics changes nothing: the first makes room and
//! clones into buffers on the side; the second copies bytes and swaps buffers, and cannot fail.
//! Transient components are left as they are.

use alloc::vec::Vec;

use super::table::Column;
use super::{Storage, Table, TableId};
use crate::erased::{Buffer, Cloned};
use crate::error::{Error, Result};

/// A copy between its two phases; after them, the values that it displaced.
pub struct PendingCopy<'a> {
    source: &'a Storage,
    /// One for each column that [`needs_clone`], in the order of the tables and then the sets.
    columns: Vec<Cloned>,
    /// For each of our tables, the source's.
    sources: Vec<Option<TableId>>,
    /// For each of the source's tables, ours; empty if the two agree.
    renumbered: Vec<TableId>,
}

fn needs_clone(column: &Column, own_rows: usize, source_rows: usize) -> bool {
    let vtable = column.stored.vtable;
    !vtable.is_copy() && (source_rows > 0 || own_rows > 0 && vtable.needs_drop())
}

impl Storage {
    /// Fails by name if a value that a copy would include cannot be cloned.
    pub fn check_cloneable(&self) -> Result<()> {
        let sets =
            self.sparse.iter().filter(|stored| !stored.transient).filter_map(|stored| self.set(stored.id));
        let tables = self.ordered_tables().chain(sets.map(|set| &set.dense)).filter(|table| table.len() > 0);
        match tables.flat_map(Table::components).find(|stored| !stored.vtable.can_clone()) {
            Some(stored) => Err(Error::NotCloneable { name: stored.name }),
            None => Ok(()),
        }
    }

    /// The first phase. Every component of `source` is registered here, and can be cloned.
    pub fn prepare_copy<'a>(&mut self, source: &'a Self) -> Result<PendingCopy<'a>> {
        let (mut buffers, columns, sources) = core::mem::take(&mut self.spare);
        let mut copy = PendingCopy { source, columns, sources, renumbered: Vec::new() };
        let same = |a: &Table, b: &Table| a.components().map(|c| c.id).eq(b.components().map(|c| c.id));
        let mut agree = true;
        copy.sources.clear();
        for (index, table) in source.tables.iter().enumerate() {
            let own = match self.tables.get(index) {
                Some(own) if same(own, table) => TableId(index as u32),
                _ => self.table_beside(TableId::EMPTY, table.components(), true)?,
            };
            if agree && own.index() != index {
                agree = false;
                copy.renumbered.extend((0..index as u32).map(TableId));
            }
            if !agree {
                copy.renumbered.push(own);
            }
            super::set_growing(&mut copy.sources, own.index(), Some(TableId(index as u32)), None);
            self.reserve_rows(own, table.len().saturating_sub(self.tables[own.index()].len()))?;
        }
        copy.sources.resize(self.tables.len(), None);

        buffers.reverse();
        for (table, from) in self.tables.iter().zip(&copy.sources) {
            table.clone_columns(
                from.map(|id| &source.tables[id.index()]),
                &mut buffers,
                &mut copy.columns,
            )?;
        }
        for stored in self.sparse.iter().filter(|stored| !stored.transient) {
            let from = source.set(stored.id).map(|set| &set.dense);
            let Some(set) = &mut self.stores[stored.id.index()].set else { continue };
            let rows = from.map_or(0, Table::len);
            if rows > set.dense.capacity {
                set.dense.grow(rows - set.dense.len())?;
            }
            set.dense.clone_columns(from, &mut buffers, &mut copy.columns)?;
        }
        buffers.clear();
        self.spare.0 = buffers;
        Ok(copy)
    }

    /// The second phase. Nothing but transient components has changed here since the first, and
    /// those of entities that `source` lacks are gone.
    pub fn commit_copy(&mut self, copy: &mut PendingCopy<'_>) {
        let (source, mut columns) = (copy.source, copy.columns.iter_mut());
        assert_eq!(copy.sources.len(), self.tables.len());
        for (index, from) in copy.sources.iter().enumerate() {
            self.tables[index].take_columns(from.map(|id| &source.tables[id.index()]), &mut columns);
            self.refresh_bases(TableId(index as u32));
        }
        for stored in self.sparse.iter().filter(|stored| !stored.transient) {
            let from = source.set(stored.id);
            let Some(set) = &mut self.stores[stored.id.index()].set else { continue };
            set.dense.take_columns(from.map(|set| &set.dense), &mut columns);
            set.rows.clear();
            set.rows.extend_from_slice(from.map_or(&[], |set| &set.rows));
        }
        let renumbered = Some(&copy.renumbered[..]).filter(|tables| !tables.is_empty());
        self.entities.copy_from(&source.entities, renumbered);
    }

    /// Drops the displaced values, and keeps their memory for the next copy.
    pub fn finish_copy(&mut self, mut copy: PendingCopy<'_>) {
        self.spare.0.extend(copy.columns.drain(..).map(Cloned::into_buffer));
        (self.spare.1, self.spare.2) = (copy.columns, copy.sources);
    }
}

impl Table {
    /// `source` has the same components, and no more rows than this table has room for.
    fn clone_columns(
        &self,
        source: Option<&Self>,
        buffers: &mut Vec<Buffer>,
        into: &mut Vec<Cloned>,
    ) -> Result<()> {
        let rows = source.map_or(0, Self::len);
        assert!(rows <= self.capacity);
        for (position, column) in self.columns.iter().enumerate() {
            if needs_clone(column, self.len(), rows) {
                let layout = column.data.layout();
                let buffer = buffers.pop().filter(|buffer| buffer.layout() == layout);
                let buffer = buffer.or_else(|| Buffer::try_new(layout));
                let buffer = buffer.ok_or(Error::Capacity { what: "a copy of the manager" })?;
                let values = source.map_or(column, |source| &source.columns[position]).data.as_ptr();
                // SAFETY: the source column holds `rows` values of this type, which fit the buffer.
                into.push(unsafe { Cloned::new(column.stored.vtable, values, rows, buffer) });
            }
        }
        Ok(())
    }

    fn take_columns<'a>(&mut self, source: Option<&Self>, cloned: &mut impl Iterator<Item = &'a mut Cloned>) {
        let (old_rows, rows) = (self.len(), source.map_or(0, Self::len));
        self.entities.clear();
        for (position, column) in self.columns.iter_mut().enumerate() {
            let from = source.map(|source| &source.columns[position]);
            if needs_clone(column, old_rows, rows) {
                let cloned = cloned.next().expect("the first phase made it");
                // SAFETY: the first phase went through the same columns in the same order.
                unsafe { cloned.exchange(&mut column.data, old_rows) };
            } else if let Some(from) = from {
                // SAFETY: there is room. The type is `Copy`, or there is nothing to copy or drop.
                unsafe {
                    column.data.as_ptr().copy_from_nonoverlapping(from.data.as_ptr(), rows * column.size)
                };
            }
            if let (Some(changes), Some(from)) =
                (&mut column.changes, from.and_then(|from| from.changes.as_ref()))
            {
                changes.copy_from(from, rows);
            }
        }
        self.entities.extend_from_slice(source.map_or(&[], Self::entities));
    }
}
