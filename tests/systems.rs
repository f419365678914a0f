//! `system!`: its forms, its parameters, its results and its state.

mod common;

use common::{Log, assert_blows_up, assert_fails, assert_mentions, blow_up, logging_world, sorted, take_log};
use ecs::prelude::*;
use ecs::{BoxError, Error, Result};

#[derive(Component, Debug, Clone, PartialEq)]
struct Position(i32);

#[derive(Component, Debug, Clone, PartialEq)]
struct Velocity(i32);

#[derive(Component)]
struct Asleep;

#[derive(Resource, Clone, Debug, PartialEq)]
struct Time(i32);

system!(
    /// Moves whoever is awake.
    fn movement(position: &mut Position, velocity: &Velocity, _: Without<Asleep>, time: Res<Time>) {
        position.0 += velocity.0 * time.0;
    }

    fn count_runs(mut runs: Local<u32>, mut log: ResMut<Log>) {
        *runs += 1;
        log.note(*runs);
    }
);

fn position(world: &EntityManager, entity: Entity) -> i32 {
    world.get_component::<Position>(entity).unwrap().0
}

#[test]
fn a_per_entity_body_runs_once_for_each_match() -> Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Time(2));
    let entities = [
        world.spawn((Position(0), Velocity(1)))?,
        world.spawn((Position(10), Velocity(2), Name::new("other table")))?,
        world.spawn((Position(20), Velocity(3), Asleep))?,
        world.spawn(Position(30))?,
    ];
    world.run(movement)?;
    assert_eq!(entities.map(|entity| position(&world, entity)), [2, 14, 20, 30]);
    Ok(())
}

#[test]
fn a_body_without_entity_parameters_runs_once_however_many_entities_there_are() -> Result<()> {
    let mut world = logging_world();
    world.run(count_runs)?;
    world.spawn_batch((0..5).map(Position))?;
    world.run(count_runs)?;
    assert_eq!(take_log(&mut world), ["1", "2"]);
    Ok(())
}

#[test]
fn a_filter_or_an_id_alone_makes_a_system_per_entity() -> Result<()> {
    system!(
        fn sleepers(_: With<Asleep>, mut log: ResMut<Log>) {
            log.note("z");
        }
        fn everyone(entity: Entity, mut log: ResMut<Log>) {
            log.note(entity);
        }
    );
    let mut world = logging_world();
    world.spawn_batch([Asleep, Asleep])?;
    world.create_entity()?;
    world.run((sleepers, everyone))?;
    assert_eq!(sorted(take_log(&mut world)), ["0v1", "1v1", "2v1", "z", "z"]);
    Ok(())
}

#[test]
fn optional_parameters_do_not_narrow_the_match() -> Result<()> {
    system!(
        fn describe(at: &Position, speed: Option<&mut Velocity>, asleep: Has<Asleep>, mut log: ResMut<Log>) {
            log.note(format!("{} {speed:?} {}", at.0, asleep.get()));
        }
    );
    let mut world = logging_world();
    world.spawn((Position(1), Velocity(5)))?;
    world.spawn((Position(2), Asleep))?;
    world.spawn(Velocity(6))?;
    world.run(describe)?;
    assert_eq!(sorted(take_log(&mut world)), ["1 Some(Velocity(5)) false", "2 None true"]);
    Ok(())
}

#[test]
fn aliases_and_patterns_are_parameters_like_any_other() -> Result<()> {
    type Movers<'a> = (&'a mut Position, &'a Velocity);
    type Speeds<'w> = Query<'w, &'static Velocity>;
    system!(
        fn aliased((position, Velocity(speed)): Movers, all: Speeds) {
            position.0 += speed * 100 + all.iter().map(|other| other.0).sum::<i32>();
        }
    );
    let mut world = EntityManager::new();
    let mover = world.spawn((Position(0), Velocity(2)))?;
    world.spawn(Velocity(5))?;
    world.run(aliased)?;
    assert_eq!(position(&world, mover), 207);
    Ok(())
}

