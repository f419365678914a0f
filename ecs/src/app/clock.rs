//! Turns the lengths of frames into fixed steps. None of it is state: it stays out of the manager.

use core::time::Duration;

use super::time::Interval;

#[derive(Debug)]
pub(super) struct Clock {
    /// The delta that systems see in a fixed step.
    step: Duration,
    /// The frame time that one step uses. It equals `step`, except that a sixtieth of a second is
    /// rounded down here and up there: a second then holds 60 steps, and 60 steps end a timer of a second.
    cost: Duration,
    pub max_steps: u32,
    /// The frame time that no step has used.
    unused: Duration,
    /// Whether a driver held back the last step that was due.
    held: bool,
    /// The latest frame.
    pub frame: Interval,
}

impl Clock {
    pub fn new() -> Self {
        Self {
            step: Duration::from_nanos(16_666_667),
            cost: Duration::from_nanos(16_666_666),
            max_steps: 16,
            unused: Duration::ZERO,
            held: false,
            frame: Interval::default(),
        }
    }

    pub fn step(&self) -> Duration {
        self.step
    }

    pub fn set_step(&mut self, step: Duration) {
        (self.step, self.cost) = (step, step);
    }

    /// Begins a frame, and returns how many steps it runs. The step is not zero.
    #[inline]
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        let mut due = 0;
        self.unused = self.unused.saturating_add(elapsed);
        while self.unused >= self.cost && due < self.max_steps {
            self.unused -= self.cost;
            due += 1;
        }
        if self.unused >= self.cost {
            self.unused = Duration::from_nanos_u128(self.unused.as_nanos() % self.cost.as_nanos());
        }
        self.frame = Interval {
            start: self.frame.start.wrapping_add(self.frame.delta.as_nanos()),
            delta: elapsed,
            overstep: self.overstep(),
        };
        due
    }

    pub fn hold(&mut self, held: bool) {
        self.held = held;
        self.frame.overstep = self.overstep();
    }

    /// Without a new step, a fraction that started again would draw the last step's motion once more.
    #[inline]
    fn overstep(&self) -> f32 {
        if self.held { 1.0 } else { self.unused.div_duration_f32(self.cost) }
    }

    /// The interval of the step that follows `steps` others.
    #[inline]
    pub fn step_after(&self, steps: u64) -> Interval {
        Interval { start: self.step.as_nanos().wrapping_mul(steps.into()), delta: self.step, overstep: 0.0 }
    }
}
