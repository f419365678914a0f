#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Health(u32);

#[derive(Resource)]
struct Score(u32);

#[derive(Event)]
struct Hit;

system!(
    #[parallel]
    //~
    fn tally(health: &Health, score: ResMut<Score>) {}
    #[parallel]
    //~
    fn remember(health: &Health, seen: Local<u32>) {}
    #[parallel]
    //~
    fn breed(health: &Health, commands: Commands) {}
    #[parallel]
    //~
    fn strike(health: &Health, hits: EventWriter<Hit>) {}
    #[parallel]
    //~
    fn push(health: &Health, others: Query<&mut Position>) {}
    #[parallel]
    //~
    fn look(health: &Health, world: &EntityManager) {}
    #[parallel]
    //~
    fn once(all: Query<&Position>) {}
    #[parallel]
    //~
    fn empty() {}
    #[parallel]
    //~
    fn fallible(health: &Health) -> ecs::Result<()> { Ok(()) }
    //~
    #[parallel(4)]
    fn counted(health: &Health) {}
);

fn main() {}
