//! Pausing, going back, and finding the system that changed a value.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex};

use ecs::ConfigureSystems;
use ecs::app::prelude::*;
use ecs::reflect::Ran;
use serde_json::{Value, json};

use crate::game::*;
use crate::rig::*;

#[derive(Event, Clone)]
struct Born;

#[derive(Resource, Default)]
#[resource(transient)]
struct Drawn(Vec<f32>);

system!(
    fn brake(speed: &mut Speed) {
        speed.0 *= 0.99;
    }

    #[parallel]
    fn bounce(position: &mut Position) {
        if position.x > 20.0 {
            position.x = 0.0;
        }
    }

    fn breed(mut calls: Local<u32>, mut born: EventWriter<Born>, mut commands: Commands) {
        *calls += 1;
        commands.spawn((Position { x: 0.0, y: *calls as f32 }, Speed(3.0)));
        born.send(Born);
    }

    fn count(mut born: EventReader<Born>, mut score: ResMut<Score>) {
        score.points += born.read().count() as u64;
    }

    fn draw(mut drawn: ResMut<Drawn>, time: Res<Time>) {
        drawn.0.push(time.overstep());
    }
);

fn populate(world: &mut EntityManager) {
    world.insert_resource(Score { points: 0 });
    world.spawn_batch((0..1_200).map(|n| (Position { x: 0.0, y: 0.0 }, Speed(n as f32 / 100.0)))).unwrap();
}

fn plain(inspector: ecs_inspect::Inspector) -> Plain {
    let mut game = Plain::new(inspector);
    game.schedule.add_system(((brake, walk).fused(), bounce, count, breed)).threads(2);
    populate(&mut game.world);
    game
}

fn with_app(inspector: ecs_inspect::Inspector) -> WithApp {
    let mut game = WithApp::new(inspector);
    game.app
        .add_system(FixedUpdate, ((brake, walk).fused(), bounce, breed))
        .add_system(Update, count)
        .threads(2);
    game.app.init_resource::<Drawn>().add_system(Render, draw);
    populate(game.world());
    game
}

fn checksums(game: &mut impl Game, ticks: usize) -> Vec<u64> {
    let tick = |_| {
        game.tick();
        game.world().checksum().unwrap()
    };
    (0..ticks).map(tick).collect()
}

fn resuming_repeats_the_first_run<G: Game>(new: fn(ecs_inspect::Inspector) -> G) {
    let unrecorded = checksums(&mut new(inspector()), 12);
    let mut game = new(inspector().history(64 << 20));
    assert_eq!(checksums(&mut game, 12), unrecorded, "recording changes no result");

    game.call("inspect.pause", Value::Null);
    assert_eq!(checksums(&mut game, 2), [unrecorded[11]; 2]);
    let count = |tick| json!({ "text": "SELECT count(*) FROM Speed", "tick": tick });
    assert_eq!(game.call("inspect.sql", count(4))["rows"], json!([[1_204]]));
    assert_eq!(game.world().checksum().unwrap(), unrecorded[11], "looking back changes nothing");

    game.call("inspect.step", json!({ "tick": 4 }));
    assert_eq!(checksums(&mut game, 2), [unrecorded[4]; 2]);
    let status = game.status();
    assert_eq!([&status["tick"], &status["history"]["first"], &status["history"]["last"]], [5, 0, 5]);
    assert_eq!(status["paused"], true);
    game.refuse("inspect.sql", count(6), -32002, "tick 6");

    for tick in [5, 0] {
        game.call("inspect.resume", json!({ "tick": tick }));
        assert_eq!(checksums(&mut game, 12 - tick), unrecorded[tick..]);
    }
}

#[test]
fn schedule_resumes_as_it_first_ran() {
    resuming_repeats_the_first_run(plain);
}

#[test]
fn app_resumes_as_it_first_ran() {
    resuming_repeats_the_first_run(with_app);
}

#[test]
fn paused_app_only_draws() {
    let mut game = with_app(inspector());
    game.tick();
    game.call("inspect.pause", Value::Null);
    game.ticks(3);
    game.app.step().unwrap();
    assert_eq!(game.world().get_resource::<Drawn>().unwrap().0, [0.0, 1.0, 1.0, 1.0]);
    assert_eq!(game.world().get_resource::<Time>().unwrap().steps(), 1);
}

fn timeline(game: &mut impl Game, entity: Entity, from: u64) -> Value {
    game.call("inspect.timeline", json!({ "entity": entity, "type": "Position", "path": "x", "from": from }))
}

