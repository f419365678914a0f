//! Awkward values load back equal, or are refused when saving.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use ecs::prelude::*;
use ecs::{Error, Format, Loader};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};

use crate::game::{Plan, Tagged};
use crate::{FORMATS, assert_says, id, json, saved};

trait Value: Serialize + DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static {}
impl<T: Serialize + DeserializeOwned + Clone + Debug + PartialEq + Send + Sync + 'static> Value for T {}

fn holding<T: Value>(value: T) -> EntityManager {
    let mut world = EntityManager::new();
    world.spawn(Tagged(value)).unwrap();
    world
}

/// An error is that of the save: the load must work.
fn through<T: Value>(value: &T, format: Format) -> ecs::Result<T> {
    let (mut world, mut bytes) = (holding(value.clone()), Vec::new());
    world.save(&mut bytes, format).inspect_err(|_| assert!(bytes.is_empty()))?;
    world.load_from(&bytes[..]).unwrap();
    Ok(world.remove_component::<Tagged<T>>(id("0v1")).unwrap().0)
}

#[track_caller]
fn assert_survives<T: Value>(value: T) {
    FORMATS.into_iter().for_each(|format| assert_eq!(through(&value, format).unwrap(), value));
}

#[track_caller]
fn assert_refused<T: Value>(value: T, formats: &[Format], why: &str) {
    for &format in formats {
        let error = through(&value, format).unwrap_err();
        assert!(matches!(error, Error::Save { .. }));
        assert_says(error, &["`Tagged<", "entity 0v1", why]);
    }
}

#[test]
fn nan_and_infinity_survive() -> ecs::Result<()> {
    for format in FORMATS {
        assert!(through(&f32::NAN, format)?.is_nan());
    }
    assert_survives([Some(f64::NEG_INFINITY), Some(f64::INFINITY)]);
    Ok(())
}

#[test]
fn every_nan_is_saved_alike_and_the_two_zeros_are_not() -> ecs::Result<()> {
    let (usual, odd) = (holding((f32::NAN, f64::NAN)), holding((f32::from_bits(0xffc0_0123), -f64::NAN)));
    assert_eq!(saved(&usual, Format::Binary), saved(&odd, Format::Binary));
    assert_eq!(usual.checksum()?, odd.checksum()?);
    for format in FORMATS {
        assert!(through(&-0.0_f32, format)?.is_sign_negative());
    }
    Ok(())
}

