//! The game without a window.

mod determinism;
mod processes;
mod rules;

use arena::bot::{Bots, Skill};
use arena::game::rounds::{Score, Stage};
use ecs::app::prelude::*;

fn run(app: &mut App, steps: u32) {
    (0..steps).for_each(|_| drop(app.step().unwrap()));
}

fn run_until(app: &mut App, wanted: Stage) {
    let is_there = |_| app.step().map(|_| stage(app) == wanted).unwrap();
    assert!((0..5_000).any(is_there), "the game never got to {wanted:?}");
}

fn stage(app: &App) -> Stage {
    **app.world().get_resource::<State<Stage>>().unwrap()
}

fn score(app: &App) -> &Score {
    app.world().get_resource().unwrap()
}

fn count<T: Component>(app: &App) -> usize {
    app.world().query::<&T>().count()
}

/// A game at the start of its first fight. A seat without a bot does nothing.
fn fight(bots: [Option<Skill>; 2]) -> App {
    let mut app = arena::new_app(Stage::Countdown);
    run_until(app.insert_resource(Bots(bots)), Stage::Fight);
    app
}
