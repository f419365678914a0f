//! The pack, and what is in it.

use roguelike::model::{Map, Tile};
use roguelike::rules::PACK_SIZE;

use crate::script::{START, Script};

#[test]
fn item_is_carried_off_and_dropped_elsewhere() {
    let mut script = Script::arena(&[("sword", 1, 0)]);
    script.keys("g").shows("There is nothing here.").keys("l").shows("Here lies the sword.");
    script.keys("gjd").shows("a  ) sword").keys("aj");
    assert_eq!([script.drawn(1, 0), script.drawn(1, 1)], ['.', ')']);
    script.keys("i").shows("Your pack is empty.").keys("a").shows("You have no item a.");
}

#[test]
fn potion_heals_to_the_maximum_and_is_used_up() {
    let mut script = Script::arena(&[("healing potion", 0, 0)]);
    script.health("hero").now = 26;
    script.keys("gia").shows("heals you for 4.").shows("HP 30/30");
    assert_eq!(script.named("healing potion"), []);
}

#[test]
fn scroll_hurts_only_monsters_in_sight() {
    let mut script =
        Script::arena(&[("scroll of thunder", 0, 0), ("troll", 5, 0), ("rat", 0, 5), ("orc", 20, 0)]);
    script.keys("gia").shows("The rat dies.");
    assert_eq!([script.health("troll").now, script.health("orc").now], [10, 12]);
}

#[test]
fn gear_counts_while_equipped_and_has_one_piece_to_a_slot() {
    let mut script = Script::arena(&[("dagger", 0, 0), ("sword", 1, 0), ("chain mail", 2, 0)]);
    script.keys("glglg").shows("Attack 5  Defense 0");
    script.keys("iaic").shows("Attack 7  Defense 3");
    script.keys("ib").shows("You put away the dagger.").shows("Attack 10  Defense 3");
    script.keys("ib").shows("Attack 5  Defense 3");
    script.keys("dc").shows("Attack 5  Defense 0");
}

#[test]
fn armour_stops_weak_blows() {
    let mut script = Script::arena(&[("chain mail", 0, 0), ("goblin", 4, 0)]);
    script.keys("gia......").shows("The goblin fails to hurt you.").shows("HP 30/30");
}

#[test]
fn full_pack_leaves_the_item_on_the_floor() {
    let mut script = Script::arena(&[("dagger", 0, 0); PACK_SIZE + 1]);
    script.keys(&"g".repeat(PACK_SIZE + 1)).shows("Your pack is full.").keys("l");
    assert_eq!((script.app.game.pack().unwrap().len(), script.drawn(0, 0)), (PACK_SIZE, ')'));
}

#[test]
fn only_the_pack_comes_down_the_stairs() {
    let mut script = Script::arena(&[("sword", 0, 0), ("chain mail", 1, 0), ("troll", 20, 0)]);
    script.world_mut().get_resource_mut::<Map>().unwrap().set(START, Tile::Stairs);
    script.keys("gia>").shows("Level 2").keys("i").shows("sword (equipped)");
    assert_eq!([script.named("chain mail"), script.named("troll")], [[], []]);
}
