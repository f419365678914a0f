//! Saves outlive changes to the program.

use ecs::prelude::*;
use ecs::{Error, Format, Loader};
use serde::{Deserialize, Serialize};

use crate::game::{self, *};
use crate::{FORMATS, assert_says, edited, id, json, level, load, refusal, saved};

fn save_of(bundle: impl ecs::Bundle, format: Format) -> Vec<u8> {
    let mut world = EntityManager::new();
    world.spawn(bundle).unwrap();
    saved(&world, format)
}

#[test]
fn a_type_that_moved_to_another_module_loads() -> ecs::Result<()> {
    for format in FORMATS {
        let old = edited(&save_of(Seat(4), format), b"saves::game", b"older::home");
        assert_eq!(load(old)?.get_component::<Seat>(id("0v1"))?, &Seat(4));
    }
    Ok(())
}

#[test]
fn a_type_whose_name_another_has_since_taken_is_told_by_its_path() -> ecs::Result<()> {
    for format in FORMATS {
        let loaded = load(save_of(rack::Tile('q'), format))?;
        assert_eq!(loaded.get_component::<rack::Tile>(id("0v1"))?, &rack::Tile('q'));
    }
    assert_says(String::from_utf8(save_of(rack::Tile('q'), Format::Json)).unwrap(), &[r#"{"Tile": "q"}"#]);
    assert!(matches!(refusal(level(r#""Tile": 1"#)).cause(), Error::AmbiguousName { .. }));
    assert!(load(level(r#""saves::game::map::Tile": 1"#))?.has_component::<map::Tile>(id("0v1")));
    Ok(())
}

mod garden {
    #[derive(ecs::Component)]
    #[component(alias = "saves::refactoring::meadow::Gate")]
    pub struct Gate;
}

mod castle {
    #[derive(ecs::Component)]
    pub struct Gate;
}

#[test]
fn a_type_that_moved_while_another_has_its_name_is_told_by_its_old_path() -> ecs::Result<()> {
    for format in FORMATS {
        for bytes in [save_of(garden::Gate, format), save_of((garden::Gate, castle::Gate), format)] {
            assert!(load(edited(&bytes, b"garden", b"meadow"))?.has_component::<garden::Gate>(id("0v1")));
            assert_says(refusal(edited(&bytes, b"garden", b"forest")), &["Gate"]);
        }
    }
    Ok(())
}

#[test]
fn two_types_that_no_load_could_tell_apart_are_refused() {
    {
        #[derive(Component)]
        struct Twin;
    }
    #[derive(Component)]
    struct Twin;
    let mut world = EntityManager::new();
    world.spawn(Twin).unwrap();
    assert_says(world.save(Vec::new(), Format::Json).unwrap_err(), &["`Twin`", "same name and path"]);
}

#[derive(Component, Serialize, Deserialize)]
struct OldPoints(u32);

#[test]
fn a_renamed_type_of_an_older_version_migrates() -> ecs::Result<()> {
    for format in FORMATS {
        let old = edited(&save_of(OldPoints(30), format), b"OldPoints", b"HitPoints");
        assert_eq!(load(old)?.get_component::<Health>(id("0v1"))?, &Health { now: 30, most: 100 });
    }
    Ok(())
}

#[test]
fn a_level_that_states_no_version_has_the_current_one() -> ecs::Result<()> {
    let loaded = load(level(r#""Life": {"most": 2, "now": 1}"#))?;
    assert_eq!(loaded.get_component::<Health>(id("0v1"))?, &Health { now: 1, most: 2 });
    Ok(())
}

#[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
#[resource(version = 3, from(2 = u8))]
struct Gold(u64);

impl From<u8> for Gold {
    fn from(bags: u8) -> Self {
        Self(u64::from(bags) * 50)
    }
}

#[test]
fn a_version_with_no_migration_is_refused_wherever_types_stands() -> ecs::Result<()> {
    let text = |version| {
        format!(
            r#"{{"resources": {{"Gold": 2}}, "entities": [], "types": {{"resources": {{"Gold": {{"version": {version}}}}}}}}}"#
        )
    };
    assert_eq!(load(text(2))?.get_resource::<Gold>()?, &Gold(100));
    assert_eq!(load(text(3))?.get_resource::<Gold>()?, &Gold(2));
    assert_says(refusal(text(1)), &["`Gold`", "from(1 = "]);
    assert_says(refusal(text(4)), &["`Gold`", "version 4, newer"]);
    Ok(())
}

#[derive(Component, Serialize, Deserialize)]
struct DoorV1 {
    open: bool,
    colour: u8,
    width: u8,
}

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
struct DoorV2 {
    width: u16,
    #[serde(default)]
    locked: bool,
    #[serde(alias = "colour")]
    paint: u8,
    open: bool,
}

fn old_door(format: Format) -> Vec<u8> {
    edited(&save_of((DoorV1 { open: true, colour: 3, width: 9 }, Wall), format), b"DoorV1", b"DoorV2")
}

#[test]
fn fields_may_be_reordered_added_renamed_and_widened() -> ecs::Result<()> {
    for format in FORMATS {
        let door = load(old_door(format))?.remove_component::<DoorV2>(id("0v1"))?;
        assert_eq!(door, DoorV2 { width: 9, locked: false, paint: 3, open: true });
    }
    Ok(())
}

#[derive(Component, Serialize, Deserialize)]
struct DoorV3 {
    open: bool,
}

#[test]
fn what_is_unknown_is_an_error_unless_the_caller_has_it_skipped_and_listed() -> ecs::Result<()> {
    for format in FORMATS {
        let misspelt = edited(&old_door(format), b"Wall", b"Wail");
        let error = refusal(&misspelt);
        assert!(matches!(error.cause(), Error::UnknownComponent { suggestion: Some("Wall"), .. }));
        assert_eq!((error.entity(), error.component()), (Some(id("0v1")), Some("Wail")));
        let bytes = edited(&misspelt, b"DoorV2", b"DoorV3");
        assert_says(refusal(&bytes), &["`DoorV3` of entity 0v1", "unknown field `colour`"]);

        let mut loader = Loader::new().skip_unknown(true);
        assert!(loader.load(&bytes[..])?.get_component::<DoorV3>(id("0v1"))?.open);
        assert_eq!(loader.skipped(), ["DoorV3.colour", "DoorV3.width", "Wail"]);
    }
    Ok(())
}

#[test]
fn unknown_resources_relations_and_sparse_sets_can_be_skipped_too() -> ecs::Result<()> {
    for format in FORMATS {
        let bytes = edited(&saved(&game::world(0)?, format), b"Turn", b"Tarn");
        assert_says(refusal(&bytes), &["no resource is named `Tarn`", "`Turn`"]);
        let bytes = edited(&edited(&bytes, b"Likes", b"Loves"), b"Burning", b"Smoking");
        let mut loader = Loader::new().skip_unknown(true);
        assert_eq!(loader.load(&bytes[..])?.len(), 4);
        assert_eq!(loader.skipped(), ["Loves", "Smoking", "Tagged<u8>", "Tarn"]);
    }
    Ok(())
}

#[test]
fn a_type_that_is_no_longer_saved_is_not_dropped_silently() -> ecs::Result<()> {
    let (text, mut loader) = (level(r#""Highlight": null"#), Loader::new().skip_unknown(true));
    assert_says(refusal(&text), &["`Highlight`", "no_save"]);
    assert_eq!(json(&loader.load(text.as_bytes())?), json(&load(level(""))?));
    assert_eq!(loader.skipped(), ["Highlight"]);
    Ok(())
}

#[test]
fn a_renamed_generic_type_loads_under_its_alias() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    #[component(serde, alias = "Crate")]
    struct Chest<T>(T);

    let mut world = EntityManager::new();
    world.register::<(Chest<u8>, Chest<u16>)>();
    let ids = world.merge(&br#"{"entities": [{"components": {"Crate<u8>": 1, "Crate<u16>": 300}}]}"#[..])?;
    assert_eq!(world.get_component::<Chest<u8>>(ids.entities()[0])?.0, 1);
    assert_eq!(world.get_component::<Chest<u16>>(ids.entities()[0])?.0, 300);
    Ok(())
}
