//! Chasing, blows and death.

use roguelike::model::{Point, Standing};

use crate::script::{START, Script};

#[test]
fn monster_notices_then_chases_then_hits() {
    let mut script = Script::arena(&[("orc", 3, 0)]);
    assert_eq!(script.keys(".").shows("The orc notices you.").place("orc"), START + Point(3, 0));
    assert_eq!(script.keys("..").shows("HP 30/30").place("orc"), START + Point(1, 0));
    let lost = 30 - script.keys(".").health("hero").now;
    assert!((3..=5).contains(&lost), "{lost}");
    script.shows(&format!("The orc hits you for {lost}."));
}

#[test]
fn unseen_monster_stays_put() {
    let mut script = Script::arena(&[("orc", 3, 0)]).walls([(1, 0)]);
    assert_eq!(script.keys("....").hides("notices").place("orc"), START + Point(3, 0));
}

#[test]
fn hunter_finds_the_way_round_a_wall() {
    let mut script = Script::arena(&[("orc", 3, 0)]);
    script.keys(".");
    script.walls((-3..=3).map(|y| (2, y))).keys("........").shows("The orc hits you");
}

#[test]
fn monsters_that_want_one_tile_queue_up() {
    let corridor = (0..8).flat_map(|x| [(x, -1), (x, 1)]);
    let mut script = Script::arena(&[("rat", 4, 0), ("goblin", 5, 0), ("orc", 6, 0)]).walls(corridor);
    script.keys("......");
    assert_eq!(
        ["rat", "goblin", "orc"].map(|name| script.place(name)),
        [1, 2, 3].map(|x| START + Point(x, 0))
    );
}

#[test]
fn taken_tile_refuses_a_second_creature() {
    let mut script = Script::arena(&[("rat", 1, 0)]);
    let rat = script.named("rat")[0];
    assert!(matches!(
        script.world_mut().add_component(rat, Standing(START)),
        Err(ecs::Error::NotUnique { .. })
    ));
}

#[test]
fn blow_is_applied_once() {
    let mut script = Script::arena(&[("troll", 1, 0)]);
    let lost = 20 - script.keys("l").health("troll").now;
    script.shows(&format!("You hit the troll for {lost}."));
}

#[test]
fn slain_monster_does_not_hit_back_and_frees_its_tile() {
    let mut script = Script::arena(&[("orc", 2, 0)]);
    script.keys("..").health("orc").now = 1;
    script.keys("l").shows("The orc dies.").shows("HP 30/30");
    assert_eq!(script.named("orc"), []);
    assert_eq!(script.keys("l").place("hero"), START + Point(1, 0));
}

#[test]
fn death_ends_the_run_until_it_is_undone() {
    let mut script = Script::arena(&[("troll", 1, 0)]);
    script.health("hero").now = 1;
    script.keys("..").shows("You die.").shows("YOU HAVE DIED");
    assert_eq!(script.keys("hh").place("hero"), START);
    script.keys("z").hides("YOU HAVE DIED").shows("HP 1/30");
}
