//! Pause and undo.

use roguelike::game::UNDO_DEPTH;

use crate::script::Script;

#[test]
fn paused_game_refuses_every_change_and_keeps_none_for_later() {
    let mut script = Script::arena(&[("orc", 3, 0), ("sword", 0, 0), ("dagger", 0, 0)]);
    let before = script.keys("gp").shows("PAUSED").checksum();
    for keys in ["l", ".", "g", ">", "ia", "da", "z"] {
        assert_eq!(script.keys(keys).shows("The game is paused.").checksum(), before, "{keys}");
    }
    assert_eq!(script.keys("p").hides("PAUSED").checksum(), before);
    script.keys(".").shows("Turn 2").hides("equip").hides("You drop").keys("zz").shows("Turn 0");
}

#[test]
fn paused_game_can_be_looked_at_and_saved() {
    Script::new(1).keys("px").shows("Health { now: 30, max: 30 }").keys(" S").shows("Saved to");
}

#[test]
fn undo_retraces_fights_and_stairs_and_the_replay_is_the_same() {
    let mut script = Script::new(5).hardy();
    while script.place("hero").distance_squared(script.goal()) > 400 {
        script.advance(1);
    }
    let state = |script: &Script| (script.checksum(), script.screen());
    let mut past = vec![state(&script)];
    past.extend((0..70).map(|_| state(script.advance(1))));
    script.hides("Level 1");

    let end = past.pop().unwrap();
    for earlier in past.iter().rev() {
        assert_eq!(&state(script.keys("z")), earlier);
    }
    assert_eq!(state(script.advance(70)), end);
}

#[test]
fn undo_brings_back_a_used_item() {
    let mut script = Script::arena(&[("healing potion", 0, 0)]);
    script.keys("giazi").shows("a  ! healing potion");
}

#[test]
fn undo_skips_what_took_no_time_and_has_a_limit() {
    let mut script = Script::arena(&[]);
    script.keys(".gz").shows("Turn 0").keys("z").shows("There is nothing to undo.");
    script.keys(&".".repeat(UNDO_DEPTH + 3)).keys(&"z".repeat(UNDO_DEPTH + 3)).shows("Turn 3 ");
}

#[test]
fn undo_never_leads_into_turns_that_an_inspector_has_gone_back_over() {
    let mut script = Script::arena(&[]);
    let early = script.keys("..").world().snapshot().unwrap();
    script.keys("...").world_mut().restore(&early).unwrap();
    script.keys(".zz").shows("Turn 1 ");
    script.keys("....").world_mut().restore(&early).unwrap();
    script.keys("z").shows("Turn 1 ");
}
