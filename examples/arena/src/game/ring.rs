//! The ring that closes on the centre, so that every round ends.

use std::time::Duration;

use ecs::app::prelude::*;
use serde::{Deserialize, Serialize};

use super::Part;
use super::motion::Position;
use super::rounds::Stage;
use super::ships::{Hit, Hull};

const FIRST_RADIUS: f32 = 760.0;
const CLOSING_SPEED: f32 = 0.3;
const BURN_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Ring {
    pub radius: f32,
}

pub fn plugin(app: &mut App) {
    app.add_system(OnEnter(Stage::Fight), open_ring)
        .add_system(FixedUpdate, close_ring.in_set(Part::Move))
        .add_system(FixedUpdate, burn.run_if(every(BURN_INTERVAL)).in_set(Part::Collide));
}

system!(
    fn open_ring(mut commands: Commands) {
        commands.spawn((Name::new("ring"), Ring { radius: FIRST_RADIUS }, Scoped(Stage::Fight)));
    }

    fn close_ring(ring: &mut Ring) {
        ring.radius = (ring.radius - CLOSING_SPEED).clamp(0.0, FIRST_RADIUS);
    }

    fn burn(ship: Entity, _: With<Hull>, at: &Position, ring: Single<&Ring>, mut commands: Commands) {
        if at.length() >= ring.radius {
            commands.trigger(ship, Hit { push: -at.normalize_or_zero() * 2.0 });
        }
    }
);
