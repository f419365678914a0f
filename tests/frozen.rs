//! A frozen manager: entities, components and relations cannot change, and the rest goes on.

mod common;

use common::{Log, assert_fails, dump, logging_world, take_log};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Clone, Debug, PartialEq)]
#[component(track, implements(Send))]
struct Health(u32);

#[derive(Component, Clone, Debug)]
struct Plain(u32);

#[derive(Component, Debug)]
#[component(sparse)]
struct Wet;

#[derive(Relation, Clone, Debug, PartialEq)]
struct Likes(u32);

#[derive(Event, Clone)]
struct Ping;

#[test]
fn every_mutating_call_answers_frozen_and_changes_nothing() -> Result<()> {
    let mut world = EntityManager::new();
    let (e, bare) = (world.spawn((Health(1), Plain(1), Wet))?, world.spawn(Plain(2))?);
    // Each of these has been done before, so that no shortcut is left untried.
    let spare = world.spawn(Plain(3))?;
    world.add_component(spare, Wet)?;
    world.remove_component::<Plain>(spare)?;
    world.add_component(spare, Plain(3))?;
    world.relate(e, Likes(1), e)?;
    let (before, snapshot, next_id) =
        (dump(&world), Snapshot::default(), world.try_clone()?.create_entity()?);
    world.freeze();
    let results = [
        world.create_entity().map(drop),
        world.create_meta().map(drop),
        world.spawn(Plain(0)).map(drop),
        world.spawn_batch([Plain(0)]).map(drop),
        world.spawn_boxed([BoxedComponent::new(Wet)]).map(drop),
        world.kill_entity(bare),
        world.kill_all::<With<Plain>>().map(drop),
        world.clear(),
        world.add_component(bare, Plain(0)).map(drop),
        world.add_component(bare, Wet).map(drop),
        world.add_components(bare, (Health(0), Wet)),
        world.add_boxed(bare, BoxedComponent::new(Wet)).map(drop),
        world.remove_component::<Plain>(bare).map(drop),
        world.remove_component::<Wet>(e).map(drop),
        world.remove_components::<(Health, Wet)>(e),
        world.remove_component_by_name(e, "Health").map(drop),
        world.get_component_mut::<Health>(e).map(drop),
        world.get_component_by_name_mut(e, "Health").map(drop),
        world.get_all_components_of_type_mut::<Health>().map(drop),
        world.get_all_by_name_mut("Health").map(drop),
        world.get_all_implementing_mut::<dyn Send>().map(drop),
        world.query_mut::<&mut Plain>().map(drop),
        world.query_mut::<(Entity, Option<Mut<Health>>)>().map(drop),
        world.relate(e, Likes(0), bare).map(drop),
        world.unrelate::<Likes>(e, e).map(drop),
        world.get_relation_mut::<Likes>(e, e).map(drop),
        world.restore(&snapshot),
        world.meta(e)?.add(Health(0)).map(drop),
        world.meta(e)?.add_all((Health(0), Wet)).map(drop),
        world.meta(e)?.get_mut::<Health>().map(drop),
        world.meta(e)?.get_by_name_mut("Health").map(drop),
        world.meta(e)?.remove::<Health>().map(drop),
        world.meta(e)?.remove_all(),
        world.meta(e)?.relate(Likes(0), bare).map(drop),
        world.meta(e)?.unrelate::<Likes>(e).map(drop),
        world.meta(e)?.kill(),
    ];
    for (number, result) in results.into_iter().enumerate() {
        assert!(matches!(result, Err(Error::Frozen)), "call {number}: {result:?}");
    }
    assert!(world.is_frozen());
    assert_eq!((dump(&world), world.get_component::<Plain>(bare)?.0), (before, 2));
    assert_eq!(Vec::from_iter(world.targets(e)), [(e, &Likes(1))]);
    world.unfreeze();
    assert_eq!((world.is_frozen(), world.create_entity()?), (false, next_id));
    Ok(())
}

