//! Small tools that know nothing of entities.

mod cell;
mod cpu;
mod guard;
mod linked_copy;
mod lock;
mod loop_version;
mod once_map;
mod stopwatch;
mod text;
#[cfg(feature = "std")]
mod thread_bound;

pub use cell::{SyncCell, SyncWrapper};
pub use cpu::{InstructionSet, prefetch};
pub use guard::{ScopeGuard, drain_past_panics};
pub use linked_copy::{LinkedCopy, PerCopy};
pub use lock::Lock;
pub use loop_version::{LoopSettings, LoopVersion, Tiling};
pub use once_map::{OnceMap, hash_of};
pub use stopwatch::Stopwatch;
pub use text::{Text, refuse};
#[cfg(feature = "std")]
pub use thread_bound::ThreadBound;

/// How many bytes a list has allocated.
pub fn vec_bytes<T>(list: &alloc::vec::Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}
