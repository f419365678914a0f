//! `digest` beside `checksum`.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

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
            compare(&format!("digest_{scene}_{name}"), &mut world, change)?;
        }
    }
    of_one("pair", |at| Pair(at, -at), |pair| pair.0 += 1.0)?;
    of_one("matrix", |at| Matrix([at; 16]), |matrix| matrix.0[0] += 1.0)
}

/// A checksum writes no names for these, and so is at its fastest.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Pair(f32, f32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Matrix([f32; 16]);

fn of_one<T: Component>(name: &str, new: fn(f32) -> T, write: fn(&mut T)) -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..scene::ENTITIES).map(|number| new(number as f32)))?;
    compare(&format!("digest_{name}_all_written"), &mut world, |world| {
        world.query_mut::<&mut T>().map(|query| query.for_each(write))
    })
}

fn compare(
    name: &str,
    world: &mut EntityManager,
    change: impl Fn(&mut EntityManager) -> ecs::Result<()>,
) -> ecs::Result<()> {
    let before = world.digest()?;
    change(world)?;
    assert_ne!(world.digest()?, before);
    let prepare = |world: &mut EntityManager| change(world).unwrap();
    let digest = best(world, prepare, |world| world.digest().unwrap().value());
    row_beside(name, digest, "checksum", best(world, prepare, |world| world.checksum().unwrap()));
    Ok(())
}
