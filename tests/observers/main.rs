//! Observers: of events, of components and of links, and how they live with rollback and saves.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/counting.rs"]
mod counting;

mod changes;
mod lifetime;
mod triggers;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Armour(u32);

#[derive(Event, Clone, Debug)]
#[event(bubbles = ChildOf)]
struct Damage(u32);

#[derive(Event, Clone)]
struct Ping;

fn health(world: &EntityManager, entity: Entity) -> u32 {
    world.get_component::<Health>(entity).unwrap().0
}
