//! A manager with its schedules, for a game of many parts: plugins, phases, states and time.
//!
//! Whatever decides how the game goes on is in the manager, so it rolls back and is saved. An [`App`]
//! itself holds only code, settings and frame time. This module uses the crate's public API alone.

mod clock;
mod conditions;
mod describe;
#[cfg(feature = "serde")]
mod determinism;
mod driver;
mod error;
mod frame;
mod layout;
mod phase;
mod plugin;
pub mod prelude;
#[cfg(feature = "serde")]
mod saving;
mod settings;
mod state;
mod time;
mod timer;
mod transitions;

use alloc::boxed::Box;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::time::Duration;

use clock::Clock;
pub use conditions::{every, in_state};
pub use driver::{Advance, Driver};
pub use ecs_derive::{Phase, States};
pub use error::AppError;
use layout::{Layout, Phases, Place};
pub use phase::{FixedUpdate, IntoPhase, Phase, PostUpdate, PreUpdate, Render, Startup, Update};
pub use plugin::Plugin;
use plugin::PluginId;
use settings::Settings;
pub use state::{OnEnter, OnExit, Scoped, SetState, State, States};
pub use time::Time;
pub use timer::Timer;
use transitions::Machines;

use crate::{EntityManager, IntoObserver, IntoSystem, Resource, Result, Schedule, SystemSets};

/// A manager, and the systems that run on it in each phase of a frame. The caller owns the loop and
/// the clock, and calls [`update`](Self::update) or [`step`](Self::step).
///
/// Setters chain, so they return no error. [`check`](Self::check) reports their mistakes, and so does
/// each call that would run something.
///
/// ```
/// use ecs::app::prelude::*;
/// use std::time::Duration;
///
/// #[derive(Component)]
/// struct Height(f32);
///
/// system!(
///     fn launch(mut commands: Commands) {
///         commands.spawn(Height(0.0));
///     }
///
///     fn rise(height: &mut Height, time: Res<Time>) {
///         height.0 += 4.0 * time.delta_secs();
///     }
/// );
///
/// let mut app = App::new();
/// app.set_fixed_step(Duration::from_millis(250)).add_system(Startup, launch).add_system(FixedUpdate, rise);
/// app.update(Duration::from_millis(600))?;
/// assert_eq!(app.world().query::<&Height>().single()?.0, 2.0);
/// # Ok::<(), ecs::Error>(())
/// ```
pub struct App {
    world: EntityManager,
    phases: Phases,
    states: Machines,
    plugins: Vec<PluginId>,
    drivers: Vec<Box<dyn Driver>>,
    step_driver: Option<Box<dyn Driver>>,
    #[cfg(feature = "serde")]
    determinism: Option<determinism::Check>,
    settings: Settings,
    clock: Clock,
    /// The first mistake of a setter that no later call can correct.
    mistake: Option<AppError>,
    /// Whether the app has passed its check since it last changed. Only then is `layout` up to date.
    checked: bool,
    layout: Layout,
}

impl Default for App {
    fn default() -> Self {
        Self::new()
    }
}

impl App {
    /// An app with no systems and an empty manager.
    #[must_use]
    pub fn new() -> Self {
        Self::with_world(EntityManager::new())
    }

    /// An app for a manager that you have made, such as one with a tag. `Startup` will run, unless the
    /// manager comes from an app in which it has.
    #[must_use]
    pub fn with_world(mut world: EntityManager) -> Self {
        world.get_resource_or_insert_with(|| Time::new(false)).settled = None;
        let settings = Settings::default();
        Self {
            world,
            phases: Phases::new(&settings),
            states: Machines::default(),
            plugins: Vec::new(),
            drivers: Vec::new(),
            step_driver: None,
            #[cfg(feature = "serde")]
            determinism: None,
            settings,
            clock: Clock::new(),
            mistake: None,
            checked: false,
            layout: Layout::default(),
        }
    }

    /// Borrows the manager.
    #[must_use]
    pub fn world(&self) -> &EntityManager {
        &self.world
    }

    /// Borrows the manager mutably: to send input, to restore or to load.
    pub fn world_mut(&mut self) -> &mut EntityManager {
        self.repair();
        // The caller may replace a `State`, as an inspector does, with one that asks for a change.
        if let Ok(time) = self.world.get_resource_mut::<Time>() {
            time.settled = None;
        }
        &mut self.world
    }

    /// Builds a plugin, unless the app already has that function, or a plugin of that type.
    #[doc(alias = "add_plugins")]
    pub fn add_plugin(&mut self, plugin: impl Plugin) -> &mut Self {
        let id = PluginId::of(&plugin);
        if id.is_none_or(|id| !self.plugins.contains(&id)) {
            // First, so that plugins can add each other.
            self.plugins.extend(id);
            plugin.build(self);
        }
        self
    }

    /// Adds a system, or a tuple of them, after those that are in the phase. Each use of a system has
    /// its own `Local`s and cursors, and sees the commands of those that it is ordered after.
    #[doc(alias = "add_systems")]
    pub fn add_system<M>(&mut self, phase: impl IntoPhase, system: impl IntoSystem<M>) -> &mut Self {
        self.schedule(phase).add_system(system);
        self
    }

    /// Runs the members of each set in the tuple before those of the later ones, in one phase.
    #[doc(alias = "configure_sets")]
    pub fn order_sets(&mut self, phase: impl IntoPhase, sets: impl SystemSets) -> &mut Self {
        self.schedule(phase).order_sets(sets);
        self
    }

