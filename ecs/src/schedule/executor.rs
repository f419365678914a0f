//! One run of a schedule.
//!
//! Every step goes through one sequence: is it due, begin, call, finish, record. The first and last
//! are here, and the others are the step's own. A barrier first applies the commands queued so far.
//! A wave takes each phase for all of its steps before the next, and only their calls overlap.
//! So does a fused group, whose calls alternate.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::{StepLayout, Timing};
use crate::error::{Error, Failure, MissedEvents, Report};
use crate::manager::{CommandError, EntityManager, Epoch, Ran};
use crate::query::Workers;
use crate::support::Stopwatch;
use crate::system::{Group, Step, TickCommands, Timed, Wave};

/// What running side by side must save, for waking the workers to pay.
pub const MIN_PARALLEL_SAVING: Duration = Duration::from_micros(60);

/// Entries of the report, each with the position in the serial order at which it arose.
#[derive(Default)]
struct ReportEntries {
    skipped: Vec<(usize, String)>,
    rejected: Vec<Failure>,
    failures: Vec<(usize, Failure)>,
    missed: Vec<MissedEvents>,
}

impl ReportEntries {
    #[cold]
    fn into_report(self) -> Report {
        fn in_order<T>(mut entries: Vec<(usize, T)>) -> Vec<T> {
            entries.sort_by_key(|entry| entry.0);
            entries.into_iter().map(|entry| entry.1).collect()
        }
        Report::new(in_order(self.skipped), self.rejected, in_order(self.failures), self.missed)
    }
}

/// Whether a step runs in this tick.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Due {
    Yes,
    /// Its condition did not pass.
    No,
    /// The manager is frozen, which the report says.
    Skipped,
}

#[inline(always)]
fn is_due(steps: &mut [Step], index: usize, world: &EntityManager) -> Due {
    let step = &mut steps[index];
    step.clear_passed();
    if world.is_frozen() && step.stops_when_frozen {
        Due::Skipped
    } else if step.condition.is_none_or(|condition| steps[condition].passed()) {
        Due::Yes
    } else {
        Due::No
    }
}

pub struct Executor<'a> {
    steps: &'a mut [Step],
    layout: &'a StepLayout,
    bound: &'a mut Option<Epoch>,
    pending: &'a mut TickCommands,
    workers: &'a Workers,
    /// One for each step and one for commands, or none.
    timings: &'a mut [Timing],
    world: &'a mut EntityManager,
    entries: Option<Box<ReportEntries>>,
    ended: bool,
}

/// After a panic, system states go back into the manager, and pending commands are discarded.
impl Drop for Executor<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.ended {
            self.abandon();
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(
        steps: &'a mut [Step],
        layout: &'a StepLayout,
        bound: &'a mut Option<Epoch>,
        pending: &'a mut TickCommands,
        workers: &'a Workers,
        timings: &'a mut [Timing],
        world: &'a mut EntityManager,
    ) -> Self {
        Self { steps, layout, bound, pending, workers, timings, world, entries: None, ended: false }
    }

    /// Runs the tick in `waves`, or else in serial order. They come with a flag for each step, as scratch.
    #[inline]
    pub fn run(mut self, waves: Option<(&mut [Wave], &mut [bool])>) -> Report {
        self.bind();
        if self.world.tracer.is_some() {
            self.run_traced();
        } else if let Some((waves, due)) = waves {
            waves.iter_mut().for_each(|wave| self.run_wave(wave, due));
        } else {
            self.run_in_order();
        }
        self.flush(usize::MAX);
        let nested = self.world.in_tick.is_held();
        if self.world.state.end_tick(nested) {
            self.record_missed(nested);
        }
        self.ended = true;
        self.entries.take().map_or_else(Report::default, |entries| entries.into_report())
    }

    #[cold]
    fn abandon(&mut self) {
        self.steps.iter_mut().for_each(|step| step.abandon(self.world));
        self.pending.discard(self.world);
    }

