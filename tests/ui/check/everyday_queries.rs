use ecs::prelude::*;
use ecs::{QueryFilter, Single};

#[derive(Component)] struct Position(u32);
#[derive(Component)] struct Player;
struct Plain;

system!(
    //~
    fn beside_own(position: &mut Position, player: Single<&Position, With<Player>>) {}

    #[parallel]
    //~
    fn shared(_: &Player, one: Single<&mut Position>) {}

    //~
    fn writes(one: Single<&mut Position>) -> bool { true }

    //~
    fn underived(one: Single<&Plain>) {}
);

//~
#[derive(QueryFilter)] struct Borrowing<'a> { player: With<Player>, position: &'a Position }

#[derive(QueryData)] struct Mover<'a> { position: &'a mut Position }

fn through_the_twin(movers: Query<Mover>) {
    //~
    movers.single().unwrap().position.0 = 1;
}

fn beside_the_narrowed(mut query: Query<&mut Position>) {
    let narrowed = query.narrow::<&Position>();
    //~
    query.for_each(|position| position.0 = 0);
    narrowed.count();
}

fn kept(mut query: Query<&mut Position>, id: Entity) {
    let mut all = Vec::new();
    //~
    query.for_each_many_mut([id, id], |position| all.push(position));
}

fn main() {}
