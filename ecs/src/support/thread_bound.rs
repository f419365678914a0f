//! A value of any type that may travel between threads, because only one of them can reach it.

use core::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

/// A `T` that only the thread which made this can borrow, take or drop. Dropped on another thread,
/// it leaks the value.
pub struct ThreadBound<T> {
    /// No other thread ever gets this id, even after the owner has ended.
    owner: ThreadId,
    value: ManuallyDrop<T>,
}

// SAFETY: every use of the value, its drop included, first checks that it is on the owner's thread.
unsafe impl<T> Send for ThreadBound<T> {}
// SAFETY: through a shared reference, another thread can read only the owner's id.
unsafe impl<T> Sync for ThreadBound<T> {}

impl<T> ThreadBound<T> {
    pub fn new(value: T) -> Self {
        Self { owner: thread::current().id(), value: ManuallyDrop::new(value) }
    }

    fn is_on_owner(&self) -> bool {
        self.owner == thread::current().id()
    }

    pub fn get(&self) -> Option<&T> {
        self.is_on_owner().then(|| &*self.value)
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.is_on_owner().then(|| &mut *self.value)
    }

    pub fn into_inner(self) -> Option<T> {
        let mut this = ManuallyDrop::new(self);
        // SAFETY: `this` is never dropped or used again, so the value is taken once.
        this.is_on_owner().then(|| unsafe { ManuallyDrop::take(&mut this.value) })
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        if self.is_on_owner() {
            // SAFETY: the value is live, since `into_inner`, which alone takes it, skips this drop.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
