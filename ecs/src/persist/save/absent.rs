//! Absent ids: those that a value holds, and that no entity of the save has.
//!
//! A merge turns them into [`Entity::DEAD`], except where making two of them equal would lose something.
//! A load keeps them as they are written, and retires their slots if the file is written by hand.

use alloc::vec::Vec;

use super::codec::Saving;
use super::encoder::{Encoder, Purpose};
use super::id_map::{IdMap, written_by};
use super::staging::StagedSave;
use super::validate::SavedIds;
use crate::entity::Entity;

/// Whether `ids` has two that differ.
pub fn has_several(ids: &[Entity]) -> bool {
    ids.iter().any(|&id| id != ids[0])
}

impl StagedSave {
    /// Consumes the values, and calls `visit` with the column of each and the ids that it holds.
    fn drain_ids(&mut self, mut visit: impl FnMut(usize, Vec<Entity>)) {
        for (column, queue) in self.values.iter_mut().enumerate() {
            let Some(Saving { codec: Some(codec), .. }) = Saving::of(self.columns[column].info) else {
                continue;
            };
            while !queue.is_empty() {
                let (value, mut encoder) = (queue.take_owned(), Encoder::new(Purpose::Checksum));
                // A value that cannot be written can still be merged, so an error only ends its list.
                visit(column, written_by(|| _ = (codec.encode)(value.as_ref(), &mut encoder)));
            }
        }
    }

    /// Consumes the values, and returns how many ids each holds.
    pub fn into_id_counts(mut self) -> Vec<usize> {
        let mut counts = Vec::new();
        self.drain_ids(|_, ids| counts.push(ids.len()));
        counts
    }

    /// Consumes values that were read with their ids as written, and returns the absent ids that a merge
    /// must keep distinct, sorted.
    ///
    /// `dead_counts` is [`into_id_counts`](Self::into_id_counts) of the same values, read with every absent
    /// id as `DEAD`. A value that holds fewer ids there has lost an entry of a map or a set. The values of
    /// a `unique` component must also stay distinct from each other.
    pub fn into_distinct_ids(mut self, new_ids: &IdMap, dead_counts: &[usize]) -> Vec<Entity> {
        let mut of_unique: Vec<_> =
            self.columns.iter().map(|column| column.info.unique.then(Vec::new)).collect();
        let (mut distinct, mut dead_counts) = (Vec::new(), dead_counts.iter());
        self.drain_ids(|column, mut ids| {
            let loses_ids = dead_counts.next() != Some(&ids.len());
            ids.retain(|&id| new_ids.get(id).is_none());
            if let Some(all) = &mut of_unique[column] {
                all.extend(ids);
            } else if loses_ids && has_several(&ids) {
                distinct.extend(ids);
            }
        });
        distinct.extend(of_unique.into_iter().flatten().filter(|ids| has_several(ids)).flatten());
        distinct.retain(|&id| id != Entity::DEAD);
        distinct.sort_unstable();
        distinct.dedup();
        distinct
    }

    /// Whether the save states its allocator in full, as the library writes it. Its next ids are then
    /// kept, even those that a value holds: after a rollback, an id may be known before it is handed out.
    fn has_full_allocator(&self, saved_ids: &SavedIds) -> bool {
        self.tag.is_some() && self.slots == saved_ids.slots() as u64 && self.ids.iter().all(Option::is_some)
    }

    /// Retires the slots of the ids in `named` that a spawn would hand out. Returns, sorted, those whose
    /// slots would leave a gap of more than `max_gap`, which the caller must replace.
    pub fn retire_slots(
        &mut self,
        saved_ids: &mut SavedIds,
        mut named: Vec<Entity>,
        tag: u8,
        max_gap: usize,
    ) -> Vec<Entity> {
        if self.has_full_allocator(saved_ids) {
            return Vec::new();
        }
        named.retain(|&id| {
            id.tag() == tag
                && id.generation() <= Entity::LAST_GENERATION
                && id.index() != Entity::DEAD.index()
                && saved_ids.position(self, id).is_none()
        });
        named.sort_unstable();
        named.dedup();
        self.free.retain(|free| {
            let next = named.get(named.partition_point(|id| id < free));
            next.is_none_or(|id| id.index() != free.index())
        });
        let listed = self.ids.iter().flatten().count() + self.free.len();
        let limit = listed.saturating_add(max_gap).max(saved_ids.slots());
        let too_far = named.split_off(named.partition_point(|id| (id.index() as usize) < limit));
        match named.last() {
            Some(last) if !saved_ids.try_grow(self, last.index() as usize + 1) => [named, too_far].concat(),
            _ => too_far,
        }
    }
}
