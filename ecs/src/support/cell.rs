//! Wrappers that make a value `Sync`.

/// Makes a `Send` value `Sync`, by never letting it be borrowed.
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

/// An `UnsafeCell` that is `Sync`. It lets the one system that has exclusive access to a value write it
/// while the manager is shared.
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
        // SAFETY: no `&mut T` exists. `get_mut` borrows the cell exclusively, and `get_unchecked_mut`
        // requires that nothing else uses the value while its result lives.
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
        // SAFETY: this function's contract makes the result the only reference to the value.
        unsafe { &mut *self.0.get() }
    }
}
