#![allow(unused)]

use std::rc::Rc;

use ecs::prelude::*;

#[derive(Component)]
//~
struct Label<'a>(&'a str);

#[derive(Component)]
//~
union Bits { float: f32, whole: u32 }

// It lacks both `Send` and `Sync`.
#[derive(Component)]
//~
//~
struct Texture { pixels: Rc<[u8]> }

#[derive(Resource)]
//~
struct Counter(std::cell::Cell<u32>);

#[derive(Component)]
struct Health(u32);

struct Plain;

//~
#[derive(Bundle)] struct Twice { health: Health, spare: Health }

//~
#[derive(Bundle)] struct Underived { health: Health, plain: Plain }

//~
#[derive(Bundle)] enum Either { Health(Health) }

//~
#[derive(QueryData)] struct Loose<'a> { health: &'a Health, plain: &'a Plain }

//~
#[derive(QueryData)] struct Filtered<'a> { health: &'a Health, only: With<Health> }

//~
#[derive(SystemParam)] struct PerEntity<'w> { commands: Commands<'w>, health: &'w Health }

macro_rules! health {
    () => { Health };
}

//~
#[derive(Bundle)] struct Unclear { health: health!() }

// A generic struct is checked where it is used.
#[derive(SystemParam)]
struct All<'w, T>(Query<'w, &'w T>);

system!(
    //~
    fn generic(all: All<Plain>) {}
);

// None of these is a second error.
system!(
    fn uses(_: &Label<'static>, _: &Bits, _: Loose, _: Query<Filtered>, _: PerEntity) {}
);

fn spawn(world: &mut EntityManager, underived: Underived, either: Either) {
    let _ = world.spawn((underived, either));
}

fn main() {}
