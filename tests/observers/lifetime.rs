//! Observers are code, and what they remember is state.

use ecs::prelude::*;
use ecs::{Error, Format, ObserverId, On, OnAdd, OnRemove, Result, Snapshot};

use crate::common::{Log, assert_fails, logging_world, take_log};
use crate::{Damage, Health, Ping, health};

system!(
    #[observer]
    fn count(_: On<Ping>, health: &mut Health, mut calls: Local<u32>, mut hits: EventWriter<Damage>) {
        *calls += 1;
        health.0 = *calls;
        hits.send(Damage(*calls));
    }

    #[observer]
    fn born(_: OnAdd<Health>, mut log: ResMut<Log>) {
        log.note("born");
    }

    #[observer]
    fn died(_: OnRemove<Health>, mut log: ResMut<Log>) {
        log.note("died");
    }
);

fn ping(world: &mut EntityManager, entity: Entity) -> u32 {
    world.trigger(entity, Ping).unwrap();
    health(world, entity)
}

#[test]
fn a_restore_keeps_observers_and_rolls_their_locals_back() -> Result<()> {
    let mut world = logging_world();
    let orc = world.spawn(Health(0))?;
    let before = world.snapshot()?;
    for observer in [count(), born(), died()] {
        world.observe(observer)?;
    }
    assert_eq!(ping(&mut world, orc), 1);
    let after = world.snapshot()?;
    for (snapshot, next) in [(&after, 2), (&before, 1), (&after, 2)] {
        ping(&mut world, orc);
        world.restore(snapshot)?;
        assert_eq!(ping(&mut world, orc), next);
        let entity = world.spawn(Health(0))?;
        world.kill_entity(entity)?;
        assert_eq!(take_log(&mut world), ["born", "died"]);
    }

    let mut other = EntityManager::new();
    other.restore(&after)?;
    assert_eq!(ping(&mut other, orc), 1, "a snapshot has no observers");
    other.observe(count)?;
    assert_eq!(ping(&mut other, orc), 2);
    Ok(())
}

#[test]
fn a_load_keeps_observers_and_fires_none() -> Result<()> {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Calls(u32);
    system!(
        #[observer]
        fn up(_: OnAdd<Health>, mut calls: ResMut<Calls>) {
            calls.0 += 1;
        }
        #[observer]
        fn down(_: OnRemove<Health>, mut calls: ResMut<Calls>) {
            calls.0 += 100;
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Calls(0));
    let orc = world.spawn(Health(0))?;
    let mut save = Vec::new();
    world.save(&mut save, Format::Binary)?;
    for observer in [count(), up(), down()] {
        world.observe(observer)?;
    }
    ping(&mut world, orc);
    world.load_from(&save[..])?;
    world.check_invariants().unwrap();
    assert_eq!((world.get_resource::<Calls>()?.0, ping(&mut world, orc)), (0, 1));
    for _ in 0..3 {
        world.spawn(Health(0))?;
    }
    world.kill_entity(orc)?;
    assert_eq!(world.get_resource::<Calls>()?.0, 103);
    Ok(())
}

#[test]
fn a_clone_has_the_same_observers_and_its_own_state() -> Result<()> {
    fn is_shareable<T: Send + Sync>(_: &T) {}
    let mut world = logging_world();
    let orc = world.spawn(Health(0))?;
    let id = world.observe(count)?;
    world.observe(born)?;
    ping(&mut world, orc);
    let mut copy = world.try_clone()?;
    is_shareable(&copy);
    assert_eq!([ping(&mut copy, orc), ping(&mut copy, orc), ping(&mut world, orc)], [2, 3, 2]);
    copy.spawn_batch([Health(0)])?;
    assert_eq!(take_log(&mut copy), ["born"]);
    copy.unobserve(id)?;
    assert_eq!([ping(&mut copy, orc), ping(&mut world, orc)], [3, 3]);
    Ok(())
}

#[test]
fn unobserve_forgets_the_observer_and_its_locals() -> Result<()> {
    let (mut world, mut other) = (EntityManager::new(), EntityManager::new());
    let orc = world.spawn(Health(0))?;
    let id = world.observe(count)?;
    other.observe(count)?;
    assert_fails!(other.unobserve(id), Error::NoSuchObserver);
    assert_eq!([ping(&mut world, orc), ping(&mut world, orc)], [1, 2]);
    world.unobserve(id)?;
    assert_fails!(world.unobserve(id), Error::NoSuchObserver);
    let snapshot = world.snapshot()?;
    world.observe(count)?;
    assert_eq!(ping(&mut world, orc), 1);
    world.restore(&snapshot)?;
    assert_eq!(ping(&mut world, orc), 1);
    world.observe(count)?;
    assert_eq!(ping(&mut world, orc), 1, "the second use counts for itself, and runs last");
    Ok(())
}

#[test]
fn an_observer_can_remove_itself_by_command() -> Result<()> {
    #[derive(Resource)]
    struct Own(ObserverId);
    system!(
        #[observer]
        fn once(on: On<Ping>, own: Res<Own>, mut commands: Commands, mut log: ResMut<Log>) {
            log.note("once");
            let id = own.0;
            commands.queue(move |world| world.unobserve(id));
            commands.trigger(on.entity(), Ping);
        }
    );
    let mut world = logging_world();
    let id = world.observe(once)?;
    world.observe(count)?;
    world.insert_resource(Own(id));
    let orc = world.spawn(Health(0))?;
    assert_eq!(ping(&mut world, orc), 2);
    assert_eq!(take_log(&mut world), ["once"]);
    Ok(())
}

#[test]
fn an_observer_can_take_a_snapshot_while_it_holds_a_local() -> Result<()> {
    #[derive(Resource)]
    #[resource(transient)]
    struct Taken(Snapshot, usize);
    system!(
        #[observer]
        fn keep(
            _: On<Ping>,
            world: &EntityManager,
            mut calls: Local<Vec<u8>>,
            mut commands: Commands,
        ) -> Result<()> {
            calls.push(0);
            commands.insert_resource(Taken(world.snapshot()?, calls.len()));
            Ok(())
        }
    );
    let mut world = EntityManager::new();
    world.observe(keep)?;
    let entity = world.spawn(())?;
    world.trigger(entity, Ping)?;
    let Taken(snapshot, _) = world.remove_resource::<Taken>().unwrap();
    world.restore(&snapshot)?;
    world.trigger(entity, Ping)?;
    assert_eq!(world.get_resource::<Taken>()?.1, 2);
    Ok(())
}
