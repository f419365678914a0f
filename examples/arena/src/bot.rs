//! The computer's pilot. Like a person, it is outside the rules: it looks at the field and gives an input.
//!
//! It remembers nothing, and its luck is seeded by the step. So a saved game goes on as it would have.

use std::time::Duration;

use ecs::app::prelude::*;
use ecs_ggrs::{LocalInputs, ReadInputs};
use glam::{Vec2, vec2};

use crate::game::input::{Input, Stick};
use crate::game::motion::{FIELD, Pillar, Position, Radius, Velocity};
use crate::game::pickups::Pickup;
use crate::game::ring::Ring;
use crate::game::ships::{Engine, SHIP_RADIUS, TOP_SPEED};
use crate::game::weapons::{Battery, SHOT_COST, SHOT_RADIUS, SHOT_SPEED, Shot};
use crate::game::{Lifetime, Side};

const LIKED_RANGE: f32 = 270.0;
const RAM_RANGE: f32 = 120.0;
/// How many steps ahead it judges a move.
const FORESIGHT: f32 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skill {
    pub name: &'static str,
    /// It does not see a shot that is younger.
    reaction: Duration,
    /// How far it can miss by, for each unit of distance.
    scatter: f32,
    /// The shares of the time in which it will shoot, and will dash.
    fury: f32,
    daring: f32,
}

impl Skill {
    pub const ROOKIE: Self = Self::new("rookie", 600, 0.32, 0.35, 0.05);
    pub const VETERAN: Self = Self::new("veteran", 300, 0.16, 0.8, 0.25);
    pub const ACE: Self = Self::new("ace", 150, 0.06, 1.0, 0.7);
    pub const ALL: [Self; 3] = [Self::ROOKIE, Self::VETERAN, Self::ACE];

    const fn new(name: &'static str, reaction_millis: u64, scatter: f32, fury: f32, daring: f32) -> Self {
        Self { name, reaction: Duration::from_millis(reaction_millis), scatter, fury, daring }
    }
}

/// The bot in each player's seat, if any. Peers differ in that, so it is not state.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct Bots(pub [Option<Skill>; 2]);

pub fn plugin(app: &mut App) {
    app.insert_resource(Bots([Some(Skill::VETERAN); 2])).add_system(ReadInputs, play);
}

#[derive(QueryData)]
struct Ship<'w> {
    side: &'w Side,
    at: &'w Position,
    velocity: &'w Velocity,
    battery: &'w Battery,
    engine: &'w Engine,
}

#[derive(SystemParam)]
struct Field<'w> {
    ships: Query<'w, Ship<'static>>,
    shots: Query<'w, (&'static Side, &'static Position, &'static Velocity, &'static Lifetime), With<Shot>>,
    pillars: Query<'w, (&'static Position, &'static Radius), With<Pillar>>,
    pickups: Query<'w, &'static Position, With<Pickup>>,
    ring: Query<'w, &'static Ring>,
}

system!(
    fn play(field: Field, bots: Res<Bots>, time: Res<Time>, mut local: ResMut<LocalInputs<Input>>) {
        for (player, input) in local.iter_mut() {
            if let Some(skill) = bots.0[player] {
                let pilot = Pilot::new(&field, Side::BOTH[player], skill, time.steps());
                *input = Input { ready: true, ..pilot.map(Pilot::decide).unwrap_or_default() };
            }
        }
    }
);

/// What one bot knows in one step.
struct Pilot<'a> {
    skill: Skill,
    step: u64,
    me: Ship<'a>,
    foe: Ship<'a>,
    /// The place and the velocity of each shot that it has noticed.
    threats: Vec<(Vec2, Vec2)>,
    pillars: Vec<(Vec2, f32)>,
    prize: Option<Vec2>,
    safe_radius: f32,
}

impl<'a> Pilot<'a> {
    fn new(field: &'a Field, side: Side, skill: Skill, step: u64) -> Option<Self> {
        let ship = |side| field.ships.iter().find(|ship| *ship.side == side);
        let (me, foe) = (ship(side)?, ship(side.other())?);
        let noticed =
            field.shots.iter().filter(|(own, .., life)| **own != side && life.elapsed() >= skill.reaction);
        let in_reach = |at: &Vec2| at.distance(me.at.0) < at.distance(foe.at.0) + 100.0;
        Some(Self {
            threats: noticed.map(|(_, at, velocity, _)| (at.0, velocity.0)).collect(),
            pillars: field.pillars.iter().map(|(at, radius)| (at.0, radius.0)).collect(),
            prize: field.pickups.iter().map(|at| at.0).find(in_reach),
            safe_radius: field.ring.single().map_or(f32::INFINITY, |ring| ring.radius - 50.0),
            skill,
            step,
            me,
            foe,
        })
    }

