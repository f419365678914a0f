//! `Timer` and `every`.

use super::*;

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[test]
fn timer_finishes_once_and_stays_finished_until_it_is_reset() {
    let mut timer = Timer::once(ms(100));
    assert_eq!(
        (timer.tick(ms(25)).fraction(), timer.remaining(), timer.is_finished()),
        (0.25, ms(75), false)
    );
    assert_eq!((timer.tick(Duration::MAX).times_finished(), timer.elapsed()), (1, ms(100)));
    assert_eq!(
        (timer.tick(ms(0)).just_finished(), timer.is_finished(), timer.fraction()),
        (false, true, 1.0)
    );
    timer.reset();
    assert_eq!(timer, Timer::once(ms(100)));
}

#[test]
fn repeating_timer_carries_over_and_counts_its_finishes() {
    let mut timer = Timer::repeating(ms(100));
    assert_eq!([99, 1, 0, 350, 50].map(|delta| timer.tick(ms(delta)).times_finished()), [0, 1, 0, 3, 1]);
    assert!(timer.is_finished() && !timer.tick(ms(1)).is_finished());
    assert_eq!(timer.tick(Duration::MAX).times_finished(), u32::MAX);
    assert!(timer.elapsed() < ms(100));
}

#[test]
fn timer_of_no_duration_finishes_in_its_first_tick() {
    let (mut once, mut repeating) = (Timer::once(ms(0)), Timer::repeating(ms(0)));
    assert_eq!([0, 5].map(|delta| once.tick(ms(delta)).times_finished()), [1, 0]);
    assert_eq!([0, 5].map(|delta| repeating.tick(ms(delta)).times_finished()), [1, 1]);
}

#[test]
fn every_goes_by_steps_in_a_step_and_by_frame_time_elsewhere() {
    let mut app = new_app();
    app.add_system(FixedUpdate, (note("."), note("25").run_if(every(ms(25)))));
    assert_eq!(frame(&mut app, 100), ". . . 25 . . 25 . . . 25 . . 25");

    let mut app = new_app();
    app.add_system(Update, (note("25").run_if(every(ms(25))), note("0").run_if(every(ms(0)))));
    assert_eq!([24, 1, 0, 60, 15].map(|millis| frame(&mut app, millis)), ["0", "25 0", "0", "25 0", "25 0"]);
}
