//! What a query yields for each entity.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, Range};
use core::ptr::{self, NonNull};
use core::slice;

use super::source::{Source, term};
use super::{Param, Place, RunContext, as_declared, plain_lane};
use crate::access::{Access, Term};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::types::Component;

/// What a query can yield: [`Entity`], `&T`, `&mut T`, [`Mut<T>`](super::Mut), [`Has<T>`], an `Option` or a
/// tuple of these, or a struct with [`#[derive(QueryData)]`](macro@crate::QueryData).
///
/// # Safety
/// Do not implement it by hand. Its hidden items may touch only the entity's own components.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can yield",
    label = "not query data",
    note = "query data is `Entity`, `&T` or `&mut T` for a `T` with `#[derive(Component)]`, `Mut<T>`, `Has<T>`, \
            or an `Option` or tuple of these",
    note = "a filter such as `With<T>` goes second: `Query<Data, Filter>`"
)]
pub unsafe trait QueryData: Param {
    /// The same with `&T` for each `&mut T`: what `iter`, `get` and `single` yield.
    type ReadOnly: QueryData<Fetch = Self::Fetch>;
}

/// Query data that writes nothing.
///
/// # Safety
/// Do not implement it by hand. Its items are lent from a shared borrow.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not read-only query data",
    label = "not read-only query data",
    note = "to write components, use `world.query_mut::<…>()?`, or `iter_mut`, `get_mut` or `single_mut` on a query",
    note = "a component is read as `&T`, and needs `#[derive(Component)]`; a filter such as `With<T>` goes in \
            `.filter::<…>()`"
)]
pub unsafe trait ReadOnlyData: QueryData {}

/// Query data that a table can lend as plain slices.
///
/// # Safety
/// Do not implement it by hand. Its lanes are handed to safe code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be lent as slices",
    note = "slices are made of `Entity`, `&T`, `&mut T`, `Has<T>`, and options and tuples of these"
)]
pub unsafe trait SliceData: QueryData {}

// SAFETY: it reads `T`, and says so.
unsafe impl<T: Component> Param for &T {
    term!(Read);
    type Cursor = NonNull<T>;
    type Lane<'w> = &'w [T];
    type Item<'w> = &'w T;
    as_declared!();

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, source: &Source, at: Place) -> Option<NonNull<T>> {
        // SAFETY: the caller's promise.
        unsafe { source.find(at) }
    }

    #[inline(always)]
    unsafe fn table_limit(source: &Source) -> usize {
        // SAFETY: the caller's promise.
        unsafe { source.table_limit::<T>() }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &NonNull<T>, offset: usize) -> &'w T {
        // SAFETY: the caller's promise.
        unsafe { &*cursor.as_ptr().add(offset) }
    }

    #[inline(always)]
    unsafe fn lane<'w>(cursor: NonNull<T>, len: usize) -> &'w [T] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(cursor.as_ptr(), len) }
    }

    #[inline(always)]
    fn unlane(lane: &[T]) -> NonNull<T> {
        NonNull::from(lane).cast()
    }
}

// SAFETY: it is one shared borrow of the entity's own component.
unsafe impl<T: Component> QueryData for &T {
    type ReadOnly = Self;
}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> ReadOnlyData for &T {}
// SAFETY: its lane is a slice.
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

// SAFETY: it touches no value.
unsafe impl<T: Component> Param for Has<T> {
    term!(Has);
    plain_lane!();
    type Cursor = bool;
    type Item<'w> = bool;
    type Declared<'w> = Self;

    #[inline(always)]
    fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
        Self(item, PhantomData)
    }

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, source: &Source, at: Place) -> Option<bool> {
        // SAFETY: the caller's promise.
        Some(unsafe { source.find::<T>(at) }.is_some())
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &bool, _: usize) -> Self::Item<'w> {
        *cursor
    }
}

