//! Clean-up that also happens when a panic unwinds.

/// Holds a `T`, and calls a function on it when dropped: at the end of a scope, or in a panic.
pub struct ScopeGuard<T, F: FnMut(&mut T)> {
    pub value: T,
    finish: F,
}

impl<T, F: FnMut(&mut T)> ScopeGuard<T, F> {
    #[inline]
    pub fn new(value: T, finish: F) -> Self {
        Self { value, finish }
    }
}

impl<T, F: FnMut(&mut T)> Drop for ScopeGuard<T, F> {
    #[inline]
    fn drop(&mut self) {
        (self.finish)(&mut self.value);
    }
}

/// Calls `step` until it returns `false`. If `step` panics, the calls continue during unwinding, as a
/// `Vec` continues to drop its elements. A second panic aborts.
pub fn drain_past_panics<T>(state: &mut T, step: fn(&mut T) -> bool) {
    let rest = ScopeGuard::new(state, |state| while step(state) {});
    while step(rest.value) {}
}
