//! A countdown that is plain data.

use core::time::Duration;

/// Counts time up to a duration, once or again and again. Keep it in a component or a resource, which
/// then rolls back and is saved with it.
///
/// ```
/// # use ecs::app::prelude::*;
/// # use std::time::Duration;
/// let mut reload = Timer::repeating(Duration::from_millis(100));
/// assert!(!reload.tick(Duration::from_millis(60)).just_finished());
/// assert_eq!(reload.tick(Duration::from_millis(150)).times_finished(), 2);
/// assert_eq!(reload.elapsed(), Duration::from_millis(10));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Timer {
    duration: Duration,
    #[cfg_attr(feature = "serde", serde(default))]
    repeats: bool,
    #[cfg_attr(feature = "serde", serde(default))]
    elapsed: Duration,
    /// Whether it has ever reached its duration.
    #[cfg_attr(feature = "serde", serde(default))]
    finished: bool,
    /// How often the last tick reached it.
    #[cfg_attr(feature = "serde", serde(default))]
    times_finished: u32,
}

impl Timer {
    /// A timer that finishes once, and then stays finished.
    #[must_use]
    pub const fn once(duration: Duration) -> Self {
        Self { duration, repeats: false, elapsed: Duration::ZERO, finished: false, times_finished: 0 }
    }

    /// A timer that starts again when it finishes, with the time that was left over. With a duration
    /// of zero it finishes once in every tick.
    #[must_use]
    pub const fn repeating(duration: Duration) -> Self {
        Self { repeats: true, ..Self::once(duration) }
    }

    /// Lets `delta` pass, which is usually [`Time::delta`](super::Time::delta).
    pub fn tick(&mut self, delta: Duration) -> &mut Self {
        if delta < self.remaining() {
            self.elapsed += delta;
            self.times_finished = 0;
            return self;
        }
        let (total, duration) = (self.elapsed.as_nanos() + delta.as_nanos(), self.duration.as_nanos());
        (self.times_finished, self.elapsed) = match total.checked_div(duration) {
            _ if !self.repeats => (u32::from(!self.finished), self.duration),
            Some(times) => {
                (times.try_into().unwrap_or(u32::MAX), Duration::from_nanos_u128(total % duration))
            }
            None => (1, Duration::ZERO),
        };
        self.finished = true;
        self
    }

    /// Whether it finished in the last tick.
    #[must_use]
    pub fn just_finished(&self) -> bool {
        self.times_finished > 0
    }

    /// How often it finished in the last tick, up to `u32::MAX`. Only a repeating timer passes 1.
    #[must_use]
    pub fn times_finished(&self) -> u32 {
        self.times_finished
    }

    /// Whether it has run out. A repeating timer has only just after a tick in which it finished.
    #[doc(alias = "finished")]
    #[must_use]
    pub fn is_finished(&self) -> bool {
        if self.repeats { self.just_finished() } else { self.finished }
    }

    /// The time from its start to its finish.
    #[must_use]
    pub fn duration(&self) -> Duration {
        self.duration
    }

    /// The time since it last started, up to its duration.
    #[must_use]
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The time until it finishes.
    #[must_use]
    pub fn remaining(&self) -> Duration {
        self.duration.saturating_sub(self.elapsed)
    }

    /// How much of its duration has elapsed, from 0 to 1.
    #[must_use]
    pub fn fraction(&self) -> f32 {
        if self.remaining().is_zero() { 1.0 } else { self.elapsed.div_duration_f32(self.duration) }
    }

    /// Starts it again from zero.
    pub fn reset(&mut self) {
        *self = Self { repeats: self.repeats, ..Self::once(self.duration) };
    }
}
