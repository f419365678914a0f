//! Scans against a plain search through the ticks.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::{BATCH, MAX_LOGS, Scan};
use crate::erased::Buffer;
use crate::storage::changes::tests::{EDGES, Random, log_of};
use crate::storage::{ChangeLog, ChangeTick};

const ROWS: usize = 2 * 4096 + 100;

fn candidates(logs: &[ChangeLog], rows: Range<usize>, since: u64) -> Vec<usize> {
    let values = Buffer::default();
    let mut scan = Scan::new(rows, ChangeTick(since));
    logs.iter().for_each(|log| scan.add_log(log, &values, 0));
    let found = core::iter::from_fn(|| scan.next(true)).collect();
    assert_eq!(scan.next(true), None, "a scan that has ended stays ended");
    found
}

fn written_at_tick_2(rows: impl IntoIterator<Item = usize>) -> ChangeLog {
    let log = log_of(ROWS);
    rows.into_iter().for_each(|row| log.set(row, ChangeTick(2)));
    log
}

#[test]
fn scan_without_a_log_yields_its_range() {
    assert_eq!(candidates(&[], 62..66, 9), [62, 63, 64, 65]);
}

#[test]
fn scan_skips_a_log_with_nothing_new() {
    assert_eq!(candidates(&[written_at_tick_2(EDGES)], 0..ROWS, 2), [0_usize; 0]);
}

#[test]
fn scan_keeps_to_its_range_at_every_edge() {
    let logs = [written_at_tick_2(EDGES)];
    for start in EDGES {
        for end in EDGES.into_iter().chain([ROWS]).filter(|&end| end >= start) {
            let written: Vec<_> = EDGES.into_iter().filter(|row| (start..end).contains(row)).collect();
            assert_eq!(candidates(&logs, start..end, 1), written, "{start}..{end}");
            assert!(candidates(&logs, start..end, 0).into_iter().eq(start..end), "{start}..{end}");
        }
    }
}

#[test]
fn scan_goes_on_past_a_full_batch() {
    for blocks in [BATCH - 1, BATCH, BATCH + 1, 2 * BATCH, 2 * BATCH + 1] {
        let written: Vec<_> = (0..blocks).map(|block| block * 64 + 7).collect();
        assert_eq!(candidates(&[written_at_tick_2(written.clone())], 0..ROWS, 1), written);
    }
}

#[test]
fn scan_of_several_logs_yields_each_row_once_in_order() {
    let logs: [_; MAX_LOGS] = [[70, 8200], [5, 70], [71, 4096], [4095, 8200]].map(written_at_tick_2);
    assert_eq!(candidates(&logs, 0..ROWS, 1), [5, 70, 71, 4095, 4096, 8200]);
}

#[test]
fn random_scans_find_every_row_that_a_vec_of_ticks_does() {
    for seed in 0..16 {
        let mut random = Random(seed);
        let logs: Vec<_> = (0..=seed as usize % MAX_LOGS).map(|_| log_of(ROWS)).collect();
        // The latest tick of each row in any of the logs.
        let mut ticks = vec![1; ROWS];
        for now in 2..30 {
            for _ in 0..random.below(6) {
                let log = &logs[random.below(logs.len())];
                let (row, range) = (random.row(ROWS), random.range(ROWS));
                if random.below(8) == 0 {
                    log.mark_all(range.clone(), ChangeTick(now));
                    ticks[range].fill(now);
                } else {
                    log.set(row, ChangeTick(now));
                    ticks[row] = now;
                }
            }
            let earlier = random.below(now as usize) as u64;
            for (rows, since) in [(0..ROWS, now - 1), (random.range(ROWS), earlier)] {
                let mut found = candidates(&logs, rows.clone(), since);
                assert!(found.is_sorted_by(|a, b| a < b), "seed {seed}, tick {now}");
                assert!(found.iter().all(|row| rows.contains(row)), "seed {seed}, tick {now}");
                found.retain(|&row| ticks[row] > since);
                let expected: Vec<_> = rows.filter(|&row| ticks[row] > since).collect();
                assert_eq!(found, expected, "seed {seed}, tick {now}");
            }
        }
    }
}
