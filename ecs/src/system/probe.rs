//! How `system!` names a parameter's type without demanding that it is valid.
//!
//! The compile-time check holds the only bound that can fail. Everywhere else a type that is not a
//! parameter is replaced by [`Invalid`], so that one mistake gives one error.

use core::convert::Infallible;
use core::marker::PhantomData;

use crate::access::Access;
use crate::manager::EntityManager;
use crate::query::{Context, Param, Place, as_declared, plain_lane};

/// `Probe::<T>::SLOT` stands for `T` if that is a parameter, and else for `Invalid<T>`.
pub struct Probe<T>(PhantomData<T>);

impl<P: Param> Probe<P> {
    /// `P` itself.
    pub const SLOT: PhantomData<P> = PhantomData;
}

/// The fallback of [`Probe`].
pub trait NotAParam<T> {
    /// A stand-in for `T`.
    const SLOT: PhantomData<Invalid<T>> = PhantomData;
}

impl<T> NotAParam<T> for Probe<T> {}

/// A parameter that is declared as any `T`, and is never fetched.
pub struct Invalid<T>(PhantomData<T>);

// SAFETY: it touches nothing.
unsafe impl<T> Param for Invalid<T> {
    const ACCESS: &'static Access = Access::NONE;
    plain_lane!();
    as_declared!();
    type State = ();
    type Fetch = Infallible;
    type Cursor = Infallible;
    type Item<'w> = T;

    fn init(_: &mut EntityManager) {}

    unsafe fn fetch(_: &Context, _: *mut ()) -> Option<Infallible> {
        None
    }

    unsafe fn cursor(_: &Context, fetch: &Infallible, _: Place) -> Option<Infallible> {
        match *fetch {}
    }

    unsafe fn item<'w>(cursor: &Infallible, _: usize) -> Self::Item<'w> {
        match *cursor {}
    }
}

/// A tuple of slots.
pub trait Slots {
    /// The tuple of the parameters that they stand for.
    type Params: Param;
}

macro_rules! tuple_slots {
    ($($P:ident $n:tt),*) => {
        impl<$($P: Param),*> Slots for ($(PhantomData<$P>,)*) {
            type Params = ($($P,)*);
        }
    };
}
for_tuples!(tuple_slots);
