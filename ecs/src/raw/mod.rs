//! Values whose type is known only at run time, and the memory that holds them.
//!
//! Every value here is `Send + Sync + 'static`, is described by a [`Vtable`], and is dropped
//! exactly once, also when another value's `Drop` panics.

mod buffer;
mod isa;
mod once_map;
mod parcel;
#[cfg(feature = "serde")]
mod pile;
mod stopwatch;
mod value;
mod vtable;

pub use buffer::{Buffer, Cloned, copy_value};
pub use isa::{InstructionSet, prefetch};
pub use once_map::{OnceMap, hash_of};
pub use parcel::Parcel;
#[cfg(feature = "serde")]
pub use pile::Pile;
pub use stopwatch::Stopwatch;
pub use value::{Owned, ValueMut, ValueRef};
pub use vtable::{Cloner, Debugger, Vtable};

/// Lends `T`, and calls a function on it when dropped: at the end of a scope, or in a panic.
pub struct Finally<T, F: FnMut(&mut T)> {
    pub value: T,
    finish: F,
}

impl<T, F: FnMut(&mut T)> Finally<T, F> {
    #[inline]
    pub fn new(value: T, finish: F) -> Self {
        Self { value, finish }
    }
}

impl<T, F: FnMut(&mut T)> Drop for Finally<T, F> {
    #[inline]
    fn drop(&mut self) {
        (self.finish)(&mut self.value);
    }
}

/// Calls `step` until it returns `false`. After a panic in it, goes on while unwinding, as `Vec`
/// does with its elements; a second panic aborts.
pub fn drain_past_panics<T>(state: &mut T, step: fn(&mut T) -> bool) {
    let rest = Finally::new(state, |state| while step(state) {});
    while step(rest.value) {}
}

/// Makes a `Send` value `Sync`, by never lending it.
pub struct Unshared<T>(T);

// SAFETY: a shared reference gives no access to the value.
unsafe impl<T> Sync for Unshared<T> {}

impl<T> Unshared<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self(value)
    }

    #[inline]
    pub fn into_inner(self) -> T {
        self.0
    }
}

/// A value that the one system which has been granted it may write while the manager is shared.
pub struct Granted<T: ?Sized>(core::cell::UnsafeCell<T>);

// SAFETY: `get_unchecked_mut` demands that nothing else uses the value meanwhile.
unsafe impl<T: ?Sized + Send + Sync> Sync for Granted<T> {}

impl<T> Granted<T> {
    pub fn new(value: T) -> Self {
        Self(core::cell::UnsafeCell::new(value))
    }
}

impl<T: ?Sized> Granted<T> {
    #[inline]
    pub fn get(&self) -> &T {
        // SAFETY: whoever holds a mutable borrow has promised that this is not called.
        unsafe { &*self.0.get() }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }

    /// # Safety
    /// Nothing else uses the value while the result lives.
    #[inline]
    #[expect(clippy::mut_from_ref)]
    pub unsafe fn get_unchecked_mut(&self) -> &mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.0.get() }
    }
}
