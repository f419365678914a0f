//! Tuples of parameters, all of which must match.
//!
//! The conflict analysis has shown that the elements of a tuple do not conflict with each other, so
//! what a method may do for the tuple it may do for each element.
#![allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "the empty tuple")]

use core::ops::Range;

use super::kernel::Kernel;
use super::{
    ColumnVisitor, ColumnsOf, CursorOf, EntityRow, Fetch, FetchedOf, OncePerRun, Param, QueryData,
    QueryFilter, ReadOnlyData, RunContext, SliceData, SystemParam,
};
use crate::access::Access;
use crate::manager::EntityManager;
use crate::support::InstructionSet;

/// `()`, once for each element.
macro_rules! unit {
    ($P:ident) => {
        ()
    };
}

macro_rules! tuple_param {
    ($($P:ident $n:tt),*) => {
        // SAFETY: it names the access of each element.
        unsafe impl<$($P: Param),*> Param for ($($P,)*) {
            const ACCESS: &'static Access = &Access::All(&[$($P::ACCESS),*]);
            type Item<'w> = ($($P::Item<'w>,)*);
            type Declared<'w> = ($($P::Declared<'w>,)*);
            type Rows = ($($P::Rows,)*);
            type Once = ($($P::Once,)*);

            #[inline(always)]
            fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
                ($($P::declare(item.$n),)*)
            }

            #[inline(always)]
            unsafe fn needed_columns(cx: &RunContext, fetched: &FetchedOf<Self>) -> ColumnsOf<Self> {
                // SAFETY: `needed_columns` is called while the run is under way.
                unsafe { ($($P::needed_columns(cx, &fetched.$n),)*) }
            }

            #[inline(always)]
            unsafe fn join<'w>(
                cx: &RunContext,
                cursor: &CursorOf<Self>,
                offset: usize,
                fetched: &FetchedOf<Self>,
            ) -> Self::Item<'w> {
                // SAFETY: the row matches each element, and no two elements conflict.
                unsafe { ($($P::join(cx, &cursor.$n, offset, &fetched.$n),)*) }
            }
        }

        // SAFETY: it touches what its elements do, and matches where all of them do.
        unsafe impl<$($P: Fetch),*> Fetch for ($($P,)*) {
            const MARKS: bool = false $(|| $P::MARKS)*;
            const IS_GROUP: bool = true;
            const SLICE_COUNT: usize = 0 $(+ $P::SLICE_COUNT)*;
            const PLAIN_USES: u8 = 0 $(| $P::PLAIN_USES)*;
            type Columns = ($($P::Columns,)*);
            type Cursor = ($($P::Cursor,)*);
            type Slices<'w> = ($($P::Slices<'w>,)*);

            #[inline(always)]
            unsafe fn columns(cx: &RunContext) -> Self::Columns {
                // SAFETY: `columns` is called while the run is under way.
                unsafe { ($($P::columns(cx),)*) }
            }

            #[inline(always)]
            unsafe fn cursor(cx: &RunContext, columns: &Self::Columns, at: EntityRow) -> Option<Self::Cursor> {
                // SAFETY: each element gets its own columns, and its access is part of the tuple's.
                unsafe { Some(($($P::cursor(cx, &columns.$n, at)?,)*)) }
            }

            #[inline(always)]
            unsafe fn rows_alike(cx: &RunContext, columns: &Self::Columns, at: EntityRow, most: usize) -> usize {
                // SAFETY: each element gets its own columns, and returns from one to as many rows as it was given.
                $(let most = unsafe { $P::rows_alike(cx, &columns.$n, at, most) };)*
                most
            }

            #[inline(always)]
            unsafe fn failed_term(cx: &RunContext, columns: &Self::Columns, at: EntityRow) -> Option<&'static Access> {
                // SAFETY: each element gets its own columns, and its access is part of the tuple's.
                $(if let Some(term) = unsafe { $P::failed_term(cx, &columns.$n, at) } {
                    return Some(term);
                })*
                None
            }

            #[inline(always)]
            unsafe fn table_limit(columns: &Self::Columns) -> usize {
                // SAFETY: each element gets its own columns.
                unsafe { usize::MAX$(.min($P::table_limit(&columns.$n)))* }
            }

            #[inline(always)]
            unsafe fn announce_writes(cursor: &mut Self::Cursor, offsets: Range<usize>) {
                // SAFETY: the rows match each element, which makes items only when the tuple does.
                unsafe { $($P::announce_writes(&mut cursor.$n, offsets.clone());)* }
            }

            #[inline(always)]
            fn prefetch(cursor: &Self::Cursor) {
                $($P::prefetch(&cursor.$n);)*
            }

            #[inline(always)]
            unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w> {
                // SAFETY: the row matches each element, and no two elements conflict.
                unsafe { ($($P::item(&cursor.$n, offset),)*) }
            }

            #[inline(always)]
            unsafe fn row_cursor(
                cursor: &Self::Cursor,
                offset: usize,
                visitor: impl ColumnVisitor,
                slot: usize,
            ) -> Self::Cursor {
                let next = slot;
                $(
                    // SAFETY: each element's cursor serves the row, and its slices follow those of the one before.
                    #[allow(non_snake_case, reason = "a value is named after its type parameter")]
                    let ($P, next) = (unsafe { $P::row_cursor(&cursor.$n, offset, visitor, next) }, next + $P::SLICE_COUNT);
                )*
                ($($P,)*)
            }

            #[inline(always)]
            unsafe fn slices<'w>(cursor: Self::Cursor, len: usize) -> Self::Slices<'w> {
                // SAFETY: the rows match each element, and no two elements conflict.
                unsafe { ($($P::slices(cursor.$n, len),)*) }
            }

            #[inline(always)]
            fn cursor_from_slices(slices: Self::Slices<'_>) -> Self::Cursor {
                ($($P::cursor_from_slices(slices.$n),)*)
            }

            #[inline(always)]
            unsafe fn group_loop(
                set: InstructionSet,
                cursor: Self::Cursor,
                len: usize,
                mut body: impl FnMut(&Self::Cursor, usize),
            ) {
                // SAFETY: the conditions on the rows and the CPU are the same, and `()` borrows nothing.
                unsafe {
                    <Self as Kernel<($(unit!($P),)*)>>::run(
                        set,
                        cursor,
                        ($(unit!($P),)*),
                        len,
                        #[inline(always)]
                        move |cursor, offset, _| body(cursor, offset),
                    );
                }
            }
        }

        // SAFETY: it touches what its elements do, and has their states.
        unsafe impl<$($P: OncePerRun),*> OncePerRun for ($($P,)*) {
            type State = ($($P::State,)*);
            type Fetched = ($($P::Fetched,)*);
            type Borrowed<'w> = ($($P::Borrowed<'w>,)*);

            #[inline]
            fn init(world: &mut EntityManager) -> Self::State {
                ($($P::init(world),)*)
            }

            #[inline(always)]
            unsafe fn fetch(cx: &RunContext, state: *mut Self::State) -> Option<Self::Fetched> {
                // SAFETY: each element gets its own state, and its access is part of the tuple's.
                unsafe { Some(($($P::fetch(cx, &raw mut (*state).$n)?,)*)) }
            }

            #[inline(always)]
            unsafe fn get<'w>(cx: &RunContext, fetched: &Self::Fetched) -> Self::Item<'w> {
                // SAFETY: each element gets what it fetched, and no two elements conflict.
                unsafe { ($($P::get(cx, &fetched.$n),)*) }
            }

            #[inline(always)]
            unsafe fn borrow<'w>(fetched: Self::Fetched) -> Self::Borrowed<'w> {
                // SAFETY: each element gets what it fetched, and no two elements conflict.
                unsafe { ($($P::borrow(fetched.$n),)*) }
            }

            #[inline(always)]
            fn fetched_from_borrow(borrowed: Self::Borrowed<'_>) -> Self::Fetched {
                ($($P::fetched_from_borrow(borrowed.$n),)*)
            }
        }

        // SAFETY: each element writes only the entity's own components.
        unsafe impl<$($P: QueryData),*> QueryData for ($($P,)*) {
            type ReadOnly = ($($P::ReadOnly,)*);
            type __Twin = ($($P::__Twin,)*);
            const __TWIN_SHARES_COLUMNS: bool = true $(&& $P::__TWIN_SHARES_COLUMNS)*;
        }
        // SAFETY: no element writes.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($P: ReadOnlyData),*> ReadOnlyData for ($($P,)*) {}
        // SAFETY: the `Slices` of each element can be handed to safe code.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($P: SliceData),*> SliceData for ($($P,)*) {}
        // SAFETY: no element borrows a value.
        unsafe impl<$($P: QueryFilter),*> QueryFilter for ($($P,)*) {}
        impl<$($P: SystemParam),*> SystemParam for ($($P,)*) {}
    };
}
for_tuples!(tuple_param);
