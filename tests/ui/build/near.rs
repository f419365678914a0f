#![allow(unused)]
use ecs::app::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Position([f32; 2]);

impl Spatial for Position {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.0
    }
}

fn main() {
    let mut world = EntityManager::new();
    //~
    let _ = world.near::<Position, (), Without<Position>>();
    //~
    let _ = world.sort_by_space::<Position>();
}
