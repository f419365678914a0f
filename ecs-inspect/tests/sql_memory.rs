//! SQL's limits of size. SQLite counts memory for the whole process, so this is the only test in it.

use std::time::Duration;

use ecs::EntityManager;
use ecs_inspect::{SqlError, SqlLimits};

const ENDLESS: &str = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers)";

#[test]
fn large_texts_values_results_sorts_and_expansions_are_refused() {
    let (world, patient) = (EntityManager::new(), SqlLimits::new().time(Duration::from_secs(600)));
    // Each level has ten times the terms of the one inside it.
    let nested = (0..12).fold("SELECT slot AS x FROM entities".into(), |inner: String, _| {
        format!("SELECT coalesce(x,x,x,x,x,x,x,x,x,x) AS x FROM ({inner})")
    });
    for text in [
        "SELECT zeroblob(2000000)".into(),
        format!("SELECT 1 {}", "-".repeat(70_000)),
        format!("{ENDLESS} SELECT zeroblob(1000000) FROM numbers"),
        format!("{ENDLESS} SELECT zeroblob(500000) || n FROM numbers ORDER BY -n"),
        nested,
    ] {
        let result = patient.run(&world, &text);
        assert!(matches!(result, Err(SqlError::TooLarge { .. })), "{text:.120}: {result:?}");
    }

    // A game's own SQLite has no limit again.
    let own = rusqlite::Connection::open_in_memory().unwrap();
    for limit in ["hard_heap_limit", "soft_heap_limit"] {
        assert_eq!(own.pragma_query_value(None, limit, |row| row.get(0)), Ok(0));
    }
}
