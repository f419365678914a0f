//! Bevy's methods that read, and SQL. As in Bevy, a type is listed by its path and an entity by its number.

use std::collections::BTreeMap;
use std::time::Instant;

use ecs::EntityManager;
use ecs::reflect::AnyRef;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::work::{Allowance, Names, Nothing};
use super::{Code, Id, Json, LONGEST_RESULT, Result, RpcError};
use crate::scene::Scene;
use crate::show::{self, NoJson};
use crate::{Rows, SqlError, SqlLimits};

/// The longest value that is read between two ticks.
const LONGEST_VALUE: usize = 1 << 20;

pub fn json(value: AnyRef<'_>) -> Result<Json> {
    let json = show::json(value, LONGEST_VALUE)
        .and_then(|json| RawValue::from_string(json).map_err(|error| NoJson::Failed(error.to_string())));
    json.map_err(|why| {
        let code = if matches!(why, NoJson::TooLong(_)) { Code::Limit } else { Code::Component };
        RpcError::new(code, format!("`{}` cannot be read as JSON: {why}", value.info().name()))
    })
}

#[derive(Clone, Deserialize)]
pub struct GetComponents {
    entity: Id,
    components: Names,
    #[serde(default)]
    pub strict: bool,
}

#[derive(Default, Serialize)]
pub struct Found {
    pub components: BTreeMap<String, Json>,
    pub errors: BTreeMap<String, RpcError>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Components {
    Lenient(Found),
    Strict(BTreeMap<String, Json>),
}

pub fn find_components(world: &EntityManager, params: GetComponents) -> Result<Found> {
    drop(world.get_all_components_on_entity(params.entity.0)?);
    let mut found = Found::default();
    for name in params.components.iter() {
        match world
            .get_component_by_name(params.entity.0, name)
            .map_err(RpcError::from)
            .and_then(|value| json(value.into()))
        {
            Ok(value) => _ = found.components.insert(name.into(), value),
            Err(error) => _ = found.errors.insert(name.into(), error),
        }
    }
    Ok(found)
}

pub fn get_components(scene: &mut Scene<'_>, params: GetComponents) -> Result<Components> {
    let (strict, mut found) = (params.strict, find_components(scene.game.world(), params)?);
    if !strict {
        return Ok(Components::Lenient(found));
    }
    found.errors.pop_first().map_or(Ok(Components::Strict(found.components)), |(_, error)| Err(error))
}

#[derive(Clone, Deserialize)]
pub struct ListComponents {
    entity: Option<Id>,
}

pub fn list_components(scene: &mut Scene<'_>, params: ListComponents) -> Result<Vec<&'static str>> {
    let world = scene.game.world();
    let types = match params.entity {
        Some(Id(entity)) => {
            world.get_all_components_on_entity(entity)?.map(|component| component.info()).collect()
        }
        None => world.component_types(),
    };
    Ok(sorted_paths(&types))
}

fn sorted_paths(types: &[crate::Info]) -> Vec<&'static str> {
    let mut paths = Vec::from_iter(types.iter().map(|info| info.path()));
    paths.sort_unstable();
    paths
}

#[derive(Deserialize)]
pub struct OfResource {
    pub resource: String,
}

#[derive(Serialize)]
pub struct ResourceValue {
    value: Json,
}

pub fn get_resource(scene: &mut Scene<'_>, params: OfResource) -> Result<ResourceValue> {
    let value = scene.game.world().get_resource_by_name(&params.resource).map_err(RpcError::of_resource)?;
    Ok(ResourceValue { value: json(value).map_err(RpcError::of_resource)? })
}

pub fn list_resources(scene: &mut Scene<'_>, _: Nothing) -> Result<Vec<&'static str>> {
    Ok(sorted_paths(&scene.game.world().resource_types()))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    data: Data,
    filter: Filter,
    strict: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    components: Names,
    option: Option<Selector>,
    has: Names,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`option` is a list of at most 256 names, or \"all\"")]
enum Selector {
    Names(Names),
    All(All),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum All {
    All,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    with: Names,
    without: Names,
}

#[derive(Serialize)]
pub struct Row {
    entity: Id,
    components: BTreeMap<String, Json>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    has: BTreeMap<String, bool>,
}

pub fn query(
    world: &EntityManager,
    Query { data, filter, strict }: &Query,
    allowance: Allowance,
) -> Result<Vec<Row>> {
    let start = Instant::now();
    // Unless the query is strict, no entity has a component that is unknown.
    let resolve = |names: &Names| -> Result<Vec<(String, Option<crate::Info>)>> {
        let resolve = |name: &str| match world.component_info(name) {
            Err(ecs::Error::UnknownComponent { .. }) if !strict => Ok((name.into(), None)),
            Ok(info) if info.is_transient() && allowance.is_copy => Err(RpcError::transient(info.name())),
            info => Ok((name.into(), Some(info?))),
        };
        names.iter().map(resolve).collect()
    };
    let (required, has) = (resolve(&data.components)?, resolve(&data.has)?);
    let optional = match &data.option {
        Some(Selector::Names(names)) => resolve(names)?,
        Some(Selector::All(All::All)) => {
            let others = world
                .component_types()
                .into_iter()
                .filter(|&info| required.iter().all(|own| own.1 != Some(info)));
            // Without transient ones, so that a copy gives the same.
            others
                .filter(|info| info.has_serde() && !info.is_transient())
                .map(|info| (info.path().into(), Some(info)))
                .collect()
        }
        None => Vec::new(),
    };
    let mut query = world.query_by_name([])?;
    for (name, info) in required.iter().chain(&resolve(&filter.with)?) {
        query = if info.is_some() { query.with(name)? } else { return Ok(Vec::new()) };
    }
    for (name, _) in resolve(&filter.without)?.iter().filter(|named| named.1.is_some()) {
        query = query.without(name)?;
    }

    let (mut rows, mut bytes) = (Vec::new(), 0);
    for entity in query.entities() {
        let get = |info: &Option<crate::Info>| world.get_component_by_info(entity, (*info)?);
        let mut components = BTreeMap::new();
        for (name, value) in
            required.iter().chain(&optional).filter_map(|(name, info)| Some((name, get(info)?)))
        {
            match json(value.into()) {
                Ok(json) => {
                    bytes += name.len() + json.get().len();
                    components.insert(name.clone(), json);
                }
                Err(error) if *strict || error.code == Code::Limit => return Err(error),
                Err(_) => {}
            }
        }
        bytes += 32 + has.iter().map(|(name, _)| name.len()).sum::<usize>();
        if bytes > LONGEST_RESULT || start.elapsed() > allowance.time {
            let message = format!(
                "the query needs more than {:?} or 64 MiB; narrow it, or use `inspect.sql`",
                allowance.time
            );
            return Err(RpcError::new(Code::Limit, message));
        }
        rows.push(Row {
            entity: Id(entity),
            components,
            has: has.iter().map(|(name, info)| (name.clone(), get(info).is_some())).collect(),
        });
    }
    Ok(rows)
}

#[derive(Deserialize)]
pub struct Sql {
    text: String,
}

pub fn sql(world: &EntityManager, params: &Sql, allowance: Allowance) -> Result<Rows> {
    // Nor can SQLite be stopped in a long row of functions.
    if params.text.len() > allowance.value_bytes {
        return Err(SqlError::TooLarge.into());
    }
    let limits = SqlLimits::new().time(allowance.time).memory(allowance.value_bytes, allowance.working_bytes);
    match limits.run_noting_transient(world, &params.text) {
        (_, Some(name)) if allowance.is_copy => Err(RpcError::transient(name)),
        (rows, _) => Ok(rows?),
    }
}

pub fn sql_tables(scene: &mut Scene<'_>, _: Nothing) -> Result<Vec<crate::sql::Outline>> {
    Ok(crate::sql::outline(scene.game.world()))
}
