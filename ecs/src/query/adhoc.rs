//! Queries outside systems: views that borrow the manager itself.
//!
//! A read-only view holds a shared borrow of the manager. A mutable one holds a mutable borrow, and
//! each method that yields items consumes it, so that it yields them only once.

use core::borrow::Borrow;
use core::fmt;
use core::marker::PhantomData;

use super::methods::query_methods;
use super::{
    Param, Query, QueryData, QueryFilter, QueryIter, RawQuery, ReadOnlyData, RunContext, SliceData,
    SliceItem, Twin, With, verify,
};
use crate::access::{Facts, Role, Site, blame};
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::types::Component;

const fn site<Q: Param>() -> Site {
    Site::unnamed(Role::Query, const { &[Q::ACCESS] })
}

/// Fails the build if the query is a bad one.
#[track_caller]
const fn check<Q: Param>() {
    blame(&site::<Q>().check(), 0);
}

/// Queries outside systems.
impl EntityManager {
    /// The entities that have the read-only data `D`. Narrow it with [`filter`](QueryRef::filter).
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(u32);
    /// # #[derive(Component)] struct Asleep;
    /// # let mut world = EntityManager::new();
    /// world.spawn(Health(3))?;
    /// world.spawn((Health(4), Asleep))?;
    /// let awake = world.query::<&Health>().filter::<Without<Asleep>>();
    /// assert_eq!(awake.single()?.0, 3);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    #[inline]
    pub fn query<D: ReadOnlyData>(&self) -> QueryRef<'_, D> {
        const { check::<D>() };
        // SAFETY: it only reads, and the manager is borrowed.
        QueryRef(unsafe { RawQuery::new(RunContext::outside(self)) }, PhantomData)
    }

    /// The entities that have the data `D`, which may write.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen) if `D` writes, or [`Conflict`](crate::Error::Conflict) if
    /// it borrows a generic component twice.
    #[inline]
    pub fn query_mut<D: QueryData>(&mut self) -> Result<QueryMut<'_, D>> {
        const { check::<D>() };
        if const { D::ACCESS.facts().has(Facts::WRITES_OWN) } {
            self.check_unfrozen()?;
            verify(<(D,)>::ACCESS, const { &site::<D>() })?;
        }
        // SAFETY: it has passed the analysis, and the manager is borrowed mutably.
        Ok(QueryMut(unsafe { RawQuery::new(RunContext::outside(self)) }, PhantomData))
    }

    /// Every `T`, in iteration order.
    pub fn get_all_components_of_type<T: Component>(&self) -> impl Iterator<Item = &T> {
        self.query::<&T>().iter()
    }

    /// Every `T`, mutably. Each is marked as changed when it is yielded.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen).
    pub fn get_all_components_of_type_mut<T: Component>(&mut self) -> Result<impl Iterator<Item = &mut T>> {
        self.query_mut::<&mut T>().map(QueryMut::iter_mut)
    }

    /// Every entity that has a `T`, in iteration order.
    pub fn get_all_entities_possessing_component<T: Component>(&self) -> impl Iterator<Item = Entity> {
        self.query::<Entity>().filter::<With<T>>().iter()
    }

    /// Kills every entity that passes the filter `F`. Returns how many died, counting those that
    /// relations took along.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen).
    #[doc(alias = "despawn_all")]
    pub fn kill_all<F: QueryFilter>(&mut self) -> Result<usize> {
        self.kill_listed(&mut |world, victims| {
            victims.extend(world.query::<Entity>().filter::<F>());
            Ok(())
        })
    }
}

/// A read-only query on a manager: see [`EntityManager::query`]. Its methods are those of
/// [`Query`](super::Query), and what they yield borrows the manager.
#[must_use = "a query does nothing until it is used"]
pub struct QueryRef<'w, D, F = ()>(RawQuery<D, F>, PhantomData<&'w EntityManager>);

impl<'w, D: ReadOnlyData, F: QueryFilter> QueryRef<'w, D, F> {
    /// The query without the compile-time check, for a caller that has made its own.
    #[inline]
    pub(crate) fn unchecked(world: &'w EntityManager) -> Self {
        // SAFETY: it only reads, and the manager is borrowed.
        Self(unsafe { RawQuery::new(RunContext::outside(world)) }, PhantomData)
    }

    /// Keeps only the entities that pass `G` too.
    #[inline]
    pub fn filter<G: QueryFilter>(&self) -> QueryRef<'w, D, (F, G)> {
        const { check::<(D, F, G)>() };
        // SAFETY: a filter borrows no value.
        QueryRef(unsafe { RawQuery::new(self.0.cx) }, PhantomData)
    }

    /// The same entities with less data: see [`Query::narrow`].
    #[inline]
    #[track_caller]
    pub fn narrow<N: QueryData>(&self) -> Query<'w, N> {
        const { RawQuery::<D, F>::assert_narrows_to::<N>() };
        // SAFETY: it borrows no more than `D`, which only reads, and the manager is borrowed for `'w`.
        unsafe { Query::from_raw(self.0.narrow()) }
    }

    query_methods! {
        self;
        read: (&self) -> 'w, D, by twin, where [], slices [+ use<'w, D, F>];
        many: D, by twin;
        visit: [] (&self) -> 'w, (&self);
    }
}

impl<D, F> Clone for QueryRef<'_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, F> Copy for QueryRef<'_, D, F> {}

impl<'w, D: ReadOnlyData, F: QueryFilter> IntoIterator for QueryRef<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'w, D: ReadOnlyData, F: QueryFilter> IntoIterator for &QueryRef<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<D, F> fmt::Debug for QueryRef<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryRef").finish_non_exhaustive()
    }
}

/// A query on a manager that may write: see [`EntityManager::query_mut`]. Its methods are those of
/// [`Query`](super::Query). Those that yield items consume it, so that what they yield borrows the manager;
/// [`reborrow`](Self::reborrow) keeps it.
#[must_use = "a query does nothing until it is used"]
pub struct QueryMut<'w, D, F = ()>(RawQuery<D, F>, PhantomData<&'w mut EntityManager>);

impl<'w, D: QueryData, F: QueryFilter> QueryMut<'w, D, F> {
    /// Keeps only the entities that pass `G` too.
    #[inline]
    pub fn filter<G: QueryFilter>(self) -> QueryMut<'w, D, (F, G)> {
        const { check::<(D, F, G)>() };
        // SAFETY: a filter borrows no value, and fewer entities cannot conflict more.
        QueryMut(unsafe { RawQuery::new(self.0.cx) }, PhantomData)
    }

    /// The same entities with less data: see [`Query::narrow`].
    #[inline]
    #[track_caller]
    pub fn narrow<N: QueryData>(self) -> Query<'w, N> {
        const { RawQuery::<D, F>::assert_narrows_to::<N>() };
        // SAFETY: this query is consumed, and the manager is borrowed mutably for `'w`.
        unsafe { Query::from_raw(self.0.narrow()) }
    }

    /// The same query for a shorter time, to consume in place of this one.
    #[inline]
    pub fn reborrow(&mut self) -> QueryMut<'_, D, F> {
        QueryMut(self.0, PhantomData)
    }

    query_methods! {
        self;
        read: (self) -> 'w, D::ReadOnly, by as_declared_read_only, where [], slices [];
        many: Twin<D>, by read_only;
        visit: [] (self) -> 'w, (self);
        write: (self) -> 'w;
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for QueryMut<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut QueryMut<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.reborrow().iter_mut()
    }
}

impl<D, F> fmt::Debug for QueryMut<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryMut").finish_non_exhaustive()
    }
}
