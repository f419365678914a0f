//! Flying, dashing, ramming and being hit.

use ecs::app::prelude::*;
use ecs_ggrs::Inputs;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::bursts::{Blast, burst};
use super::input::Input;
use super::motion::{Bounced, Facing, Position, Velocity};
use super::rounds::Stage;
use super::{Part, Side};

pub const SHIP_RADIUS: f32 = 17.0;
pub const FULL_HULL: u32 = 6;
pub const TOP_SPEED: f32 = 5.2;
/// The share of the way to the wanted velocity, and to the wanted aim, that a ship makes in a step.
const GRIP: f32 = 0.07;
const AGILITY: f32 = 0.45;
const DASH_SPEED: f32 = 12.5;
const DASH_STEPS: u32 = 12;
pub const RECHARGE_STEPS: u32 = 90;
const GRACE_STEPS: u32 = 24;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Hull {
    pub points: u32,
    /// After a hit, nothing hurts until this has run down.
    pub grace: u32,
}

impl Default for Hull {
    fn default() -> Self {
        Self { points: FULL_HULL, grace: 0 }
    }
}

#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Engine {
    /// The steps until the next dash can begin.
    pub recharge: u32,
}

impl Engine {
    pub fn is_dashing(&self) -> bool {
        self.recharge > RECHARGE_STEPS - DASH_STEPS
    }
}

/// Triggered on a ship. It costs one point of the hull.
#[derive(Event, Clone)]
pub struct Hit {
    pub push: Vec2,
}

pub fn plugin(app: &mut App) {
    app.add_system(FixedUpdate, (obey, turn, thrust, recover).in_set(Part::Steer))
        .add_system(FixedUpdate, bump.in_set(Part::Collide))
        .observe(scrape)
        .observe(take_hit);
}

system!(
    fn obey(side: &Side, input: &mut Input, inputs: Res<Inputs<Input>>, stage: Res<State<Stage>>) {
        *input = inputs.get(side.player());
        if *stage == Stage::Countdown {
            *input = Input { aim: input.aim, ..Input::default() };
        }
    }

    fn turn(input: &Input, facing: &mut Facing) {
        if let Some(aim) = input.aim.direction().or(input.steer.direction()) {
            // Halfway to the opposite direction is nowhere, so such a turn goes by the side.
            let aim = if aim.dot(facing.0) < -0.9 { facing.perp() } else { aim };
            facing.0 = facing.lerp(aim, AGILITY).normalize();
        }
    }

    fn thrust(input: &Input, facing: &Facing, engine: &mut Engine, velocity: &mut Velocity) {
        engine.recharge = engine.recharge.saturating_sub(1);
        if input.dash && engine.recharge == 0 {
            engine.recharge = RECHARGE_STEPS;
            velocity.0 = input.steer.direction().unwrap_or(facing.0) * DASH_SPEED;
        } else if !engine.is_dashing() {
            velocity.0 = velocity.lerp(input.steer.direction().unwrap_or_default() * TOP_SPEED, GRIP);
        }
    }

    fn recover(hull: &mut Hull) {
        hull.grace = hull.grace.saturating_sub(1);
    }

    /// Each ship sees the other as it was before this system, so neither has an edge by coming first.
    fn bump(
        ship: Entity,
        at: &mut Position,
        velocity: &mut Velocity,
        engine: &Engine,
        ships: Near<Position, (Velocity, Engine)>,
        mut commands: Commands,
    ) {
        for other in ships.within(at.point(), 2.0 * SHIP_RADIUS).filter(|other| other.entity != ship) {
            let (their_velocity, their_engine) = other.data;
            let away = -Vec2::from(other.offset).normalize_or_zero();
            at.0 += away * (SHIP_RADIUS - other.distance_squared.sqrt() / 2.0);
            let closing = (their_velocity.0 - velocity.0).dot(away);
            if closing > 0.0 {
                velocity.0 += away * closing;
            }
            if their_engine.is_dashing() && !engine.is_dashing() {
                commands.trigger(ship, Hit { push: away * 3.0 });
            }
        }
    }

    /// A ship loses half of its speed towards a wall.
    #[observer]
    fn scrape(
        bounce: On<Bounced>,
        _: With<Hull>,
        at: &Position,
        velocity: &mut Velocity,
        side: &Side,
        mut commands: Commands,
    ) {
        velocity.0 -= bounce.normal * bounce.speed / 2.0;
        if bounce.speed > 3.0 {
            commands.spawn(burst(Blast::Spark, *side, at.0 - bounce.normal * SHIP_RADIUS, bounce.normal));
        }
    }

    #[observer]
    fn take_hit(
        hit: On<Hit>,
        hull: &mut Hull,
        velocity: &mut Velocity,
        at: &Position,
        side: &Side,
        stage: Res<State<Stage>>,
        mut commands: Commands,
    ) {
        if hull.grace > 0 || *stage != Stage::Fight {
            return;
        }
        *hull = Hull { points: hull.points.saturating_sub(1), grace: GRACE_STEPS };
        velocity.0 += hit.push;
        if hull.points > 0 {
            commands.spawn(burst(Blast::Hit, *side, at.0, hit.push.normalize_or_zero()));
        } else {
            commands.spawn(burst(Blast::Wreck, *side, at.0, velocity.0 / DASH_SPEED));
            commands.kill_entity(hit.entity());
        }
    }
);
