use ecs::prelude::*;

#[derive(Component)]
//~
#[component(deref)]
struct Pair(u32, u32);

#[derive(Component)]
//~
#[component(deref)]
struct Marker;

#[derive(Resource)]
//~
#[resource(deref)]
enum Mode {
    Menu(u32),
}

fn main() {}
