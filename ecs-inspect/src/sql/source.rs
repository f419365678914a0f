//! The rows of a table, and the ways to find some without reading all.

use ecs::reflect::AnyRef;
use ecs::{BoxedComponent, Entity, EntityManager, Name};
use rusqlite::types::Value as Cell;
use serde_json::Value;

use crate::Info;

#[derive(Clone, Copy)]
pub enum Source {
    Entities,
    Component(Info),
    Relation(Info),
}

/// An entity, or the source and the target of a link; and a value, except in `entities`.
pub type Row<'w> = ([Entity; 2], Option<AnyRef<'w>>);
pub type RowIter<'w> = Box<dyn Iterator<Item = Row<'w>> + 'w>;

impl Source {
    pub fn info(self) -> Option<Info> {
        match self {
            Self::Entities => None,
            Self::Component(info) | Self::Relation(info) => Some(info),
        }
    }

    /// The columns that do not come from a value.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Entities => &["entity", "slot", "name", "disabled", "components"],
            Self::Component(_) => &["entity"],
            Self::Relation(_) => &["source", "target"],
        }
    }

    /// How many of those are entities, by which rows can be looked up.
    pub fn entity_columns(self) -> usize {
        if matches!(self, Self::Relation(_)) { 2 } else { 1 }
    }

    pub fn key(self, world: &EntityManager, ends: [Entity; 2], column: usize) -> Cell {
        let entity = ends[0];
        match self.keys()[column] {
            "slot" => entity.index().into(),
            "name" => world.get_component::<Name>(entity).ok().map(|name| name.to_string()).into(),
            "disabled" => world.has_component::<ecs::Disabled>(entity).into(),
            "components" => {
                let components = world.get_all_components_on_entity(entity).into_iter().flatten();
                // Without transient ones, so that a copy gives the same.
                let components = components.filter(|component| !component.info().is_transient());
                Value::from_iter(components.map(|component| component.name())).to_string().into()
            }
            _ => ends[column].to_string().into(),
        }
    }

    /// About how many rows there are.
    pub fn len(self, world: &EntityManager) -> usize {
        match self {
            Self::Component(info) => holders(world, info).map(<[_]>::len).sum(),
            Self::Entities | Self::Relation(_) => world.len(),
        }
    }

    pub fn first_value(self, world: &EntityManager) -> Option<AnyRef<'_>> {
        // A value that takes no room tells nothing.
        self.info().filter(|info| info.size() > 0)?;
        self.all(world).next()?.1
    }

    pub fn all(self, world: &EntityManager) -> RowIter<'_> {
        match self {
            Self::Entities => Box::new(world.entities_from(0).map(|entity| ([entity; 2], None))),
            Self::Component(info) => Box::new(
                holders(world, info).flatten().filter_map(move |&entity| component(world, info, entity)),
            ),
            Self::Relation(info) => {
                let links = world.links_by_info(info).iter();
                Box::new(links.map(|(source, value, target)| ([source, target], Some(value))))
            }
        }
    }

    /// The rows that have `entity` in one of the [`entity_columns`](Self::entity_columns).
    pub fn by_entity(self, world: &EntityManager, column: usize, entity: Entity) -> RowIter<'_> {
        match self {
            Self::Entities => Box::new(world.is_alive(entity).then_some(([entity; 2], None)).into_iter()),
            Self::Component(info) => Box::new(component(world, info, entity).into_iter()),
            Self::Relation(info) if column == 0 => {
                let targets = world.links_by_info(info).targets(entity);
                Box::new(targets.map(move |(target, value)| ([entity, target], Some(value))))
            }
            Self::Relation(info) => {
                let sources = world.links_by_info(info).sources(entity);
                Box::new(sources.map(move |(source, value)| ([source, entity], Some(value))))
            }
        }
    }

    /// The rows whose indexed component equals `json`, or `None` if that is not such a value.
    pub fn by_value(self, world: &EntityManager, json: Value) -> Option<RowIter<'_>> {
        let info = self.info()?;
        let found = world.find_by_value(BoxedComponent::deserialize(info, json).ok()?.as_ref())?;
        Some(Box::new(found.into_iter().filter_map(move |entity| component(world, info, entity))))
    }
}

/// The entities that have a component, table by table.
fn holders(world: &EntityManager, info: Info) -> impl Iterator<Item = &[Entity]> {
    world
        .tables()
        .filter(move |table| table.components().any(|own| own == info))
        .map(|table| table.entities())
}

fn component(world: &EntityManager, info: Info, entity: Entity) -> Option<Row<'_>> {
    Some(([entity; 2], Some(world.get_component_by_info(entity, info)?.into())))
}
