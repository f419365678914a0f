//! Finds the equal rows in a block of two columns.
//!
//! The bytes of values cannot be compared where they are, since they may have padding. The packer of digests
//! copies their fields out, which for plain types is nearly as quick. Other values are encoded one by one.

use alloc::vec;
use alloc::vec::Vec;

use super::encode;
use crate::erased::ValueSlice;
use crate::persist::save::encoder::{Encoder, Purpose};
use crate::persist::save::outline::Entry;

/// How many rows are compared at once: one for each bit of a word.
pub const BLOCK: usize = 64;
/// A block of larger values is not packed.
const MAX_PACKED: usize = 256;

/// A bit for each row of a block that passes `test`.
#[inline]
pub fn bits<T>(rows: impl Iterator<Item = T>, mut test: impl FnMut(T) -> bool) -> u64 {
    rows.enumerate().fold(0, |bits, (row, item)| bits | u64::from(test(item)) << row)
}

/// The rows that have a bit, in the block that begins at `first`.
pub fn rows_in(first: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let row = (bits != 0).then(|| first + bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(row)
    })
}

/// Working memory for each side.
pub struct Blocks {
    data: [Vec<u8>; 2],
    shapes: [[u64; BLOCK]; 2],
    encoders: [Encoder; 2],
}

impl Blocks {
    pub fn new() -> Self {
        Self {
            data: [(); 2].map(|()| vec![0; MAX_PACKED * BLOCK]),
            shapes: [[0; BLOCK]; 2],
            encoders: [Purpose::Binary; 2].map(Encoder::new),
        }
    }

    /// Those of the `candidates` whose values are equal. There is at least one, and both columns have them all.
    pub fn equal_rows(
        &mut self,
        entry: &Entry,
        columns: [ValueSlice<'_>; 2],
        first: usize,
        candidates: u64,
    ) -> u64 {
        let rows = (u64::BITS - candidates.leading_zeros()) as usize;
        if let Some(size) = self.pack(entry, columns.map(|column| column.skip(first)), rows) {
            let [old, new] = self.data.each_ref().map(|data| &data[..size * rows]);
            let differing = || bits(old.chunks(size).zip(new.chunks(size)), |(old, new)| old != new);
            return if old == new { candidates } else { candidates & !differing() };
        }
        let [old_encoder, new_encoder] = &mut self.encoders;
        let equal = rows_in(first, candidates).filter(|&row| {
            // A value that cannot be encoded counts as changed, and is then reported with its entity.
            let old = encode(old_encoder, entry, columns[0].get(row)).ok();
            old.is_some() && old == encode(new_encoder, entry, columns[1].get(row)).ok()
        });
        equal.fold(0, |bits, row| bits | 1 << (row - first))
    }

    /// Packs the first rows of both columns. Returns the size of each, if all have one shape and so one size.
    fn pack(&mut self, entry: &Entry, columns: [ValueSlice<'_>; 2], rows: usize) -> Option<usize> {
        let (pack, mut size) = (entry.codec.pack?, 0);
        for (side, column) in columns.into_iter().enumerate() {
            let packed = pack(column, &mut self.data[side], &mut self.shapes[side][..rows]);
            let differences =
                self.shapes[side][..rows].iter().fold(0, |all, shape| all | shape ^ self.shapes[0][0]);
            if packed.values < rows || differences != 0 {
                return None;
            }
            size = packed.bytes / rows;
        }
        Some(size)
    }
}
