//! The built-in components.
//!
//! Saves record the path of a type, also as the argument of a generic one, so these never move.

mod name;

pub use name::Name;
