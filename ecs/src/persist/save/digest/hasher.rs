//! Hashes lists of values and of ids, in batches that stay in the processor's cache.
//!
//! A batch has a fixed number of values, so no hash depends on the size of a buffer or of a type.

use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64;

use super::pack::{ROOM, Stop};
use crate::entity::Entity;
use crate::erased::{ValueRef, ValueSlice};
use crate::persist::save::encoder::{Encoder, Purpose};
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::outline::Entry;

const BATCH: usize = 1_024;
const KEPT_BYTES: usize = 1 << 20;
/// The shape of a value whose data is what the encoder wrote.
const ENCODED: u64 = 0;

/// A hash of a short list of numbers and hashes.
#[derive(Default)]
pub struct Words(Vec<u8>);

impl Words {
    pub fn add(&mut self, word: u64) -> &mut Self {
        self.0.extend_from_slice(&word.to_le_bytes());
        self
    }

    pub fn hash(&self) -> u64 {
        xxh3_64(&self.0)
    }
}

/// The working memory for hashing.
#[derive(Default)]
pub struct Hasher {
    data: Vec<u8>,
    shapes: Vec<u64>,
    /// How much of `data` and of `shapes` the current batch has filled.
    bytes: usize,
    values: usize,
    batches: Words,
}

impl Hasher {
    /// Frees a buffer that large values have grown.
    pub fn shrink(&mut self) {
        if self.data.len() > KEPT_BYTES {
            self.data = Vec::new();
        }
    }

    pub fn ids(&mut self, ids: &[Entity]) -> u64 {
        self.batches.0.clear();
        for batch in ids.chunks(BATCH) {
            self.add_words(batch.iter().map(|id| id.to_bits()));
        }
        self.batches.hash()
    }

    fn add_words(&mut self, words: impl ExactSizeIterator<Item = u64>) {
        let len = 8 * words.len();
        self.make_room(len);
        let slots = self.data[..len].as_chunks_mut().0;
        slots.iter_mut().zip(words).for_each(|(slot, word)| *slot = word.to_le_bytes());
        self.batches.add(xxh3_64(&self.data[..len]));
    }

    fn make_room(&mut self, len: usize) {
        if self.data.len() < len {
            self.data.resize(len.next_power_of_two(), 0);
        }
    }

    /// Hashes the values in all of `slices`. `owner` gives the entity of the n-th, for an error.
    pub fn values<'a>(
        &mut self,
        entry: &Entry,
        slices: impl IntoIterator<Item = ValueSlice<'a>>,
        owner: impl Fn(usize) -> Option<Entity>,
    ) -> SaveResult<u64> {
        let Some(pack) = entry.codec.pack else { return Ok(0) };
        (self.bytes, self.values) = (0, 0);
        self.batches.0.clear();
        self.shapes.resize(BATCH, 0);
        let mut before = 0;
        for slice in slices {
            let mut at = 0;
            while at < slice.len() {
                let done =
                    pack(slice.skip(at), &mut self.data[self.bytes..], &mut self.shapes[self.values..]);
                at += done.values;
                self.values += done.values;
                self.bytes += done.bytes;
                match done.stop {
                    Some(Stop::Full) => self.make_room(self.data.len() + ROOM),
                    Some(Stop::Declined) => {
                        self.encode(entry, slice.get(at))
                            .for_type(entry.key)
                            .for_entity(owner(before + at))?;
                        at += 1;
                    }
                    None => {}
                }
                if self.values == BATCH {
                    self.end_batch();
                }
            }
            before += slice.len();
        }
        self.end_batch();
        Ok(self.batches.hash())
    }

    /// Adds a value as `checksum` writes it.
    fn encode(&mut self, entry: &Entry, value: ValueRef<'_>) -> SaveResult {
        let mut encoder = Encoder::new(Purpose::Checksum);
        (entry.codec.encode)(value, &mut encoder).or_else(|error| invalid(error.0))?;
        let end = self.bytes + encoder.out.len();
        self.make_room(end);
        self.data[self.bytes..end].copy_from_slice(&encoder.out);
        self.shapes[self.values] = ENCODED;
        (self.bytes, self.values) = (end, self.values + 1);
        Ok(())
    }

    fn end_batch(&mut self) {
        let shapes = core::mem::take(&mut self.shapes);
        if let used @ [first, ..] = &shapes[..self.values] {
            self.batches.add(xxh3_64(&self.data[..self.bytes]));
            if used.iter().fold(0, |differing, shape| differing | shape ^ first) == 0 {
                self.batches.add(*first);
            } else {
                self.add_words(used.iter().copied());
            }
        }
        (self.shapes, self.bytes, self.values) = (shapes, 0, 0);
    }
}
