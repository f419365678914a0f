//! `digest` beside `checksum`.

use ecs::prelude::*;

use crate::harness::{best, row_beside};
use crate::scene::{self, Awake};

type Change = fn(&mut EntityManager) -> ecs::Result<()>;

/// Writes every column, and moves a row in each table, so that no hash is known.
fn write_and_move(world: &mut EntityManager) -> ecs::Result<()> {
    let entity = world.query::<Entity>().filter::<With<Awake>>().iter().next().expect("one is awake");
    world.remove_component::<Awake>(entity)?;
    world.add_component(entity, Awake)?;
    scene::write::<()>(world)
}

pub fn run() -> ecs::Result<()> {
    let changes: [(&str, Change); 3] = [
        ("all_written", scene::write::<()>),
        ("all_moved", write_and_move),
        ("1%_written", scene::write::<With<Awake>>),
    ];
    for (scene, mut world) in [("plain", scene::plain()?), ("mixed", scene::mixed()?)] {
        for (name, change) in changes {
            let before = world.digest()?;
            change(&mut world)?;
            assert_ne!(world.digest()?, before);
            let prepare = |world: &mut EntityManager| change(world).unwrap();
            let digest = best(&mut world, prepare, |world| world.digest().unwrap().value());
            let checksum = best(&mut world, prepare, |world| world.checksum().unwrap());
            row_beside(&format!("digest_{scene}_{name}"), digest, "checksum", checksum);
        }
    }
    Ok(())
}
