//! The methods of the Bevy Remote Protocol, with the shapes and codes that bevy_remote 0.20 has.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;

use ecs::prelude::*;
use serde_json::{Value, json};

use crate::game::*;
use crate::rig::*;

#[test]
fn discovery_lists_only_methods_that_exist() {
    let (mut game, ..) = small_game();
    let document = game.call("rpc.discover", Value::Null);
    assert_eq!(document["openrpc"], "1.3.2");
    let names = each(&document["methods"], "name");
    let batch = names.as_array().unwrap().iter().map(|name| request(name.as_str().unwrap(), json!(0)));
    let responses = game.post(&batch.collect());
    assert!(responses.as_array().unwrap().len() > 30);
    for (name, response) in names.as_array().unwrap().iter().zip(responses.as_array().unwrap()) {
        let watches = name.as_str().unwrap().ends_with("+watch");
        assert_eq!(response["error"]["code"], if watches { -32600 } else { -32602 }, "{name}");
    }
    game.refuse("world.trigger_event", Value::Null, -32601, "rpc.discover");
}

#[test]
fn types_and_schedules_are_listed() {
    let (mut game, hero, _) = small_game();
    let all = game.call("world.list_components", Value::Null);
    assert!(all.as_array().unwrap().contains(&json!("server::game::Pack")));
    let own = game.call("world.list_components", json!({ "entity": hero.to_bits() }));
    assert_eq!(own, json!(["ecs::component::name::Name", "server::game::Badge", POSITION, SPEED]));
    assert!(game.call("world.list_resources", Value::Null).as_array().unwrap().contains(&json!(SCORE)));
    assert_eq!(game.call("schedule.list", Value::Null)["schedule_labels"], json!(["Schedule"]));

    let filter = json!({ "with_crates": ["server"], "type_limit": { "with": ["Component"] } });
    let schema = game.call("registry.schema", filter);
    assert_eq!(schema[POSITION]["shortPath"], "Position");
    assert_eq!(schema[POSITION]["reflectTypes"], json!(["Component", "Serialize", "Deserialize"]));
    assert!(schema.get(SCORE).is_none() && schema.get("ecs::component::name::Name").is_none());
}

#[test]
fn components_are_read_leniently_or_strictly() {
    let (mut game, _, rock) = small_game();
    let params = json!({ "entity": rock.to_bits(), "components": [POSITION, SPEED, "Mood", "Nonsense"] });
    let found = game.call("world.get_components", params);
    assert_eq!(found["components"], json!({ POSITION: { "x": 9.0, "y": 8.0 } }));
    let codes = [SPEED, "Mood", "Nonsense"].map(|name| found["errors"][name]["code"].clone());
    assert_eq!(codes, [-23403, -23402, -23402]);

    let strict = |name| json!({ "entity": rock, "components": [name], "strict": true });
    assert_eq!(game.call("world.get_components", strict(POSITION)), found["components"]);
    game.refuse("world.get_components", strict(SPEED), -23403, "Speed");
    game.refuse("world.get_components", json!({ "entity": "9v1", "components": [] }), -23401, "9v1");
}

#[test]
fn query_has_data_options_and_filters() {
    let (mut game, hero, rock) = small_game();
    let data = json!({ "components": [POSITION], "option": [SPEED], "has": ["Mood", "Nonsense"] });
    assert_eq!(
        game.call("world.query", json!({ "data": data, "filter": { "with": ["Badge"] } })),
        json!([{
            "entity": hero.to_bits() + 0xffff_fffe,
            "components": { POSITION: { "x": 1.0, "y": 2.0 }, SPEED: 0.5 },
            "has": { "Mood": false, "Nonsense": false },
        }])
    );
    assert_eq!(
        game.call("world.query", json!({ "data": { "option": "all" }, "filter": { "without": [SPEED] } })),
        json!([{
            "entity": rock.to_bits(),
            "components": { POSITION: { "x": 9.0, "y": 8.0 }, "ecs::component::name::Name": "Rock" },
        }])
    );
    assert_eq!(game.call("world.query", Value::Null).as_array().unwrap().len(), 2);
    let unknown = |strict| json!({ "data": { "components": ["Positon"] }, "strict": strict });
    assert_eq!(game.call("world.query", unknown(false)), json!([]));
    game.refuse("world.query", unknown(true), -23402, "did you mean `Position`");
}

