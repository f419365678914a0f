//! A lock that is there with or without `std`. A panic releases it, and does not poison it.

#[cfg(feature = "std")]
pub struct Lock<T>(std::sync::Mutex<T>);

#[cfg(feature = "std")]
impl<T> Lock<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn with<R>(&self, then: impl FnOnce(&mut T) -> R) -> R {
        then(&mut self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }
}

/// It spins. Without `std` the library starts no threads, so only a user's own can ever wait.
#[cfg(not(feature = "std"))]
pub struct Lock<T> {
    held: core::sync::atomic::AtomicBool,
    value: super::SyncCell<T>,
}

#[cfg(not(feature = "std"))]
impl<T> Lock<T> {
    pub fn new(value: T) -> Self {
        Self { held: false.into(), value: super::SyncCell::new(value) }
    }

    pub fn with<R>(&self, then: impl FnOnce(&mut T) -> R) -> R {
        use core::sync::atomic::Ordering::{Acquire, Release};
        while self.held.swap(true, Acquire) {
            core::hint::spin_loop();
        }
        let _release = super::ScopeGuard::new(&self.held, |held| held.store(false, Release));
        // SAFETY: this call set `held`, which keeps every other out until `then` has returned.
        then(unsafe { self.value.get_unchecked_mut() })
    }
}
