//! A program with a `Name` and a `ChildOf` of its own. Names are process-wide, so it has a test binary
//! to itself.

use ecs::{Component, Entity, EntityManager, Format, Relation, Result};
use serde::{Deserialize, Serialize};

/// What release 0.1.0 saved of [`world_with_both`]. These files are never regenerated.
const SAVES: [(Format, &[u8]); 2] = [
    (Format::Json, include_bytes!("fixtures/format-1-own-name.json")),
    (Format::Binary, include_bytes!("fixtures/format-1-own-name.bin")),
];

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct Name(u32);

#[derive(Relation, Debug, PartialEq, Serialize, Deserialize)]
struct ChildOf(u32);

fn world_with_both() -> Result<(EntityManager, [Entity; 2])> {
    let mut world = EntityManager::new();
    let (parent, child) = (world.create_entity()?, world.spawn((ecs::Name::new("built in"), Name(7)))?);
    world.relate(child, ecs::ChildOf, parent)?;
    world.relate(parent, ChildOf(8), child)?;
    Ok((world, [parent, child]))
}

#[test]
fn a_users_type_wins_over_the_built_in_one() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn((ecs::Name::new("built in"), Name(7)))?;
    assert_eq!(world.get_component_by_name(entity, "Name")?.downcast(), Some(&Name(7)));
    let path = ecs::ComponentInfo::of::<ecs::Name>().path();
    assert_eq!(world.get_component_by_name(entity, path)?.downcast(), Some(&ecs::Name::new("built in")));
    Ok(())
}

#[test]
fn types_that_share_a_name_are_saved_under_their_released_paths() -> Result<()> {
    let (world, _) = world_with_both()?;
    for (format, released) in SAVES {
        let mut bytes = Vec::new();
        world.save(&mut bytes, format)?;
        assert_eq!(bytes.escape_ascii().to_string(), released.escape_ascii().to_string());
    }
    assert_eq!(world.checksum()?, 1_125_700_719_353_167_669);
    Ok(())
}

#[test]
fn a_released_save_gives_each_value_to_its_own_type() -> Result<()> {
    let (_, [parent, child]) = world_with_both()?;
    for (_, released) in SAVES {
        let world = EntityManager::load(released)?;
        assert_eq!(world.get_component::<ecs::Name>(child)?, "built in");
        assert_eq!(world.get_component::<Name>(child)?, &Name(7));
        assert_eq!(world.target::<ecs::ChildOf>(child), Some(parent));
        assert_eq!(world.get_relation::<ChildOf>(parent, child)?, &ChildOf(8));
    }
    Ok(())
}

#[test]
fn a_users_relation_wins_in_a_file_without_paths() -> Result<()> {
    let (_, [parent, child]) = world_with_both()?;
    let level = r#"{
        "entities": [{"id": "0v1", "components": {}}, {"id": "1v1", "components": {}}],
        "relations": {"ChildOf": [{"from": "0v1", "to": "1v1", "value": 8}]}
    }"#;
    assert_eq!(EntityManager::load(level.as_bytes())?.get_relation::<ChildOf>(parent, child)?, &ChildOf(8));
    Ok(())
}
