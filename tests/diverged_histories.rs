//! A transient component stays only with the entity that it was given to, whoever gets its id later.

use ecs::Result;
use ecs::prelude::*;

#[derive(Component, Clone)]
struct Body;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(transient, index)]
struct Handle(u32);

type Spawn = fn(&mut EntityManager) -> Result<Entity>;

system!(
    fn by_command(mut commands: Commands) {
        commands.spawn(Body);
    }
);

const SPAWNS: [Spawn; 4] = [
    |world| world.spawn(Body),
    |world| world.spawn(Name::new("takes the full pipeline")),
    |world| world.spawn_batch([Body]).map(|ids| ids[0]),
    |world| world.run(by_command).map(|_| world.entities().max().unwrap()),
];

#[test]
fn a_transient_does_not_pass_to_another_entity_with_the_same_id() -> Result<()> {
    for (spawn, reuses_a_slot) in SPAWNS.into_iter().flat_map(|spawn| [(spawn, false), (spawn, true)]) {
        let mut world = EntityManager::new();
        let first = world.spawn(Body)?;
        if reuses_a_slot {
            world.kill_entity(first)?;
        }
        let start = world.snapshot()?;
        let mut histories = Vec::new();
        for _ in 0..3 {
            histories.push((spawn(&mut world)?, world.snapshot()?));
            world.restore(&start)?;
        }
        for (from, (id, given_in)) in histories.iter().enumerate() {
            for (to, (same_id, other)) in histories.iter().enumerate() {
                assert_eq!(id, same_id);
                world.restore(given_in)?;
                world.add_component(*id, Handle(1))?;
                world.restore(other)?;
                assert_eq!(world.has_component::<Handle>(*id), from == to);
                assert_eq!(world.find_one(&Handle(1)).is_some(), from == to);
            }
        }
    }
    Ok(())
}

#[test]
fn an_entity_from_before_the_fork_keeps_its_transient_in_both_histories() -> Result<()> {
    let mut world = EntityManager::new();
    let oldest = world.spawn(Body)?;
    world.restore(&world.snapshot()?)?;
    let older = world.spawn(Body)?;
    let fork = world.snapshot()?;
    world.spawn(Body)?;
    let one_way = world.try_clone()?.snapshot()?.clone();
    world.restore(&fork)?;
    world.add_component(oldest, Handle(1))?;
    world.add_component(older, Handle(2))?;
    world.restore(&one_way)?;
    assert_eq!([1, 2].map(|n| world.find_one(&Handle(n))), [Some(oldest), Some(older)]);
    Ok(())
}

#[test]
fn a_clone_and_its_original_spawn_different_entities() -> Result<()> {
    let mut world = EntityManager::new();
    let mut clone = world.try_clone()?;
    let id = world.spawn((Body, Handle(1)))?;
    assert_eq!(clone.spawn(Body)?, id);
    world.restore(&clone.snapshot()?)?;
    assert!(world.is_alive(id) && !world.has_component::<Handle>(id));
    Ok(())
}
