//! What systems tell each other. Every event is read in the turn that sends it, so all are
//! `transient`: undo has no need to copy them.

use ecs::prelude::*;

/// A line for the [`Log`](super::Log).
#[derive(Event)]
#[event(transient)]
pub struct Message(pub String);

/// The hero's action took time, so the monsters get their turn.
#[derive(Event)]
#[event(transient)]
pub struct TurnSpent;

/// One creature swings at another.
#[derive(Event)]
#[event(transient)]
pub struct Attack {
    /// Who swings.
    pub attacker: Entity,
    /// At whom.
    pub victim: Entity,
}

/// A creature loses hit points.
#[derive(Event)]
#[event(transient)]
pub struct Damage {
    /// Who loses them.
    pub victim: Entity,
    /// How many.
    pub amount: u16,
}
