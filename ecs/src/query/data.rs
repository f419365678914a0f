//! What a query yields for each entity.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::{self, NonNull};
use core::slice;

use super::columns::{ComponentColumns, component_columns};
use super::{
    ColumnVisitor, EntityRow, Fetch, Param, RunContext, no_slices, param_items, same_for_each_row, tile,
};
use crate::access::{Access, Term};
use crate::entity::Entity;
use crate::support::prefetch;
use crate::types::Component;

/// What a query can yield: [`Entity`], `&T`, `&mut T`, [`Mut<T>`](super::Mut), [`Has<T>`], a join such as
/// [`Via`](crate::Via), an `Option` or a tuple of these, or a struct with [`#[derive(QueryData)]`](macro@crate::QueryData).
///
/// # Safety
/// Do not implement it by hand. Its hidden items may write only the entity's own components.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can yield",
    label = "not query data",
    note = "query data is `Entity`, `&T` or `&mut T` for a `T` with `#[derive(Component)]`, `Mut<T>`, `Has<T>`, \
            a join such as `Via<R, D>`, or an `Option` or tuple of these",
    note = "a relation such as `ChildOf` is read through `Via<R, D>` or `Relations<R>`, and a `dyn Trait` through \
            `world.get_all_implementing`; neither can be a component",
    note = "a filter such as `With<T>` goes second: `Query<Data, Filter>`"
)]
pub unsafe trait QueryData: Fetch {
    /// The same with `&T` for each `&mut T`: what `iter`, `get` and `single` yield.
    type ReadOnly: QueryData<Columns = Self::Columns>;
    /// Data that matches the same entities, and borrows no more. It is `ReadOnly`, except that a derived
    /// struct that writes is its own `ReadOnly`, and has a read-only struct here.
    #[doc(hidden)]
    type __Twin: QueryData;
    /// Whether `__Twin` has the type `Columns` too.
    #[doc(hidden)]
    const __TWIN_SHARES_COLUMNS: bool = true;
}

/// Query data that writes nothing.
///
/// # Safety
/// Do not implement it by hand. Its items are made from a shared borrow of the query.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not read-only query data",
    label = "not read-only query data",
    note = "to write components, use `world.query_mut::<…>()?`, or `iter_mut`, `get_mut` or `single_mut` on a query",
    note = "a relation such as `ChildOf` is read through `Via<R, D>` or `Relations<R>`, and a `dyn Trait` through \
            `world.get_all_implementing`; neither can be a component",
    note = "a component is read as `&T`, and needs `#[derive(Component)]`; a filter such as `With<T>` goes in \
            `.filter::<…>()`"
)]
pub unsafe trait ReadOnlyData: QueryData<__Twin = Self> {}

/// Query data that can be borrowed from a table as plain slices.
///
/// # Safety
/// Do not implement it by hand. Its slices are handed to safe code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be borrowed as slices",
    note = "slices are made of `Entity`, `&T`, `&mut T`, `Has<T>`, and options and tuples of these"
)]
pub unsafe trait SliceData: QueryData + SliceItem {}

/// What `slices` yields, under the name that generic code knows it by: `D::Lane<'w>`.
pub trait SliceItem: Fetch {
    /// The same type as [`Fetch::Slices`].
    type Lane<'w>;

    /// Returns its argument.
    fn slice_item<'w>(slices: Self::Slices<'w>) -> Self::Lane<'w>;
}

impl<D: Fetch> SliceItem for D {
    type Lane<'w> = D::Slices<'w>;

    #[inline(always)]
    fn slice_item<'w>(slices: Self::Slices<'w>) -> Self::Lane<'w> {
        slices
    }
}

// SAFETY: its access is that of its impl of `Fetch`.
unsafe impl<T: Component> Param for &T {
    const ACCESS: &'static Access = &Access::Term(Term::Read, T::__SUBJECT);
    type Item<'w> = &'w T;
    param_items!(declared_as_item);
    param_items!(per_row);
}

// SAFETY: it reads `T`, and says so.
unsafe impl<T: Component> Fetch for &T {
    component_columns!();
    const SLICE_COUNT: usize = 1;
    const PLAIN_USES: u8 = if T::__INFO.lanes == 0 { 0 } else { tile::READS_PLAIN };
    type Cursor = NonNull<T>;
    type Slices<'w> = &'w [T];

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, columns: &ComponentColumns, at: EntityRow) -> Option<NonNull<T>> {
        // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
        unsafe { columns.find(at) }
    }

    #[inline(always)]
    unsafe fn table_limit(columns: &ComponentColumns) -> usize {
        // SAFETY: `columns` are those of `T`.
        unsafe { columns.table_limit::<T>() }
    }

    #[inline(always)]
    fn prefetch(value: &Self::Cursor) {
        prefetch(value.as_ptr().cast());
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &NonNull<T>, offset: usize) -> &'w T {
        // SAFETY: the row is in the column, and nothing writes it during `'w`.
        unsafe { &*cursor.as_ptr().add(offset) }
    }

    #[inline(always)]
    unsafe fn row_cursor(
        value: &Self::Cursor,
        offset: usize,
        visitor: impl ColumnVisitor,
        slot: usize,
    ) -> Self::Cursor {
        // SAFETY: the row is in the column, which is the one slice of this type.
        unsafe { tile::visit(visitor, slot, value.add(offset), false) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: NonNull<T>, len: usize) -> &'w [T] {
        // SAFETY: the rows are in the column, and nothing writes them during `'w`.
        unsafe { slice::from_raw_parts(cursor.as_ptr(), len) }
    }

    #[inline(always)]
    fn cursor_from_slices(slice: &[T]) -> NonNull<T> {
        NonNull::from(slice).cast()
    }
}

