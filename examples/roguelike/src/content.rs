//! Monsters and items as data.
//!
//! A content file is a level file of `ecs`. It is merged into a manager of its own, where no
//! system sees it, and each of its entities is a template that the dungeon gets copies of.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use ecs::BoxError;
use ecs::prelude::*;

use crate::model::{Item, Lying, Player, Point, Rarity, Standing};

/// The templates. They never change during a run, so undo and saves leave them out.
#[derive(Resource, Debug, Clone)]
#[resource(transient)]
pub struct Catalog(Arc<EntityManager>);

impl Catalog {
    /// The templates of `assets/content.json`.
    pub fn built_in() -> Result<Self, BoxError> {
        Self(Arc::default()).with(include_bytes!("../assets/content.json").as_slice())
    }

    /// These templates, and those of a file.
    pub fn with_file(&self, path: &Path) -> Result<Self, BoxError> {
        let read = || self.with(File::open(path)?);
        read().map_err(|error| format!("{}: {error}", path.display()).into())
    }

    /// These templates, and those of a JSON text.
    pub fn with(&self, json: impl Read) -> Result<Self, BoxError> {
        let mut templates = self.0.try_clone()?;
        templates.merge(json)?;
        for template in templates.entities() {
            let name = templates.get_component::<Name>(template).map_err(|_| "an entity has no `Name`")?;
            if templates.find(name).count() > 1 {
                return Err(format!("two entities are named `{name}`").into());
            }
            if templates.has_component::<Standing>(template) || templates.has_component::<Lying>(template) {
                return Err(format!("`{name}` has a place, but the dungeon chooses that").into());
            }
            if templates.has_component::<Player>(template) && name.as_str() != "hero" {
                return Err(format!("`{name}` is a `Player`, but only the hero can be").into());
            }
        }
        Ok(Self(Arc::new(templates)))
    }

    /// The names and weights of the templates that match `F` and turn up at `depth`.
    pub fn choices<F: QueryFilter>(&self, depth: u16) -> Vec<(&str, u16)> {
        let all = self.0.query::<(&Name, &Rarity)>().filter::<F>();
        let deep_enough = all.iter().filter(|(_, rarity)| rarity.depth <= depth);
        deep_enough.map(|(name, rarity)| (name.as_str(), rarity.weight)).collect()
    }

    /// Puts a copy of the template called `name` into `world`.
    pub fn spawn(&self, world: &mut EntityManager, name: &str, at: Point) -> ecs::Result<Entity> {
        let missing = || ecs::Error::other(format!("the catalog has no `{name}`"));
        let template = self.0.find_one(&Name::new(name)).ok_or_else(missing)?;
        let mut parts = self.0.clone_components(template)?;
        parts.retain(|part| part.name() != Rarity::NAME);
        parts.push(if self.0.has_component::<Item>(template) {
            Lying(at).into()
        } else {
            Standing(at).into()
        });
        world.spawn_boxed(parts)
    }
}
