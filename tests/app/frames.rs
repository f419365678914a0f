//! What a frame runs, and the time that it shows.

use super::*;

fn app_with_phases() -> App {
    let mut app = new_app();
    app.add_system(Render, note("render"))
        .add_system(PostUpdate, note("post"))
        .add_system(Update, note("update"))
        .add_system(FixedUpdate, note("fixed"))
        .add_system(PreUpdate, note("pre"))
        .add_system(Startup, note("startup"));
    app
}

#[test]
fn frame_runs_the_phases_in_order_with_the_steps_that_are_due() {
    let mut app = app_with_phases();
    assert_eq!(frame(&mut app, 4), "startup pre update post render");
    assert_eq!(frame(&mut app, 21), "pre fixed fixed update post render");
    assert_eq!((time(&app).steps(), time(&app).overstep()), (2, 0.5));
}

#[test]
fn step_starts_the_app_and_leaves_frame_time_alone() {
    let mut app = app_with_phases();
    app.step().unwrap();
    assert_eq!(trace(&mut app), "startup fixed");
    frame(&mut app, 9);
    app.step().unwrap();
    assert_eq!(frame(&mut app, 1), "fixed pre fixed update post render");
}

#[test]
fn each_phase_sees_its_own_delta() {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Seen(Vec<(u128, u64, f32)>);
    system!(
        fn look(time: Res<Time>, mut seen: ResMut<Seen>) {
            seen.0.push((time.delta().as_millis(), time.steps(), time.overstep()));
        }
    );
    let mut app = app_with_modes();
    app.insert_resource(Seen::default()).add_system(Startup, look).add_system(OnEnter(Mode::Over), look);
    app.add_system(PreUpdate, look)
        .add_system(FixedUpdate, (look, go_to(Mode::Over)))
        .add_system(Update, look);
    frame(&mut app, 25);
    let expected = [(0, 0, 0.0), (25, 0, 0.5), (10, 0, 0.0), (0, 1, 0.0), (10, 1, 0.0), (25, 2, 0.5)];
    assert_eq!(app.world().get_resource::<Seen>().unwrap().0, expected);
}

#[test]
fn default_rate_is_sixty_steps_however_a_sixtieth_is_rounded() {
    for sixtieth in [Duration::from_secs(1) / 60, Duration::from_secs_f64(1.0 / 60.0)] {
        let mut app = App::new();
        app.insert_resource(Trace::default());
        app.add_system(FixedUpdate, note("second").run_if(every(Duration::from_secs(1))));
        for steps in 1..=120 {
            app.update(sixtieth).unwrap();
            assert_eq!((time(&app).steps(), trace(&mut app) == "second"), (steps, steps % 60 == 0));
        }
    }
}

#[test]
fn long_frame_catches_up_only_to_the_cap() {
    let mut app = new_app();
    app.add_system(Update, note("due").run_if(every(Duration::from_secs(1))));
    for (frames, long) in (1..).zip([Duration::from_secs(3600), Duration::MAX, Duration::MAX]) {
        app.update(long).unwrap();
        assert_eq!((time(&app).steps(), time(&app).delta()), (16 * frames, long));
        app.update(Duration::ZERO).unwrap();
        assert_eq!((time(&app).steps(), trace(&mut app)), (16 * frames, "due".into()));
        assert!(time(&app).overstep() < 1.0);
    }
    app.set_max_steps(0).update(Duration::from_secs(1)).unwrap();
    app.set_max_steps(2).set_fixed_step(Duration::MAX).update(Duration::MAX).unwrap();
    assert_eq!(time(&app).steps(), 49);
}

#[test]
fn zero_step_is_refused_until_it_is_corrected() {
    let mut app = app_with_phases();
    assert!(refusal(app.set_fixed_step(Duration::ZERO)).contains("the fixed step is zero"));
    assert_eq!(frame(app.set_fixed_step(STEP), 0), "startup pre update post render");
}

#[test]
fn failing_systems_do_not_stop_the_frame_and_are_all_reported() {
    let fail = |text: &'static str| move |_: &mut EntityManager| Err(text);
    let mut app = app_with_modes();
    app.add_system(Startup, fail("a")).add_system(OnEnter(Mode::Menu), fail("b"));
    app.add_system(FixedUpdate, fail("c")).add_system(Update, fail("d")).add_system(Render, note("render"));
    let error = app.update(2 * STEP).unwrap_err();
    let failures = error.report().unwrap().failures().iter().map(|failure| failure.error().to_string());
    assert_eq!(failures.collect::<String>(), "abccd");
    assert_eq!(trace(&mut app), "startup +menu render");
}

#[test]
fn frozen_manager_delays_startup_and_changes_of_state() {
    let mut app = app_with_modes();
    app.world_mut().freeze();
    assert!(matches!(app.update(STEP), Err(ecs::Error::Frozen)));
    app.world_mut().unfreeze();
    assert_eq!(frame(&mut app, 0), "startup +menu");

    app.world_mut().freeze();
    app.world_mut().set_state(Mode::Playing).unwrap();
    assert_eq!(frame(&mut app, 10), "");
    app.world_mut().unfreeze();
    assert_eq!(frame(&mut app, 10), "-menu +playing");
}

#[test]
fn app_can_move_to_another_thread() {
    let mut app = app_with_modes();
    assert_eq!(std::thread::spawn(move || frame(&mut app, 0)).join().unwrap(), "startup +menu");
}
