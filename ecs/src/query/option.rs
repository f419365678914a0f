//! An optional parameter, which is `None` where its rows do not match or its resource is missing.

use core::ops::Range;

use super::{
    ColumnVisitor, ColumnsOf, CursorOf, EntityRow, Fetch, FetchedOf, OncePerRun, Param, QueryData,
    ReadOnlyData, RunContext, SliceData, SystemParam,
};
use crate::access::Access;
use crate::manager::EntityManager;

// SAFETY: its halves touch what those of `P` do.
unsafe impl<P: Param> Param for Option<P> {
    const ACCESS: &'static Access = &Access::Optional(P::ACCESS);
    type Item<'w> = Option<P::Item<'w>>;
    type Declared<'w> = Option<P::Declared<'w>>;
    type Rows = Option<P::Rows>;
    type Once = Option<P::Once>;

    #[inline(always)]
    fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
        item.map(P::declare)
    }

    #[inline(always)]
    unsafe fn needed_columns(cx: &RunContext, fetched: &FetchedOf<Self>) -> ColumnsOf<Self> {
        // SAFETY: `needed_columns` is called while the run is under way.
        Some(unsafe { P::needed_columns(cx, fetched.as_ref()?) })
    }

    #[inline(always)]
    unsafe fn join<'w>(
        cx: &RunContext,
        cursor: &CursorOf<Self>,
        offset: usize,
        fetched: &FetchedOf<Self>,
    ) -> Self::Item<'w> {
        let (Some(cursor), Some(fetched)) = (cursor, fetched) else { return None };
        // SAFETY: there is a cursor only where `P` matches, and this item is the only one made.
        Some(unsafe { P::join(cx, cursor, offset, fetched) })
    }
}

// SAFETY: it touches what `D` does, and only where `D` matches.
unsafe impl<D: Fetch> Fetch for Option<D> {
    const MARKS: bool = D::MARKS;
    const SLICE_COUNT: usize = D::SLICE_COUNT;
    const PLAIN_USES: u8 = D::PLAIN_USES;
    /// `None` only where [`Param::needed_columns`] leaves them out.
    type Columns = Option<D::Columns>;
    type Cursor = Option<D::Cursor>;
    type Slices<'w> = Option<D::Slices<'w>>;

    #[inline(always)]
    unsafe fn columns(cx: &RunContext) -> Self::Columns {
        // SAFETY: `columns` is called while the run is under way.
        Some(unsafe { D::columns(cx) })
    }

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, columns: &Self::Columns, at: EntityRow) -> Option<Self::Cursor> {
        // SAFETY: `D` gets its own columns, and its access is part of this one.
        Some(if let Some(columns) = columns { unsafe { D::cursor(cx, columns, at) } } else { None })
    }

    #[inline(always)]
    unsafe fn rows_alike(cx: &RunContext, columns: &Self::Columns, at: EntityRow, most: usize) -> usize {
        // SAFETY: `D` gets its own columns, and its access is part of this one.
        if let Some(columns) = columns { unsafe { D::rows_alike(cx, columns, at, most) } } else { most }
    }

    #[inline(always)]
    unsafe fn announce_writes(cursor: &mut Self::Cursor, offsets: Range<usize>) {
        if let Some(cursor) = cursor {
            // SAFETY: there is a cursor only where `D` matches.
            unsafe { D::announce_writes(cursor, offsets) }
        }
    }

    #[inline(always)]
    fn prefetch(cursor: &Self::Cursor) {
        if let Some(cursor) = cursor {
            D::prefetch(cursor);
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w> {
        // SAFETY: there is a cursor only where `D` matches, and this item is the only one made.
        cursor.as_ref().map(|cursor| unsafe { D::item(cursor, offset) })
    }

    #[inline(always)]
    unsafe fn row_cursor(
        cursor: &Self::Cursor,
        offset: usize,
        visitor: impl ColumnVisitor,
        slot: usize,
    ) -> Self::Cursor {
        let Some(cursor) = cursor else { return None };
        // SAFETY: there is a cursor only where `D` matches, and its slices are those of `D`.
        Some(unsafe { D::row_cursor(cursor, offset, visitor, slot) })
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: Self::Cursor, len: usize) -> Self::Slices<'w> {
        // SAFETY: there is a cursor only where `D` matches, and these slices are the only ones made.
        cursor.map(|cursor| unsafe { D::slices(cursor, len) })
    }

    #[inline(always)]
    fn cursor_from_slices(slices: Self::Slices<'_>) -> Self::Cursor {
        slices.map(D::cursor_from_slices)
    }
}

// SAFETY: it touches what `P` does, and has its state.
unsafe impl<P: OncePerRun> OncePerRun for Option<P> {
    type State = P::State;
    type Fetched = Option<P::Fetched>;
    type Borrowed<'w> = Option<P::Borrowed<'w>>;

    fn init(world: &mut EntityManager) -> P::State {
        P::init(world)
    }

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, state: *mut P::State) -> Option<Self::Fetched> {
        // SAFETY: the access and the state are those of `P`.
        Some(unsafe { P::fetch(cx, state) })
    }

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, fetched: &Self::Fetched) -> Self::Item<'w> {
        // SAFETY: `P` fetched it in this run, and this value is the only one made.
        fetched.as_ref().map(|fetched| unsafe { P::get(cx, fetched) })
    }

    #[inline(always)]
    unsafe fn borrow<'w>(fetched: Self::Fetched) -> Self::Borrowed<'w> {
        // SAFETY: `P` fetched it in this run, and this borrow is the only one made.
        fetched.map(|fetched| unsafe { P::borrow(fetched) })
    }

    #[inline(always)]
    fn fetched_from_borrow(borrowed: Self::Borrowed<'_>) -> Self::Fetched {
        borrowed.map(P::fetched_from_borrow)
    }
}

// SAFETY: `D` writes only the entity's own components.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type ReadOnly = Option<D::ReadOnly>;
    type __Twin = Option<D::__Twin>;
    const __TWIN_SHARES_COLUMNS: bool = D::__TWIN_SHARES_COLUMNS;
}
// SAFETY: `D` writes nothing.
#[diagnostic::do_not_recommend]
unsafe impl<D: ReadOnlyData> ReadOnlyData for Option<D> {}
// SAFETY: the `Slices` of `D` can be handed to safe code.
#[diagnostic::do_not_recommend]
unsafe impl<D: SliceData> SliceData for Option<D> {}
impl<P: SystemParam> SystemParam for Option<P> {}