/// Bevy's `Entity` cannot be read from a number whose lower half is zero.
#[test]
fn first_entity_has_a_number_that_bevy_can_read() {
    let mut game = Plain::new(inspector());
    let first = game.call("world.spawn_entity", json!({ "components": { SPEED: 2 } }))["entity"].take();
    assert_ne!(first.as_u64().unwrap() as u32, 0);
    assert_eq!(each(&game.call("world.query", Value::Null), "entity"), json!([first]));
    assert_eq!(game.call("inspect.entity", json!({ "entity": first }))["components"][0]["json"], "2.0");
    game.refuse("world.despawn_entity", json!({ "entity": Entity::DEAD.to_bits() }), -23401, "");
    game.call("world.despawn_entity", json!({ "entity": first }));
    assert!(game.world.is_empty());
}

#[test]
fn long_values_are_given_whole_or_refused_but_never_left_out() {
    let (mut game, hero, _) = small_game();
    let query = json!({ "data": { "components": ["Pack"] } });
    game.world.add_component(hero, Pack { items: vec!["x".repeat(100_000)], owner: None }).unwrap();
    let rows = game.call("world.query", query.clone());
    assert_eq!(rows[0]["components"]["Pack"]["items"][0].as_str().unwrap().len(), 100_000);
    let length = game.call("inspect.sql", json!({ "text": "SELECT length(items) FROM Pack" }));
    assert_eq!(length["rows"], json!([[100_004]]));

    game.world.add_component(hero, Pack { items: vec!["x".repeat(2 << 20)], owner: None }).unwrap();
    game.refuse("world.query", query, -32004, "`Pack` cannot be read as JSON: it is longer");
}

#[test]
fn queries_too_long_for_one_frame_still_see_transient_components() {
    let mut game = Plain::new(inspector());
    let pack = Pack { items: vec!["x".repeat(3_000)], owner: None };
    game.world.spawn((Glow(7), pack)).unwrap();
    let text = "SELECT Glow.value, length(items) FROM Glow JOIN Pack USING (entity)";
    assert_eq!(game.call("inspect.sql", json!({ "text": text }))["rows"], json!([[7, 3_004]]));

    game.call("inspect.record", json!({ "on": true }));
    game.refuse("inspect.sql", json!({ "text": text, "tick": 0 }), -32002, "`Glow` is transient");
    let query = json!({ "data": { "components": ["Glow"] }, "tick": 0 });
    game.refuse("world.query", query, -32002, "`Glow` is transient");
}

#[test]
fn entities_and_components_are_edited() {
    let (mut game, hero, _) = small_game();
    let spawned = game.call("world.spawn_entity", json!({ "components": { SPEED: 2, "Asleep": null } }));
    let entity = Entity::from_bits(spawned["entity"].as_u64().unwrap()).unwrap();
    assert!(game.world.has_component::<Asleep>(entity));

    let components = json!({ "Pack": { "items": ["a", "b"], "owner": null }, "Badge": 2 });
    assert!(
        game.call("world.insert_components", json!({ "entity": entity, "components": components })).is_null()
    );
    for (component, path, value) in [
        ("Pack", json!(".items[1]"), json!("c")),
        ("Pack", json!(["owner"]), json!(hero.to_bits())),
        (SPEED, json!(".0"), json!(4.5)),
        ("Badge", json!(""), json!(3)),
    ] {
        let params = json!({ "entity": entity, "component": component, "path": path, "value": value });
        game.call("world.mutate_components", params);
    }
    let pack = Pack { items: vec!["a".into(), "c".into()], owner: Some(hero) };
    assert_eq!(game.world.query::<(&Pack, &Speed)>().get(entity).unwrap(), (&pack, &Speed(4.5)));
    assert_eq!(game.world.find_one(&Badge(3)), Some(entity));

    game.call(
        "world.remove_components",
        json!({ "entity": entity, "components": ["Pack", "Asleep", "Mood"] }),
    );
    assert_eq!(game.world.get_all_components_on_entity(entity).unwrap().count(), 2);
    game.call("world.despawn_entity", json!({ "entity": entity.to_bits() }));
    assert!(!game.world.is_alive(entity));
}