    fn schedule(&mut self, phase: impl IntoPhase) -> &mut Schedule {
        self.checked = false;
        phase.__schedule(self).0
    }

    /// Adds a phase that only [`run_phase`](Self::run_phase) runs.
    pub fn add_phase(&mut self, phase: impl Phase) -> &mut Self {
        self.place(&phase, Place::OnDemand)
    }

    /// Adds a phase that runs before `other`, and as often: once beside `Startup`, in each fixed step
    /// beside `FixedUpdate`, and else in each frame. Phases in one place run in the order of first mention.
    pub fn add_phase_before(&mut self, phase: impl Phase, other: impl Phase) -> &mut Self {
        let other = self.phases.index_of(&other, &self.settings);
        self.place(&phase, Place::Before(other))
    }

    /// As [`add_phase_before`](Self::add_phase_before), but after `other`.
    pub fn add_phase_after(&mut self, phase: impl Phase, other: impl Phase) -> &mut Self {
        let other = self.phases.index_of(&other, &self.settings);
        self.place(&phase, Place::After(other))
    }

    fn place(&mut self, phase: &impl Phase, place: Place) -> &mut Self {
        let index = self.phases.index_of(phase, &self.settings);
        let placed = self.phases.place(index, place);
        self.changed(placed)
    }

    /// Adds a state type with its first value, whose `OnEnter` runs after `Startup`. Adding it again
    /// with the same value changes nothing.
    #[doc(alias = "init_state", alias = "insert_state")]
    pub fn add_state<S: States>(&mut self, initial: S) -> &mut Self {
        let added = self.states.add(initial, &self.settings, &mut self.world);
        self.changed(added)
    }

    /// Stores a resource in the manager, in place of any that is there.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) -> &mut Self {
        self.world.insert_resource(resource);
        self
    }

    /// Stores the default value of a resource, unless the manager has one. So a plugin keeps the value
    /// that the game, or another plugin, has given.
    pub fn init_resource<R: Resource + Default>(&mut self) -> &mut Self {
        if !self.world.has_resource::<R>() {
            self.world.insert_resource(R::default());
        }
        self
    }

    /// As [`EntityManager::insert_non_send`], for a plugin, which cannot return its error.
    #[cfg(feature = "std")]
    pub fn insert_non_send<T: 'static>(&mut self, value: T) -> &mut Self {
        let inserted = self.world.insert_non_send(value).map(drop);
        self.changed(inserted.map_err(|error| AppError::NonSendRefused { reason: error.to_string() }))
    }

    /// Adds an observer to the manager. For one that you will remove again, call
    /// [`EntityManager::observe`], which returns its id.
    #[doc(alias = "add_observer")]
    pub fn observe<M>(&mut self, observer: impl IntoObserver<M>) -> &mut Self {
        let added = self.world.observe(observer).map(drop);
        self.changed(added.map_err(|error| AppError::ObserverRefused { reason: error.to_string() }))
    }

    /// Sets the length of a fixed step, which must not be zero. The default is a sixtieth of a second.
    pub fn set_fixed_step(&mut self, step: Duration) -> &mut Self {
        self.clock.set_step(step);
        self.changed(Ok(()))
    }

    /// Sets the most fixed steps that one frame runs; the default is 16. The time of further steps is
    /// dropped, so a game that cannot keep up slows down. With 0, only [`step`](Self::step) runs them.
    pub fn set_max_steps(&mut self, steps: u32) -> &mut Self {
        self.clock.max_steps = steps;
        self
    }

    /// As [`Schedule::threads`], with one pool for all phases.
    pub fn threads(&mut self, count: usize) -> &mut Self {
        self.settings.threads.threads(count);
        self.for_each_schedule(|schedule, settings| _ = schedule.share_threads(&settings.threads))
    }

    /// As [`Schedule::stack_size`], for all phases.
    pub fn stack_size(&mut self, bytes: usize) -> &mut Self {
        self.settings.threads.stack_size(bytes);
        self.for_each_schedule(|schedule, settings| _ = schedule.share_threads(&settings.threads))
    }

    fn for_each_schedule(&mut self, change: impl Fn(&mut Schedule, &Settings)) -> &mut Self {
        schedules_mut(&mut self.phases, &mut self.states)
            .for_each(|schedule| change(schedule, &self.settings));
        self.changed(Ok(()))
    }

    fn changed(&mut self, outcome: Result<(), AppError>) -> &mut Self {
        self.checked = false;
        self.mistake = self.mistake.take().or(outcome.err());
        self
    }

    /// Checks the whole app without running anything, `OnEnter` and `OnExit` included.
    ///
    /// # Errors
    /// An [`AppError`], or those of [`Schedule::check`] for any phase.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        if self.checked { Ok(()) } else { self.check_changed() }
    }

    #[cold]
    fn check_changed(&mut self) -> Result<()> {
        if let Some(mistake) = &self.mistake {
            return Err(mistake.clone().into());
        }
        if self.clock.step().is_zero() {
            return Err(AppError::ZeroFixedStep.into());
        }
        self.states.0.iter().try_for_each(|machine| machine.check())?;
        self.layout = self.phases.layout()?;
        schedules_mut(&mut self.phases, &mut self.states).try_for_each(Schedule::check)?;
        self.checked = true;
        Ok(())
    }
}

fn schedules_mut<'a>(
    phases: &'a mut Phases,
    states: &'a mut Machines,
) -> impl Iterator<Item = &'a mut Schedule> {
    let of_states = states.0.iter_mut().flat_map(|machine| machine.schedules_mut());
    phases.entries.iter_mut().map(|phase| &mut phase.schedule).chain(of_states)
}
