//! Making one storage equal to another, for snapshots.
//!
//! It has two phases, so that a `Clone` which panics changes nothing: the first makes room and
//! clones into buffers on the side; the second copies bytes and swaps buffers, and cannot fail.
//! Transient components are left as they are, and so is a column whose version shows that it
//! is equal already. Where few rows differ, only their slots are written.

use alloc::borrow::ToOwned;
use alloc::vec::Vec;

use super::sparse::ABSENT;
use super::table::Column;
use super::{ComponentStore, SparseSet, Storage, Table, TableId, set_growing};
use crate::entity::Entity;
use crate::erased::{Buffer, Cloned};
use crate::error::{Error, Result};
use crate::types::TypeIndex;

/// The working memory of a copy, kept for the next.
#[derive(Default)]
pub(super) struct CopyBuffers {
    /// The memory of the columns that the last copy displaced.
    spare: Vec<Buffer>,
    /// One for each column that [`needs_clone`], in the order of the tables and then the sets.
    pub columns: Vec<Prepared>,
    /// For each of our tables, the source's, unless that has no rows.
    sources: Vec<Option<TableId>>,
    /// For each of the source's tables that has rows, ours.
    targets: Vec<TableId>,
    /// Our tables whose rows differ from the source's.
    differing: Vec<TableId>,
}

/// What the first phase has done for a column that is not `Copy`.
pub(super) enum Prepared {
    Cloned(Cloned),
    /// It is equal already. This is its spare memory, kept for a copy in which it is not.
    Equal(Buffer),
}

/// Writing the entry of one entity costs about as much as copying this many in bulk.
const SCATTER_COST: usize = 8;

impl CopyBuffers {
    pub(super) fn heap_bytes(&self) -> usize {
        self.spare.iter().map(|buffer| buffer.layout().size()).sum()
    }
}

/// A copy between its two phases; after them, the values that it displaced.
pub struct PendingCopy<'a> {
    source: &'a Storage,
    buffers: CopyBuffers,
    /// Whether some table has another number here than in the source.
    renumbers: bool,
}

fn needs_clone(column: &Column, own_rows: usize, source_rows: usize) -> bool {
    let vtable = &column.info.vtable;
    !vtable.is_copy() && (source_rows > 0 || own_rows > 0 && vtable.needs_drop())
}

impl Storage {
    /// Fails by name if a value that a copy would include cannot be cloned.
    pub fn check_cloneable(&self) -> Result<()> {
        let sets =
            self.sparse.iter().filter(|info| !info.is_transient()).filter_map(|info| self.set(info.id()));
        let tables = self.ordered_tables().chain(sets.map(|set| &set.dense)).filter(|table| table.len() > 0);
        match tables.flat_map(Table::components).find(|info| !info.vtable.can_clone()) {
            Some(info) => Err(Error::NotCloneable { name: info.name, for_snapshot: true }),
            None => Ok(()),
        }
    }

    /// The entities that are alive here and not in `other`, in iteration order.
    pub fn entities_not_in(&self, other: &Self) -> Vec<Entity> {
        let has_twin = |table: &Table| {
            let twin = table.entities().first().and_then(|&first| other.entities.locate(first));
            twin.is_some_and(|at| other.tables[at.table.index()].rows_version() == table.rows_version())
        };
        let candidates = self.ordered_tables().filter(|table| !has_twin(table)).flat_map(Table::entities);
        candidates.copied().filter(|&entity| !self.entities.shares(entity, &other.entities)).collect()
    }

