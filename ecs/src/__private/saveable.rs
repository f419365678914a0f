//! What lets one expansion of a derive compile with the `serde` feature and without it.

/// A type with serde's traits.
#[cfg(feature = "serde")]
pub trait Saveable: serde::Serialize + serde::de::DeserializeOwned {}
#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Saveable for T {}

/// Any type, since nothing is saved.
#[cfg(not(feature = "serde"))]
pub trait Saveable {}
#[cfg(not(feature = "serde"))]
impl<T> Saveable for T {}

#[cfg(not(feature = "serde"))]
pub use Saveable as Loadable;
#[cfg(feature = "serde")]
pub use serde::de::DeserializeOwned as Loadable;

/// `Some` of an expression.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ($($value:tt)*) => { ::core::option::Option::Some($($value)*) };
}

/// `None`; the expression is not compiled.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ($($value:tt)*) => {
        ::core::option::Option::None
    };
}

/// The items.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __items_if_serde {
    ($($items:tt)*) => { $($items)* };
}

/// Nothing; the items are not compiled.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __items_if_serde {
    ($($items:tt)*) => {};
}

pub use __if_serde as if_serde;
pub use __items_if_serde as items_if_serde;
