//! Query data that writes, and how it marks a tracked component.

use core::fmt;
use core::ops::{Deref, DerefMut, Range};
use core::ptr::NonNull;
use core::slice;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::source::{Source, term};
use super::{Param, Place, QueryData, RunContext, SliceData, as_declared, plain_lane};
use crate::access::{Access, Term};
use crate::manager::EntityManager;
use crate::storage::{ChangeLog, WriteStamp};
use crate::types::Component;

/// A row of the log that a write goes into.
#[derive(Clone, Copy)]
pub struct Pen {
    log: NonNull<ChangeLog>,
    row: usize,
    marker: WriteStamp,
    /// The tick of `row`, once the log expects the rows that will be marked.
    expected: Option<NonNull<AtomicU64>>,
}

impl Pen {
    /// # Safety
    /// The run that made it is under way, and has the row.
    #[inline(always)]
    unsafe fn mark(self, offset: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.expected {
                Some(ticks) => ticks.add(offset).as_ref().store(self.marker.now.0, Relaxed),
                None => self.log.as_ref().mark(self.row + offset, self.marker),
            }
        }
    }
}

// SAFETY: it writes `T` and its log, and says so.
unsafe impl<T: Component> Param for &mut T {
    term!(Write);
    const MARKS: bool = T::__SUBJECT.tracked;
    type Cursor = (NonNull<T>, Option<Pen>);
    type Lane<'w> = &'w mut [T];
    type Item<'w> = &'w mut T;
    as_declared!();

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, source: &Source, at: Place) -> Option<Self::Cursor> {
        // SAFETY: the caller's promise.
        unsafe {
            let value = source.find(at)?;
            // Every route from a query to a `&mut` passes here, which is what keeps snapshots right.
            cx.storage().touch_column::<T>(at.table);
            if const { T::__SUBJECT.tracked } {
                let (changes, row) = source.changes::<T>(cx, at)?;
                Some((
                    value,
                    Some(Pen { log: (&changes.changed).into(), row, marker: cx.stamp, expected: None }),
                ))
            } else {
                Some((value, None))
            }
        }
    }

    #[inline(always)]
    unsafe fn table_limit(source: &Source) -> usize {
        // SAFETY: the caller's promise.
        unsafe { source.table_limit::<T>() }
    }

    #[inline(always)]
    unsafe fn expect((_, pen): &mut Self::Cursor, offsets: Range<usize>) {
        if let Some(pen) = pen {
            let rows = pen.row + offsets.start..pen.row + offsets.end;
            // SAFETY: the caller's promise.
            let ticks = unsafe { pen.log.as_ref() }.expect(rows.clone(), pen.marker.now);
            pen.expected = Some(NonNull::from(&ticks[pen.row..rows.end]).cast());
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> &'w mut T {
        // SAFETY: the caller's promise.
        unsafe {
            if const { T::__SUBJECT.tracked }
                && let Some(pen) = &cursor.1
            {
                pen.mark(offset);
            }
            &mut *cursor.0.as_ptr().add(offset)
        }
    }

    #[inline(always)]
    unsafe fn lane<'w>((values, pen): Self::Cursor, len: usize) -> &'w mut [T] {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(pen) = pen {
                pen.log.as_ref().mark_all(pen.row..pen.row + len, pen.marker.now);
            }
            slice::from_raw_parts_mut(values.as_ptr(), len)
        }
    }

    #[inline(always)]
    fn unlane(lane: &mut [T]) -> Self::Cursor {
        (NonNull::from(lane).cast(), None)
    }
}

// SAFETY: it is one borrow of the entity's own component.
unsafe impl<'a, T: Component> QueryData for &'a mut T {
    type ReadOnly = &'a T;
}
// SAFETY: its lane is a slice.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> SliceData for &mut T {}

/// A mutable borrow that marks a tracked component as changed only when it is written through.
/// A plain `&mut T` marks everything that it visits.
pub struct Mut<'w, T> {
    value: &'w mut T,
    pen: Option<Pen>,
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
        if let Some(pen) = self.pen.take() {
            // SAFETY: the run outlasts its items.
            unsafe { pen.mark(0) };
        }
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

// SAFETY: as for `&mut T`.
unsafe impl<T: Component> Param for Mut<'_, T> {
    term!(Write);
    plain_lane!();
    type Cursor = (NonNull<T>, Option<Pen>);
    type Item<'w> = Mut<'w, T>;
    as_declared!();

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, source: &Source, at: Place) -> Option<Self::Cursor> {
        // SAFETY: the caller's promise.
        unsafe { <&mut T>::cursor(cx, source, at) }
    }

    #[inline(always)]
    unsafe fn item<'w>((values, pen): &Self::Cursor, offset: usize) -> Mut<'w, T> {
        let pen = pen.filter(|_| T::__SUBJECT.tracked).map(|pen| Pen { row: pen.row + offset, ..pen });
        // SAFETY: the caller's promise.
        Mut { value: unsafe { values.add(offset).as_mut() }, pen }
    }
}

// SAFETY: as for `&mut T`.
unsafe impl<'a, T: Component> QueryData for Mut<'a, T> {
    type ReadOnly = &'a T;
}
