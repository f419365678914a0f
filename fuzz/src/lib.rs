//! What must hold of a load or a merge, whatever the input.

#[path = "../../tests/saves/game.rs"]
mod game;
#[expect(dead_code, reason = "only its types are needed")]
#[path = "../../tests/saves/terrain.rs"]
mod terrain;

use ecs::{EntityManager, Error, Format, Loader};

/// That of the fixtures.
const TAG: u8 = 7;

/// Makes the integrity check of a binary save hold, so that mutations get past it.
pub fn sealed(input: &[u8]) -> Vec<u8> {
    let mut bytes = input.to_vec();
    if let Some((hashed, hash)) = bytes.split_last_chunk_mut()
        && hashed.starts_with(b"\x89ECS")
    {
        *hash = xxhash_rust::xxh3::xxh3_64(hashed).to_le_bytes();
    }
    bytes
}

/// A small gap keeps each run quick. The length picks the mode, so that a save is a valid input.
fn loader(input: &[u8]) -> Loader {
    Loader::new().max_id_gap(4096).skip_unknown(input.len().is_multiple_of(2))
}

/// Whatever is accepted is a sound manager, whose own save loads as an equal one.
pub fn check_load(input: &[u8]) {
    let mut world = game::empty(TAG);
    let mut result = loader(input).load_from(&mut world, input);
    if let Err(Error::WrongManager { found, .. }) = result {
        world = game::empty(found);
        result = loader(input).load_from(&mut world, input);
    }
    match result {
        Ok(()) => check_sound(world),
        Err(error) => assert!(error.to_string().starts_with("cannot load") && world.is_empty(), "{error}"),
    }
}

/// A merge adds exactly the entities that it reports, or changes nothing.
pub fn check_merge(input: &[u8]) {
    let mut world = game::world(TAG).unwrap();
    // Of the fixtures' two unique values, this leaves one taken for some inputs, and none for others.
    let seated: Vec<_> = world.get_all_entities_possessing_component::<game::Seat>().collect();
    for &entity in &seated[usize::from(input.len().is_multiple_of(5))..] {
        world.remove_component::<game::Seat>(entity).unwrap();
    }
    let (len, checksum) = (world.len(), world.checksum().unwrap());
    match loader(input).merge(&mut world, input) {
        Ok(ids) => {
            assert_eq!(world.len(), len + ids.len());
            assert!(ids.entities().iter().all(|&entity| world.is_alive(entity)));
            check_sound(world);
        }
        Err(_) => assert_eq!((world.checksum().unwrap(), world.check_invariants()), (checksum, Ok(()))),
    }
}

fn check_sound(mut world: EntityManager) {
    world.check_invariants().unwrap();
    for format in [Format::Binary, Format::Json] {
        let (mut bytes, mut again) = (Vec::new(), game::empty(world.tag()));
        world.save(&mut bytes, format).unwrap();
        again.load_from(&bytes[..]).unwrap();
        assert_eq!(again.checksum().unwrap(), world.checksum().unwrap());
    }
    world.create_entity().unwrap();
    world.clear().unwrap();
    world.check_invariants().unwrap();
}
