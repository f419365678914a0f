use ecs::prelude::*;

#[derive(Component)] struct Position(u32);
#[derive(Component)] struct Speed(u32);

fn main() {
    let mut world = EntityManager::new();
    //~
    world.query::<&Position>().filter::<With<Speed>>().narrow::<&Speed>();
    //~
    world.query::<&Position>().narrow::<&mut Position>();
    //~
    world.query::<Option<&Position>>().narrow::<&Position>();
    //~
    world.query::<Option<(&Position, &Speed)>>().narrow::<Option<&Speed>>();
    //~
    world.query_mut::<&mut Position>().unwrap().narrow::<(&mut Position, &Position)>();
}
