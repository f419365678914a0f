//! Prizes that lie on the field, and the gear that they give.

use std::time::Duration;

use ecs::app::prelude::*;
use glam::{Vec2, vec2};
use serde::{Deserialize, Serialize};

use super::bursts::{Blast, burst};
use super::motion::{FIELD, LARGEST_PILLAR, Pillar, Position, Radius, carry};
use super::prefabs::Prefabs;
use super::ring::Ring;
use super::rounds::Stage;
use super::ships::{FULL_HULL, Hull, SHIP_RADIUS};
use super::{Lifetime, Part, Side};

pub const PICKUP_RADIUS: f32 = 18.0;
const INTERVAL: Duration = Duration::from_secs(5);
const REPAIR_POINTS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Prize {
    Repair,
    Wings,
    Guard,
}

impl Prize {
    pub const ALL: [Self; 3] = [Self::Repair, Self::Wings, Self::Guard];
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pickup(pub Prize);

/// The root of a tree of parts, as a child of a ship.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Gear(pub Prize);

/// Triggered on the ship that gets a prize.
#[derive(Event, Clone)]
pub struct Collected(pub Prize);

pub fn plugin(app: &mut App) {
    app.add_system(FixedUpdate, drop_pickup.run_if(every(INTERVAL)).in_set(Part::Prepare))
        // Before `carry`, so that new gear is in its place when it is first drawn.
        .add_system(FixedUpdate, collect.in_set(Part::Move).before(carry))
        .observe(repair)
        .observe(equip);
}

system!(
    /// There is a ring only during a fight, so at other times this does not run.
    fn drop_pickup(
        ring: Single<&Ring>,
        pillars: Near<Position, Radius, With<Pillar>>,
        time: Res<Time>,
        mut commands: Commands,
    ) {
        // The step is the seed, so there is no generator to keep.
        let mut dice = fastrand::Rng::with_seed(time.steps());
        let prize = Prize::ALL[usize::from(dice.u8(..3))];
        let is_free = |at: &Vec2| {
            let mut near = pillars.within(at.to_array(), LARGEST_PILLAR + 2.0 * PICKUP_RADIUS);
            near.all(|pillar| pillar.distance_squared.sqrt() > pillar.data.0 + 2.0 * PICKUP_RADIUS)
        };
        let places = (0..16).map(|_| (vec2(dice.f32(), dice.f32()) - 0.5) * FIELD * vec2(1.2, 1.7));
        if let Some(at) = places.filter(is_free).find(|at| at.length() < ring.radius) {
            commands.spawn((Pickup(prize), Position(at), Lifetime::millis(9_500), Scoped(Stage::Fight)));
        }
    }

    fn collect(
        entity: Entity,
        pickup: &Pickup,
        at: &Position,
        ships: Near<Position, Side, With<Hull>>,
        mut commands: Commands,
    ) {
        if let Some(ship) = ships.nearest(at.point(), PICKUP_RADIUS + SHIP_RADIUS) {
            commands.trigger(ship.entity, Collected(pickup.0));
            commands.spawn(burst(Blast::Collect, *ship.data, at.0, Vec2::ZERO));
            commands.kill_entity(entity);
        }
    }

    #[observer]
    fn repair(collected: On<Collected>, hull: &mut Hull) {
        if collected.0 == Prize::Repair {
            hull.points = FULL_HULL.min(hull.points + REPAIR_POINTS);
        }
    }

    #[observer]
    fn equip(
        collected: On<Collected>,
        worn: Sources<ChildOf, (Entity, &Gear)>,
        prefabs: Res<Prefabs>,
        mut commands: Commands,
    ) {
        let prefab = match collected.0 {
            Prize::Repair => return,
            Prize::Wings => prefabs.wings,
            Prize::Guard => prefabs.guard,
        };
        for (_, (old, _)) in worn.iter().filter(|(_, (_, gear))| gear.0 == collected.0) {
            commands.kill_entity(old);
        }
        let gear = commands.clone_tree(prefab);
        commands.relate(gear, ChildOf, collected.entity());
    }
);
