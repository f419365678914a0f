//! Telling apart the copies of this library in one process.
//!
//! A `cdylib` links a copy of its own, with its own statics. So each copy numbers types, versions and
//! epochs in its own way, and would read one type as another in a manager of another copy. Whatever
//! is ordered by those numbers is kept in a [`PerCopy`], which only the copy that made it can open.

use core::ops::{Deref, DerefMut};
use core::sync::atomic::AtomicU8;

/// Identifies one copy of the library, by the address of a static.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkedCopy(usize);

impl LinkedCopy {
    /// The copy that the calling code belongs to.
    #[inline(always)]
    pub fn current() -> Self {
        // Writable, so that no linker merges it with another.
        static MARK: AtomicU8 = AtomicU8::new(0);
        Self((&raw const MARK).addr())
    }

    /// Panics unless the calling code belongs to this copy.
    #[inline(always)]
    pub fn assert_current(self) {
        if self != Self::current() {
            refuse_other_copy();
        }
    }
}

#[cold]
#[inline(never)]
fn refuse_other_copy() -> ! {
    panic!(
        "this manager, snapshot or component was made by another copy of `ecs` in this process, which numbers \
         types differently. A `cdylib` links its own copy: share one through a Rust `dylib`, or pass plain \
         data or a save across"
    )
}

/// A value that panics when code of another copy of the library borrows it.
pub struct PerCopy<T> {
    owner: LinkedCopy,
    value: T,
}

impl<T> PerCopy<T> {
    #[inline]
    pub fn new(value: T) -> Self {
        Self { owner: LinkedCopy::current(), value }
    }

    #[inline(always)]
    pub fn assert_own_copy(&self) {
        self.owner.assert_current();
    }
}

impl<T> Deref for PerCopy<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.assert_own_copy();
        &self.value
    }
}

impl<T> DerefMut for PerCopy<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.assert_own_copy();
        &mut self.value
    }
}
