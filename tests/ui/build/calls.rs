use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Component)]
#[component(immutable)]
struct Species(u8);

system!(
    fn equip(entity: Entity, mut commands: Commands) {
        //~
        commands.add_components(entity, (Species(1), Species(2)));
    }
);

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    //~
    let entity = world.spawn((Health(1), Health(2)))?;
    //~
    world.get_component_mut::<Species>(entity)?.0 += 1;
    //~
    world.meta(entity)?.get_mut::<Species>()?.0 += 1;
    world.run(equip)?;
    Ok(())
}
