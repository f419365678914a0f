//! How a group runs, and how it shows in a schedule.

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

use ecs::app::prelude::*;

use crate::common::{Census, Token, assert_blows_up, assert_mentions, blow_up, size};

/// More than any block has.
const ROWS: usize = size(5_000, 1_100);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(track)]
struct Count(usize);

#[derive(Component)]
#[component(sparse)]
struct Rare;

#[derive(Component)]
struct Holder(#[expect(dead_code, reason = "it is only dropped")] Token);

#[derive(Resource)]
struct Running(bool);

#[derive(SystemSet)]
struct Sums;

system!(
    fn add(count: &mut Count) {
        count.0 += 1;
    }

    fn double(count: &mut Count) {
        count.0 *= 2;
    }

    fn triple(count: &mut Count) {
        count.0 *= 3;
    }

    #[parallel]
    fn add_in_parallel(count: &mut Count) {
        count.0 += 1;
    }

    fn reset_rare(count: &mut Count, _: With<Rare>) {
        count.0 = 0;
    }

    fn queue(_: &Count, _commands: Commands) {}

    fn idle() {}

    fn running(running: Res<Running>) -> bool {
        running.0
    }

    fn any_counted(counts: Query<&Count>) -> bool {
        counts.iter().any(|count| count.0 > 0)
    }
);

fn counted() -> (EntityManager, Vec<Entity>) {
    let mut world = EntityManager::new();
    let ids = world.spawn_batch((0..ROWS).map(|_| Count(0))).unwrap();
    (world, ids)
}

fn counts(world: &EntityManager) -> Vec<usize> {
    let mut counts: Vec<_> = world.query::<&Count>().iter().map(|count| count.0).collect();
    counts.dedup();
    counts
}

/// The steps of a schedule, without their numbers and what they use.
fn listing(schedule: &Schedule) -> String {
    let text = schedule.to_string();
    Vec::from_iter(text.lines().map(|line| line[5..].split(':').next().unwrap())).join(" | ")
}

fn listing_of<M>(systems: impl IntoSystem<M>) -> String {
    listing(Schedule::new().add_system(systems))
}

#[test]
fn members_take_turns_on_blocks() {
    static TURNS: Mutex<Vec<char>> = Mutex::new(Vec::new());
    system!(
        fn first(_: &Count) {
            TURNS.lock().unwrap().push('a');
        }

        fn second(_: &Count) {
            TURNS.lock().unwrap().push('b');
        }
    );
    counted().0.run((first, second).fused()).unwrap();
    let mut turns = TURNS.lock().unwrap().clone();
    assert_eq!(turns.len(), 2 * ROWS);
    turns.dedup();
    assert_eq!(turns[..4], ['a', 'b', 'a', 'b']);
}

#[test]
fn a_group_is_ordered_as_its_members_would_be() {
    let group = || (add, double).fused();
    let both = "add (fused, 1 of 2) | double (fused, 2 of 2)";
    assert_eq!(listing_of((idle, group().before(idle))), format!("{both} | idle"));
    assert_eq!(listing_of((group().after(idle), idle)), format!("idle | {both}"));
    assert_eq!(listing_of((idle.after(Sums), group().in_set(Sums))), format!("{both} | idle"));
    assert_eq!(listing_of((group(), idle.before(add))), format!("idle | {both}"));
    assert_eq!(listing_of((idle.after(double), group())), format!("{both} | idle"));
    assert_eq!(listing_of((double, add.before(double)).fused()), both);
    assert_eq!(listing_of((add, double).chain().fused()), both);
    assert_eq!(listing_of((group(), group())), format!("{both} | {both}"));
    assert_eq!(listing_of(add.fused()), "add");
}

#[test]
fn what_must_come_between_members_divides_the_group() {
    let rest = "double (fused, 1 of 2) | triple (fused, 2 of 2)";
    assert_eq!(listing_of((idle.after(add), (add, double, triple).fused())), format!("add | idle | {rest}"));
    assert_eq!(listing_of((add, reset_rare, double, triple).fused()), format!("add | reset_rare | {rest}"));
    assert_eq!(listing_of((add_in_parallel, double, triple).fused()), format!("add_in_parallel | {rest}"));
    let flushed = listing(Schedule::new().auto_flush().add_system((queue, double, triple).chain().fused()));
    assert_eq!(flushed, format!("queue | flush | {rest}"));
}

#[test]
fn a_long_group_is_divided() {
    let (mut world, _) = counted();
    let group = (1..40).fold(add.into_config(), |group, _| (group, add).into_config());
    world.run(group.fused()).unwrap();
    assert_eq!(counts(&world), [40]);
}

#[test]
fn conditions_guard_a_group_or_one_member() {
    let (mut world, _) = counted();
    let mut schedule = Schedule::new();
    schedule.add_system((add, double.run_unless(running), triple).fused());
    schedule.add_system((add, add).fused().run_if(running));
    assert_mentions(&listing(&schedule), &["double (if not running) (fused, 2 of 3)"]);
    for (running, expected) in [(false, 6), (true, 23)] {
        world.insert_resource(Running(running));
        schedule.run(&mut world).unwrap();
        assert_eq!(counts(&world), [expected]);
    }

    // This condition reads what `add` writes, so it waits for all of that.
    let (mut world, _) = counted();
    world.run((add, double.run_if(any_counted), triple).fused()).unwrap();
    assert_eq!(counts(&world), [6]);
}

#[test]
fn every_mark_of_two_writers_is_seen_by_the_first() {
    system!(
        fn first(mut count: Mut<Count>, _: Changed<Count>) {
            count.0 += 10;
        }

        fn rewrite(count: &mut Count) {
            count.0 += 0;
        }

        fn mark_one(entity: Entity, mut count: Mut<Count>) {
            if entity.index() == 3 {
                count.0 += 1;
            }
        }
    );
    // `first` has seen what `rewrite` marks before it. Only the later mark of `mark_one` is left for its next run.
    let (mut world, ids) = counted();
    world.run((rewrite, first, mark_one).fused()).unwrap();
    world.run(first).unwrap();
    assert_eq!(world.get_component::<Count>(ids[3]).unwrap().0, 21);
    assert_eq!(counts(&world), [10, 21, 10]);
}

#[test]
fn a_member_without_its_single_is_skipped_alone() {
    system!(
        fn follow(_: &Count, _leader: Single<&Holder>) {}
    );
    let (mut world, _) = counted();
    assert_eq!(world.run((add, follow, double).fused()).unwrap().skipped(), ["follow"]);
    assert_eq!(counts(&world), [2]);
}

#[test]
fn threads_take_the_blocks_of_parallel_members() {
    static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());
    system!(
        #[parallel]
        fn slow(entity: Entity, count: &mut Count) {
            count.0 *= 5;
            if entity.index().is_multiple_of(50) {
                THREADS.lock().unwrap().push(thread::current().id());
                thread::sleep(Duration::from_micros(300));
            }
        }
    );
    let mut world = EntityManager::new();
    world.spawn_batch((0..size(13_000, 600)).map(|_| Count(0))).unwrap();
    Schedule::new()
        .threads(3)
        .add_system((add_in_parallel, slow, add_in_parallel).fused())
        .run(&mut world)
        .unwrap();
    assert_eq!(counts(&world), [6]);
    let threads = HashSet::<_>::from_iter(THREADS.lock().unwrap().iter().copied());
    assert_eq!(threads.len() > 1, cfg!(feature = "parallel") && !cfg!(miri));
}

