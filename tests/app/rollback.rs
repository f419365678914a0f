//! Snapshots of an app, frame rates and threads.

use serde::{Deserialize, Serialize};

use super::*;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Shot {
    distance: f32,
    life: Timer,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Score(u64);

system!(
    fn shoot(mut commands: Commands) {
        let shots = (0..300)
            .map(|n| (Shot { distance: 0.0, life: Timer::once(n % 9 * STEP) }, Scoped(Mode::Playing)));
        commands.spawn_batch(shots);
    }

    #[parallel]
    fn fly(entity: Entity, shot: &mut Shot, time: Res<Time>, mut commands: ParCommands) {
        shot.distance += time.delta_secs();
        if shot.life.tick(time.delta()).just_finished() {
            commands.kill_entity(entity);
        }
    }

    fn score(time: Res<Time>, mut score: ResMut<Score>) {
        score.0 = score.0 * 3 % 1009 + time.steps() + time.delta().as_millis() as u64;
    }
);

fn game() -> App {
    let mut app = new_app();
    app.add_state(Mode::Playing).insert_resource(Score::default()).add_system(OnEnter(Mode::Over), score);
    let playing = (shoot.run_if(every(2 * STEP)), fly, score, go_to(Mode::Over).run_if(every(11 * STEP)));
    app.add_system(FixedUpdate, playing.run_if(in_state(Mode::Playing)));
    app.add_system(FixedUpdate, go_to(Mode::Playing).run_if(in_state(Mode::Over)).run_if(every(3 * STEP)));
    app
}

fn after_steps(app: &mut App, steps: u32) -> u64 {
    (0..steps).for_each(|_| _ = app.step().unwrap());
    app.world().checksum().unwrap()
}

#[test]
fn same_steps_give_the_same_checksum_at_any_frame_rate_and_on_any_threads() {
    let expected = after_steps(&mut game(), 42);
    assert_ne!(after_steps(&mut game(), 41), expected);
    for (millis, threads) in [(1, 1), (7, 2), (17, 4), (141, 1)] {
        let mut app = game();
        app.threads(threads);
        while time(&app).steps() < 42 {
            frame(&mut app, millis);
        }
        assert_eq!(after_steps(&mut app, 0), expected, "{millis} ms");
    }
}

#[test]
fn restored_or_loaded_game_goes_on_like_the_original() {
    for steps in [0, 5, 11, 13] {
        let mut app = game();
        after_steps(&mut app, steps);
        let (snapshot, saved) = (app.world().snapshot().unwrap(), save(app.world(), Format::Binary));
        let expected = after_steps(&mut app, 20);
        for app in [&mut app, game().threads(2)] {
            app.world_mut().restore(&snapshot).unwrap();
            assert_eq!(after_steps(app, 20), expected);
            app.world_mut().load_from(&saved[..]).unwrap();
            assert_eq!(after_steps(app, 20), expected);
        }
    }
}

#[test]
fn snapshot_taken_while_starting_or_changing_state_runs_none_of_it_again() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Checkpoints(Vec<Snapshot>);
    fn checkpoint(world: &mut EntityManager) {
        let snapshot = world.snapshot().unwrap();
        world.get_resource_or_insert_with(Checkpoints::default).0.push(snapshot);
    }
    let mut app = app_with_modes();
    app.add_system(Startup, checkpoint).add_system(OnExit(Mode::Menu), checkpoint);
    app.add_system(OnEnter(Mode::Playing), checkpoint);
    frame(&mut app, 0);
    app.world_mut().set_state(Mode::Playing).unwrap();
    frame(&mut app, 0);
    let checkpoints = app.world_mut().remove_resource::<Checkpoints>().unwrap().0;
    let resumed = checkpoints.iter().map(|snapshot| {
        app.world_mut().restore(snapshot).unwrap();
        (frame(&mut app, 10), state(app.world()))
    });
    let expected =
        [("+menu".into(), Mode::Menu), (String::new(), Mode::Menu), (String::new(), Mode::Playing)];
    assert_eq!(resumed.collect::<Vec<_>>(), expected);
}

#[test]
fn game_restored_by_an_exit_system_keeps_its_state_and_entities() {
    let mut app = app_with_modes();
    app.world_mut().set_state(Mode::Playing).unwrap();
    let hero = app.world_mut().spawn(Scoped(Mode::Playing)).unwrap();
    frame(&mut app, 0);
    let playing = app.world().snapshot().unwrap();
    app.add_system(OnExit(Mode::Over), move |world: &mut EntityManager| world.restore(&playing));
    for (mode, expected) in [(Mode::Over, "-playing +over"), (Mode::Menu, "-over")] {
        app.world_mut().set_state(mode).unwrap();
        assert_eq!(frame(&mut app, 0), expected);
    }
    assert!(state::<Mode>(app.world()) == Mode::Playing && app.world().is_alive(hero));
}
