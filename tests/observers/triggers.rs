//! `trigger`: matching, bubbling, parameters, failures and limits.

use std::rc::Rc;

use ecs::prelude::*;
use ecs::{Disabled, Error, NonSend, On, Result};

use crate::common::{Log, assert_fails, assert_mentions, logging_world, take_log};
use crate::{Armour, Damage, Health, Ping, health};

system!(
    #[observer]
    fn absorb(armour: &Armour, mut hit: On<Damage>) {
        hit.0 = hit.0.saturating_sub(armour.0);
    }

    #[observer]
    fn hurt(mut hit: On<Damage>, health: &mut Health) {
        health.0 -= hit.0;
        hit.stop();
    }

    #[observer]
    fn trace(hit: On<Damage>, mut log: ResMut<Log>) {
        log.note(format!("{} from {} with {}", hit.entity(), hit.origin(), hit.0));
    }
);

#[test]
fn an_event_bubbles_until_it_is_stopped() -> Result<()> {
    let mut world = logging_world();
    for observer in [absorb(), hurt(), trace()] {
        world.observe(observer)?;
    }
    let (fleet, ship, turret) =
        (world.spawn(Health(100))?, world.spawn(Health(10))?, world.spawn(Armour(2))?);
    world.relate(ship, ChildOf, fleet)?;
    world.relate(turret, ChildOf, ship)?;
    world.trigger(turret, Damage(5))?;
    assert_eq!((health(&world, ship), health(&world, fleet)), (7, 100));
    let expected = [turret, ship].map(|entity| format!("{entity} from {turret} with 3"));
    assert_eq!(take_log(&mut world), expected);
    Ok(())
}

#[test]
fn bubbling_round_a_loop_reaches_each_entity_once() -> Result<()> {
    #[derive(Relation)]
    struct Knows;
    #[derive(Event)]
    #[event(bubbles = Knows)]
    struct Rumour;
    system!(
        #[observer]
        fn hear(rumour: On<Rumour>, mut log: ResMut<Log>) {
            log.note(rumour.entity());
        }
    );
    let mut world = logging_world();
    world.observe(hear)?;
    let all = world.spawn_batch([(); 4])?;
    for (source, target) in [(0, 1), (0, 2), (1, 3), (2, 3), (3, 0), (3, 3)] {
        world.relate(all[source], Knows, all[target])?;
    }
    world.trigger(all[0], Rumour)?;
    assert_eq!(take_log(&mut world), Vec::from_iter(all.iter().map(Entity::to_string)));
    Ok(())
}

#[test]
fn a_trigger_is_not_sent_and_a_send_is_not_triggered() -> Result<()> {
    let mut world = logging_world();
    world.observe(trace)?;
    let entity = world.spawn(())?;
    world.send(Damage(1));
    world.trigger(entity, Damage(2))?;
    assert_eq!(Vec::from_iter(world.read_events(&mut EventCursor::<Damage>::new()).map(|hit| hit.0)), [1]);
    assert_eq!(take_log(&mut world), [format!("{entity} from {entity} with 2")]);
    Ok(())
}

#[test]
fn systems_threads_and_hooks_trigger_by_command() -> Result<()> {
    #[derive(Component)]
    #[component(on_add = |_, hook| { let entity = hook.entity(); hook.commands().trigger(entity, Damage(4)) })]
    struct Poison;
    system!(
        fn serial(entity: Entity, health: &Health, mut commands: Commands) {
            assert_eq!(health.0, 10);
            commands.trigger(entity, Damage(1));
        }
        #[parallel]
        fn threaded(entity: Entity, _: With<Health>, mut commands: ParCommands) {
            commands.trigger(entity, Damage(2));
        }
    );
    let mut world = logging_world();
    world.observe(hurt)?;
    world.observe(trace)?;
    let all = world.spawn_batch(vec![Health(10); crate::common::size(20_000, 20)])?;
    world.run(serial)?;
    take_log(&mut world);
    world.run(threaded)?;
    assert_eq!(take_log(&mut world), Vec::from_iter(all.iter().map(|e| format!("{e} from {e} with 2"))));
    world.add_component(all[0], Poison)?;
    assert_eq!((health(&world, all[0]), health(&world, all[1])), (3, 7));
    Ok(())
}

