//! The app: frames, phases, plugins, states, time and expiring events.

mod expiry;
mod frames;
mod model;
mod panics;
mod phases;
mod rollback;
mod saves;
mod states;
mod step_driver;
mod timers;

use std::time::Duration;

use ecs::app::AppError;
use ecs::app::prelude::*;
use ecs::{Format, SystemConfig};

const STEP: Duration = Duration::from_millis(10);

#[derive(States, Clone, Copy, Debug, PartialEq)]
enum Mode {
    Menu,
    Playing,
    Over,
}

/// What has run. It is not state, so a restore or a load does not hide a run.
#[derive(Resource, Default)]
#[resource(transient)]
struct Trace(Vec<&'static str>);

fn note(text: &'static str) -> SystemConfig {
    (move |world: &mut EntityManager| world.get_resource_mut::<Trace>().unwrap().0.push(text)).into_config()
}

fn go_to<S: States>(state: S) -> SystemConfig {
    (move |world: &mut EntityManager| world.set_state(state.clone())).into_config()
}

fn new_app() -> App {
    let mut app = App::new();
    app.set_fixed_step(STEP).insert_resource(Trace::default());
    app
}

/// An app that starts in the menu, and traces `Startup` and each change of mode.
fn app_with_modes() -> App {
    let mut app = new_app();
    app.add_state(Mode::Menu).add_system(Startup, note("startup"));
    for (mode, enter, exit) in [
        (Mode::Menu, "+menu", "-menu"),
        (Mode::Playing, "+playing", "-playing"),
        (Mode::Over, "+over", "-over"),
    ] {
        app.add_system(OnEnter(mode), note(enter)).add_system(OnExit(mode), note(exit));
    }
    app
}

/// Takes what has been traced.
fn trace(app: &mut App) -> String {
    std::mem::take(&mut app.world_mut().get_resource_mut::<Trace>().unwrap().0).join(" ")
}

fn frame(app: &mut App, millis: u64) -> String {
    app.update(Duration::from_millis(millis)).unwrap();
    trace(app)
}

fn time(app: &App) -> &Time {
    app.world().get_resource().unwrap()
}

fn state<S: States>(world: &EntityManager) -> S {
    world.get_resource::<State<S>>().unwrap().get().clone()
}

fn save(world: &EntityManager, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes, format).unwrap();
    bytes
}

/// The message of the `AppError` with which the app refuses to run anything.
#[track_caller]
fn refusal(app: &mut App) -> String {
    let before = app.world().checksum().unwrap();
    let errors = [app.update(STEP).unwrap_err(), app.step().unwrap_err(), app.check().unwrap_err()];
    assert_eq!((trace(app), app.world().checksum().unwrap()), (String::new(), before));
    assert!(errors.iter().all(|error| error.downcast_ref::<AppError>() == errors[0].downcast_ref()));
    errors[0].downcast_ref::<AppError>().unwrap().to_string()
}
