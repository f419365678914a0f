//! The change log: the tick at which each row of a tracked column was added and last changed.
//!
//! A reader asks which rows are newer than its last run. So that it need not look at every row, the
//! log is a tree of three levels: 64 rows make a *block*, and 64 blocks (4,096 rows) make a *group*.
//! Each block and each group has a [`Summary`] of its 64 children.
//!
//! For example, every row of a block has tick 3, and then rows 5 and 9 are written at tick 7. The
//! block's summary now has `newest` 7, `floor` 3, and `children` {5, 9}. A reader that last ran
//! - at tick 7 or later skips the block;
//! - at ticks 3 to 6 tests rows 5 and 9;
//! - before tick 3 tests all 64 rows.
//!
//! A summary may name rows that have not changed, but never leaves out one that has. The reader
//! therefore checks each candidate with [`ChangeLog::get`].
//!
//! Every field is an atomic, so that threads can mark different rows of one column without a data
//! race. Most accesses are relaxed: the end of a system orders its marks before any later reader.

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::ChangeTick;
use crate::support::prefetch;

/// What is known about the ticks of 64 children: the rows of a block, or the blocks of a group.
#[derive(Default)]
struct Summary {
    /// No child has a later tick than this.
    newest: AtomicU64,
    /// No child that is missing from `children` has a later tick than this.
    floor: AtomicU64,
    /// A bit for each child that may be newer than `floor`.
    children: AtomicU64,
    /// A bit for each row whose tick is known to be `newest`. A reader need not load that row's own
    /// tick, which saves a cache miss. Only that of a block is read.
    exact: AtomicU64,
}

impl Summary {
    /// Records a child's tick, and returns whether that raised `newest`. Only one thread at a time may
    /// call it on a summary.
    #[inline(always)]
    fn record(&self, child: usize, tick: u64) -> bool {
        let (newest, children) = (self.newest.load(Relaxed), self.children.load(Relaxed));
        if tick == newest && children == u64::MAX {
            return false;
        }
        let bit = 1 << (child % 64);
        if tick > newest {
            self.floor.store(newest, Relaxed);
            self.newest.store(tick, Relaxed);
            self.children.store(bit, Relaxed);
            self.exact.store(bit, Relaxed);
        } else {
            // A writer that marks the first four children is likely to mark them all. Setting every bit
            // now lets the remaining calls return early.
            self.children.store(if children | bit == 0b1111 { u64::MAX } else { children | bit }, Relaxed);
            let exact = self.exact.load(Relaxed);
            self.exact.store(if tick == newest { exact | bit } else { exact & !bit }, Relaxed);
        }
        tick > newest
    }

    /// Records that any child may get the tick `now`, which is the latest so far. Several threads may
    /// call it at once with the same `now`, since they all store the same values.
    #[inline]
    fn record_all(&self, now: u64) {
        if self.newest.load(Relaxed) != now || self.children.load(Relaxed) != u64::MAX {
            self.exact.store(0, Relaxed);
            self.newest.store(now, Release);
            self.children.store(u64::MAX, Relaxed);
        }
    }

    /// A bit for each child that may be newer than `since`.
    #[inline(always)]
    fn candidates(&self, since: ChangeTick) -> u64 {
        if self.newest.load(Relaxed) <= since.0 {
            0
        } else if self.floor.load(Relaxed) <= since.0 {
            self.children.load(Relaxed)
        } else {
            u64::MAX
        }
    }

    fn copy(&self) -> Self {
        Self {
            newest: copy(&self.newest),
            floor: copy(&self.floor),
            children: copy(&self.children),
            exact: copy(&self.exact),
        }
    }
}

fn copy(word: &AtomicU64) -> AtomicU64 {
    AtomicU64::new(word.load(Relaxed))
}

/// How a writer marks the rows that it borrows mutably.
#[derive(Clone, Copy)]
pub struct WriteStamp {
    /// The tick that those rows get.
    pub(crate) now: ChangeTick,
    /// Whether another thread may be marking rows of the same column.
    pub(crate) shared: bool,
}

/// A tick for each row of a column's capacity, with the summaries above them.
#[derive(Default)]
pub struct ChangeLog {
    rows: Vec<AtomicU64>,
    blocks: Vec<Summary>,
    groups: Vec<Summary>,
}

impl ChangeLog {
    /// The tick of a row.
    #[inline(always)]
    pub fn get(&self, row: usize) -> ChangeTick {
        let block = &self.blocks[row / 64];
        // `record_all` on another thread clears `exact` before it raises `newest`. `Acquire` keeps us
        // from pairing the new `newest` with the old `exact`.
        let newest = block.newest.load(Acquire);
        ChangeTick(if block.exact.load(Relaxed) >> (row % 64) & 1 == 1 {
            newest
        } else {
            self.rows[row].load(Relaxed)
        })
    }

