//! The differences between two managers, as they print.

use std::collections::HashMap;

use ecs::Result;
use ecs::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Burning, Enemy, Health, Owes, Position, Score, reloaded, scene};

/// The differences between the scene and what `change` makes of it.
fn after<T>(change: impl FnOnce(&mut EntityManager, [Entity; 3]) -> Result<T>) -> Vec<String> {
    let ((before, _), (mut world, entities)) = (scene().unwrap(), scene().unwrap());
    change(&mut world, entities).unwrap();
    let [forth, back] = [before.diff(&world).unwrap(), world.diff(&before).unwrap()];
    assert_eq!(forth.len(), back.len());
    forth.iter().map(ToString::to_string).collect()
}

#[test]
fn equal_managers_have_no_difference() -> Result<()> {
    let (world, _) = scene()?;
    assert_eq!(world.diff(&reloaded(&world)?)?, []);
    Ok(())
}

#[test]
fn a_difference_has_its_entity_type_field_and_values() -> Result<()> {
    let (mut world, [hero, ..]) = scene()?;
    let before = world.snapshot()?;
    world.get_component_mut::<Position>(hero)?.y = f32::NAN;
    let [only] = &before.world().diff(&world)?[..] else { panic!("one field was changed") };
    assert_eq!(
        (only.entity(), only.target(), only.type_name(), only.field()),
        (Some(hero), None, "Position", "y")
    );
    assert_eq!([only.left(), only.right()], [Some("-2.0"), Some("NaN")]);
    assert_eq!(only.to_string(), r#"entity 0v1 "hero", Position.y: -2.0 != NaN"#);
    Ok(())
}

#[test]
fn components_links_and_resources_are_compared() {
    assert_eq!(
        after(|world, [_, orc, _]| world.add_component(orc, Health(3))),
        ["entity 1v1, Health.0: 4 != 3"]
    );
    assert_eq!(
        after(|world, [_, orc, _]| world.remove_components::<(Position, Enemy)>(orc)),
        [
            "entity 1v1, Enemy: Enemy != (absent)",
            "entity 1v1, Position: Position { x: 0.0, y: 0.0 } != (absent)"
        ]
    );
    assert_eq!(
        after(|world, [hero, orc, troll]| world.relate(orc, Owes(6), hero).and(world.relate(
            orc,
            Owes(1),
            troll
        ))),
        ["entity 1v1 to 0v1, Owes.0: 5 != 6", "entity 1v1 to 2v1, Owes: (absent) != Owes(1)"]
    );
    assert_eq!(after(|world, _| Ok(world.insert_resource(Score(4)))), ["Score.0: 3 != 4"]);
    assert_eq!(after(|world, _| Ok(world.remove_resource::<Score>())), ["Score: Score(3) != (absent)"]);
}

#[test]
fn an_entity_on_one_side_is_listed_with_its_components() {
    assert_eq!(
        after(|world, _| world.spawn(Health(1))),
        [
            "entity 3v1: (absent) != alive",
            "entity 3v1, Health: (absent) != Health(1)",
            "(entities) (slots): 3 != 4"
        ]
    );
}

#[test]
fn orders_and_the_next_ids_are_compared() {
    assert_eq!(
        after(|world, [_, orc, _]| world.remove_component::<Enemy>(orc).and(world.add_component(orc, Enemy))),
        ["(entities) (order): 1v1 != 2v1"]
    );
    assert_eq!(
        after(|world, [_, orc, _]| world
            .remove_component::<Burning>(orc)
            .and(world.add_component(orc, Burning(2)))),
        ["Burning (order): 1v1 != 2v1"]
    );
    assert_eq!(
        after(|world, [hero, orc, _]| world.unrelate::<Owes>(orc, hero).and(world.relate(
            orc,
            Owes(5),
            hero
        ))),
        ["Owes (order): 1v1 to 0v1 != 2v1 to 0v1"]
    );
    assert_eq!(
        after(|world, _| world.create_entity().and_then(|new| world.kill_entity(new))),
        ["(entities) (slots): 3 != 4", "(entities) (free ids): (absent) != 3v2"]
    );
    let tags = EntityManager::new().diff(&EntityManager::with_tag(7)).unwrap();
    assert_eq!(tags[0].to_string(), "(entities) (tag): 0 != 7");
}

#[test]
fn a_path_leads_into_lists_maps_and_variants() -> Result<()> {
    #[derive(Clone, Serialize, Deserialize)]
    enum Item {
        Coins { count: u32 },
        Key(Entity),
    }

    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Bag {
        items: Vec<Item>,
        prices: HashMap<String, f32>,
        owner: Option<Entity>,
    }

    let ((mut ours, [hero, orc, _]), (mut theirs, _)) = (scene()?, scene()?);
    let items = vec![Item::Coins { count: 1 }, Item::Key(hero)];
    ours.insert_resource(Bag {
        items,
        prices: [("axe".into(), 0.1), ("bow".into(), 0.0)].into(),
        owner: None,
    });
    let items = vec![Item::Coins { count: 2 }, Item::Coins { count: 3 }, Item::Key(orc)];
    theirs.insert_resource(Bag { items, prices: [("bow".into(), -0.0)].into(), owner: Some(hero) });
    assert_eq!(
        Vec::from_iter(ours.diff(&theirs)?.iter().map(ToString::to_string)),
        [
            "Bag.items[0].count: 1 != 2",
            "Bag.items[1]: Key(0v1) != Coins { count: 3 }",
            "Bag.items[2]: (absent) != Key(1v1)",
            r#"Bag.prices["axe"]: 0.1 != (absent)"#,
            r#"Bag.prices["bow"]: 0.0 != -0.0"#,
            "Bag.owner: None != Some(0v1)",
        ]
    );
    Ok(())
}
