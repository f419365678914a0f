//! What the hero can try. An action is a component that the hero has for one turn, so each is
//! handled by a system of its own, and a frozen manager refuses them all.

use ecs::prelude::*;

use super::Point;

/// Every action.
pub type Actions = (Step, Wait, PickUp, Use, Discard, Descend);

/// Walk in a direction, or attack or talk to what stands there.
#[derive(Component)]
#[component(transient)]
pub struct Step(pub Point);

/// Let a turn pass.
#[derive(Component)]
#[component(transient)]
pub struct Wait;

/// Take an item from the floor.
#[derive(Component)]
#[component(transient)]
pub struct PickUp;

/// Drink, read, equip or put away a carried item.
#[derive(Component)]
#[component(transient)]
pub struct Use(pub Entity);

/// Put a carried item on the floor.
#[derive(Component)]
#[component(transient)]
pub struct Discard(pub Entity);

/// Take the stairs.
#[derive(Component)]
#[component(transient)]
pub struct Descend;
