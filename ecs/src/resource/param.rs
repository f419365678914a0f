//! The system parameters that borrow a resource.

use core::ops::DerefMut;
use core::ptr::NonNull;

use super::Resource;
use crate::access::{Access, SharedUse};
use crate::manager::EntityManager;
use crate::query::{OncePerRun, RunContext, acts_as_borrow, once_items, system_param};

/// A shared borrow of a resource. If the resource is missing the system fails, unless it takes
/// `Option<Res<R>>`.
pub struct Res<'w, R>(&'w R);

/// A mutable borrow of a resource.
pub struct ResMut<'w, R>(&'w mut R);

impl<'w, R> Res<'w, R> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w R {
        self.0
    }
}

impl<'w, R> ResMut<'w, R> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w mut R {
        self.0
    }
}

acts_as_borrow!(Res, ResMut);

impl<R> DerefMut for ResMut<'_, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R {
        self.0
    }
}

#[inline(always)]
fn find<R: Resource>(world: &EntityManager) -> Option<NonNull<R>> {
    NonNull::new(world.state.resources.value::<R>()?.as_ptr().cast())
}

system_param!(impl[R: Resource] Res<'_, R> => Res<'w, R>, Access::Shared(SharedUse::Res, R::__SUBJECT));

// SAFETY: it only reads `R`.
unsafe impl<R: Resource> OncePerRun for Res<'_, R> {
    type Fetched = NonNull<R>;
    type Borrowed<'w> = &'w R;
    once_items!(no_state);

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<NonNull<R>> {
        // SAFETY: the manager outlives the run.
        find(unsafe { cx.world() })
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, value: &NonNull<R>) -> Self::Item<'w> {
        // SAFETY: the resource stays in place during the run, and nothing writes it.
        Res(unsafe { &*value.as_ptr() })
    }

    #[inline(always)]
    unsafe fn borrow<'w>(value: NonNull<R>) -> Self::Borrowed<'w> {
        // SAFETY: the resource stays in place during the run, and nothing writes it.
        unsafe { &*value.as_ptr() }
    }

    #[inline(always)]
    fn fetched_from_borrow(value: &R) -> NonNull<R> {
        value.into()
    }
}

system_param!(impl[R: Resource] ResMut<'_, R> => ResMut<'w, R>, Access::Shared(SharedUse::ResMut, R::__SUBJECT));

// SAFETY: it touches only `R`.
unsafe impl<R: Resource> OncePerRun for ResMut<'_, R> {
    type Fetched = NonNull<R>;
    type Borrowed<'w> = &'w mut R;
    once_items!(no_state);

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<NonNull<R>> {
        // SAFETY: the manager outlives the run.
        find(unsafe { cx.world() })
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, value: &NonNull<R>) -> Self::Item<'w> {
        // SAFETY: the resource stays in place during the run, and this is its only borrow.
        ResMut(unsafe { &mut *value.as_ptr() })
    }

    #[inline(always)]
    unsafe fn borrow<'w>(value: NonNull<R>) -> Self::Borrowed<'w> {
        // SAFETY: the resource stays in place during the run, and this is its only borrow.
        unsafe { &mut *value.as_ptr() }
    }

    #[inline(always)]
    fn fetched_from_borrow(value: &mut R) -> NonNull<R> {
        value.into()
    }
}
