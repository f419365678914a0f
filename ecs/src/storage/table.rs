//! A table: the entities that have one set of components, with a column for each.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::entities::{ROW_BITS, TABLE_BITS};
use super::{ChangeTick, Changes, Flags, Version, VersionCell};
use crate::entity::Entity;
use crate::erased::{Buffer, ValueMut, ValueRef, copy_in_turn, copy_value};
use crate::error::{Error, Result};
use crate::support::drain_past_panics;
use crate::types::{ComponentInfo, TypeIndex};

pub const MAX_ROWS: usize = 1 << ROW_BITS;

/// The position of a table in its storage. It never shows in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId(pub(super) u32);

impl TableId {
    /// The table of the entities with no table component.
    pub(crate) const EMPTY: Self = Self(0);

    /// How many tables there can be at once.
    pub(super) const LIMIT: usize = 1 << TABLE_BITS;

    pub(super) fn new(index: usize) -> Option<Self> {
        (index < Self::LIMIT).then_some(Self(index as u32))
    }

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Column {
    pub data: Buffer,
    pub size: usize,
    pub id: TypeIndex,
    pub changes: Option<Box<Changes>>,
    pub info: &'static ComponentInfo,
}

impl Column {
    /// Where a row within the capacity is.
    #[inline(always)]
    pub fn at(&self, row: usize) -> *mut u8 {
        self.data.as_ptr().wrapping_add(row * self.size)
    }

    /// Moves the value of a row of `source` here, without its ticks.
    ///
    /// # Safety
    /// The columns are of one type, and the two rows are distinct and within their capacities.
    #[inline(always)]
    pub unsafe fn carry(&self, row: usize, source: &Self, source_row: usize) {
        // SAFETY: both rows are `size` bytes of their allocations, and do not overlap.
        unsafe { copy_value(source.at(source_row), self.at(row), self.size) };
    }

    /// Moves the value and the ticks of `row` to a row of `target`, and fills the gap from the row `last`.
    ///
    /// # Safety
    /// The columns are distinct and of one type, and the rows are within their capacities.
    #[inline(always)]
    pub unsafe fn move_to(&self, row: usize, last: usize, target: &Self, target_row: usize) {
        let refill = (row != last).then(|| self.at(last).cast_const());
        // SAFETY: the rows are `size` bytes of their allocations, and no two that are copied are the same.
        unsafe { copy_in_turn(self.at(row), target.at(target_row), refill, self.size) };
        if let Some(changes) = &self.changes {
            target.changes.as_ref().inspect(|target| target.carry(target_row, changes, row));
            changes.carry(row, changes, last);
        }
    }

    /// Fills a row whose value has been moved out, with the value and the ticks of the row `last`.
    ///
    /// # Safety
    /// The rows are within the capacity.
    #[inline(always)]
    pub unsafe fn refill(&self, row: usize, last: usize) {
        if row != last {
            // SAFETY: the rows are distinct, and within the capacity.
            unsafe { self.carry(row, self, last) };
            self.changes.as_ref().inspect(|changes| changes.carry(row, changes, last));
        }
    }
}

/// Rows of values. Each column, and the list of entities, has room for `capacity` rows.
pub struct Table {
    /// Changed only through [`entities_mut`](Self::entities_mut).
    entities: Vec<Entity>,
    /// The version of `entities`: of which entity is in which row.
    pub(super) version: VersionCell,
    pub(super) columns: Box<[Column]>,
    /// At most [`MAX_ROWS`]. With 32 bits a table takes 64 bytes, which makes finding one a shift.
    capacity: u32,
    /// The union of the flags of its components.
    pub(super) flags: Flags,
    /// Whether `reserve` made room in it, so that it is kept while it is empty.
    pub(super) reserved: bool,
    /// Its version at the last sweep for empty tables.
    pub(super) version_at_last_sweep: Version,
}

impl Table {
    pub(super) fn new(components: &[&'static ComponentInfo], flags: Flags) -> Self {
        let column = |&info: &&'static ComponentInfo| Column {
            data: Buffer::new(Buffer::column_layout(&info.vtable, 0).expect("no rows take no room")),
            size: info.vtable.layout().size(),
            id: info.id(),
            changes: info.is_tracked().then(Box::default),
            info,
        };
        Self {
            entities: Vec::new(),
            columns: components.iter().map(column).collect(),
            capacity: 0,
            version: VersionCell::default(),
            flags,
            reserved: false,
            version_at_last_sweep: Version::NONE,
        }
    }

    /// What holds the place of a table that was freed.
    pub(super) fn vacant() -> Self {
        Self::new(&[], Flags::NONE)
    }

    /// The list of entities, for a change of rows.
    #[inline(always)]
    pub(super) fn entities_mut(&mut self) -> &mut Vec<Entity> {
        self.version.touch();
        &mut self.entities
    }

    /// Whether its entities are disabled.
    #[inline(always)]
    pub(crate) fn is_disabled(&self) -> bool {
        self.flags.intersects(Flags::DISABLED)
    }

    /// Changes whenever a row is added, removed or moved.
    #[inline]
    pub(crate) fn rows_version(&self) -> Version {
        self.version.get()
    }

    /// Replaces the contents of `signature` with its sorted type indexes.
    pub(super) fn write_signature(&self, signature: &mut Vec<TypeIndex>) {
        signature.clear();
        signature.extend(self.columns.iter().map(|column| column.id));
        signature.sort_unstable();
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline(always)]
    pub(crate) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    #[inline(always)]
    pub(crate) fn capacity(&self) -> usize {
        self.capacity as usize
    }

