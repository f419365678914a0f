#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
#[component(track)]
struct Position(f32);

#[derive(Component)]
struct Wolf;

#[derive(Component)]
struct Sheep;

system!(
    //~
    fn chase(hunters: Query<&mut Position>, prey: Query<&Position>) {}
    //~
    fn flock(position: &mut Position, others: Query<&Position>) {}
    //~
    fn herd(wolves: Query<&mut Position, With<Wolf>>, sheep: Query<&mut Position, With<Sheep>>) {}
    //~
    fn optional(all: Query<(&mut Position, Option<&Wolf>)>, rest: Query<&mut Position, Without<Wolf>>) {}
    fn one_branch(
        animals: Query<&mut Position, Or<(With<Wolf>, With<Sheep>)>>,
        //~
        rest: Query<&mut Position, Without<Wolf>>,
    ) {}
    //~
    fn watch(all: Query<&mut Position>, moved: Query<Entity, Changed<Position>>) {}
    //~
    fn beside_a_set(set: QuerySet<(Query<&mut Position>, Query<&Position>)>, more: Query<&Position>) {}
);

fn main() {}