#[test]
fn each_instance_of_a_generic_system_has_its_own_match_and_state() -> Result<()> {
    system!(
        fn tally<T>(all: Query<&T>, mut total: Local<usize>, mut log: ResMut<Log>)
        where
            T: Component,
        {
            *total += all.count();
            log.note(format!("{} {}", T::NAME, *total));
        }
    );
    let mut world = logging_world();
    world.spawn_batch((0..3).map(Position))?;
    world.spawn(Asleep)?;
    world.run(tally::<Position>)?;
    world.run(tally::<Asleep>)?;
    world.run(tally::<Position>)?;
    assert_eq!(take_log(&mut world), ["Position 3", "Asleep 1", "Position 6"]);
    Ok(())
}

#[test]
fn a_conflict_between_generic_components_is_an_error_before_anything_runs() -> Result<()> {
    #[derive(Component)]
    struct Wrapper<T>(T);
    system!(
        fn both<A: Send + Sync + 'static, B: Send + Sync + 'static>(_a: &mut Wrapper<A>, _b: &Wrapper<B>) {}
    );
    let mut world = logging_world();
    world.spawn((Wrapper(1_u8), Wrapper(2_u16)))?;
    world.run(both::<u8, u16>)?;
    let message = assert_fails!(world.run((count_runs, both::<u8, u8>)), Error::Conflict { .. });
    assert_mentions(&message, &["both", "Wrapper"]);
    assert!(take_log(&mut world).is_empty());
    Ok(())
}

#[test]
fn a_query_set_lends_overlapping_queries_in_turn() -> Result<()> {
    system!(
        fn centre(mut set: QuerySet<(Query<&Position>, Query<&mut Position>)>) {
            let mean = set.q0().iter().map(|position| position.0).sum::<i32>() / 3;
            set.q1().for_each(|position| position.0 -= mean);
        }
    );
    let mut world = EntityManager::new();
    let entities = world.spawn_batch([1, 2, 6].map(Position))?;
    world.run(centre)?;
    assert_eq!(Vec::from_iter(entities.iter().map(|&entity| position(&world, entity))), [-2, -1, 3]);
    Ok(())
}

#[test]
fn a_missing_resource_is_an_error_that_names_it_and_the_system() -> Result<()> {
    let mut world = EntityManager::new();
    let ball = world.spawn((Position(0), Velocity(1)))?;
    let error = world.run(movement).unwrap_err();
    assert_mentions(&error.to_string(), &["Time", "movement"]);
    let [failure] = error.report().unwrap().failures() else { panic!("{error}") };
    assert!(matches!(failure.error(), Error::MissingResource { .. }));
    assert_eq!(position(&world, ball), 0);
    Ok(())
}