#[test]
fn a_dead_entity_is_an_error_or_a_rejected_command() -> Result<()> {
    system!(
        fn late(entity: Entity, mut commands: Commands) {
            commands.kill_entity(entity);
            commands.trigger(entity, Damage(1));
        }
    );
    let mut world = logging_world();
    world.observe(trace)?;
    let entity = world.spawn(())?;
    assert_eq!(world.run(late)?.rejected().len(), 1);
    assert_fails!(world.trigger(entity, Damage(1)), Error::NoSuchEntity { .. });
    assert!(take_log(&mut world).is_empty());
    Ok(())
}

#[test]
fn a_failure_stops_neither_the_others_nor_the_commands() -> Result<()> {
    #[derive(Resource)]
    struct Absent;
    system!(
        #[observer]
        fn refuse(_: On<Damage>, mut commands: Commands) -> Result<(), &'static str> {
            commands.spawn(Armour(1));
            Err("not today")
        }
        #[observer]
        fn needy(_: On<Ping>, _: With<Health>, _absent: Res<Absent>) {}
        #[observer]
        fn failing_command(_: On<Ping>, _: With<Armour>, mut commands: Commands) {
            commands.queue(|world| world.get_resource::<Absent>().map(drop));
        }
    );
    let mut world = EntityManager::new();
    for observer in [refuse(), hurt(), needy(), failing_command()] {
        world.observe(observer)?;
    }
    let (orc, rock) = (world.spawn(Health(10))?, world.spawn(())?);
    let text = assert_fails!(world.trigger(orc, Damage(3)), Error::ObserverFailed { .. });
    assert_mentions(&text, &["`refuse`", "not today", &orc.to_string()]);
    assert_eq!(health(&world, orc), 7);
    let shield = world.query::<Entity>().filter::<With<Armour>>().single()?;

    world.trigger(rock, Ping)?;
    assert_mentions(&assert_fails!(world.trigger(orc, Ping), Error::ObserverFailed { .. }), &["Absent"]);
    let text = assert_fails!(world.trigger(shield, Ping), Error::HookFailed { .. });
    assert_mentions(&text, &["the observer `failing_command`", "Absent"]);
    Ok(())
}

#[test]
fn observers_that_trigger_each_other_for_ever_are_stopped() -> Result<()> {
    system!(
        #[observer]
        fn there(ping: On<Ping>, mut commands: Commands) {
            commands.trigger(ping.entity(), Damage(0));
        }
        #[observer]
        fn back(hit: On<Damage>, mut commands: Commands) {
            commands.trigger(hit.entity(), Ping);
        }
    );
    let mut world = EntityManager::new();
    let entity = world.spawn(())?;
    world.observe(there)?;
    // With one `back` the chain is too deep, and with two too wide.
    let mut added = Vec::new();
    for _ in 0..2 {
        added.push(world.observe(back)?);
        let text = assert_fails!(world.trigger(entity, Ping), Error::HookLimit { .. });
        assert_mentions(&text, &["observers that trigger each other"]);
        world.check_invariants().unwrap();
    }
    added.into_iter().try_for_each(|id| world.unobserve(id))?;
    world.trigger(entity, Ping)
}

#[test]
fn a_frozen_manager_runs_observers_only_if_none_changes_entities() -> Result<()> {
    let mut world = logging_world();
    let orc = world.spawn(Health(10))?;
    world.freeze();
    world.observe(trace)?;
    world.trigger(orc, Damage(1))?;
    assert_eq!(take_log(&mut world).len(), 1);
    world.observe(hurt)?;
    assert_fails!(world.trigger(orc, Damage(1)), Error::Frozen);
    assert_eq!((take_log(&mut world).len(), health(&world, orc)), (0, 10));
    Ok(())
}