    #[inline]
    fn run_in_order(&mut self) {
        let mut order = &self.layout.order[..];
        if !self.timings.is_empty() {
            return order.iter().for_each(|&index| self.run_any_step(index, true));
        }
        while let [index, ..] = *order {
            let plain = if self.world.is_frozen() {
                0
            } else {
                Step::run_plain(self.steps, order, self.world, self.pending, self.workers)
            };
            if let [.., last] = order[..plain] {
                self.record(last, false, self.steps[last].has_failed());
            } else if self.steps.get(index).is_none_or(Step::is_barrier) {
                self.run_any_step(index, false);
            } else {
                self.run_step::<false>(index, false);
            }
            order = &order[plain.max(1)..];
        }
    }

    #[cold]
    fn run_traced(&mut self) {
        let layout = self.layout;
        for &index in layout.order.iter().flat_map(|node| layout.groups.steps_of(node)) {
            let was_frozen = self.world.is_frozen();
            self.run_any_step(index, !self.timings.is_empty());
            if let Some(step) = self.steps.get(index).filter(|step| !step.is_condition && !step.is_flush())
                && !(was_frozen && step.stops_when_frozen)
                && step.condition.is_none_or(|condition| self.steps[condition].passed())
            {
                self.trace(Ran { name: &step.label.name, access: step.access(), queued_by: None });
            }
        }
    }

    fn trace(&self, ran: Ran<'_>) {
        if let Some(tracer) = &self.world.tracer {
            tracer.after(ran, self.world);
        }
    }

    /// Binds the steps again if the manager has been restored or replaced.
    #[inline]
    fn bind(&mut self) {
        if *self.bound != Some(self.world.epoch) {
            *self.bound = None;
            self.steps.iter_mut().zip(&self.layout.keys).for_each(|(step, &key)| step.bind(self.world, key));
            *self.bound = Some(self.world.epoch);
        }
    }

    #[inline]
    fn flush(&mut self, position: usize) {
        if !self.pending.queue.is_empty() {
            self.apply_commands(position);
        }
    }

    #[inline(never)]
    fn apply_commands(&mut self, position: usize) {
        let stopwatch = (!self.timings.is_empty()).then(Stopwatch::start);
        let _in_tick = self.world.in_tick.hold();
        self.pending.queue.apply(self.world, self.world.tracer.is_some(), &mut |error| match error {
            CommandError::Rejected(failure) => self.entries.get_or_insert_default().rejected.push(failure),
            CommandError::Failed(failure) => {
                self.entries.get_or_insert_default().failures.push((position, failure))
            }
        });
        if let (Some(commands), Some(stopwatch)) = (self.timings.last_mut(), stopwatch) {
            commands.record(stopwatch.elapsed());
        }
    }

    /// Records the events that systems missed. A `nested` tick leaves those of the outer tick's systems.
    #[cold]
    fn record_missed(&mut self, nested: bool) {
        let position = |system: &str| {
            self.layout
                .order
                .iter()
                .position(|&at| self.steps.get(at).is_some_and(|step| step.label.name == system))
        };
        let missed = &mut self.entries.get_or_insert_default().missed;
        for queues in [&mut self.world.state.events, &mut self.world.state.removals] {
            queues.take_missed(|system| !nested || position(system).is_some(), missed);
        }
        missed.sort_by_key(|missed| position(missed.system()));
    }

    #[cold]
    fn record_skipped(&mut self, index: usize) {
        if !self.steps[index].is_condition {
            self.entries
                .get_or_insert_default()
                .skipped
                .push((self.layout.positions[index], self.steps[index].label.name.clone().into()));
        }
    }

    /// [`run_step`](Self::run_step) out of line, for the rarer cases: that keeps the main loop short.
    #[inline(never)]
    fn run_any_step(&mut self, index: usize, timed: bool) {
        match self.steps.get(index) {
            Some(step) if step.is_barrier() => self.run_step::<true>(index, timed),
            Some(_) => self.run_step::<false>(index, timed),
            None => match self.layout.groups.get(index) {
                Some(group) => self.run_group(group, timed),
                // An inserted flush.
                None => {
                    self.flush(self.layout.positions[index]);
                    self.bind();
                }
            },
        }
    }

