//! Structural changes to erased values: the *move* step of the manager's pipeline.
//!
//! Each change is preceded by a `reserve_for_…` call, which may fail and changes nothing visible. The
//! change itself cannot fail and runs no user code: what it displaces goes into a list, for the
//! caller to drop once everything is consistent.

use core::ops::Range;

use super::table::Column;
use super::{ChangeTick, Flags, Location, Storage, TableId};
use crate::entity::Entity;
use crate::erased::{ValueList, copy_value};
use crate::error::Result;
use crate::support::prefetch;
use crate::types::{ComponentInfo, PendingComponents, TypeIndex};

const ROOM_FIRST: &str = "room is made first";

impl Storage {
    fn location(&self, entity: Entity) -> Location {
        self.entities.locate(entity).expect("the entity is checked first")
    }

    /// Makes room for `count` new entities with the registered `components`.
    pub fn reserve_for_spawn(
        &mut self,
        components: impl Iterator<Item = &'static ComponentInfo> + Clone,
        count: usize,
    ) -> Result<TableId> {
        let table = self.reserve_beside(TableId::EMPTY, components, count)?;
        self.reserve_rows(table, count)?;
        // A new entity passes through the empty table.
        self.reserve_rows(TableId::EMPTY, 1)?;
        self.entities.reserve(count)?;
        Ok(table)
    }

    pub fn reserve_for_add(
        &mut self,
        entity: Entity,
        components: impl Iterator<Item = &'static ComponentInfo> + Clone,
    ) -> Result<()> {
        let from = self.location(entity).table;
        let to = self.reserve_beside(from, components, 1)?;
        self.reserve_rows(to, usize::from(to != from))
    }

    pub fn reserve_for_remove(
        &mut self,
        entity: Entity,
        components: impl Iterator<Item = &'static ComponentInfo>,
    ) -> Result<()> {
        let from = self.location(entity).table;
        let to = self.table_beside(from, components, false)?;
        self.reserve_rows(to, usize::from(to != from))
    }

    pub(super) fn reserve_beside(
        &mut self,
        from: TableId,
        components: impl Iterator<Item = &'static ComponentInfo> + Clone,
        count: usize,
    ) -> Result<TableId> {
        for info in components.clone() {
            if let Some(set) = &mut self.stores[info.id().index()].set
                && set.dense.spare() < count
            {
                set.dense.grow(count)?;
            }
        }
        self.table_beside(from, components, true)
    }

    /// Makes an entity with no components, under a committed id or a new one.
    pub fn create(&mut self, id: Option<Entity>) -> Entity {
        let table = &mut self.tables[TableId::EMPTY.index()];
        assert!(table.spare() > 0, "{ROOM_FIRST}");
        let at = Location { table: TableId::EMPTY, row: table.len() };
        let entity = self.entities.occupy_or_allocate(id, at).expect(ROOM_FIRST);
        table.entities_mut().push(entity);
        entity
    }

    /// Moves the values of `incoming` onto an entity, and those that they replace into `displaced`.
    pub fn add(
        &mut self,
        entity: Entity,
        PendingComponents(incoming): &mut PendingComponents,
        displaced: &mut ValueList<()>,
        now: ChangeTick,
    ) {
        for (index, info) in incoming.tags().enumerate() {
            assert!(
                incoming.get(index).is_some_and(|value| value.vtable().type_id() == info.vtable.type_id())
            );
            assert!(incoming.tags().take(index).all(|other| other.id() != info.id()));
            assert!(self.set(info.id()).is_none_or(|set| set.dense.spare() > 0), "{ROOM_FIRST}");
        }
        let from = self.location(entity);
        let to = self.table_beside(from.table, incoming.tags().copied(), true).expect(ROOM_FIRST);
        assert!(to == from.table || self.tables[to.index()].spare() > 0, "{ROOM_FIRST}");
        let mut row = from.row;
        if to != from.table {
            // SAFETY: there is room, and every column that `to` adds has a value in `incoming`,
            // which the loop below writes.
            row = unsafe { self.move_row::<true>(entity, from, to) };
        }

        for index in 0..incoming.len() {
            let id = incoming.tag(index).id();
            let in_table = self.table_has(from.table, id);
            self.stores[id.index()].touch(to, incoming.tag(index).is_sparse());
            let (column, row, replaces) = match &mut self.stores[id.index()].set {
                Some(set) => {
                    let old = set.position(entity);
                    // SAFETY: there is a spare row, which is written below.
                    let row = old.unwrap_or_else(|| unsafe { set.push(entity) });
                    (&set.dense.columns[0], row, old.is_some())
                }
                None => {
                    let table = &self.tables[to.index()];
                    (&table.columns[table.position(id).expect("`to` has it")], row, in_table)
                }
            };
            let (value, _) = incoming.take_raw(index).expect("checked above");
            // SAFETY: the types were checked. The cell is live if it is replaced, and else new.
            unsafe {
                if replaces {
                    displace(column, row, displaced);
                }
                copy_value(value, column.at(row), column.size);
            }
            if let Some(changes) = &column.changes {
                changes.changed.set(row, now);
                if !replaces {
                    changes.added.set(row, now);
                }
            }
        }
    }

