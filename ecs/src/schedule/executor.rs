//! One run of a schedule.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::{ExecutionPlan, Timing};
use crate::error::{Error, Failure, Report};
use crate::manager::{CommandError, EntityManager};
use crate::query::Workers;
use crate::support::Stopwatch;
use crate::system::{Outbox, Step};

/// What running side by side must save, for waking the workers to pay.
pub const WORTHWHILE: Duration = Duration::from_micros(60);

/// Entries of the report, each with the position in the serial order at which it arose.
#[derive(Default)]
struct Notes {
    skipped: Vec<(usize, String)>,
    rejected: Vec<Failure>,
    failures: Vec<(usize, Failure)>,
}

impl Notes {
    #[cold]
    fn into_report(self) -> Report {
        fn in_order<T>(mut entries: Vec<(usize, T)>) -> Vec<T> {
            entries.sort_by_key(|entry| entry.0);
            entries.into_iter().map(|entry| entry.1).collect()
        }
        Report::new(in_order(self.skipped), self.rejected, in_order(self.failures))
    }
}

pub struct Executor<'a> {
    steps: &'a mut [Step],
    plan: &'a mut ExecutionPlan,
    outbox: &'a mut Outbox,
    workers: &'a Workers,
    /// One for each step and one for commands, or none.
    timings: &'a mut [Timing],
    world: &'a mut EntityManager,
    notes: Option<Box<Notes>>,
    ended: bool,
}

/// After a panic: pending commands are discarded, and their ids die.
impl Drop for Executor<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.ended {
            self.steps.iter_mut().for_each(Step::reset);
            self.outbox.discard(self.world);
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(
        steps: &'a mut [Step],
        plan: &'a mut ExecutionPlan,
        outbox: &'a mut Outbox,
        workers: &'a Workers,
        timings: &'a mut [Timing],
        world: &'a mut EntityManager,
    ) -> Self {
        Self { steps, plan, outbox, workers, timings, world, notes: None, ended: false }
    }

    #[inline]
    pub fn run(mut self, in_waves: bool) -> Report {
        self.bind();
        if in_waves {
            (0..self.plan.waves.len()).for_each(|wave| self.run_wave(wave));
        } else {
            self.run_in_order();
        }
        self.flush(usize::MAX);
        let nested = self.world.in_tick.is_held();
        self.world.state.end_tick(nested);
        self.ended = true;
        self.notes.take().map_or_else(Report::default, |notes| notes.into_report())
    }

    #[inline]
    fn run_in_order(&mut self) {
        let timed = !self.timings.is_empty();
        for position in 0..self.plan.order.len() {
            let index = self.plan.order[position];
            let step = &mut self.steps[index];
            // The usual system needs none of the questions that `run_step` asks.
            if timed || self.world.is_frozen() || !step.run_if_plain(self.world, self.outbox, self.workers) {
                self.run_step(index, timed);
            } else if step.has_failed() {
                self.note_failures(index);
            }
        }
    }

    /// Due whenever something may have restored or replaced the manager.
    #[inline]
    fn bind(&mut self) {
        if self.plan.bound != Some(self.world.epoch) {
            self.plan.bound = None;
            self.steps.iter_mut().zip(&self.plan.keys).for_each(|(step, &key)| step.bind(self.world, key));
            self.plan.bound = Some(self.world.epoch);
        }
    }

    #[inline]
    fn flush(&mut self, position: usize) {
        if !self.outbox.queue.is_empty() {
            self.apply_commands(position);
        }
    }

    #[inline(never)]
    fn apply_commands(&mut self, position: usize) {
        let stopwatch = (!self.timings.is_empty()).then(Stopwatch::start);
        let _in_tick = self.world.in_tick.hold();
        self.outbox.queue.apply(self.world, &mut |error| match error {
            CommandError::Rejected(failure) => self.notes.get_or_insert_default().rejected.push(failure),
            CommandError::Failed(failure) => {
                self.notes.get_or_insert_default().failures.push((position, failure))
            }
        });
        if let (Some(commands), Some(stopwatch)) = (self.timings.last_mut(), stopwatch) {
            commands.record(stopwatch.elapsed());
        }
    }

    /// Whether a step runs in this tick.
    #[inline]
    fn is_due(&mut self, index: usize) -> bool {
        self.steps[index].reset();
        let step = &self.steps[index];
        if self.world.is_frozen() && step.stops_when_frozen {
            self.skip(index);
            return false;
        }
        step.guard.is_none_or(|guard| self.steps[guard].passed())
    }

    #[cold]
    fn skip(&mut self, index: usize) {
        if !self.steps[index].is_condition {
            self.notes
                .get_or_insert_default()
                .skipped
                .push((self.plan.positions[index], self.steps[index].label.name.clone().into()));
        }
    }

    #[inline(never)]
    fn run_step(&mut self, index: usize, timed: bool) {
        let is_barrier = self.steps[index].is_barrier();
        if is_barrier {
            self.flush(self.plan.positions[index]);
            self.bind();
        }
        if !self.is_due(index) {
            return;
        }
        let stopwatch = timed.then(Stopwatch::start);
        let _in_tick = is_barrier.then(|| self.world.in_tick.hold());
        self.steps[index].run(self.world, self.outbox, self.workers);
        if let Some(stopwatch) = stopwatch {
            self.steps[index].cost = stopwatch.elapsed();
        }
        self.note(index);
        if is_barrier {
            self.bind();
        }
    }

    /// Records the time and the errors of a step that ran.
    #[inline]
    fn note(&mut self, index: usize) {
        if let Some(timing) = self.timings.get_mut(index) {
            timing.record(self.steps[index].cost);
        }
        if self.steps[index].has_failed() {
            self.note_failures(index);
        }
    }

    #[cold]
    fn note_failures(&mut self, index: usize) {
        let (step, position) = (&mut self.steps[index], self.plan.positions[index]);
        let may_skip = step.is_barrier();
        for failure in step.take_failures() {
            match failure.error {
                Error::Frozen if may_skip => {
                    self.notes.get_or_insert_default().skipped.push((position, failure.system))
                }
                _ => self.notes.get_or_insert_default().failures.push((position, failure)),
            }
        }
    }

    #[inline(never)]
    fn run_wave(&mut self, wave: usize) {
        let members = 0..self.plan.waves[wave].steps().len();
        let costs = self.plan.waves[wave].steps().iter().map(|&index| self.steps[index].cost);
        let saving = costs.clone().sum::<Duration>() - costs.max().unwrap_or_default();
        if saving < WORTHWHILE {
            return members.for_each(|n| self.run_step(self.plan.waves[wave].steps()[n], true));
        }
        for n in members.clone() {
            let index = self.plan.waves[wave].steps()[n];
            self.plan.due[index] = self.is_due(index);
            self.steps[index].cost = Duration::ZERO;
        }
        let ExecutionPlan { waves, due, .. } = self.plan;
        waves[wave].run(self.steps, |index| due[index], self.world, self.outbox, self.workers);
        for n in members {
            let index = self.plan.waves[wave].steps()[n];
            if self.plan.due[index] {
                self.note(index);
            }
        }
    }
}
