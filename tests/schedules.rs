//! Schedules on the calling thread: order, conditions, reports and descriptions.

mod common;

use common::{Log, assert_blows_up, assert_fails, assert_mentions, blow_up, logging_world, take_log};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component)]
struct Position(i32);

#[derive(Component)]
struct Velocity(i32);

#[derive(Resource)]
struct Playing(bool);

#[derive(Event)]
struct Click;

system!(
    fn say<const LETTER: char>(mut log: ResMut<Log>) {
        log.note(LETTER);
    }

    fn input() {}

    fn movement(position: &mut Position, velocity: &Velocity) {
        position.0 += velocity.0;
    }

    fn render(_: &Position) {}

    fn playing(playing: Res<Playing>) -> bool {
        playing.0
    }

    fn clicked(mut clicks: EventReader<Click>) -> bool {
        clicks.read().count() > 0
    }

    fn fail() -> Result<(), &'static str> {
        Err("on purpose")
    }
);

/// What one tick of `systems` says.
fn said<M>(systems: impl IntoSystem<M>) -> String {
    let mut world = logging_world();
    world.run(systems).unwrap();
    take_log(&mut world).concat()
}

#[test]
fn a_schedule_can_move_to_another_thread() -> Result<()> {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system(say::<'a'>);
    std::thread::scope(|scope| scope.spawn(|| schedule.run(&mut world)).join()).unwrap()?;
    assert_eq!(take_log(&mut world), ["a"]);
    Ok(())
}

#[test]
fn systems_take_effect_in_the_order_added() {
    assert_eq!(said((say::<'c'>, (say::<'a'>, say::<'d'>), say::<'b'>, say::<'c'>)), "cadbc");
}

#[test]
fn a_system_added_between_ticks_joins_in() -> Result<()> {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.run(&mut world)?;
    schedule.add_system(say::<'a'>).run(&mut world)?;
    schedule.add_system(say::<'b'>.before(say::<'a'>)).run(&mut world)?;
    assert_eq!(take_log(&mut world).concat(), "aba");
    Ok(())
}

#[test]
fn before_and_after_move_only_the_system_that_asks() {
    let (a, b, c, d) = (say::<'a'>, say::<'b'>, say::<'c'>, say::<'d'>);
    assert_eq!(said((a, b, c, d.before(b))), "adbc");
    assert_eq!(said((a.after(c), b, c, d)), "bcad");
    assert_eq!(said((a.before(d), b, c, d.after(a))), "abcd");
    assert_eq!(said((a, b, (c, d).before(a))), "cdab");
    assert_eq!(said((a.after((b, c)), b, c, d)), "bcad");
    assert_eq!(said((a, b, c.before(b), d.before(c))), "adcb");
    assert_eq!(said((a.after(b), b.after(c), c, d)), "cbad");
}

#[test]
fn a_cycle_is_an_error_that_lists_it_and_nothing_runs() {
    let mut world = logging_world();
    let systems =
        (say::<'a'>, input.after(render), movement.after(input), render.after(movement), fail.after(input));
    let message = assert_fails!(world.run(systems), Error::ScheduleCycle { .. });
    assert_mentions(&message, &["input", "movement", "render"]);
    assert!(!message.contains("say") && !message.contains("fail"), "{message}");
    assert!(take_log(&mut world).is_empty());
    assert_fails!(world.run(input.after(input)), Error::ScheduleCycle { .. });
}

#[test]
fn ordering_against_an_absent_system_is_an_error_until_it_is_added() -> Result<()> {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    schedule.add_system(render.after(movement));
    let message = assert_fails!(schedule.run(&mut world), Error::UnknownSystem { .. });
    assert_mentions(&message, &["render", "movement"]);
    schedule.add_system(movement).run(&mut world).map(drop)
}

