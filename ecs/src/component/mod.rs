//! The built-in components.
//!
//! Saves record the path of a type, also as the argument of a generic one, so these never move.

mod disabled;
mod name;

pub use disabled::Disabled;
pub use name::Name;
