//! `#[event(expires)]`.

use std::sync::Arc;

use super::*;

#[derive(Event, Clone, Default)]
#[event(expires)]
struct Click(#[expect(dead_code, reason = "it is counted")] Arc<()>);

#[derive(Event, Clone)]
struct Letter;

system!(
    fn fire(mut clicks: EventReader<Click>, mut trace: ResMut<Trace>) {
        assert_eq!(clicks.missed(), 0);
        trace.0.extend(clicks.read().map(|_| "fire"));
    }

    fn blink(mut clicks: EventReader<Click>, mut trace: ResMut<Trace>) {
        trace.0.extend(clicks.read().map(|_| "blink"));
    }

    fn open(mut letters: EventReader<Letter>, mut trace: ResMut<Trace>) {
        trace.0.extend(letters.read().map(|_| "letter"));
    }

    fn click_in_first_step(time: Res<Time>, mut clicks: EventWriter<Click>) {
        if time.steps() == 0 {
            clicks.send(Click::default());
        }
    }
);

#[test]
fn click_in_the_menu_fires_no_gun_later_and_is_dropped() {
    let (mut app, owned) = (new_app(), Arc::new(()));
    app.add_state(Mode::Menu).add_system(FixedUpdate, (fire, open).run_if(in_state(Mode::Playing)));
    app.world_mut().send(Click(owned.clone()));
    app.world_mut().send(Letter);
    frame(&mut app, 10);
    assert_eq!(Arc::strong_count(&owned), 1);
    app.world_mut().set_state(Mode::Playing).unwrap();
    assert!(app.update(STEP).unwrap().missed().is_empty());
    assert_eq!(trace(&mut app), "letter");
}

#[test]
fn event_waits_for_a_step_however_many_frames_that_takes() {
    let mut app = new_app();
    app.add_system(FixedUpdate, fire).world_mut().send(Click::default());
    assert!((0..9).all(|_| frame(&mut app, 1).is_empty()));
    assert_eq!(frame(&mut app, 1), "fire");
}

#[test]
fn event_waits_for_a_frame_however_many_steps_that_takes() {
    let mut app = new_app();
    app.add_system(PreUpdate, blink).add_system(FixedUpdate, (fire, click_in_first_step));
    assert_eq!([50, 50].map(|millis| frame(&mut app, millis)), ["fire", "blink"]);
}

#[test]
fn what_a_step_reads_does_not_depend_on_the_frame_rate() {
    for (first_read, expected) in [(1, "fire"), (2, "")] {
        let is_due = move |world: &EntityManager| world.get_resource::<Time>().unwrap().steps() >= first_read;
        for millis in [1, 10, 50] {
            let mut app = new_app();
            app.add_system(FixedUpdate, (fire.run_if(is_due), click_in_first_step));
            assert_eq!((0..50 / millis).map(|_| frame(&mut app, millis)).collect::<String>(), expected);
        }
    }
}

#[test]
fn age_of_an_event_rolls_back() {
    let mut app = new_app();
    app.add_state(Mode::Menu).add_system(FixedUpdate, fire.run_if(in_state(Mode::Playing)));
    app.world_mut().send(Click::default());
    let fresh = app.world().snapshot().unwrap();
    app.step().unwrap();
    let old = app.world().snapshot().unwrap();
    frame(&mut app, 30);
    for (snapshot, expected) in [(&fresh, "fire"), (&old, ""), (&fresh, "fire")] {
        app.world_mut().restore(snapshot).unwrap();
        app.world_mut().set_state(Mode::Playing).unwrap();
        assert_eq!(frame(&mut app, 10), expected);
    }
}