// SAFETY: it is one shared borrow of the entity's own component.
unsafe impl<T: Component> QueryData for &T {
    type ReadOnly = Self;
    type __Twin = Self;
}
// SAFETY: a shared borrow writes nothing.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> ReadOnlyData for &T {}
// SAFETY: its `Slices` is a plain slice.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> SliceData for &T {}

/// Whether the entity has a `T`. It matches either way, and does not borrow the component.
///
/// A query yields a plain `bool` for it. A parameter or field of this type dereferences to one.
pub struct Has<T>(bool, PhantomData<fn() -> T>);

impl<T> Has<T> {
    /// Whether the entity has the component.
    #[inline(always)]
    #[must_use]
    pub fn get(self) -> bool {
        self.0
    }
}

impl<T> Clone for Has<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Has<T> {}

impl<T> Deref for Has<T> {
    type Target = bool;

    #[inline(always)]
    fn deref(&self) -> &bool {
        &self.0
    }
}

impl<T> From<Has<T>> for bool {
    fn from(has: Has<T>) -> Self {
        has.0
    }
}

impl<T> core::ops::Not for Has<T> {
    type Output = bool;

    fn not(self) -> bool {
        !self.0
    }
}

impl<T> PartialEq<bool> for Has<T> {
    fn eq(&self, other: &bool) -> bool {
        self.0 == *other
    }
}

impl<T> fmt::Debug for Has<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// SAFETY: its access is that of its impl of `Fetch`.
unsafe impl<T: Component> Param for Has<T> {
    const ACCESS: &'static Access = &Access::Term(Term::Has, T::__SUBJECT);
    type Item<'w> = bool;
    type Declared<'w> = Self;
    param_items!(per_row);

    #[inline(always)]
    fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
        Self(item, PhantomData)
    }
}

// SAFETY: it touches no value.
unsafe impl<T: Component> Fetch for Has<T> {
    component_columns!();
    no_slices!();
    same_for_each_row!();
    type Cursor = bool;

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, columns: &ComponentColumns, at: EntityRow) -> Option<bool> {
        // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
        Some(unsafe { columns.find::<T>(at) }.is_some())
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &bool, _: usize) -> Self::Item<'w> {
        *cursor
    }
}

// SAFETY: it touches no value.
unsafe impl<T: Component> QueryData for Has<T> {
    type ReadOnly = Self;
    type __Twin = Self;
}
// SAFETY: a `bool` writes nothing.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> ReadOnlyData for Has<T> {}
// SAFETY: its `Slices` is one `bool` for the table.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> SliceData for Has<T> {}

// SAFETY: its access is that of its impl of `Fetch`.
unsafe impl Param for Entity {
    const ACCESS: &'static Access = &Access::Entity;
    type Item<'w> = Entity;
    param_items!(declared_as_item);
    param_items!(per_row);
}

// SAFETY: it touches no value.
unsafe impl Fetch for Entity {
    type Columns = ();
    type Cursor = *const Entity;
    type Slices<'w> = &'w [Entity];

    #[inline(always)]
    unsafe fn columns(_: &RunContext) {}

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, (): &(), at: EntityRow) -> Option<*const Entity> {
        Some(at.entity)
    }

    #[inline(always)]
    fn prefetch(entity: &Self::Cursor) {
        prefetch(entity.cast());
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &*const Entity, offset: usize) -> Self::Item<'w> {
        // SAFETY: the row exists, so it is in the list of entities.
        unsafe { *cursor.add(offset) }
    }

    #[inline(always)]
    unsafe fn row_cursor(
        entity: &Self::Cursor,
        offset: usize,
        _: impl ColumnVisitor,
        _: usize,
    ) -> Self::Cursor {
        // SAFETY: the row exists, so it is in the list of entities.
        unsafe { entity.add(offset) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: *const Entity, len: usize) -> Self::Slices<'w> {
        // SAFETY: the rows exist, and the list of entities does not change during a run.
        unsafe { slice::from_raw_parts(cursor, len) }
    }

    #[inline(always)]
    fn cursor_from_slices(slice: &[Entity]) -> *const Entity {
        ptr::from_ref(slice).cast()
    }
}

// SAFETY: it touches no value.
unsafe impl QueryData for Entity {
    type ReadOnly = Self;
    type __Twin = Self;
}
// SAFETY: an id writes nothing.
#[diagnostic::do_not_recommend]
unsafe impl ReadOnlyData for Entity {}
// SAFETY: its `Slices` is a plain slice.
#[diagnostic::do_not_recommend]
unsafe impl SliceData for Entity {}
