//! Wrappers that make a value `Sync`.

/// Makes a `Send` value `Sync`, by never lending it.
pub struct SyncWrapper<T>(T);

// SAFETY: a shared reference gives no access to the value.
unsafe impl<T> Sync for SyncWrapper<T> {}

impl<T> SyncWrapper<T> {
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
pub struct SyncCell<T: ?Sized>(core::cell::UnsafeCell<T>);

// SAFETY: `get_unchecked_mut` demands that nothing else uses the value meanwhile.
unsafe impl<T: ?Sized + Send + Sync> Sync for SyncCell<T> {}

impl<T> SyncCell<T> {
    pub fn new(value: T) -> Self {
        Self(core::cell::UnsafeCell::new(value))
    }
}

impl<T: ?Sized> SyncCell<T> {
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
