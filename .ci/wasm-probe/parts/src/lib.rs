//! Components whose registration has to survive being linked from another crate.
#![no_std]

use ecs::prelude::*;

/// A place on a line.
#[derive(Component, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Position(pub f32);

/// In an incremental build this is an object file that nothing refers to.
pub mod unused {
    /// No code names this type: it is known only by its registration.
    #[derive(ecs::Component)]
    pub struct Haunted;
}
