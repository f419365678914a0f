//! The managers that the rows work on.

use ecs::prelude::*;
use serde::{Deserialize, Serialize};

pub const ENTITIES: usize = 100_000;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Position {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Velocity {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Health(pub u32);

/// One entity in a hundred has it, and so a table of its own.
#[derive(Component, Clone, Copy)]
pub struct Awake;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub enum Order {
    Idle,
    Walk { x: f32, y: f32 },
    Attack(Entity),
}

/// It is not `Copy`.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(track)]
pub struct Armour(pub u32);

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index)]
pub struct Serial(pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(sparse)]
pub struct Burning(pub u32);

pub fn body(number: usize) -> (Position, Velocity, Health) {
    let at = number as f32;
    (
        Position { x: at, y: -at, z: 0.5 },
        Velocity { x: 1.0, y: at.sqrt(), z: -2.0 },
        Health(number as u32 % 1_000),
    )
}

/// Three `Copy` components on each entity.
pub fn plain() -> ecs::Result<EntityManager> {
    let mut world = EntityManager::new();
    for number in 0..ENTITIES {
        let entity = world.spawn(body(number))?;
        if number % 100 == 0 {
            world.add_component(entity, Awake)?;
        }
    }
    Ok(world)
}

/// The same with a name, an enum, a tracked and an indexed component, and a parent. One in ten has a sparse one.
pub fn mixed() -> ecs::Result<EntityManager> {
    let mut world = plain()?;
    let entities = Vec::from_iter(world.entities());
    for (number, &entity) in (0..).zip(&entities) {
        let leader = entities[number as usize / 10 * 10];
        let order = [Order::Idle, Order::Walk { x: 1.0, y: 2.0 }, Order::Attack(leader)][number as usize % 3];
        world.add_components(
            entity,
            (Name::new(format!("unit {number}")), order, Armour(3), Serial(number)),
        )?;
        if entity == leader {
            world.add_component(entity, Burning(number))?;
        } else {
            world.relate(entity, ChildOf, leader)?;
        }
    }
    Ok(world)
}

/// Writes each column that can be written, in the tables that `F` matches.
pub fn write<F: QueryFilter + 'static>(world: &mut EntityManager) -> ecs::Result<()> {
    world.query_mut::<(&mut Position, &mut Velocity, &mut Health)>()?.filter::<F>().for_each(
        |(at, speed, health)| {
            (at.x, speed.z, health.0) = (at.x + speed.x, -speed.z, health.0 ^ 1);
        },
    );
    world.query_mut::<(&mut Order, &mut Armour)>()?.filter::<F>().for_each(|(_, armour)| armour.0 ^= 1);
    Ok(())
}
