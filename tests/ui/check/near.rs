#![allow(unused)]
use ecs::app::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(track)]
struct Position([f32; 2]);

impl Spatial for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.0
    }
}

#[derive(Component, Clone, Copy)]
struct Velocity([f32; 2]);

#[derive(Component)]
struct Prey;

impl Spatial for Prey {
    //~
    type Point = [f64; 2];

    fn point(&self) -> [f64; 2] {
        [0.0; 2]
    }
}

system!(
    //~
    fn no_place(near: Near<Velocity>) {}

    //~
    fn borrowed(near: Near<Position, &Velocity>) {}

    //~
    fn not_clone(near: Near<Position, (Velocity, Prey)>) {}

    //~
    fn filter_as_data(near: Near<Position, With<Prey>>) {}

    //~
    fn data_as_filter(near: Near<Position, (), Velocity>) {}

    //~
    fn moved(near: Near<Position, (), Changed<Position>>) {}

    //~
    fn nobody(near: Near<Position, Velocity, Without<Velocity>>) {}

    //~
    fn beside_manager(world: &mut EntityManager, near: Near<Position>) {}

    // Only the two borrows conflict.
    //~
    fn twice(near: Near<Position>, at: &mut Position, others: Query<&Position>) {}
);

fn main() {
    //~
    EntityManager::new().set_space::<Position>(Space::new(1.0).wrapping([9.0, 9.0, 9.0]));
}