#[test]
fn map_entries_are_saved_in_one_order() -> ecs::Result<()> {
    let map = || (0..40_u8).map(|n| (n, HashMap::from([('b', n), ('a', 0)]))).collect::<HashMap<_, _>>();
    let (one, other) = (holding(map()), holding(map()));
    assert!(FORMATS.iter().all(|&format| saved(&one, format) == saved(&other, format)));
    assert_eq!(one.checksum()?, other.checksum()?);
    assert_says(json(&one), &[r#"{"0": {"a": 0, "b": 0}, "1": {"a": 0, "b": 1}, "10": "#]);
    assert_survives(map());
    Ok(())
}

#[test]
fn compound_keys_survive() -> ecs::Result<()> {
    let grid = BTreeMap::from([((vec![1_u8], vec![]), true), ((vec![], vec![1_u8]), false)]);
    assert_eq!(through(&grid, Format::Binary)?, grid);
    assert_eq!(through(&grid, Format::Json)?, grid);
    assert_survives(BTreeMap::from([(true, ()), (false, ())]));
    Ok(())
}

#[test]
fn wide_integers_survive() {
    assert_survives([(0, -1), (u128::MAX, i128::MIN), (1 << 64, i128::MAX)]);
}

#[test]
fn some_none_is_refused_but_has_a_checksum_of_its_own() -> ecs::Result<()> {
    assert_refused(Some(None::<u8>), &FORMATS, "Some(None)");
    assert_refused(Some(()), &FORMATS, "Some(())");
    assert_survives([None, Some(Some(1_u8))]);
    assert_ne!(holding(Some(None::<u8>)).checksum()?, holding(None::<Option<u8>>).checksum()?);
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Awkward {
    Fine {
        size: u8,
    },
    Wide {
        size: u128,
    },
    Sparse {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        items: Vec<u8>,
    },
}

#[test]
fn what_serde_writes_but_cannot_read_is_refused_on_whichever_entity_it_is() -> ecs::Result<()> {
    for bad in [Awkward::Wide { size: u128::MAX }, Awkward::Sparse { items: vec![] }] {
        let mut world = holding(Awkward::Fine { size: 1 });
        world.spawn_batch([Awkward::Sparse { items: vec![1] }, bad].map(Tagged))?;
        for format in FORMATS {
            assert_says(world.save(Vec::new(), format).unwrap_err(), &["entity 2v1", "does not accept"]);
        }
    }
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Flat {
    size: u8,
    #[serde(flatten)]
    rest: BTreeMap<String, u8>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Unsized(Vec<u8>);

impl Serialize for Unsized {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().filter(|_| true))
    }
}

#[test]
fn containers_of_unknown_length_survive() {
    let flat = |keys: &[&str]| Flat { size: 1, rest: keys.iter().map(|&key| (key.into(), 2)).collect() };
    assert_survives((flat(&["z", "a"]), Unsized((0..200).collect()), Unsized(vec![])));
    assert_refused(flat(&["size"]), &FORMATS, "two entries");
}

#[test]
fn a_variant_that_is_saved_under_the_name_of_another_is_refused() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Element {
        Fire,
        #[serde(rename(serialize = "Fire"))]
        Flame,
    }
    assert_survives(Element::Fire);
    assert_refused([Element::Fire, Element::Flame], &FORMATS, "a different value");
}

/// A time that has moved on whenever it is looked at.
#[derive(Debug, Deserialize)]
struct Clock(AtomicU32);

impl Serialize for Clock {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.fetch_add(7, Ordering::Relaxed).serialize(serializer)
    }
}

/// A list to which something is added whenever it is looked at, as another thread might do.
#[derive(Debug, Deserialize)]
struct Inbox(Mutex<Vec<u8>>);

impl Serialize for Inbox {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = self.0.lock().unwrap();
        list.serialize(serializer).inspect(|_| list.push(0))
    }
}

#[test]
fn a_value_that_changes_during_the_save_loads_as_it_was_written() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    struct Cooldown(Clock, Awkward);

    #[derive(Component, Serialize, Deserialize)]
    struct Postbox(Inbox);

    for format in FORMATS {
        let (mut timed, mut shared) = (EntityManager::new(), EntityManager::new());
        let entity = timed.spawn(Cooldown(Clock(100.into()), Awkward::Fine { size: 1 }))?;
        let mut loaded = EntityManager::load(&saved(&timed, format)[..])?;
        assert_eq!(loaded.remove_component::<Cooldown>(entity)?.0.0.into_inner(), 100);

        let entity = shared.spawn(Postbox(Inbox(vec![5].into())))?;
        let mut loaded = EntityManager::load(&saved(&shared, format)[..])?;
        assert_eq!(loaded.remove_component::<Postbox>(entity)?.0.0.into_inner().unwrap(), [5]);
    }
    Ok(())
}

#[test]
fn a_value_is_saved_exactly_as_deep_as_it_can_be_loaded() {
    // `Tagged` is one level, each step two, and the last variant one.
    let nested = |steps, last| (0..steps).fold(last, |plan, _| Plan::Steps(vec![plan]));
    let steps = (Loader::MAX_DEPTH - 2) / 2;
    assert_survives(nested(steps, Plan::Rest));
    assert_refused(nested(steps, Plan::Walk(0, 0)), &FORMATS, "more than 128 levels");
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn numbers_and_texts_survive_bit_for_bit(
        floats in any::<(u32, u64)>(),
        rest in any::<(i64, u64, i16, Vec<char>, Option<bool>)>(),
    ) {
        let floats = (f32::from_bits(floats.0), f64::from_bits(floats.1));
        prop_assume!(floats.0.is_finite() && floats.1.is_finite());
        assert_survives((floats, String::from_iter(&rest.3), rest));
    }
}
