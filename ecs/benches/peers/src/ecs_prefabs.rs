//! Instantiating a prefab, which is a disabled tree.

use ::ecs::prelude::*;

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload, fresh_case};

pub const ENTRIES: &[Entry] = &[(Kind::Prefab, "", instantiate)];

#[derive(Component, Clone)]
struct Aim(Entity);

/// Returns the root of the prefab too.
fn world_with_prefab() -> (EntityManager, Entity) {
    let mut world = EntityManager::new();
    let ids: [Entity; PARTS] = std::array::from_fn(|i| world.spawn(part(i)).unwrap());
    (1..PARTS).for_each(|i| _ = world.relate(ids[i], ChildOf, ids[parent_of_part(i)]).unwrap());
    world.add_component(ids[PARTS - 1], Aim(ids[0])).unwrap();
    world.disable(ids[0]).unwrap();
    (world, ids[0])
}

/// Queries skip the prefab, so an id that still points into it fails here.
fn sum_parts(world: &EntityManager) -> u64 {
    let positions = world.query::<&Position>();
    let at = |id| *positions.get(id).unwrap();
    let parts = world.query::<(Entity, (&Position, &Velocity, &Rotation), Option<&Aim>)>();
    let hashes = parts.iter().map(|(id, part, aim)| {
        hash_part(part, world.target::<ChildOf>(id).map(at), aim.map(|aim| at(aim.0)))
    });
    hashes.sum()
}

fn instantiate(&Workload { n, .. }: &Workload) -> Case {
    fresh_case(
        world_with_prefab,
        move |(world, prefab)| (0..n).for_each(|_| _ = world.clone_tree(*prefab).unwrap()),
        |(world, _)| sum_parts(world),
    )
}