    /// Moves those of `components` that the entity has into `displaced`.
    pub fn remove(
        &mut self,
        entity: Entity,
        components: impl Iterator<Item = &'static ComponentInfo> + Clone,
        displaced: &mut ValueList<()>,
    ) {
        let from = self.location(entity);
        let to = self.table_beside(from.table, components.clone(), false).expect(ROOM_FIRST);
        if to != from.table {
            assert!(self.tables[to.index()].spare() > 0, "{ROOM_FIRST}");
            for column in self.tables[from.table.index()].columns.iter().filter(|c| !self.table_has(to, c.id))
            {
                // SAFETY: the row is live, and the move below leaves this value behind.
                unsafe { displace(column, from.row, displaced) };
            }
            // SAFETY: there is room, and what `to` lacks has been moved out.
            unsafe { self.move_row::<false>(entity, from, to) };
        }
        components.for_each(|info| self.remove_sparse(entity, info.id(), displaced));
    }

    fn remove_sparse(&mut self, entity: Entity, id: TypeIndex, displaced: &mut ValueList<()>) {
        if let Some(set) = &mut self.stores[id.index()].set
            && let Some(row) = set.position(entity)
        {
            // SAFETY: it is the entity's row, and its value is moved out first.
            unsafe {
                displace(&set.dense.columns[0], row, displaced);
                set.close_gap(entity, row);
            }
        }
    }

    /// Ends an entity. Its values that need dropping go into `displaced`.
    pub fn kill(&mut self, entity: Entity, displaced: &mut ValueList<()>) {
        self.vacate(entity, displaced);
        self.entities.release(entity);
    }

    /// Undoes the latest `create` and `add`, which began when there were `slots` slots.
    pub fn unspawn(&mut self, entity: Entity, slots: usize, displaced: &mut ValueList<()>) {
        self.vacate(entity, displaced);
        self.entities.take_back(entity, slots);
    }

    fn vacate(&mut self, entity: Entity, displaced: &mut ValueList<()>) {
        let at = self.location(entity);
        let table = &self.tables[at.table.index()];
        if table.flags.intersects(Flags::DROPS | Flags::TRACKED) {
            table.close_tick_gap(at.row);
            for column in table.columns.iter().filter(|column| column.info.vtable.needs_drop()) {
                // SAFETY: the row is live, and is removed below.
                unsafe { displace(column, at.row, displaced) };
            }
        }
        // SAFETY: the row is live, and what is left in it needs no dropping.
        unsafe { self.close_gap(at) };
        for index in 0..self.sparse.len() {
            self.remove_sparse(entity, self.sparse[index].id(), displaced);
        }
        self.entities.vacate(entity);
    }

    /// # Safety
    /// As for [`Table::close_gap`](super::Table::close_gap), on the table of `at`.
    #[inline(always)]
    pub(super) unsafe fn close_gap(&mut self, at: Location) {
        // SAFETY: a location names a table that exists and a row in it, whose values are given up.
        if let Some(moved) = unsafe { self.tables.get_unchecked_mut(at.table.index()).close_gap(at.row) } {
            self.entities.relocate(moved, at);
        }
    }