    /// Whether a step that is no barrier runs in this tick. One that is skipped is recorded.
    fn admit(&mut self, index: usize) -> bool {
        let verdict = is_due(self.steps, index, self.world);
        if verdict == Due::Skipped {
            self.record_skipped(index);
        }
        verdict == Due::Yes
    }

    /// What a timed group measures.
    fn group_timing(&self) -> Timed {
        if self.timings.is_empty() { Timed::Group } else { Timed::Members }
    }

    fn run_group(&mut self, group: &Group, timed: bool) {
        let members = group.members().iter().enumerate();
        let due_bits =
            members.clone().fold(0, |bits, (place, &index)| bits | u32::from(self.admit(index)) << place);
        let due = |place: usize| due_bits >> place & 1 == 1;
        let timing = if timed { self.group_timing() } else { Timed::No };
        group.run(self.steps, due, self.world, self.pending, self.workers, timing);
        for (_, &index) in members.filter(|&(place, _)| due(place)) {
            self.record(index, timed, self.steps[index].has_failed());
        }
    }

    #[inline(always)]
    fn run_step<const BARRIER: bool>(&mut self, index: usize, timed: bool) {
        if BARRIER {
            self.flush(self.layout.positions[index]);
            self.bind();
        }
        let (steps, world) = (&mut *self.steps, &mut *self.world);
        match is_due(steps, index, world) {
            Due::Yes => {}
            Due::No => return,
            Due::Skipped => return self.record_skipped(index),
        }
        let (step, stopwatch) = (&mut steps[index], timed.then(Stopwatch::start));
        if BARRIER {
            let _in_tick = world.in_tick.hold();
            step.run::<true>(world, self.pending, self.workers);
        } else {
            step.run::<false>(world, self.pending, self.workers);
        }
        if let Some(stopwatch) = stopwatch {
            step.cost = stopwatch.elapsed();
        }
        let failed = step.has_failed();
        self.record(index, timed, failed);
        if BARRIER {
            self.bind();
        }
    }

    /// Records the time and the errors of a step that ran.
    #[inline(always)]
    fn record(&mut self, index: usize, timed: bool, failed: bool) {
        if timed && let Some(timing) = self.timings.get_mut(index) {
            timing.record(self.steps[index].cost);
            timing.version = self.steps[index].loop_version(self.world);
        }
        if failed {
            self.record_failures(index);
        } else if self.steps[index].take_skipped() {
            self.record_skipped(index);
        }
    }

    #[cold]
    fn record_failures(&mut self, index: usize) {
        let (step, position) = (&mut self.steps[index], self.layout.positions[index]);
        let may_skip = step.is_barrier();
        for failure in step.take_failures() {
            match failure.error {
                Error::Frozen if may_skip => {
                    self.entries.get_or_insert_default().skipped.push((position, failure.system))
                }
                _ => self.entries.get_or_insert_default().failures.push((position, failure)),
            }
        }
    }

    /// Runs the steps side by side if their last times show a gain, and else one by one.
    #[inline(never)]
    fn run_wave(&mut self, wave: &mut Wave, due: &mut [bool]) {
        let groups = &self.layout.groups;
        let cost =
            |node| groups.steps_of(node).iter().filter_map(|&index| Some(self.steps.get(index)?.cost)).sum();
        let costs = wave.nodes().iter().map(cost);
        let saving = costs.clone().sum::<Duration>() - costs.max().unwrap_or_default();
        if saving < MIN_PARALLEL_SAVING {
            return wave.nodes().iter().for_each(|&node| self.run_any_step(node, true));
        }
        for &index in wave.nodes().iter().flat_map(|node| groups.steps_of(node)) {
            due[index] = self.admit(index);
            self.steps[index].cost = Duration::ZERO;
        }
        let timing = self.group_timing();
        wave.run(self.steps, (groups, timing), |index| due[index], self.world, self.pending, self.workers);
        for &index in wave.nodes().iter().flat_map(|node| groups.steps_of(node)).filter(|&&index| due[index])
        {
            self.record(index, true, self.steps[index].has_failed());
        }
    }
}
