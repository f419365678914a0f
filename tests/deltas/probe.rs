//! What must hold of reading and applying a delta, whatever its bytes. The fuzz target uses this too.

use ecs::prelude::*;
use ecs::{Delta, Error, Mirror};

use crate::game;

/// The first is from the empty state, and the others are from the state that the first leads to.
pub const FIXTURES: [&[u8]; 3] = [
    include_bytes!("../fixtures/deltas/format-1-first.bin"),
    include_bytes!("../fixtures/deltas/format-1-second.bin"),
    include_bytes!("../fixtures/deltas/format-1-third.bin"),
];

/// Makes the integrity check hold, so that a change gets past it.
pub fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some((hashed, hash)) = bytes.split_last_chunk_mut() {
        *hash = xxhash_rust::xxh3::xxh3_64(hashed).to_le_bytes();
    }
    bytes
}

/// A client with an entity of its own, after the first `count` fixtures.
pub fn client(count: usize) -> (EntityManager, Mirror) {
    let (mut world, mut mirror) = (game::empty(0), Mirror::new().max_bytes(1 << 20));
    world.spawn(game::Seat(99)).unwrap();
    for bytes in &FIXTURES[..count] {
        assert!(mirror.apply(&mut world, &Delta::from_bytes(bytes).unwrap()).unwrap());
    }
    (world, mirror)
}

/// A delta is refused and changes nothing, or leaves a sound manager. Either way the mirror can go on.
/// Returns whether it was applied.
pub fn check(bytes: &[u8]) -> bool {
    let delta = match Delta::from_bytes(bytes) {
        Ok(delta) => delta,
        Err(error) => {
            assert!(matches!(error, Error::Delta { .. }), "{error}");
            return false;
        }
    };
    assert_eq!(delta.to_bytes(), bytes);
    let (mut world, mut mirror) = client(1 + bytes.len() % 2);
    let before = (world.checksum().unwrap(), mirror.latest(), Vec::from_iter(mirror.iter()));
    let applied = mirror.apply(&mut world, &delta.numbered(100));
    if let Err(error) = &applied {
        assert!(matches!(error, Error::Delta { .. } | Error::UnknownBase { .. }), "{error}");
        assert_eq!((world.checksum().unwrap(), mirror.latest(), Vec::from_iter(mirror.iter())), before);
    }
    assert_eq!((world.check_invariants(), world.len()), (Ok(()), mirror.len() + 1));

    let settled = world.checksum().unwrap();
    mirror.repair(&mut world).unwrap();
    assert_eq!(world.checksum().unwrap(), settled, "the manager is as the mirror thinks");
    match mirror.apply(&mut world, &Delta::from_bytes(FIXTURES[2]).unwrap().numbered(101)) {
        // The delta may have given its own state the id of that base.
        Err(error) => assert!(applied.is_ok() && matches!(error, Error::Delta { .. }), "{error}"),
        Ok(is_applied) => assert!(is_applied),
    }
    mirror.clear(&mut world).unwrap();
    assert_eq!((world.check_invariants(), world.len()), (Ok(()), 1));
    applied.is_ok()
}
