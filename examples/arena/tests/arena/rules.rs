//! The rules, one at a time, and the bot.

use arena::game::Side::{self, Blue, Orange};
use arena::game::input::{Input, Stick};
use arena::game::motion::{FIELD, Pillar, Position, Radius, Velocity};
use arena::game::pickups::{Pickup, Prize};
use arena::game::ring::Ring;
use arena::game::rounds::ROUNDS_TO_WIN;
use arena::game::ships::{FULL_HULL, Hull, RECHARGE_STEPS, SHIP_RADIUS};
use arena::game::weapons::{Gun, Orb, Shot, shot};
use ecs_ggrs::LocalInputs;
use glam::{Vec2, vec2};

use crate::*;

/// The ships face each other along `y = 0`, 960 apart, with nothing between them.
fn duel() -> App {
    fight([None; 2])
}

fn ship(app: &App, side: Side) -> Entity {
    app.world().query::<(Entity, &Side, &Hull)>().iter().find(|(_, own, _)| **own == side).unwrap().0
}

fn part<T: Component>(app: &mut App, side: Side) -> &mut T {
    let ship = ship(app, side);
    app.world_mut().get_component_mut(ship).unwrap()
}

fn hulls(app: &mut App) -> [u32; 2] {
    Side::BOTH.map(|side| part::<Hull>(app, side).points)
}

fn hold(app: &mut App, side: Side, input: Input) {
    let local = app.world_mut().get_resource_mut::<LocalInputs<Input>>().unwrap();
    *local.iter_mut().nth(side.player()).unwrap().1 = input;
}

fn tap(app: &mut App, side: Side, input: Input) {
    hold(app, side, input);
    run(app, 1);
    hold(app, side, Input::default());
}

fn firing() -> Input {
    Input { fire: true, ..Input::default() }
}

fn dashing() -> Input {
    Input { dash: true, ..Input::default() }
}

fn give(app: &mut App, side: Side, prize: Prize) {
    let at = *part::<Position>(app, side);
    app.world_mut().spawn((Pickup(prize), at)).unwrap();
    run(app, 1);
}

/// Puts a fatal shot on the ship.
fn doom(app: &mut App, side: Side) {
    part::<Hull>(app, side).points = 1;
    let at = part::<Position>(app, side).0;
    app.world_mut().spawn(shot(side.other(), at, Vec2::X)).unwrap();
}

#[test]
fn nobody_moves_or_fires_during_the_countdown() {
    let mut app = arena::new_app(Stage::Countdown);
    app.insert_resource(Bots([None; 2]));
    hold(&mut app, Blue, Input { steer: Stick::towards(Vec2::Y), dash: true, ..firing() });
    run_until(&mut app, Stage::Fight);
    assert_eq!((count::<Shot>(&app), part::<Position>(&mut app, Blue).y), (0, 0.0));
    run(&mut app, 1);
    assert!(count::<Shot>(&app) == 1 && part::<Position>(&mut app, Blue).y > 0.0);
}

#[test]
fn shot_costs_the_other_ship_one_point() {
    let mut app = duel();
    tap(&mut app, Blue, firing());
    run(&mut app, 100);
    assert_eq!((hulls(&mut app), count::<Shot>(&app)), ([FULL_HULL, FULL_HULL - 1], 0));
}

#[test]
fn battery_limits_a_volley() {
    let mut app = duel();
    hold(&mut app, Blue, firing());
    run(&mut app, 70);
    assert_eq!(count::<Shot>(&app), 6);
}

#[test]
fn shot_bounces_twice_and_then_dies() {
    let mut app = duel();
    let shot = app.world_mut().spawn(shot(Blue, vec2(100.0, 0.0), vec2(0.0, 20.0))).unwrap();
    let speeds = [(); 4].map(|()| {
        let speed = app.world().get_component::<Velocity>(shot).ok().map(|velocity| velocity.y);
        run(&mut app, 32);
        speed
    });
    assert_eq!(speeds, [Some(20.0), Some(-20.0), Some(20.0), None]);
}

#[test]
fn pillar_is_cover() {
    let mut app = duel();
    app.world_mut().spawn((Pillar, Position(vec2(400.0, 0.0)), Radius(30.0))).unwrap();
    tap(&mut app, Blue, firing());
    run(&mut app, 160);
    assert_eq!(hulls(&mut app), [FULL_HULL; 2]);
}

