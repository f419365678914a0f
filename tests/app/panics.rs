//! An app goes on after a panic in any phase.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs::app::IntoPhase;

use super::*;

/// Runs a frame of two steps and a change of mode in which `phase` panics. Returns the trace of that
/// frame, that of the next, and the step count.
fn panic_in(phase: impl IntoPhase) -> (String, String, u64) {
    let (mut app, mut armed) = (app_with_modes(), true);
    app.threads(2).add_system(Render, note("render")).world_mut().set_state(Mode::Playing).unwrap();
    app.add_system(phase, move |_: &mut EntityManager| assert!(!std::mem::take(&mut armed)));
    catch_unwind(AssertUnwindSafe(|| app.update(2 * STEP))).unwrap_err();
    (trace(&mut app), frame(&mut app, 10), time(&app).steps())
}

#[test]
fn panic_leaves_out_the_rest_of_the_frame_and_nothing_runs_twice() {
    let all = "startup +menu -menu +playing";
    assert_eq!(panic_in(Startup), ("startup".into(), "+menu -menu +playing render".into(), 1));
    assert_eq!(panic_in(OnEnter(Mode::Menu)), ("startup +menu".into(), "-menu +playing render".into(), 1));
    assert_eq!(panic_in(OnEnter(Mode::Playing)), (all.into(), "render".into(), 1));
    assert_eq!(panic_in(FixedUpdate), (all.into(), "render".into(), 1));
    assert_eq!(panic_in(Update), (all.into(), "render".into(), 3));
}

#[test]
fn panic_on_exit_drops_the_request() {
    assert_eq!(panic_in(OnExit(Mode::Menu)), ("startup +menu -menu".into(), "render".into(), 1));
}
