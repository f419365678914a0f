//! Saves that are damaged, invalid, past a limit, or typed by hand.

use std::io::Read;

use ecs::prelude::*;
use ecs::{Error, Format, Loader};
use serde::{Deserialize, Serialize};

use crate::game::{self, *};
use crate::{FORMATS, assert_says, edited, id, json, level, load, refusal, reseal, saved};

/// Both a load and a merge refuse it in these words, and leave the manager as it was.
#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, parts: &[&str]) {
    let mut world = game::empty(0);
    world.spawn(Name::new("kept")).unwrap();
    let before = world.checksum().unwrap();
    assert_says(world.load_from(bytes.as_ref()).unwrap_err(), parts);
    assert_says(world.merge(bytes.as_ref()).unwrap_err(), parts);
    assert_eq!(world.checksum().unwrap(), before);
}

fn entities(ids_and_components: &[(&str, &str)], rest: &str) -> String {
    let lines =
        ids_and_components.iter().map(|(id, own)| format!(r#"{{"id": "{id}", "components": {{{own}}}}}"#));
    format!("{{\"entities\": [\n{}\n]{rest}}}", lines.collect::<Vec<_>>().join(",\n"))
}

fn linked(relation: &str, links: &[[u8; 2]]) -> String {
    let links = links.iter().map(|[from, to]| format!(r#"{{"from": "{from}v1", "to": "{to}v1"}}"#));
    let rest = format!(r#", "relations": {{"{relation}": [{}]}}"#, links.collect::<Vec<_>>().join(", "));
    entities(&[("0v1", ""), ("1v1", ""), ("2v1", ""), ("3v1", "")], &rest)
}

#[test]
fn ids_must_be_distinct_possible_and_of_one_manager() {
    assert_refused(entities(&[("5v1", ""), ("5v1", "")], ""), &["line 3", "entity 5v1", "two entities"]);
    assert_refused(entities(&[("5v1", ""), ("5v2", "")], ""), &["entity 5v2", "slot 5"]);
    assert_refused(entities(&[("0v1", ""), ("1v1@2", "")], ""), &["entity 1v1@2", "tag"]);
    assert_refused(entities(&[("0v2000000", "")], ""), &["generation"]);
    assert_refused(entities(&[("rock", "")], ""), &["line 2, column 8", "\"rock\" is not an entity id"]);
    assert_refused(entities(&[("0v1", "")], r#", "allocator": {"free": ["0v2"]}"#), &["entity 0v2", "free"]);
    assert_refused(entities(&[], r#", "allocator": {"free": ["1v2", "1v2"]}"#), &["entity 1v2", "free"]);
}

#[test]
fn the_rules_of_components_hold() {
    let seats = entities(&[("0v1", r#""Seat": 1"#), ("1v1", r#""Seat": 1"#)], "");
    assert_refused(seats, &["line 3", "`Seat` of entity 1v1", "unique"]);
    assert_refused(level(r#""Wall": null, "Speed": 1"#), &["entity 0v1", "`Speed` and `Wall`"]);
}

#[test]
fn the_rules_of_relations_hold() -> ecs::Result<()> {
    assert_refused(linked("Needs", &[[0, 1], [1, 2], [2, 3], [3, 1]]), &["`Needs` is acyclic", "3v1 to 1v1"]);
    assert_refused(linked("ChildOf", &[[2, 2]]), &["`ChildOf` is acyclic", "2v1 to 2v1"]);
    assert_refused(linked("ChildOf", &[[0, 1], [0, 2]]), &["`ChildOf` of entity 0v1", "single"]);
    assert_refused(linked("Needs", &[[0, 1], [0, 1]]), &["`Needs` of entity 0v1", "already"]);
    assert_refused(linked("Needs", &[[0, 9]]), &["9v1", "not in the save"]);
    assert_refused(linked("Likes", &[[0, 1]]), &["`Likes` of entity 0v1", "`value` is missing"]);
    let diamond = load(linked("Needs", &[[0, 1], [0, 2], [1, 3], [2, 3]]))?;
    assert_eq!(diamond.ancestors::<Needs>(id("0v1")).count(), 3);
    Ok(())
}

#[test]
fn the_order_of_a_sparse_set_must_list_its_entities() {
    let text = entities(&[("0v1", r#""Burning": 1"#), ("1v1", "")], r#", "order": {"Burning": ["1v1"]}"#);
    assert_says(refusal(text), &["line 4", "`Burning`", "order"]);
}

#[test]
fn entities_without_ids_get_new_ones_and_gaps_are_never_handed_out() -> ecs::Result<()> {
    let mut world = load(r#"{"entities": [{"components": {}}, {"id": "3v1", "components": {}}]}"#)?;
    world.create_entity()?;
    assert!(world.entities().eq(["4v1", "3v1", "5v1"].map(id)));
    Ok(())
}

#[test]
fn a_huge_id_in_a_small_file_is_refused_until_the_limit_is_raised() -> ecs::Result<()> {
    assert_refused(entities(&[("4000000000v1", "")], ""), &["entity 4000000000v1", "max_id_gap"]);
    assert_refused(entities(&[], r#", "allocator": {"slots": 18446744073709551615}"#), &["max_id_gap"]);
    let text = entities(&[("1100000v1", "")], "");
    assert!(Loader::new().max_id_gap(1_099_999).load(text.as_bytes()).is_err());
    assert!(Loader::new().max_id_gap(1_100_000).load(text.as_bytes())?.is_alive(id("1100000v1")));
    Ok(())
}

#[test]
fn no_limit_lets_a_save_have_more_slots_than_there_are_ids() {
    let text = entities(&[("0v1", "")], r#", "allocator": {"slots": 18446744073709551615}"#);
    assert!(Loader::new().max_id_gap(usize::MAX).load(text.as_bytes()).is_err());
}

#[derive(Component, Serialize, Deserialize)]
struct Endless(Option<Box<Endless>>);

#[derive(Component, Serialize, Deserialize)]
struct Anything(serde_json::Value);

#[test]
fn deep_nesting_is_refused_until_the_limit_is_raised() -> ecs::Result<()> {
    let nested = |name, depth| level(&format!(r#""{name}": {}{}"#, "[".repeat(depth), "]".repeat(depth)));
    assert_refused(nested("Anything", 100_000), &["`Anything` of entity 0v1", "max_depth"]);
    assert_refused("[".repeat(100_000), &["expected an object"]);
    assert_refused(level(r#""Endless": 1"#), &["max_depth"]);
    assert_eq!(Loader::new().skip_unknown(true).load(nested("Unheard", 100_000).as_bytes())?.len(), 1);
    assert_eq!(Loader::new().max_depth(151).load(nested("Anything", 150).as_bytes())?.len(), 1);
    Ok(())
}

#[test]
fn deep_nesting_and_false_lengths_are_refused_in_binary() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn(Anything("x".repeat(100_000).into()))?;
    let bytes = saved(&world, Format::Binary);
    let start = bytes.windows(5).position(|header| header == [0xdb, 0, 1, 0x86, 0xa0]).unwrap();
    let with = |value: &[u8]| {
        let mut bytes = bytes.clone();
        bytes[start..start + value.len()].copy_from_slice(value);
        reseal(bytes)
    };
    assert_refused(with(&[0x91; 100_000]), &["at byte ", "`Anything` of entity 0v1", "max_depth"]);
    for marker in [0xc6, 0xdb, 0xdd, 0xdf] {
        assert_refused(with(&[marker, 0xff, 0xff, 0xff, 0xff]), &["`Anything` of entity 0v1"]);
    }
    assert_refused(with(&[0xc0]), &["`Anything`", "malformed"]);
    Ok(())
}

#[test]
fn a_reader_without_end_is_cut_off() -> ecs::Result<()> {
    let text = level("");
    let mut loader = Loader::new().max_bytes(text.len() as u64);
    assert_says(loader.load(text.as_bytes().chain(std::io::repeat(b' '))).unwrap_err(), &["max_bytes"]);
    loader.load(text.as_bytes()).map(drop)
}

#[test]
fn a_save_cut_short_at_any_byte_is_refused() -> ecs::Result<()> {
    for format in FORMATS {
        let bytes = saved(&game::world(0)?, format);
        // JSON ends in a line break that it does not need.
        for len in 0..bytes.len() - usize::from(format == Format::Json) {
            assert_refused(&bytes[..len], &["cannot load"]);
        }
        assert_refused(&bytes[..bytes.len() / 2], &["cut short"]);
    }
    Ok(())
}

#[test]
fn any_flipped_bit_in_a_binary_save_is_refused() -> ecs::Result<()> {
    let bytes = saved(&game::world(0)?, Format::Binary);
    for at in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        assert_refused(damaged, if at < 12 { &["cannot load"] } else { &["damaged"] });
    }
    Ok(())
}

#[test]
fn a_forged_binary_save_loads_as_a_sound_manager_or_not_at_all() -> ecs::Result<()> {
    let (bytes, mut loaded) = (saved(&game::world(0)?, Format::Binary), 0);
    for (at, flip) in (12..bytes.len() - 8).flat_map(|at| [(at, 1), (at, 0x84)]) {
        let mut forged = bytes.clone();
        forged[at] ^= flip;
        if let Ok(world) = load(reseal(forged)) {
            assert_eq!(world.check_invariants(), Ok(()), "byte {at}");
            loaded += 1;
        }
    }
    assert!(loaded > 100);
    Ok(())
}

#[test]
fn a_newer_format_is_refused_as_that() {
    assert_refused(r#"{"zones": 1, "entities": 2, "types": 3, "format": 3}"#, &["format 3, newer"]);
    let bytes = saved(&EntityManager::new(), Format::Binary);
    assert_refused(edited(&bytes, b"\x1a\n\x01", b"\x1a\n\x02"), &["format 2, newer"]);
}

#[test]
fn json_as_editors_save_it_gives_the_same_manager() -> ecs::Result<()> {
    let text = json(&game::world(0)?);
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for variant in [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").replace("  ", "\t").into(),
        text.replace("-2.0", "-2").replace("\"Position\"", "\"\\u0050osition\"").into(),
        text.replace("\"Wall\": null", "\"Wall\": {}").into(),
        utf16(&text, u16::to_le_bytes),
        utf16(&text, u16::to_be_bytes),
        utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
    ] {
        assert_eq!(json(&load(variant)?), text);
    }
    Ok(())
}

#[test]
fn json_with_its_keys_reordered_gives_the_same_manager() -> ecs::Result<()> {
    let mut world = game::world(0)?;
    // A `Value` cannot hold its 128-bit numbers.
    world.remove_component::<Pack>(id("4v1"))?;
    let sorted: serde_json::Value = serde_json::from_str(&json(&world)).unwrap();
    assert_eq!(json(&load(format!("{sorted:#}"))?), json(&world));
    Ok(())
}

#[test]
fn an_error_gives_the_place_the_entity_and_the_component() {
    let error = refusal(
        "{\"entities\": [\n {\"components\": {\"Name\": \"é\", \"Position\": {\n  \"x\": true}},\n \"id\": \"7v2\"}]}",
    );
    assert_eq!((error.entity(), error.component()), (Some(id("7v2")), Some("Position")));
    assert_eq!(
        error.to_string(),
        "at line 3, column 11: `Position` of entity 7v2: invalid type: boolean `true`, expected f32"
    );
}

#[test]
fn a_slip_of_the_hand_is_named() {
    let pack = |rest| format!(r#""Pack": {{"slots": {{}}, "grudges": {{}}, "wide": [0, 0], {rest}}}"#);
    for (components, cause) in [
        (r#""Positon": {}"#, "did you mean `Position`?"),
        (r#""Position": {"x": 1, "y": 2, "z": 3}"#, "unknown field `z`"),
        (&pack(r#""items": {}, "ntoe": "optional""#), "unknown field `ntoe`; did you mean `note`?"),
        (r#""Plan": {"Guard": {"post": "0v1", "turn": 1}}"#, "did you mean `turns`?"),
        (r#""Wall": {"height": 2}"#, "unknown field `height`"),
        (r#""Wall": false"#, "no fields"),
        (r#""Position": {"x": 1}"#, "missing field `y`"),
        (r#""Position": {"x": 1, "x": 1, "y": 2}"#, "duplicate field `x`"),
        (&pack(r#""items": {"a": 1, "\u0061": 2}"#), "the key \"a\" is given twice"),
        (r#""Seat": 1, "Seat": 2"#, "`Seat` of entity 0v1: it is given twice"),
        (r#""Seat": 1, "saves::game::Seat": 2"#, "given twice"),
        (r#""Seat": 1,"#, "trailing comma"),
        (r#""Position": {"x": 1, "y": 2, }"#, "trailing comma"),
        (r#""Seat": 1 // one"#, "no comments"),
        (r#""Position": {/* far */ "x": 1, "y": 2}"#, "no comments"),
        (r#""Name": 'rock'"#, "double quotes"),
        (r#"“Name”: "rock""#, "double quotes"),
        (r#""Speed": NaN"#, "no NaN"),
        (r#""Position": {"x": 1e39, "y": 0}"#, "out of range"),
        (r#""Burning": 256"#, "expected u8"),
        (r#""Follows": 3"#, "12v1"),
    ] {
        assert_refused(level(components), &["at line 1, column ", cause]);
    }
    for (text, cause) in [
        (&br#"{"entites": []}"#[..], "did you mean `entities`?"),
        (br#"{"entities": [], "entities": []}"#, "`entities` is given twice"),
        (br#"{"format": 1}"#, "`entities` is missing"),
        (br#"{"entities": [{"id": "0v1"}]}"#, "`components` is missing"),
        (br#"{"entities": [{"components": {}},]}"#, "trailing comma"),
        (br#"{"entities": []} {}"#, "the end of the text"),
        (b"// level 1\n{}", "no comments"),
        (
            b"{\"entities\": [{\"components\": {\"Name\": \"caf\xe9\"}}]}",
            "column 43: the text is not valid UTF-8",
        ),
        (b"\x1f\x8b\x08\0", "not a save"),
        (b" \n", "empty"),
    ] {
        assert_refused(text, &[cause]);
    }
}

#[test]
fn an_error_of_the_reader_is_passed_on() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::ErrorKind::TimedOut.into())
        }
    }
    let error = EntityManager::load(Broken).unwrap_err();
    assert!(matches!(error, Error::Load { .. }));
    assert_eq!(error.downcast_ref::<std::io::Error>().unwrap().kind(), std::io::ErrorKind::TimedOut);
}

#[test]
fn a_relation_among_the_components_is_told_where_it_goes() {
    let error =
        EntityManager::load(&br#"{"entities": [{"components": {"ChildOf": "0v1"}}]}"#[..]).unwrap_err();
    assert!(error.to_string().ends_with("it is a relation, so it goes under `relations`"), "{error}");
}
