#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(QueryData)]
struct Body<'a> {
    position: &'a mut Position,
}

system!(
    //~
    fn movement(position: &mut Position, other: &Position) {}
    //~
    fn both_write(first: &mut Position, second: &mut Position) {}
    //~
    fn in_one_query(all: Query<(&mut Position, &Position)>) {}
    //~
    fn nested(all: Query<(Entity, (&mut Position, (&mut Position,)))>) {}
    //~
    fn optional(all: Query<(&mut Position, Option<&Position>)>) {}
    //~
    fn marked(all: Query<(Mut<Position>, &Position)>) {}
    //~
    fn in_a_struct(all: Query<(Body, &Position)>) {}
    //~
    fn by_pattern(Position(x): &mut Position, _: &Position) {}
);

#[derive(QueryData)]
struct Twice<'a> {
    new: &'a mut Position,
    old: &'a Position,
}

#[derive(Component)]
struct Wrapper<T>(T);

#[derive(Component)]
struct Slot<const N: usize>;

system!(
    //~
    fn within_a_struct(both: Twice) {}
    //~
    fn generic(to: &mut Wrapper<u8>, from: &Wrapper<u8>) {}
    //~
    fn constant(to: &mut Slot<2>, from: &Slot<{ 1 + 1 }>) {}
);

fn main() {}
