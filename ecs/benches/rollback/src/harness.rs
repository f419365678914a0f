//! Times closures, and prints rows.

use std::hint::black_box;
use std::time::{Duration, Instant};

const TIME_PER_CASE: Duration = Duration::from_millis(300);
const MIN_SAMPLES: usize = 7;

/// The shortest time that `work` takes. `prepare` runs before each sample, untimed.
pub fn best<S, R>(
    state: &mut S,
    mut prepare: impl FnMut(&mut S),
    mut work: impl FnMut(&mut S) -> R,
) -> Duration {
    let (begun, mut samples, mut best) = (Instant::now(), 0, Duration::MAX);
    while samples < MIN_SAMPLES || begun.elapsed() < TIME_PER_CASE {
        prepare(state);
        let start = Instant::now();
        black_box(work(black_box(state)));
        best = best.min(start.elapsed());
        samples += 1;
    }
    best
}

/// Prints a time.
pub fn row(name: &str, time: Duration) {
    println!("{name:<32} {:>10.1} µs", time.as_secs_f64() * 1e6);
}

/// Prints a time, and how many times as long `other` takes.
pub fn row_beside(name: &str, time: Duration, other: &str, other_time: Duration) {
    let (time, other_time) = (time.as_secs_f64() * 1e6, other_time.as_secs_f64() * 1e6);
    println!("{name:<32} {time:>10.1} µs   {other:<16} {other_time:>10.1} µs {:>8.1}x", other_time / time);
}