    /// The first phase. Every component of `source` is registered here, and can be cloned.
    pub fn prepare_copy<'a>(&mut self, source: &'a Self) -> Result<PendingCopy<'a>> {
        let (mut buffers, mut renumbers) = (core::mem::take(&mut self.copy_buffers), false);
        let CopyBuffers { spare, columns, sources, targets, differing: _ } = &mut buffers;
        sources.clear();
        targets.clear();
        targets.resize(source.tables.len(), TableId::EMPTY);
        for (id, table) in (0..).map(TableId).zip(&source.tables).filter(|(_, table)| table.len() > 0) {
            let own = self.table_like(table, id)?;
            renumbers |= own != id;
            targets[id.index()] = own;
            set_growing(sources, own.index(), Some(id), None);
            self.reserve_rows(own, table.len().saturating_sub(self.tables[own.index()].len()))?;
        }
        sources.resize(self.tables.len(), None);

        spare.reverse();
        for (index, (table, from)) in self.tables.iter().zip(&*sources).enumerate() {
            let same_values = |id| {
                from.is_some_and(|from| {
                    self.versions(id)[index].get() == source.versions(id)[from.index()].get()
                })
            };
            table.clone_columns(from.map(|id| &source.tables[id.index()]), same_values, spare, columns)?;
        }
        for info in self.sparse.iter().filter(|info| !info.is_transient()) {
            let from = source.set(info.id()).map(|set| &set.dense);
            let same_values =
                from.is_some() && self.versions(info.id())[0].get() == source.versions(info.id())[0].get();
            let Some(set) = &mut self.stores[info.id().index()].set else { continue };
            let rows = from.map_or(0, Table::len);
            if rows > set.dense.capacity() {
                set.dense.grow(rows - set.dense.len())?;
            }
            set.dense.clone_columns(from, |_| same_values, spare, columns)?;
        }
        spare.clear();
        Ok(PendingCopy { source, buffers, renumbers })
    }

    /// The second phase. Nothing but transient components has changed here since the first, and
    /// those of entities that `source` lacks are gone.
    pub fn commit_copy(&mut self, copy: &mut PendingCopy<'_>) {
        let PendingCopy { source, buffers, renumbers } = copy;
        assert_eq!(buffers.sources.len(), self.tables.len());
        let is_scattered = self.list_differing(source, buffers) * SCATTER_COST < source.entities.slot_count();
        if is_scattered {
            buffers
                .differing
                .iter()
                .for_each(|id| self.entities.forget_rows(self.tables[id.index()].entities()));
        }
        let mut cloned = buffers.columns.iter_mut();
        for (id, &from) in (0..).map(TableId).zip(&buffers.sources) {
            let table = &mut self.tables[id.index()];
            table.take_columns(from.map(|from| &source.tables[from.index()]), &mut cloned, |column| {
                let (index, from) = (column.id.index(), from.unwrap_or(TableId::EMPTY));
                take_version(&mut self.stores[index], id, &source.stores[index], from)
            });
            self.refresh_bases(id);
        }
        for info in self.sparse.iter().filter(|info| !info.is_transient()) {
            let (index, from) = (info.id().index(), source.set(info.id()));
            let store = &mut self.stores[index];
            let same_values =
                from.is_some() && take_version(store, TableId::EMPTY, &source.stores[index], TableId::EMPTY);
            let Some(set) = &mut store.set else { continue };
            if !set.dense.has_rows_of(from.map(|set| &set.dense)) {
                set.copy_rows(from);
            }
            set.dense.take_columns(from.map(|set| &set.dense), &mut cloned, |_| same_values);
        }
        if is_scattered {
            let tables = buffers.differing.iter().map(|&id| (id, self.tables[id.index()].entities()));
            self.entities.copy_rows_from(&source.entities, tables);
        } else {
            self.entities.copy_from(&source.entities, renumbers.then_some(&buffers.targets));
        }
    }

    /// Lists the tables whose rows differ from the source's. Returns how many rows they have, on both sides.
    fn list_differing(
        &self,
        source: &Self,
        CopyBuffers { sources, differing, .. }: &mut CopyBuffers,
    ) -> usize {
        differing.clear();
        let mut rows = 0;
        for (id, (table, from)) in (0..).map(TableId).zip(self.tables.iter().zip(&*sources)) {
            let from = from.map(|from| &source.tables[from.index()]);
            if !table.has_rows_of(from) {
                differing.push(id);
                rows += table.len() + from.map_or(0, Table::len);
            }
        }
        rows
    }

    /// Drops the displaced values, and keeps their memory for the next copy.
    pub fn finish_copy(&mut self, PendingCopy { mut buffers, .. }: PendingCopy<'_>) {
        buffers.spare.extend(buffers.columns.drain(..).map(|prepared| match prepared {
            Prepared::Cloned(displaced) => displaced.into_buffer(),
            Prepared::Equal(spare) => spare,
        }));
        self.copy_buffers = buffers;
    }
}

