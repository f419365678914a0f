//! Talking, looking, quitting, and screens of any size.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::script::{START, Script};

#[test]
fn rock_says_its_lines_in_turn_and_does_not_budge() {
    let mut script = Script::arena(&[("rock", 1, 0)]);
    script.keys("l").shows("The rock: \"The amulet is on level 5.").hides("corridors");
    script.keys("l").shows("Fight in corridors.");
    assert_eq!(script.keys("ll").screen().matches("The amulet is on").count(), 2);
    assert_eq!(script.place("hero"), START);
}

#[test]
fn look_lists_the_components_of_all_in_sight_and_in_the_pack() {
    let mut script = Script::arena(&[("sword", 0, 0), ("orc", 2, 0), ("rock", 3, 3), ("troll", 30, 0)]);
    script.keys("gx").shows("Player").shows("Standing(10, 8)");
    script.keys("x").shows("Name(\"orc\")").shows("Health { now: 12, max: 12 }").shows("Hunting");
    script.keys("x").shows("Dialog([");
    script.keys("x").shows("Gear { slot: Hand, bonus: 5 }").shows("CarriedBy hero");
    script.keys("x").shows("Player").keys("X").shows("Name(\"sword\")");
    script.keys(" ").hides("Name(").shows("Turn 1");
}

#[test]
fn q_asks_first_and_control_c_does_not() {
    let mut script = Script::new(1);
    assert!(!script.keys("q").shows("y/n").keys("n").app.has_quit());
    assert!(script.keys("qy").app.has_quit());

    let mut script = Script::new(1);
    script.keys("i").app.press(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)).unwrap();
    assert!(script.app.has_quit());
}

#[test]
fn small_screen_follows_the_hero() {
    let mut script = Script::arena(&[]);
    assert!(script.keys(&"l".repeat(60)).screen_of(30, 10).concat().contains('@'));
}

#[test]
fn random_keys_never_fail_on_any_screen() {
    let keys: Vec<_> = "hjklyubnhjklyubn.g>idabxXz?pp".chars().collect();
    for seed in 0..4 {
        let (mut script, mut rng) = (Script::new(seed).hardy(), fastrand::Rng::with_seed(seed));
        for _ in 0..150 {
            script.advance(1).keys(&keys[rng.usize(..keys.len())].to_string());
            let widest = [4, 120][rng.usize(..2)];
            script.screen_of(rng.u16(..widest), rng.u16(..30));
        }
        let end = script.keys(" S").shows("Saved to").checksum();
        assert_eq!(script.keys("L").shows("Loaded").checksum(), end);
    }
}
