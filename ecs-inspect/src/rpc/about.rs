//! Methods that describe the server and the game's types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::work::Nothing;
use super::{Result, methods, watch};
use crate::Info;
use crate::scene::Scene;

/// An OpenRPC document.
pub fn discover(_: &mut Scene<'_>, _: Nothing) -> Result<Value> {
    let methods =
        methods::NAMES.iter().chain(&watch::METHODS).map(|name| json!({ "name": name, "params": [] }));
    Ok(json!({
        "openrpc": "1.3.2",
        "info": { "title": "ecs-inspect", "version": env!("CARGO_PKG_VERSION") },
        "methods": Vec::from_iter(methods),
    }))
}

#[derive(Deserialize)]
pub struct SchemaFilter {
    #[serde(default)]
    with_crates: Vec<String>,
    #[serde(default)]
    without_crates: Vec<String>,
    #[serde(default)]
    type_limit: TypeLimit,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TypeLimit {
    with: Vec<String>,
    without: Vec<String>,
}

/// The part of Bevy's schema that needs no types of fields.
pub fn schema(scene: &mut Scene<'_>, filter: SchemaFilter) -> Result<BTreeMap<&'static str, Value>> {
    let world = scene.game.world();
    let kinds = [("Component", world.component_types()), ("Resource", world.resource_types())];
    let types = kinds.into_iter().flat_map(|(kind, types)| types.into_iter().map(move |info| (kind, info)));
    let describe = |(kind, info): (&str, Info)| {
        let crate_name = info.module_path().split("::").next()?.to_owned();
        let traits =
            Vec::from_iter([kind, "Serialize", "Deserialize"].into_iter().take(if info.has_serde() {
                3
            } else {
                1
            }));
        let has = |name: &String| traits.contains(&&**name);
        let is_wanted = (filter.with_crates.is_empty() || filter.with_crates.contains(&crate_name))
            && !filter.without_crates.contains(&crate_name)
            && (filter.type_limit.with.is_empty() || filter.type_limit.with.iter().any(has))
            && !filter.type_limit.without.iter().any(has);
        let schema = json!({
            "shortPath": info.name(),
            "typePath": info.path(),
            "modulePath": info.module_path(),
            "crateName": crate_name,
            "reflectTypes": traits,
            "kind": "Value",
            "type": "object",
        });
        is_wanted.then_some((info.path(), schema))
    };
    Ok(types.filter_map(describe).collect())
}

#[derive(Serialize)]
struct Type {
    name: &'static str,
    path: &'static str,
    fields: &'static [&'static str],
    size: usize,
    editable: bool,
    transient: bool,
}

#[derive(Serialize)]
pub struct Types {
    components: Vec<Type>,
    resources: Vec<Type>,
    relations: Vec<Type>,
    /// The names of the types that stop history while the manager holds one.
    uncloneable: Vec<&'static str>,
}

pub fn types(scene: &mut Scene<'_>, _: Nothing) -> Result<Types> {
    let world = scene.game.world();
    let describe = |info: Info| Type {
        name: info.name(),
        path: info.path(),
        fields: info.field_names(),
        size: info.size(),
        editable: info.has_serde(),
        transient: info.is_transient(),
    };
    let [components, resources, relations] =
        [world.component_types(), world.resource_types(), world.relation_types()]
            .map(|types| types.into_iter().map(describe).collect());
    Ok(Types {
        components,
        resources,
        relations,
        uncloneable: world.uncloneable_types().iter().map(|info| info.name()).collect(),
    })
}
