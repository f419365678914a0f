//! Contests against a made-up clock.

use alloc::vec::Vec;

use super::*;

const EVERY: Candidates = Candidates(0b1111);
const WIDEST: LoopVersion = ALL[2];

/// Runs one contest over runs of `len` rows. `cost` takes a version's place and the number of the timed call, and
/// returns nanoseconds for a row. Returns the rows that each version ran.
fn contest(tuner: &Tuner, len: usize, mut cost: impl FnMut(usize, usize) -> u64) -> [usize; 4] {
    let (mut calls, mut rows_of) = (0, [0; 4]);
    tuner.pause.store(0, Relaxed);
    while tuner.pause.load(Relaxed) == 0 {
        tuner.run_trials(len, &mut |version, rows| {
            let place = ALL.iter().position(|&other| other == version).unwrap();
            rows_of[place] += rows.len();
            calls += 1;
            Duration::from_nanos(cost(place, calls - 1) * rows.len() as u64)
        });
    }
    rows_of
}

#[test]
fn the_fastest_version_wins_whatever_the_length_of_a_run() {
    for (len, fastest) in [256, 1024, 1_000_000].into_iter().flat_map(|len| (0..4).map(move |n| (len, n))) {
        let tuner = Tuner::new(EVERY);
        contest(&tuner, len, |place, _| if place == fastest { 90 } else { 100 });
        assert_eq!(tuner.winner(), ALL[fastest]);
    }
}

#[test]
fn going_first_and_being_interrupted_decide_nothing() {
    for phase in 0..7 {
        let tuner = Tuner::new(EVERY);
        contest(&tuner, 1024, |place, call| {
            let cold = if call % 2 == 0 { 3 } else { 1 };
            let interrupted = if call % 7 == phase { 1000 } else { 1 };
            [110, 80, 100, 120][place] * cold * interrupted
        });
        assert_eq!(tuner.winner(), ALL[1], "phase {phase}");
    }
}

#[test]
fn a_draw_or_a_clock_that_stands_keeps_the_widest_set() {
    for costs in [[99, 99, 100, 99], [0; 4]] {
        let tuner = Tuner::new(EVERY);
        contest(&tuner, 1024, |place, _| costs[place]);
        assert_eq!(tuner.winner(), WIDEST);
    }
}

#[test]
fn a_slow_version_runs_few_rows_and_one_that_is_no_candidate_none() {
    let rows = contest(&Tuner::new(Candidates(0b1010)), 1_000_000, |place, _| [1, 10, 1, 50][place]);
    assert_eq!(rows, [0, FIRST_TRIALS * MAX_TRIAL_ROWS, 0, FIRST_TRIALS * MAX_TRIAL_ROWS]);
}

#[test]
fn contests_grow_rarer_until_the_winner_changes() {
    let tuner = Tuner::new(EVERY);
    let pauses = [2, 2, 2, 2, 2, 3].map(|fastest| {
        contest(&tuner, 1024, |place, _| if place == fastest { 1 } else { 2 });
        tuner.pause.load(Relaxed) / MIN_PAUSE
    });
    assert_eq!((pauses, tuner.winner()), ([1, 4, 16, 64, 64, 1], LoopVersion::TILED));
}

#[test]
fn each_row_runs_once_and_in_order_and_a_contest_follows_each_pause() {
    for len in [256, 300, 1024, 5000, 100_000] {
        let (tuner, mut contests, mut was_paused) = (Tuner::new(EVERY), 0, true);
        for _ in 0..2 * MIN_PAUSE / len + 2 {
            let mut ranges = Vec::new();
            tuner.run(len, |_, rows| ranges.push(rows));
            assert!(ranges.windows(2).all(|pair| pair[0].end == pair[1].start));
            assert_eq!((ranges[0].start, ranges[ranges.len() - 1].end), (0, len));
            contests += usize::from(was_paused && ranges.len() > 1);
            was_paused = ranges.len() == 1;
        }
        assert!(contests >= 2, "{contests} contests in runs of {len}");
    }
}
