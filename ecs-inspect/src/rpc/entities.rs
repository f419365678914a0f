//! What the page shows of entities and resources. No method here takes time in proportion to the manager.

use std::time::Instant;

use ecs::reflect::AnyRef;
use ecs::{ChildOf, Entity, EntityManager, Name};
use serde::{Deserialize, Serialize};

use super::work::{Names, When};
use super::{Id, Result};
use crate::scene::Scene;
use crate::show::Shown;

const LONGEST_PAGE: usize = 200;
/// A value with more JSON than this is shown through `Debug`, cut short.
const LONGEST_VALUE: usize = 8 << 10;
/// How many links of one relation, in one direction, are listed.
const LISTED_LINKS: usize = 50;
/// So many candidates can be tested and sorted in one request.
const FEW: usize = 4_000;
/// Where tables decide a filter, the first few can be picked from so many. That is quicker than testing every entity.
const MANY: usize = 100_000;

fn name_of(world: &EntityManager, entity: Entity) -> Option<&Name> {
    world.get_component(entity).ok()
}

fn label(world: &EntityManager, entity: Entity) -> Option<String> {
    name_of(world, entity).map(|name| name.chars().take(200).collect())
}

/// Ignores case. `part` is in lower case, and not empty.
fn contains(name: &str, part: &str) -> bool {
    if name.is_ascii() {
        name.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
    } else {
        name.to_lowercase().contains(part)
    }
}

/// At least the [`FEW`] lowest of those from the index `from` on, in order; and where to go on if that is not all.
fn lowest(entities: impl Iterator<Item = Entity>, from: u32) -> (Vec<Entity>, Option<u32>) {
    let (mut kept, mut end) = (Vec::new(), u32::MAX);
    entities.for_each(|entity| {
        if (from..end).contains(&entity.index()) {
            kept.push(entity);
            if kept.len() == 2 * FEW {
                end = kept.select_nth_unstable_by_key(FEW, |entity| entity.index()).1.index();
                kept.truncate(FEW);
            }
        }
    });
    kept.sort_unstable_by_key(|entity| entity.index());
    kept.dedup();
    (kept, (end < u32::MAX).then_some(end))
}

#[derive(Deserialize)]
pub struct List {
    #[serde(flatten)]
    when: When,
    /// The lowest index to list.
    #[serde(default)]
    from: u32,
    limit: Option<usize>,
    /// An id, an index, or part of a name.
    #[serde(default)]
    search: String,
    #[serde(default)]
    with: Names,
    #[serde(default)]
    without: Names,
    /// Only entities that have no parent.
    #[serde(default)]
    roots: bool,
    /// Only its children, in their own order. `from` then counts them.
    parent: Option<Id>,
}

#[derive(Serialize)]
struct Row {
    entity: Entity,
    name: Option<String>,
    components: Vec<&'static str>,
    has_children: bool,
}

#[derive(Serialize)]
pub struct Page {
    rows: Vec<Row>,
    /// Where to go on. If time ran out, there are fewer rows than the limit.
    next: Option<u32>,
}