#[test]
fn dash_sends_a_shot_back_and_must_then_recharge() {
    let mut app = duel();
    tap(&mut app, Blue, firing());
    run(&mut app, 80);
    tap(&mut app, Orange, dashing());
    run(&mut app, RECHARGE_STEPS - 10);
    assert_eq!(hulls(&mut app), [FULL_HULL - 1, FULL_HULL]);
    tap(&mut app, Orange, dashing());
    assert!(part::<Velocity>(&mut app, Orange).length() < 1.0);
}

#[test]
fn ramming_hurts_the_other_ship_once() {
    let mut app = duel();
    part::<Position>(&mut app, Orange).0 = vec2(-400.0, 0.0);
    tap(&mut app, Blue, dashing());
    run(&mut app, 30);
    assert_eq!(hulls(&mut app), [FULL_HULL, FULL_HULL - 1]);
}

#[test]
fn repair_stops_at_a_full_hull() {
    let mut app = duel();
    part::<Hull>(&mut app, Blue).points = FULL_HULL - 3;
    for expected in [FULL_HULL - 1, FULL_HULL] {
        give(&mut app, Blue, Prize::Repair);
        assert_eq!(hulls(&mut app)[0], expected);
    }
}

#[test]
fn wings_add_two_guns_for_a_while_and_do_not_stack() {
    let mut app = duel();
    give(&mut app, Blue, Prize::Wings);
    give(&mut app, Blue, Prize::Wings);
    tap(&mut app, Blue, firing());
    assert_eq!((count::<Shot>(&app), count::<Gun>(&app)), (3, 4));
    run(&mut app, 8 * 60);
    assert_eq!(count::<Gun>(&app), 2);
}

#[test]
fn orb_takes_one_shot_of_the_other_side() {
    let mut app = duel();
    give(&mut app, Blue, Prize::Guard);
    for (side, orbs, shots) in [(Blue, 3, 1), (Orange, 2, 1)] {
        let (_, at) = app.world().query::<(&Orb, &Position)>().iter().next().unwrap();
        let shot = shot(side, at.0, Vec2::ZERO);
        app.world_mut().spawn(shot).unwrap();
        run(&mut app, 1);
        assert_eq!((count::<Orb>(&app), count::<Shot>(&app)), (orbs, shots));
    }
}

#[test]
fn ring_burns_only_those_outside_and_ends_the_round() {
    let mut app = duel();
    part::<Position>(&mut app, Blue).0 = Vec2::ZERO;
    app.world_mut().query_mut::<&mut Ring>().unwrap().for_each(|ring| ring.radius = 250.0);
    run_until(&mut app, Stage::RoundOver);
    assert_eq!((score(&app).winner, part::<Hull>(&mut app, Blue).points), (Some(Blue), FULL_HULL));
    assert_eq!((count::<Ring>(&app), count::<Pickup>(&app)), (0, 0));
}

#[test]
fn two_wrecks_in_one_step_are_a_draw() {
    let mut app = duel();
    Side::BOTH.into_iter().for_each(|side| doom(&mut app, side));
    run_until(&mut app, Stage::Fight);
    assert_eq!((score(&app).round, score(&app).wins, score(&app).winner), (2, [0, 0], None));
}

#[test]
fn match_ends_after_enough_wins_and_starts_again_when_both_ask() {
    let mut app = duel();
    let entities = app.world().len();
    for round in 1..=ROUNDS_TO_WIN {
        doom(&mut app, Blue);
        run_until(&mut app, if round < ROUNDS_TO_WIN { Stage::Fight } else { Stage::MatchOver });
    }
    assert_eq!(score(&app).wins, [0, ROUNDS_TO_WIN]);
    for (side, next) in [(Blue, Stage::MatchOver), (Orange, Stage::Countdown)] {
        tap(&mut app, side, Input { ready: true, ..Input::default() });
        assert_eq!(stage(&app), next);
    }
    run_until(&mut app, Stage::Fight);
    assert_eq!((score(&app).round, score(&app).wins, app.world().len()), (1, [0, 0], entities));
}

#[test]
fn ace_beats_rookie_from_either_side_and_both_stay_on_the_field() {
    for ace in Side::BOTH {
        let mut app =
            fight(Side::BOTH.map(|side| Some(if side == ace { Skill::ACE } else { Skill::ROOKIE })));
        while stage(&app) == Stage::Fight {
            run(&mut app, 1);
            for (at, _) in app.world().query::<(&Position, &Hull)>() {
                assert!(at.abs().cmple(FIELD - SHIP_RADIUS / 2.0).all(), "{at:?}");
            }
        }
        assert_eq!(score(&app).winner, Some(ace));
    }
}
