//! Relations as query terms.

mod links;
mod terms;
mod top_down;

use std::sync::{Arc, Mutex};

use ecs::app::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Offset(i64);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(track)]
struct Global(i64);

#[derive(Component, Clone, Debug)]
struct Marked;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
struct Team(u8);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(single, track)]
struct Hunts(u32);

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(track)]
struct Likes(u32);

/// Runs a per-entity closure once, and returns what it gave for each entity, in order.
macro_rules! collect {
    ($world:expr, $(#[$attribute:meta])* |$($name:ident: $ty:ty),*| $value:expr) => {{
        let seen = $crate::Seen::default();
        let shared = seen.clone();
        $world.run(system!($(#[$attribute])* move |$($name: $ty),*| shared.lock().unwrap().push($value))).unwrap();
        $crate::take(&seen)
    }};
}
use collect;

type Seen<T> = Arc<Mutex<Vec<T>>>;

fn take<T>(seen: &Seen<T>) -> Vec<T> {
    std::mem::take(&mut *seen.lock().unwrap())
}

fn offsets<const N: usize>(world: &mut EntityManager, values: [i64; N]) -> [Entity; N] {
    values.map(|value| world.spawn((Offset(value), Global(0))).unwrap())
}

fn global(world: &EntityManager, entity: Entity) -> i64 {
    world.get_component::<Global>(entity).unwrap().0
}
