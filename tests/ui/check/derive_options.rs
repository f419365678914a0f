#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
//~
#[component(spares, track)]
struct Misspelt;

#[derive(Resource)]
//~
#[resource(sparse)]
struct OfAnotherDerive;

#[derive(Component)]
//~
#[component(track, track)]
struct Repeated;

#[derive(Component)]
//~
#[component(transient, no_save)]
struct Contradictory;

#[derive(Component)]
//~
#[component(name = "", track)]
struct Nameless;

#[derive(Component)]
//~
#[component(name = Unquoted)]
struct Unquoted;

#[derive(Component)]
//~
#[component(track = true)]
struct WithValue;

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
//~
#[component(index(orderd))]
struct Level(u8);

#[derive(Component)]
//~
#[component(version = 2, from(2 = Level))]
struct FromItself;

macro_rules! level {
    () => { Level };
}

#[derive(Component)]
//~
#[component(excludes(level!()))]
struct Unclear;

// Each is still a component, with the options that are right.
system!(
    fn uses(_: Changed<Misspelt>, _: Changed<Repeated>, _: Changed<Nameless>, _: &Unquoted, _: &Level) {}
);

fn main() {}