pub fn list(scene: &mut Scene<'_>, params: List) -> Result<Page> {
    let (world, from) = (params.when.world(scene)?, params.from);
    let mut query = world.query_by_name(params.with.iter())?.including_disabled();
    for name in params.without.iter() {
        query = query.without(name)?;
    }
    let search = params.search.trim().to_lowercase();
    let by_id = search.parse::<Entity>().ok().or_else(|| {
        let index = search.parse().ok()?;
        world.entities_from(index).next().filter(|entity| entity.index() == index)
    });
    // A whole id is looked up. A number may also be part of a name.
    let is_id = search.parse::<Entity>().is_ok();
    let is_found =
        |entity| by_id == Some(entity) || name_of(world, entity).is_some_and(|name| contains(name, &search));
    let with_index = |entity: Entity| (entity.index(), entity);
    let named = world.query_by_name([ecs::ComponentInfo::of::<Name>().path()])?.including_disabled();
    let fewest = if !search.is_empty() && named.max_count() < query.max_count() { &named } else { &query };
    let is_sparse = |name| world.component_info(name).is_ok_and(|info| info.is_sparse());
    let most = if params.with.iter().chain(params.without.iter()).any(is_sparse) { FEW } else { MANY };
    let mut after_candidates = None;
    let candidates: Box<dyn Iterator<Item = (u32, Entity)>> = match params.parent {
        Some(Id(parent)) => {
            Box::new((0..).zip(world.sources::<ChildOf>(parent).map(|(child, _)| child)).skip(from as usize))
        }
        None if is_id => Box::new(by_id.into_iter().filter(|entity| entity.index() >= from).map(with_index)),
        None if fewest.max_count() <= most && fewest.max_count() < world.len() => {
            let few;
            (few, after_candidates) = lowest(fewest.entities().chain(by_id), from);
            Box::new(few.into_iter().map(with_index))
        }
        None => Box::new(world.entities_from(from).map(with_index)),
    };

    let (limit, mut rows) = (params.limit.unwrap_or(50).clamp(1, LONGEST_PAGE), Vec::new());
    for (tested, (position, entity)) in candidates.enumerate() {
        if tested % 64 == 63 && Instant::now() > scene.deadline {
            return Ok(Page { rows, next: Some(position) });
        }
        if !query.contains(entity)
            || params.roots && world.target::<ChildOf>(entity).is_some()
            || !search.is_empty() && !is_found(entity)
        {
            continue;
        }
        if rows.len() == limit {
            return Ok(Page { rows, next: Some(position) });
        }
        rows.push(Row {
            entity,
            name: label(world, entity),
            components: world
                .get_all_components_on_entity(entity)?
                .map(|component| component.name())
                .collect(),
            has_children: world.sources::<ChildOf>(entity).next().is_some(),
        });
    }
    Ok(Page { rows, next: after_candidates })
}

#[derive(Serialize)]
pub struct Typed {
    name: &'static str,
    path: &'static str,
    #[serde(flatten)]
    value: Shown,
}

impl Typed {
    fn new(value: AnyRef<'_>) -> Self {
        Self { name: value.info().name(), path: value.info().path(), value: Shown::new(value, LONGEST_VALUE) }
    }
}

#[derive(Deserialize)]
pub struct One {
    #[serde(flatten)]
    pub when: When,
    pub entity: Id,
}

#[derive(Serialize)]
struct Neighbour {
    entity: Entity,
    name: Option<String>,
    link: Typed,
}

#[derive(Serialize)]
pub struct Details {
    name: Option<String>,
    components: Vec<Typed>,
    targets: Vec<Neighbour>,
    sources: Vec<Neighbour>,
    /// Whether it has more links than are listed.
    more_links: bool,
}

pub fn one(scene: &mut Scene<'_>, One { when, entity: Id(entity) }: One) -> Result<Details> {
    let world = when.world(scene)?;
    let components =
        world.get_all_components_on_entity(entity)?.map(|value| Typed::new(value.into())).collect();
    scene.session.history.follow(entity);
    let (mut targets, mut sources, mut more_links) = (Vec::new(), Vec::new(), false);
    let mut list = |into: &mut Vec<_>, links: &mut dyn Iterator<Item = (Entity, AnyRef<'_>)>| {
        let describe =
            |(entity, link)| Neighbour { entity, name: label(world, entity), link: Typed::new(link) };
        into.extend(links.take(LISTED_LINKS).map(describe));
        more_links |= links.next().is_some();
    };
    for relation in world.relation_types() {
        list(&mut targets, &mut world.links_by_info(relation).targets(entity));
        list(&mut sources, &mut world.links_by_info(relation).sources(entity));
    }
    Ok(Details { name: label(world, entity), components, targets, sources, more_links })
}

pub fn resources(scene: &mut Scene<'_>, when: When) -> Result<Vec<Typed>> {
    Ok(when.world(scene)?.get_all_resources().map(Typed::new).collect())
}
