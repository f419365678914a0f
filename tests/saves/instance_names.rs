//! An instance of a generic type can have a name that no compiler changes.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ecs::ComponentInfo;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{FORMATS, assert_says, id, json, level, saved};

#[derive(Component, Resource, Relation, Serialize, Deserialize)]
#[component(serde, alias = "Tally")]
#[resource(serde)]
#[relation(serde)]
struct Counter<T>(T);

ecs::name_instance!(component Counter<AtomicU32> = "Hits", alias = "Counter<AtomicU32>", alias = "Counter<Atomic<u32>>");
ecs::name_instance!(component Counter<u8> = "Small");
ecs::name_instance!(component Counter<u8> = "Little");
ecs::name_instance!(resource Counter<u8> = "Round");
ecs::name_instance!(relation Counter<u8> = "Owes");

#[test]
fn a_named_instance_is_saved_under_its_name_and_loads_unregistered() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn((Counter(AtomicU32::new(7)), Counter(1_u8)))?;
    world.insert_resource(Counter(2_u8));
    world.relate(entity, Counter(3_u8), entity)?;
    assert_says(json(&world), &[r#"{"Hits": 7, "Little": 1}"#, r#""Round": 2"#, r#""Owes": ["#]);
    for format in FORMATS {
        assert_eq!(EntityManager::load(&saved(&world, format)[..])?.checksum()?, world.checksum()?);
    }
    Ok(())
}

#[test]
fn the_keys_of_older_saves_still_load() -> ecs::Result<()> {
    let load = |key| EntityManager::load(level(&format!(r#""{key}": 7"#)).as_bytes());
    for key in ["Counter<AtomicU32>", "Counter<Atomic<u32>>"] {
        assert_eq!(load(key)?.get_component::<Counter<AtomicU32>>(id("0v1"))?.0.load(Relaxed), 7);
    }
    for key in ["Counter<u8>", "Tally<u8>", "Small", ComponentInfo::of::<Counter<u8>>().path()] {
        assert_eq!(load(key)?.get_component::<Counter<u8>>(id("0v1"))?.0, 7);
    }
    Ok(())
}

#[test]
fn other_instances_keep_their_names() {
    assert_eq!(ComponentInfo::of::<Counter<u16>>().name(), "Counter<u16>");
}
