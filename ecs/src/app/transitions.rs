//! Carries out changes of state: `OnExit`, the death of scoped entities, the new value, `OnEnter`.
//!
//! A request is taken out of the manager before `OnExit` runs, and a state counts as entered before
//! `OnEnter` does. So a snapshot or a save that either of them makes does not run it again.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{Any, type_name};

use super::frame::{STATE_CHANGES, run_into};
use super::settings::Settings;
use super::{AppError, Scoped, State, States};
use crate::{Commands, Disabled, Entity, EntityManager, Has, Report, Res, Result, Schedule, system};

system!(
    #![crate = crate]
    // It names `Disabled` so as to see disabled entities too.
    fn kill_scoped<S: States>(
        entity: Entity,
        scoped: &Scoped<S>,
        _: Has<Disabled>,
        state: Res<State<S>>,
        mut commands: Commands,
    ) {
        if scoped.0 == state.current {
            // It may have died with its parent, which is nothing to report.
            commands.queue(move |world| if world.is_alive(entity) { world.kill_entity(entity) } else { Ok(()) });
        }
    }
);

/// The `OnEnter` or the `OnExit` schedules of a state type.
pub(super) struct ByValue<S> {
    title: &'static str,
    schedules: Vec<(S, Schedule)>,
}

impl<S: States> ByValue<S> {
    pub fn schedule(&mut self, value: S, settings: &Settings) -> &mut Schedule {
        let index = self.schedules.iter().position(|(own, _)| *own == value).unwrap_or_else(|| {
            let scope = format!("{} {} {}", self.title, type_name::<S>(), self.schedules.len());
            self.schedules.push((value, settings.schedule(scope)));
            self.schedules.len() - 1
        });
        &mut self.schedules[index].1
    }

    fn run(&mut self, value: &S, world: &mut EntityManager, report: &mut Report) -> Result<()> {
        let schedule = self.schedules.iter_mut().find(|(own, _)| own == value);
        schedule.map_or(Ok(()), |(_, schedule)| run_into(schedule, world, report))
    }

    fn named(&self) -> impl Iterator<Item = (String, &Schedule)> {
        self.schedules
            .iter()
            .map(|(value, schedule)| (format!("{}({})", self.title, describe(value)), schedule))
    }
}

/// A value with its type, as in `Mode::Menu`.
pub(super) fn describe<S: States>(value: &S) -> String {
    let text = format!("{value:?}");
    let is_struct = text.split(['(', ' ']).next() == Some(S::NAME);
    if is_struct { text } else { format!("{}::{text}", S::NAME) }
}

/// What an app has for one state type.
pub(super) struct Machine<S> {
    /// `None` until the type is added.
    initial: Option<S>,
    pub on_enter: ByValue<S>,
    pub on_exit: ByValue<S>,
    kill_scoped: Schedule,
}

/// A [`Machine`], whatever its type.
pub(super) trait AnyMachine: Any + Send {
    fn check(&self) -> Result<(), AppError>;
    /// Gives the first value, as already entered, to a manager that has none.
    fn repair(&self, world: &mut EntityManager);
    fn has_change(&self, world: &EntityManager) -> bool;
    /// Makes the change that is waiting.
    fn change(&mut self, world: &mut EntityManager, report: &mut Report) -> Result<()>;
    fn drop_request(&self, world: &mut EntityManager);
    fn describe_current(&self, world: &EntityManager) -> Option<String>;
    fn named_schedules(&self) -> Vec<(String, &Schedule)>;
    fn schedules_mut(&mut self) -> Vec<&mut Schedule>;
}

impl<S: States> AnyMachine for Machine<S> {
    fn check(&self) -> Result<(), AppError> {
        self.initial.as_ref().map(drop).ok_or(AppError::StateNotAdded { state: S::NAME })
    }

    fn repair(&self, world: &mut EntityManager) {
        if let Some(initial) = &self.initial {
            world.get_resource_or_insert_with(|| State {
                current: initial.clone(),
                next: None,
                entered: true,
            });
        }
    }

