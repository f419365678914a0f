#![allow(unreachable_code)]
use ecs::prelude::*;

#[derive(Component)]
struct Number(usize);

#[derive(Component)]
//~
#[component(on_add = return *<Number as Component>::__INFO)]
struct Pointer(&'static u8);

fn main() {}
