//! The system parameters that borrow a resource.

#[cfg(feature = "std")]
mod non_send;
mod tracking;

use core::ops::DerefMut;
use core::ptr::NonNull;

#[cfg(feature = "std")]
pub use non_send::{NonSend, NonSendMut};
pub use tracking::resource_changed;

use super::Resource;
use super::store::ChangeMark;
use crate::access::{Access, SharedUse};
use crate::manager::EntityManager;
use crate::query::{OncePerRun, RunContext, acts_as_borrow, once_items, system_param};
use crate::storage::ChangeTick;

/// A shared borrow of a resource. If the resource is missing the system fails, unless it takes
/// `Option<Res<R>>`.
pub struct Res<'w, R>(&'w R, /** Whether it is tracked, and has changed. */ bool);

/// A mutable borrow of a resource. A tracked one is marked as changed when this is dereferenced mutably.
pub struct ResMut<'w, R>(&'w mut R, Option<Tracker<'w>>);

/// What a run needs to read and set the mark of a tracked resource.
#[derive(Clone, Copy)]
struct Tracker<'w> {
    mark: &'w ChangeMark,
    last_run: ChangeTick,
    now: ChangeTick,
}

impl Tracker<'_> {
    /// For an untracked resource it is a constant `None`, so that no trace of tracking is compiled.
    ///
    /// # Safety
    /// The run of `cx` lasts as long as the result.
    #[inline(always)]
    unsafe fn of<R: Resource>(cx: &RunContext) -> Option<Self> {
        if const { !R::__SUBJECT.tracked } {
            return None;
        }
        // SAFETY: the run lasts as long as the result, as this function requires.
        let slot = unsafe { cx.world() }.state.resources.get(R::__INFO.index())?;
        Some(Self { mark: &slot.changed, last_run: cx.last_run, now: cx.stamp.now })
    }
}

impl<'w, R> Res<'w, R> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w R {
        self.0
    }
}

impl<'w, R> ResMut<'w, R> {
    /// The plain borrow. A tracked resource is marked as changed.
    #[must_use]
    pub fn into_inner(mut self) -> &'w mut R {
        self.deref_mut();
        self.0
    }
}

acts_as_borrow!(Res, ResMut);

impl<R> DerefMut for ResMut<'_, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R {
        if let Some(tracker) = self.1 {
            tracker.mark.set(tracker.now);
        }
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
    unsafe fn get<'w>(cx: &RunContext, value: &NonNull<R>) -> Self::Item<'w> {
        // SAFETY: the run lasts for `'w`. The resource stays in place during it, and nothing writes it.
        let (value, tracker) = unsafe { (&*value.as_ptr(), Tracker::of::<R>(cx)) };
        Res(value, tracker.is_some_and(|tracker| tracker.mark.is_after(tracker.last_run)))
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
    unsafe fn get<'w>(cx: &RunContext, value: &NonNull<R>) -> Self::Item<'w> {
        // SAFETY: the run lasts for `'w`. The resource stays in place during it, and this is its only borrow.
        unsafe { ResMut(&mut *value.as_ptr(), Tracker::of::<R>(cx)) }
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
