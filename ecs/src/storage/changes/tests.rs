//! The change log by example, and against a plain `Vec` of ticks.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use super::{ChangeLog, Changes, WriteStamp};
use crate::storage::ChangeTick;

/// Rows at and beside the edges of blocks and groups.
pub const EDGES: [usize; 12] = [0, 1, 63, 64, 65, 128, 4095, 4096, 4097, 4160, 8191, 8192];

/// A seeded source of numbers.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    /// A number below `bound`, which is often at an edge.
    pub fn row(&mut self, bound: usize) -> usize {
        let edge = EDGES[self.below(EDGES.len())];
        if edge < bound && self.below(2) == 0 { edge } else { self.below(bound) }
    }

    /// A range within `0..len`, which may be empty.
    pub fn range(&mut self, len: usize) -> Range<usize> {
        let start = self.row(len + 1);
        let end = if self.below(4) == 0 { self.row(len + 1) } else { len.min(start + self.below(130)) };
        start.min(end)..start.max(end)
    }
}

/// A log whose rows all have the tick 1.
pub fn log_of(rows: usize) -> ChangeLog {
    let mut log = ChangeLog::default();
    log.resize(rows);
    (0..rows).for_each(|row| log.set(row, ChangeTick(1)));
    log
}

fn is_candidate(log: &ChangeLog, row: usize, since: u64) -> bool {
    let blocks = log.blocks_since(row / 4096, ChangeTick(since));
    let rows = log.rows_since(row / 64, ChangeTick(since));
    (blocks >> (row / 64 % 64)) & (rows >> (row % 64)) & 1 == 1
}

#[test]
fn reader_tests_only_the_rows_written_since_the_floor() {
    let log = log_of(64);
    log.mark_all(0..64, ChangeTick(3));
    log.set(5, ChangeTick(7));
    log.set(9, ChangeTick(7));
    let candidates = [7, 6, 3, 2].map(|since| log.rows_since(0, ChangeTick(since)));
    assert_eq!(candidates, [0, 1 << 5 | 1 << 9, 1 << 5 | 1 << 9, u64::MAX]);
}

#[test]
fn group_names_only_the_blocks_that_were_written() {
    let log = log_of(3 * 4096);
    log.set(4096 + 7 * 64, ChangeTick(2));
    assert_eq!([0, 1, 2, 3].map(|group| log.blocks_since(group, ChangeTick(1))), [0, 1 << 7, 0, 0]);
}

#[test]
fn older_tick_replaces_a_newer_one() {
    let log = log_of(64);
    log.set(5, ChangeTick(7));
    log.set(5, ChangeTick(2));
    assert_eq!(log.get(5), ChangeTick(2));
    assert!(is_candidate(&log, 5, 1));
}

#[test]
fn writing_the_first_four_rows_widens_the_summary_but_changes_no_other_tick() {
    let log = log_of(64);
    (0..4).for_each(|row| log.set(row, ChangeTick(2)));
    assert_eq!(log.rows_since(0, ChangeTick(1)), u64::MAX);
    assert_eq!([3, 4].map(|row| log.get(row).0), [2, 1]);
}

#[test]
fn expected_row_keeps_its_tick_until_it_is_stored() {
    let log = log_of(64);
    log.set(5, ChangeTick(2));
    log.expect(0..64, ChangeTick(3))[6].store(3, Relaxed);
    assert_eq!([4, 5, 6].map(|row| log.get(row).0), [1, 2, 3]);
}

#[test]
fn write_past_the_copied_rows_is_seen_after_the_clock_went_back() {
    let (mut log, earlier) = (log_of(256), log_of(64));
    log.set(200, ChangeTick(9));
    log.copy_from(&earlier, 64);
    log.set(200, ChangeTick(2));
    assert!(is_candidate(&log, 200, 1));
}

/// The logs of a column, beside the added and the changed tick of each row that is in use.
#[derive(Default)]
struct Modelled {
    changes: Changes,
    ticks: Vec<[u64; 2]>,
    capacity: usize,
}

impl Modelled {
    fn reserve(&mut self, capacity: usize) {
        self.capacity = capacity;
        self.changes.resize(capacity);
    }

    /// Drops the rows from `len` on, or adds rows up to it as a spawn does.
    fn set_len(&mut self, len: usize, now: u64) {
        self.reserve(self.capacity.max(len));
        for row in self.ticks.len()..len {
            self.changes.added.set(row, ChangeTick(now));
            self.changes.changed.set(row, ChangeTick(now));
        }
        self.ticks.resize(len, [now; 2]);
    }

    fn copy_from(&mut self, source: &Self) {
        self.reserve(self.capacity.max(source.ticks.len()));
        self.changes.copy_from(&source.changes, source.ticks.len());
        self.ticks.clone_from(&source.ticks);
    }

    /// Writes to the `changed` log in one of the ways that a query can.
    fn write(&mut self, random: &mut Random, now: u64) {
        let (log, len) = (&self.changes.changed, self.ticks.len());
        let (row, range) = (random.row(len), random.range(len));
        let written = match random.below(5) {
            0 => {
                log.mark_all(range.clone(), ChangeTick(now));
                range.collect()
            }
            1 => {
                let ticks = log.expect(range.clone(), ChangeTick(now));
                let rows: Vec<_> = range.filter(|_| random.below(3) == 0).collect();
                rows.iter().for_each(|&row| ticks[row].store(now, Relaxed));
                rows
            }
            way => {
                log.mark(row, WriteStamp { now: ChangeTick(now), shared: way == 2 });
                vec![row]
            }
        };
        written.into_iter().for_each(|row| self.ticks[row][1] = now);
    }

    /// Each row has the model's tick, and a reader that ran just before that tick finds it. One that
    /// ran earlier still is given at least the same candidates.
    fn check(&self, seed: u64, step: usize) {
        for (row, ticks) in self.ticks.iter().enumerate() {
            for (log, &tick) in [&self.changes.added, &self.changes.changed].into_iter().zip(ticks) {
                assert_eq!(log.get(row).0, tick, "seed {seed}, step {step}, row {row}");
                assert!(is_candidate(log, row, tick - 1), "seed {seed}, step {step}: row {row} is hidden");
            }
        }
    }
}

#[test]
fn random_calls_agree_with_a_vec_of_ticks() {
    for seed in 0..12 {
        let (mut random, mut now) = (Random(seed), 1);
        // Few rows make calls hit the same block. Many reach a third group.
        let max_len = [70, 300, 300, 8300][seed as usize % 4];
        let [mut column, mut saved] = [(); 2].map(|()| Modelled::default());
        column.set_len(max_len, now);
        saved.copy_from(&column);
        let mut saved_at = now;
        for step in 0..250 {
            let (row, len) = (random.row(column.ticks.len()), column.ticks.len());
            match random.below(16) {
                0..3 => now += 1,
                3 => column.set_len(1 + random.row(max_len), now),
                4 => column.reserve(len + random.below(2) * random.row(max_len)),
                5 => {
                    let tick = 1 + random.below(now as usize) as u64;
                    column.changes.changed.set(row, ChangeTick(tick));
                    column.ticks[row][1] = tick;
                }
                way @ (6 | 7) => {
                    let source = if way == 6 { &column } else { &saved };
                    let from = random.row(source.ticks.len());
                    column.changes.carry(row, &source.changes, from);
                    column.ticks[row] = source.ticks[from];
                }
                8 => {
                    saved.copy_from(&column);
                    saved_at = now;
                }
                9 => {
                    column.copy_from(&saved);
                    now = saved_at;
                }
                _ => column.write(&mut random, now),
            }
            column.check(seed, step);
        }
    }
}
