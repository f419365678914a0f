//! `system!` around a closure.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ecs::SystemFn;
use ecs::prelude::*;

#[derive(Component, Clone)]
#[component(track)]
struct Position(u32);

#[derive(Resource, Clone, Default)]
struct Seen(Vec<u32>);

fn world(entities: u32) -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Seen::default());
    world.spawn_batch((0..entities).map(|_| Position(0))).unwrap();
    world
}

fn seen(world: &EntityManager) -> &[u32] {
    &world.get_resource::<Seen>().unwrap().0
}

fn total(world: &EntityManager) -> u32 {
    world.query::<&Position>().iter().map(|position| position.0).sum()
}

/// Adds `step` to its `Local` in each run, and notes that with the number of changes that it saw.
fn counter(step: u32) -> SystemFn {
    system!(move |mut sum: Local<u32>, moved: Query<Entity, Changed<Position>>, mut seen: ResMut<Seen>| {
        *sum += step;
        seen.0.push(*sum + moved.count() as u32);
    })
}

#[test]
fn a_closure_runs_for_each_entity_and_may_change_its_captures() -> ecs::Result<()> {
    let (mut next, not_sync) = (0, Cell::new(10));
    let mut schedule = Schedule::new();
    schedule.add_system(system!(move |position: &mut Position| {
        next += 1;
        position.0 = next * not_sync.get();
    }));
    let mut world = world(2);
    schedule.run(&mut world)?;
    schedule.run(&mut world)?;
    assert_eq!(total(&world), 30 + 40);
    Ok(())
}

#[test]
fn closures_of_one_expression_have_their_own_states_which_roll_back() -> ecs::Result<()> {
    let mut world = world(1);
    let (mut first, mut second) = (Schedule::new(), Schedule::new());
    first.add_system((counter(10), counter(100)));
    second.add_system(counter(1000));
    first.run(&mut world)?;
    let snapshot = world.snapshot()?;
    for _ in 0..2 {
        second.run(&mut world)?;
        world.run(counter(2))?;
        world.run(counter(4))?;
        first.run(&mut world)?;
        assert_eq!(seen(&world), [11, 101, 1001, 3, 5, 20, 200]);
        world.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn running_a_closure_once_keeps_neither_its_captures_nor_its_state() -> ecs::Result<()> {
    let (mut world, token) = (world(0), Arc::new(()));
    let captured = token.clone();
    world.run(system!(move |mut kept: Local<Option<Arc<()>>>| *kept = Some(captured.clone())))?;
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

#[test]
fn a_closure_without_captures_keeps_its_state_as_a_function_does() -> ecs::Result<()> {
    let mut world = world(0);
    for _ in 0..2 {
        world.run((
            system!(|| {}),
            system!(|mut runs: Local<u32>, mut seen: ResMut<Seen>| {
                *runs += 1;
                seen.0.push(*runs);
            }),
        ))?;
    }
    assert_eq!(seen(&world), [1, 2]);
    Ok(())
}

#[test]
fn a_closure_that_returns_bool_is_a_condition() -> ecs::Result<()> {
    fn at_least<T: Component>(count: usize) -> ecs::ConditionFn {
        system!(move |all: Query<&T>| -> bool { all.count() >= count })
    }
    let mut world = world(2);
    world.run((
        counter(10).run_if(at_least::<Position>(2)),
        counter(20).run_if(at_least::<Position>(3)),
        counter(30).run_unless(at_least::<Position>(3)),
    ))?;
    assert_eq!(seen(&world), [12, 32]);
    Ok(())
}

#[test]
fn a_failure_names_the_place_of_the_closure() {
    let (why, line) = (String::from("too far"), line!() + 1);
    let fails = system!(move |_: &Position| -> Result<(), String> { Err(why.clone()) });
    let error = world(1).run(fails).unwrap_err().to_string();
    assert!(
        error.contains(&format!("`closure at {}:{line}`", file!())) && error.ends_with("too far"),
        "{error}"
    );
}

#[test]
fn a_closure_runs_again_after_a_panic() {
    let (mut world, mut runs, mut schedule) = (world(1), 0, Schedule::new());
    schedule.add_system(system!(move |position: &mut Position| {
        runs += 1;
        assert!(runs > 1);
        position.0 = runs;
    }));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| schedule.run(&mut world))).is_err());
    schedule.run(&mut world).unwrap();
    assert_eq!(total(&world), 2);
}

#[test]
fn a_parallel_closure_shares_its_captures_among_threads() -> ecs::Result<()> {
    for threads in [1, 3] {
        let (mut world, calls, step) = (world(140_000), Arc::new(AtomicU32::new(0)), 2);
        let counted = calls.clone();
        let advance = system!(
            #[parallel]
            move |position: &mut Position| {
                position.0 += step;
                counted.fetch_add(1, Relaxed);
            }
        );
        Schedule::new().threads(threads).add_system(advance).run(&mut world)?;
        assert_eq!((total(&world), calls.load(Relaxed)), (280_000, 140_000));
    }
    Ok(())
}

#[test]
fn a_closure_can_be_an_observer_which_a_missing_single_leaves_out() -> ecs::Result<()> {
    #[derive(Event)]
    struct Push;

    let mut world = world(1);
    for step in [1, 10] {
        world.observe(system!(
            #[observer]
            move |_: ecs::On<Push>, mut only: ecs::Single<&mut Position>| only.0 += step
        ))?;
    }
    let entity = world.create_entity()?;
    world.trigger(entity, Push)?;
    world.spawn(Position(0))?;
    world.trigger(entity, Push)?;
    assert_eq!(total(&world), 11);
    Ok(())
}