#[test]
fn a_disabled_entity_matches_as_in_a_query() -> Result<()> {
    system!(
        #[observer]
        fn asleep(_: On<Damage>, _: With<Disabled>, health: &Health, mut log: ResMut<Log>) {
            log.note(health.0);
        }
    );
    let mut world = logging_world();
    for observer in [hurt(), asleep(), trace()] {
        world.observe(observer)?;
    }
    let orc = world.spawn(Health(10))?;
    world.disable(orc)?;
    world.trigger(orc, Damage(1))?;
    assert_eq!(take_log(&mut world), ["10".into(), format!("{orc} from {orc} with 1")]);
    Ok(())
}

#[test]
fn systems_and_observers_see_each_others_writes_once() -> Result<()> {
    #[derive(Component)]
    #[component(track)]
    struct Score(u32);
    system!(
        #[observer]
        fn score(_: On<Damage>, score: &mut Score) {
            score.0 += 1;
        }
        #[observer]
        fn poll(_: On<Ping>, changed: Query<Entity, Changed<Score>>, mut log: ResMut<Log>) {
            log.note(changed.count());
        }
        fn watch(changed: Query<Entity, Changed<Score>>, mut log: ResMut<Log>) {
            log.note(changed.count());
        }
    );
    let mut world = logging_world();
    world.observe(score)?;
    world.observe(poll)?;
    let all = world.spawn_batch([Score(0), Score(0)])?;
    for hit in [false, false, true, false] {
        if hit {
            world.trigger(all[0], Damage(0))?;
        }
        world.trigger(all[0], Ping)?;
        world.run(watch)?;
    }
    assert_eq!(take_log(&mut world), ["2", "2", "0", "0", "1", "1", "0", "0"]);
    Ok(())
}

#[test]
fn a_value_of_another_thread_fails_the_observer() -> Result<()> {
    system!(
        #[observer]
        fn play(_: On<Ping>, device: Option<NonSend<Rc<u32>>>, mut log: ResMut<Log>) {
            log.note(device.is_some());
        }
    );
    let mut world = logging_world();
    world.insert_non_send(Rc::new(1_u32))?;
    world.observe(play)?;
    let entity = world.spawn(())?;
    let elsewhere = std::thread::scope(|scope| scope.spawn(|| world.trigger(entity, Ping)).join().unwrap());
    assert_mentions(&assert_fails!(elsewhere, Error::ObserverFailed { .. }), &["thread"]);
    world.trigger(entity, Ping)?;
    assert_eq!(take_log(&mut world), ["true"]);
    Ok(())
}

#[test]
fn an_observer_is_skipped_without_its_single_entity() -> Result<()> {
    system!(
        #[observer]
        fn inspect(_: On<Ping>, armour: ecs::Single<&Armour>, mut log: ResMut<Log>) {
            log.note(armour.0);
        }
    );
    let mut world = logging_world();
    world.observe(inspect)?;
    let entity = world.spawn(())?;
    for thickness in 1..4 {
        world.trigger(entity, Ping)?;
        world.spawn(Armour(thickness))?;
    }
    assert_eq!(take_log(&mut world), ["1"]);
    Ok(())
}

#[test]
fn a_closure_can_observe() -> Result<()> {
    let (mut world, bonus) = (EntityManager::new(), Box::new(5));
    world.observe(system!(
        #[observer]
        move |_: On<Ping>, health: &mut Health| health.0 += *bonus
    ))?;
    let orc = world.spawn(Health(1))?;
    world.trigger(orc, Ping)?;
    assert_eq!(health(&world, orc), 6);
    Ok(())
}

#[test]
fn a_conflict_between_generic_types_is_refused_by_observe() -> Result<()> {
    #[derive(Component)]
    struct Slot<T>(T);
    system!(
        #[observer]
        fn copy<A: Send + Sync + 'static, B: Send + Sync + 'static>(
            _: On<Ping>,
            _a: &mut Slot<A>,
            _b: &Slot<B>,
        ) {
        }
    );
    let mut world = EntityManager::new();
    world.observe(copy::<u8, u16>)?;
    assert_mentions(
        &assert_fails!(world.observe(copy::<u8, u8>), Error::Conflict { .. }),
        &["observer `copy`"],
    );
    Ok(())
}
