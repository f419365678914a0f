//! What the page shows of tables and memory.

use std::cmp::Reverse;

use serde::Serialize;

use super::Result;
use super::work::When;
use crate::scene::Scene;

const LISTED_TABLES: usize = 200;

#[derive(Serialize)]
struct Table {
    components: Vec<&'static str>,
    sparse: bool,
    entities: usize,
    capacity: usize,
    bytes: usize,
}

#[derive(Serialize)]
pub struct Memory {
    /// Of the whole manager, without what values own.
    bytes: usize,
    /// How many tables there are.
    count: usize,
    /// The largest, first.
    tables: Vec<Table>,
}

pub fn tables(scene: &mut Scene<'_>, when: When) -> Result<Memory> {
    let world = when.world(scene)?;
    let mut tables = Vec::from_iter(world.tables().filter(|table| table.capacity() > 0));
    tables.sort_by_cached_key(|table| Reverse(table.heap_bytes()));
    let largest = tables.iter().take(LISTED_TABLES).map(|table| Table {
        components: table.components().map(|info| info.name()).collect(),
        sparse: table.components().any(|info| info.is_sparse()),
        entities: table.entities().len(),
        capacity: table.capacity(),
        bytes: table.heap_bytes(),
    });
    Ok(Memory { bytes: world.heap_bytes(), count: tables.len(), tables: largest.collect() })
}
