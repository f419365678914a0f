//! Phases: the points of a frame at which systems run.

use super::{App, OnEnter, OnExit, States};
use crate::Schedule;

/// A point at which an [`App`] runs systems. Derive it: see [the derive](macro@super::Phase).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a phase",
    label = "not a phase",
    note = "use `Startup`, `PreUpdate`, `FixedUpdate`, `Update`, `PostUpdate` or `Render`, or a type with `#[derive(Phase)]`",
    note = "`OnEnter` and `OnExit` only take systems; to run them, call `set_state`"
)]
#[doc(alias = "ScheduleLabel", alias = "Stage")]
pub trait Phase: 'static {
    /// The name that errors and listings show. Two values of one type are the same phase if they have
    /// the same name.
    fn name(&self) -> &'static str;
}

/// Runs once, before the first frame or step.
#[derive(super::Phase, Clone, Copy, Debug)]
#[phase(crate = crate)]
pub struct Startup;

/// Runs first in each frame: the place to read input.
#[derive(super::Phase, Clone, Copy, Debug)]
#[phase(crate = crate)]
pub struct PreUpdate;

/// Runs once in each fixed step, so zero or more times in a frame: the place for the simulation.
#[derive(super::Phase, Clone, Copy, Debug)]
#[phase(crate = crate)]
pub struct FixedUpdate;

/// Runs in each frame, after its fixed steps.
#[derive(super::Phase, Clone, Copy, Debug)]
#[phase(crate = crate)]
pub struct Update;

/// Runs in each frame, after [`Update`].
#[derive(super::Phase, Clone, Copy, Debug)]
#[phase(crate = crate)]
pub struct PostUpdate;

/// Runs last in each frame: the place to draw.
#[derive(super::Phase, Clone, Copy, Debug)]
#[phase(crate = crate)]
pub struct Render;

/// Only this module's implementations can name it, which seals [`IntoPhase`].
pub struct PhaseSchedule<'a>(pub(super) &'a mut Schedule);

/// Where a system can be added: a [`Phase`], [`OnEnter`] or [`OnExit`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a phase",
    label = "not a phase",
    note = "use `Startup`, `PreUpdate`, `FixedUpdate`, `Update`, `PostUpdate` or `Render`, or a type with `#[derive(Phase)]`",
    note = "for a type with `#[derive(States)]`, write `OnEnter(state)` or `OnExit(state)`, or use `.run_if(in_state(state))`"
)]
pub trait IntoPhase {
    #[doc(hidden)]
    fn __schedule(self, app: &mut App) -> PhaseSchedule<'_>;
}

#[diagnostic::do_not_recommend]
impl<P: Phase> IntoPhase for P {
    fn __schedule(self, app: &mut App) -> PhaseSchedule<'_> {
        let index = app.phases.index_of(&self, &app.settings);
        PhaseSchedule(&mut app.phases.entries[index].schedule)
    }
}

impl<S: States> IntoPhase for OnEnter<S> {
    fn __schedule(self, app: &mut App) -> PhaseSchedule<'_> {
        PhaseSchedule(app.states.machine(&app.settings).on_enter.schedule(self.0, &app.settings))
    }
}

impl<S: States> IntoPhase for OnExit<S> {
    fn __schedule(self, app: &mut App) -> PhaseSchedule<'_> {
        PhaseSchedule(app.states.machine(&app.settings).on_exit.schedule(self.0, &app.settings))
    }
}