// SAFETY: it touches no value.
unsafe impl<T: Component> QueryData for Has<T> {
    type ReadOnly = Self;
}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> ReadOnlyData for Has<T> {}
// SAFETY: its lane is one `bool` for the table.
#[diagnostic::do_not_recommend]
unsafe impl<T: Component> SliceData for Has<T> {}

// SAFETY: it touches no value.
unsafe impl Param for Entity {
    const ACCESS: &'static Access = &Access::Entity;
    type State = ();
    type Fetch = ();
    type Cursor = *const Entity;
    type Lane<'w> = &'w [Entity];
    type Item<'w> = Entity;
    as_declared!();

    fn init(_: &mut EntityManager) {}

    #[inline(always)]
    unsafe fn fetch(_: &RunContext, _: *mut ()) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, (): &(), at: Place) -> Option<*const Entity> {
        Some(at.entity)
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &*const Entity, offset: usize) -> Self::Item<'w> {
        // SAFETY: the caller's promise.
        unsafe { *cursor.add(offset) }
    }

    #[inline(always)]
    unsafe fn lane<'w>(cursor: *const Entity, len: usize) -> Self::Lane<'w> {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts(cursor, len) }
    }

    #[inline(always)]
    fn unlane(lane: &[Entity]) -> *const Entity {
        ptr::from_ref(lane).cast()
    }
}

// SAFETY: it touches no value.
unsafe impl QueryData for Entity {
    type ReadOnly = Self;
}
// SAFETY: as above.
#[diagnostic::do_not_recommend]
unsafe impl ReadOnlyData for Entity {}
// SAFETY: its lane is a slice.
#[diagnostic::do_not_recommend]
unsafe impl SliceData for Entity {}

// SAFETY: it touches what `P` does, and only where `P` matches.
unsafe impl<P: Param> Param for Option<P> {
    const ACCESS: &'static Access = &Access::Optional(P::ACCESS);
    const MARKS: bool = P::MARKS;
    type State = P::State;
    type Fetch = Option<P::Fetch>;
    type Cursor = Option<P::Cursor>;
    type Lane<'w> = Option<P::Lane<'w>>;
    type Item<'w> = Option<P::Item<'w>>;
    type Declared<'w> = Option<P::Declared<'w>>;

    #[inline(always)]
    fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
        item.map(P::declare)
    }

    fn init(world: &mut EntityManager) -> P::State {
        P::init(world)
    }

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, state: *mut P::State) -> Option<Self::Fetch> {
        // SAFETY: the caller's promise.
        Some(unsafe { P::fetch(cx, state) })
    }

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, fetch: &Self::Fetch, at: Place) -> Option<Self::Cursor> {
        // SAFETY: the caller's promise.
        Some(if let Some(fetch) = fetch { unsafe { P::cursor(cx, fetch, at) } } else { None })
    }

    #[inline(always)]
    unsafe fn expect(cursor: &mut Self::Cursor, offsets: Range<usize>) {
        if let Some(cursor) = cursor {
            // SAFETY: the caller's promise.
            unsafe { P::expect(cursor, offsets) }
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w> {
        // SAFETY: the caller's promise.
        cursor.as_ref().map(|cursor| unsafe { P::item(cursor, offset) })
    }

    #[inline(always)]
    unsafe fn lane<'w>(cursor: Self::Cursor, len: usize) -> Self::Lane<'w> {
        // SAFETY: the caller's promise.
        cursor.map(|cursor| unsafe { P::lane(cursor, len) })
    }

    #[inline(always)]
    fn unlane(lane: Self::Lane<'_>) -> Self::Cursor {
        lane.map(P::unlane)
    }
}

// SAFETY: as for `D`.
unsafe impl<D: QueryData> QueryData for Option<D> {
    type ReadOnly = Option<D::ReadOnly>;
}
// SAFETY: as for `D`.
#[diagnostic::do_not_recommend]
unsafe impl<D: ReadOnlyData> ReadOnlyData for Option<D> {}
// SAFETY: as for `D`.
#[diagnostic::do_not_recommend]
unsafe impl<D: SliceData> SliceData for Option<D> {}
