//! Running an app: a frame, a fixed step, or one phase.
//!
//! Any system may restore or load the manager, so the app trusts nothing that it saw before a phase.
//! It looks at [`Time`] before each, which also tells it whether anything else needs attention.

use alloc::vec::Vec;
use core::time::Duration;

use super::layout::Layout;
use super::time::Interval;
use super::{Advance, App, AppError, Phase, Time};
use crate::{Boundary, BoxError, EntityManager, Error, Report, Result, Schedule, System};

/// How many changes in a row each state type may make.
const MAX_ROUNDS: usize = 256;
/// Of how many of the last rounds an error lists the states.
const LISTED_ROUNDS: usize = 4;
/// Stands for a system's name, in reports and traces.
pub(super) const STATE_CHANGES: &str = "(state changes)";

/// Runs a schedule that has passed its check, and adds its failures and the rest to `report`.
#[inline]
pub(super) fn run_into(
    schedule: &mut Schedule,
    world: &mut EntityManager,
    report: &mut Report,
) -> Result<()> {
    report.append(match schedule.run(world) {
        Ok(own) => own,
        Err(Error::TickFailed { report }) => *report,
        Err(error) => return Err(error),
    });
    Ok(())
}

/// Puts an error into the report, as the failure of a system.
struct StateChangeFailure(AppError);

impl System for StateChangeFailure {
    fn run(&mut self, _: &mut EntityManager) -> Result<(), BoxError> {
        Err(self.0.clone().into())
    }

    fn name(&self) -> &str {
        STATE_CHANGES
    }
}

/// Running.
impl App {
    /// Runs one frame, of which `elapsed` is the length: `PreUpdate`, the fixed steps that are due,
    /// `Update`, `PostUpdate` and `Render`. A failing system does not stop it.
    ///
    /// # Errors
    /// [`Error::TickFailed`] once the frame has ended, with every failure. Before anything runs: those
    /// of [`check`](Self::check), or [`Error::Frozen`] if `Startup` has yet to run on a frozen manager.
    ///
    /// # Panics
    /// If a system does. The rest of the frame is left out, and the app can run again.
    #[doc(alias = "frame", alias = "tick")]
    pub fn update(&mut self, elapsed: Duration) -> Result<Report> {
        self.advance(Advance::Frame(elapsed))
    }

    pub(super) fn run_frame(&mut self, elapsed: Duration) -> Result<Report> {
        let mut report = Report::default();
        self.begin(&mut report)?;
        let due = self.clock.advance(elapsed);
        self.world.age_events(Boundary::FrameStart);
        self.run_frame_phases(|layout| &layout.before_steps, &mut report)?;
        for _ in 0..due {
            self.run_due_step(&mut report)?;
        }
        self.run_frame_phases(|layout| &layout.after_steps, &mut report)?;
        self.world.age_events(Boundary::FrameEnd);
        self.set_interval(self.clock.frame);
        report.into_result()
    }

    /// Runs exactly one fixed step, and no phase of a frame: what rollback runs again. It uses none of
    /// the time that [`update`](Self::update) has left over.
    ///
    /// # Errors
    /// As for `update`.
    ///
    /// # Panics
    /// If a system does. The step is then not counted.
    pub fn step(&mut self) -> Result<Report> {
        self.advance(Advance::Step)
    }

    pub(super) fn run_one_step(&mut self) -> Result<Report> {
        let mut report = Report::default();
        self.begin(&mut report)?;
        self.run_due_step(&mut report)?;
        report.into_result()
    }

    /// Runs one phase now, with a delta of zero and an overstep of 1, so that `Render` draws the present. As in
    /// a frame, `Startup` comes first if it has not run, and changes of state take effect before and after.
    ///
    /// `run_phase(Startup)` does only that: it starts the app, if it has not started.
    ///
    /// # Errors
    /// As for [`update`](Self::update), or [`AppError::PhaseNotAdded`].
    ///
    /// # Panics
    /// If a system does.
    #[doc(alias = "run_schedule")]
    pub fn run_phase(&mut self, phase: impl Phase) -> Result<Report> {
        let index = self.phases.find(&phase).ok_or(AppError::PhaseNotAdded { phase: phase.name() })?;
        let mut report = Report::default();
        self.begin(&mut report)?;
        if !self.layout.startup.contains(&index) {
            self.run_at(index, Interval { overstep: 1.0, ..Interval::default() }, &mut report)?;
            self.settle(&mut report)?;
        }
        report.into_result()
    }

