#![deny(unused, nonstandard_style)]

use ecs::prelude::*;

#[derive(Component)]
struct Health;

system!(
    //~
    fn forgotten(_: &Health) {}
    //~
    fn idle(health: &Health) {}
    //~
    fn needless(mut all: Query<&Health>) { assert!(all.is_empty()); }
    //~
    fn Shouting() {}
);

fn main() {
    Schedule::new().add_system((idle, needless, Shouting));
}
