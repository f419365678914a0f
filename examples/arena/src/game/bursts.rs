//! Sparks and explosions.
//!
//! A burst is an entity like any other, and the window draws its sparks from its age alone. So a rollback takes
//! back the explosion that never happened, and does not show any twice.

use ecs::app::prelude::*;
use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::motion::Position;
use super::{Lifetime, Side};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Blast {
    Spark,
    Parry,
    Hit,
    Collect,
    Wreck,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Burst {
    pub blast: Blast,
    pub side: Side,
    /// Where most sparks fly.
    pub drift: Vec2,
}

pub fn burst(blast: Blast, side: Side, at: Vec2, drift: Vec2) -> (Burst, Position, Lifetime) {
    let millis = match blast {
        Blast::Spark => 300,
        Blast::Parry | Blast::Hit | Blast::Collect => 500,
        Blast::Wreck => 1400,
    };
    (Burst { blast, side, drift }, Position(at), Lifetime::millis(millis))
}