    fn decide(self) -> Input {
        let moves =
            (-1..=1).flat_map(|x| (-1..=1).map(move |y| vec2(x as f32, y as f32).normalize_or_zero()));
        let best = moves.map(|steer| (self.worth(steer), steer)).max_by(|a, b| a.0.total_cmp(&b.0));
        let to_foe = self.foe.at.0 - self.me.at.0;
        let dares = self.me.engine.recharge == 0 && self.whim(20) < self.skill.daring;
        let rams = dares && to_foe.length() < RAM_RANGE && self.is_clear(self.me.at.0, self.foe.at.0);
        let parries = dares && self.danger(self.me.velocity.0, 5.0) > 0.5;
        let aim = self.aim();
        // It fires in volleys, which are harder to dodge than a trickle.
        let is_loaded = self.me.battery.reload > 0 || self.me.battery.charge >= 3 * SHOT_COST;
        Input {
            steer: Stick::towards(if rams { to_foe } else { best.map_or(Vec2::ZERO, |(_, steer)| steer) }),
            aim: Stick::towards(aim.unwrap_or(to_foe)),
            fire: aim.is_some() && is_loaded && self.whim(45) < self.skill.fury,
            dash: rams || parries,
            ready: false,
        }
    }

    /// A number from 0 to 1 that stays the same for `period` steps.
    fn whim(&self, period: u64) -> f32 {
        let seed = (self.step / period) << 16 | period << 1 | self.me.side.player() as u64;
        fastrand::Rng::with_seed(seed).f32()
    }

    /// How good it would be to steer this way for a while.
    fn worth(&self, steer: Vec2) -> f32 {
        let velocity = self.me.velocity.lerp(steer * TOP_SPEED, 0.55);
        let there = self.me.at.0 + velocity * FORESIGHT;
        let to_foe = self.foe.at.0 - there;
        let circling = to_foe.normalize_or_zero().perp() * if self.whim(100) < 0.5 { 1.0 } else { -1.0 };
        let goal = match self.prize {
            Some(prize) => -2.0 * prize.distance(self.me.at.0 + velocity * FORESIGHT / 3.0),
            None => 45.0 * steer.dot(circling) - 0.5 * (to_foe.length() - LIKED_RANGE).abs(),
        };
        let wants_cover = self.me.battery.charge < SHOT_COST;
        let sight = if self.is_clear(there, self.foe.at.0) == wants_cover { 0.0 } else { 20.0 };
        let past_wall = (there.abs() - FIELD + 50.0).max(Vec2::ZERO).length();
        let past_ring = (there.length() - self.safe_radius).max(0.0);
        let blocked = if self.is_clear(self.me.at.0, self.me.at.0 + steer * 60.0) { 0.0 } else { 120.0 };
        goal + sight - blocked - 2.0 * past_wall - 4.0 * past_ring - 400.0 * self.danger(velocity, 35.0)
    }

    /// About how many shots would hit within `steps`, at this velocity.
    fn danger(&self, velocity: Vec2, steps: f32) -> f32 {
        let risk = |&(at, flight): &(Vec2, Vec2)| {
            let miss = distance_to_path(self.me.at.0, at, at + (flight - velocity) * steps);
            (1.0 - miss / (2.0 * (SHIP_RADIUS + SHOT_RADIUS))).max(0.0)
        };
        self.threats.iter().map(risk).sum()
    }

    /// Where to shoot: at the foe or ahead of it, and off a wall if a pillar is in the way.
    fn aim(&self) -> Option<Vec2> {
        let (from, foe) = (self.me.at.0, self.foe.at.0);
        let lead = from.distance(foe) / SHOT_SPEED * (0.3 + 0.8 * self.whim(11));
        let target = (foe + self.foe.velocity.0 * lead).clamp(-FIELD, FIELD);
        let off_wall = |wall: f32| {
            let mirrored = vec2(target.x, 2.0 * wall - target.y);
            let turn = from.lerp(mirrored, (wall - from.y) / (mirrored.y - from.y));
            (self.is_clear(from, turn) && self.is_clear(turn, target)).then_some(mirrored)
        };
        let wall = (FIELD.y - SHOT_RADIUS).copysign(from.y + target.y);
        let aim = if self.is_clear(from, target) { target } else { off_wall(wall)? } - from;
        Some(aim + aim.perp() * self.skill.scatter * (2.0 * self.whim(13) - 1.0))
    }

    fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.pillars.iter().all(|&(at, radius)| distance_to_path(at, from, to) > radius + 2.0 * SHOT_RADIUS)
    }
}

fn distance_to_path(point: Vec2, from: Vec2, to: Vec2) -> f32 {
    let path = to - from;
    let share = (point - from).dot(path) / (path.length_squared() + f32::EPSILON);
    point.distance(from + path * share.clamp(0.0, 1.0))
}
