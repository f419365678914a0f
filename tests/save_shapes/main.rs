//! The rule that a save which succeeds loads, with the default options, to equal values.

mod shapes;

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecs::prelude::*;
use ecs::{Error, Format};
use serde::{Deserialize, Deserializer, Serialize};

use shapes::*;

const FORMATS: [Format; 2] = [Format::Json, Format::Binary];
const SEEDS: u64 = 40;

#[derive(Component, Serialize, Deserialize)]
#[component(serde)]
struct Tagged<T>(T);

fn saved(world: &EntityManager, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes, format).unwrap();
    bytes
}

#[track_caller]
fn assert_says(error: Error, parts: &[&str]) {
    assert!(parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

/// One value for each entity, which may name any of them.
fn values<T: Shape>(seed: u64, entities: &[Entity]) -> Vec<T> {
    let mut random = Random::new(seed, entities);
    entities.iter().map(|_| random.make()).collect()
}

/// `Debug` tells the variants and the zeros apart, and takes NaN for NaN.
fn assert_holds<T: Shape>(world: &EntityManager, seed: u64, entities: &[Entity], format: Format) {
    let found: Vec<_> = entities.iter().map(|&e| &world.get_component::<Tagged<T>>(e).unwrap().0).collect();
    let expected = values::<T>(seed, entities);
    assert_eq!(
        format!("{found:?}"),
        format!("{expected:?}"),
        "{} as {format:?}, seed {seed}",
        type_name::<T>()
    );
}

/// Checks each save that succeeds, and returns the errors of the others.
fn refusals<T: Shape>() -> Vec<Error> {
    let mut errors = Vec::new();
    for (seed, format) in (0..SEEDS).flat_map(|seed| FORMATS.map(|format| (seed, format))) {
        let (mut world, mut bytes) = (EntityManager::new(), Vec::new());
        let entities: Vec<_> = (0..=seed % 6).map(|_| world.create_entity().unwrap()).collect();
        for (&entity, value) in entities.iter().zip(values::<T>(seed, &entities)) {
            world.add_component(entity, Tagged(value)).unwrap();
        }
        if let Err(error) = world.save(&mut bytes, format) {
            assert!(matches!(error, Error::Save { .. }) && bytes.is_empty());
            errors.push(error);
            continue;
        }
        world.load_from(&bytes[..]).unwrap();
        assert_holds::<T>(&world, seed, &entities, format);
        let merged = world.merge(&bytes[..]).unwrap();
        assert_holds::<T>(&world, seed, merged.entities(), format);
    }
    errors
}

fn always<T: Shape>() {
    if let Some(error) = refusals::<T>().first() {
        panic!("{error}");
    }
}

/// Some saves are refused, and some are not.
fn sometimes<T: Shape>() {
    let refused = refusals::<T>().len();
    assert!(0 < refused && refused < 2 * SEEDS as usize, "{}: {refused}", type_name::<T>());
}

type Scalars = ((f32, f64), ((u64, i64), (String, (char, Option<Entity>))));
type Maps = (
    (BTreeMap<i32, f32>, BTreeMap<(i32, Entity), bool>),
    ((BTreeMap<Entity, u8>, BTreeMap<String, String>), (BTreeMap<bool, u8>, BTreeMap<Option<String>, u8>)),
);
type Everything = (Scalars, Maps);

#[test]
fn plain_shapes_are_never_refused() {
    always::<Everything>();
    always::<External<(u128, Ipv4Addr)>>();
    always::<BTreeMap<External<Entity>, BTreeSet<Entity>>>();
    always::<BTreeMap<BTreeMap<u8, char>, Sparse<f64>>>();
    always::<BTreeMap<u128, BTreeMap<u64, char>>>();
}

#[test]
fn tagged_untagged_and_flattened_shapes_are_never_refused() {
    always::<Internal<Everything>>();
    always::<Adjacent<Everything>>();
    always::<Untagged<Everything>>();
    always::<Flattened<Everything>>();
    always::<Internal<BTreeMap<i32, u8>>>();
    always::<Untagged<Adjacent<Internal<External<Entity>>>>>();
}

#[test]
fn ambiguous_variants_come_back_equal_or_are_refused() {
    sometimes::<Either<Entity, Either<u64, String>>>();
    sometimes::<Either<u64, Entity>>();
    sometimes::<Either<String, Entity>>();
    sometimes::<Vec<Either<u8, i64>>>();
    sometimes::<Either<f32, f64>>();
    sometimes::<Internal<Either<char, String>>>();
    sometimes::<BTreeMap<String, Either<Sparse<u8>, Twins>>>();
}

#[test]
fn what_serde_cannot_bring_back_is_refused_on_whichever_entity_it_is() {
    sometimes::<Weapon>();
    sometimes::<Twins>();
    sometimes::<WrongDefault>();
    sometimes::<Shadowed>();
    sometimes::<Percent>();
    sometimes::<Option<Percent>>();
    sometimes::<Option<Option<u8>>>();
    sometimes::<Internal<u128>>();
    sometimes::<Internal<Ipv4Addr>>();
}

#[test]
fn a_number_that_would_load_as_an_entity_is_refused() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch([7, 1_700_000_000_000].map(|n| Tagged(Either::<Entity, u64>::Second(n))))?;
    for format in FORMATS {
        assert_says(
            world.save(Vec::new(), format).unwrap_err(),
            &["entity 1v1", "different value", "untagged"],
        );
    }
    Ok(())
}

#[test]
fn a_component_whose_variants_hold_one_type_is_refused() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Length {
        Metres(f32),
        Feet(f32),
    }

    let mut world = EntityManager::new();
    world.spawn_batch([Length::Metres(1.0), Length::Feet(1.0)])?;
    for format in FORMATS {
        assert_says(world.save(Vec::new(), format).unwrap_err(), &["entity 1v1", "different value"]);
    }
    Ok(())
}

