#![allow(unused)]

use ecs::prelude::*;

struct Plain(f32);

#[derive(Component)]
struct Position(f32);

#[derive(Resource)]
struct Time(f32);

system!(
    //~
    fn underived(position: &mut Position, plain: &Plain) { position.0 += plain.0; }
    //~
    fn underived_in_a_query(all: Query<(&Position, &mut Plain)>) {}
    //~
    fn underived_in_a_filter(position: &Position, _: Without<Plain>) {}
    //~
    fn resource_by_reference(time: &Time) {}
    //~
    fn component_as_resource(position: Res<Position>) {}
    //~
    fn by_value(position: Position) {}
    //~
    fn by_value_in_a_query(all: Query<(Entity, Position)>) {}
    //~
    fn resource_by_value(time: Time) {}
    //~
    fn not_an_event(events: EventReader<Plain>) {}
    //~
    fn no_index(positions: Lookup<Position>) {}
    //~
    fn no_default(state: Local<Plain>) {}
    //~
    fn borrowed_query(all: &mut Query<&Position>) {}
    //~
    fn no_bound<T>(value: &T) {}
    //~
    fn misspelt(position: &Postion) {}
);

//~
#[derive(QueryData)] struct Misspelt<'a> { time: &'a Speed }

fn main() {
    Schedule::new().add_system((underived, by_value, misspelt));
}
