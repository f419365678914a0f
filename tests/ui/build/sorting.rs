use ecs::prelude::*;

#[derive(Component)]
#[component(sparse)]
struct Stunned(u32);

fn main() -> ecs::Result<()> {
    //~
    EntityManager::new().sort_by_key(|stunned: &Stunned| stunned.0)
}