    #[inline(always)]
    pub(super) fn spare(&self) -> usize {
        self.capacity() - self.len()
    }

    /// Its components in name order, which is the order of its columns.
    pub(crate) fn components(&self) -> impl ExactSizeIterator<Item = &'static ComponentInfo> + Clone {
        self.columns.iter().map(|column| column.info)
    }

    pub(super) fn bases(&self) -> impl Iterator<Item = (TypeIndex, *mut u8)> {
        self.columns.iter().map(|column| (column.id, column.data.as_ptr()))
    }

    /// Iteration order: by the names of the components, whenever the tables were made.
    pub(crate) fn order(&self, other: &Self) -> Ordering {
        let differing =
            self.components().zip(other.components()).map(|(a, b)| a.order(b)).find(|o| o.is_ne());
        differing.unwrap_or(self.columns.len().cmp(&other.columns.len()))
    }

    #[inline]
    pub(crate) fn position(&self, id: TypeIndex) -> Option<usize> {
        self.columns.iter().position(|column| column.id == id)
    }

    #[inline]
    pub(super) fn column(&self, id: TypeIndex) -> Option<&Column> {
        self.columns.iter().find(|column| column.id == id)
    }

    #[inline]
    pub(crate) fn changes(&self, id: TypeIndex) -> Option<&Changes> {
        self.column(id)?.changes.as_deref()
    }

    #[inline]
    pub(crate) fn value(&self, column: usize, row: usize) -> ValueRef<'_> {
        assert!(row < self.len());
        let column = &self.columns[column];
        // SAFETY: every row below `len` is initialised.
        unsafe { ValueRef::new(column.at(row), &column.info.vtable) }
    }

    /// Borrows a value, and marks it as changed.
    ///
    /// # Safety
    /// Nothing else uses the value while the result lives.
    pub(super) unsafe fn value_mut(&self, column: usize, row: usize, now: ChangeTick) -> ValueMut<'_> {
        assert!(row < self.len());
        let column = &self.columns[column];
        if let Some(changes) = &column.changes {
            changes.changed.set(row, now);
        }
        // SAFETY: the row is below `len`, so it is initialised, and nothing else uses it.
        unsafe { ValueMut::new(column.at(row), &column.info.vtable) }
    }

    /// Makes room for `additional` more rows. The columns move.
    pub(super) fn grow(&mut self, additional: usize) -> Result<()> {
        self.grow_keeping(additional, 0)
    }

    /// The same, keeping the bytes of `written` rows past the end.
    #[cold]
    pub(super) fn grow_keeping(&mut self, additional: usize, written: usize) -> Result<()> {
        let needed = self.len().saturating_add(additional);
        if needed > MAX_ROWS {
            return Err(Error::Capacity { what: "more than 67,108,864 entities in one table" });
        }
        self.set_capacity(needed.max(2 * self.capacity()).clamp(4, MAX_ROWS), written)
            .or_else(|| self.set_capacity(needed, written))
            .ok_or(Error::Capacity { what: "that many entities in memory" })
    }

    pub(super) fn shrink_to_fit(&mut self) {
        if self.spare() != 0 && self.set_capacity(self.len(), 0).is_some() {
            self.entities.shrink_to_fit();
        }
    }

    /// Changes nothing if memory is refused.
    fn set_capacity(&mut self, capacity: usize, written: usize) -> Option<()> {
        let len = self.len();
        let buffer = |column: &Column| Buffer::try_new(Buffer::column_layout(&column.info.vtable, capacity)?);
        let buffers = self.columns.iter().map(buffer).collect::<Option<Vec<_>>>()?;
        self.entities.try_reserve_exact(capacity - len).ok()?;
        for (column, buffer) in self.columns.iter_mut().zip(buffers) {
            column.data.move_to(buffer, (len + written) * column.size);
            if let Some(changes) = &mut column.changes {
                changes.resize(capacity);
            }
        }
        self.capacity = capacity as u32;
        Some(())
    }

    /// Gives `row` the ticks of the last row, which is about to take its place.
    #[inline(always)]
    pub(super) fn close_tick_gap(&self, row: usize) {
        #[cold]
        fn carry(table: &Table, row: usize) {
            for changes in table.columns.iter().filter_map(|column| column.changes.as_deref()) {
                changes.carry(row, changes, table.len() - 1);
            }
        }
        if self.flags.intersects(Flags::TRACKED) {
            carry(self, row);
        }
    }

    /// Fills a row with the last one, and returns the entity that moved, if one did. The ticks are
    /// left to [`close_tick_gap`](Self::close_tick_gap).
    ///
    /// # Safety
    /// `row` is below `len`. Its values have been moved out, or they leak.
    #[inline(always)]
    pub(super) unsafe fn close_gap(&mut self, row: usize) -> Option<Entity> {
        let moved = self.entities_mut().pop()?;
        let last = self.len();
        *self.entities.get_mut(row)? = moved;
        for column in &self.columns {
            // SAFETY: `row` is below `last`, which was a row.
            unsafe { column.carry(row, column, last) };
        }
        Some(moved)
    }

    /// # Safety
    /// The `count` rows from `start` are initialised, and are not used again.
    pub(super) unsafe fn drop_rows(&self, start: usize, count: usize) {
        drain_past_panics(&mut (self.columns.iter(), start, count), |(columns, start, count)| {
            let Some(column) = columns.next() else { return false };
            // SAFETY: the rows are initialised and given up, and each column comes once.
            unsafe { column.info.vtable.drop(column.at(*start), *count) };
            true
        });
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        // SAFETY: the rows below `len` are initialised, and the table is going away.
        unsafe { self.drop_rows(0, self.len()) }
    }
}
