//! Which events of an `#[event(expires)]` queue are too old to be read.
//!
//! An event is dropped once a whole frame and a whole fixed step have passed. Readers inside a fixed
//! step skip it as soon as the step has, so what they see does not depend on the frame rate.

/// The start or the end of a frame or a fixed step, for [`age_events`](crate::EntityManager::age_events).
/// Steps may run inside a frame or outside any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Boundary {
    /// A frame starts.
    FrameStart,
    /// The frame ends.
    FrameEnd,
    /// A fixed step starts.
    StepStart,
    /// The fixed step ends.
    StepEnd,
}

/// How many events had been sent at the start of the latest frame or step, and of the latest that ended.
#[derive(Clone, Copy, Default)]
struct Marks {
    started: u64,
    ended: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Expiry {
    frame: Marks,
    step: Marks,
    in_step: bool,
}

impl Expiry {
    /// Notes a boundary at which `sent` events had been sent. Returns the number of the oldest that stays.
    pub fn pass(&mut self, boundary: Boundary, sent: u64) -> u64 {
        match boundary {
            Boundary::FrameStart => self.frame.started = sent,
            Boundary::FrameEnd => self.frame.ended = self.frame.started,
            Boundary::StepStart => self.step.started = sent,
            Boundary::StepEnd => self.step.ended = self.step.started,
        }
        self.in_step = boundary == Boundary::StepStart;
        self.frame.ended.min(self.step.ended)
    }

    /// The number of the oldest event that has not expired for a reader that runs now.
    #[inline]
    pub fn first_readable(&self) -> u64 {
        if self.in_step { self.step.ended } else { 0 }
    }
}
