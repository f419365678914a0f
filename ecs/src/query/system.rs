//! `Query`: other entities, as a system parameter.
//!
//! Each method borrows the query as its items need: shared for read-only items, and else mutably.
//! The system's analysis has shown that its other parameters do not conflict with the query.

use core::borrow::Borrow;
use core::fmt;
use core::marker::PhantomData;

use super::methods::query_methods;
use super::{
    OncePerRun, Param, QueryData, QueryFilter, QueryIter, RawQuery, ReadOnlyData, RunContext, SliceData,
    SliceItem, SystemParam, Twin, once_items, param_items,
};
use crate::access::Access;
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::EntityManager;

/// What the read-only methods of a query of `D` yield.
type Read<'a, D> = <Twin<D> as Param>::Item<'a>;

/// The entities that have the data `D` and pass the filter `F`: a system parameter.
///
/// Their order is unspecified, but is the same on every run of the same calls.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(u32);
/// # #[derive(Component)] struct Healer;
/// system!(
///     fn heal(healers: Query<Entity, With<Healer>>, mut patients: Query<&mut Health>) {
///         let amount = healers.count() as u32;
///         patients.for_each(|health| health.0 += amount);
///     }
/// );
/// ```
pub struct Query<'w, D, F = ()>(RawQuery<D, F>, PhantomData<&'w EntityManager>);

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// # Safety
    /// The run of `query` lasts as long as the result, and no other item that conflicts lives meanwhile.
    #[inline(always)]
    pub(super) unsafe fn from_raw(query: RawQuery<D, F>) -> Self {
        Self(query, PhantomData)
    }

    /// The same entities, in the same order, with the data `N`. The filter and the dropped terms still
    /// apply, so one function serves every query that has what it needs.
    ///
    /// `N` may borrow only what this query does, and may read what it writes. What is optional here stays
    /// optional. `Entity` and `Has<T>` are always allowed. Asking for more does not compile.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Position(f32);
    /// # #[derive(Component)] struct Speed(f32);
    /// # #[derive(Component)] struct Wolf;
    /// fn centre(query: Query<&Position>) -> f32 {
    ///     query.iter().map(|position| position.0).sum::<f32>() / query.count() as f32
    /// }
    ///
    /// system!(
    ///     fn gather(mut pack: Query<(&Position, &mut Speed), With<Wolf>>) {
    ///         let centre = centre(pack.narrow());
    ///         pack.for_each(|(position, speed)| speed.0 = centre - position.0);
    ///     }
    /// );
    /// ```
    ///
    /// # Panics
    /// If `N` asks for more in a way that the compiler cannot see: for another instance of a generic component.
    #[doc(alias = "transmute_lens")]
    #[inline]
    #[track_caller]
    pub fn narrow<N: QueryData>(&mut self) -> Query<'_, N> {
        const { RawQuery::<D, F>::assert_narrows_to::<N>() };
        // SAFETY: this query is borrowed mutably for as long as the result lives.
        unsafe { Query::from_raw(self.0.narrow()) }
    }

    query_methods! {
        self;
        read: (&self) -> '_, Twin<D>, by read_only, where [Twin<D>: ReadOnlyData], slices [];
        many: Twin<D>, by read_only;
        visit: ['a] (&'a mut self) -> 'a, (&mut self);
        write: (&mut self) -> '_;
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: the query is consumed, and its run lasts for `'w`.
        unsafe { self.0.iter() }
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a Query<'_, D, F>
where
    Twin<D>: ReadOnlyData,
{
    type Item = Read<'a, D>;
    type IntoIter = QueryIter<'a, Twin<D>, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<D, F> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}

// SAFETY: it has no rows of its own, and names what its data and filter touch on any entity.
unsafe impl<D: QueryData, F: QueryFilter> Param for Query<'_, D, F> {
    const ACCESS: &'static Access = &Access::Query(<(D, F)>::ACCESS);
    type Item<'w> = Query<'w, D, F>;
    param_items!(declared_as_item);
    param_items!(once_per_run);
}

// SAFETY: it touches only what its data and filter do.
unsafe impl<D: QueryData, F: QueryFilter> OncePerRun for Query<'_, D, F> {
    once_items!(no_state);
    once_items!(no_borrow);
    type Fetched = RawQuery<D, F>;

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<Self::Fetched> {
        // SAFETY: the run may use the query's access, which was verified with its system.
        Some(unsafe { RawQuery::new(*cx) })
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, query: &Self::Fetched) -> Self::Item<'w> {
        // SAFETY: what is fetched is made by `RawQuery::new`.
        Query(unsafe { query.known_without_parent() }, PhantomData)
    }
}

impl<D: QueryData, F: QueryFilter> SystemParam for Query<'_, D, F> {}
