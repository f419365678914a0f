//! The system parameter that finds entities by value.

use core::fmt;
use core::marker::PhantomData;
use core::ops::RangeBounds;

use super::{Indexed, Ordered};
use crate::access::{Access, SharedUse};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::query::{OncePerRun, RunContext, once_items, system_param};

/// Finds entities by the value of an indexed component: a system parameter.
pub struct Lookup<'w, T>(&'w EntityManager, PhantomData<fn(T) -> T>);

impl<'w, T: Indexed> Lookup<'w, T> {
    /// As [`EntityManager::find`].
    #[inline]
    pub fn find(&self, value: &T) -> impl Iterator<Item = Entity> + use<'w, T> {
        self.0.find(value)
    }

    /// As [`EntityManager::find_one`].
    #[inline]
    pub fn find_one(&self, value: &T) -> Option<Entity> {
        self.0.find_one(value)
    }

    /// As [`EntityManager::find_range`].
    pub fn find_range<R: RangeBounds<T>>(&self, range: R) -> impl Iterator<Item = Entity> + use<'w, T, R>
    where
        T: Ordered,
    {
        self.0.find_range(range)
    }
}

impl<T> Clone for Lookup<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lookup<'_, T> {}

impl<T> fmt::Debug for Lookup<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lookup").finish_non_exhaustive()
    }
}

system_param!(impl[T: Indexed] Lookup<'_, T> => Lookup<'w, T>, Access::Shared(SharedUse::View, T::__SUBJECT));

// SAFETY: it reads only the index of `T`, which changes only between systems.
unsafe impl<T: Indexed> OncePerRun for Lookup<'_, T> {
    once_items!(from_context);

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
        // SAFETY: the run lasts for `'w`.
        Lookup(unsafe { cx.world() }, PhantomData)
    }
}
