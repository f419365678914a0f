//! What holds the closure of a `system!`, and what tells its systems apart.
//!
//! A holder is `Send + Sync` for any type, and its constructor has the real bounds. So a capture that
//! does not meet them is one error, at the closure.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::{ConditionFn, SystemFn};

/// The captures of a closure that runs on one thread at a time.
#[diagnostic::on_unimplemented(
    message = "this closure captures something that is not `Send`",
    label = "a system may run on another thread",
    note = "use `Arc` for `Rc`, and `move` the captures into the closure",
    note = "a value that must stay on its thread goes in the manager with `insert_non_send`, and is taken as `NonSend<T>`"
)]
pub trait SendCaptures: Send {}

#[diagnostic::do_not_recommend]
impl<F: Send> SendCaptures for F {}

/// The captures of a closure that runs on several threads at once.
#[diagnostic::on_unimplemented(
    message = "this closure captures something that is not `Send + Sync`",
    label = "threads share the captures of a `#[parallel]` system or an observer",
    note = "use `Arc` for `Rc`, and an atomic or a `Mutex` for `Cell` and `RefCell`"
)]
pub trait SyncCaptures: Send + Sync {}

#[diagnostic::do_not_recommend]
impl<F: Send + Sync> SyncCaptures for F {}

/// A closure that may change its captures.
pub struct SerialClosure<F>(UnsafeCell<F>);

// SAFETY: `new` requires that `F` is `Send`.
unsafe impl<F> Send for SerialClosure<F> {}
// SAFETY: `F` is `Send`, and `get_mut`, the only way to reach it, requires one borrow at a time.
unsafe impl<F> Sync for SerialClosure<F> {}

impl<F> SerialClosure<F> {
    /// Takes the closure.
    pub fn new(closure: F) -> Self
    where
        F: SendCaptures,
    {
        Self(UnsafeCell::new(closure))
    }

    /// Borrows the closure for one call.
    ///
    /// # Safety
    /// No other borrow of it lives meanwhile. That holds in the function of a system or condition
    /// that is not `#[parallel]`: its step is borrowed mutably for the run, and its calls do not overlap.
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "a system's function is called through `&`")]
    pub unsafe fn get_mut(&self) -> &mut F {
        // SAFETY: no other borrow of the closure lives meanwhile.
        unsafe { &mut *self.0.get() }
    }
}

/// The closure of a `#[parallel]` system or an observer.
pub struct SharedClosure<F>(F);

// SAFETY: `new` requires that `F` is `Send`.
unsafe impl<F> Send for SharedClosure<F> {}
// SAFETY: `new` requires that `F` is `Sync`.
unsafe impl<F> Sync for SharedClosure<F> {}

impl<F> SharedClosure<F> {
    /// Takes the closure.
    pub fn new(closure: F) -> Self
    where
        F: SyncCaptures,
    {
        Self(closure)
    }

    /// Borrows the closure.
    #[inline(always)]
    pub fn get(&self) -> &F {
        &self.0
    }
}

/// A system or a condition.
pub trait Built {
    /// Its function.
    fn function(&mut self) -> &mut SystemFn;
}

impl Built for SystemFn {
    fn function(&mut self) -> &mut SystemFn {
        self
    }
}

impl Built for ConditionFn {
    fn function(&mut self) -> &mut SystemFn {
        &mut self.0
    }
}

/// Gives a system whose closure has captures a number of its own, so that it shares its state with no
/// other that the same expression makes. One without captures is like a function.
pub fn from_closure<S: Built>(has_captures: bool, mut system: S) -> S {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if has_captures {
        system.function().instance = NEXT.fetch_add(1, Relaxed);
    }
    system
}
