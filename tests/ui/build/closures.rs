use ecs::prelude::*;

#[derive(Component)] struct Position(u32);

fn main() {
    //~
    let _ = system!(|own: &mut Position, all: Query<&Position>| {});
    //~
    let _ = system!(|all: Query<&mut Position>| -> bool { true });
}
