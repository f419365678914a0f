//! What a struct with `#[derive(QueryData)]`, `QueryFilter` or `SystemParam` does: all that the tuple of
//! its fields does, on the same code. The derive adds only how the struct is built from that tuple.
//!
//! The fields' types may be private, and so cannot appear in an associated type. That rules out one
//! generic impl. Instead the derive wraps each of the tuple's associated types in a struct,
//! and the macro here forwards through those.

use core::marker::PhantomData;

use super::{Fetch, OncePerRun, RunContext};

/// The fields of a `QueryData` struct, from the cursor of the same fields named with other lifetimes.
/// The last argument names `'w`: left to inference, it would be `'static` for a field that asks for that.
///
/// # Safety
/// As for [`Fetch::item`], and `Fields` differs from `Tuple` only in lifetimes.
#[inline(always)]
pub unsafe fn fields_of_row<'w, Tuple: Fetch, Fields: Fetch>(
    cursor: &Tuple::Cursor,
    offset: usize,
    _: PhantomData<&'w ()>,
) -> Fields::Declared<'w> {
    // SAFETY: the two cursors are one type but for lifetimes, and hold no borrow.
    Fields::declare(unsafe { Fields::item(&*core::ptr::from_ref(cursor).cast(), offset) })
}

/// The same for a `SystemParam` struct, whose field may name the struct's lifetime inside a query,
/// as in `Query<'w, &'w T>`.
///
/// # Safety
/// As for [`OncePerRun::get`], and `Fields` differs from `Tuple` only in lifetimes.
#[inline(always)]
pub unsafe fn fields_of_run<'w, Tuple: OncePerRun, Fields: OncePerRun>(
    cx: &RunContext,
    fetched: &Tuple::Fetched,
    _: PhantomData<&'w ()>,
) -> Fields::Declared<'w> {
    // SAFETY: what the two fetch is one type but for lifetimes, and is valid for the whole run.
    Fields::declare(unsafe { Fields::get(cx, &*core::ptr::from_ref(fetched).cast()) })
}

