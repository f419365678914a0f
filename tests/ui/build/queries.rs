#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
#[component(track)]
struct Position(f32);

#[derive(Component)]
#[component(sparse)]
struct Stunned;

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    //~
    world.query_mut::<(&mut Position, &Position)>()?.count();
    //~
    world.query::<&Position>().filter::<Without<Position>>().count();
    //~
    world.query::<Entity>().filter::<Changed<Position>>().count();
    //~
    world.query::<(&Position, &Stunned)>().slices().count();
    Ok(())
}
