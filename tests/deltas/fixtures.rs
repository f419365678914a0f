//! Deltas of format 1 apply for good. They are never regenerated.

use ecs::prelude::*;
use ecs::{Result, Selection};

use crate::game::{self, *};
use crate::probe::{FIXTURES, client};
use crate::{mirrored, sent};

/// The states that the fixtures lead to. Between them they use every part of the format.
fn states() -> Result<[EntityManager; 3]> {
    let mut world = game::empty(7);
    let rock = world.spawn((Name::new("röck"), Position { x: 0.1, y: -0.0 }, Wall))?;
    let hero = world.spawn((Speed(1e-7), Health { now: 7, most: 12 }, Seat(-1), Tagged(5_u8)))?;
    let dog = world.spawn((Follows(hero), Seat(2), Burning(3)))?;
    let cat = world.spawn(Plan::Steps(vec![Plan::Rest, Plan::Chase(dog), Plan::Walk(-1, 1)]))?;
    world.relate(dog, ChildOf, hero)?;
    world.relate(cat, ChildOf, hero)?;
    world.relate(rock, Likes(0.25), hero)?;
    world.relate(dog, Likes(1.0), hero)?;
    world.relate(hero, Needs, dog)?;
    world.insert_resource(Turn { number: 1, player: hero });
    let first = world.try_clone()?;

    world.get_component_mut::<Health>(hero)?.now = 300;
    world.get_component_mut::<Position>(hero)?.y = 2.5;
    world.remove_component::<Burning>(dog)?;
    world.kill_entity(rock)?;
    let moth = world.spawn((Seat(3), Follows(rock)))?;
    world.relate(moth, Needs, hero)?;
    world.relate_at(cat, ChildOf, hero, 0)?;
    world.get_relation_mut::<Likes>(dog, hero)?.0 = 2.0;
    world.get_resource_mut::<Turn>()?.number = 2;
    let second = world.try_clone()?;

    world.get_component_mut::<Health>(hero)?.now = 7;
    world.kill_entity(moth)?;
    world.disable(cat)?;
    world.remove_resource::<Turn>();
    Ok([first, second, world])
}

#[test]
fn the_fixtures_lead_to_the_states_that_they_were_made_from() -> Result<()> {
    for (count, state) in (1..).zip(states()?) {
        let (world, mirror) = client(count);
        assert_eq!(mirrored(&world, &mirror), sent(&state, |_| true));
        let turn = world.get_resource::<Turn>().ok().map(|turn| (turn.number, mirror.remote(turn.player)));
        assert_eq!(turn, state.get_resource::<Turn>().ok().map(|turn| (turn.number, Some(turn.player))));
    }
    Ok(())
}

#[test]
fn the_same_states_give_the_same_bodies() -> Result<()> {
    let (states, selection) = (states()?, Selection::new().resource::<Turn>());
    let bases = [Snapshot::default(), states[0].snapshot()?, states[0].snapshot()?];
    for (number, ((state, base), fixture)) in (1..).zip(states.iter().zip(&bases).zip(FIXTURES)) {
        let bytes = state.delta_of(&selection, base)?.numbered(number).to_bytes();
        // The ids of the states are the writer's choice.
        let [bytes, fixture] = [&bytes, fixture].map(|bytes| (&bytes[..13], &bytes[29..bytes.len() - 8]));
        assert_eq!(bytes, fixture);
    }
    Ok(())
}
