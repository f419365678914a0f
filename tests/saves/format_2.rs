//! JSON's format 2, and JSON as scripts write it. The fixture is never regenerated.

use std::collections::BTreeMap;

use ecs::prelude::*;
use ecs::{Format, Loader};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::game::{self, Burning, Pack, Position, Tagged};
use crate::terrain::{self, Beacon, Distance, Terrain};
use crate::{FORMATS, assert_says, edited, id, json, level, load, refusal, saved};

const FIXTURE: &str = include_str!("../fixtures/format-2.json");

fn extended(components: &str) -> String {
    level(components).replacen('{', r#"{"format": 2, "#, 1)
}

#[test]
fn the_fixture_holds_the_manager_that_it_was_saved_from() -> ecs::Result<()> {
    let (world, original) = (EntityManager::load(FIXTURE.as_bytes())?, terrain::world(7)?);
    let [tower, island] = ["0v1@7", "1v1@7"].map(id);
    assert_eq!(world.get_component::<Terrain>(island)?, original.get_component::<Terrain>(island)?);
    assert_eq!(world.get_component::<Beacon>(tower)?, original.get_component::<Beacon>(tower)?);
    assert!(world.get_relation::<Distance>(tower, island)?.0.is_nan());
    assert_eq!(world.checksum()?, original.checksum()?);
    assert_eq!(json(&original), FIXTURE);
    Ok(())
}

#[test]
fn a_save_has_the_lowest_format_that_holds_it() -> ecs::Result<()> {
    assert_eq!(json(&game::world(7)?), include_str!("../fixtures/format-1.json"));
    assert_eq!(saved(&game::world(7)?, Format::Binary), include_bytes!("../fixtures/format-1.bin"));
    assert_eq!(saved(&terrain::world(0)?, Format::Binary)[8..12], [1, 0, 0, 0]);
    Ok(())
}

#[test]
fn format_1_reserves_no_key() -> ecs::Result<()> {
    let map =
        Tagged(BTreeMap::from(["$$", "$float", "$map"].map(|key| (key.to_string(), "inf".to_string()))));
    let mut world = EntityManager::new();
    let entity = world.spawn(map.clone())?;
    let text = json(&world);
    assert_says(&text, &[r#""format": 1"#, r#"{"$$": "inf", "$float": "inf", "$map": "inf"}"#]);
    world.load_from(text.as_bytes())?;
    assert_eq!(world.get_component::<Tagged<BTreeMap<String, String>>>(entity)?, &map);
    Ok(())
}

#[test]
fn a_slip_in_format_2_is_named() {
    let heights =
        |map| format!(r#""Terrain": {{"heights": {map}, "owners": {{}}, "prices": {{}}, "$$map": 0}}"#);
    assert!(load(extended(&heights(r#"{"$map": []}"#))).is_ok());
    for (components, cause) in [
        (r#""Speed": {"$float": "Infinity"}"#, r#"is "NaN", "inf" or "-inf", not "Infinity""#),
        (r#""Speed": {"$float": "inf", "x": 1}"#, "no key after `$float`"),
        (r#""Speed": Infinity"#, r#"{"$float": "NaN"}"#),
        (&heights(r#"{"$map": [[[0, 0]]]}"#), "`[key, value]`"),
        (&heights(r#"{"$map": [[[0, 0], 1, 2]]}"#), "only a key and a value"),
        (&heights(r#"{"$map": [[[0, 0, 0], 1]]}"#), "no more elements"),
        (&heights(r#"{"$map": [[[0, 0], 1], [[0.0, 0], 2]]}"#), "given twice"),
        (&heights(r#"{"$map": {}}"#), "expected a list"),
    ] {
        assert_says(refusal(extended(components)), &["at line 1, column ", "entity 0v1", cause]);
    }
}

/// Each mutant is refused, or gives a manager whose own saves load as an equal one.
#[test]
fn a_mutated_fixture_loads_as_a_sound_manager_or_not_at_all() -> ecs::Result<()> {
    const TOKENS: [&str; 14] = [
        "{",
        "}",
        "[",
        "]",
        ",",
        "\"",
        "$",
        ".0",
        "e9",
        "-",
        "null",
        "é",
        "{\"$map\": [",
        "{\"$float\": \"NaN\"}",
    ];
    let (mut seed, mut loaded) = (2_u64, 0);
    let mut below = |limit: usize| {
        seed = xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes());
        (seed % limit as u64) as usize
    };
    for round in 0..4000 {
        let mut bytes = FIXTURE.as_bytes().to_vec();
        for _ in 0..=below(2) {
            let at = below(bytes.len());
            let end = bytes.len().min(at + below(4));
            bytes.splice(at..end, TOKENS[below(TOKENS.len())].bytes().take(below(3) * 20));
        }
        let Ok(world) = Loader::new().skip_unknown(round % 2 == 0).load(&bytes[..]) else { continue };
        assert_eq!(world.check_invariants(), Ok(()));
        for format in FORMATS {
            assert_eq!(EntityManager::load(&saved(&world, format)[..])?.checksum()?, world.checksum()?);
        }
        loaded += 1;
    }
    assert!(loaded > 100, "{loaded}");
    Ok(())
}

#[test]
fn a_whole_float_is_read_for_an_integer() -> ecs::Result<()> {
    let text = r#"{"format": 1.0, "types": {"components": {"Burning": {"version": 1.0}}},
        "entities": [{"id": "0v1", "components": {"Burning": 3.0, "Position": {"x": 2.0, "y": -0.0}, "Pack": {
            "items": {"rope": 2.0}, "slots": {"-3.0": "a"}, "grudges": {}, "wide": [1e+30, -9007199254740993.0]}}}],
        "allocator": {"tag": 0.0, "slots": 0.1e1}}"#;
    let (world, entity) = (load(text)?, id("0v1"));
    let pack = world.get_component::<Pack>(entity)?;
    assert_eq!(world.get_component::<Burning>(entity)?.0, 3);
    assert_eq!((&pack.items["rope"], pack.slots[&-3]), (&game::Loose::Count(2), 'a'));
    assert_eq!(pack.wide, (10_u128.pow(30), -9_007_199_254_740_993));
    assert!(world.get_component::<Position>(entity)?.y.is_sign_negative());
    for number in ["3.5", "3.0000000000000000001", "256.0", "-1.0", "1e-1", "1e50"] {
        assert_says(refusal(level(&format!(r#""Burning": {number}"#))), &["expected u8"]);
    }
    Ok(())
}

/// A `serde_json::Number` as the feature `arbitrary_precision` makes it write itself.
struct Digits(&'static str);

impl Serialize for Digits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut number = serializer.serialize_struct("$serde_json::private::Number", 1)?;
        number.serialize_field("$serde_json::private::Number", self.0)?;
        number.end()
    }
}

/// Run with `--features serde_json/arbitrary_precision` too: the results are the same.
#[test]
fn the_features_of_serde_json_change_no_save() -> ecs::Result<()> {
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    struct Settings(serde_json::Value);

    let mut world = EntityManager::new();
    let settings = Settings(serde_json::from_str(r#"{"z": [1, -2, 1.50, 1e2, -0], "a": null}"#).unwrap());
    world.spawn((settings, Beacon::Lit { reach: 0.5, signals: [].into() }))?;
    assert_says(json(&world), &[r#"{"a": null, "z": [1, -2, 1.5, 100.0, -0.0]}"#]);
    assert_eq!(world.checksum()?, 15_730_826_172_303_586_004);
    for format in FORMATS {
        assert_eq!(EntityManager::load(&saved(&world, format)[..])?.checksum()?, world.checksum()?);
    }
    Ok(())
}

#[test]
fn a_number_of_arbitrary_precision_is_hashed_as_a_plain_one_or_refused() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Amount {
        Plain(f64),
        #[serde(skip_deserializing)]
        Precise(Digits),
    }

    let checksum = |amount| {
        let mut world = EntityManager::new();
        world.spawn(amount)?;
        world.checksum()
    };
    assert_eq!(checksum(Amount::Precise(Digits("2.50")))?, checksum(Amount::Plain(2.5))?);
    for digits in ["0.10000000000000000001", "18446744073709551617", "1e999"] {
        assert_says(checksum(Amount::Precise(Digits(digits))).unwrap_err(), &[digits, "arbitrary_precision"]);
    }
    Ok(())
}

#[test]
fn the_fields_of_what_is_now_a_unit_struct_can_be_skipped() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    struct OldA {
        size: u8,
        tags: Vec<String>,
    }
    #[derive(Component, Serialize, Deserialize)]
    struct OldB(f32, Entity);
    #[derive(Component, Serialize, Deserialize)]
    struct OldC(u8);
    #[derive(Component, Serialize, Deserialize)]
    struct NowA;
    #[derive(Component)]
    struct NowB;
    #[derive(Component, Serialize, Deserialize)]
    struct NowC;

    let mut world = EntityManager::new();
    let entity = world.spawn((OldA { size: 1, tags: vec!["x".into()] }, OldB(0.5, Entity::DEAD), OldC(2)))?;
    for format in FORMATS {
        let (bytes, mut loader) =
            (edited(&saved(&world, format), b"Old", b"Now"), Loader::new().skip_unknown(true));
        assert_says(refusal(&bytes), &["`NowA`"]);
        let loaded = loader.load(&bytes[..])?;
        assert!(loaded.get_component::<NowA>(entity).is_ok() && loaded.get_component::<NowB>(entity).is_ok());
        assert_eq!(loader.skipped(), ["NowA.size", "NowA.tags", "NowB.0", "NowB.1", "NowC.0"]);
    }
    Ok(())
}
