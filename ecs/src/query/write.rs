//! Query data that writes, and how it marks a tracked component.

use core::fmt;
use core::ops::{Deref, DerefMut, Range};
use core::ptr::NonNull;
use core::slice;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::columns::{ComponentColumns, component_columns};
use super::{
    ColumnVisitor, EntityRow, Fetch, Param, QueryData, RunContext, SliceData, no_slices, param_items, tile,
};
use crate::access::{Access, Term};
use crate::storage::{ChangeLog, ChangeTick, WriteStamp};
use crate::support::prefetch;
use crate::types::Component;

/// Marks a row of a change log, or one after it, as written.
#[derive(Clone, Copy)]
pub struct ChangeMarker {
    /// `None` if there is nothing to mark.
    log: Option<NonNull<ChangeLog>>,
    row: usize,
    stamp: WriteStamp,
    /// The tick of `row`, once the rows that may be marked have been announced to the log.
    announced: Option<NonNull<AtomicU64>>,
}

impl ChangeMarker {
    const NONE: Self = Self {
        log: None,
        row: 0,
        stamp: WriteStamp { now: ChangeTick::NEVER, shared: false },
        announced: None,
    };

    /// The marker of the row `offset` after its own. No writes have been announced.
    #[inline(always)]
    fn after(self, offset: usize) -> Self {
        Self { row: self.row + offset, ..self }
    }

    /// # Safety
    /// The run that made it is under way, and has the row.
    #[inline(always)]
    unsafe fn mark(self, offset: usize) {
        // SAFETY: the log outlives the run, and has a tick for each row of its column.
        unsafe {
            match (self.announced, self.log) {
                (Some(ticks), _) => ticks.add(offset).as_ref().store(self.stamp.now.0, Relaxed),
                (None, Some(log)) => log.as_ref().mark(self.row + offset, self.stamp),
                (None, None) => {}
            }
        }
    }
}

/// A cursor through which the entity's `T`, and those of the rows after it, can be written. Every
/// write of a query or system to a component starts here.
///
/// # Safety
/// `columns` are those of `T`, and they and `at` come from the run of `cx`, which may write `T`.
#[inline(always)]
unsafe fn write_cursor<T: Component>(
    cx: &RunContext,
    columns: ComponentColumns,
    at: EntityRow,
) -> Option<(NonNull<T>, ChangeMarker)> {
    // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
    unsafe {
        let value = columns.find_mut(at)?;
        if const { T::__SUBJECT.tracked } {
            let (changes, row) = columns.changes::<T>(cx, at)?;
            Some((
                value,
                ChangeMarker { log: Some((&changes.changed).into()), row, stamp: cx.stamp, announced: None },
            ))
        } else {
            Some((value, ChangeMarker::NONE))
        }
    }
}

// SAFETY: its access is that of its impl of `Fetch`.
unsafe impl<T: Component> Param for &mut T {
    const ACCESS: &'static Access = &Access::Term(Term::Write, T::__SUBJECT);
    type Item<'w> = &'w mut T;
    param_items!(declared_as_item);
    param_items!(per_row);
}

// SAFETY: it writes `T` and its log, and says so.
unsafe impl<T: Component> Fetch for &mut T {
    component_columns!();
    const SLICE_COUNT: usize = 1;
    const PLAIN_USES: u8 = if T::__INFO.lanes == 0 { 0 } else { tile::WRITES_PLAIN };
    const MARKS: bool = T::__SUBJECT.tracked;
    type Cursor = (NonNull<T>, ChangeMarker);
    type Slices<'w> = &'w mut [T];

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, columns: &ComponentColumns, at: EntityRow) -> Option<Self::Cursor> {
        // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
        unsafe { write_cursor(cx, *columns, at) }
    }

    #[inline(always)]
    unsafe fn failed_term(
        _: &RunContext,
        columns: &ComponentColumns,
        at: EntityRow,
    ) -> Option<&'static Access> {
        // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
        unsafe { columns.find::<T>(at) }.is_none().then_some(Self::ACCESS)
    }

    #[inline(always)]
    unsafe fn table_limit(columns: &ComponentColumns) -> usize {
        // SAFETY: `columns` are those of `T`.
        unsafe { columns.table_limit::<T>() }
    }

    #[inline(always)]
    unsafe fn announce_writes((_, marker): &mut Self::Cursor, offsets: Range<usize>) {
        if let Some(log) = marker.log {
            let rows = marker.row + offsets.start..marker.row + offsets.end;
            // SAFETY: the cursor's run is under way, and the log outlives it.
            let ticks = unsafe { log.as_ref() }.expect(rows.clone(), marker.stamp.now);
            marker.announced = Some(NonNull::from(&ticks[marker.row..rows.end]).cast());
        }
    }

    #[inline(always)]
    fn prefetch((value, _): &Self::Cursor) {
        prefetch(value.as_ptr().cast());
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> &'w mut T {
        // SAFETY: the row is in the column, and nothing else borrows it during `'w`.
        unsafe {
            if const { T::__SUBJECT.tracked } {
                cursor.1.mark(offset);
            }
            &mut *cursor.0.as_ptr().add(offset)
        }
    }

    #[inline(always)]
    unsafe fn row_cursor(
        (value, marker): &Self::Cursor,
        offset: usize,
        visitor: impl ColumnVisitor,
        slot: usize,
    ) -> Self::Cursor {
        let marker = if const { T::__SUBJECT.tracked } { marker.after(offset) } else { ChangeMarker::NONE };
        // SAFETY: the row is in the column, which is the one slice of this type.
        (unsafe { tile::visit(visitor, slot, value.add(offset), true) }, marker)
    }

    #[inline(always)]
    unsafe fn slices<'w>((values, marker): Self::Cursor, len: usize) -> &'w mut [T] {
        // SAFETY: the rows are in the column and its log, and nothing else borrows them during `'w`.
        unsafe {
            if const { T::__SUBJECT.tracked }
                && let Some(log) = marker.log
            {
                log.as_ref().mark_all(marker.row..marker.row + len, marker.stamp.now);
            }
            slice::from_raw_parts_mut(values.as_ptr(), len)
        }
    }

    #[inline(always)]
    fn cursor_from_slices(slice: &mut [T]) -> Self::Cursor {
        (NonNull::from(slice).cast(), ChangeMarker::NONE)
    }
}

