//! The table of methods.

use serde_json::Value;

use super::work::{Work, on_game, on_history, on_whole_world};
use super::{Code, Result, RpcError, about, edit, entities, fields, memory, read, systems, time, watch};
use crate::link::Link;

macro_rules! methods {
    ($($name:literal => $place:ident($function:path),)*) => {
        pub const NAMES: &[&str] = &[$($name),*];

        pub fn begin(method: &str, params: Value, link: &Link) -> Result<Work> {
            match method {
                $($name => $place(link, params, $function),)*
                _ if watch::METHODS.contains(&method) => {
                    Err(RpcError::new(Code::InvalidRequest, "a method that watches cannot be in a batch"))
                }
                _ => Err(RpcError::new(Code::MethodNotFound, format!("there is no method `{method}`; `rpc.discover` lists them"))),
            }
        }
    };
}

methods! {
    "rpc.discover" => on_game(about::discover),
    "registry.schema" => on_game(about::schema),
    "schedule.list" => on_game(systems::list),
    "world.query" => on_whole_world(read::query),
    "world.get_components" => on_game(read::get_components),
    "world.list_components" => on_game(read::list_components),
    "world.get_resources" => on_game(read::get_resource),
    "world.list_resources" => on_game(read::list_resources),
    "world.spawn_entity" => on_game(edit::spawn),
    "world.despawn_entity" => on_game(edit::despawn),
    "world.insert_components" => on_game(edit::insert_components),
    "world.remove_components" => on_game(edit::remove_components),
    "world.mutate_components" => on_game(edit::mutate_component),
    "world.reparent_entities" => on_game(edit::reparent),
    "world.insert_resources" => on_game(edit::insert_resource),
    "world.remove_resources" => on_game(edit::remove_resource),
    "world.mutate_resources" => on_game(edit::mutate_resource),
    "inspect.status" => on_game(time::status),
    "inspect.types" => on_game(about::types),
    "inspect.entities" => on_game(entities::list),
    "inspect.entity" => on_game(entities::one),
    "inspect.resources" => on_game(entities::resources),
    "inspect.relate" => on_game(edit::relate),
    "inspect.unrelate" => on_game(edit::unrelate),
    "inspect.systems" => on_game(systems::all),
    "inspect.explain" => on_game(systems::explain),
    "inspect.tables" => on_game(memory::tables),
    "inspect.map" => on_game(fields::map),
    "inspect.pause" => on_game(time::pause),
    "inspect.step" => on_game(time::step),
    "inspect.resume" => on_game(time::resume),
    "inspect.record" => on_game(time::record),
    "inspect.timeline" => on_history(time::timeline),
    "inspect.sql" => on_whole_world(read::sql),
    "inspect.sql_tables" => on_game(read::sql_tables),
}
