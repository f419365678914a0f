//! The types of the fixtures, and the manager that they were saved from. The fuzz targets load into
//! these types too. The fixtures are never regenerated, so what is here stays loadable.

use std::collections::{BTreeMap, HashMap};

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(requires(Position), excludes(Wall), track)]
pub struct Speed(pub f64);

/// It has no serde derive.
#[derive(Component)]
pub struct Wall;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Burning(pub u8);

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(index(ordered, unique))]
pub struct Seat(pub i32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Follows(pub Entity);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(name = "Life", alias = "HitPoints", version = 2, from(1 = HealthV1))]
pub struct Health {
    pub now: u32,
    pub most: u32,
}

#[derive(Deserialize)]
pub struct HealthV1(u32);

impl From<HealthV1> for Health {
    fn from(HealthV1(now): HealthV1) -> Self {
        Self { now, most: 100 }
    }
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(serde, clone)]
pub struct Tagged<T>(pub T);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Plan {
    Rest,
    Chase(Entity),
    Walk(i8, i8),
    Guard { post: Entity, turns: Option<u16> },
    Steps(Vec<Plan>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Loose {
    Count(u32),
    Owner { owner: Entity },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub items: HashMap<String, Loose>,
    pub slots: BTreeMap<i16, char>,
    pub grudges: HashMap<Entity, bool>,
    pub wide: (u128, i128),
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Component, Clone)]
#[component(no_save)]
pub struct Highlight;

pub mod map {
    #[derive(ecs::Component, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    pub struct Tile(pub u8);
}

pub mod rack {
    #[derive(ecs::Component, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    pub struct Tile(pub char);
}

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likes(pub f32);

/// It has no serde derive.
#[derive(Relation)]
#[relation(acyclic)]
pub struct Needs;

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub number: u64,
    pub player: Entity,
}

/// A manager that knows the generic type.
pub fn empty(tag: u8) -> EntityManager {
    let mut world = EntityManager::with_tag(tag);
    world.register::<Tagged<u8>>();
    world
}

/// A manager that uses every feature of the formats.
pub fn world(tag: u8) -> ecs::Result<EntityManager> {
    let mut world = empty(tag);
    let doomed = [world.create_entity()?, world.create_entity()?, world.create_entity()?];
    let rock = world.spawn((Name::new("röck \"1\"\n"), Position { x: 0.1, y: -0.0 }, Wall))?;
    let hero = world.spawn((Name::new("hero"), Speed(1e-7), Health { now: 7, most: 12 }, Seat(-1)))?;
    let tiles = world.spawn((map::Tile(200), rack::Tile('Ж'), Tagged(5_u8)))?;
    for index in [1, 0, 2] {
        world.kill_entity(doomed[index])?;
    }
    let dog = world.spawn((Follows(hero), Seat(2), Highlight))?;
    let guard = Plan::Guard { post: rock, turns: Some(300) };
    let plan = Plan::Steps(vec![Plan::Rest, Plan::Chase(doomed[0]), Plan::Walk(-1, 1), guard]);
    let pack = Pack {
        items: [("rope".into(), Loose::Count(2)), ("bone".into(), Loose::Owner { owner: dog })].into(),
        slots: [(-3, 'a'), (10, 'b'), (9, 'c')].into(),
        grudges: [(rock, true), (tiles, false)].into(),
        wide: (u128::MAX, i128::MIN),
        note: None,
    };
    world.add_components(hero, (plan, pack))?;
    for (heat, entity) in (1..).zip([tiles, hero, dog]) {
        world.add_component(entity, Burning(heat))?;
    }
    world.relate(dog, ChildOf, hero)?;
    world.relate(rock, Likes(0.25), hero)?;
    world.relate(dog, Likes(1.0), hero)?;
    world.relate(hero, Likes(-2.0), dog)?;
    world.relate(hero, Needs, tiles)?;
    world.insert_resource(Turn { number: u64::MAX, player: hero });
    Ok(world)
}