    /// Moves an entity and the values that both tables hold, and returns its new row.
    ///
    /// # Safety
    /// The entity is at `from`, and `to` is another table, with a spare row. If `GROWS`, `to` has
    /// every column of `from`, and the caller initialises the others at once. If not, `from` has
    /// every column of `to`, and the caller has moved the values out of the others.
    pub(super) unsafe fn move_row<const GROWS: bool>(
        &mut self,
        entity: Entity,
        from: Location,
        to: TableId,
    ) -> usize {
        // SAFETY: the tables exist and differ.
        let [source, target] =
            unsafe { self.tables.get_disjoint_unchecked_mut([from.table.index(), to.index()]) };
        let (row, last) = (target.len(), source.len() - 1);
        // Both are in name order, so one pass pairs them up.
        let Range { start: mut twin, end } = target.columns.as_ptr_range();
        for old in &source.columns {
            // SAFETY: `twin` stays among the target's columns: if `GROWS`, that of `old` is still ahead. Twins are
            // of one type. The entity's row and the last are live, and `row` is spare.
            unsafe {
                while GROWS && (*twin).id != old.id {
                    twin = twin.add(1);
                }
                if GROWS || twin != end && (*twin).id == old.id {
                    old.move_to(from.row, last, &*twin, row);
                    twin = twin.add(1);
                } else {
                    old.refill(from.row, last);
                }
            }
        }
        target.entities_mut().push(entity);
        let ids = source.entities_mut();
        ids.swap_remove(from.row);
        let moved = ids.get(from.row).copied();
        self.entities.relocate(entity, Location { table: to, row });
        if let Some(moved) = moved {
            self.entities.relocate(moved, from);
        }
        row
    }

    /// Starts to load the values of a live entity, which is about to move or die.
    #[inline]
    pub fn prefetch_row(&self, entity: Entity) {
        let Some(at) = self.entities.locate(entity) else { return };
        let table = &self.tables[at.table.index()];
        prefetch(table.entities().as_ptr().wrapping_add(at.row).cast());
        for column in &table.columns {
            prefetch(column.at(at.row));
            column.changes.as_ref().inspect(|changes| changes.prefetch(at.row));
        }
    }

    /// Puts a sparse set into the order of `entities`. Returns `false`, having changed nothing,
    /// unless they are exactly its entities. All of its rows then count as added at `now`.
    #[cfg(feature = "serde")]
    pub fn reorder_set(&mut self, id: TypeIndex, entities: &[Entity], now: ChangeTick) -> bool {
        let Some(set) = self.set(id) else { return entities.is_empty() };
        let (mut wanted, mut held) = (entities.to_vec(), set.dense.entities().to_vec());
        wanted.sort_unstable();
        held.sort_unstable();
        let Some(set) = self.stores[id.index()].set.as_mut().filter(|_| wanted == held) else { return false };
        for (row, entity) in entities.iter().enumerate() {
            let old = set.rows[entity.index() as usize] as usize;
            if old != row {
                let column = &set.dense.columns[0];
                // SAFETY: `row` and `old` are distinct live rows of one column.
                unsafe { core::ptr::swap_nonoverlapping(column.at(row), column.at(old), column.size) };
                set.dense.entities_mut().swap(row, old);
                set.rows[set.dense.entities()[old].index() as usize] = old as u32;
                set.rows[entity.index() as usize] = row as u32;
            }
            if let Some(changes) = set.changes() {
                changes.added.set(row, now);
                changes.changed.set(row, now);
            }
        }
        true
    }
}

/// # Safety
/// The row is live, and its value is not used again.
#[inline]
unsafe fn displace(column: &Column, row: usize, displaced: &mut ValueList<()>) {
    // SAFETY: the row holds a value of the column's type, which the caller gives up.
    unsafe { displaced.push_raw(column.at(row), &column.info.vtable, ()) }
}
