//! Levels, seeds and sight.

use roguelike::model::{EquippedBy, Gear, Heals, Health, Lying, Map, Monster, Point, Standing};
use roguelike::rules::PACK_SIZE;

use crate::script::{START, Script};

#[test]
fn same_seed_and_keys_give_the_same_run() {
    let [a, b, other] = [7, 7, 8].map(|seed| {
        let mut script = Script::new(seed).hardy();
        script.advance(120);
        (script.checksum(), script.screen_of(80, 24).split_off(1))
    });
    assert_eq!(a, b);
    assert_ne!(a.1, other.1);
}

#[test]
fn every_open_tile_can_be_reached_without_passing_the_rock() {
    for seed in 0..50 {
        let script = Script::new(seed);
        let (map, rock) = (script.world().get_resource::<Map>().unwrap(), script.place("rock"));
        let reached = map.steps_to(script.place("hero"), |at| at == rock).len();
        assert_eq!(reached + 1, Map::points().filter(|&at| map.is_open(at)).count(), "seed {seed}");
        assert!(map.is_open(rock), "seed {seed}");
        assert_eq!(script.world().get_all_components_of_type::<Monster>().count(), 5, "seed {seed}");
    }
}

/// Collects every item, equips each better piece of gear, and drinks when hurt.
fn play_with_care(script: &mut Script) {
    let (world, hero) = (script.world(), script.hero());
    let (Health { now, max }, &Standing(here)) = world.query::<(&Health, &Standing)>().get(hero).unwrap();
    let gear = |item| world.get_component::<Gear>(item).ok();
    let is_better = |new: &Gear| {
        let mut equipped = world.sources::<EquippedBy>(hero).filter_map(|(item, _)| gear(item));
        equipped.all(|old| old.slot != new.slot || old.bonus < new.bonus)
    };
    let is_due =
        |item| gear(item).is_some_and(is_better) || (world.has_component::<Heals>(item) && *now < max / 2);
    let pack = script.app.game.pack().unwrap();
    let foe = here.neighbours().into_iter().find(|&at| {
        world.find_one(&Standing(at)).is_some_and(|creature| world.has_component::<Monster>(creature))
    });
    let loot = world.query::<&Lying>().iter().map(|at| at.0).min_by_key(|at| at.distance_squared(here));

    match (
        ('a'..).zip(&pack).find(|&(_, &item)| is_due(item)),
        foe,
        loot.filter(|_| pack.len() < PACK_SIZE - 1),
    ) {
        (Some((letter, _)), ..) => _ = script.keys(&format!("i{letter}")),
        (_, Some(foe), _) => script.step_towards(foe),
        (.., Some(loot)) if loot == here => _ = script.keys("g"),
        (.., Some(loot)) => script.step_towards(loot),
        _ => _ = script.advance(1),
    }
}

#[test]
fn care_wins_where_haste_dies() {
    Script::new(0).advance(1000).shows("YOU HAVE DIED");
    let mut script = Script::new(0);
    while script.app.game.progress().is_ok_and(|run| run.outcome.is_none() && run.turn < 1000) {
        let turn = script.app.game.progress().unwrap().turn;
        play_with_care(&mut script);
        assert_eq!(script.app.game.progress().unwrap().turn, turn + 1);
    }
    script.shows("YOU HAVE WON").shows("Level 5").shows("You take the amulet.");
    let end = script.checksum();
    assert_eq!(script.keys("hjkl.").checksum(), end);
}

#[test]
fn stairs_are_taken_only_from_their_tile() {
    Script::new(3).keys(">").shows("There are no stairs here.").shows("Level 1  Turn 0");
}

#[test]
fn walls_stop_steps_and_cost_no_turn() {
    let mut script = Script::arena(&[]).walls([(1, 0)]);
    script.keys("l").shows("Turn 0");
    assert_eq!(script.keys("u").shows("Turn 1").place("hero"), START + Point(1, -1));
}

#[test]
fn walls_and_distance_hide_monsters() {
    let script = Script::arena(&[("orc", 3, 0), ("rat", -3, 0), ("troll", -9, 0)]).walls([(1, 0)]);
    assert_eq!([script.drawn(1, 0), script.drawn(-3, 0)], ['#', 'r']);
    assert_ne!(script.drawn(3, 0), 'o');
    assert_eq!(script.drawn(-9, 0), ' ');
}

#[test]
fn ground_is_remembered_and_what_was_on_it_is_not() {
    let mut script = Script::arena(&[("sword", -8, 0)]);
    assert_eq!([script.drawn(-8, 0), script.drawn(9, 0)], [')', ' ']);
    script.keys("l");
    assert_eq!([script.drawn(-8, 0), script.drawn(9, 0)], ['.', '.']);
}
