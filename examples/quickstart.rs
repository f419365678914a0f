//! The smallest whole program: two components, a resource and a system.

use ecs::prelude::*;

#[derive(Component, Debug, Clone)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Debug, Clone)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Component)]
struct Asleep;

#[derive(Resource, Clone)]
struct Time {
    delta: f32,
}

system!(
    /// Runs once for each entity that has both components and is awake.
    fn movement(position: &mut Position, velocity: &Velocity, _: Without<Asleep>, time: Res<Time>) {
        position.x += velocity.x * time.delta;
        position.y += velocity.y * time.delta;
    }
);

fn main() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Time { delta: 0.5 });
    let ball = world.spawn((Position { x: 0.0, y: 0.0 }, Velocity { x: 2.0, y: 0.0 }))?;

    let mut schedule = Schedule::new();
    schedule.add_system(movement);
    schedule.run(&mut world)?;

    assert_eq!(world.get_component::<Position>(ball)?.x, 1.0);
    println!("{}", world.meta_ref(ball)?);
    Ok(())
}
