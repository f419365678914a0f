//! The types of the fixture of format 2, and the manager that it was saved from. The fuzz targets load
//! into these types too. The fixture is never regenerated, so what is here stays loadable.

use std::collections::BTreeMap;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terrain {
    pub heights: BTreeMap<(i32, i32), f32>,
    pub owners: BTreeMap<Option<Entity>, u8>,
    pub prices: BTreeMap<String, f64>,
    #[serde(rename = "$map")]
    pub chart: u8,
}

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Beacon {
    Dark,
    Lit { reach: f32, signals: BTreeMap<u16, bool> },
}

#[derive(Relation, Debug, Serialize, Deserialize)]
pub struct Distance(pub f64);

/// A manager that uses all that format 2 adds.
pub fn world(tag: u8) -> ecs::Result<EntityManager> {
    let mut world = EntityManager::with_tag(tag);
    let tower =
        world.spawn(Beacon::Lit { reach: f32::INFINITY, signals: [(7, true), (10, false)].into() })?;
    let terrain = Terrain {
        heights: [((0, -1), 0.5), ((2, 3), f32::NEG_INFINITY)].into(),
        owners: [(None, 0), (Some(tower), 9)].into(),
        prices: [("$float".into(), 1.0), ("$$".into(), 2.0), ("salt".into(), f64::INFINITY)].into(),
        chart: 4,
    };
    let island = world.spawn((terrain, Beacon::Dark))?;
    world.relate(tower, Distance(f64::NAN), island)?;
    Ok(world)
}
