//! Parameters that belong to no entity, and are fetched once per run.

use super::{Param, RunContext};
use crate::manager::EntityManager;

/// Something that is fetched when a run is prepared, and is the same for each of its rows.
///
/// # Safety
/// `ACCESS` names everything that it touches. `State` is zero-sized unless `ACCESS` has a `Local`
/// or a reader.
pub unsafe trait OncePerRun: Param {
    /// What it remembers between runs.
    type State: Clone + Send + Sync;
    /// What it looks up for a run.
    type Fetched: Copy;
    /// The same as an argument of the tuned loop. A reference lets the value stay in registers.
    type Borrowed<'w>;

    /// Sets up a manager, and makes the first state.
    fn init(world: &mut EntityManager) -> Self::State;

    /// Does the work of one run. `None` keeps the system from running: a resource is missing, or
    /// a `Single` has no single match.
    ///
    /// # Safety
    /// The run of `cx` is under way, and may use `ACCESS` and `state`, which comes from `init` on
    /// that manager.
    unsafe fn fetch(cx: &RunContext, state: *mut Self::State) -> Option<Self::Fetched>;

    /// The value for one call of the system's function.
    ///
    /// # Safety
    /// `fetched` comes from the run of `cx`, which lasts for `'w`. If the value can write, no other
    /// that was made from `fetched` lives meanwhile.
    unsafe fn get<'w>(cx: &RunContext, fetched: &Self::Fetched) -> Self::Item<'w>;

    /// Borrows it for the length of a loop.
    ///
    /// # Safety
    /// As for [`get`](Self::get).
    unsafe fn borrow<'w>(fetched: Self::Fetched) -> Self::Borrowed<'w>;

    /// What was fetched, with its pointers derived from the borrow.
    fn fetched_from_borrow(borrowed: Self::Borrowed<'_>) -> Self::Fetched;
}

/// A parameter that a system gets once per run, and so can be a field of a struct with
/// [`#[derive(SystemParam)]`](macro@crate::SystemParam). It is implemented only by that derive.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a `SystemParam` struct",
    label = "not a once-per-run parameter",
    note = "use `Query`, `QuerySet`, `Res`, `ResMut`, `Local`, `Commands`, `EventReader`, `EventWriter`, `Removed`, \
            `Lookup` or `Relations`; components are grouped with `#[derive(QueryData)]`"
)]
pub trait SystemParam: OncePerRun {}

/// Makes a type that implements [`OncePerRun`] a system parameter, given its item and its access.
macro_rules! system_param {
    (impl[$($generics:tt)*] $Param:ty => $Item:ty, $access:expr) => {
        // SAFETY: it has no rows, and its impl of `OncePerRun` touches only `$access`.
        unsafe impl<$($generics)*> $crate::query::Param for $Param {
            const ACCESS: &'static $crate::access::Access = &$access;
            type Item<'w> = $Item;
            $crate::query::param_items!(declared_as_item);
            $crate::query::param_items!(once_per_run);
        }

        impl<$($generics)*> $crate::query::SystemParam for $Param {}
    };
}

/// Common items of [`OncePerRun`].
macro_rules! once_items {
    (no_state) => {
        type State = ();

        fn init(_: &mut $crate::manager::EntityManager) {}
    };
    // The tuned loop takes what was fetched as it is.
    (no_borrow) => {
        type Borrowed<'w> = Self::Fetched;

        #[inline(always)]
        unsafe fn borrow<'w>(fetched: Self::Fetched) -> Self::Borrowed<'w> {
            fetched
        }

        #[inline(always)]
        fn fetched_from_borrow(fetched: Self::Borrowed<'_>) -> Self::Fetched {
            fetched
        }
    };
    // All but `get`, which needs only the context.
    (from_context) => {
        $crate::query::once_items!(no_state);
        $crate::query::once_items!(no_borrow);
        type Fetched = ();

        #[inline(always)]
        unsafe fn fetch(_: &$crate::query::RunContext, _: *mut ()) -> Option<()> {
            Some(())
        }
    };
}

/// `Deref`, `Debug` and `Display` for parameters that wrap a reference.
macro_rules! acts_as_borrow {
    ($($Borrow:ident),*) => {$(
        impl<T> core::ops::Deref for $Borrow<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: core::fmt::Debug> core::fmt::Debug for $Borrow<'_, T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.0.fmt(f)
            }
        }

        impl<T: core::fmt::Display> core::fmt::Display for $Borrow<'_, T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}
pub(crate) use {acts_as_borrow, once_items, system_param};