/// The constants and methods of [`Fetch`] or [`OncePerRun`], except `item` and `get`. After `in`
/// comes the path under which the calling crate sees the types that they name.
///
/// Each `unsafe` block calls the tuple's method of the same name, which has the same conditions
/// because the struct has the tuple's access.
#[doc(hidden)]
#[macro_export]
macro_rules! __forward_to_tuple {
    (Fetch, $Tuple:ty, [$Columns:ident $Cursor:ident $Slices:ident], in $($path:tt)+) => {
        const MARKS: ::core::primitive::bool = <$Tuple as $($path)+::Fetch>::MARKS;
        const IS_GROUP: ::core::primitive::bool = true;
        const SLICE_COUNT: ::core::primitive::usize = <$Tuple as $($path)+::Fetch>::SLICE_COUNT;
        const PLAIN_USES: ::core::primitive::u8 = <$Tuple as $($path)+::Fetch>::PLAIN_USES;

        #[inline(always)]
        unsafe fn columns(__cx: &$($path)+::RunContext) -> Self::Columns {
            $Columns(unsafe { <$Tuple as $($path)+::Fetch>::columns(__cx) })
        }

        #[inline(always)]
        unsafe fn cursor(
            __cx: &$($path)+::RunContext,
            __columns: &Self::Columns,
            __at: $($path)+::EntityRow,
        ) -> ::core::option::Option<Self::Cursor> {
            unsafe { <$Tuple as $($path)+::Fetch>::cursor(__cx, &__columns.0, __at) }.map($Cursor)
        }

        #[inline(always)]
        unsafe fn rows_alike(
            __cx: &$($path)+::RunContext,
            __columns: &Self::Columns,
            __at: $($path)+::EntityRow,
            __most: ::core::primitive::usize,
        ) -> ::core::primitive::usize {
            unsafe { <$Tuple as $($path)+::Fetch>::rows_alike(__cx, &__columns.0, __at, __most) }
        }

        #[inline(always)]
        unsafe fn failed_term(
            __cx: &$($path)+::RunContext,
            __columns: &Self::Columns,
            __at: $($path)+::EntityRow,
        ) -> ::core::option::Option<&'static $($path)+::Access> {
            unsafe { <$Tuple as $($path)+::Fetch>::failed_term(__cx, &__columns.0, __at) }
        }

        #[inline(always)]
        unsafe fn table_limit(__columns: &Self::Columns) -> ::core::primitive::usize {
            unsafe { <$Tuple as $($path)+::Fetch>::table_limit(&__columns.0) }
        }

        #[inline(always)]
        fn prefetch(__cursor: &Self::Cursor) {
            <$Tuple as $($path)+::Fetch>::prefetch(&__cursor.0);
        }

        #[inline(always)]
        unsafe fn announce_writes(
            __cursor: &mut Self::Cursor,
            __offsets: ::core::ops::Range<::core::primitive::usize>,
        ) {
            unsafe { <$Tuple as $($path)+::Fetch>::announce_writes(&mut __cursor.0, __offsets) }
        }

        #[inline(always)]
        unsafe fn row_cursor(
            __cursor: &Self::Cursor,
            __offset: ::core::primitive::usize,
            __visitor: impl $($path)+::ColumnVisitor,
            __slot: ::core::primitive::usize,
        ) -> Self::Cursor {
            $Cursor(unsafe { <$Tuple as $($path)+::Fetch>::row_cursor(&__cursor.0, __offset, __visitor, __slot) })
        }

        #[inline(always)]
        unsafe fn slices<'__w>(
            __cursor: Self::Cursor,
            __len: ::core::primitive::usize,
        ) -> Self::Slices<'__w> {
            $Slices(unsafe { <$Tuple as $($path)+::Fetch>::slices(__cursor.0, __len) })
        }

        #[inline(always)]
        fn cursor_from_slices(__slices: Self::Slices<'_>) -> Self::Cursor {
            $Cursor(<$Tuple as $($path)+::Fetch>::cursor_from_slices(__slices.0))
        }

        #[inline(always)]
        unsafe fn group_loop(
            __set: $($path)+::InstructionSet,
            __cursor: Self::Cursor,
            __len: ::core::primitive::usize,
            mut __body: impl ::core::ops::FnMut(&Self::Cursor, ::core::primitive::usize),
        ) {
            unsafe {
                <$Tuple as $($path)+::Fetch>::group_loop(
                    __set,
                    __cursor.0,
                    __len,
                    #[inline(always)]
                    move |__cursor, __offset| __body(&$Cursor(*__cursor), __offset),
                );
            }
        }
    };
    (OncePerRun, $Tuple:ty, [$State:ident $Fetched:ident $Borrowed:ident], in $($path:tt)+) => {
        fn init(__world: &mut $($path)+::EntityManager) -> Self::State {
            $State(<$Tuple as $($path)+::OncePerRun>::init(__world))
        }

        #[inline(always)]
        unsafe fn fetch(
            __cx: &$($path)+::RunContext,
            __state: *mut Self::State,
        ) -> ::core::option::Option<Self::Fetched> {
            unsafe { <$Tuple as $($path)+::OncePerRun>::fetch(__cx, &raw mut (*__state).0) }
                .map($Fetched)
        }

        #[inline(always)]
        unsafe fn borrow<'__w>(__fetched: Self::Fetched) -> Self::Borrowed<'__w> {
            $Borrowed(unsafe { <$Tuple as $($path)+::OncePerRun>::borrow(__fetched.0) })
        }

        #[inline(always)]
        fn fetched_from_borrow(__borrowed: Self::Borrowed<'_>) -> Self::Fetched {
            $Fetched(<$Tuple as $($path)+::OncePerRun>::fetched_from_borrow(__borrowed.0))
        }
    };
}
pub use __forward_to_tuple as forward_to_tuple;