    /// Gives a row any tick, even an old one. No other thread may be marking this log.
    #[inline(always)]
    pub fn set(&self, row: usize, tick: ChangeTick) {
        self.rows[row].store(tick.0, Relaxed);
        if self.blocks[row / 64].record(row, tick.0) {
            self.groups[row / 4096].record(row / 64, tick.0);
        }
    }

    /// Marks a row as written now, in the way that is safe for `stamp`.
    #[inline(always)]
    pub fn mark(&self, row: usize, stamp: WriteStamp) {
        if stamp.shared { self.mark_all(row..row + 1, stamp.now) } else { self.set(row, stamp.now) }
    }

    /// Marks rows as written at `now`, the latest tick so far. Other threads may be marking other rows
    /// with the same tick.
    pub fn mark_all(&self, rows: Range<usize>, now: ChangeTick) {
        self.expect(rows.clone(), now)[rows].iter().for_each(|row| row.store(now.0, Relaxed));
    }

    /// Tells the summaries that any of `rows` may be written at `now`, the latest tick so far. Returns
    /// the ticks of the entire column: to mark one of `rows`, the caller only has to store `now` there.
    #[inline]
    pub fn expect(&self, rows: Range<usize>, now: ChangeTick) -> &[AtomicU64] {
        self.blocks[rows.start / 64..rows.end.div_ceil(64)].iter().for_each(|block| block.record_all(now.0));
        self.groups[rows.start / 4096..rows.end.div_ceil(4096)]
            .iter()
            .for_each(|group| group.record_all(now.0));
        &self.rows
    }

    /// A bit for each block of a group that may have a row newer than `since`.
    #[inline(always)]
    pub fn blocks_since(&self, group: usize, since: ChangeTick) -> u64 {
        self.groups.get(group).map_or(0, |group| group.candidates(since))
    }

    /// A bit for each row of a block that may be newer than `since`.
    #[inline(always)]
    pub fn rows_since(&self, block: usize, since: ChangeTick) -> u64 {
        self.blocks.get(block).map_or(0, |block| block.candidates(since))
    }

    /// Makes room for exactly `rows` rows. Those that remain keep their ticks.
    fn resize(&mut self, rows: usize) {
        fn fit<T: Default>(list: &mut Vec<T>, len: usize) {
            list.reserve_exact(len.saturating_sub(list.len()));
            list.resize_with(len, T::default);
            list.shrink_to_fit();
        }
        fit(&mut self.rows, rows);
        fit(&mut self.blocks, rows.div_ceil(64));
        fit(&mut self.groups, rows.div_ceil(4096));
    }

    /// Copies the first `rows` rows, and resets the summaries past them. A block reports to its group
    /// only when its own `newest` rises, so a stale block would hide later writes from the copied
    /// group.
    fn copy_from(&mut self, source: &Self, rows: usize) {
        fn summaries(target: &mut [Summary], source: &[Summary]) {
            let copies = source.iter().map(Summary::copy).chain(core::iter::repeat_with(Summary::default));
            target.iter_mut().zip(copies).for_each(|(target, copy)| *target = copy);
        }
        self.rows.iter_mut().zip(&source.rows[..rows]).for_each(|(target, row)| *target = copy(row));
        summaries(&mut self.blocks, &source.blocks[..rows.div_ceil(64)]);
        summaries(&mut self.groups, &source.groups[..rows.div_ceil(4096)]);
    }
}

/// The two logs of a tracked column: one for `Added`, and one for `Changed`.
#[derive(Default)]
pub struct Changes {
    pub(crate) added: ChangeLog,
    pub(crate) changed: ChangeLog,
}

impl Changes {
    pub(super) fn resize(&mut self, rows: usize) {
        self.added.resize(rows);
        self.changed.resize(rows);
    }

    /// Gives `row` the ticks of a row of `source`, for a value that moves. A move is not a change.
    pub(super) fn carry(&self, row: usize, source: &Self, source_row: usize) {
        self.added.set(row, source.added.get(source_row));
        self.changed.set(row, source.changed.get(source_row));
    }

    /// Starts to load what [`carry`](Self::carry) reads of a row.
    #[inline]
    pub(super) fn prefetch(&self, row: usize) {
        for log in [&self.added, &self.changed] {
            prefetch(log.rows.as_ptr().wrapping_add(row).cast());
            prefetch(log.blocks.as_ptr().wrapping_add(row / 64).cast());
        }
    }

    pub(super) fn copy_from(&mut self, source: &Self, rows: usize) {
        self.added.copy_from(&source.added, rows);
        self.changed.copy_from(&source.changed, rows);
    }
}

#[cfg(test)]
pub(super) mod tests;
