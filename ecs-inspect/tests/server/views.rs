//! The methods behind the page's views.

use ecs::prelude::*;
use serde_json::{Value, json};

use crate::game::*;
use crate::rig::*;

/// The entities of every page of a list.
fn listed(game: &mut Plain, mut params: Value) -> Vec<Entity> {
    let mut entities = Vec::new();
    loop {
        let page = game.call("inspect.entities", params.clone());
        entities.extend(serde_json::from_value::<Vec<Entity>>(each(&page["rows"], "entity")).unwrap());
        if page["next"].is_null() {
            return entities;
        }
        params["from"] = page["next"].clone();
    }
}

#[test]
fn pages_list_each_match_once_by_index() {
    let mut game = Plain::new(inspector());
    let all = game.world.spawn_batch((0..5_000).map(|n| Name::new(format!("Orc {n}")))).unwrap();
    let fast = Vec::from_iter(all.iter().copied().step_by(70));
    fast.iter().rev().for_each(|&entity| _ = game.world.add_component(entity, Speed(1.0)).unwrap());
    game.world.add_component(all[70], Asleep).unwrap();
    game.world.add_component(all[9], Name::new("ÖDLAND")).unwrap();
    game.world.disable(all[3]).unwrap();

    assert_eq!(listed(&mut game, json!({ "limit": 200 })), all);
    assert_eq!(listed(&mut game, json!({ "with": ["Speed"], "limit": 7 })), fast);
    assert_eq!(listed(&mut game, json!({ "with": ["Speed", "Asleep"] })), [all[70]]);
    assert_eq!(listed(&mut game, json!({ "search": "orc 499", "without": ["Speed"] })).len(), 11);
    assert_eq!(listed(&mut game, json!({ "search": " ödl " })), [all[9]]);
    assert_eq!(listed(&mut game, json!({ "search": all[4_321].to_string() })), [all[4_321]]);
    assert_eq!(listed(&mut game, json!({ "from": u32::MAX })), []);
    game.refuse("inspect.entities", json!({ "with": ["Sped"] }), -23402, "did you mean `Speed`");
}

#[test]
fn tree_lists_roots_and_children_in_their_order() {
    let (mut game, hero, rock) = small_game();
    let sword = game.world.spawn_child(hero, ()).unwrap();
    game.world.relate(rock, ChildOf, hero).unwrap();
    let roots = game.call("inspect.entities", json!({ "roots": true }));
    let components = ["Badge", "Name", "Position", "Speed"];
    let row = json!({ "entity": hero, "name": "Hero", "components": components, "has_children": true });
    assert_eq!(roots["rows"], json!([row]));
    assert_eq!(listed(&mut game, json!({ "parent": hero, "limit": 1 })), [sword, rock]);
}

