//! `Query`: other entities, as a system parameter.
//!
//! Each method borrows the query as its items need: shared for read-only items, and else mutably.
//! That, and the system's analysis, is the promise behind each `unsafe` here.

use core::fmt;
use core::marker::PhantomData;

use super::{Param, Place, QueryData, QueryFilter, QueryIter, RawQuery, ReadOnlyData, RunContext, SliceData};
use super::{as_declared, plain_lane};
use crate::access::Access;
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::EntityManager;

/// What the read-only methods of a query of `D` yield.
type Read<'a, D> = <<D as QueryData>::ReadOnly as Param>::Item<'a>;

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
    /// Every match, read-only.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, D::ReadOnly, F>
    where
        D::ReadOnly: ReadOnlyData,
    {
        // SAFETY: see the module's comment.
        unsafe { self.0.read_only().iter() }
    }

    /// Every match.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D, F> {
        // SAFETY: see the module's comment.
        unsafe { self.0.iter() }
    }

    /// Calls `body` for every match, on the tuned loop.
    #[doc(alias = "for_each_mut")]
    #[inline]
    pub fn for_each<'a>(&'a mut self, body: impl FnMut(D::Item<'a>)) {
        // SAFETY: see the module's comment.
        unsafe { self.0.for_each(body) }
    }

    /// The same, over threads if the work is heavy enough to gain. They are the schedule's if it
    /// sets [`threads`](crate::Schedule::threads), and else those of the current rayon pool.
    #[doc(alias = "par_iter", alias = "par_iter_mut")]
    pub fn par_for_each(&mut self, body: impl for<'a> Fn(D::Item<'a>) + Sync) {
        // SAFETY: see the module's comment.
        unsafe { self.0.par_for_each(body) }
    }

    /// Calls `body` once for every unordered pair of distinct matches.
    #[doc(alias = "iter_combinations_mut")]
    pub fn for_each_pair_mut(&mut self, body: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        // SAFETY: see the module's comment.
        unsafe { self.0.for_each_pair(body) }
    }

    /// One entity's data, read-only.
    ///
    /// # Errors
    /// [`NoSuchEntity`](crate::Error::NoSuchEntity) or [`NoMatch`](crate::Error::NoMatch).
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<Read<'_, D>>
    where
        D::ReadOnly: ReadOnlyData,
    {
        // SAFETY: see the module's comment.
        unsafe { self.0.read_only().get(entity) }
    }

    /// One entity's data.
    ///
    /// # Errors
    /// As for [`get`](Self::get).
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>> {
        // SAFETY: see the module's comment.
        unsafe { self.0.get(entity) }
    }

    /// The data of several entities at once.
    ///
    /// # Errors
    /// [`RepeatedEntity`](crate::Error::RepeatedEntity), and as for [`get`](Self::get).
    #[doc(alias = "get_many_mut")]
    pub fn get_disjoint_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Result<[D::Item<'_>; N]> {
        // SAFETY: see the module's comment.
        unsafe { self.0.get_disjoint(entities) }
    }

    /// The only match, read-only.
    ///
    /// # Errors
    /// [`NotSingle`](crate::Error::NotSingle).
    pub fn single(&self) -> Result<Read<'_, D>>
    where
        D::ReadOnly: ReadOnlyData,
    {
        // SAFETY: see the module's comment.
        unsafe { self.0.read_only().single() }
    }

    /// The only match.
    ///
    /// # Errors
    /// [`NotSingle`](crate::Error::NotSingle).
    pub fn single_mut(&mut self) -> Result<D::Item<'_>> {
        // SAFETY: see the module's comment.
        unsafe { self.0.single() }
    }

    /// Whether the entity is alive and matches.
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.contains(entity)
    }

    /// The number of matches.
    #[doc(alias = "len")]
    #[must_use]
    pub fn count(&self) -> usize {
        self.0.count()
    }

    /// Whether nothing matches.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For each matching table, its columns as read-only slices of one length. It does not compile
    /// with a sparse, `Added` or `Changed` term.
    #[doc(alias = "chunks", alias = "contiguous_iter")]
    pub fn slices(&self) -> impl Iterator<Item = <D::ReadOnly as Param>::Lane<'_>>
    where
        D::ReadOnly: ReadOnlyData + SliceData,
    {
        const { RawQuery::<D, F>::assert_sliceable() };
        // SAFETY: see the module's comment.
        unsafe { self.0.read_only().slices() }
    }

    /// The same, with `&mut [T]` for each `&mut T`. A tracked column is marked whole.
    pub fn slices_mut(&mut self) -> impl Iterator<Item = D::Lane<'_>>
    where
        D: SliceData,
    {
        const { RawQuery::<D, F>::assert_sliceable() };
        // SAFETY: see the module's comment.
        unsafe { self.0.slices() }
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: the query is used up.
        unsafe { self.0.iter() }
    }
}

impl<'a, D: QueryData<ReadOnly: ReadOnlyData>, F: QueryFilter> IntoIterator for &'a Query<'_, D, F> {
    type Item = Read<'a, D>;
    type IntoIter = QueryIter<'a, D::ReadOnly, F>;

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

// SAFETY: it touches what its data and filter do, on any entity, and says so.
unsafe impl<D: QueryData, F: QueryFilter> Param for Query<'_, D, F> {
    const ACCESS: &'static Access = &Access::Query(<(D, F)>::ACCESS);
    plain_lane!();
    as_declared!();
    type State = ();
    type Fetch = RawQuery<D, F>;
    type Cursor = RawQuery<D, F>;
    type Item<'w> = Query<'w, D, F>;

    fn init(_: &mut EntityManager) {}

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<Self::Fetch> {
        // SAFETY: the caller's promise.
        Some(unsafe { RawQuery::new(*cx) })
    }

    #[inline(always)]
    unsafe fn cursor(_: &RunContext, query: &Self::Fetch, _: Place) -> Option<Self::Cursor> {
        Some(*query)
    }

    #[inline(always)]
    unsafe fn item<'w>(query: &Self::Cursor, _: usize) -> Self::Item<'w> {
        Query(*query, PhantomData)
    }
}
