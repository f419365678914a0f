//! What a query yields for each entity.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::ptr::{self, NonNull};
use core::slice;

use super::{Context, Param, Place, as_declared, plain_lane};
use crate::access::{Access, Term};
use crate::component::{self, Component};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::storage::{ChangeLog, Changes, Marker, SparseSet};

/// What a query can yield: [`Entity`], `&T`, `&mut T`, [`Mut<T>`], [`Has<T>`], an `Option` or a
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

/// Where the values of a component are, for the length of a run.
///
/// Options are tested in `const` blocks, so that only the branch that is taken is compiled.
#[derive(Clone, Copy)]
pub union Source {
    /// For a table component: its columns, by table.
    bases: *const [*mut u8],
    /// For a sparse one.
    set: Option<NonNull<SparseSet>>,
}

impl Source {
    /// # Safety
    /// The run of `cx` is under way.
    #[inline(always)]
    pub(super) unsafe fn of<T: Component>(cx: &Context) -> Self {
        // SAFETY: the caller's promise.
        let storage = unsafe { cx.storage() };
        if const { T::__SUBJECT.sparse } {
            Self { set: storage.set(component::number::<T>()).map(NonNull::from) }
        } else {
            Self { bases: storage.bases(component::number::<T>()) }
        }
    }

    /// The start of the column that holds the entity's `T`, and its row there.
    ///
    /// # Safety
    /// This is the source of `T`, its run is under way, and `at` is current.
    #[inline(always)]
    unsafe fn row<T: Component>(self, at: Place) -> Option<(NonNull<u8>, usize)> {
        // SAFETY: `of` wrote the field that is read, and the storage has not changed since.
        unsafe {
            if const { T::__SUBJECT.sparse } {
                let set = self.set?.as_ref();
                Some((NonNull::new_unchecked(set.base()), set.position(*at.entity)?))
            } else {
                Some((NonNull::new(*(&*self.bases).get(at.table.index())?)?, at.row))
            }
        }
    }

    /// # Safety
    /// As for [`row`](Self::row).
    #[inline(always)]
    pub(super) unsafe fn find<T: Component>(self, at: Place) -> Option<NonNull<T>> {
        // SAFETY: the caller's promise; the row is inside the column.
        unsafe { self.row::<T>(at).map(|(base, row)| base.cast::<T>().add(row)) }
    }

    /// The logs of the entity's `T`, and its row in them.
    ///
    /// # Safety
    /// As for [`row`](Self::row), with a run that lasts for `'w`.
    #[inline(always)]
    pub(super) unsafe fn changes<'w, T: Component>(
        self,
        cx: &Context,
        at: Place,
    ) -> Option<(&'w Changes, usize)> {
        // SAFETY: as in `row`; a current place names a table that exists.
        unsafe {
            if const { T::__SUBJECT.sparse } {
                let set = self.set?.as_ref();
                Some((set.changes()?, set.position(*at.entity)?))
            } else {
                let table = cx.storage().tables().get_unchecked(at.table.index());
                Some((table.changes(component::number::<T>())?, at.row))
            }
        }
    }
}

/// The items of `Param` that every term on a component `T` has in common.
macro_rules! term {
    ($term:ident) => {
        const ACCESS: &'static Access = &Access::Term(Term::$term, T::__SUBJECT);
        type State = ();
        type Fetch = Source;

        fn init(_: &mut EntityManager) {}

        #[inline(always)]
        unsafe fn fetch(cx: &Context, _: *mut ()) -> Option<Source> {
            // SAFETY: the caller's promise.
            Some(unsafe { Source::of::<T>(cx) })
        }
    };
}
pub(super) use term;

// SAFETY: it reads `T`, and says so.
unsafe impl<T: Component> Param for &T {
    term!(Read);
    type Cursor = NonNull<T>;
    type Lane<'w> = &'w [T];
    type Item<'w> = &'w T;
    as_declared!();

    #[inline(always)]
    unsafe fn cursor(_: &Context, source: &Source, at: Place) -> Option<NonNull<T>> {
        // SAFETY: the caller's promise.
        unsafe { source.find(at) }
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

/// A row of the log that a write goes into.
#[derive(Clone, Copy)]
pub struct Pen {
    log: NonNull<ChangeLog>,
    row: usize,
    marker: Marker,
}

impl Pen {
    /// # Safety
    /// The run that made it is under way.
    #[inline(always)]
    unsafe fn mark(self, offset: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.log.as_ref() }.mark(self.row + offset, self.marker);
    }
}

// SAFETY: it writes `T` and its log, and says so.
unsafe impl<T: Component> Param for &mut T {
    term!(Write);
    type Cursor = (NonNull<T>, Option<Pen>);
    type Lane<'w> = &'w mut [T];
    type Item<'w> = &'w mut T;
    as_declared!();

    #[inline(always)]
    unsafe fn cursor(cx: &Context, source: &Source, at: Place) -> Option<Self::Cursor> {
        // SAFETY: the caller's promise.
        unsafe {
            let value = source.find(at)?;
            if const { T::__SUBJECT.tracked } {
                let (changes, row) = source.changes::<T>(cx, at)?;
                Some((value, Some(Pen { log: (&changes.changed).into(), row, marker: cx.marker })))
            } else {
                Some((value, None))
            }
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
    unsafe fn cursor(cx: &Context, source: &Source, at: Place) -> Option<Self::Cursor> {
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
    unsafe fn cursor(_: &Context, source: &Source, at: Place) -> Option<bool> {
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
    unsafe fn fetch(_: &Context, _: *mut ()) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn cursor(_: &Context, (): &(), at: Place) -> Option<*const Entity> {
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
    unsafe fn fetch(cx: &Context, state: *mut P::State) -> Option<Self::Fetch> {
        // SAFETY: the caller's promise.
        Some(unsafe { P::fetch(cx, state) })
    }

    #[inline(always)]
    unsafe fn cursor(cx: &Context, fetch: &Self::Fetch, at: Place) -> Option<Self::Cursor> {
        // SAFETY: the caller's promise.
        Some(if let Some(fetch) = fetch { unsafe { P::cursor(cx, fetch, at) } } else { None })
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
