//! One machine: sync tests, and failures.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use ecs_ggrs::SessionError;

use crate::game::{Handle, Total, outside, reference};
use crate::*;

fn sync_tested() -> App {
    let mut app = game();
    app.insert_resource(Session::<Net>::sync_test(SessionBuilder::new().with_check_distance(4)).unwrap());
    app
}

fn first_error(app: &mut App) -> ecs::Error {
    (0..20).find_map(|_| app.update(STEP).err()).expect("a step fails")
}

#[test]
fn sound_game_passes_on_any_number_of_threads() {
    for threads in [1, 3] {
        let mut app = sync_tested();
        app.threads(threads);
        (0..20).for_each(|_| drop(app.update(STEP * 5 / 2).unwrap()));
        assert_eq!((app.world().digest().unwrap(), session(&app).rollbacks()), (reference(2, 50), 45));
        assert_eq!(session(&app).digest(46), Some(&reference(2, 46)));
        assert_eq!(outside(&app).oversteps[..2], [0.5, 0.0]);
    }
}

#[test]
fn state_outside_the_manager_is_reported_with_its_type() {
    let (mut app, runs) = (sync_tested(), AtomicU64::new(0));
    app.add_system(
        FixedUpdate,
        system!(move |mut total: ResMut<Total>| total.0 ^= runs.fetch_add(1, Ordering::Relaxed)),
    );
    let error = first_error(&mut app);
    assert_eq!(error.to_string(), "the sync test failed: the games differ after 2 steps, in `Total`");
    assert!(matches!(error.downcast_ref(), Some(SessionError::Desync(_))));
}

#[test]
fn so_is_a_frame_that_changes_the_game() {
    // Rollbacks begin between the two.
    for step in [2, 10] {
        let mut app = sync_tested();
        let meddle = system!(
            move |time: Res<Time>, mut total: ResMut<Total>| total.0 ^= u64::from(time.steps() == step)
        );
        app.add_system(Update, meddle);
        assert!(first_error(&mut app).to_string().ends_with("in `Total`"));
    }
}

#[test]
fn type_that_cannot_roll_back_is_named_and_the_game_can_go_on_without_the_session() {
    #[derive(Resource)]
    struct Unique(#[expect(dead_code)] u8);

    let mut app = sync_tested();
    app.insert_resource(Unique(0));
    assert!(first_error(&mut app).to_string().contains("`Unique`"));
    assert_eq!(app.step().unwrap_err().downcast_ref(), Some(&SessionError::Broken));
    app.world_mut().remove_resource::<Session<Net>>().unwrap();
    app.step().unwrap();
    assert_eq!(steps(&app), 1);
}

#[test]
fn failing_system_leaves_the_session_in_step() {
    let mut app = sync_tested();
    app.add_system(FixedUpdate, system!(|_: Res<Time>| -> Result<(), &'static str> { Err("no") }));
    (0..10).for_each(|_| assert!(app.step().unwrap_err().report().is_some()));
    assert_eq!(app.world().digest().unwrap(), reference(2, 10));
}

#[test]
fn so_does_an_observer_that_fails_in_a_rollback() {
    system!(
        #[observer]
        fn object(_: OnRemove<Handle>) -> Result<(), &'static str> {
            Err("it is in use")
        }
    );

    let mut app = sync_tested();
    app.world_mut().observe(object).unwrap();
    let errors = Vec::from_iter((0..30).filter_map(|_| app.update(STEP).err()));
    assert!(errors.iter().all(|error| error.report().is_some()));
    assert!(
        errors
            .iter()
            .map(ToString::to_string)
            .any(|text| text.contains("(rollback)") && text.contains("in use"))
    );
    assert_eq!(app.world().digest().unwrap(), reference(2, 30));
}

#[test]
fn after_a_panic_the_game_does_not_quietly_go_on() {
    let mut app = sync_tested();
    app.add_system(FixedUpdate, system!(|time: Res<Time>| assert!(time.steps() < 2)));
    assert!(catch_unwind(AssertUnwindSafe(|| app.update(STEP * 5))).is_err());
    assert_eq!(app.step().unwrap_err().downcast_ref(), Some(&SessionError::Broken));
}

#[test]
fn save_holds_no_session_and_a_session_can_begin_after_a_load() {
    let (mut app, mut bytes) = (sync_tested(), Vec::new());
    app.update(STEP * 10).unwrap();
    app.world().save(&mut bytes, ecs::Format::Binary).unwrap();
    let mut loaded = sync_tested();
    loaded.world_mut().load_from(&bytes[..]).unwrap();
    loaded.update(STEP * 10).unwrap();
    assert_eq!(loaded.world().digest().unwrap(), reference(2, 20));
}
