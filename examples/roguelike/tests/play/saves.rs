//! Saving, loading, and files that are not what they should be.

use std::fs;

use ecs::prelude::*;
use roguelike::model::{CarriedBy, Dice, Player, Point, Progress, Standing};

use crate::script::Script;

#[test]
fn loaded_run_goes_on_as_the_saved_one_does() {
    let mut first = Script::new(11).hardy();
    first.advance(60).keys("S").shows("Saved to");
    let mut second = Script::new(12);
    fs::copy(&first.save, &second.save).unwrap();
    second.keys(".L").shows("Loaded");

    assert_eq!(first.screen_of(80, 24)[..18], second.screen_of(80, 24)[..18]);
    second.keys("z").shows("There is nothing to undo.");
    assert_eq!(first.advance(120).checksum(), second.advance(120).checksum());
    assert_eq!(first.screen(), second.screen());
}

/// Release 0.1.0 wrote both files. They are never regenerated.
#[test]
fn save_of_the_first_release_plays_on_as_it_did_there() {
    let mut script = Script::new(12);
    fs::write(&script.save, include_str!("../fixtures/save-0.1.0.json")).unwrap();
    script.keys("L").shows("Loaded").shows("Turn 60 ").keys(".z").shows("Turn 60 ").advance(120);

    let screen = script.screen();
    let expected = include_str!("../fixtures/save-0.1.0-played-on.txt");
    assert_eq!(Vec::from_iter(screen.lines().map(str::trim_end)), Vec::from_iter(expected.lines()));
    let played_on = script.keys("S").shows("Saved to").checksum();
    assert_eq!(script.keys(".L").checksum(), played_on);
}

#[test]
fn save_keeps_the_pack_and_replaces_an_older_save() {
    let mut script = Script::arena(&[("sword", 0, 0)]);
    script.keys("SgiaS").shows("Saved to").keys("daLi").shows("sword (equipped)");
}

#[test]
fn missing_file_and_missing_folder_get_a_message() {
    let mut script = Script::new(1);
    script.keys("L").shows("Not loaded").shows("save.json");
    fs::remove_dir(script.save.parent().unwrap()).unwrap();
    script.keys("S").shows("Not saved").keys(".").shows("Turn 1");
}

/// Neither loading nor saving changes the run or the file, and both say why.
#[track_caller]
fn assert_refused(script: &mut Script, reason: &str) {
    let (run, file) = (script.checksum(), fs::read(&script.save).unwrap());
    script.keys("L").shows("Not loaded").shows(reason).keys("S").shows("Not saved").shows(reason);
    assert_eq!((script.checksum(), fs::read(&script.save).unwrap()), (run, file));
}

#[test]
fn damaged_text_gets_a_message_and_is_not_overwritten() {
    let mut script = Script::new(1);
    let good = fs::read_to_string(&script.keys("S.").save).unwrap();
    let cases = [
        (String::new(), "save.json"),
        ("a shopping list".into(), "save.json"),
        (good[..good.len() / 2].into(), "save.json"),
        (good.replace("Health", "Helth"), "Helth"),
        (good.replacen("####", "###", 1), "17 rows of 80"),
        (good.replacen("####", "###~", 1), "'~' is not a tile"),
    ];
    for (text, reason) in cases {
        fs::write(&script.save, text).unwrap();
        assert_refused(&mut script, reason);
    }
}

#[test]
fn well_formed_save_that_is_no_game_is_refused_too() {
    type Damage = fn(&mut EntityManager, Entity);
    let cases: [(Damage, &str); 7] = [
        (|world, hero| world.kill_entity(hero).unwrap(), "one `Player`"),
        (|world, _| _ = world.spawn(Player).unwrap(), "one `Player`"),
        (|world, hero| _ = world.remove_component::<Standing>(hero).unwrap(), "Standing"),
        (
            |world, hero| _ = world.add_component(hero, Standing(Point(i32::MAX, -1))).unwrap(),
            "inside a wall",
        ),
        (
            |world, hero| _ = world.create_meta().unwrap().relate(CarriedBy, hero).unwrap(),
            "cannot be carried",
        ),
        (|world, _| _ = world.remove_resource::<Dice>(), "Dice"),
        (|world, _| world.get_resource_mut::<Progress>().unwrap().depth = 99, "no level 99"),
    ];
    let mut script = Script::new(1);
    for (damage, reason) in cases {
        let mut copy = script.world().try_clone().unwrap();
        damage(&mut copy, script.hero());
        copy.save_file(&script.save).unwrap();
        assert_refused(&mut script, reason);
    }
}

#[test]
fn every_type_of_the_game_can_be_undone_and_saved() {
    let script = Script::new(1);
    assert_eq!(script.world().uncloneable_types(), [] as [&ComponentInfo; 0]);
    assert_eq!(script.world().unsaveable_types(), [] as [&ComponentInfo; 0]);
}
