//! A program with a `Name` of its own. Names are process-wide, so it has a test binary to itself.

use ecs::{Component, EntityManager, Result};

#[derive(Component, Debug, PartialEq)]
struct Name(u32);

#[test]
fn a_users_type_wins_over_the_built_in_one() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn((ecs::Name::new("built in"), Name(7)))?;
    assert_eq!(world.get_component_by_name(entity, "Name")?.downcast(), Some(&Name(7)));
    let path = ecs::ComponentInfo::of::<ecs::Name>().path();
    assert_eq!(world.get_component_by_name(entity, path)?.downcast(), Some(&ecs::Name::new("built in")));
    Ok(())
}
