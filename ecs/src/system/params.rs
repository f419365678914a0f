//! The parameters that give a system its own state, its commands, or the whole manager.

use core::ops::DerefMut;
use core::ptr::NonNull;

use crate::access::Access;
use crate::manager::{Commands, EntityManager, ParCommands};
use crate::query::{OncePerRun, RunContext, acts_as_borrow, once_items, system_param};

/// The system's own state, which starts from `Default`. It lives in the manager, so each manager
/// has its own, and a restore rolls it back. `T` is `Default + Clone + Send + Sync + 'static`.
pub struct Local<'w, T>(&'w mut T);

/// What a [`Local`] can hold: several bounds as one, so that one error names them all.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be kept in a `Local`",
    label = "needs `Default + Clone + Send + Sync`",
    note = "a `Local` starts from `Default`, and snapshots clone it: add `#[derive(Default, Clone)]`",
    note = "state that cannot have these goes in a resource, or in a struct that implements `System`"
)]
pub trait LocalState: Default + Clone + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Default + Clone + Send + Sync + 'static> LocalState for T {}

acts_as_borrow!(Local);

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

system_param!(impl[T: LocalState] Local<'_, T> => Local<'w, T>, Access::Local);

// SAFETY: it touches only its state.
unsafe impl<T: LocalState> OncePerRun for Local<'_, T> {
    type Fetched = NonNull<T>;
    type Borrowed<'w> = &'w mut T;
    type State = T;

    fn init(_: &mut EntityManager) -> T {
        T::default()
    }

    #[inline(always)]
    unsafe fn fetch(_: &RunContext, state: *mut T) -> Option<NonNull<T>> {
        NonNull::new(state)
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, value: &NonNull<T>) -> Self::Item<'w> {
        // SAFETY: the state stays in place during the run, and this is its only borrow.
        Local(unsafe { &mut *value.as_ptr() })
    }

    #[inline(always)]
    unsafe fn borrow<'w>(value: NonNull<T>) -> Self::Borrowed<'w> {
        // SAFETY: the state stays in place during the run, and this is its only borrow.
        unsafe { &mut *value.as_ptr() }
    }

    #[inline(always)]
    fn fetched_from_borrow(value: &mut T) -> NonNull<T> {
        value.into()
    }
}

system_param!(impl[] Commands<'_> => Commands<'w>, Access::Commands);

// SAFETY: it touches only the run's queue, and reserves ids.
unsafe impl OncePerRun for Commands<'_> {
    once_items!(from_context);

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
        // SAFETY: a system that queues commands has the queue of `cx` to itself for `'w`.
        unsafe { Commands::new(&mut *cx.commands, cx.world(), cx.name) }
    }
}

system_param!(impl[] ParCommands<'_> => ParCommands<'w>, Access::ParCommands);

// SAFETY: it touches only the queue of the run, or of its piece of the run.
unsafe impl OncePerRun for ParCommands<'_> {
    once_items!(from_context);

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
        // SAFETY: each piece of a run has the queue of its `cx` to itself for `'w`.
        ParCommands(unsafe { Commands::new(&mut *cx.commands, cx.world(), cx.name) })
    }
}

system_param!(impl[] &EntityManager => &'w EntityManager, Access::Manager);

// SAFETY: its access is to read everything.
unsafe impl OncePerRun for &EntityManager {
    once_items!(from_context);

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
        // SAFETY: the run lasts for `'w`, and nothing writes beside a system that reads everything.
        unsafe { cx.world() }
    }
}

system_param!(impl[] &mut EntityManager => &'w mut EntityManager, Access::ManagerMut);

// SAFETY: its access is to write everything.
unsafe impl OncePerRun for &mut EntityManager {
    once_items!(from_context);

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
        // SAFETY: such a system runs alone, and its other parameters borrow nothing from the manager.
        unsafe { &mut *cx.world.as_ptr() }
    }
}
