//! Deltas that are damaged, hostile, or from another program.

use ecs::{Delta, Error, Mirror, Result};

use crate::common::{Dice, assert_mentions};
use crate::counting::cost;
use crate::game::*;
use crate::probe::{self, FIXTURES, client, resealed};

/// The offset of the body.
const BODY: usize = 29;

/// A delta with this body, from the state after the first fixture. That has a rock, a hero, a dog and a
/// cat, in the slots from 0.
fn crafted(body: &[u8]) -> Vec<u8> {
    resealed([&FIXTURES[1][..BODY], body, &[0; 8]].concat())
}

/// A body in which no entity comes or goes, with one section.
fn section(kind: u8, name: &str, version: u8, rest: &[u8]) -> Vec<u8> {
    [&[7, 0, 0, kind, name.len() as u8], name.as_bytes(), &[version], rest].concat()
}

#[track_caller]
fn assert_refused(body: &[u8], words: &[&str]) {
    let (mut world, mut mirror) = client(1);
    let bytes = crafted(body);
    let error = Delta::from_bytes(&bytes).and_then(|delta| mirror.apply(&mut world, &delta)).unwrap_err();
    assert_mentions(&error.to_string(), words);
    assert!(!probe::check(&bytes));
}

#[test]
fn every_cut_and_every_flipped_bit_is_noticed() {
    let bytes = FIXTURES[1];
    for at in 0..bytes.len() {
        assert_mentions(&Delta::from_bytes(&bytes[..at]).unwrap_err().to_string(), &["cut short"]);
        for bit in 0..8 {
            let mut damaged = bytes.to_vec();
            damaged[at] ^= 1 << bit;
            assert!(matches!(Delta::from_bytes(&damaged), Err(Error::Delta { .. })));
        }
    }
    let refusal = |bytes: &[u8]| Delta::from_bytes(bytes).unwrap_err().to_string();
    assert_eq!(refusal(b"{}"), "cannot use the delta: it does not begin as a delta does");
    assert_mentions(&refusal(b"\x89ECD\x02"), &["format 2", "reads format 1"]);
    assert_mentions(&refusal(&vec![0; Delta::MAX_BYTES + 1]), &["at most 268435456"]);
}

#[test]
fn a_malformed_body_is_refused_with_its_place() {
    assert_refused(&[], &["at byte 29", "expected a number"]);
    assert_refused(&[7, 0xff, 0xff, 0xff, 0xff, 0x0f], &["expected a number"]);
    assert_refused(&[7, 1, 0xff, 0xff, 0xff, 0xff, 0x0f, 0], &["the slot of an entity"]);
    assert_refused(&[7, 0, 1, 9, 0], &["the generation"]);
    assert_refused(&[7, 0, 0, 3], &["a kind of type"]);
    assert_refused(
        &section(0, "Burning", 1, &[1, 2, 1, 0xff, 0xff, 0xff, 0x7f]),
        &["`Burning`", "more bytes"],
    );
    assert_refused(&section(1, "Likes", 1, &[2, 2, 1, 0, 1, 0]), &["ascending order"]);
}

#[test]
fn a_delta_that_does_not_fit_its_base_is_refused() {
    assert_refused(&[7, 1, 9, 0], &["slot 9"]);
    assert_refused(&[7, 0, 1, 2, 5], &["entity 2v5@7", "a slot that has an entity"]);
    assert_refused(&[7, 1, 0, 0], &["entity 0v1@7", "one of its links"]);
    assert_refused(&section(0, "Burning", 1, &[1, 0, 0]), &["`Burning` of entity 0v1@7", "does not have"]);
    assert_refused(&section(0, "Burning", 1, &[1, 2, 3, 1, 2, 0]), &["a patch that fits"]);
    assert_refused(&section(1, "Likes", 1, &[1, 1, 2, 0]), &["`Likes` of entity 1v1@7", "does not have"]);
    assert_refused(
        &[&section(0, "Wall", 1, &[0])[..], &section(0, "Wall", 1, &[0])[3..]].concat(),
        &["twice"],
    );
}

