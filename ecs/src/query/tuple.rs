//! Tuples of parameters, all of which must match.
#![allow(non_snake_case, reason = "a value is named after its type parameter")]
#![allow(unused_variables, unused_unsafe, clippy::unused_unit, reason = "the empty tuple")]

use core::ops::Range;

use super::kernel::kernel;
use super::{Param, Place, QueryData, QueryFilter, ReadOnlyData, RunContext, SliceData};
use crate::access::Access;
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::support::InstructionSet;

macro_rules! tuple_param {
    ($($P:ident $n:tt),*) => {
        // SAFETY: it touches what its elements do, and names them all.
        unsafe impl<$($P: Param),*> Param for ($($P,)*) {
            const ACCESS: &'static Access = &Access::All(&[$($P::ACCESS),*]);
            const MARKS: bool = false $(|| $P::MARKS)*;
            type State = ($($P::State,)*);
            type Fetch = ($($P::Fetch,)*);
            type Cursor = ($($P::Cursor,)*);
            type Lane<'w> = ($($P::Lane<'w>,)*);
            type Item<'w> = ($($P::Item<'w>,)*);
            type Declared<'w> = ($($P::Declared<'w>,)*);

            #[inline(always)]
            fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
                ($($P::declare(item.$n),)*)
            }

            fn init(world: &mut EntityManager) -> Self::State {
                ($($P::init(world),)*)
            }

            #[inline(always)]
            unsafe fn fetch(cx: &RunContext, state: *mut Self::State) -> Option<Self::Fetch> {
                // SAFETY: the caller's promise, for each element.
                unsafe { Some(($($P::fetch(cx, &raw mut (*state).$n)?,)*)) }
            }

            #[inline(always)]
            unsafe fn cursor(cx: &RunContext, fetch: &Self::Fetch, at: Place) -> Option<Self::Cursor> {
                // SAFETY: the caller's promise, for each element.
                unsafe { Some(($($P::cursor(cx, &fetch.$n, at)?,)*)) }
            }

            #[inline(always)]
            unsafe fn table_limit(fetch: &Self::Fetch) -> usize {
                // SAFETY: the caller's promise, for each element.
                unsafe { usize::MAX$(.min($P::table_limit(&fetch.$n)))* }
            }

            #[inline(always)]
            unsafe fn expect(cursor: &mut Self::Cursor, offsets: Range<usize>) {
                // SAFETY: the caller's promise, for each element.
                unsafe { $($P::expect(&mut cursor.$n, offsets.clone());)* }
            }

            #[inline(always)]
            unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w> {
                // SAFETY: the caller's promise, for each element.
                unsafe { ($($P::item(&cursor.$n, offset),)*) }
            }

            #[inline(always)]
            unsafe fn lane<'w>(cursor: Self::Cursor, len: usize) -> Self::Lane<'w> {
                // SAFETY: the caller's promise, for each element.
                unsafe { ($($P::lane(cursor.$n, len),)*) }
            }

            #[inline(always)]
            fn unlane(lane: Self::Lane<'_>) -> Self::Cursor {
                ($($P::unlane(lane.$n),)*)
            }

            #[inline(always)]
            unsafe fn each_row<'w>(
                set: InstructionSet,
                cursor: Self::Cursor,
                entities: *const Entity,
                len: usize,
                body: &mut impl FnMut(Self::Item<'w>, *const Entity),
            ) {
                kernel!(set, cursor, entities, len, body; $($P $n),*)
            }
        }

        // SAFETY: as for each element.
        unsafe impl<$($P: QueryData),*> QueryData for ($($P,)*) {
            type ReadOnly = ($($P::ReadOnly,)*);
        }
        // SAFETY: as for each element.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($P: ReadOnlyData),*> ReadOnlyData for ($($P,)*) {}
        // SAFETY: as for each element.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($P: SliceData),*> SliceData for ($($P,)*) {}
        // SAFETY: as for each element.
        unsafe impl<$($P: QueryFilter),*> QueryFilter for ($($P,)*) {}
    };
}
for_tuples!(tuple_param);
