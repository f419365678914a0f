use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
#[component(immutable)]
struct Species(u8);

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    //~
    let entity = world.spawn((Health(1), Health(2)))?;
    //~
    world.get_component_mut::<Species>(entity)?.0 += 1;
    Ok(())
}
