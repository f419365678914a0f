#![allow(unused)]

use ecs::prelude::*;

#[derive(Component, Default)]
struct Health(u32);

#[derive(Component)]
#[component(requires(Health), excludes(Ghost))]
struct Player;

#[derive(Component)]
struct Ghost;

#[derive(Component)]
struct Wrapper<T>(T);

system!(
    //~
    fn heal(health: &mut Health, _: Without<Health>) {}
    //~
    fn count(ghosts: Query<Entity, (With<Ghost>, Without<Ghost>)>) {}
    //~
    fn haunt(both: Query<Entity, (With<Player>, With<Ghost>)>) {}
    //~
    fn bury(_: Without<Health>, player: &Player) {}
    //~
    fn either(all: Query<&Player, Or<(With<Ghost>, Without<Health>)>>) {}
    //~
    fn beside_a_generic(bytes: Query<&Wrapper<u8>>, none: Query<&Ghost, Without<Ghost>>) {}
);

fn main() {}
