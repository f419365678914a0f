//! `Single`, `narrow`, visits by id and by key, and what the derives add to queries.

mod derived;
mod narrow;
mod ordered;
mod single;

use ecs::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(track)]
struct Position(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Speed(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse, track)]
struct Burning(u32);

#[derive(Component, Clone)]
struct Player;

/// What the systems of a test saw.
#[derive(Resource, Clone, Default)]
struct Seen(Vec<u32>);

fn new_world() -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Seen::default());
    world
}

fn take_seen(world: &mut EntityManager) -> Vec<u32> {
    std::mem::take(&mut world.get_resource_mut::<Seen>().unwrap().0)
}

/// The positions that changed since the last call, in ascending order.
fn changed(world: &mut EntityManager) -> Vec<u32> {
    system!(
        fn watch(changed: Query<&Position, Changed<Position>>, mut seen: ResMut<Seen>) {
            seen.0 = changed.iter_sorted_by_key(|position| position.0).map(|position| position.0).collect();
        }
    );
    world.run(watch).unwrap();
    take_seen(world)
}