#[test]
fn timeline_names_each_system_that_changed_a_value() {
    let mut game = Plain::new(inspector().history(1 << 24));
    game.schedule.add_system(((walk, brake).fused(), bounce, breed, count));
    game.world.insert_resource(Score { points: 0 });
    let ball = game.world.spawn((Position { x: 0.0, y: 0.0 }, Speed(12.5))).unwrap();
    game.ticks(2);
    let points = timeline(&mut game, ball, 0);
    assert_eq!(each(&points, "value"), json!([0.0, 12.5, 0.0]));
    assert_eq!(
        points[2]["changes"],
        json!([{ "by": "walk", "value": 24.875 }, { "by": "bounce", "value": 0.0 }])
    );
    let score = game.call("inspect.timeline", json!({ "type": "Score", "path": "points", "from": 2 }));
    assert_eq!(score[0]["changes"], json!([{ "by": "count", "value": 2 }]));

    // An edit is blamed on no system, also just after going back.
    game.call("inspect.resume", json!({ "tick": 1, "paused": true }));
    game.call(
        "world.mutate_components",
        json!({ "entity": ball, "component": POSITION, "path": "x", "value": 1 }),
    );
    game.call("inspect.step", Value::Null);
    game.tick();
    assert_eq!(
        each(&timeline(&mut game, ball, 2)[0]["changes"], "by"),
        json!(["(outside the systems)", "walk"])
    );
}

#[test]
fn large_manager_has_suspects_until_an_entity_is_shown() {
    let mut game = with_app(inspector().history(64 << 20));
    let [still, moving] = [0, 100].map(|n| game.world().entities_from(n).next().unwrap());
    game.tick();
    game.call("inspect.entity", json!({ "entity": moving }));
    game.tick();
    let points = timeline(&mut game, moving, 1);
    assert_eq!(each(&points, "suspects"), json!([["walk", "bounce", "breed (commands)"], []]));
    assert_eq!(each(&points[1]["changes"], "by"), json!(["walk"]));
    assert_eq!(each(&timeline(&mut game, still, 1), "suspects"), json!([[], []]));

    let time = game.call("inspect.timeline", json!({ "type": std::any::type_name::<Time>(), "from": 2 }));
    assert_eq!(each(&time[0]["changes"], "by"), json!(["(outside the systems)"]));
}

#[test]
fn games_own_tracer_works_on_and_a_panic_leaves_no_other() {
    system!(
        fn fail_at_four(score: Res<Score>) {
            if score.points == 4 {
                resume_unwind(Box::new(()));
            }
        }
    );
    let (mut game, ..) = small_game();
    game.schedule.add_system(fail_at_four);
    game.call("inspect.record", json!({ "on": true }));
    let names = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&names);
    game.world.set_tracer(Some(Arc::new(move |ran: Ran<'_>, _: &EntityManager| {
        seen.lock().unwrap().push(ran.name().to_owned());
    })));
    game.tick();
    assert_eq!(*names.lock().unwrap(), ["walk", "fail_at_four"]);

    game.world.set_tracer(None);
    game.world.insert_resource(Score { points: 4 });
    assert!(catch_unwind(AssertUnwindSafe(|| game.tick())).is_err());
    assert!(game.world.set_tracer(None).is_none());
    game.world.insert_resource(Score { points: 5 });
    game.tick();
    assert_eq!(game.status()["history"]["last"], 3);
}

#[test]
fn going_back_releases_the_handles_of_entities_that_vanish() {
    #[derive(Component)]
    #[component(transient, on_remove = |handle: &Handle, _: &mut Hook| *handle.0.lock().unwrap() = "released")]
    struct Handle(Arc<Mutex<&'static str>>);

    let (mut game, ..) = small_game();
    game.call("inspect.record", json!({ "on": true }));
    let state = Arc::new(Mutex::new("held"));
    game.world.spawn(Handle(Arc::clone(&state))).unwrap();
    game.tick();
    game.call("inspect.resume", json!({ "tick": 0 }));
    assert_eq!((game.world.len(), *state.lock().unwrap()), (2, "released"));
}

#[test]
fn edit_can_ask_for_a_state_and_no_system_is_blamed_for_the_change() {
    #[derive(States, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Mode {
        Menu,
        Play,
    }

    let mut game = WithApp::new(inspector().history(1 << 24));
    game.app.add_state(Mode::Menu).add_system(OnEnter(Mode::Play), breed);
    game.tick();
    let state = game
        .world()
        .resource_types()
        .iter()
        .map(|info| info.name())
        .find(|name| name.contains("State"))
        .unwrap();
    game.call("world.mutate_resources", json!({ "resource": state, "path": "next", "value": "Play" }));
    game.tick();
    assert_eq!(game.world().len(), 1);
    let points = game.call("inspect.timeline", json!({ "type": state, "path": "current", "from": 2 }));
    assert_eq!(points[0]["changes"], json!([{ "by": "(state changes)", "value": "Play" }]));
}

#[test]
fn no_system_is_blamed_for_a_rollback() {
    /// Takes each step from the first state.
    struct Repeat(Snapshot);

    impl ecs::app::Driver for Repeat {
        fn drive(&mut self, app: &mut App, _: ecs::app::Advance) -> ecs::Result<ecs::Report> {
            app.world_mut().rewind(&self.0).map(drop).and_then(|()| app.step())
        }
    }

    let mut game = WithApp::new(inspector().history(1 << 24));
    let ball = game.world().spawn((Position { x: 0.0, y: 0.0 }, Speed(2.0))).unwrap();
    let first = game.world().snapshot().unwrap();
    game.app.add_system(FixedUpdate, walk).set_step_driver(Repeat(first));
    game.ticks(2);
    assert_eq!(each(&timeline(&mut game, ball, 2)[0]["changes"], "by"), json!(["(restore)", "walk"]));
}
