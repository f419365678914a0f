//! `Single`: the one entity that matches, as a system parameter.
//!
//! It has the access of a `Query` of the same types. Its match is found once per run, and its item is
//! made anew for each call of the system's function.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::{
    OncePerRun, Param, Query, QueryData, QueryFilter, RawQuery, RunContext, SystemParam, once_items,
    param_items,
};
use crate::access::Access;

/// The data `D` of the only entity that has it and passes the filter `F`: a system parameter. It
/// dereferences to that data.
///
/// Unless exactly one entity matches, the system does not run, and is listed in
/// [`Report::skipped`](crate::Report::skipped). An `Option<Single<…>>` is `None` instead.
///
/// ```
/// # use ecs::prelude::*;
/// use ecs::Single;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Player;
/// system!(
///     fn chase(position: &mut Position, _: Without<Player>, player: Single<&Position, With<Player>>) {
///         position.0 += (player.0 - position.0).signum();
///     }
/// );
///
/// assert_eq!(EntityManager::new().run(chase)?.skipped(), ["chase"]);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct Single<'w, D, F = ()> {
    data: D,
    marker: PhantomData<fn() -> (&'w (), F)>,
}

impl<D, F> Single<'_, D, F> {
    /// The data itself, as for taking a tuple apart.
    #[inline(always)]
    pub fn into_inner(self) -> D {
        self.data
    }
}

impl<D, F> Deref for Single<'_, D, F> {
    type Target = D;

    #[inline(always)]
    fn deref(&self) -> &D {
        &self.data
    }
}

impl<D, F> DerefMut for Single<'_, D, F> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut D {
        &mut self.data
    }
}

impl<D: fmt::Debug, F> fmt::Debug for Single<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.data.fmt(f)
    }
}

// SAFETY: it has no rows of its own, and names what a query of its data and filter touches.
unsafe impl<D: QueryData, F: QueryFilter> Param for Single<'_, D, F> {
    const ACCESS: &'static Access = Query::<D, F>::ACCESS;
    type Item<'w> = Single<'w, D::Declared<'w>, F>;
    param_items!(declared_as_item);
    param_items!(once_per_run);
}

// SAFETY: it touches only what its data and filter do.
unsafe impl<D: QueryData, F: QueryFilter> OncePerRun for Single<'_, D, F> {
    once_items!(no_state);
    once_items!(no_borrow);
    type Fetched = (D::Cursor, usize);

    #[inline]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<Self::Fetched> {
        // SAFETY: the run may use the query's access, which was verified with its system.
        unsafe { RawQuery::<D, F>::new(*cx) }.only_match()
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, (cursor, offset): &Self::Fetched) -> Self::Item<'w> {
        // SAFETY: the row matches and stays in place during the run. If the item can write, it is the only one.
        Single { data: D::declare(unsafe { D::item(cursor, *offset) }), marker: PhantomData }
    }
}

impl<D: QueryData, F: QueryFilter> SystemParam for Single<'_, D, F> {}