#[test]
fn resources_are_read_and_edited() {
    let (mut game, ..) = small_game();
    let score = json!({ "resource": SCORE });
    game.call("world.mutate_resources", json!({ "resource": SCORE, "path": "points", "value": u64::MAX }));
    assert_eq!(game.call("world.get_resources", score.clone()), json!({ "value": { "points": u64::MAX } }));
    game.call("world.remove_resources", score.clone());
    game.refuse("world.get_resources", score, -23502, "Score");
    game.call("world.insert_resources", json!({ "resource": "Score", "value": { "points": 8 } }));
    assert_eq!(game.world.get_resource::<Score>().unwrap().points, 8);
    game.refuse("world.get_resources", json!({ "resource": "Scor" }), -23501, "did you mean `Score`");
}

#[test]
fn links_are_edited() {
    let (mut game, hero, rock) = small_game();
    game.call("world.reparent_entities", json!({ "entities": [rock], "parent": hero }));
    assert_eq!(game.world.target::<ChildOf>(rock), Some(hero));
    game.call("world.reparent_entities", json!({ "entities": [hero, rock] }));
    assert_eq!(game.world.target::<ChildOf>(rock), None);

    let link = json!({ "source": hero, "relation": "Likes", "target": rock, "value": { "much": 2 } });
    game.call("inspect.relate", link.clone());
    assert_eq!(game.world.get_relation::<Likes>(hero, rock).unwrap().much, 2);
    game.call("inspect.unrelate", link);
    assert!(!game.world.has_relation::<Likes>(hero, rock));
}

#[test]
fn bad_edit_gets_the_managers_error_and_changes_nothing() {
    let (mut game, hero, rock) = small_game();
    let child = game.world.spawn_child(hero, ()).unwrap();
    let (before, dead) = (dump(&game.world), "9v1");
    let insert = |components| json!({ "entity": rock, "components": components });
    let mutate = |path, value| json!({ "entity": hero, "component": POSITION, "path": path, "value": value });
    let clash = game.world.add_component(rock, Badge(1)).unwrap_err().to_string();
    let edits = [
        ("world.insert_components", insert(json!({ "Asleep": null, "Badge": 1 })), -23402, &*clash),
        ("world.insert_components", insert(json!({ "Rooted": null, SPEED: 1 })), -23402, "Rooted"),
        ("world.insert_components", insert(json!({ "Asleep": null, SPEED: "fast" })), -23402, "fast"),
        ("world.insert_components", insert(json!({ "Mood": 1 })), -23402, "Mood"),
        ("world.spawn_entity", json!({ "components": { "Badge": 1 } }), -23402, "Badge"),
        ("world.mutate_components", mutate("z", json!(1)), -23402, "no field `z`"),
        ("world.mutate_components", mutate("x", json!([])), -23402, "Position"),
        ("world.mutate_components", mutate("", json!({ "x": 1, "y": 1, "z": 1 })), -23402, "z"),
        ("world.remove_components", json!({ "entity": hero, "components": [SPEED, "Z"] }), -23402, "`Z`"),
        ("world.despawn_entity", json!({ "entity": dead }), -23401, dead),
        ("world.despawn_entity", json!({ "entity": 0 }), -32602, ""),
        ("world.reparent_entities", json!({ "entities": [rock, dead], "parent": hero }), -23401, dead),
        ("world.reparent_entities", json!({ "entities": [child, dead] }), -23401, dead),
        ("world.reparent_entities", json!({ "entities": [], "parent": dead }), -23401, dead),
        ("world.reparent_entities", json!({ "entities": [rock, hero], "parent": hero }), -23404, "ChildOf"),
        ("world.reparent_entities", json!({ "entities": [rock, hero], "parent": child }), -23404, "ChildOf"),
        ("world.mutate_resources", json!({ "resource": SCORE, "path": "points", "value": -1 }), -23501, "-1"),
        ("inspect.relate", json!({ "source": hero, "relation": "Likes", "target": rock }), -23402, "Likes"),
        ("inspect.unrelate", json!({ "source": hero, "relation": "Likes", "target": rock }), -23402, "Likes"),
    ];
    for (method, params, code, words) in edits {
        game.refuse(method, params, code, words);
        assert_eq!(dump(&game.world), before, "{method}");
    }
}

