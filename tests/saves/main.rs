//! Saving, loading, merging and checksums.

mod absent_ids;
mod bad_input;
mod built_in_paths;
mod by_name;
mod files;
mod fixtures;
mod format_2;
mod game;
mod instance_names;
mod limits;
mod merging;
mod parts;
mod refactoring;
mod round_trip;
mod terrain;
mod values;

use ecs::prelude::*;
use ecs::{Error, Format, SaveError};

const FORMATS: [Format; 2] = [Format::Json, Format::Binary];

fn saved(world: &EntityManager, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.save(&mut bytes, format).unwrap();
    bytes
}

fn json(world: &EntityManager) -> String {
    String::from_utf8(saved(world, Format::Json)).unwrap()
}

/// Loads into a manager that knows the game's generic type.
fn load(bytes: impl AsRef<[u8]>) -> ecs::Result<EntityManager> {
    let mut world = game::empty(0);
    world.load_from(bytes.as_ref()).map(|()| world)
}

/// A level of one entity, `0v1`, with these components.
fn level(components: &str) -> String {
    format!(r#"{{"entities": [{{"id": "0v1", "components": {{{components}}}}}]}}"#)
}

fn id(text: &str) -> Entity {
    text.parse().unwrap()
}

#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> Box<SaveError> {
    match load(bytes) {
        Err(Error::Load { error, .. }) => error,
        other => panic!("expected a load error, got {other:?}"),
    }
}

#[track_caller]
fn assert_says(error: impl std::fmt::Display, parts: &[&str]) {
    let text = error.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

/// Makes the integrity check of an edited binary save hold again.
fn reseal(mut bytes: Vec<u8>) -> Vec<u8> {
    let (hashed, hash) = bytes.split_last_chunk_mut().unwrap();
    *hash = xxhash_rust::xxh3::xxh3_64(hashed).to_le_bytes();
    bytes
}

/// The same save, as a program would have written it that had another name, path or field of the
/// same length.
#[track_caller]
fn edited(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut edited = bytes.to_vec();
    for at in (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old)) {
        edited[at..at + old.len()].copy_from_slice(new);
    }
    assert_ne!(edited, bytes);
    if bytes[0] == b'{' { edited } else { reseal(edited) }
}
