//! A system's parameters: what each declares, and how it divides into its two halves.
//!
//! Query data and filters are fetched row by row, through [`Fetch`]. Everything else is fetched once
//! per run, through [`OncePerRun`]. A tuple or an `Option` can hold both kinds, so [`Param`] names
//! the half of each kind, and joins what they yield.

use super::{Fetch, OncePerRun, RunContext};
use crate::access::Access;

/// The types of the two halves of the parameter `P`.
pub type ColumnsOf<P> = <<P as Param>::Rows as Fetch>::Columns;
pub type CursorOf<P> = <<P as Param>::Rows as Fetch>::Cursor;
pub type StateOf<P> = <<P as Param>::Once as OncePerRun>::State;
pub type FetchedOf<P> = <<P as Param>::Once as OncePerRun>::Fetched;

/// Something that a system can take.
///
/// # Safety
/// `ACCESS` names everything that `Rows` and `Once` touch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a system parameter",
    label = "not a system parameter",
    note = "a component is taken as `&T` or `&mut T`, and needs `#[derive(Component)]`",
    note = "a resource is taken as `Res<R>` or `ResMut<R>`, and needs `#[derive(Resource)]`",
    note = "a relation such as `ChildOf` is read through `Via<R, D>` or `Relations<R>`, and a `dyn Trait` through \
            `world.get_all_implementing`; neither can be a component",
    note = "other entities are reached through a `Query<Data, Filter>`, taken by value",
    note = "`Or` takes a tuple of filters, and `QuerySet` a tuple of queries"
)]
pub unsafe trait Param: Sized {
    /// What it touches.
    const ACCESS: &'static Access;
    /// What a query yields.
    type Item<'w>;
    /// What a parameter or field of this type is given: the item, except that a `Has` stays one.
    type Declared<'w>;
    /// The half that is fetched for each row, or `()`.
    type Rows: Fetch;
    /// The half that is fetched once per run, or `()`.
    type Once: OncePerRun;

    /// Converts the item to the type that was declared.
    fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w>;

    /// Looks up the columns of `Rows`, except those in an `Option` whose resource is missing.
    ///
    /// # Safety
    /// As for [`Fetch::columns`].
    unsafe fn needed_columns(cx: &RunContext, fetched: &FetchedOf<Self>) -> ColumnsOf<Self>;

    /// The item that the two halves yield together.
    ///
    /// # Safety
    /// As for [`Fetch::item`] and [`OncePerRun::get`].
    unsafe fn join<'w>(
        cx: &RunContext,
        cursor: &CursorOf<Self>,
        offset: usize,
        fetched: &FetchedOf<Self>,
    ) -> Self::Item<'w>;
}

/// The items of [`Param`] for a type that is only one of the two halves, or is declared as its item.
/// Another crate adds `in` and the path under which it sees the traits.
#[doc(hidden)]
#[macro_export]
macro_rules! __param_items {
    (declared_as_item) => {
        type Declared<'__w> = Self::Item<'__w>;

        #[inline(always)]
        fn declare<'__w>(__item: Self::Item<'__w>) -> Self::Declared<'__w> {
            __item
        }
    };
    ($half:ident) => {
        $crate::query::param_items!($half in $crate::query);
    };
    (per_row in $($path:tt)+) => {
        type Rows = Self;
        type Once = ();

        #[inline(always)]
        unsafe fn needed_columns(
            __cx: &$($path)+::RunContext,
            (): &(),
        ) -> <Self as $($path)+::Fetch>::Columns {
            // SAFETY: the conditions of `needed_columns` are those of `columns`.
            unsafe { <Self as $($path)+::Fetch>::columns(__cx) }
        }

        #[inline(always)]
        unsafe fn join<'__w>(
            _: &$($path)+::RunContext,
            __cursor: &<Self as $($path)+::Fetch>::Cursor,
            __offset: ::core::primitive::usize,
            (): &(),
        ) -> Self::Item<'__w> {
            // SAFETY: the conditions of `join` include those of `item`.
            unsafe { <Self as $($path)+::Fetch>::item(__cursor, __offset) }
        }
    };
    (once_per_run in $($path:tt)+) => {
        type Rows = ();
        type Once = Self;

        #[inline(always)]
        unsafe fn needed_columns(
            _: &$($path)+::RunContext,
            _: &<Self as $($path)+::OncePerRun>::Fetched,
        ) {
        }

        #[inline(always)]
        unsafe fn join<'__w>(
            __cx: &$($path)+::RunContext,
            (): &(),
            _: ::core::primitive::usize,
            __fetched: &<Self as $($path)+::OncePerRun>::Fetched,
        ) -> Self::Item<'__w> {
            // SAFETY: the conditions of `join` include those of `get`.
            unsafe { <Self as $($path)+::OncePerRun>::get(__cx, __fetched) }
        }
    };
}
pub use __param_items as param_items;
