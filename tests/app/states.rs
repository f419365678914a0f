//! When states change, and what goes with a change.

use super::*;

#[derive(States, Clone, Debug, PartialEq)]
struct Level(u32);

system!(
    fn ask_to_play(mut commands: Commands) {
        commands.set_state(Mode::Playing);
    }

    fn next_level(level: Res<State<Level>>, mut commands: Commands) {
        if level.0 < 200 {
            commands.set_state(Level(level.0 + 1));
        }
    }

    #[parallel]
    fn end_game(_: With<Name>, mut commands: ParCommands) {
        commands.set_state(Mode::Over);
    }
);

#[test]
fn change_takes_effect_when_its_phase_ends() {
    let mut app = app_with_modes();
    app.add_system(Update, (ask_to_play, note("same").run_if(in_state(Mode::Menu))).chain());
    app.add_system(PostUpdate, note("next").run_if(in_state(Mode::Playing)));
    app.add_system(PostUpdate, note("never").run_unless(in_state(Mode::Playing)));
    assert_eq!(frame(&mut app, 0), "startup +menu same -menu +playing next");
    assert_eq!(frame(&mut app, 0), "next");
}

#[test]
fn change_in_a_step_takes_effect_when_the_entire_step_ends() {
    #[derive(Phase)]
    struct Contacts;
    let mut app = app_with_modes();
    app.add_phase_after(Contacts, FixedUpdate)
        .add_system(FixedUpdate, ask_to_play)
        .add_system(Contacts, note("end"));
    assert_eq!(frame(&mut app, 20), "startup +menu end -menu +playing end");
}

#[test]
fn change_in_the_last_phase_is_made_before_the_frame_returns() {
    let mut app = app_with_modes();
    app.add_system(Render, end_game).world_mut().spawn(Name::new("rock")).unwrap();
    app.update(STEP).unwrap();
    assert_eq!(state::<Mode>(app.world()), Mode::Over);
}

#[test]
fn last_request_counts_and_one_for_the_current_value_changes_nothing() {
    let mut app = app_with_modes();
    frame(&mut app, 0);
    for (requests, expected) in
        [([Mode::Over, Mode::Menu], ""), ([Mode::Over, Mode::Playing], "-menu +playing")]
    {
        requests.into_iter().for_each(|mode| app.world_mut().set_state(mode).unwrap());
        assert_eq!(state::<Mode>(app.world()), Mode::Menu);
        assert_eq!(frame(&mut app, 0), expected);
    }
}

#[test]
fn in_state_applies_no_commands() {
    system!(
        fn spawn(mut commands: Commands) {
            commands.spawn(Name::new("rock"));
        }

        fn see(_: With<Name>, mut trace: ResMut<Trace>) {
            trace.0.push("seen");
        }
    );
    let mut app = new_app();
    app.add_state(Mode::Menu).add_system(Update, (spawn, see.run_if(in_state(Mode::Menu))));
    assert_eq!([frame(&mut app, 0), frame(&mut app, 0)], ["", "seen"]);
}

#[test]
fn scoped_entities_die_between_exit_and_enter_also_when_disabled() {
    let count = |expected| move |world: &mut EntityManager| assert_eq!(world.len(), expected);
    let mut app = app_with_modes();
    app.add_system(OnExit(Mode::Menu), count(5)).add_system(OnEnter(Mode::Playing), count(1));
    let world = app.world_mut();
    let parent = world.spawn(Scoped(Mode::Menu)).unwrap();
    for child in [world.spawn(Scoped(Mode::Menu)).unwrap(), world.create_entity().unwrap()] {
        world.relate(child, ChildOf, parent).unwrap();
    }
    world.spawn((Scoped(Mode::Menu), Disabled)).unwrap();
    let later = world.spawn(Scoped(Mode::Playing)).unwrap();
    world.set_state(Mode::Playing).unwrap();
    assert!(app.step().unwrap().rejected().is_empty());
    assert!(app.world().entities().eq([later]));
}

#[test]
fn observer_sees_scoped_entities_die_and_can_ask_for_a_change() {
    system!(
        #[observer]
        fn mourn(_: OnRemove<Name>, mut commands: Commands) {
            commands.set_state(Mode::Over);
        }
    );
    let mut app = app_with_modes();
    app.observe(mourn).world_mut().spawn((Name::new("title"), Scoped(Mode::Menu))).unwrap();
    app.world_mut().set_state(Mode::Playing).unwrap();
    assert_eq!(frame(&mut app, 0), "startup +menu -menu +playing -playing +over");
}

#[test]
fn changes_that_ask_for_changes_all_happen_before_the_next_phase() {
    let mut app = app_with_modes();
    app.add_state(Level(0)).add_system(OnEnter(Level(200)), ask_to_play).add_system(PreUpdate, note("pre"));
    (0..200).for_each(|level| _ = app.add_system(OnEnter(Level(level)), next_level));
    assert_eq!(frame(&mut app, 0), "startup +menu -menu +playing pre");
}

#[test]
fn states_that_switch_each_other_for_ever_are_stopped_and_named() {
    let mut app = app_with_modes();
    app.add_system(OnEnter(Mode::Playing), go_to(Mode::Over))
        .add_system(OnEnter(Mode::Over), go_to(Mode::Playing));
    app.add_system(Render, note("render")).world_mut().set_state(Mode::Playing).unwrap();
    let error = app.update(STEP).unwrap_err();
    let [failure] = error.report().unwrap().failures() else { panic!("{error}") };
    assert!(matches!(failure.error().downcast_ref(), Some(AppError::StateLoop { .. })));
    assert!(error.to_string().contains("`Mode::Playing` -> `Mode::Over` -> `Mode::Playing`"), "{error}");
    assert!(trace(&mut app).ends_with("+playing render"));
    assert_eq!((frame(&mut app, 10), state(app.world())), ("render".into(), Mode::Playing));
}

#[test]
fn state_that_was_never_added_is_named_with_advice() {
    const ADVICE: &str = "the state `Level` was never added; call `app.add_state`";
    let mut app = app_with_modes();
    assert!(app.world_mut().set_state(Level(1)).unwrap_err().to_string().contains(ADVICE));
    assert!(refusal(app.add_system(OnEnter(Level(1)), note("level"))).contains(ADVICE));
    assert_eq!(frame(app.add_state(Level(1)), 0), "startup +menu level");

    let error = new_app().add_system(Update, ask_to_play).update(STEP).unwrap_err().to_string();
    assert!(error.contains("`ask_to_play`") && error.contains("`Mode` was never added"), "{error}");
    let mut app = new_app();
    let error =
        app.add_system(Update, note("ran").run_if(in_state(Level(1)))).update(STEP).unwrap_err().to_string();
    assert!(
        ["`in_state(Level(1))`", "`State<Level>`", "add_state"].iter().all(|part| error.contains(part)),
        "{error}"
    );
    assert_eq!(trace(&mut app), "");
}

#[test]
fn state_can_be_added_again_only_with_the_same_value() {
    assert_eq!(frame(app_with_modes().add_state(Mode::Menu), 0), "startup +menu");
    assert!(refusal(app_with_modes().add_state(Mode::Over)).contains("as `Mode::Menu` and as `Mode::Over`"));
}

#[test]
fn state_added_to_a_running_app_is_entered() {
    let mut app = app_with_modes();
    frame(&mut app, 0);
    assert_eq!(frame(app.add_state(Level(1)).add_system(OnEnter(Level(1)), note("level")), 0), "level");
}
