//! The hashes that add up to the id of a state, and a memory of their sums for columns.

use core::num::Wrapping;
use std::sync::LazyLock;

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::entity::Entity;
use crate::persist::save::outline::Entry;
use crate::storage::Version;
use crate::support::Lock;

pub type Sum = Wrapping<u64>;

/// A hash of `seed` and `word`.
#[inline]
pub fn mix(seed: u64, word: u64) -> u64 {
    xxh3_64_with_seed(&(seed ^ word).to_le_bytes(), 0)
}

#[inline]
pub fn entity_hash(entity: Entity) -> Sum {
    Wrapping(mix(0, entity.to_bits()))
}

pub fn type_seed(entry: &Entry) -> u64 {
    let path = xxh3_64_with_seed(entry.info.path().as_bytes(), entry.info.kind() as u64);
    mix(xxh3_64_with_seed(entry.info.name().as_bytes(), path), entry.saving.version.into())
}

/// `seed` stands for the type, and for where the value is.
#[inline]
pub fn value_hash(seed: u64, bytes: &[u8]) -> Sum {
    Wrapping(xxh3_64_with_seed(bytes, seed))
}

/// Stands for the selected contents of a column, in any manager of the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ColumnKey {
    pub rows: Version,
    /// [`Version::NONE`] for the column of ids.
    pub values: Version,
    /// The sum of the hashes of the selected entities, if there is a filter.
    pub selected: Option<Sum>,
}

/// How many sums are added before those that were not used meanwhile are forgotten.
const GENERATION: usize = 16_384;

/// The current generation, and the one before. They only save time, and show in no result.
static SUMS: LazyLock<Lock<[HashMap<ColumnKey, Sum>; 2]>> = LazyLock::new(|| Lock::new(Default::default()));

pub fn recall(key: ColumnKey) -> Option<Sum> {
    SUMS.with(|sums| sums.iter().find_map(|generation| generation.get(&key).copied()))
}

pub fn remember(key: ColumnKey, sum: Sum) {
    SUMS.with(|[current, older]| {
        if current.len() == GENERATION {
            core::mem::swap(current, older);
            current.clear();
        }
        current.insert(key, sum);
    });
}