#[test]
fn a_hash_set_and_a_skipped_cache_are_no_difference() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Visited {
        Rooms {
            rooms: HashSet<u32>,
            #[serde(skip)]
            count: usize,
        },
    }

    let mut world = EntityManager::new();
    let entity = world.spawn(Visited::Rooms { rooms: (0..50).collect(), count: 50 })?;
    for format in FORMATS {
        let loaded = EntityManager::load(&saved(&world, format)[..])?;
        let Visited::Rooms { rooms, count } = loaded.get_component(entity)?;
        assert_eq!((rooms, *count), (&(0..50).collect(), 0));
    }
    Ok(())
}

#[test]
fn a_plain_type_is_read_back_once_for_each_shape() -> ecs::Result<()> {
    static READS: AtomicUsize = AtomicUsize::new(0);

    #[derive(Component, Serialize, Deserialize)]
    #[serde(remote = "Self")]
    struct Counted {
        name: Name,
        at: [f32; 2],
        text: String,
        target: Option<Entity>,
        plan: External<i8>,
        list: Vec<usize>,
    }

    impl Serialize for Counted {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Self::serialize(self, serializer)
        }
    }

    impl<'de> Deserialize<'de> for Counted {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            READS.fetch_add(1, Ordering::Relaxed);
            Self::deserialize(deserializer)
        }
    }

    let mut world = EntityManager::new();
    world.spawn_batch((0..100).map(|n| Counted {
        name: Name::new(n.to_string()),
        at: [n as f32; 2],
        text: n.to_string(),
        target: (n % 2 == 0).then_some(Entity::DEAD),
        plan: External::Tuple(1, 2),
        list: vec![n],
    }))?;
    for format in FORMATS {
        saved(&world, format);
        assert_eq!(READS.swap(0, Ordering::Relaxed), 2);
    }
    Ok(())
}
