#![allow(unused)]

use ecs::app::prelude::*;

#[derive(States, Clone, Debug, PartialEq)]
enum Mode { Menu, Playing }

#[derive(Clone, Debug, PartialEq)]
enum Plain { On }

#[derive(States, Clone, Debug, PartialEq)]
//~
struct Wrapped<T>(T);

#[derive(Phase)]
//~
struct Numbered(u32);

system!(fn draw() {});

fn mistakes(app: &mut App) {
    //~
    app.add_system(Mode::Playing, draw);
    //~
    app.add_system(draw, draw);
    //~
    app.add_state(Plain::On);
    //~
    app.world_mut().set_state(Plain::On);
    //~
    app.add_system(OnEnter(Plain::On), draw);
    //~
    app.run_phase(OnEnter(Mode::Menu));
    //~
    app.add_plugin(Mode::Menu);
}

fn main() {}
