//! Guns, shots, and the two ways to stop one: an orb, or a dash that sends it back.

use ecs::app::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::bursts::{Blast, burst};
use super::input::Input;
use super::motion::{Bounced, Facing, Position, Radius, Velocity};
use super::ships::{Engine, Hit, SHIP_RADIUS};
use super::{Lifetime, Part, Side};

pub const SHOT_SPEED: f32 = 10.5;
pub const SHOT_RADIUS: f32 = 4.0;
pub const ORB_RADIUS: f32 = 11.0;
/// A battery gains one unit of charge in each step.
pub const SHOT_COST: u32 = 36;
pub const FULL_CHARGE: u32 = 5 * SHOT_COST;
pub const RELOAD_STEPS: u32 = 11;
const BOUNCES: u32 = 2;
/// A dash reaches shots this far beyond the hull, and returns them this much faster.
const PARRY_REACH: f32 = 12.0;
const PARRY_BOOST: f32 = 1.35;

/// It feeds every gun below its ship.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Battery {
    pub charge: u32,
    pub reload: u32,
}

impl Default for Battery {
    fn default() -> Self {
        Self { charge: FULL_CHARGE, reload: 0 }
    }
}

#[derive(Component)]
pub struct Gun;

/// It takes one shot for the ship that it circles.
#[derive(Component)]
pub struct Orb;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Shot {
    pub bounces_left: u32,
}

pub fn shot(side: Side, at: Vec2, velocity: Vec2) -> impl Bundle {
    let shot = Shot { bounces_left: BOUNCES };
    (shot, side, Position(at), Velocity(velocity), Radius(SHOT_RADIUS), Lifetime::millis(2_500))
}

pub fn plugin(app: &mut App) {
    app.add_system(FixedUpdate, (pull_trigger, fire).in_set(Part::Steer))
        .add_system(FixedUpdate, (block, strike).chain().in_set(Part::Collide))
        .observe(ricochet);
}

system!(
    fn pull_trigger(input: &Input, battery: &mut Battery) {
        battery.charge = FULL_CHARGE.min(battery.charge + 1);
        battery.reload = battery.reload.saturating_sub(1);
        if input.fire && battery.reload == 0 && battery.charge >= SHOT_COST {
            *battery = Battery { charge: battery.charge - SHOT_COST, reload: RELOAD_STEPS };
        }
    }

    fn fire(
        _: With<Gun>,
        at: &Position,
        facing: &Facing,
        ship: Above<ChildOf, (&Battery, &Side)>,
        mut commands: Commands,
    ) {
        let (battery, side) = *ship;
        if battery.reload == RELOAD_STEPS {
            commands.spawn(shot(*side, at.0, facing.0 * SHOT_SPEED));
        }
    }

    #[observer]
    fn ricochet(bounce: On<Bounced>, shot: &mut Shot, at: &Position, side: &Side, mut commands: Commands) {
        commands.spawn(burst(Blast::Spark, *side, at.0, bounce.normal));
        match shot.bounces_left {
            0 => commands.kill_entity(bounce.entity()),
            _ => shot.bounces_left -= 1,
        }
    }

    fn block(
        orb: Entity,
        _: With<Orb>,
        at: &Position,
        owner: Above<ChildOf, &Side>,
        shots: Near<Position, Side, With<Shot>>,
        mut commands: Commands,
    ) {
        let side = **owner;
        if let Some(shot) =
            shots.within(at.point(), ORB_RADIUS + 2.0 * SHOT_RADIUS).find(|shot| *shot.data != side)
        {
            commands.spawn(burst(Blast::Parry, side, at.0, Vec2::ZERO));
            commands.kill_entity(shot.entity);
            commands.kill_entity(orb);
        }
    }

    fn strike(
        ship: Entity,
        at: &Position,
        &side: &Side,
        engine: &Engine,
        shots: Near<Position, (Side, Velocity), With<Shot>>,
        ships: Query<(&Side, &Position), With<Engine>>,
        mut commands: Commands,
    ) {
        let reach = SHIP_RADIUS + SHOT_RADIUS + if engine.is_dashing() { PARRY_REACH } else { 0.0 };
        for found in shots.within(at.point(), reach).filter(|shot| shot.data.0 != side) {
            let (from, velocity) = (Vec2::from(found.point), found.data.1.0);
            commands.kill_entity(found.entity);
            if engine.is_dashing() {
                let foe = ships.iter().find(|(other, _)| **other != side);
                let back = foe.map_or(-velocity, |(_, foe)| foe.0 - from).normalize_or_zero();
                commands.spawn(shot(side, from, back * SHOT_SPEED * PARRY_BOOST));
                commands.spawn(burst(Blast::Parry, side, from, back));
            } else {
                commands.trigger(ship, Hit { push: velocity * 0.3 });
            }
        }
    }
);
