//! What narrows a query without borrowing any value.

use core::fmt;
use core::marker::PhantomData;

use super::columns::{ComponentColumns, component_columns};
use super::{EntityRow, Fetch, Param, QueryData, RunContext, no_slices, param_items, same_for_each_row};
use crate::access::{Access, Term};
use crate::types::Component;

/// What can narrow a query: [`With`], [`Without`], [`Added`], [`Changed`], [`Or`], a join such as
/// [`Linked`](crate::Linked), or a tuple of these, all of which must hold. A struct with [`#[derive(QueryFilter)]`](macro@crate::QueryFilter) is like a tuple.
///
/// # Safety
/// Do not implement it by hand. Its hidden items may borrow no value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    label = "not a filter",
    note = "a filter is `With<T>`, `Without<T>`, `Added<T>` or `Changed<T>` for a `T` with `#[derive(Component)]`, \
            `Linked<R>`, `Unlinked<R>`, `Relinked<R>`, `Or<(…)>`, or a tuple of these",
    note = "a relation such as `ChildOf` is read through `Via<R, D>` or `Relations<R>`, and a `dyn Trait` through \
            `world.get_all_implementing`; neither can be a component",
    note = "data such as `&T` goes first, in a tuple: `Query<(&A, &B), Filter>`"
)]
pub unsafe trait QueryFilter: Fetch {}

/// Nothing implements this or [`DataAsFilter`]. The impls that ask for them never apply: they
/// lead the compiler to these words.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is a filter, but stands where a query's data belongs",
    label = "a filter yields nothing",
    note = "filters go second: `Query<Data, Filter>`, or `world.query::<Data>().filter::<Filter>()`",
    note = "if there is no other data, use `Entity`"
)]
pub trait FilterAsData {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` is query data, but stands where a filter belongs",
    label = "not a filter",
    note = "all data goes first, in a tuple: `Query<(&A, &B), Filter>`",
    note = "to ask for a component without borrowing it, use `With<T>`"
)]
pub trait DataAsFilter {}

/// Leads the compiler to the words above, for filters and for data with the given type parameters.
macro_rules! misplaced {
    (filters: $([$($F:ident),*] $Filter:ty),*; data: $([$($D:tt)*] $Data:ty),*) => {
        $(
            #[doc(hidden)]
            // SAFETY: it never applies.
            unsafe impl<$($F),*> QueryData for $Filter where Self: Fetch + $crate::query::FilterAsData {
                type ReadOnly = Self;
                type __Twin = Self;
            }
        )*
        $(
            #[doc(hidden)]
            // SAFETY: it never applies.
            unsafe impl<$($D)*> QueryFilter for $Data where Self: Fetch + $crate::query::DataAsFilter {}
        )*
    };
}
pub(crate) use misplaced;
misplaced!(
    filters: [T] With<T>, [T] Without<T>, [T] Added<T>, [T] Changed<T>, [T] Or<T>;
    data: [T] &T, [T] &mut T
);

/// Only entities that have a `T`.
pub struct With<T>(PhantomData<fn() -> T>);

/// Only entities that have no `T`.
pub struct Without<T>(PhantomData<fn() -> T>);

/// Only entities that got their `T` since this system last ran. `T` needs `#[component(track)]`.
pub struct Added<T>(PhantomData<fn() -> T>);

/// Only entities whose `T` was added, replaced or borrowed mutably since this system last ran, other
/// than by this system. `T` needs `#[component(track)]`.
pub struct Changed<T>(PhantomData<fn() -> T>);

/// Only entities that pass at least one of a tuple of filters.
pub struct Or<Filters>(PhantomData<fn() -> Filters>);

macro_rules! filter {
    ($Filter:ident, |$cx:ident, $columns:ident, $at:ident| $passes:expr) => {
        // SAFETY: it names the component that it looks at.
        unsafe impl<T: Component> Param for $Filter<T> {
            const ACCESS: &'static Access = &Access::Term(Term::$Filter, T::__SUBJECT);
            type Item<'w> = Self;
            param_items!(declared_as_item);
            param_items!(per_row);
        }

        // SAFETY: it borrows no value, and `$passes` is the test that its term stands for.
        unsafe impl<T: Component> Fetch for $Filter<T> {
            component_columns!();
            no_slices!();
            same_for_each_row!();
            type Cursor = ();

            #[inline(always)]
            unsafe fn cursor($cx: &RunContext, $columns: &ComponentColumns, $at: EntityRow) -> Option<()> {
                // SAFETY: `columns` are those of `T`, and they and `at` come from the run under way.
                if unsafe { $passes } { Some(()) } else { None }
            }

            #[inline(always)]
            unsafe fn item<'w>((): &(), _: usize) -> Self::Item<'w> {
                Self(PhantomData)
            }
        }

        // SAFETY: it borrows no value.
        unsafe impl<T: Component> QueryFilter for $Filter<T> {}

        impl<T> fmt::Debug for $Filter<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($Filter))
            }
        }
    };
}

filter!(With, |_cx, columns, at| columns.find::<T>(at).is_some());
filter!(Without, |_cx, columns, at| columns.find::<T>(at).is_none());
filter!(Added, |cx, columns, at| columns
    .changes::<T>(cx, at)
    .is_some_and(|(logs, row)| logs.added.get(row) > cx.last_run));
filter!(Changed, |cx, columns, at| {
    columns.changes::<T>(cx, at).is_some_and(|(logs, row)| logs.changed.get(row) > cx.last_run)
});

impl<Filters> fmt::Debug for Or<Filters> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Or")
    }
}

macro_rules! tuple_or {
    () => {};
    ($($F:ident $n:tt),+) => {
        // SAFETY: it names each of its filters.
        unsafe impl<$($F: QueryFilter),+> Param for Or<($($F,)+)> {
            const ACCESS: &'static Access = &Access::Any(&[$($F::ACCESS),+]);
            type Item<'w> = Self;
            param_items!(declared_as_item);
            param_items!(per_row);
        }

        // SAFETY: it borrows no value, and matches where one of its filters does.
        unsafe impl<$($F: QueryFilter),+> Fetch for Or<($($F,)+)> {
            no_slices!();
            same_for_each_row!();
            type Columns = ($($F::Columns,)+);
            type Cursor = ();

            #[inline(always)]
            unsafe fn columns(cx: &RunContext) -> Self::Columns {
                // SAFETY: `columns` is called while the run is under way.
                unsafe { ($($F::columns(cx),)+) }
            }

            #[inline(always)]
            unsafe fn cursor(cx: &RunContext, columns: &Self::Columns, at: EntityRow) -> Option<()> {
                // SAFETY: each filter gets its own columns, and its access is part of this one.
                unsafe { $($F::cursor(cx, &columns.$n, at).is_some())||+ }.then_some(())
            }

            #[inline(always)]
            unsafe fn item<'w>((): &(), _: usize) -> Self::Item<'w> {
                Self(PhantomData)
            }
        }

        // SAFETY: it borrows no value.
        unsafe impl<$($F: QueryFilter),+> QueryFilter for Or<($($F,)+)> {}
    };
}
for_tuples!(tuple_or);
