#![deny(unused)]

use ecs::prelude::*;

#[derive(Component)]
pub struct Health(pub u32);

system!(
    pub fn wrong_type(health: &mut Health) {
        //~
        health.0 = "full";
    }

    pub fn read_only(health: &Health) {
        //~
        health.0 = 1;
    }

    //~
    pub fn no_result(_: &Health) -> ecs::Result<()> {}
);

fn main() {}
