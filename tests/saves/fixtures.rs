//! Files of format 1 load for good. They are never regenerated: a change that fails here would
//! break people's saves.

use ecs::prelude::*;

use crate::game::{self, *};
use crate::{id, json, load};

const JSON: &[u8] = include_bytes!("../fixtures/format-1.json");
const BINARY: &[u8] = include_bytes!("../fixtures/format-1.bin");
const LEVEL: &[u8] = include_bytes!("../fixtures/format-1-level.json");

#[test]
fn both_files_hold_the_manager_that_they_were_saved_from() -> ecs::Result<()> {
    let (original, [dog, hero]) = (game::world(7)?, ["2v2@7", "4v1@7"].map(id));
    for bytes in [JSON, BINARY] {
        let mut world = game::empty(7);
        world.load_from(bytes)?;
        assert_eq!(json(&world), json(&original));
        assert_eq!(world.get_component::<Pack>(hero)?, original.get_component::<Pack>(hero)?);
        assert_eq!(world.get_component::<Plan>(hero)?, original.get_component::<Plan>(hero)?);
        assert_eq!(world.get_resource::<Turn>()?, &Turn { number: u64::MAX, player: hero });
        assert_eq!(world.get_relation::<Likes>(hero, dog)?, &Likes(-2.0));
        assert_eq!(world.create_entity()?, id("0v2@7"));
    }
    Ok(())
}

#[test]
fn the_checksum_is_the_same_in_every_process() -> ecs::Result<()> {
    assert_eq!(game::world(7)?.checksum()?, 19_596_335_483_105_614);
    Ok(())
}

#[test]
fn the_level_written_by_hand_loads() -> ecs::Result<()> {
    let world = load(LEVEL)?;
    let [gate, guard, moth] = ["10v1", "11v1", "12v1"].map(id);
    assert_eq!(world.get_component::<Position>(gate)?, &Position { x: 4.0, y: 0.5 });
    assert_eq!(world.get_component::<Health>(guard)?, &Health { now: 40, most: 100 });
    assert_eq!(world.get_component::<Plan>(guard)?, &Plan::Guard { post: gate, turns: None });
    assert_eq!(world.target::<ChildOf>(guard), Some(gate));
    assert_eq!(world.get_component::<Position>(moth)?, &Position::default());
    Ok(())
}
