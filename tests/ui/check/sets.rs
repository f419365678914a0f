#![allow(unused)]

use ecs::prelude::*;
use ecs::{ConfigureSystems, SystemSet};

#[derive(SystemSet)]
struct Physics;

#[derive(SystemSet)]
//~
struct Layer(u8);

#[derive(SystemSet)]
enum Stage {
    Input,
    //~
    Player { number: u8 },
}

struct Plain;

system!(
    fn steer() {}
    fn draw() {}
);

fn main() {
    let mut schedule = Schedule::new();
    schedule.add_system(steer.in_set(Layer(1)).before(Stage::Input));
    //~
    schedule.add_system(steer.in_set(Plain));
    //~
    schedule.add_system(steer.in_set(draw));
    //~
    schedule.add_system(steer.before(Plain));
    //~
    schedule.add_system(steer.after((draw, Physics)));
    //~
    schedule.add_system(Physics);
    //~
    schedule.order_sets((Physics, draw));
}