#[test]
fn the_condition_of_a_group_is_asked_once_and_first() -> Result<()> {
    system!(
        fn pause(mut playing: ResMut<Playing>) {
            playing.0 = false;
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    world.insert_resource(Playing(true));
    schedule.add_system((pause, say::<'a'>).run_if(playing)).add_system(say::<'b'>.run_if(playing));
    schedule.add_system(say::<'c'>).run(&mut world)?;
    let report = schedule.run(&mut world)?;
    assert_eq!(take_log(&mut world).concat(), "acc");
    assert!(report.failures().is_empty());
    Ok(())
}

#[test]
fn nested_and_repeated_conditions_must_all_hold() {
    let (yes, no) = (|_: &EntityManager| true, |_: &EntityManager| false);
    let never = |_: &EntityManager| -> bool { panic!("an earlier condition failed") };
    let (a, b, c) = (say::<'a'>, say::<'b'>, say::<'c'>);
    assert_eq!(said((a.run_if(no), b.run_if(yes), c).run_if(yes)), "bc");
    assert_eq!(said(((a.run_if(never), b).run_if(no), c)), "c");
    assert_eq!(said((a.run_if(yes).run_if(no), b.run_if(no).run_if(never), c.run_if(yes).run_if(yes))), "c");
    assert_eq!(said((a.run_if(no), b).run_if(yes).run_if(yes)), "b");
}

#[test]
fn run_unless_runs_only_when_its_condition_was_asked_and_said_no() -> Result<()> {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system((say::<'p'>.run_if(playing), say::<'m'>.run_unless(playing)));
    schedule.add_system(say::<'x'>.run_unless(playing).run_if(clicked));
    schedule.add_system(say::<'y'>.run_if(clicked).run_unless(playing));
    assert!(schedule.run(&mut world).is_err());
    for playing in [true, false] {
        world.insert_resource(Playing(playing));
        schedule.run(&mut world)?;
    }
    world.send(Click);
    schedule.run(&mut world)?;
    assert_eq!(take_log(&mut world).concat(), "pmmxy");
    Ok(())
}

#[test]
fn a_condition_moves_with_its_system() {
    let after_b = |world: &EntityManager| world.get_resource::<Log>().unwrap().0 == ["b"];
    assert_eq!(said((say::<'a'>.run_if(after_b).after(say::<'b'>), say::<'b'>)), "ba");
}

#[test]
fn each_guarded_system_has_its_own_condition_state() -> Result<()> {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system(say::<'a'>.run_if(clicked)).add_system(say::<'b'>.run_if(clicked));
    world.send(Click);
    schedule.run(&mut world)?;
    schedule.run(&mut world)?;
    world.run(say::<'c'>.run_if(clicked))?;
    world.run(say::<'c'>.run_if(clicked))?;
    assert_eq!(take_log(&mut world).concat(), "abc");
    Ok(())
}

#[test]
fn a_condition_that_cannot_be_asked_is_a_failure_and_does_not_hold() {
    let mut world = logging_world();
    let error = world.run((say::<'a'>.run_if(playing), say::<'b'>)).unwrap_err();
    assert_mentions(&error.to_string(), &["playing", "Playing"]);
    assert_eq!(take_log(&mut world), ["b"]);
}

#[test]
fn a_failing_system_does_not_stop_the_tick() {
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    let closure = |_: &mut EntityManager| Err::<(), _>("also");
    schedule.add_system((fail, say::<'a'>, closure, say::<'b'>));
    for _ in 0..2 {
        let error = schedule.run(&mut world).unwrap_err();
        let failures = error.report().unwrap().failures();
        assert_eq!(Vec::from_iter(failures.iter().map(|f| f.error().to_string())), ["on purpose", "also"]);
        assert_mentions(&error.to_string(), &["fail", "on purpose", "also", "stays done"]);
        assert_eq!(take_log(&mut world), ["a", "b"]);
    }
}

#[test]
fn after_a_panic_the_schedule_runs_again() -> Result<()> {
    system!(
        fn fragile(position: &mut Position) {
            position.0 += 1;
            if position.0 == 1 {
                blow_up();
            }
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    let entity = world.spawn(Position(0))?;
    schedule.add_system((say::<'a'>, fragile, say::<'b'>));
    assert_blows_up(|| schedule.run(&mut world));
    schedule.run(&mut world)?;
    assert_eq!(take_log(&mut world).concat(), "aab");
    assert_eq!(world.get_component::<Position>(entity)?.0, 2);
    Ok(())
}

#[test]
fn display_shows_the_order_and_what_each_system_uses() {
    let mut schedule = Schedule::new();
    schedule.add_system(render.after(movement)).add_system(movement.run_if(playing)).flush();
    let expected = [
        "  1. condition playing: reads Playing",
        "  2. movement (if playing): reads Velocity; writes Position",
        "  3. render: reads Position",
        "  4. flush",
    ];
    assert_eq!(Vec::from_iter(schedule.to_string().lines()), expected);
}

#[test]
fn the_graph_has_an_arrow_for_each_wait_and_no_other() {
    let mut schedule = Schedule::new();
    schedule.add_system((input, movement, render));
    let dot = schedule.to_dot();
    assert!(dot.starts_with("digraph") && dot.trim_end().ends_with('}'), "{dot}");
    assert_mentions(&dot, &["s0 [label=\"input", "s1 [label=\"movement", "s2 [label=\"render"]);
    let arrows = Vec::from_iter(dot.lines().filter(|line| line.contains("->")).map(str::trim));
    assert_eq!(arrows, ["s1 -> s2 [label=\"Position\"];"]);
}

#[test]
fn a_profile_counts_the_runs_of_each_system() -> Result<()> {
    system!(
        fn nap() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    );
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_resource(Playing(false));
    assert!(schedule.profile().is_none());
    schedule.add_system(nap).profiled().add_system(render.run_if(playing));
    for _ in 0..3 {
        schedule.run(&mut world)?;
    }
    let profile = schedule.profile().unwrap();
    let runs = Vec::from_iter(profile.timings().iter().map(|timing| (timing.name(), timing.runs())));
    assert_eq!(runs, [("nap", 3), ("playing", 3), ("render", 0), ("(commands)", 0)]);
    // A sleep is never shorter than asked, so this does not depend on the machine.
    assert!(profile.timings()[0].total().as_millis() >= 3);
    assert_mentions(&profile.to_string(), &["nap", "render"]);
    Ok(())
}

#[test]
fn after_moves_no_system_past_a_flush() -> Result<()> {
    system!(
        fn spawner(mut commands: Commands) {
            commands.spawn(Position(0));
        }
        fn counter(all: Query<&Position>, mut log: ResMut<Log>) {
            log.note(all.count());
        }
    );
    let (mut world, mut schedule) = (logging_world(), Schedule::new());
    schedule.add_system(spawner.after(say::<'b'>)).flush().add_system(counter);
    schedule.add_system(say::<'b'>.after(say::<'a'>)).add_system(say::<'a'>).run(&mut world)?;
    assert_eq!(take_log(&mut world), ["a", "b", "1"]);
    Ok(())
}

#[test]
fn groups_that_start_alike_have_conditions_of_their_own() -> Result<()> {
    system!(
        fn was_clicked(mut clicks: EventReader<Click>) -> bool {
            clicks.read().count() > 0
        }
    );
    let mut world = logging_world();
    world.send(Click);
    for _ in 0..2 {
        world.run((say::<'a'>, say::<'b'>).run_if(was_clicked))?;
        world.run((say::<'a'>, say::<'c'>).run_if(was_clicked))?;
        world.run(say::<'a'>.run_if(was_clicked))?;
    }
    assert_eq!(take_log(&mut world), ["a", "b", "a", "c", "a"]);
    Ok(())
}

system!(
    fn fail_each(_: &Position) -> Result<(), &'static str> {
        Err("on purpose")
    }
);

#[test]
fn a_kept_schedule_counts_each_failure_once_in_every_tick() -> Result<()> {
    for (threads, uses) in [(1, 1), (2, 1), (1, 3), (2, 3)] {
        let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
        world.spawn_batch((0..50).map(Position))?;
        (0..uses).for_each(|_| _ = schedule.add_system(fail_each));
        schedule.threads(threads);
        for _ in 0..3 {
            let error = schedule.run(&mut world).unwrap_err();
            assert_eq!(
                error.report().unwrap().failures().iter().map(|f| f.count()).sum::<usize>(),
                50 * uses
            );
            let text = error.to_string();
            assert_mentions(&text, &[&format!("there were {} failures:", 50 * uses), "(and on 42 more)"]);
            assert_eq!(text.matches(&(50 * uses).to_string()).count(), 1, "{text}");
        }
    }
    Ok(())
}

#[test]
fn the_last_line_of_a_long_report_counts_all_that_is_not_shown() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..20).map(Position))?;
    let text = world.run((fail_each, fail_each, fail_each, fail)).unwrap_err().to_string();
    assert_mentions(&text, &["there were 61 failures:"]);
    assert_eq!(text.lines().last(), Some("- and 21 more"));
    Ok(())
}
