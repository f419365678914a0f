//! Monsters and items from JSON.

use roguelike::content::Catalog;
use roguelike::model::{Health, Rarity};

use crate::script::Script;

fn catalog_with(components: &str) -> Result<Catalog, ecs::BoxError> {
    let file = format!(r#"{{ "entities": [ {{ "components": {{ {components} }} }} ] }}"#);
    Catalog::built_in()?.with(file.as_bytes())
}

#[test]
fn new_monster_turns_up_from_its_depth_on_with_what_it_requires() {
    let bat = r#""Name": "bat", "Monster": null, "Rarity": { "depth": 2, "weight": 5000 }"#;
    let mut script = Script::with(catalog_with(bat).unwrap(), 1).hardy();
    while script.app.game.progress().unwrap().depth == 1 {
        assert_eq!(script.named("bat"), []);
        script.advance(1);
    }
    let bat = script.world().meta_ref(script.named("bat")[0]).unwrap();
    assert_eq!((bat.get::<Health>().unwrap().max, bat.has::<Rarity>()), (1, false));
}

#[test]
fn mistakes_are_named() {
    let cases = [
        (r#""Name": "bat", "Monstr": null"#, "`Monster`"),
        (r#""Name": "bat", "Health": { "now": 3 }"#, "max"),
        (r#""Name": "mimic", "Monster": null, "Heals": 3"#, "Item"),
        (r#""Name": "rat""#, "two entities are named `rat`"),
        (r#""Monster": null"#, "no `Name`"),
        (r#""Name": "bat", "Standing": [1, 1]"#, "has a place"),
        (r#""Name": "twin", "Player": null"#, "only the hero"),
    ];
    for (components, reason) in cases {
        let error = catalog_with(components).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