#[test]
fn a_pinned_member_keeps_its_group_on_the_calling_thread() {
    static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());
    system!(
        fn here(_: &Count) {
            THREADS.lock().unwrap().push(thread::current().id());
            thread::sleep(Duration::from_millis(1));
        }

        fn nap() {
            thread::sleep(Duration::from_millis(1));
        }
    );
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.spawn(Count(0)).unwrap();
    schedule.threads(2).add_system((nap, (add, here.on_calling_thread()).fused()));
    (0..5).for_each(|_| _ = schedule.run(&mut world).unwrap());
    assert_eq!(*THREADS.lock().unwrap(), [thread::current().id(); 5]);
}

#[test]
fn a_panic_leaves_the_earlier_blocks_done_and_discards_commands() {
    #[derive(Resource)]
    struct Supply(Census, Option<Entity>);
    system!(
        fn hand_out(entity: Entity, _: With<Count>, supply: Res<Supply>, mut commands: ParCommands) {
            commands.add_component(entity, Holder(supply.0.token()));
        }

        fn spawn(entity: Entity, _: Changed<Count>, supply: Res<Supply>, mut commands: Commands) {
            commands.spawn(Holder(supply.0.token()));
            if supply.1 == Some(entity) {
                blow_up();
            }
        }
    );
    let ((mut world, ids), census) = (counted(), Census::default());
    world.insert_resource(Supply(census.clone(), ids.last().copied()));
    let mut schedule = Schedule::new();
    schedule.add_system((hand_out, spawn, add).fused());
    assert_blows_up(|| schedule.run(&mut world));
    assert_eq!((counts(&world), census.alive(), world.len()), (vec![1, 0], 0, ROWS));
    world.check_invariants().unwrap();

    // `spawn` did not finish, so every change is still new to it.
    world.insert_resource(Supply(census.clone(), None));
    schedule.run(&mut world).unwrap();
    assert_eq!((counts(&world), census.alive(), world.len()), (vec![2, 1], 2 * ROWS, 2 * ROWS));
}

#[test]
fn members_keep_their_names_in_graphs_profiles_and_explanations() {
    system!(
        fn slow(entity: Entity, _: &Count) {
            if entity.index() == 0 {
                thread::sleep(Duration::from_millis(2));
            }
        }
    );
    let ((mut world, ids), mut schedule) = (counted(), Schedule::new());
    schedule.profiled().add_system((add, slow).fused());
    schedule.run(&mut world).unwrap();
    let profile = schedule.profile().unwrap();
    let runs = Vec::from_iter(profile.timings().iter().map(|timing| (timing.name(), timing.runs())));
    assert_eq!(runs, [("add", 1), ("slow", 1), ("(commands)", 0)]);
    assert!(profile.timings()[1].total() >= Duration::from_millis(1));
    assert_mentions(
        &schedule.to_dot(),
        &["subgraph cluster_fused0 { label=\"fused\"; s0; s1; }", "s0 -> s1"],
    );
    assert_eq!(schedule.explain(&world, ids[0]).unwrap().to_string(), "add: it matches\nslow: it matches\n");
}

#[test]
fn an_app_runs_a_group_in_a_phase() {
    let mut app = App::with_world(counted().0);
    app.add_system(Update, (add, double).fused()).add_system(Update, triple.before(add));
    (0..2).for_each(|_| _ = app.update(Duration::ZERO).unwrap());
    assert_eq!(counts(app.world()), [14]);
}
