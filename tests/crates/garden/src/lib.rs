//! A library built on `ecs`, which it knows as `engine`.
//!
//! It uses every macro and option under the lints in its manifest, so it builds, and passes
//! clippy, only while generated code is free of warnings.
#![no_std]

pub use engine;
use engine::prelude::*;

/// How tall a plant is.
#[derive(Component, Debug, Default, Clone, Copy, PartialEq, Eq)]
#[component(track, alias = "Size")]
pub struct Height(pub u32);

/// A plant that grows by itself.
#[derive(Component, Debug)]
#[component(requires(Height), excludes(Stone), implements(Smell), on_add = announce, on_remove = announce)]
pub struct Weed;

/// Something that never grows.
#[derive(Component, Debug)]
#[component(sparse, immutable, name = "Rock")]
pub enum Stone {
    /// A small one.
    Pebble,
}

/// Where a plant stands.
#[derive(Component, Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[component(index(ordered, unique))]
pub struct Plot {
    /// Counted from the gate.
    pub number: u8,
}

/// Up to `N` of something.
#[derive(Component, Debug, Clone, PartialEq, Eq, Hash)]
#[component(clone, debug, index, requires(Height))]
pub struct Basket<T, const N: usize>(pub [T; N]);

/// How much a plant grows in a tick.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct Rain(pub u32);

/// A plant was cut.
#[derive(Event, Debug, Clone)]
pub struct Cut(pub Entity);

/// One plant keeps the sun from another.
#[derive(Relation, Debug)]
#[relation(single, acyclic, cascade)]
pub struct Shades;

/// What has a scent.
pub trait Smell {}

impl Smell for Weed {}

fn announce(_: &Weed, _: &mut Hook<'_>) {}

/// A new weed.
#[derive(Bundle, Debug)]
pub struct Seedling {
    /// Its height.
    pub height: Height,
    /// Its kind.
    pub weed: Weed,
}

/// A plant, to be changed.
#[derive(QueryData, Debug)]
pub struct Plant<'a> {
    /// Its id.
    pub entity: Entity,
    /// Its height.
    pub height: &'a mut Height,
}

/// A plant of the next generation.
#[derive(QueryData, Debug)]
pub struct Offspring<'a> {
    /// Its height. The name is a keyword in the edition of the macros.
    pub gen: &'a mut Height,
}

/// All that mowing takes.
#[derive(SystemParam, Debug)]
pub struct Mower<'w> {
    plants: Query<'w, Plant<'w>>,
    cuts: EventWriter<'w, Cut>,
}

/// Every height, to be changed.
pub type Heights<'w> = Query<'w, &'static mut Height>;

system!(
    /// Weeds grow with the rain.
    ///
    /// This example runs only if rustdoc sees the comment:
    ///
    /// ```
    /// let mut world = garden::engine::EntityManager::new();
    /// world.insert_resource(garden::Rain(1));
    /// world.run(garden::grow).unwrap();
    /// ```
    #[parallel]
    pub fn grow(height: &mut Height, _: With<Weed>, rain: Res<'_, Rain>) {
        height.0 += rain.0;
    }

    /// Cuts every plant down to `LIMIT`.
    pub fn mow<const LIMIT: u32>(mut mower: Mower<'_>) {
        for plant in mower.plants.iter_mut().filter(|plant| plant.height.0 > LIMIT) {
            plant.height.0 = LIMIT;
            mower.cuts.send(Cut(plant.entity));
        }
    }

    /// Whether it rains.
    pub fn raining(rain: Option<Res<'_, Rain>>) -> bool {
        rain.is_some_and(|rain| rain.0 > 0)
    }

    /// Kills everything that has a `T`.
    pub fn uproot<T: Component>(world: &mut EntityManager) -> engine::Result<()> {
        world.kill_all::<With<T>>().map(drop)
    }

    /// Does nothing.
    pub fn rest() {}
);
