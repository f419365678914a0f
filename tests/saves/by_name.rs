//! Adding a component by name from any serde deserializer.

use ecs::Error;
use ecs::prelude::*;
use serde::de::IntoDeserializer;
use serde::de::value::{self, MapDeserializer};
use serde_json::json;

use crate::assert_says;
use crate::game::*;

#[test]
fn any_deserializer_will_do() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let orc = world.create_entity()?;
    let fields = MapDeserializer::<_, value::Error>::new([("x", 1.0_f32), ("y", 2.0)].into_iter());
    world.add_component_by_name(orc, "Position", fields)?;
    world.add_component_by_name(orc, "Name", IntoDeserializer::<value::Error>::into_deserializer("orc"))?;
    world.add_component_by_name(orc, "HitPoints", json!({"now": 1, "most": 2}))?;
    world.add_component_by_name(orc, "Follows", &mut serde_json::Deserializer::from_str("\"0v1\""))?;
    world.add_component_by_name(orc, "Wall", json!({}))?;
    assert_eq!(world.get_component::<Position>(orc)?, &Position { x: 1.0, y: 2.0 });
    assert_eq!(world.get_component::<Health>(orc)?, &Health { now: 1, most: 2 });
    assert_eq!(world.get_component::<Follows>(orc)?, &Follows(orc));
    assert!(world.find(&Name::new("orc")).eq([orc]) && world.has_component::<Wall>(orc));
    Ok(())
}

#[test]
fn a_bad_name_value_or_rule_changes_nothing() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let wall = world.spawn(Wall)?;
    let before = world.checksum()?;
    assert!(matches!(
        world.add_component_by_name(wall, "Sped", json!(1)),
        Err(Error::UnknownComponent { .. })
    ));
    assert!(matches!(world.add_component_by_name(wall, "Speed", json!(1)), Err(Error::Excluded { .. })));
    let error = world.add_component_by_name(wall, "Position", json!({"x": 1, "y": 2, "z": 3})).unwrap_err();
    assert_says(error, &["`Position` of entity 0v1", "unknown field `z`"]);
    assert_eq!(world.checksum()?, before);
    Ok(())
}

#[test]
fn boxed_components_can_be_read_before_there_is_an_entity() -> ecs::Result<()> {
    let seat = BoxedComponent::deserialize(ecs::registry::find("Seat")?, json!(4))?;
    let mut world = EntityManager::new();
    let entity = world.spawn_boxed([seat])?;
    assert_eq!(world.get_component::<Seat>(entity)?, &Seat(4));
    Ok(())
}

#[test]
fn an_unknown_type_is_told_the_linker_flag_for_a_static_library() {
    let resource = r#"{"entities": [], "resources": {"Unheard": 1}}"#.to_owned();
    for text in [crate::level(r#""Unheard": 1"#), resource] {
        crate::assert_says(crate::refusal(text), &["static library", "--whole-archive"]);
    }
}
