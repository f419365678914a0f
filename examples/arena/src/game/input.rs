//! All that a player can say in one step, and all that peers send each other.

use ecs::app::prelude::*;
use glam::{Vec2, vec2};
use serde::{Deserialize, Serialize};

/// As a component, it is what a ship obeys in this step.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub steer: Stick,
    pub aim: Stick,
    pub fire: bool,
    pub dash: bool,
    /// Asks for another match.
    pub ready: bool,
}

/// A direction in two bytes, or none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stick(i8, i8);

impl Stick {
    pub fn towards(direction: Vec2) -> Self {
        let scaled = direction.normalize_or_zero() * 127.0;
        Self(scaled.x as i8, scaled.y as i8)
    }

    pub fn direction(self) -> Option<Vec2> {
        vec2(self.0.into(), self.1.into()).try_normalize()
    }
}