#[test]
fn reads_resources_and_events_go_on() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(Health(1))?;
    world.freeze();
    assert_eq!(world.query::<&Health>().single()?, &Health(1));
    assert_eq!(world.meta(entity)?.get::<Health>()?, &Health(1));
    world.insert_resource(Log::default());
    world.get_resource_mut::<Log>()?.note("a");
    world.with_resource(|_, log: &mut Log| log.note("b"))?;
    assert_eq!(world.remove_resource::<Log>().unwrap().0, ["a", "b"]);
    world.send(Ping);
    assert_eq!(world.read_events(&mut EventCursor::<Ping>::default()).count(), 1);
    Ok(())
}

system!(
    fn heal(health: &mut Health) {
        health.0 += 1;
    }

    fn show(health: &Health, mut log: ResMut<Log>, mut pings: EventWriter<Ping>) {
        log.note(health.0);
        pings.send(Ping);
    }
);

#[test]
fn a_schedule_skips_the_systems_that_write_components_or_hold_commands() -> Result<()> {
    system!(
        fn by_query(_: Query<Option<Mut<Health>>>) {}
        fn by_set(_: QuerySet<(Query<&Health>, Query<&mut Health>)>) {}
        fn by_command(_: Commands) {}
        #[parallel]
        fn by_parallel_command(_: Entity, _: ParCommands) {}
        fn by_manager(world: &mut EntityManager) -> Result<()> {
            world.clear()
        }
    );
    for threads in [1, 2] {
        let (mut world, mut schedule) = (logging_world(), Schedule::new());
        world.spawn(Health(1))?;
        world.freeze();
        schedule.add_system((heal, by_query, by_set, show, by_command, by_parallel_command, by_manager));
        let report = schedule.threads(threads).run(&mut world)?;
        assert_eq!(
            report.skipped(),
            ["heal", "by_query", "by_set", "by_command", "by_parallel_command", "by_manager"]
        );
        assert_eq!(take_log(&mut world), ["1"]);
    }
    Ok(())
}

#[test]
fn a_system_can_freeze_and_unfreeze_within_a_tick() -> Result<()> {
    let mut world = logging_world();
    world.spawn(Health(0))?;
    let blocked = |world: &mut EntityManager| world.create_entity().map(drop);
    let report =
        world.run((heal, EntityManager::freeze, heal, blocked, EntityManager::unfreeze, heal, show))?;
    assert_eq!((report.skipped().len(), take_log(&mut world)), (2, vec!["2".into()]));
    Ok(())
}

#[test]
fn another_error_of_a_system_with_the_manager_is_still_a_failure() {
    let mut world = EntityManager::new();
    world.freeze();
    assert_fails!(
        world.run(|world: &mut EntityManager| world.get_resource::<Log>().map(drop)),
        Error::TickFailed { .. }
    );
}

#[test]
fn a_skipped_system_sees_each_change_and_event_once_it_runs_again() -> Result<()> {
    system!(
        fn react(
            changed: Query<(), Changed<Health>>,
            mut pings: EventReader<Ping>,
            mut log: ResMut<Log>,
            _: Commands,
        ) {
            log.note(format!("{} changed, {} pings", changed.count(), pings.read().count()));
        }
        fn pinged(mut pings: EventReader<Ping>) -> bool {
            pings.read().count() > 0
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    let entity = world.spawn_batch([Health(0), Health(0)])?[0];
    schedule.add_system((react, heal.run_if(pinged))).run(&mut world)?;
    world.get_component_mut::<Health>(entity)?.0 = 10;
    world.freeze();
    for _ in 0..5 {
        world.send(Ping);
        schedule.run(&mut world)?;
    }
    world.unfreeze();
    schedule.run(&mut world)?;
    assert_eq!(take_log(&mut world), ["2 changed, 0 pings", "1 changed, 5 pings"]);
    assert_eq!(world.get_component::<Health>(entity)?, &Health(11));
    Ok(())
}
