//! The resource that tells systems the time, and records how far the app has come.
//!
//! Only the step count and whether `Startup` has run are saved. The app writes the rest before each
//! phase, so it does not matter what a restore or a load leaves there.

use core::time::Duration;

use crate::Resource;

/// The stretch of time that a phase covers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval {
    /// Nanoseconds from the first frame, or the first fixed step, to its start.
    pub start: u128,
    pub delta: Duration,
    pub overstep: f32,
}

/// The time, for the systems of an [`App`](super::App): take it as `Res<Time>`.
#[derive(Resource, Clone, Debug)]
// The name keeps it apart from a game's own `Time` in saves.
#[resource(name = "ecs::Time", crate = crate)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Time {
    pub(super) steps: u64,
    /// Whether `Startup` has begun.
    pub(super) started: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) interval: Interval,
    /// How many state types the app had when it last found no change waiting. `None` makes it look
    /// again, so a frame in which nothing is asked for looks up no state.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) settled: Option<usize>,
}

impl Time {
    pub(super) fn new(started: bool) -> Self {
        Self { steps: 0, started, interval: Interval::default(), settled: None }
    }

    /// The fixed step in `FixedUpdate`, and the length of the frame in the phases of a frame. It is
    /// zero in `Startup`, `OnEnter` and `OnExit`.
    #[must_use]
    pub fn delta(&self) -> Duration {
        self.interval.delta
    }

    /// [`delta`](Self::delta) in seconds.
    #[must_use]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }

    /// How many fixed steps have ended: 0 during the first.
    #[must_use]
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// How far the frame is past its last fixed step, as a fraction of a step, from 0 to 1. Drawing
    /// code interpolates by it. It is 1 in [`run_phase`](super::App::run_phase), and else 0 outside the phases of a frame.
    #[doc(alias = "overstep_fraction", alias = "alpha")]
    #[must_use]
    pub fn overstep(&self) -> f32 {
        self.interval.overstep
    }

    /// Whether a multiple of `period` falls after the start of this phase's interval, and within it.
    pub(super) fn crosses_multiple_of(&self, period: Duration) -> bool {
        let (Interval { start, delta, .. }, period) = (self.interval, period.as_nanos());
        start.checked_rem(period).is_none_or(|past| past + delta.as_nanos() >= period)
    }
}
