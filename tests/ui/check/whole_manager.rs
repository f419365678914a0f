#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Resource)]
struct Score(u32);

system!(
    //~
    fn load_level(world: &mut EntityManager, score: Res<Score>) {}
    //~
    fn per_entity(position: &Position, world: &mut EntityManager) {}
    //~
    fn queued(world: &mut EntityManager, commands: Commands) {}
    //~
    fn twice(world: &mut EntityManager, again: &mut EntityManager) {}
    //~
    fn in_an_option(both: Option<(&mut EntityManager, &mut EntityManager)>) {}
    //~
    fn both(world: &mut EntityManager, view: &EntityManager) {}
    //~
    fn draw(world: &EntityManager, all: Query<&mut Position>) {}
    //~
    fn tally(score: ResMut<Score>, world: &EntityManager) {}
);

fn main() {}
