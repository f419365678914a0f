//! When history is recorded, and what it costs.

use std::collections::BTreeMap;

use ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::counting::cost;
use crate::game::*;
use crate::rig::*;

const BUDGET: usize = 2 << 20;

/// Fills the history several times over. Its memory must stay within the budget, and use a fair part of it.
fn assert_within_budget(ticks: usize, populate: impl FnOnce(&mut EntityManager)) {
    let mut game = Plain::new(inspector().history(BUDGET));
    game.schedule.add_system(walk);
    populate(&mut game.world);
    game.schedule.run(&mut game.world).unwrap();
    let (mut bytes, mut most) = (0, 0);
    for _ in 0..ticks {
        bytes += cost(|| game.server.run(&mut game.schedule, &mut game.world).map(drop)).1;
        most = most.max(bytes as usize);
    }
    let history = &game.status()["history"];
    assert!(history["first"].as_u64().unwrap() > ticks as u64 / 2, "{history}");
    assert!(history["bytes"].as_u64().unwrap() <= BUDGET as u64, "{history}");
    assert!((BUDGET / 3..=BUDGET).contains(&most), "{most} bytes were allocated: {history}");
}

fn walker(n: u32) -> (Position, Speed) {
    (Position { x: n as f32, y: 0.0 }, Speed(1.0))
}

#[test]
fn budget_holds_for_plain_values() {
    assert_within_budget(60, |world| _ = world.spawn_batch((0..5_000).map(walker)).unwrap());
}

#[test]
fn budget_holds_for_a_tiny_manager_whose_every_change_is_noted() {
    assert_within_budget(1_500, |world| _ = world.spawn_batch((0..5).map(walker)).unwrap());
}

#[test]
fn budget_holds_for_text_links_and_indexes() {
    assert_within_budget(30, |world| {
        let root = world.create_entity().unwrap();
        for n in 0..600 {
            let pack = Pack { items: vec!["torch".into(); n as usize % 5], owner: None };
            world.spawn_child(root, (Name::new(format!("Orc {n}")), pack, Badge(n))).unwrap();
        }
    });
}

#[test]
fn budget_holds_for_large_collections() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Terrain(Vec<u64>, BTreeMap<u32, u64>);

    #[derive(Resource, Clone, Debug)]
    struct Heights(#[expect(dead_code, reason = "it is read through `Debug`")] Vec<u64>);

    #[derive(Resource, Clone, Debug, Serialize, Deserialize)]
    struct Paths {
        #[serde(skip)]
        #[expect(dead_code, reason = "it is read through `Debug`")]
        cache: Vec<u64>,
    }

    assert_within_budget(30, |world| _ = world.insert_resource(Paths { cache: vec![0; 20_000] }));
    let terrain = Terrain(vec![0; 20_000], (0..1_000).map(|n| (n, 0)).collect());
    assert_within_budget(30, |world| _ = world.insert_resource(terrain));
    assert_within_budget(30, |world| _ = world.insert_resource(Heights(vec![0; 20_000])));
}

#[test]
fn memory_that_cannot_be_estimated_is_named() {
    #[derive(Resource, Clone)]
    struct Opaque(#[expect(dead_code, reason = "nothing can read it")] Vec<u8>);

    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Skipping(
        u8,
        #[serde(skip)]
        #[expect(dead_code, reason = "nothing can read it")]
        Vec<u8>,
    );

    let mut game = Plain::new(inspector().history(1 << 30));
    game.world.insert_resource(Skipping(0, vec![0; 10]));
    game.world.insert_resource(Opaque(vec![0; 10]));
    game.ticks(700);
    let history = &game.status()["history"];
    assert_eq!((&history["uncounted"], &history["first"]), (&json!(["Opaque", "Skipping"]), &json!(101)));
}

#[test]
fn tick_larger_than_the_budget_is_explained() {
    let mut game = Plain::new(inspector().history(1 << 16));
    game.world.spawn_batch((0..10_000).map(walker)).unwrap();
    game.tick();
    let history = &game.status()["history"];
    assert!(history["problem"].as_str().unwrap().contains("Inspector::history"), "{history}");
    assert_eq!(history["bytes"], 0);
}

#[test]
fn nothing_is_recorded_or_allocated_before_a_page_opens() {
    let (mut game, ..) = small_game();
    game.tick();
    assert_eq!(cost(|| game.server.run(&mut game.schedule, &mut game.world).map(drop)), (0, 0));
    game.refuse("inspect.timeline", json!({ "type": "Score" }), -32002, "no tick");
    assert_eq!(game.status()["history"]["first"], 2);

    game.call("inspect.record", json!({ "on": false }));
    game.tick();
    assert!(game.status()["history"]["last"].is_null());
}

#[test]
fn large_manager_is_recorded_only_on_request() {
    let (mut game, ..) = small_game();
    assert_eq!(game.status()["history"]["recording"], true);
    game.world.spawn_batch((0..20_000).map(walker)).unwrap();
    game.tick();
    assert_eq!(game.status()["history"]["recording"], false);
    game.call("inspect.record", json!({ "on": true }));
    game.tick();
    assert_eq!(game.status()["history"]["last"], 2);
}

#[test]
fn uncloneable_type_is_named_and_all_else_works() {
    #[derive(Component, Serialize, Deserialize)]
    struct Socket(String);

    let (mut game, hero, _) = small_game();
    game.world.add_component(hero, Socket("x".repeat(3_000))).unwrap();
    game.status();
    game.tick();
    let history = &game.status()["history"];
    assert!(history["problem"].as_str().unwrap().contains("`Socket`"), "{history}");
    assert!(
        game.call("inspect.types", Value::Null)["uncloneable"].as_array().unwrap().contains(&json!("Socket"))
    );

    game.call("inspect.pause", Value::Null);
    game.call(
        "world.mutate_components",
        json!({ "entity": hero, "component": SPEED, "path": "", "value": 2 }),
    );
    game.call("inspect.step", Value::Null);
    game.ticks(2);
    let text = "SELECT x, length(Socket.value) FROM Position JOIN Socket USING (entity)";
    assert_eq!(game.call("inspect.sql", json!({ "text": text }))["rows"], json!([[3.5, 3_000]]));

    game.world.remove_component::<Socket>(hero).unwrap();
    game.call("inspect.resume", Value::Null);
    game.tick();
    let history = &game.status()["history"];
    assert_eq!((&history["problem"], &history["last"]), (&Value::Null, &json!(3)));
    assert!(history["gap"].as_str().unwrap().contains("`Socket`"), "{history}");
}
