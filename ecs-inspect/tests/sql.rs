//! SQL on a manager, with no server.

use std::cell::Cell;
use std::time::Duration;

use ecs::prelude::*;
use ecs_inspect::{SqlError, SqlLimits, SqlValue, sql};
use serde::{Deserialize, Serialize, Serializer};

#[derive(Component, Serialize, Deserialize)]
struct Health {
    now: i32,
    ratio: f32,
    alive: bool,
    title: Option<String>,
    scars: Vec<u8>,
}

#[derive(Component, Serialize, Deserialize)]
struct Pair(u64, String);

#[derive(Component, Serialize, Deserialize)]
#[component(sparse)]
struct Gold(u32);

#[derive(Component)]
struct Boss;

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index)]
enum Team {
    Red,
    Guild(u8),
}

#[derive(Component, Debug)]
struct Mood(#[expect(dead_code, reason = "it is read through `Debug`")] u8);

#[derive(Relation, Serialize, Deserialize)]
struct Owes {
    coins: u32,
}

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize)]
#[component(index)]
struct Trap(u8);

impl<'de> Deserialize<'de> for Trap {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        std::panic::resume_unwind(Box::new("boom"))
    }
}

/// The result on one line: its columns, and then each row.
#[track_caller]
fn ask(world: &EntityManager, text: &str) -> String {
    let result = sql(world, text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let rows = result.rows().iter().map(|row| Vec::from_iter(row.iter().map(SqlValue::to_string)).join(" "));
    Vec::from_iter([result.columns().join(" ")].into_iter().chain(rows)).join(" | ")
}

#[test]
fn each_shape_of_type_has_its_columns() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Renamed {
        hit_points: u8,
        entity: u8,
        value: u8,
    }

    let mut world = EntityManager::new();
    assert_eq!(ask(&world, "SELECT * FROM Health"), "entity now ratio alive title scars");
    let health = Health { now: -3, ratio: 0.1, alive: true, title: None, scars: vec![1, 2] };
    let orc =
        world.spawn((Name::new("orc"), health, Pair(u64::MAX, "x".into()), Gold(5), Boss, Team::Red))?;
    world.spawn((Team::Guild(2), Mood(4), Renamed { hit_points: 1, entity: 2, value: 3 }))?;
    for (table, expected) in [
        ("Health", "entity now ratio alive title scars | 0v1 -3 0.1 1 NULL [1,2]"),
        ("Pair", "entity 0 1 | 0v1 18446744073709551615 x"),
        ("gold", "entity 0 | 0v1 5"),
        ("Boss", "entity | 0v1"),
        ("Team ORDER BY entity", r#"entity value | 0v1 Red | 1v1 {"Guild":2}"#),
        ("Mood", "entity value | 1v1 Mood(4)"),
        ("Renamed", "entity hitPoints entity_ value | 1v1 1 2 3"),
        (r#""sql::Boss""#, "entity | 0v1"),
    ] {
        assert_eq!(ask(&world, &format!("SELECT * FROM {table}")), expected);
    }
    let nested = "SELECT Gold.value, scars ->> 1 AS scar FROM Gold JOIN Health USING (entity)";
    assert_eq!(ask(&world, nested), "value scar | 5 2");

    world.remove_components::<(Health, Pair, Team)>(orc)?;
    world.disable(orc)?;
    assert_eq!(
        ask(&world, "SELECT * FROM entities LIMIT 1"),
        r#"entity slot name disabled components | 0v1 0 orc 1 ["Boss","Disabled","Gold","Name"]"#
    );
    Ok(())
}

#[test]
fn tables_and_relations_join() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let king = world.spawn((Name::new("king"), Gold(100)))?;
    let duke = world.spawn_child(king, (Name::new("duke"), Gold(10)))?;
    let page = world.spawn_child(duke, Name::new("page"))?;
    world.relate(page, Owes { coins: 3 }, king)?;
    world.relate(duke, Owes { coins: 20 }, king)?;
    world.relate(duke, Owes { coins: 1 }, page)?;
    for (text, expected) in [
        (
            "SELECT name, Gold.value FROM entities LEFT JOIN Gold USING (entity) ORDER BY name",
            "name value | duke 10 | king 100 | page NULL",
        ),
        (
            "SELECT name, sum(coins) AS due FROM Owes JOIN entities ON entity = target GROUP BY name",
            "name due | king 23 | page 1",
        ),
        (
            "SELECT * FROM Owes WHERE source = '1v1' OR target = '0v1' ORDER BY coins",
            "source target coins | 1v1 2v1 1 | 2v1 0v1 3 | 1v1 0v1 20",
        ),
        (
            "WITH RECURSIVE below(entity) AS (SELECT '0v1' UNION SELECT source FROM ChildOf, below \
             WHERE target = entity) SELECT name FROM below JOIN entities USING (entity)",
            "name | king | duke | page",
        ),
    ] {
        assert_eq!(ask(&world, text), expected);
    }
    let rows = sql(&world, "SELECT entity, name FROM entities LIMIT 1").unwrap();
    assert_eq!(rows.rows(), [[king.into(), "king".into()]]);
    assert_eq!(rows.to_string(), "entity  name\n------  ----\n0v1     king\n");
    Ok(())
}

#[test]
fn names_and_values_stay_text() -> ecs::Result<()> {
    #[derive(Component, Serialize, Deserialize)]
    #[component(name = "a\"); DROP TABLE entities; --")]
    struct Odd {
        #[serde(rename = "b\" HIDDEN, \"c")]
        field: String,
    }

    let (mut world, text) = (EntityManager::new(), "'); DELETE FROM Gold; --\0\u{1b}[2J<b>é");
    world.spawn((Name::new(text), Odd { field: text.into() }))?;
    let rows =
        sql(&world, r#"SELECT odd.*, name FROM "a""); DROP TABLE entities; --" AS odd, entities"#).unwrap();
    assert_eq!(rows.columns(), ["entity", "b\" HIDDEN, \"c", "name"]);
    assert_eq!(rows.rows(), [["0v1".into(), text.into(), text.into()]]);
    assert!(!rows.to_string().contains(['\0', '\u{1b}']));
    Ok(())
}

#[test]
fn namesakes_go_by_their_paths() -> ecs::Result<()> {
    mod left {
        #[derive(ecs::Component)]
        pub struct Twin;
    }
    mod right {
        #[derive(ecs::Component)]
        pub struct Twin;
    }

    let mut world = EntityManager::new();
    world.spawn(left::Twin)?;
    world.spawn(right::Twin)?;
    let path = std::any::type_name::<right::Twin>();
    let refusal = |text| sql(&world, text).unwrap_err().to_string();
    assert!(refusal("SELECT * FROM Twin").contains(path));
    assert!(refusal("SELECT * FROM Helth").ends_with("did you mean `Health`?"));
    assert_eq!(ask(&world, &format!("SELECT * FROM \"{path}\"")), "entity | 1v1");
    Ok(())
}

#[test]
fn nothing_is_written_attached_configured_or_loaded() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn(Gold(5))?;
    let file =
        std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("sql-{}.db", std::process::id()));
    for text in [
        "DELETE FROM Gold",
        "UPDATE Gold SET \"0\" = 1",
        "INSERT INTO Gold VALUES ('0v1', 1)",
        "CREATE TABLE kept(x)",
        "CREATE TEMP TABLE kept AS SELECT * FROM Gold",
        "CREATE VIRTUAL TABLE kept USING fts5(x)",
        "BEGIN",
        "PRAGMA query_only = OFF",
        "SELECT * FROM pragma_database_list",
        "SELECT 1; PRAGMA query_only = OFF",
        &format!("ATTACH '{}' AS other", file.display()),
        &format!("VACUUM INTO '{}'", file.display()),
        &format!("SELECT LOAD_EXTENSION('{}')", file.display()),
    ] {
        assert_eq!(sql(&world, text), Err(SqlError::NotReadOnly), "{text}");
    }
    assert!(!file.exists());
    assert_eq!(ask(&world, "SELECT value FROM Gold;"), "value | 5");
    Ok(())
}

