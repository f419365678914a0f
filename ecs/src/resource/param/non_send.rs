//! Values that must stay on one thread, such as windows and audio devices.
//!
//! Each is kept in a transient resource of a private type. So it conflicts as a resource does, and
//! snapshots, saves, restores and loads leave it alone. It needs `std`, which alone can tell threads apart.

use core::any::type_name;
use core::ops::DerefMut;
use core::ptr::NonNull;

use super::find;
use crate::access::{Access, SharedUse};
use crate::erased::ValueRef;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::query::{OncePerRun, RunContext, acts_as_borrow, once_items, system_param};
use crate::resource::Resource;
use crate::support::ThreadBound;
use crate::types::Subject;

#[derive(ecs_derive::Resource)]
#[resource(name = "NonSend", transient, crate = crate)]
struct Holder<T>(ThreadBound<T>);

impl<T: 'static> Holder<T> {
    const SUBJECT: &'static Subject =
        &Self::__SUBJECT.non_send(|holder| Self::borrow(holder.and_then(ValueRef::downcast)).map(drop));

    fn borrow(holder: Option<&Self>) -> Result<&T> {
        let name = type_name::<T>();
        holder.ok_or(Error::MissingNonSend { name })?.0.get().ok_or(Error::WrongThread { name })
    }
}

/// Values that are not `Send`. They stay writable while the manager is frozen.
impl EntityManager {
    /// Stores a value of any type, and returns the one that it replaces. Only this thread can use it.
    ///
    /// Snapshots and saves leave it out, and a restore or load keeps it. If the manager is dropped
    /// on another thread, the value is leaked.
    ///
    /// # Errors
    /// [`Error::WrongThread`] if the manager holds a `T` that another thread inserted.
    #[doc(alias = "insert_non_send_resource")]
    pub fn insert_non_send<T: 'static>(&mut self, value: T) -> Result<Option<T>> {
        let old = self.remove_non_send()?;
        self.insert_resource(Holder(ThreadBound::new(value)));
        Ok(old)
    }

    /// Takes out the value that [`insert_non_send`](Self::insert_non_send) stored, if there is one.
    ///
    /// # Errors
    /// [`Error::WrongThread`] if another thread inserted it.
    pub fn remove_non_send<T: 'static>(&mut self) -> Result<Option<T>> {
        if self.has_resource::<Holder<T>>() {
            self.get_non_send::<T>()?;
        }
        Ok(self.remove_resource::<Holder<T>>().and_then(|holder| holder.0.into_inner()))
    }

    /// Borrows the value that [`insert_non_send`](Self::insert_non_send) stored.
    ///
    /// # Errors
    /// [`Error::MissingNonSend`], or [`Error::WrongThread`] if another thread inserted it.
    pub fn get_non_send<T: 'static>(&self) -> Result<&T> {
        Holder::borrow(self.get_resource().ok())
    }

    /// Borrows it mutably.
    ///
    /// # Errors
    /// As for [`get_non_send`](Self::get_non_send).
    pub fn get_non_send_mut<T: 'static>(&mut self) -> Result<&mut T> {
        self.get_non_send::<T>()?;
        Ok(self.get_resource_mut::<Holder<T>>()?.0.get_mut().expect("the thread was just checked"))
    }
}

/// A shared borrow of a value from [`insert_non_send`](EntityManager::insert_non_send). It keeps
/// its system on the thread that runs the schedule.
///
/// The system fails if another thread inserted the value. It also fails if the value is missing,
/// unless it takes `Option<NonSend<T>>`.
pub struct NonSend<'w, T>(&'w T);

/// A mutable borrow of such a value, under the rules of [`NonSend`].
pub struct NonSendMut<'w, T>(&'w mut T);

impl<'w, T> NonSend<'w, T> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w T {
        self.0
    }
}

impl<'w, T> NonSendMut<'w, T> {
    /// The plain borrow.
    #[must_use]
    pub fn into_inner(self) -> &'w mut T {
        self.0
    }
}

acts_as_borrow!(NonSend, NonSendMut);

impl<T> DerefMut for NonSendMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

system_param!(impl[T: 'static] NonSend<'_, T> => NonSend<'w, T>, Access::Shared(SharedUse::Res, Holder::<T>::SUBJECT));

// SAFETY: it only reads the holder of `T`.
unsafe impl<T: 'static> OncePerRun for NonSend<'_, T> {
    type Fetched = NonNull<T>;
    once_items!(no_state);
    once_items!(no_borrow);

    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<NonNull<T>> {
        // SAFETY: the manager outlives the run.
        unsafe { cx.world() }.get_non_send().ok().map(NonNull::from)
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, value: &NonNull<T>) -> Self::Item<'w> {
        // SAFETY: the value stays in place during the run, and nothing writes it. `fetch` checked the
        // thread, and only a `#[parallel]` system, which cannot take this, runs on others too.
        NonSend(unsafe { &*value.as_ptr() })
    }
}

system_param!(impl[T: 'static] NonSendMut<'_, T> => NonSendMut<'w, T>, Access::Shared(SharedUse::ResMut, Holder::<T>::SUBJECT));

// SAFETY: it touches only the holder of `T`.
unsafe impl<T: 'static> OncePerRun for NonSendMut<'_, T> {
    type Fetched = NonNull<T>;
    once_items!(no_state);
    once_items!(no_borrow);

    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<NonNull<T>> {
        // SAFETY: the manager outlives the run, which has the holder to itself.
        unsafe { find::<Holder<T>>(cx.world())?.as_mut() }.0.get_mut().map(NonNull::from)
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, value: &NonNull<T>) -> Self::Item<'w> {
        // SAFETY: the value stays in place during the run, and this is its only borrow. `fetch` checked
        // the thread, and only a `#[parallel]` system, which cannot take this, runs on others too.
        NonSendMut(unsafe { &mut *value.as_ptr() })
    }
}