    #[inline]
    fn begin(&mut self, report: &mut Report) -> Result<()> {
        self.check()?;
        if self.world.is_frozen() && self.world.get_resource::<Time>().is_ok_and(|time| !time.started) {
            return Err(Error::Frozen);
        }
        self.settle(report)
    }

    #[inline]
    fn run_frame_phases(&mut self, list: impl Fn(&Layout) -> &[usize], report: &mut Report) -> Result<()> {
        for position in 0..list(&self.layout).len() {
            self.run_at(list(&self.layout)[position], self.clock.frame, report)?;
            self.settle(report)?;
        }
        Ok(())
    }

    #[inline]
    fn run_due_step(&mut self, report: &mut Report) -> Result<()> {
        if self.step_driver.is_some() { self.drive_step(report) } else { self.run_step(report) }
    }

    #[inline]
    fn run_step(&mut self, report: &mut Report) -> Result<()> {
        #[cfg(feature = "serde")]
        if let Some(check) = &self.determinism {
            return (check.run_step)(self, check.witness.clone(), report);
        }
        self.run_step_once(report)
    }

    pub(super) fn run_step_once(&mut self, report: &mut Report) -> Result<()> {
        self.world.age_events(Boundary::StepStart);
        for position in 0..self.layout.step.len() {
            let steps = self.time_mut().steps;
            self.run_at(self.layout.step[position], self.clock.step_after(steps), report)?;
        }
        let time = self.time_mut();
        time.steps = time.steps.wrapping_add(1);
        self.settle(report)?;
        self.world.age_events(Boundary::StepEnd);
        Ok(())
    }

    #[inline]
    fn run_at(&mut self, phase: usize, interval: Interval, report: &mut Report) -> Result<()> {
        self.set_interval(interval);
        run_into(&mut self.phases.entries[phase].schedule, &mut self.world, report)
    }

    #[inline]
    fn set_interval(&mut self, interval: Interval) {
        self.time_mut().interval = interval;
    }

    /// A manager without a `Time` was saved without an app. Its game is under way, so it counts as started.
    #[inline]
    fn time_mut(&mut self) -> &mut Time {
        self.world.get_resource_or_insert_with(|| Time::new(true))
    }

    #[inline]
    fn is_settled(&self) -> bool {
        self.world.get_resource::<Time>().is_ok_and(|time| time.settled == Some(self.states.0.len()))
    }

    /// Gives the manager what a save or a snapshot from elsewhere has left it without.
    pub(super) fn repair(&mut self) {
        if !self.is_settled() {
            self.time_mut();
            self.states.0.iter().for_each(|machine| machine.repair(&mut self.world));
        }
    }

    /// Runs `Startup` if it has not run, and makes the changes of state that are waiting.
    #[inline]
    fn settle(&mut self, report: &mut Report) -> Result<()> {
        if self.is_settled() { Ok(()) } else { self.run_until_settled(report) }
    }

    #[cold]
    fn run_until_settled(&mut self, report: &mut Report) -> Result<()> {
        let mut entered = Vec::new();
        for round in 0..MAX_ROUNDS {
            self.repair();
            let mut changed = self.start(report)?;
            for index in 0..self.states.0.len() {
                // A frozen manager would skip systems that run only this once, so the change waits.
                if self.states.0[index].has_change(&self.world) && !self.world.is_frozen() {
                    changed = true;
                    self.set_interval(Interval::default());
                    self.states.0[index].change(&mut self.world, report)?;
                    if round >= MAX_ROUNDS - LISTED_ROUNDS {
                        entered.extend(self.states.0[index].describe_current(&self.world));
                    }
                }
            }
            if !changed {
                self.time_mut().settled = (!self.world.is_frozen()).then_some(self.states.0.len());
                return Ok(());
            }
        }
        if !self.states.0.iter().any(|machine| machine.has_change(&self.world)) {
            return Ok(());
        }
        self.states.0.iter().for_each(|machine| machine.drop_request(&mut self.world));
        let failure = StateChangeFailure(AppError::StateLoop { states: entered });
        run_into(Schedule::new().add_system(failure), &mut self.world, report)
    }

    /// Runs `Startup` if it is due, and returns whether it was.
    fn start(&mut self, report: &mut Report) -> Result<bool> {
        if self.world.is_frozen() || core::mem::replace(&mut self.time_mut().started, true) {
            return Ok(false);
        }
        for position in 0..self.layout.startup.len() {
            self.run_at(self.layout.startup[position], Interval::default(), report)?;
        }
        Ok(true)
    }
}
