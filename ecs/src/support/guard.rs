//! Clean-up that also happens when a panic unwinds.

/// Lends `T`, and calls a function on it when dropped: at the end of a scope, or in a panic.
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

/// Calls `step` until it returns `false`. After a panic in it, goes on while unwinding, as `Vec`
/// does with its elements; a second panic aborts.
pub fn drain_past_panics<T>(state: &mut T, step: fn(&mut T) -> bool) {
    let rest = ScopeGuard::new(state, |state| while step(state) {});
    while step(rest.value) {}
}
