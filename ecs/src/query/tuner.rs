//! The timed choice among the versions of a system's loop.
//!
//! Now and then the version in use meets each other candidate in a *contest*. That is a series of *trials*, in each
//! of which the two run equally many neighbouring rows of the system's real work. So both see the same table, cache
//! and load, and no row runs twice. They take turns to go first, and medians decide, so that neither a cold start
//! nor an interruption does.
//!
//! There is one tuner in the process for each system and set of candidates. A schedule that is built for one run,
//! as by `EntityManager::run`, therefore goes on where the last one stopped.

use core::any::TypeId;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicUsize};
use core::time::Duration;
use std::sync::{Mutex, TryLockError};

use super::tile;
use super::versions::{ALL, Candidates, LONG_RUN};
use crate::support::{LoopVersion, OnceMap, Stopwatch};

/// The most rows that a version runs in one trial, which bounds what a slow one costs.
const MAX_TRIAL_ROWS: usize = 2048;
/// The trials of a challenger.
const TRIALS: usize = 10;
/// One that loses this many trials from the start gets no more.
const FIRST_TRIALS: usize = 4;
/// A challenger wins with less than this share of the other's time, so that equal versions do not take turns.
const WINNING_SHARE: f32 = 0.97;
/// The rows between contests: the fewest after a change, and four times more after each that changes nothing.
const MIN_PAUSE: usize = 1 << 18;
const MAX_PAUSE: usize = 1 << 24;

static TUNERS: OnceMap<(TypeId, Candidates), Tuner, 256> = OnceMap::new();

/// The choice of one system. Threads may race on its atomics, which only moves the time of a contest.
pub(super) struct Tuner {
    /// The place in [`ALL`] of the version in use.
    winner: AtomicU8,
    /// The rows until the next contest; 0 during one.
    pause: AtomicUsize,
    /// Held by the one thread that runs trials.
    contest: Mutex<Contest>,
}

impl Tuner {
    pub(super) fn existing(system: TypeId, candidates: Candidates) -> Option<&'static Self> {
        TUNERS.get((system, candidates))
    }

    #[inline]
    pub(super) fn of(system: TypeId, candidates: Candidates) -> &'static Self {
        Self::existing(system, candidates)
            .unwrap_or_else(|| TUNERS.insert((system, candidates), Self::new(candidates)))
    }

    fn new(candidates: Candidates) -> Self {
        let contest = Contest::new(candidates);
        Self { winner: contest.winner.into(), pause: 0.into(), contest: contest.into() }
    }

    #[inline]
    pub(super) fn winner(&self) -> LoopVersion {
        ALL[usize::from(self.winner.load(Relaxed))]
    }

    /// Calls `run` with candidates and consecutive ranges that make up `0..len`.
    #[inline]
    pub(super) fn run(&self, len: usize, mut run: impl FnMut(LoopVersion, Range<usize>)) {
        let done = match self.pause.load(Relaxed) {
            0 => self.run_trials(len, &mut |version, rows| {
                let stopwatch = Stopwatch::start();
                run(version, rows);
                stopwatch.elapsed()
            }),
            pause => {
                self.pause.store(pause.saturating_sub(len), Relaxed);
                0
            }
        };
        run(self.winner(), done..len);
    }

    /// Runs as many trials as fit in `0..len`, and returns the number of rows that they took.
    #[cold]
    fn run_trials(&self, len: usize, time: &mut dyn FnMut(LoopVersion, Range<usize>) -> Duration) -> usize {
        let mut contest = match self.contest.try_lock() {
            Ok(contest) => contest,
            // The trial in which a body panicked was not recorded, so the contest is consistent.
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => return 0,
        };
        // Every trial of a run has the same length, so that none is made of a few last rows.
        let rows = (len / 2).min(MAX_TRIAL_ROWS) / tile::ROWS * tile::ROWS;
        const { assert!(LONG_RUN >= 2 * tile::ROWS) };
        let mut done = 0;
        while len - done >= 2 * rows && self.pause.load(Relaxed) == 0 {
            let times = contest.next_trial().map(|version| {
                done += rows;
                time(ALL[usize::from(version)], done - rows..done)
            });
            let pause = contest.record(times);
            self.winner.store(contest.winner, Relaxed);
            self.pause.store(pause, Relaxed);
        }
        done
    }
}

/// The state of a contest. Versions are places in [`ALL`].
struct Contest {
    /// There are at least two.
    candidates: Candidates,
    winner: u8,
    /// A bit for each version that has yet to finish its trials. The highest is the challenger.
    waiting: u8,
    /// The challenger's time over the winner's, for each of its trials so far.
    shares: [f32; TRIALS],
    trials: usize,
    /// The rows to leave after this contest.
    pause: usize,
}

impl Contest {
    fn new(candidates: Candidates) -> Self {
        let winner = candidates.untimed();
        let waiting = candidates.0 & !(1 << winner);
        Self { candidates, winner, waiting, shares: [0.0; TRIALS], trials: 0, pause: MIN_PAUSE }
    }

    fn challenger(&self) -> u8 {
        self.waiting.ilog2() as u8
    }

    /// Swaps a pair in every other trial.
    fn in_turn<T>(&self, [first, second]: [T; 2]) -> [T; 2] {
        if self.trials.is_multiple_of(2) { [first, second] } else { [second, first] }
    }

    /// The versions to time, in that order.
    fn next_trial(&self) -> [u8; 2] {
        self.in_turn([self.winner, self.challenger()])
    }

    /// Takes their times. Returns the rows until the next trial: 0, unless this one ends the contest.
    fn record(&mut self, times: [Duration; 2]) -> usize {
        // With a coarse clock both times may be zero, which is a draw.
        let [winner, challenger] = self.in_turn(times).map(|time| time.as_secs_f32() + 1e-9);
        self.shares[self.trials] = challenger / winner;
        self.trials += 1;
        let is_beaten =
            self.trials == FIRST_TRIALS && self.shares[..FIRST_TRIALS].iter().all(|&share| share > 1.0);
        if self.trials < TRIALS && !is_beaten {
            return 0;
        }
        // In the product, whatever it costs to go first cancels out.
        if !is_beaten && self.median_share(0) * self.median_share(1) < WINNING_SHARE * WINNING_SHARE {
            (self.winner, self.pause) = (self.challenger(), MIN_PAUSE);
        }
        self.waiting &= !(1 << self.challenger());
        self.trials = 0;
        if self.waiting != 0 {
            return 0;
        }
        self.waiting = self.candidates.0 & !(1 << self.winner);
        let next = (4 * self.pause).min(MAX_PAUSE);
        core::mem::replace(&mut self.pause, next)
    }

    /// The median of every other share, from the one at `first`.
    fn median_share(&self, first: usize) -> f32 {
        let mut shares: [f32; TRIALS / 2] = core::array::from_fn(|n| self.shares[first + 2 * n]);
        shares.sort_unstable_by(f32::total_cmp);
        shares[TRIALS / 4]
    }
}

#[cfg(test)]
mod tests;