#[test]
fn value_is_shown_through_serde_else_debug_else_by_name() {
    let (mut game, hero, rock) = small_game();
    game.world.relate(hero, Likes { much: 2 }, rock).unwrap();
    game.world.add_component(rock, Pack { items: vec!["é".repeat(9_000)], owner: None }).unwrap();
    let details = game.call("inspect.entity", json!({ "entity": rock }));
    let component = |name| named(&details["components"], name);
    assert_eq!(component("Position")["json"], r#"{"x":9.0,"y":8.0}"#);
    assert_eq!(component("Mood")["debug"], "Mood(4)");
    assert_eq!(component("Secret")["debug"], "Secret { .. }");
    assert!(component("Pack")["debug"].as_str().unwrap().ends_with('…'));
    assert_eq!(named(&details["sources"], "Hero")["link"]["json"], r#"{"much":2}"#);
    assert_eq!(named(&game.call("inspect.resources", Value::Null), "Score")["json"], r#"{"points":3}"#);

    let types = game.call("inspect.types", Value::Null);
    assert_eq!(named(&types["components"], "Position")["fields"], json!(["x", "y"]));
    assert_eq!(named(&types["components"], "Mood")["editable"], false);
    assert_eq!(named(&types["relations"], "Likes")["editable"], true);
}

#[test]
fn types_with_one_path_are_both_shown() {
    let (mut game, hero, rock) = small_game();
    {
        #[derive(Relation)]
        struct Twin;
        game.world.relate(hero, Twin, rock).unwrap();
    }
    {
        #[derive(Relation)]
        struct Twin;
        game.world.relate(hero, Twin, hero).unwrap();
    }
    let details = game.call("inspect.entity", json!({ "entity": hero }));
    assert_eq!(details["targets"].as_array().unwrap().len(), 2);
    let link = json!({ "source": hero, "relation": "Twin", "target": rock });
    game.refuse("inspect.unrelate", link, -23402, "several types are named `Twin`");
}

#[test]
fn systems_have_access_matches_times_and_reasons() {
    let (mut game, hero, rock) = small_game();
    game.call("inspect.systems", Value::Null);
    game.ticks(3);
    let schedules = game.call("inspect.systems", Value::Null);
    assert_eq!(each(&schedules[0]["systems"], "name"), json!(["walk", "(commands)"]));
    let system = &schedules[0]["systems"][0];
    assert_eq!((&system["reads"], &system["writes"]), (&json!(["Speed"]), &json!(["Position"])));
    assert_eq!(system["matches"], json!([{ "query": null, "count": 1, "exact": true }]));
    assert_eq!(system["runs"], 3);

    assert!(game.call("inspect.explain", json!({ "entity": hero }))[0]["mismatch"].is_null());
    let verdicts = game.call("inspect.explain", json!({ "entity": rock }));
    assert!(verdicts[0]["mismatch"].as_str().unwrap().contains("Speed"), "{verdicts}");
}

#[test]
fn tables_come_largest_first() {
    let (mut game, ..) = small_game();
    game.world.spawn_batch((0..1_000).map(|_| Speed(1.0))).unwrap();
    let memory = game.call("inspect.tables", Value::Null);
    let largest = &memory["tables"][0];
    assert_eq!((&largest["components"], &largest["entities"]), (&json!(["Speed"]), &json!(1_000)));
    assert!((12_000..memory["bytes"].as_u64().unwrap()).contains(&largest["bytes"].as_u64().unwrap()));
    let outline = game.call("inspect.sql_tables", Value::Null);
    assert_eq!(named(&outline, "Likes")["columns"], json!(["source", "target", "much"]));
}

#[test]
fn map_samples_any_two_numbers() {
    let (mut game, hero, _) = small_game();
    let axis = |component, path| json!({ "component": component, "path": path });
    let map = game.call("inspect.map", json!({ "x": axis("Position", "y"), "y": axis("Speed", "") }));
    assert_eq!(map["points"], json!([[hero, 2.0, 0.5, 0]]));

    game.world.clear().unwrap();
    game.world.spawn_batch((0..9_000).map(|n| Position { x: n as f32, y: -n as f32 })).unwrap();
    let (mut params, mut xs) =
        (json!({ "x": axis("Position", "x"), "y": axis("Position", "y"), "from": 0 }), vec![]);
    while !params["from"].is_null() {
        let map = game.call("inspect.map", params.clone());
        assert_eq!((&map["total"], &map["stride"]), (&json!(9_000), &json!(3)));
        let points: Vec<(Entity, f64, f64, usize)> = serde_json::from_value(map["points"].clone()).unwrap();
        assert!(points.iter().all(|point| point.1 == -point.2));
        xs.extend(points.iter().map(|point| point.1 as usize));
        params["from"] = map["next"].clone();
    }
    assert_eq!(xs, Vec::from_iter((0..9_000).step_by(3)));
}

#[test]
fn filtered_pages_list_each_match_once_however_the_table_is_ordered() {
    let mut game = Plain::new(inspector());
    let all = game.world.spawn_batch((0..20_000).map(|_| Position { x: 0.0, y: 0.0 })).unwrap();
    game.world.add_batch(all[1_000..].iter().rev().map(|&entity| (entity, Speed(1.0)))).unwrap();
    // All but every thousandth have a parent.
    for (position, &entity) in all.iter().enumerate().filter(|(position, _)| position % 1_000 > 0) {
        game.world.relate(entity, ChildOf, all[position - position % 1_000]).unwrap();
    }
    let (mut listed, mut from) = (Vec::new(), json!(0));
    while !from.is_null() {
        let mut page = game.call("inspect.entities", json!({ "with": [SPEED], "roots": true, "from": from }));
        listed.extend(page["rows"].as_array().unwrap().iter().map(|row| row["entity"].clone()));
        from = page["next"].take();
    }
    assert_eq!(json!(listed), json!(Vec::from_iter(all[1_000..].iter().step_by(1_000))));
}

#[test]
fn sql_sees_all_of_a_long_debug_text() {
    #[derive(Component, Clone, Debug)]
    struct Scroll(#[expect(dead_code, reason = "it is read through `Debug`")] String);

    let (mut game, hero, _) = small_game();
    game.world.add_component(hero, Scroll("x".repeat(3_000) + "tail")).unwrap();
    let text = "SELECT count(*) FROM Scroll WHERE value LIKE '%tail%'";
    assert_eq!(game.call("inspect.sql", json!({ "text": text }))["rows"], json!([[1]]));
}
