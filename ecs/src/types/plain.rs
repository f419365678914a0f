//! Which components a tile may hold a copy of.
//!
//! Soundness needs only `Copy`, which rules out interior mutability. A tile moves a value as untyped bytes, so
//! padding, pointers and the types of nested fields do not matter. Size and alignment say where a tile can pay.

use core::marker::PhantomData;

/// `Plain::<T>::LANES` is the number of 4-byte lanes into which a tile splits a `T`, or 0 if it does not.
pub struct Plain<T: ?Sized>(PhantomData<T>);

impl<T: Copy> Plain<T> {
    /// A column of one lane is an array of that field already. An alignment of 8 suggests fields that are wider
    /// than a lane, one below 4 narrower ones, and one of 16 a vector of four floats.
    pub const LANES: u8 = match (size_of::<T>(), align_of::<T>()) {
        (8, 4) => 2,
        (12, 4) => 3,
        (16, 4 | 16) => 4,
        _ => 0,
    };
}

/// The fallback of [`Plain`].
pub trait NotPlain {
    /// `T` is not `Copy`.
    const LANES: u8 = 0;
}

impl<T: ?Sized> NotPlain for Plain<T> {}
