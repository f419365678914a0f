//! Copies of a manager that outlast a tick: snapshots in memory, and saves as bytes.

mod copy;
#[cfg(feature = "serde")]
mod replace;
#[cfg(feature = "serde")]
pub(crate) mod save;
pub(crate) mod snapshot;