/// Gives a column the version of the one that it is copied from. Returns whether it had it already.
fn take_version(store: &mut ComponentStore, table: TableId, source: &ComponentStore, from: TableId) -> bool {
    store.versions[table.index()].replace(source.versions[from.index()].get())
}

impl SparseSet {
    /// Makes `rows` that of `source`, while `dense` still has the old entities.
    fn copy_rows(&mut self, source: Option<&Self>) {
        let (rows, entities) = source.map_or((&[][..], &[][..]), |set| (&set.rows, set.dense.entities()));
        if (self.dense.len() + entities.len()) * SCATTER_COST >= rows.len() {
            return rows.clone_into(&mut self.rows);
        }
        self.dense.entities().iter().for_each(|entity| self.rows[entity.index() as usize] = ABSENT);
        self.rows.resize(rows.len(), ABSENT);
        entities.iter().zip(0..).for_each(|(entity, row)| self.rows[entity.index() as usize] = row);
    }
}

impl Table {
    /// Whether it is known to have the entities of `source` in the same order, or with `None` no entities.
    fn has_rows_of(&self, source: Option<&Self>) -> bool {
        source.map_or(self.len() == 0, |source| self.rows_version() == source.rows_version())
    }

    /// `source` has the same components, and no more rows than this table has room for.
    fn clone_columns(
        &self,
        source: Option<&Self>,
        same_values: impl Fn(TypeIndex) -> bool,
        spare: &mut Vec<Buffer>,
        into: &mut Vec<Prepared>,
    ) -> Result<()> {
        let rows = source.map_or(0, Self::len);
        assert!(rows <= self.capacity());
        for (position, column) in self.columns.iter().enumerate() {
            if !needs_clone(column, self.len(), rows) {
                continue;
            }
            if same_values(column.id) && self.has_rows_of(source) && column.info.is_freeze() {
                into.push(Prepared::Equal(spare.pop().unwrap_or_default()));
            } else {
                let layout = column.data.layout();
                let buffer = spare.pop().filter(|buffer| buffer.layout() == layout);
                let buffer = buffer.or_else(|| Buffer::try_new(layout));
                let buffer = buffer.ok_or(Error::Capacity { what: "a copy of the manager" })?;
                let values = source.map_or(column, |source| &source.columns[position]).data.as_ptr();
                // SAFETY: the source column holds `rows` values of this type, which fit the buffer.
                into.push(Prepared::Cloned(unsafe {
                    Cloned::new(&column.info.vtable, values, rows, buffer)
                }));
            }
        }
        Ok(())
    }

    /// Becomes equal to `source`, or with `None` empty. `same_values` is asked once for each column
    /// of a source.
    fn take_columns<'a>(
        &mut self,
        source: Option<&Self>,
        cloned: &mut impl Iterator<Item = &'a mut Prepared>,
        mut same_values: impl FnMut(&Column) -> bool,
    ) {
        let (old_rows, rows) = (self.len(), source.map_or(0, Self::len));
        let same_rows = source.map_or(old_rows == 0, |source| self.version.replace(source.rows_version()));
        for (position, column) in self.columns.iter_mut().enumerate() {
            let from = source.map(|source| &source.columns[position]);
            let unchanged = from.is_some() && same_values(column) && same_rows;
            if needs_clone(column, old_rows, rows) {
                match cloned.next().expect("the first phase made it") {
                    // SAFETY: the first phase went through the same columns in the same order, so the
                    // types agree, and this column holds `old_rows` values.
                    Prepared::Cloned(cloned) => unsafe { cloned.exchange(&mut column.data, old_rows) },
                    Prepared::Equal(_) => assert_eq!(old_rows, rows),
                }
            } else if let Some(from) = from.filter(|_| !unchanged) {
                // SAFETY: there is room. The type is `Copy`, or there is nothing to copy or drop.
                unsafe {
                    column.data.as_ptr().copy_from_nonoverlapping(from.data.as_ptr(), rows * column.size)
                };
            }
            if !unchanged
                && let Some(changes) = &mut column.changes
                && let Some(from) = from.and_then(|from| from.changes.as_ref())
            {
                changes.copy_from(from, rows);
            }
        }
        if !same_rows {
            source.map_or(&[][..], Self::entities).clone_into(self.entities_mut());
            source.inspect(|source| _ = self.version.replace(source.rows_version()));
        }
    }
}
