//! The game's data: components, relations, resources and events. No rule lives here.

mod actions;
mod components;
mod events;
mod map;
mod point;
mod resources;

pub use actions::{Actions, Descend, Discard, PickUp, Step, Use, Wait};
pub use components::{
    Blasts, CarriedBy, Dialog, EquippedBy, Fighter, Gear, Glyph, Heals, Health, Hunting, Item, Lying,
    Monster, Player, Prize, Rarity, Slot, Standing, Tint,
};
pub use events::{Attack, Damage, Message, TurnSpent};
pub use map::{Map, Tile};
pub use point::Point;
pub use resources::{Dice, Log, Outcome, Progress, Sight};
