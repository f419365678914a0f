//! The move step alone, with types known: for changes that no rule, hook, index or log concerns.
//!
//! A shortcut never fails. It declines whenever there is anything to look up, allocate or report,
//! and the caller takes the whole pipeline, which leaves behind what the shortcut needs next time.

use alloc::vec::Vec;
use core::ptr::NonNull;

use super::table::MAX_ROWS;
use super::{Location, Storage, TableId};
use crate::entity::Entity;
use crate::error::Result;
use crate::types::TypeIndex;

impl Storage {
    /// Where a component of an entity is.
    ///
    /// # Safety
    /// As for [`try_add`](Self::try_add).
    #[inline(always)]
    pub unsafe fn find<T>(&self, entity: Entity, id: TypeIndex, sparse: bool) -> Option<NonNull<T>> {
        let (base, row) = if sparse {
            let set = self.entities.locate(entity).and(self.set(id))?;
            (set.base(), set.position(entity)?)
        } else {
            let bases = &self.stores.get(id.index())?.bases;
            let at = self.entities.locate_below(entity, bases.len())?;
            (*bases.get(at.table.index())?, at.row)
        };
        // SAFETY: the row is inside the column, whose type the caller names.
        NonNull::new(base).map(|base| unsafe { base.cast::<T>().add(row) })
    }

    /// Returns the value that was replaced, or gives `value` back.
    ///
    /// # Safety
    /// `id` is the number of `T`, and `sparse` says how it is stored.
    #[inline(always)]
    pub unsafe fn try_add<T>(
        &mut self,
        entity: Entity,
        id: TypeIndex,
        sparse: bool,
        value: T,
    ) -> Result<Option<T>, T> {
        let (Some(at), Some(store)) = (self.entities.locate(entity), self.stores.get_mut(id.index())) else {
            return Err(value);
        };
        if !store.plain {
            return Err(value);
        }
        // SAFETY: the cells are of type `T`. One is replaced only where it is live, and a new row
        // is taken only where there is room, and is written at once.
        unsafe {
            if sparse {
                let Some(set) = &mut store.set else { return Err(value) };
                let base = set.base().cast::<T>();
                match set.position(entity) {
                    Some(row) => return Ok(Some(base.add(row).replace(value))),
                    None if set.dense.spare() == 0 => return Err(value),
                    None => base.add(set.push(entity)).write(value),
                }
                return Ok(None);
            }
            if let Some(base) = store.bases.get(at.table.index()).filter(|base| !base.is_null()) {
                return Ok(Some(base.cast::<T>().add(at.row).replace(value)));
            }
            match store.edges.get(at.table.index()) {
                Some(&Some(to)) if self.tables[to.index()].spare() > 0 => {
                    let base = store.bases[to.index()].cast::<T>();
                    base.add(self.move_row::<true>(entity, at, to)).write(value);
                    Ok(None)
                }
                _ => Err(value),
            }
        }
    }

    /// # Safety
    /// As for [`try_add`](Self::try_add).
    #[inline(always)]
    pub unsafe fn try_remove<T>(&mut self, entity: Entity, id: TypeIndex, sparse: bool) -> Option<T> {
        let at = self.entities.locate(entity)?;
        let store = self.stores.get_mut(id.index()).filter(|store| store.plain)?;
        // SAFETY: the cells are of type `T`, and the value is read just before its row goes. A
        // plain component has no ticks to move with it.
        unsafe {
            if sparse {
                let set = store.set.as_mut()?;
                let (base, row) = (set.base().cast::<T>(), set.position(entity)?);
                let last = set.dense.entities.pop()?;
                let value = base.add(row).read();
                let moved = set.dense.entities.get_mut(row).map(|hole| {
                    *hole = last;
                    last
                });
                base.add(row).copy_from(base.add(set.dense.len()), 1);
                set.forget(entity, moved, row);
                return Some(value);
            }
            let base = store.bases.get(at.table.index()).filter(|base| !base.is_null())?.cast::<T>();
            let to =
                (*store.edges.get(at.table.index())?).filter(|to| self.tables[to.index()].spare() > 0)?;
            let value = base.add(at.row).read();
            self.move_row::<false>(entity, at, to);
            Some(value)
        }
    }

    #[inline]
    pub fn try_kill(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate(entity) else { return false };
        let in_a_set =
            |stored: &&super::Stored| self.set(stored.id).is_some_and(|set| set.position(entity).is_some());
        if !self.tables[at.table.index()].trivial || self.sparse.iter().any(in_a_set) {
            return false;
        }
        // SAFETY: the row is live, and needs no dropping. A trivial table has no ticks.
        unsafe { self.close_gap(at) };
        self.entities.vacate(entity);
        self.entities.release(entity);
        true
    }

    /// Makes an entity in a spare row of `table`, under a committed id or a new one.
    ///
    /// # Safety
    /// The caller initialises every column of the row at once.
    #[inline(always)]
    pub unsafe fn try_spawn(
        &mut self,
        table: TableId,
        id: Option<Entity>,
    ) -> Option<(Entity, Batch<'_>, usize)> {
        let rows = self.tables.get_mut(table.index()).filter(|table| table.spare() > 0)?;
        let at = Location { table, row: rows.len() };
        let entity = match id {
            Some(id) if !self.entities.is_vacant(id) => return None,
            Some(id) => {
                self.entities.occupy(id, at);
                id
            }
            None => self.entities.allocate(at)?,
        };
        rows.entities.push(entity);
        Some((entity, Batch(rows), at.row))
    }

    /// The rows of `table` past its end, for writing values that [`adopt`](Self::adopt) makes real.
    /// The first `written` of them are kept, and there is room for at least one more.
    pub fn batch(&mut self, table: TableId, written: usize, expected: usize) -> Result<Batch<'_>> {
        let rows = &mut self.tables[table.index()];
        // A size hint may be a lie, so only the need for one row can be an error.
        let hinted = written.saturating_add(expected).min(MAX_ROWS + 1);
        if rows.spare() < hinted {
            _ = rows.grow_keeping(hinted, written);
        }
        let grown = if rows.spare() > written { Ok(()) } else { rows.grow_keeping(written + 1, written) };
        self.refresh_bases(table);
        grown.map(|()| Batch(&self.tables[table.index()]))
    }

    /// Turns `count` written rows past the end of `table` into entities.
    ///
    /// # Safety
    /// Every column of those rows is initialised.
    pub unsafe fn adopt(&mut self, table: TableId, count: usize) -> Result<Vec<Entity>> {
        self.entities.reserve(count)?;
        let rows = &mut self.tables[table.index()];
        let row = rows.len();
        self.entities.allocate_run(Location { table, row }, count, &mut rows.entities);
        Ok(rows.entities[row..].to_vec())
    }

    /// Drops `count` written rows past the end of `table`.
    ///
    /// # Safety
    /// Every column of those rows is initialised, and is not used again.
    pub unsafe fn discard(&mut self, table: TableId, count: usize) {
        let rows = &self.tables[table.index()];
        // SAFETY: the caller's promise.
        unsafe { rows.drop_rows(rows.len(), count) }
    }
}

/// A table whose new rows are being written.
#[derive(Clone, Copy)]
pub struct Batch<'a>(&'a super::Table);

impl Batch<'_> {
    /// The rows past the end that have room.
    #[inline(always)]
    pub fn spare_rows(self) -> core::ops::Range<usize> {
        self.0.len()..self.0.capacity
    }

    /// # Safety
    /// The table has a column at this position.
    #[inline(always)]
    pub unsafe fn base(self, column: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        unsafe { self.0.columns.get_unchecked(column) }.data.as_ptr()
    }
}
