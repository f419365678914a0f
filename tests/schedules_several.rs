//! Several schedules as one program: state scopes, shared threads, and joined reports, profiles and graphs.

use ecs::prelude::*;
use ecs::{ConfigureSystems, Error, Profile, Result};

#[derive(Resource, Clone, Default)]
struct Counts(Vec<u32>);

#[derive(Event, Clone)]
struct Ping;

system!(
    fn count(mut runs: Local<u32>, mut counts: ResMut<Counts>) {
        *runs += 1;
        counts.0.push(*runs);
    }

    fn listen(mut pings: EventReader<Ping>, mut counts: ResMut<Counts>) {
        counts.0.push(pings.read().count() as u32);
    }

    fn first() {}

    fn fail() -> Result<(), &'static str> {
        Err("no")
    }

    fn spawn(mut commands: Commands) {
        commands.spawn(Name::new("rat"));
    }
);

fn scoped<M>(scope: &'static str, system: impl IntoSystem<M>) -> Schedule {
    let mut schedule = Schedule::new();
    schedule.state_scope(scope).add_system(system);
    schedule
}

fn counts(schedule: &mut Schedule, world: &mut EntityManager) -> Result<Vec<u32>> {
    world.insert_resource(Counts::default());
    schedule.run(world)?;
    Ok(world.get_resource::<Counts>()?.0.clone())
}

#[test]
fn each_scope_has_its_own_state_which_rolls_back() -> Result<()> {
    let mut world = EntityManager::new();
    let of = |scope| scoped(scope, (count, listen));
    world.send(Ping);
    assert_eq!(counts(&mut of("a"), &mut world)?, [1, 1]);
    let snapshot = world.snapshot()?;
    for _ in 0..2 {
        assert_eq!(counts(&mut of("a"), &mut world)?, [2, 0]);
        assert_eq!(counts(&mut of("b"), &mut world)?, [1, 1]);
        assert_eq!(counts(&mut of(""), &mut world)?, [1, 1]);
        assert_eq!(counts(Schedule::new().add_system((count, listen)), &mut world)?, [1, 1]);
        world.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn a_use_that_is_added_later_takes_no_state_even_if_it_runs_first() -> Result<()> {
    let (mut world, mut schedule) = (EntityManager::new(), scoped("a", (first, count)));
    assert_eq!(counts(&mut schedule, &mut world)?, [1]);
    assert_eq!(counts(schedule.add_system(count.before(first)), &mut world)?, [1, 2]);
    assert_eq!(counts(schedule.state_scope(String::from("b")), &mut world)?, [1, 1]);
    Ok(())
}

#[test]
fn check_finds_what_run_would_and_runs_nothing() -> Result<()> {
    let mut schedule = Schedule::new();
    assert!(schedule.flush().is_empty());
    assert!(!schedule.add_system(fail.after(first)).is_empty());
    assert!(matches!(schedule.check(), Err(Error::UnknownSystem { .. })));
    schedule.add_system(first).check()
}

#[test]
fn joined_reports_keep_every_entry_in_order() -> Result<()> {
    let (mut world, mut joined) = (EntityManager::new(), Report::default());
    world.freeze();
    joined.append(world.run(first)?);
    joined.append(world.run(spawn)?);
    let mut joined = joined.into_result()?;
    for result in [world.run((fail, spawn)), world.run(count)] {
        let Err(Error::TickFailed { report, .. }) = result else { panic!("{result:?}") };
        joined.append(*report);
    }
    let error = joined.into_result().unwrap_err();
    let report = error.report().unwrap();
    assert_eq!(report.skipped(), ["spawn", "spawn"]);
    assert_eq!(Vec::from_iter(report.failures().iter().map(|failure| failure.system())), ["fail", "count"]);
    Ok(())
}

#[test]
fn joined_profiles_and_graphs_name_each_schedule() -> Result<()> {
    let (mut early, mut late) = (scoped("a", (first, spawn).chain()), scoped("b", first));
    early.profiled().run(&mut EntityManager::new())?;
    let profile =
        Profile::join([("Early", early.profile().unwrap()), ("Late", late.profiled().profile().unwrap())]);
    assert_eq!(
        Vec::from_iter(profile.timings().iter().map(|timing| format!("{} {}", timing.name(), timing.runs()))),
        ["Early: first 1", "Early: spawn 1", "Early: (commands) 1", "Late: first 0", "Late: (commands) 0"]
    );
    assert_eq!(
        Vec::from_iter(Schedule::join_dot([("\"Early\"", &early), ("Late", &late)]).lines().map(str::trim)),
        [
            "digraph schedule {",
            "node [shape=box];",
            "subgraph cluster_0 {",
            r#"label="\"Early\"";"#,
            r#"c0_s0 [label="first"];"#,
            r#"c0_s1 [label="spawn\nwrites commands"];"#,
            r#"c0_s0 -> c0_s1 [label="order"];"#,
            "}",
            "subgraph cluster_1 {",
            r#"label="Late";"#,
            r#"c1_s0 [label="first"];"#,
            "}",
            "}",
        ]
    );
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn missed_events_are_reported_behind_an_inserted_flush() -> Result<()> {
    #[derive(Event)]
    struct Brief;

    system!(
        fn read(mut events: EventReader<Brief>) {
            events.clear();
        }
    );

    let (mut world, mut schedule) = (EntityManager::new(), scoped("a", (spawn, read).chain()));
    schedule.auto_flush().run(&mut world)?;
    // More than a queue keeps, for longer than a reader is waited for.
    (0..20_000).for_each(|_| world.send(Brief));
    for _ in 0..1_100 {
        world.run(first)?;
    }
    assert_eq!(schedule.run(&mut world)?.missed()[0].system(), "read");
    Ok(())
}

#[test]
#[cfg(feature = "parallel")]
fn schedules_that_share_threads_use_one_pool() -> Result<()> {
    use std::collections::HashSet;
    use std::sync::Mutex;
    use std::thread::{self, ThreadId};

    #[derive(Resource, Default)]
    struct Workers(Mutex<HashSet<ThreadId>>);

    system!(
        fn work(workers: Res<Workers>) {
            thread::sleep(std::time::Duration::from_millis(1));
            workers.0.lock().unwrap().insert(thread::current().id());
        }
    );

    let mut world = EntityManager::new();
    world.insert_resource(Workers::default());
    let mut schedules = [(); 4].map(|()| scoped("a", (work, work)));
    let mut owner = Schedule::new();
    owner.threads(2);
    schedules.iter_mut().for_each(|schedule| _ = schedule.share_threads(&owner));
    drop(owner);
    // The first tick times the systems, and the second runs them side by side.
    let mut workers_after = |schedule: &mut Schedule| {
        (0..2).try_for_each(|_| schedule.run(&mut world).map(drop))?;
        let workers = world.get_resource::<Workers>()?.0.lock().unwrap();
        Ok::<_, Error>(workers.iter().filter(|&&id| id != thread::current().id()).count())
    };
    let mut shared = 0;
    for schedule in &mut schedules {
        shared = workers_after(schedule)?;
        assert!((1..=2).contains(&shared), "{shared}");
    }
    assert!(workers_after(schedules[0].threads(2))? > shared);
    Ok(())
}