    fn has_change(&self, world: &EntityManager) -> bool {
        world.get_resource::<State<S>>().is_ok_and(|state| !state.entered || state.next.is_some())
    }

    fn change(&mut self, world: &mut EntityManager, report: &mut Report) -> Result<()> {
        let state = world.get_resource_mut::<State<S>>()?;
        let current = state.current.clone();
        if !core::mem::replace(&mut state.entered, true) {
            world.trace_change(STATE_CHANGES);
            return self.on_enter.run(&current, world, report);
        }
        let next = state.next.take();
        world.trace_change(STATE_CHANGES);
        let Some(next) = next.filter(|next| *next != current) else { return Ok(()) };
        self.on_exit.run(&current, world, report)?;
        // An `OnExit` system may have loaded or restored a game that is in another state, which stands.
        if !world.get_resource::<State<S>>().is_ok_and(|state| state.current == current) {
            return Ok(());
        }
        run_into(&mut self.kill_scoped, world, report)?;
        if let Ok(state) = world.get_resource_mut::<State<S>>() {
            state.current = next.clone();
        }
        world.trace_change(STATE_CHANGES);
        self.on_enter.run(&next, world, report)
    }

    fn drop_request(&self, world: &mut EntityManager) {
        if let Ok(state) = world.get_resource_mut::<State<S>>() {
            state.next = None;
        }
    }

    fn describe_current(&self, world: &EntityManager) -> Option<String> {
        world.get_resource::<State<S>>().ok().map(|state| describe(&state.current))
    }

    fn named_schedules(&self) -> Vec<(String, &Schedule)> {
        self.on_enter.named().chain(self.on_exit.named()).collect()
    }

    fn schedules_mut(&mut self) -> Vec<&mut Schedule> {
        let by_value = self.on_enter.schedules.iter_mut().chain(&mut self.on_exit.schedules);
        by_value.map(|(_, schedule)| schedule).chain([&mut self.kill_scoped]).collect()
    }
}

/// The state types of an app. Those that were added are in the order of adding.
#[derive(Default)]
pub(super) struct Machines(pub Vec<Box<dyn AnyMachine>>);

impl Machines {
    fn index_of<S: States>(&mut self, settings: &Settings) -> usize {
        let found = self.0.iter().position(|machine| (&**machine as &dyn Any).is::<Machine<S>>());
        found.unwrap_or_else(|| {
            let [on_enter, on_exit] =
                ["OnEnter", "OnExit"].map(|title| ByValue { title, schedules: Vec::new() });
            let mut machine = Machine::<S> {
                initial: None,
                on_enter,
                on_exit,
                kill_scoped: settings.schedule(type_name::<Scoped<S>>().into()),
            };
            machine.kill_scoped.add_system(kill_scoped::<S>);
            self.0.push(Box::new(machine));
            self.0.len() - 1
        })
    }

    pub fn machine<S: States>(&mut self, settings: &Settings) -> &mut Machine<S> {
        let index = self.index_of::<S>(settings);
        (&mut *self.0[index] as &mut dyn Any).downcast_mut().expect("it was found by its type")
    }

    /// Adds a state type. A manager that already has a value of it, from a load, keeps that.
    pub fn add<S: States>(
        &mut self,
        initial: S,
        settings: &Settings,
        world: &mut EntityManager,
    ) -> Result<(), AppError> {
        match &mut self.machine::<S>(settings).initial {
            Some(first) if *first == initial => return Ok(()),
            Some(first) => {
                return Err(AppError::StateAddedTwice { first: describe(first), second: describe(&initial) });
            }
            none => *none = Some(initial.clone()),
        }
        let index = self.index_of::<S>(settings);
        self.0[index..].rotate_left(1);
        world.get_resource_or_insert_with(|| State { current: initial, next: None, entered: false });
        Ok(())
    }
}
