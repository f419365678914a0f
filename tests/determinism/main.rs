//! Digests, differences, the check of an app's steps, rewinding, and snapshots that skip what is equal.

mod check;
#[path = "../common/mod.rs"]
mod common;
mod diff;
mod digest;
mod portable;
mod rewind;
mod skipping;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(sparse)]
struct Burning(u8);

#[derive(Component)]
struct Enemy;

#[derive(Relation, Clone, Serialize, Deserialize)]
struct Owes(u32);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Score(usize);

const ORIGIN: Position = Position { x: 0.0, y: 0.0 };

/// Three entities, with something of each kind.
fn scene() -> ecs::Result<(EntityManager, [Entity; 3])> {
    let mut world = EntityManager::new();
    let hero = world.spawn((Name::new("hero"), Position { x: 1.5, y: -2.0 }, Health(10)))?;
    let orc = world.spawn((ORIGIN, Health(4), Enemy, Burning(2)))?;
    let troll = world.spawn((ORIGIN, Health(4), Enemy, Burning(2)))?;
    world.relate(orc, Owes(5), hero)?;
    world.relate(troll, Owes(5), hero)?;
    world.insert_resource(Score(3));
    Ok((world, [hero, orc, troll]))
}

/// An equal manager that shares no version with `world`, and so no remembered hash.
fn reloaded(world: &EntityManager) -> ecs::Result<EntityManager> {
    let mut bytes = Vec::new();
    world.save(&mut bytes, ecs::Format::Binary)?;
    EntityManager::load(&bytes[..])
}
