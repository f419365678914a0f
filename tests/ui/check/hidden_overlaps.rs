#![allow(unused)]

use ecs::prelude::*;
use garden::{Height, Heights, Mower};

mod renamed {
    pub use garden::Height as Size;
}

type Own<'a> = (Entity, &'a mut Height);

#[derive(SystemParam)]
struct Ruler<'w> {
    heights: Query<'w, &'w Height>,
}

#[derive(SystemParam)]
struct Tools<'w>(Mower<'w>, Ruler<'w>);

system!(
    //~
    fn by_alias(own: Own, height: &Height) {}
    //~
    fn by_export(height: &mut Height, size: &renamed::Size) {}
    //~
    fn by_foreign_alias(heights: Heights, all: Query<&Height>) {}
    //~
    fn by_structs(mower: Mower, ruler: Ruler) {}
    //~
    fn within_a_struct(tools: Tools) {}
);

fn main() {}
