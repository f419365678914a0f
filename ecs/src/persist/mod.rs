//! Copies: of a tree of entities, of a manager in memory, and of a manager as bytes.

mod clone_tree;
mod copy;
#[cfg(feature = "serde")]
pub(crate) mod delta;
#[cfg(feature = "serde")]
mod merge_from;
#[cfg(feature = "serde")]
mod replace;
pub(crate) mod rewind;
#[cfg(feature = "serde")]
pub(crate) mod save;
#[cfg(feature = "serde")]
pub(crate) mod selection;
pub(crate) mod snapshot;
