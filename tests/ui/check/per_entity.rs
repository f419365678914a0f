#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
#[component(track)]
struct Health(u32);

#[derive(Component)]
struct Asleep;

#[derive(Event)]
struct Hit;

system!(
    //~
    fn damage(health: &mut Health, hits: EventReader<Hit>) {}
    //~
    fn mourn(gone: Removed<Health>, entity: Entity) {}
    //~
    fn everyone(health: Option<&Health>, asleep: Has<Asleep>) {}
    //~
    fn awake(_: Without<Asleep>) {}
);

fn main() {}
