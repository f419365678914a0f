#![allow(unused)]

use ecs::prelude::*;

#[derive(Resource)]
struct Score(u32);

#[derive(Event)]
struct Hit;

system!(
    //~
    fn read_and_write(old: Res<Score>, new: ResMut<Score>) {}
    //~
    fn write_twice(first: ResMut<Score>, second: Option<ResMut<Score>>) {}
    //~
    fn send_twice(first: EventWriter<Hit>, second: EventWriter<Hit>) {}
    //~
    fn echo(hits: EventReader<Hit>, echoes: EventWriter<Hit>) {}
    //~
    fn queue_twice(commands: Commands, more: Commands) {}
    //~
    fn in_an_option(both: Option<(Commands, Commands)>) {}
);

fn main() {}