#[test]
fn mistakes_are_explained() {
    let world = EntityManager::new();
    for (text, words) in [
        ("", "empty"),
        ("-- nothing", "comment only"),
        ("SELEC 1", "syntax error"),
        ("SELECT luck FROM Gold", "no such column: luck"),
        ("SELECT 1; SELECT 2", "one statement"),
    ] {
        let message = sql(&world, text).unwrap_err().to_string();
        assert!(message.contains(words), "{text}: {message}");
    }
}

const ENDLESS: &str = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers)";

#[test]
fn it_stops_at_its_limits_of_time_rows_and_memory() {
    let (world, patient) = (EntityManager::new(), SqlLimits::new().time(Duration::from_secs(600)));
    let hasty = SqlLimits::new().time(Duration::from_millis(20));
    let error = hasty.run(&world, &format!("{ENDLESS} SELECT count(*) FROM numbers")).unwrap_err();
    assert!(matches!(error, SqlError::TooSlow { .. }), "{error}");

    let rows = patient.run(&world, &format!("{ENDLESS} SELECT n FROM numbers")).unwrap();
    assert_eq!((rows.rows().len(), rows.is_truncated()), (10_000, true));
    assert!(!patient.rows(2).run(&world, "VALUES (1), (2)").unwrap().is_truncated());
}

