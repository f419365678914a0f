//! Goes through a manager for its digest, and remembers the hash of each list that has a version.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::Digest;
use super::hasher::{Hasher, Words};
use crate::persist::save::error::SaveResult;
use crate::persist::save::outline::{Entry, Outline};
use crate::storage::{Table, Version};
use crate::types::Kind;

/// The versions of a list of rows and of one of its columns; for rows or links, the second is `NONE`.
type Key = [Version; 2];

/// What a manager keeps from one digest to the next.
#[derive(Default)]
struct Memory {
    /// The hashes that the last digest used.
    earlier: HashMap<Key, u64>,
    current: HashMap<Key, u64>,
    hasher: Hasher,
}

pub fn digest(outline: &Outline<'_>) -> SaveResult<Digest> {
    // It is taken out, so that no lock is held while a `Serialize` runs.
    let kept = &outline.world.digest_memory;
    let mut memory: Box<Memory> =
        kept.with(Option::take).and_then(|any| any.downcast().ok()).unwrap_or_default();
    let mut digest = Digest(BTreeMap::new());
    digest.add(Digest::ENTITIES, memory.entities(outline)?);
    for entry in &outline.types {
        let mut words = Words::default();
        words.add(entry.saving.version.into());
        match entry.info.kind() {
            Kind::Component => memory.component(outline, entry, words.add(0))?,
            Kind::Relation => memory.relation(outline, entry, words.add(1))?,
            _ => {
                _ = words.add(2).add(memory.hasher.values(entry, [outline.resource(entry).into()], |_| None)?)
            }
        }
        digest.add(entry.info.name(), words.hash());
    }
    core::mem::swap(&mut memory.earlier, &mut memory.current);
    memory.current.clear();
    memory.hasher.shrink();
    kept.with(|kept| *kept = Some(memory));
    Ok(digest)
}

impl Memory {
    /// The hash that is known for `key`, or else what `compute` returns.
    fn hash(
        &mut self,
        key: Option<Key>,
        compute: impl FnOnce(&mut Hasher) -> SaveResult<u64>,
    ) -> SaveResult<u64> {
        let known = key.and_then(|key| self.current.get(&key).or_else(|| self.earlier.get(&key)).copied());
        let hash = known.map_or_else(|| compute(&mut self.hasher), Ok)?;
        if let Some(key) = key {
            self.current.insert(key, hash);
        }
        Ok(hash)
    }

    fn rows(&mut self, table: &Table) -> SaveResult<u64> {
        self.hash(Some([table.rows_version(), Version::NONE]), |hasher| Ok(hasher.ids(table.entities())))
    }

    fn entities(&mut self, outline: &Outline<'_>) -> SaveResult<u64> {
        let (storage, mut words) = (&outline.world.state.storage, Words::default());
        let ids = storage.entities();
        words.add(ids.tag().into()).add(ids.slot_count() as u64).add(self.hasher.ids(ids.free()));
        for table in storage.ordered_tables().filter(|table| table.len() > 0) {
            words.add(self.rows(table)?);
        }
        Ok(words.hash())
    }

    fn component(&mut self, outline: &Outline<'_>, entry: &Entry, words: &mut Words) -> SaveResult {
        for (table, values, version) in outline.world.state.storage.columns(entry.info.id()) {
            let key = entry.info.is_freeze().then(|| [table.rows_version(), version]);
            let owner = |row| table.entities().get(row).copied();
            words.add(self.rows(table)?).add(self.hash(key, |hasher| hasher.values(entry, [values], owner))?);
        }
        Ok(())
    }

    fn relation(&mut self, outline: &Outline<'_>, entry: &Entry, words: &mut Words) -> SaveResult {
        let links = outline.world.state.links.get(entry.info.id()).filter(|_| entry.info.is_freeze());
        let key = links.map(|links| [links.graph().version.get(), Version::NONE]);
        words.add(self.hash(key, |hasher| {
            let links = outline.links(entry);
            let ends = hasher.ids(&Vec::from_iter(links.iter().flat_map(|link| link.0)));
            let values = links.iter().map(|link| link.1.into());
            let values = hasher.values(entry, values, |at| Some(links[at].0[0]))?;
            Ok(Words::default().add(ends).add(values).hash())
        })?);
        Ok(())
    }
}
