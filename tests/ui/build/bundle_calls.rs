use ecs::prelude::*;

#[derive(Component)]
struct Tag<const N: u8>;

system!(
    fn equip(entity: Entity, mut commands: Commands) {
        //~
        commands.entity(entity).add((Tag::<0>, Some(Tag::<0>)));
        //~
        commands.spawn_child(entity, Some((Tag::<1>, Tag::<1>)));
    }
);

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let entity = world.create_entity()?;
    //~
    world.take::<(Tag<2>, Option<Tag<2>>)>(entity)?;
    //~
    world.add_batch([(entity, (Tag::<3>, Tag::<3>))])?;
    world.run(equip)?;
    Ok(())
}
