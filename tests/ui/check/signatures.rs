#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

system!(
    //~
    async fn download(health: &Health) {}
    //~
    unsafe fn poke(health: &Health) {}
    //~
    const fn constant() {}
    //~
    fn method(&self, health: &Health) {}
    //~
    fn opaque(health: &impl Component) {}
    //~
    fn total(health: &Health) -> u32 { health.0 }
    //~
    fn checked(health: &Health) -> ecs::Result<u32> { Ok(health.0) }
    //~
    fn odd_error(health: &Health) -> Result<(), u32> { Err(health.0) }
    //~
    struct Misplaced;
    //~
    fn declared(health: &Health);
    fn wide(
        _: Entity, _: Entity, _: Entity, _: Entity, _: Entity, _: Entity, _: Entity, _: Entity,
        _: Entity, _: Entity, _: Entity, _: Entity, _: Entity, _: Entity, _: Entity, _: Entity,
        //~
        health: &Health,
    ) {}
);

fn main() {
    // None of these is a second error.
    Schedule::new().add_system((download, poke, constant, method, opaque, total, checked, declared, wide));
    let _ = Misplaced;
}
