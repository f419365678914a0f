//! The rows of one table that a query has to test: all of them, or those that its logs point to.
#![deny(unsafe_code)]

use core::ops::Range;

use super::ChangeLog;
use super::table::Column;
use crate::storage::ChangeTick;
use crate::support::prefetch;

/// How many change logs one scan can follow; an `Or` of more looks at every row.
pub const MAX_LOGS: usize = 4;
/// How many blocks are looked up together, so that their cache misses overlap.
const BATCH: usize = 32;

/// Candidate rows, in order.
#[derive(Clone)]
pub struct Scan<'w> {
    rows: Range<usize>,
    /// The first row of the current block, and a bit for each of its rows that is left.
    block: (usize, u64),
    /// With none, every row is a candidate.
    logs: Option<Logs<'w>>,
    since: ChangeTick,
}

#[derive(Clone)]
struct Logs<'w> {
    first: &'w ChangeLog,
    /// The values of the first log, which a reader most likely wants.
    column: &'w Column,
    others: [Option<&'w ChangeLog>; MAX_LOGS - 1],
    next_group: usize,
    /// The blocks that are left in the group before `next_group`.
    blocks: u64,
    batch: [(usize, u64); BATCH],
    /// The part of `batch` that is left.
    pending: Range<usize>,
}

impl<'w> Scan<'w> {
    #[inline(always)]
    pub(crate) fn new(rows: Range<usize>, since: ChangeTick) -> Self {
        Self { rows, block: (0, 0), logs: None, since }
    }

    /// Keeps to the rows that are new in this log, or in another that it follows.
    pub(super) fn follow(&mut self, log: &'w ChangeLog, column: &'w Column) {
        if let Some(logs) = &mut self.logs {
            return logs
                .others
                .iter_mut()
                .find(|other| other.is_none())
                .into_iter()
                .for_each(|free| *free = Some(log));
        }
        let (others, next_group) = ([None; MAX_LOGS - 1], self.rows.start / 4096);
        self.logs = Some(Logs {
            first: log,
            column,
            others,
            next_group,
            blocks: 0,
            batch: [(0, 0); BATCH],
            pending: 0..0,
        });
    }

    /// `tracks` may be `false` for a query with no `Added` or `Changed`.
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
    #[inline(always)]
    fn union(&self, bits: impl Fn(&ChangeLog) -> u64) -> u64 {
        self.others.iter().map_while(|log| log.map(&bits)).fold(bits(self.first), |all, more| all | more)
    }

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
            prefetch(self.column.at(first + bits.trailing_zeros() as usize));
        }
        (self.pending, self.blocks, self.next_group) = (0..len, blocks, next_group);
    }
}