#[test]
fn frozen_manager_stays_frozen() {
    let (mut game, hero, rock) = small_game();
    game.call("inspect.record", json!({ "on": true }));
    game.world.relate(hero, Likes { much: 1 }, rock).unwrap();
    game.tick();
    game.world.freeze();
    let before = dump(&game.world);
    let link = json!({ "source": hero, "relation": "Likes", "target": rock, "value": { "much": 2 } });
    for (method, params) in [
        ("world.spawn_entity", json!({ "components": {} })),
        ("world.despawn_entity", json!({ "entity": hero })),
        ("world.insert_components", json!({ "entity": hero, "components": { SPEED: 1 } })),
        ("world.remove_components", json!({ "entity": hero, "components": [SPEED] })),
        ("world.mutate_components", json!({ "entity": hero, "component": SPEED, "path": "", "value": 1 })),
        ("world.reparent_entities", json!({ "entities": [rock], "parent": hero })),
        ("world.reparent_entities", json!({ "entities": [rock] })),
        ("inspect.relate", link.clone()),
        ("inspect.unrelate", link),
        ("inspect.resume", json!({ "tick": 0 })),
        ("inspect.step", json!({ "tick": 0 })),
    ] {
        game.refuse(method, params, -32001, "frozen");
    }
    game.tick();
    assert_eq!((game.status()["frozen"].as_bool(), dump(&game.world)), (Some(true), before));
}

#[test]
fn batch_takes_effect_in_its_order() {
    let (mut game, hero, _) = small_game();
    let count = request("inspect.sql", json!({ "text": "SELECT count(*) FROM entities" }));
    let despawn = request("world.despawn_entity", json!({ "entity": hero }));
    let responses = game.post(&json!([count, despawn, { "id": "odd" }, count]));
    assert_eq!(responses[0]["result"]["rows"], json!([[2]]));
    assert_eq!((&responses[2]["id"], &responses[2]["error"]["code"]), (&json!("odd"), &json!(-32600)));
    assert_eq!(responses[3]["result"]["rows"], json!([[1]]));
}

struct Watch(BufReader<TcpStream>);

impl Watch {
    fn new(game: &mut Plain, method: &str, params: Value) -> Self {
        let mut stream =
            BufReader::new(open(game.address(), &post(HOST, &request(method, params).to_string())));
        assert!(read_reply(&mut stream).head.contains("content-type: text/event-stream"));
        Self(stream)
    }

    fn next(&mut self, game: &mut Plain) -> Value {
        let mut lines = (&mut self.0).lines();
        let event =
            |line: std::io::Result<String>| serde_json::from_str(line.unwrap().strip_prefix("data: ")?).ok();
        game.serve(|| lines.find_map(event).unwrap())
    }
}

#[test]
fn watching_sends_what_changes() {
    let (mut game, hero, _) = small_game();
    let params = json!({ "entity": hero, "components": [POSITION, SPEED] });
    let mut values = Watch::new(&mut game, "world.get_components+watch", params);
    let mut types = Watch::new(&mut game, "world.list_components+watch", json!({ "entity": hero }));
    assert_eq!(values.next(&mut game)["result"]["components"][SPEED], 0.5);
    assert_eq!(types.next(&mut game)["result"]["added"].as_array().unwrap().len(), 4);

    game.tick();
    let moved = json!({ "components": { POSITION: { "x": 1.5, "y": 2.0 } }, "removed": [], "errors": {} });
    assert_eq!(values.next(&mut game)["result"], moved);
    game.world.remove_component::<Speed>(hero).unwrap();
    assert_eq!(values.next(&mut game)["result"]["removed"], json!([SPEED]));
    assert_eq!(types.next(&mut game)["result"], json!({ "added": [], "removed": [SPEED] }));
    game.world.kill_entity(hero).unwrap();
    assert_eq!(values.next(&mut game)["error"]["code"], -23401);
}

#[test]
fn reparenting_moves_every_entity_though_an_observer_fails() {
    ecs::system!(
        #[observer]
        fn object(_: ecs::OnRelate<ChildOf>) -> Result<(), &'static str> {
            Err("not there")
        }
    );

    let (mut game, hero, rock) = small_game();
    let cart = game.world.create_entity().unwrap();
    game.world.observe(object).unwrap();
    let request = |entities: &[Entity]| json!({ "entities": entities, "parent": cart });
    game.refuse("world.reparent_entities", request(&[hero; 5_000]), -32004, "at most 4096");
    game.refuse("world.reparent_entities", request(&[hero, rock]), -23402, "not there");
    assert_eq!([hero, rock].map(|entity| game.world.target::<ChildOf>(entity)), [Some(cart); 2]);
}