#[test]
fn optional_resources_are_none_until_inserted() -> Result<()> {
    system!(
        fn advance(time: Option<ResMut<Time>>) {
            if let Some(mut time) = time {
                time.0 += 1;
            }
        }
        fn show(time: Option<Res<Time>>, mut log: ResMut<Log>) {
            log.note(format!("{time:?}"));
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system((advance, show)).run(&mut world)?;
    world.insert_resource(Time(1));
    schedule.run(&mut world)?;
    world.remove_resource::<Time>();
    schedule.run(&mut world)?;
    assert_eq!(take_log(&mut world), ["None", "Some(Time(2))", "None"]);
    Ok(())
}

#[test]
fn derived_groups_stand_for_their_fields() -> Result<()> {
    #[derive(QueryData)]
    struct Body<'a> {
        position: &'a mut Position,
        velocity: Option<&'a Velocity>,
    }
    #[derive(SystemParam)]
    struct Clock<'w> {
        time: Res<'w, Time>,
        calls: Local<'w, i32>,
        sleepers: Query<'w, Entity, With<Asleep>>,
    }
    system!(
        fn step(body: Body, mut clock: Clock) {
            *clock.calls += 1;
            let speed = body.velocity.map_or(0, |velocity| velocity.0);
            body.position.0 = speed * clock.time.0 + *clock.calls * 10 + clock.sleepers.count() as i32;
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Time(100));
    let ball = world.spawn((Position(0), Velocity(3), Asleep))?;
    world.run(step)?;
    world.run(step)?;
    assert_eq!(position(&world, ball), 321);
    Ok(())
}

#[test]
fn return_goes_to_the_next_entity() -> Result<()> {
    system!(
        fn double_the_even(position: &mut Position) {
            if position.0 % 2 == 1 {
                return;
            }
            position.0 *= 2;
        }
    );
    let mut world = EntityManager::new();
    world.spawn_batch((1..=4).map(Position))?;
    world.run(double_the_even)?;
    assert_eq!(sorted(world.query::<&Position>().iter().map(|position| position.0)), [1, 3, 4, 8]);
    Ok(())
}

#[test]
fn errors_are_collected_with_their_entities_and_counted() -> Result<()> {
    system!(
        fn refuse_the_odd(position: &mut Position) -> Result<(), String> {
            if position.0 % 2 == 1 {
                return Err(format!("odd {}", position.0));
            }
            position.0 = -2;
            Ok(())
        }
    );
    let mut world = EntityManager::new();
    world.spawn_batch((0..100).map(Position))?;
    for _ in 0..2 {
        let error = world.run(refuse_the_odd).unwrap_err();
        let failures = error.report().unwrap().failures();
        assert!(failures.len() < 20, "only the first few are kept");
        assert_eq!(failures.iter().map(|failure| failure.count()).sum::<usize>(), 50);
        for failure in failures {
            let expected = format!("odd {}", position(&world, failure.entity().unwrap()));
            assert_eq!((failure.system(), failure.error().to_string()), ("refuse_the_odd", expected));
        }
    }
    assert_eq!(world.query::<&Position>().iter().filter(|position| position.0 == -2).count(), 50);
    Ok(())
}

#[test]
fn a_users_error_keeps_its_type_and_the_librarys_its_variant() {
    system!(
        fn parse() -> Result<(), std::num::ParseIntError> {
            "x".parse::<u8>().map(drop)
        }
        fn look(all: Query<&Position>) -> Result<(), BoxError> {
            all.single()?;
            Ok(())
        }
    );
    let error = EntityManager::new().run((parse, look)).unwrap_err();
    let [own, ours] = error.report().unwrap().failures() else { panic!("{error}") };
    assert!(own.error().downcast_ref::<std::num::ParseIntError>().is_some());
    assert_eq!(own.entity(), None);
    assert!(matches!(ours.error(), Error::NotSingle { count: 0, .. }));
}

#[test]
fn state_belongs_to_the_manager_and_to_the_occurrence() -> Result<()> {
    let (mut first, mut second, mut schedule) = (logging_world(), logging_world(), Schedule::new());
    schedule.add_system(count_runs).add_system(count_runs);
    schedule.run(&mut first)?;
    schedule.run(&mut second)?;
    schedule.run(&mut first)?;
    assert_eq!(take_log(&mut first), ["1", "1", "2", "2"]);
    assert_eq!(take_log(&mut second), ["1", "1"]);
    Ok(())
}

#[test]
fn one_schedule_serves_managers_that_met_their_types_in_another_order() -> Result<()> {
    let (mut first, mut second) = (EntityManager::new(), EntityManager::new());
    first.spawn(Position(7))?;
    let a = first.spawn((Position(1), Velocity(2)))?;
    second.spawn((Asleep, Velocity(7)))?;
    second.spawn(Name::new("padding"))?;
    let b = second.spawn((Velocity(20), Position(10)))?;
    first.insert_resource(Time(1));
    second.insert_resource(Time(3));
    let mut schedule = Schedule::new();
    schedule.add_system(movement);
    for _ in 0..2 {
        schedule.run(&mut first)?;
        schedule.run(&mut second)?;
    }
    assert_eq!((position(&first, a), position(&second, b)), (5, 130));
    Ok(())
}

#[test]
fn a_table_that_appears_after_the_first_run_is_seen() -> Result<()> {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_resource(Time(1));
    schedule.add_system(movement).run(&mut world)?;
    let early = world.spawn((Position(0), Velocity(1)))?;
    schedule.run(&mut world)?;
    let late = world.spawn((Position(0), Velocity(1), Name::new("late")))?;
    schedule.run(&mut world)?;
    assert_eq!((position(&world, early), position(&world, late)), (2, 1));
    Ok(())
}

#[test]
fn systems_can_take_the_whole_manager() -> Result<()> {
    system!(
        fn grow(world: &mut EntityManager) -> Result<()> {
            world.spawn(Position(4)).map(drop)
        }
        fn check(world: &EntityManager) -> Result<(), String> {
            Err(format!("{} alive", world.len()))
        }
    );
    let error = EntityManager::new().run((grow, grow, check)).unwrap_err();
    assert_mentions(&error.to_string(), &["check", "2 alive"]);
    Ok(())
}

#[test]
fn a_system_that_runs_itself_gets_an_error() -> Result<()> {
    system!(
        fn recurse(world: &mut EntityManager, mut runs: Local<u32>) {
            *runs += 1;
            let inner = world.run(recurse).unwrap_err();
            assert!(matches!(inner.report().unwrap().failures()[0].error(), Error::AlreadyRunning { .. }));
            world.get_resource_mut::<Log>().unwrap().note(*runs);
        }
    );
    let mut world = logging_world();
    world.run(recurse)?;
    world.run(recurse)?;
    assert_eq!(take_log(&mut world), ["1", "2"]);
    Ok(())
}

#[test]
fn a_system_can_run_other_systems() -> Result<()> {
    let (mut world, mut inner) = (logging_world(), Schedule::new());
    inner.add_system(count_runs);
    let mut outer = Schedule::new();
    outer.add_system(move |world: &mut EntityManager| {
        inner.run(world).and_then(|_| inner.run(world)).map(drop)
    });
    outer.run(&mut world)?;
    outer.run(&mut world)?;
    assert_eq!(take_log(&mut world), ["1", "2", "3", "4"]);
    Ok(())
}

#[test]
fn state_survives_a_panic_in_its_system() -> Result<()> {
    system!(
        fn fragile(world: &mut EntityManager, mut runs: Local<u32>) {
            *runs += 1;
            if *runs == 2 {
                blow_up();
            }
            world.get_resource_mut::<Log>().unwrap().note(*runs);
        }
    );
    let mut world = logging_world();
    world.run(fragile)?;
    assert_blows_up(|| world.run(fragile));
    world.run(fragile)?;
    assert_eq!(take_log(&mut world), ["1", "3"]);
    Ok(())
}

#[test]
fn a_system_with_state_can_snapshot_and_restore_its_manager() -> Result<()> {
    system!(
        fn rewind(world: &mut EntityManager, mut saved: Local<Option<Snapshot>>) -> Result<()> {
            match &*saved {
                Some(snapshot) => world.restore(snapshot)?,
                None => *saved = Some(world.snapshot()?),
            }
            world.spawn(Position(0)).map(drop)
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system((rewind, count_runs));
    for _ in 0..4 {
        schedule.run(&mut world)?;
        assert_eq!(world.len(), 1);
        assert_eq!(take_log(&mut world), ["1"]);
    }
    Ok(())
}

#[test]
fn a_system_with_state_can_replace_its_manager() -> Result<()> {
    system!(
        fn start_over(world: &mut EntityManager, mut history: Local<Vec<usize>>) {
            history.push(world.len());
            *world = logging_world();
            history.push(world.len());
            world.get_resource_mut::<Log>().unwrap().note(format!("{:?}", &history[history.len() - 2..]));
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system((count_runs, start_over, count_runs));
    for entities in 1..4 {
        world.spawn_batch((0..entities).map(Position))?;
        schedule.run(&mut world)?;
        assert_eq!(take_log(&mut world), [format!("[{entities}, 0]"), "1".into()]);
    }
    Ok(())
}

struct Ticker(u32);

impl System for Ticker {
    fn run(&mut self, world: &mut EntityManager) -> Result<(), BoxError> {
        self.0 += 1;
        world.get_resource_mut::<Log>()?.note(self.0);
        Ok(())
    }
}

#[test]
fn the_fields_of_a_system_value_are_not_rolled_back() -> Result<()> {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    let start = world.snapshot()?;
    schedule.add_system(Ticker(10)).run(&mut world)?;
    world.restore(&start)?;
    schedule.run(&mut world)?;
    assert_eq!(take_log(&mut world), ["12"]);
    Ok(())
}

#[test]
fn a_system_value_is_named_after_its_type() {
    let error = EntityManager::new().run(Ticker(0)).unwrap_err();
    assert_eq!(error.report().unwrap().failures()[0].system(), "Ticker");
}
