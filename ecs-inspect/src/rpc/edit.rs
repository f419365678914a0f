//! The methods that change the game. Each is one call of the manager, so an edit that is refused changes nothing,
//! and hooks, indexes, constraints and freezing apply as they do to the game's own calls.

use std::collections::{BTreeMap, HashSet};

use ecs::reflect::AnyRef;
use ecs::{BoxedComponent, ChildOf, Entity, EntityManager};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::is_from_reaction;
use super::fields::Path;
use super::read::{self, OfResource};
use super::work::Names;
use super::{Code, Id, Result, RpcError};
use crate::scene::Scene;

/// The most entities of one request, each of which takes the game's thread for a call.
const MOST_REPARENTED: usize = 4_096;

type Values = BTreeMap<String, Value>;

fn boxed(world: &EntityManager, values: Values) -> ecs::Result<Vec<BoxedComponent>> {
    values
        .into_iter()
        .map(|(name, value)| BoxedComponent::deserialize(world.component_info(&name)?, value))
        .collect()
}

#[derive(Deserialize)]
pub struct Spawn {
    components: Values,
}

#[derive(Serialize)]
pub struct Spawned {
    entity: Id,
}

pub fn spawn(scene: &mut Scene<'_>, params: Spawn) -> Result<Spawned> {
    let world = scene.game.world_mut();
    Ok(Spawned { entity: Id(world.spawn_boxed(boxed(world, params.components)?)?) })
}

#[derive(Deserialize)]
pub struct Despawn {
    entity: Id,
}

pub fn despawn(scene: &mut Scene<'_>, params: Despawn) -> Result<()> {
    Ok(scene.game.world_mut().kill_entity(params.entity.0)?)
}

#[derive(Deserialize)]
pub struct Insert {
    entity: Id,
    components: Values,
}

pub fn insert_components(scene: &mut Scene<'_>, params: Insert) -> Result<()> {
    let world = scene.game.world_mut();
    Ok(world.add_all_boxed(params.entity.0, boxed(world, params.components)?)?)
}

#[derive(Deserialize)]
pub struct Remove {
    entity: Id,
    components: Names,
}

pub fn remove_components(scene: &mut Scene<'_>, params: Remove) -> Result<()> {
    Ok(scene.game.world_mut().remove_components_by_name(params.entity.0, params.components.iter())?)
}

/// The value as JSON, with one part replaced.
fn with_part(whole: AnyRef<'_>, path: &Path, part: Value) -> Result<Value> {
    if path.is_empty() {
        return Ok(part);
    }
    let parsed = serde_json::from_str(read::json(whole)?.get());
    let mut value = parsed.map_err(|error| RpcError::new(Code::Component, error))?;
    let missing =
        || RpcError::new(Code::Component, format!("`{}` has no field `{path}`", whole.info().name()));
    *path.find(&mut value, whole.info()).ok_or_else(missing)? = part;
    Ok(value)
}

#[derive(Deserialize)]
pub struct MutateComponent {
    entity: Id,
    component: String,
    path: Path,
    value: Value,
}

pub fn mutate_component(scene: &mut Scene<'_>, params: MutateComponent) -> Result<()> {
    let world = scene.game.world_mut();
    let old = world.get_component_by_name(params.entity.0, &params.component)?;
    let value = with_part(old.into(), &params.path, params.value)?;
    Ok(world.add_component_by_name(params.entity.0, &params.component, value)?)
}

#[derive(Deserialize)]
pub struct Reparent {
    entities: Vec<Id>,
    parent: Option<Id>,
}

pub fn reparent(scene: &mut Scene<'_>, params: Reparent) -> Result<()> {
    if params.entities.len() > MOST_REPARENTED {
        return Err(RpcError::new(
            Code::Limit,
            format!("reparent at most {MOST_REPARENTED} entities at once"),
        ));
    }
    let mut entities = Vec::from_iter(params.entities.into_iter().map(|id| id.0));
    let parent = params.parent.map(|id| id.0);
    let world = scene.game.world_mut();
    // A call for each entity follows, so all that can fail comes first.
    if world.is_frozen() {
        return Err(ecs::Error::Frozen.into());
    }
    entities.iter().chain(&parent).try_for_each(|&entity| world.meta_ref(entity).map(drop))?;
    let above = parent.into_iter().flat_map(|parent| world.ancestors::<ChildOf>(parent).chain([parent]));
    let would_loop: HashSet<Entity> = above.collect();
    entities.sort_by_key(|entity| !would_loop.contains(entity));
    let mut reactions = Ok(());
    for entity in entities {
        let moved = match (parent, world.target::<ChildOf>(entity)) {
            (Some(parent), _) => world.relate(entity, ChildOf, parent).map(drop),
            (None, Some(old)) => world.unrelate::<ChildOf>(entity, old).map(drop),
            (None, None) => Ok(()),
        };
        match moved {
            Err(error) if is_from_reaction(&error) => reactions = reactions.and(Err(error)),
            moved => moved?,
        }
    }
    Ok(reactions?)
}

#[derive(Deserialize)]
pub struct Link {
    source: Id,
    relation: String,
    target: Id,
    #[serde(default)]
    value: Value,
}

pub fn relate(scene: &mut Scene<'_>, link: Link) -> Result<()> {
    Ok(scene.game.world_mut().relate_by_name(link.source.0, &link.relation, link.value, link.target.0)?)
}

pub fn unrelate(scene: &mut Scene<'_>, link: Link) -> Result<()> {
    Ok(scene.game.world_mut().unrelate_by_name(link.source.0, &link.relation, link.target.0)?)
}

#[derive(Deserialize)]
pub struct InsertResource {
    resource: String,
    value: Value,
}

pub fn insert_resource(scene: &mut Scene<'_>, params: InsertResource) -> Result<()> {
    scene
        .game
        .world_mut()
        .insert_resource_by_name(&params.resource, params.value)
        .map_err(RpcError::of_resource)
}

pub fn remove_resource(scene: &mut Scene<'_>, params: OfResource) -> Result<()> {
    scene.game.world_mut().remove_resource_by_name(&params.resource).map_err(RpcError::of_resource)
}

#[derive(Deserialize)]
pub struct MutateResource {
    resource: String,
    path: Path,
    value: Value,
}

pub fn mutate_resource(
    scene: &mut Scene<'_>,
    MutateResource { resource, path, value }: MutateResource,
) -> Result<()> {
    let old = scene.game.world().get_resource_by_name(&resource).map_err(RpcError::of_resource)?;
    let value = with_part(old, &path, value).map_err(RpcError::of_resource)?;
    insert_resource(scene, InsertResource { resource, value })
}
