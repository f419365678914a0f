//! A driver in place of each fixed step.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs::Report;
use ecs::app::{Advance, Driver};

use super::*;

/// Runs as many steps as the next of its numbers says.
struct Repeat(std::vec::IntoIter<u32>);

impl Driver for Repeat {
    fn drive(&mut self, app: &mut App, advance: Advance) -> ecs::Result<Report> {
        assert_eq!(advance, Advance::Step);
        (0..self.0.next().unwrap()).try_fold(Report::default(), |_, _| app.step())
    }
}

struct Outer;

impl Driver for Outer {
    fn drive(&mut self, app: &mut App, advance: Advance) -> ecs::Result<Report> {
        app.world_mut().get_resource_mut::<Trace>()?.0.push("outer");
        app.advance(advance)
    }
}

fn driven(counts: &[u32]) -> App {
    let mut app = new_app();
    app.add_system(PreUpdate, note("pre")).add_system(FixedUpdate, note("step"));
    app.add_system(Render, note("draw")).set_step_driver(Repeat(Vec::from(counts).into_iter()));
    app
}

fn trace(app: &App) -> &[&'static str] {
    &app.world().get_resource::<Trace>().unwrap().0
}

#[test]
fn it_stands_between_the_phases_of_a_frame_and_other_drivers_see_only_the_frame() {
    let mut app = driven(&[2, 0, 1]);
    app.add_driver(Outer).update(STEP * 2).unwrap();
    app.step().unwrap();
    assert_eq!(trace(&app), ["outer", "pre", "step", "step", "draw", "outer", "step"]);
}

#[test]
fn drawing_rests_while_steps_are_held_back() {
    let mut app = driven(&[1, 0, 1]);
    let oversteps = [(); 6].map(|()| {
        app.update(STEP / 2).unwrap();
        app.world().get_resource::<Time>().unwrap().overstep()
    });
    assert_eq!(oversteps, [0.5, 0.0, 0.5, 1.0, 1.0, 0.0]);
}

#[test]
fn failing_system_does_not_stop_the_frame() {
    let mut app = driven(&[1]);
    app.add_system(FixedUpdate, go_to(Mode::Over));
    assert_eq!(app.update(STEP).unwrap_err().report().unwrap().failures().len(), 1);
    assert_eq!(trace(&app), ["pre", "step", "draw"]);
}

#[test]
fn it_is_still_there_after_a_panic() {
    let mut app = driven(&[1, 0]);
    app.add_system(FixedUpdate, |_: &mut EntityManager| -> () { panic!("in a step") });
    assert!(catch_unwind(AssertUnwindSafe(|| app.step())).is_err());
    app.step().unwrap();
    assert_eq!(trace(&app), ["step"]);
}