#[test]
fn unknown_types_versions_and_values_are_refused() {
    assert_refused(&section(0, "Burnign", 1, &[0]), &["did you mean `Burning`"]);
    assert_refused(&section(1, "Hates", 1, &[0, 0]), &["relation", "`Hates`"]);
    assert_refused(&section(2, "Weather", 1, &[0]), &["resource", "`Weather`"]);
    assert_refused(&section(0, "Highlight", 1, &[0]), &["`no_save`"]);
    assert_refused(&section(0, "Life", 3, &[0]), &["the delta has version 3"]);
    assert_refused(&section(0, "Burning", 1, &[1, 2, 1, 1, 0xc0]), &["`Burning` of entity 2v1@7"]);
    assert_refused(&section(0, "Burning", 1, &[1, 2, 1, 2, 1, 1]), &["only one value"]);
    let deep = [b"\x81\xa5Steps\x91".repeat(2_000), vec![0xc0]].concat();
    assert_refused(&section(0, "Plan", 1, &[&[1, 3, 1, 0x81, 0x7d][..], &deep].concat()), &["levels deep"]);
}

#[test]
fn a_broken_rule_is_refused() {
    assert_refused(&section(0, "Position", 1, &[1, 1, 0]), &["`Position`", "1v1@7", "`Speed`"]);
    assert_refused(&section(0, "Wall", 1, &[1, 1, 1, 1, 0xc0]), &["`Wall` of entity 1v1@7", "`Speed`"]);
    assert_refused(&section(0, "Seat", 1, &[1, 0, 1, 1, 2]), &["`Seat` of entity 0v1@7", "unique"]);
    assert_refused(
        &section(0, "Seat", 1, &[2, 0, 1, 1, 50, 2, 1, 1, 50]),
        &["`Seat` of entity 3v1@7", "unique"],
    );
    assert_refused(&section(1, "ChildOf", 1, &[0, 1, 1, 2, 9, 1, 1, 0xc0]), &["`ChildOf`", "1v1@7", "2v1@7"]);
    assert_refused(&section(1, "Needs", 1, &[0, 1, 0, 0, 9, 1, 1, 0xc0]), &["`Needs`", "0v1@7"]);
    assert_refused(&section(1, "ChildOf", 1, &[0, 1, 2, 0, 9, 1, 1, 0xc0]), &["`single`"]);
}

#[test]
fn an_older_version_of_a_type_is_converted() -> Result<()> {
    let (mut world, mut mirror) = client(1);
    mirror
        .apply(&mut world, &Delta::from_bytes(&crafted(&section(0, "HitPoints", 1, &[1, 1, 1, 1, 40])))?)?;
    assert_eq!(world.query::<&Health>().single()?, &Health { now: 40, most: 100 });
    Ok(())
}

#[test]
fn a_flood_of_entities_stops_at_the_limit_and_a_far_slot_costs_nothing() -> Result<()> {
    let flood = crafted(&[&[7, 0, 0x80, 0x80, 0x10, 9, 1][..], &[0, 1].repeat((1 << 18) - 1)].concat());
    let (flood, (mut world, mirror)) = (Delta::from_bytes(&flood)?, client(1));
    let mut mirror: Mirror = mirror.max_bytes(100_000);
    let (_, growth) = cost(|| {
        assert_mentions(&mirror.apply(&mut world, &flood).unwrap_err().to_string(), &["`Mirror::max_bytes`"]);
        mirror
            .apply(&mut world, &Delta::from_bytes(&crafted(&[7, 0, 1, 0xf0, 0xff, 0xff, 0xff, 0x0f, 1]))?)
            .map(drop)
    });
    assert!(growth < 100_000 && mirror.len() == 5, "{growth}");
    Ok(())
}

#[test]
fn mutated_deltas_are_refused_or_leave_a_sound_manager() {
    let (mut dice, mut applied) = (Dice(1), 0);
    for case in 0..1_000 {
        let mut bytes = FIXTURES[case % 3].to_vec();
        for _ in 0..=dice.below(2) {
            let at = BODY + dice.below(bytes.len() - BODY - 8);
            match dice.below(5) {
                0 => bytes[at] = dice.below(256) as u8,
                1 => bytes.insert(at, dice.below(4) as u8),
                2 => _ = bytes.remove(at),
                _ => bytes[at] ^= 1 << dice.below(2),
            }
        }
        applied += usize::from(probe::check(&resealed(bytes)));
    }
    assert!((20..700).contains(&applied), "{applied}");
}
