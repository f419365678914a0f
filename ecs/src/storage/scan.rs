//! The rows of one table that a query has to test.
//!
//! Without an `Added` or `Changed` filter, that is every row of a range. With one, the scan follows
//! the filter's change logs from groups to blocks to rows, and skips what their summaries show to be
//! old. It yields rows in ascending order, each once, and only from its range. They are candidates:
//! every row that is new in one of the logs is among them, but the filter still has to test each.
#![deny(unsafe_code)]

use core::ops::Range;

use super::table::Column;
use super::{ChangeLog, ChangeTick};
use crate::erased::Buffer;
use crate::support::prefetch;

/// How many change logs one scan can follow. A query with an `Or` of more tests every row.
pub const MAX_LOGS: usize = 4;
/// How many blocks are looked up together, so that their cache misses overlap.
const BATCH: usize = 32;

/// An iterator over candidate rows.
#[derive(Clone)]
pub struct Scan<'w> {
    rows: Range<usize>,
    /// The first row of the current block, and a bit for each of its rows that is left.
    block: (usize, u64),
    /// `None` if every row is a candidate.
    logs: Option<Logs<'w>>,
    since: ChangeTick,
}

/// The logs that a scan follows, and how far it has come in them.
#[derive(Clone)]
struct Logs<'w> {
    first: &'w ChangeLog,
    /// The column of the first log. The reader most likely wants its values, so they are prefetched.
    values: &'w Buffer,
    value_size: usize,
    others: [Option<&'w ChangeLog>; MAX_LOGS - 1],
    next_group: usize,
    /// A bit for each candidate block of group `next_group - 1` that has not been in a batch yet.
    blocks: u64,
    /// Candidate blocks: the first row of each, and a bit for each of its candidate rows.
    batch: [(usize, u64); BATCH],
    /// The part of `batch` that is left.
    pending: Range<usize>,
}

impl<'w> Scan<'w> {
    #[inline(always)]
    pub(crate) fn new(rows: Range<usize>, since: ChangeTick) -> Self {
        Self { rows, block: (0, 0), logs: None, since }
    }

    /// Narrows the scan to the rows that may be new in `log`, or in another log that it follows.
    /// Call it at most [`MAX_LOGS`] times, before the first row is taken.
    pub(super) fn follow(&mut self, log: &'w ChangeLog, column: &'w Column) {
        self.add_log(log, &column.data, column.size);
    }

    #[inline]
    fn add_log(&mut self, log: &'w ChangeLog, values: &'w Buffer, value_size: usize) {
        if let Some(logs) = &mut self.logs {
            if let Some(free) = logs.others.iter_mut().find(|other| other.is_none()) {
                *free = Some(log);
            }
            return;
        }
        self.logs = Some(Logs {
            first: log,
            values,
            value_size,
            others: [None; MAX_LOGS - 1],
            next_group: self.rows.start / 4096,
            blocks: 0,
            batch: [(0, 0); BATCH],
            pending: 0..0,
        });
    }

    /// Returns the next candidate. A query with no `Added` or `Changed` passes a constant `false` as
    /// `tracks`, which removes the code for logs from its loop.
    #[inline(always)]
    pub(crate) fn next(&mut self, tracks: bool) -> Option<usize> {
        let (true, Some(logs)) = (tracks, &mut self.logs) else { return self.rows.next() };
        while self.block.1 == 0 {
            if logs.pending.is_empty() {
                logs.refill(self.rows.clone(), self.since);
            }
            self.block = logs.batch[logs.pending.next()? % BATCH];
        }
        let (first, bits) = self.block;
        self.block.1 &= bits - 1;
        Some(first + bits.trailing_zeros() as usize)
    }
}

impl Logs<'_> {
    /// The bits that are set for any of the logs.
    #[inline(always)]
    fn union(&self, bits: impl Fn(&ChangeLog) -> u64) -> u64 {
        self.others.iter().map_while(|log| log.map(&bits)).fold(bits(self.first), |all, more| all | more)
    }

    /// Looks up the next batch of candidate blocks. `pending` stays empty if there are none.
    fn refill(&mut self, rows: Range<usize>, since: ChangeTick) {
        /// A bit for each of the 64 positions from `first` that lies in `range`.
        #[inline(always)]
        fn within(first: usize, range: &Range<usize>) -> u64 {
            let from = |start: usize| u64::MAX.unbounded_shl(start.saturating_sub(first).min(64) as u32);
            from(range.start) & !from(range.end)
        }
        let all_blocks = rows.start / 64..rows.end.div_ceil(64);
        let (mut len, mut blocks, mut next_group) = (0, self.blocks, self.next_group);
        while len < BATCH {
            if blocks == 0 {
                if next_group * 64 >= all_blocks.end {
                    break;
                }
                blocks = self.union(|log| log.blocks_since(next_group, since))
                    & within(next_group * 64, &all_blocks);
                next_group += 1;
                continue;
            }
            let block = (next_group - 1) * 64 + blocks.trailing_zeros() as usize;
            blocks &= blocks - 1;
            self.batch[len] = (block * 64, self.union(|log| log.rows_since(block, since)));
            len += 1;
        }
        // Only the first and the last block of the range can reach outside it.
        if len > 0 {
            for end in [0, len - 1] {
                self.batch[end].1 &= within(self.batch[end].0, &rows);
            }
        }
        for &(first, bits) in &self.batch[..len] {
            let row = first + bits.trailing_zeros() as usize;
            prefetch(self.values.as_ptr().wrapping_add(row * self.value_size));
        }
        (self.pending, self.blocks, self.next_group) = (0..len, blocks, next_group);
    }
}

#[cfg(test)]
mod tests;