thread_local! {
    /// How many values have been read from the manager.
    static READS: Cell<usize> = const { Cell::new(0) };
}

fn counted<S: Serializer>(number: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    READS.set(READS.get() + 1);
    number.serialize(serializer)
}

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index)]
struct Tile {
    #[serde(serialize_with = "counted")]
    x: u32,
    y: u32,
}

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(index(ordered))]
struct Rank(#[serde(serialize_with = "counted")] u32);

#[derive(Relation, Serialize, Deserialize)]
struct Next(#[serde(serialize_with = "counted")] u32);

#[test]
fn look_up_by_entity_or_indexed_value_does_not_scan() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let all = world.spawn_batch((0..1_000).map(|n| (Tile { x: n / 10, y: n % 10 }, Rank(n))))?;
    all.windows(2).zip(0..).try_for_each(|(ends, n)| world.relate(ends[0], Next(n), ends[1]).map(drop))?;
    world.add_component(all[42], Gold(7))?;

    // `@` is a column. `+` before it hides it from the planner, which then has to scan.
    for (text, expected) in [
        ("SELECT y FROM Tile WHERE x >= 0 AND @entity = '42v1'", "y | 2"),
        ("SELECT y FROM Tile WHERE x >= 0 AND @entity IN ('42v1', '43v1', '42v2', 'junk', 7)", "y | 2 | 3"),
        ("SELECT entity FROM Tile WHERE @x = 4 AND y = 2.0", "entity | 42v1"),
        (r#"SELECT entity FROM Tile WHERE @value = '{"x":4,"y":2}'"#, "entity | 42v1"),
        (r#"SELECT entity FROM Rank WHERE @"0" = 42"#, "entity | 42v1"),
        ("SELECT entity FROM Rank WHERE @value = 5000", "entity"),
        ("SELECT entity FROM Rank WHERE @value = nullif(1, 1)", "entity"),
        ("SELECT target FROM Next WHERE value >= 0 AND @source = '42v1'", "target | 43v1"),
        ("SELECT source FROM Next WHERE value >= 0 AND @target = '42v1'", "source | 41v1"),
        ("SELECT y FROM Gold CROSS JOIN Tile WHERE x >= 0 AND @Tile.entity = Gold.entity", "y | 2"),
        ("SELECT Rank.entity FROM Rank JOIN Gold ON @Rank.value = Gold.value", "entity | 7v1"),
    ] {
        let reads = ["", "+"].map(|mark| {
            READS.set(0);
            assert_eq!(ask(&world, &text.replace('@', mark)), expected, "{text}");
            READS.get()
        });
        assert!(reads[0] < 10 && reads[1] > 900, "{text}: {reads:?}");
    }
    Ok(())
}

#[test]
fn index_gives_the_rows_of_a_scan() -> ecs::Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[component(index)]
    struct Partly {
        shown: u8,
        #[serde(skip)]
        hidden: u8,
    }

    let mut world = EntityManager::new();
    world.spawn((Team::Red, Rank(1), Partly { shown: 1, hidden: 0 }))?;
    world.spawn((Team::Guild(2), Rank(2), Partly { shown: 1, hidden: 9 }))?;
    for (condition, count) in [
        ("Team WHERE value = 'Red'", 1),
        ("Team WHERE value = 'red' COLLATE NOCASE", 1),
        (r#"Team WHERE value = '{"Guild":2}'"#, 1),
        ("Team WHERE value = 'Green'", 0),
        ("Rank WHERE value = '1'", 0),
        ("Rank WHERE value = 1.5", 0),
        ("Rank WHERE value = -1", 0),
        (r#"Partly WHERE value = '{"shown":1}'"#, 2),
    ] {
        assert_eq!(
            sql(&world, &format!("SELECT * FROM {condition}")).unwrap().rows().len(),
            count,
            "{condition}"
        );
    }
    Ok(())
}

#[test]
fn panic_in_a_look_up_does_not_unwind_through_sqlite() {
    let mut world = EntityManager::new();
    world.spawn(Trap(1)).unwrap();
    assert!(matches!(sql(&world, "SELECT * FROM Trap WHERE value = 1"), Err(SqlError::Invalid { .. })));
    assert_eq!(sql(&world, "SELECT value FROM Trap").unwrap().rows(), [[1.into()]]);
}