// SAFETY: it is one borrow of the entity's own component.
unsafe impl<'a, T: Component> QueryData for &'a mut T {
    type ReadOnly = &'a T;
    type __Twin = &'a T;
}
// SAFETY: its `Slices` is a plain slice.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> SliceData for &mut T {}

/// A mutable borrow that marks a tracked component as changed only when it is written through.
/// A plain `&mut T` marks everything that it visits.
pub struct Mut<'w, T> {
    value: &'w mut T,
    marker: ChangeMarker,
}

impl<'w, T> Mut<'w, T> {
    /// Marks it, and gives the plain borrow.
    #[must_use]
    pub fn into_inner(mut self) -> &'w mut T {
        self.deref_mut();
        self.value
    }

    /// Writes `value`, and marks the component, only if it differs. Returns whether it did.
    #[doc(alias = "set_if_neq")]
    pub fn set_if_different(&mut self, value: T) -> bool
    where
        T: PartialEq,
    {
        (*self.value != value).then(|| **self = value).is_some()
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        if self.marker.log.is_some() {
            let marker = core::mem::replace(&mut self.marker, ChangeMarker::NONE);
            // SAFETY: the run outlasts its items.
            unsafe { marker.mark(0) };
        }
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

// SAFETY: its access is that of its impl of `Fetch`.
unsafe impl<T: Component> Param for Mut<'_, T> {
    const ACCESS: &'static Access = &Access::Term(Term::Write, T::__SUBJECT);
    type Item<'w> = Mut<'w, T>;
    param_items!(declared_as_item);
    param_items!(per_row);
}

// SAFETY: it writes `T` and its log, and says so.
unsafe impl<T: Component> Fetch for Mut<'_, T> {
    component_columns!();
    no_slices!();
    type Cursor = (NonNull<T>, ChangeMarker);

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, columns: &ComponentColumns, at: EntityRow) -> Option<Self::Cursor> {
        // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
        unsafe { write_cursor(cx, *columns, at) }
    }

    #[inline(always)]
    unsafe fn failed_term(
        _: &RunContext,
        columns: &ComponentColumns,
        at: EntityRow,
    ) -> Option<&'static Access> {
        // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
        unsafe { columns.find::<T>(at) }.is_none().then_some(Self::ACCESS)
    }

    #[inline(always)]
    unsafe fn table_limit(columns: &ComponentColumns) -> usize {
        // SAFETY: `columns` are those of `T`.
        unsafe { columns.table_limit::<T>() }
    }

    #[inline(always)]
    fn prefetch((value, _): &Self::Cursor) {
        prefetch(value.as_ptr().cast());
    }

    #[inline(always)]
    unsafe fn row_cursor(
        (value, marker): &Self::Cursor,
        offset: usize,
        _: impl ColumnVisitor,
        _: usize,
    ) -> Self::Cursor {
        // SAFETY: the row is in the column.
        (unsafe { value.add(offset) }, marker.after(offset))
    }

    #[inline(always)]
    unsafe fn item<'w>((values, marker): &Self::Cursor, offset: usize) -> Mut<'w, T> {
        let marker = if const { T::__SUBJECT.tracked } { marker.after(offset) } else { ChangeMarker::NONE };
        // SAFETY: the row is in the column, and nothing else borrows it during `'w`.
        Mut { value: unsafe { values.add(offset).as_mut() }, marker }
    }
}

// SAFETY: it is one borrow of the entity's own component.
unsafe impl<'a, T: Component> QueryData for Mut<'a, T> {
    type ReadOnly = &'a T;
    type __Twin = &'a T;
}
