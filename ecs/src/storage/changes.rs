//! When each row of a tracked column was added and last changed.
//!
//! Above the tick of each row are two levels of summaries, over 64 and 4,096 rows. A summary has
//! the newest tick below it, and a bit for each child that may be newer than its `floor`. So a
//! reader skips what is old, and goes straight to what is new if it last ran since the floor.
//!
//! Everything is an atomic: systems that share a column never race in the language's sense,
//! and the end of a system orders its marks before any other reader.

use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::storage::ChangeTick;

#[derive(Default)]
struct Summary {
    newest: AtomicU64,
    floor: AtomicU64,
    children: AtomicU64,
    /// Children whose tick is known to be `newest`, which saves a reader a cache miss.
    exact: AtomicU64,
}

impl Summary {
    /// Notes a child's tick, and returns whether it is the newest yet.
    #[inline(always)]
    fn note(&self, child: usize, tick: u64) -> bool {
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
            // A writer that takes the first four in a row is likely to take all.
            self.children.store(if children | bit == 0b1111 { u64::MAX } else { children | bit }, Relaxed);
            let exact = self.exact.load(Relaxed);
            self.exact.store(if tick == newest { exact | bit } else { exact & !bit }, Relaxed);
        }
        tick > newest
    }

    /// Notes the current tick for any children. Threads that do so at once write the same values.
    #[inline]
    fn note_all(&self, now: u64) {
        if self.newest.load(Relaxed) != now || self.children.load(Relaxed) != u64::MAX {
            self.exact.store(0, Relaxed);
            self.newest.store(now, Release);
            self.children.store(u64::MAX, Relaxed);
        }
    }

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

/// How a writer marks what it lends.
#[derive(Clone, Copy)]
pub struct WriteStamp {
    pub(crate) now: ChangeTick,
    /// Whether another thread may be marking rows of the same column.
    pub(crate) shared: bool,
}

/// One tick for each row that a column has room for.
#[derive(Default)]
pub struct ChangeLog {
    rows: Vec<AtomicU64>,
    blocks: Vec<Summary>,
    groups: Vec<Summary>,
}

impl ChangeLog {
    #[inline(always)]
    pub fn get(&self, row: usize) -> ChangeTick {
        let block = &self.blocks[row / 64];
        // Acquire: another thread clears `exact` before it raises `newest`.
        let newest = block.newest.load(Acquire);
        ChangeTick(if block.exact.load(Relaxed) >> (row % 64) & 1 == 1 {
            newest
        } else {
            self.rows[row].load(Relaxed)
        })
    }

    #[inline(always)]
    pub fn set(&self, row: usize, tick: ChangeTick) {
        self.rows[row].store(tick.0, Relaxed);
        if self.blocks[row / 64].note(row, tick.0) {
            self.groups[row / 4096].note(row / 64, tick.0);
        }
    }

    #[inline(always)]
    pub fn mark(&self, row: usize, marker: WriteStamp) {
        if marker.shared { self.mark_all(row..row + 1, marker.now) } else { self.set(row, marker.now) }
    }

    pub fn mark_all(&self, rows: Range<usize>, now: ChangeTick) {
        self.expect(rows.clone(), now)[rows].iter().for_each(|row| row.store(now.0, Relaxed));
    }

    /// Tells the summaries that any of `rows` may change, after which storing `now` as a row's
    /// tick marks it. Returns the ticks of all rows.
    #[inline]
    pub fn expect(&self, rows: Range<usize>, now: ChangeTick) -> &[AtomicU64] {
        self.blocks[rows.start / 64..rows.end.div_ceil(64)].iter().for_each(|block| block.note_all(now.0));
        self.groups[rows.start / 4096..rows.end.div_ceil(4096)]
            .iter()
            .for_each(|group| group.note_all(now.0));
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

    /// Copies the first `rows` rows, and forgets the others.
    fn copy_from(&mut self, source: &Self, rows: usize) {
        fn summaries(target: &mut [Summary], source: &[Summary]) {
            let copies = source.iter().map(Summary::copy).chain(core::iter::repeat_with(Summary::default));
            target.iter_mut().zip(copies).for_each(|(target, copy)| *target = copy);
        }
        self.rows.iter_mut().zip(&source.rows[..rows]).for_each(|(target, row)| *target = copy(row));
        summaries(&mut self.blocks, &source.blocks[..rows.div_ceil(64)]);
        summaries(&mut self.groups, &source.groups[..rows.div_ceil(4096)]);
        // A block past `rows` starts anew, so its group hears of its next tick.
    }
}

/// The logs of a tracked column.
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

    /// Gives `row` the ticks of a row of `source`.
    pub(super) fn carry(&self, row: usize, source: &Self, source_row: usize) {
        self.added.set(row, source.added.get(source_row));
        self.changed.set(row, source.changed.get(source_row));
    }

    pub(super) fn copy_from(&mut self, source: &Self, rows: usize) {
        self.added.copy_from(&source.added, rows);
        self.changed.copy_from(&source.changed, rows);
    }
}
