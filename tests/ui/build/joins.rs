use ecs::app::prelude::*;

#[derive(Component)]
struct Position(f32);
#[derive(Relation)]
#[relation(track)]
struct Likes;

fn main() {
    let mut world = EntityManager::new();
    //~
    world.query::<Option<Via<ChildOf, &Position>>>().narrow::<Via<ChildOf, &Position>>();
    //~
    world.query::<&Position>().narrow::<Targets<Likes, &Position>>();
    //~
    _ = world.query_mut::<(&mut Position, Via<ChildOf, &Position>)>();
    //~
    _ = world.query::<Entity>().filter::<Relinked<Likes>>();
    //~
    _ = world.relate_at(Entity::DEAD, Likes, Entity::DEAD, 0);
}
