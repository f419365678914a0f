#![allow(unused)]

use ecs::prelude::*;

#[derive(Component, Default)]
struct Health(u32);

#[derive(Component)]
struct Mesh(u32);

#[derive(Component, Default)]
#[component(transient)]
struct Hovered;

struct Plain;

#[derive(Component, Clone, PartialEq, Eq)]
//~
#[component(index)]
struct NoHash(u8);

#[derive(Component, Clone, PartialEq, Eq)]
//~
#[component(index(ordered))]
struct NoOrder(u8);

#[derive(Component)]
//~
#[component(index)]
struct Nothing(u8);

#[derive(Component)]
//~
#[component(requires(Mesh))]
struct Model;

#[derive(Component)]
//~
#[component(excludes(Plain))]
struct Fancy;

#[derive(Component)]
//~
#[component(requires(Health), excludes(Health))]
struct Undead;

#[derive(Component, Default)]
#[component(requires(Health))]
struct Alive;

#[derive(Component)]
//~
#[component(requires(Alive), excludes(Health))]
struct Zombie;

#[derive(Component)]
//~
#[component(requires(Hovered))]
struct Button;

#[derive(Component)]
//~
#[component(transient, excludes(Health))]
struct Cursor;

trait Talk {}

#[derive(Component)]
//~
#[component(implements(Talk))]
struct Mute;

fn greet(_: &Health) {}

#[derive(Component)]
//~
#[component(on_add = greet)]
struct Guest;

fn main() {}
