//! Digests: a hash of each part of what a save would hold.
//!
//! `pack` turns values into bytes, `hasher` hashes a list of them, and `parts` goes through a manager.

mod hasher;
mod pack;
mod parts;

use alloc::borrow::Cow;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use hasher::Words;
pub(super) use pack::{Pack, PackFn};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::outline::Outline;
use super::save_error;
use crate::error::Result;
use crate::manager::EntityManager;

/// A hash of each type that a manager holds, and one of its entities. It needs the `serde` feature.
///
/// It is equal for equal state on every platform, within one release of this library. It prints as its
/// [`value`](Self::value), in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(BTreeMap<Cow<'static, str>, u64>);

impl Digest {
    /// The name of the part that covers which entities exist, their order, and the ids that come next.
    pub const ENTITIES: &'static str = "(entities)";

    /// One hash of all the parts.
    #[must_use]
    pub fn value(&self) -> u64 {
        let mut words = Words::default();
        self.parts().for_each(|(name, hash)| _ = words.add(xxh3_64(name.as_bytes())).add(hash));
        words.hash()
    }

    /// The name and the hash of each part, sorted by name: [`ENTITIES`](Self::ENTITIES), and each saved
    /// component, relation and resource of which the manager has a value.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (&str, u64)> {
        self.0.iter().map(|(name, &hash)| (&**name, hash))
    }

    /// The names of the parts whose hashes differ, or that only one digest has, sorted.
    #[must_use]
    pub fn differing(&self, other: &Self) -> Vec<String> {
        let names: BTreeSet<&str> = self.0.keys().chain(other.0.keys()).map(|name| &**name).collect();
        names.into_iter().filter(|&name| self.0.get(name) != other.0.get(name)).map(String::from).collect()
    }

    /// Types that have one name share a part.
    fn add(&mut self, name: &'static str, hash: u64) {
        let join = |earlier: &mut u64| *earlier = Words::default().add(*earlier).add(hash).hash();
        self.0.entry(name.into()).and_modify(join).or_insert(hash);
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.value())
    }
}

/// Digests. They need the `serde` feature.
impl EntityManager {
    /// Hashes what [`checksum`](Self::checksum) does, type by type, and fast enough for every frame.
    /// Columns that nothing has written since the last call are not read again.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Health(u32);
    ///
    /// let mut ours = EntityManager::new();
    /// let orc = ours.spawn((Name::new("orc"), Health(7)))?;
    /// let mut theirs = ours.try_clone()?;
    /// assert_eq!(ours.digest()?, theirs.digest()?);
    ///
    /// theirs.get_component_mut::<Health>(orc)?.0 = 6;
    /// assert_eq!(ours.digest()?.differing(&theirs.digest()?), ["Health"]);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `checksum`.
    #[doc(alias = "desync")]
    pub fn digest(&self) -> Result<Digest> {
        parts::digest(&Outline::new(self)?).map_err(save_error)
    }
}
