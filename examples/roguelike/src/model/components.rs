//! What entities are made of. Each component can be named in a content file.
//!
//! `Debug` shows a value to the look command, `Clone` lets undo copy it, and serde's traits save
//! it. A unit struct needs none of them.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use super::Point;

/// Where a creature stands. The index is unique, so no rule can put two creatures on one tile.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index(unique), requires(Name, Glyph), excludes(Lying))]
pub struct Standing(pub Point);

/// Where an item lies, with any number of others. A carried item lies nowhere.
#[derive(Component, Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index, requires(Item))]
pub struct Lying(pub Point);

/// How an entity is drawn.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Glyph(pub char, pub Tint);

impl Default for Glyph {
    fn default() -> Self {
        Self('?', Tint::White)
    }
}

/// The colour of a [`Glyph`].
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Tint {
    White,
    Gray,
    Red,
    Green,
    Yellow,
    Magenta,
    Cyan,
}

/// The hero.
#[derive(Component)]
#[component(requires(Health, Fighter), excludes(Monster, Item))]
pub struct Player;

/// A creature that attacks the hero.
#[derive(Component)]
#[component(requires(Health, Fighter), excludes(Item))]
pub struct Monster;

/// A monster that has seen the hero.
#[derive(Component)]
#[component(sparse)]
pub struct Hunting;

/// Hit points.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Health {
    /// What is left. At 0 the creature dies.
    pub now: u16,
    /// The most that healing gives.
    pub max: u16,
}

impl Default for Health {
    fn default() -> Self {
        Self { now: 1, max: 1 }
    }
}

/// Skill in a fight, before any gear.
#[derive(Component, Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Fighter {
    /// A blow does between half of this and all of it.
    pub attack: u16,
    /// Taken off each blow received.
    pub defense: u16,
}

impl Fighter {
    /// This skill with the bonuses of some gear.
    pub fn with<'a>(mut self, gear: impl IntoIterator<Item = &'a Gear>) -> Self {
        for Gear { slot, bonus } in gear {
            let skill = match slot {
                Slot::Hand => &mut self.attack,
                Slot::Body => &mut self.defense,
            };
            *skill = skill.saturating_add(*bonus);
        }
        self
    }
}

/// What something says when the hero walks into it: one line each time, round and round.
#[derive(Component, Debug, Clone, Serialize, Deserialize)]
pub struct Dialog(pub Vec<String>);

/// Something that can be carried.
#[derive(Component, Default)]
#[component(requires(Name, Glyph))]
pub struct Item;

/// An item that gives back hit points, once.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
#[component(requires(Item))]
pub struct Heals(pub u16);

/// An item that hurts every monster in sight, once.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
#[component(requires(Item))]
pub struct Blasts(pub u16);

/// An item that can be equipped.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
#[component(requires(Item), excludes(Heals, Blasts))]
pub struct Gear {
    /// Where it goes.
    pub slot: Slot,
    /// Added to [`Fighter::attack`] in the hand, and to [`Fighter::defense`] on the body.
    pub bonus: u16,
}

/// A place for one piece of [`Gear`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Slot {
    /// For a weapon.
    Hand,
    /// For armour.
    Body,
}

/// The item that wins the game.
#[derive(Component)]
#[component(requires(Item))]
pub struct Prize;

/// Where and how often a template of the catalog turns up in the dungeon.
#[derive(Component, Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Rarity {
    /// The first level that has it.
    pub depth: u16,
    /// Its share of the draws, against the other monsters or the other items.
    pub weight: u16,
}

/// From an item to the creature that has it in its pack.
#[derive(Relation)]
#[relation(single, cascade)]
pub struct CarriedBy;

/// From a carried piece of [`Gear`] to the creature that has it in use.
#[derive(Relation)]
#[relation(single)]
pub struct EquippedBy;
