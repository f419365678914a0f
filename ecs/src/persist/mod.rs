//! Copies of a manager that outlast a tick: snapshots in memory, and saves as bytes.

#[cfg(feature = "serde")]
pub(crate) mod save;
pub(crate) mod snapshot;
