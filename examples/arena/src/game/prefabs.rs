//! The trees of entities that the game copies.

use ecs::app::prelude::*;
use glam::vec2;
use serde::{Deserialize, Serialize};

use super::Lifetime;
use super::input::Input;
use super::motion::{Facing, Mount, Radius, Spinning, Velocity};
use super::pickups::{Gear, Prize};
use super::ships::{Engine, Hull, SHIP_RADIUS};
use super::weapons::{Battery, Gun, Orb};

#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
pub struct Prefabs {
    pub ship: Entity,
    pub wings: Entity,
    pub guard: Entity,
}

pub fn plugin(app: &mut App) {
    app.add_system(Startup, build_prefabs);
}

system!(
    fn build_prefabs(mut commands: Commands) {
        let ship = commands
            .spawn_tree((Name::new("ship"), Velocity::default(), Facing::default(), Radius(SHIP_RADIUS)))
            .add((Input::default(), Hull::default(), Engine::default(), Battery::default()))
            .with_child((Name::new("nose gun"), Gun, Mount::at(14.0, 0.0)))
            .disable()
            .id();

        let wing = |side: f32| Mount { offset: vec2(0.0, 22.0 * side), turn: vec2(7.0, side).normalize() };
        let wings = commands
            .spawn_tree((
                Name::new("wings"),
                Gear(Prize::Wings),
                Mount::at(0.0, 0.0),
                Lifetime::millis(8_000),
            ))
            .with_child((Name::new("left gun"), Gun, wing(-1.0)))
            .with_child((Name::new("right gun"), Gun, wing(1.0)))
            .disable()
            .id();

        let guard = commands
            .spawn_tree((
                Name::new("guard"),
                Gear(Prize::Guard),
                Mount::at(0.0, 0.0),
                Lifetime::millis(12_000),
            ))
            .add(Spinning)
            .with_child((Name::new("orb"), Orb, Mount::at(42.0, 0.0)))
            .with_child((Name::new("orb"), Orb, Mount::at(-21.0, 36.4)))
            .with_child((Name::new("orb"), Orb, Mount::at(-21.0, -36.4)))
            .disable()
            .id();

        commands.insert_resource(Prefabs { ship, wings, guard });
    }
);
