//! The types and systems that the tests share.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::rig::{Plain, inspector};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed(pub f32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub items: Vec<String>,
    pub owner: Option<Entity>,
}

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index(unique))]
pub struct Badge(pub u32);

#[derive(Component, Debug)]
#[component(sparse)]
pub struct Asleep;

#[derive(Component, Debug)]
#[component(excludes(Speed))]
pub struct Rooted;

/// It has no serde.
#[derive(Component, Clone, Debug)]
pub struct Mood(#[expect(dead_code, reason = "it is read through `Debug`")] pub u8);

/// It has not even `Debug`.
#[derive(Component, Clone)]
pub struct Secret(#[expect(dead_code, reason = "nothing can read it")] pub u8);

#[derive(Component, Serialize, Deserialize)]
#[component(transient)]
pub struct Glow(pub u8);

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub points: u64,
}

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likes {
    pub much: u8,
}

system!(
    pub fn walk(position: &mut Position, speed: &Speed, _: Without<Asleep>) {
        position.x += speed.0;
    }
);

pub const POSITION: &str = "server::game::Position";
pub const SPEED: &str = "server::game::Speed";
pub const SCORE: &str = "server::game::Score";

/// A game with a hero who walks, and a rock.
pub fn small_game() -> (Plain, Entity, Entity) {
    let mut game = Plain::new(inspector());
    game.schedule.add_system(walk);
    game.world.insert_resource(Score { points: 3 });
    let hero = game.world.spawn((Name::new("Hero"), Position { x: 1.0, y: 2.0 }, Speed(0.5), Badge(1)));
    let rock = game.world.spawn((Name::new("Rock"), Position { x: 9.0, y: 8.0 }, Mood(4), Secret(5)));
    (game, hero.unwrap(), rock.unwrap())
}

/// All that an edit could change.
pub fn dump(world: &EntityManager) -> String {
    world.check_invariants().unwrap();
    let entities = Vec::from_iter(world.entities().map(|entity| world.meta_ref(entity).unwrap().to_string()));
    let links = Vec::from_iter(world.relation_types().into_iter().map(|info| world.links_by_info(info)));
    format!("{entities:?} {links:?} {:?}", Vec::from_iter(world.get_all_resources()))
}
