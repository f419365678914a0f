use ecs::app::prelude::*;

#[derive(Component)]
struct Position(f32);

system!(
    //~
    fn writes_the_target(_parent: Via<ChildOf, &mut Position>) {}

    //~
    fn not_a_relation(_parent: Via<Position, Entity>) {}

    //~
    fn data_as_filter(_all: Query<Entity, Via<ChildOf, Entity>>) {}

    //~
    fn filter_as_data(_all: Query<Unlinked<ChildOf>>) {}

    //~
    #[top_down(Position)]
    fn order_of_a_component(_at: &Position) {}
);

fn main() {}
