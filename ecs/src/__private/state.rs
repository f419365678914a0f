//! How `#[derive(States)]` saves a type that may lack serde's traits.
//!
//! `Write::<T>::write` and `Read::<T>::read` name inherent functions where `T` has the trait, and
//! else those of [`Unsaveable`], which fail.

use core::fmt;
use core::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize, Serializer};

/// Writes a `T`, if it has `Serialize`.
pub struct Write<T>(PhantomData<T>);

/// Reads a `T`, if it has `Deserialize`.
pub struct Read<T>(PhantomData<T>);

impl<T: Serialize> Write<T> {
    /// `T` has the trait.
    pub const WORKS: bool = true;

    /// Writes `value`.
    pub fn write<Z: Serializer>(value: &T, serializer: Z, _: &str) -> Result<Z::Ok, Z::Error> {
        value.serialize(serializer)
    }
}

impl<T: DeserializeOwned> Read<T> {
    /// `T` has the trait.
    pub const WORKS: bool = true;

    /// Reads a value.
    pub fn read<'de, D: Deserializer<'de>>(deserializer: D, _: &str) -> Result<T, D::Error> {
        T::deserialize(deserializer)
    }
}

/// The results for a type that lacks the trait. `state` is the name of the state's type.
pub trait Unsaveable<T> {
    /// `T` lacks the trait.
    const WORKS: bool = false;

    /// Fails.
    fn write<Z: Serializer>(_: &T, _: Z, state: &str) -> Result<Z::Ok, Z::Error> {
        Err(serde::ser::Error::custom(unsaveable(state)))
    }

    /// Fails.
    fn read<'de, D: Deserializer<'de>>(_: D, state: &str) -> Result<T, D::Error> {
        Err(serde::de::Error::custom(unsaveable(state)))
    }
}

impl<T> Unsaveable<T> for Write<T> {}
impl<T> Unsaveable<T> for Read<T> {}

/// The message for a state that cannot be saved.
pub fn unsaveable(state: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        write!(
            f,
            "the state `{state}` has a field that cannot be saved or loaded; derive `Serialize` and \
             `Deserialize` for the type of each field, or implement them for `{state}`"
        )
    })
}
