#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Wolf;

system!(
    //~
    fn filter_as_data(wolves: Query<With<Wolf>>) {}
    //~
    fn filter_among_data(wolves: Query<(&Position, With<Wolf>)>) {}
    //~
    fn data_as_filter(wolves: Query<&Position, &Wolf>) {}
    //~
    fn data_in_or(wolves: Query<Entity, Or<(&Position, With<Wolf>)>>) {}
);

fn outside(world: &EntityManager) {
    //~
    world.query::<&mut Position>();
    //~
    world.query::<(&Position, With<Wolf>)>();
}

fn main() {}
