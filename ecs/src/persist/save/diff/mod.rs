//! The differences between two managers, in all that a checksum covers.
//!
//! `compare` goes through the managers, and `tree` through two values that a checksum tells apart.

mod compare;
mod tree;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::outline::Outline;
use super::{Digest, binary, save_error};
use crate::component::Name;
use crate::entity::Entity;
use crate::error::Result;
use crate::manager::EntityManager;

/// One place where two managers differ. It needs the `serde` feature.
///
/// It prints on one line, as in ``entity 3v1 "orc", Position.x: 1.5 != 2.0``.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    entity: Option<Entity>,
    label: Option<Name>,
    target: Option<Entity>,
    type_name: &'static str,
    field: String,
    values: [Option<String>; 2],
}

impl Difference {
    /// The entity, or the source of the link. It is `None` for a resource, an order, and the ids that come next.
    #[must_use]
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The target of the link, if the type is a relation.
    #[must_use]
    pub fn target(&self) -> Option<Entity> {
        self.target
    }

    /// The name of the component, relation or resource, or [`Digest::ENTITIES`].
    #[must_use]
    pub fn type_name(&self) -> &'static str {
        self.type_name
    }

    /// The path to the field, such as `x` or `items[2].count`, by the names that serde uses. It is empty
    /// for an entire value. What is no field stands in brackets, as `(order)` does.
    #[must_use]
    pub fn field(&self) -> &str {
        &self.field
    }

    /// The value in the manager on which `diff` was called, or `None` if it has none there.
    #[must_use]
    pub fn left(&self) -> Option<&str> {
        self.values[0].as_deref()
    }

    /// The same for the other manager.
    #[must_use]
    pub fn right(&self) -> Option<&str> {
        self.values[1].as_deref()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(entity) = self.entity {
            write!(f, "entity {entity}")?;
            self.label.iter().try_for_each(|label| write!(f, " {:?}", label.as_str()))?;
            self.target.iter().try_for_each(|target| write!(f, " to {target}"))?;
        }
        let place = match self.entity {
            Some(_) if self.type_name == Digest::ENTITIES => ["", ""],
            Some(_) => [", ", self.type_name],
            None => ["", self.type_name],
        };
        let separator = match self.field.chars().next() {
            None | Some('[') => "",
            Some('(') => " ",
            Some(_) => ".",
        };
        let [left, right] = [self.left(), self.right()].map(|value| value.unwrap_or("(absent)"));
        write!(f, "{}{separator}{}: {left} != {right}", place.concat(), self.field)
    }
}

/// Differences. They need the `serde` feature.
impl EntityManager {
    /// Lists where this manager and `other` differ. The list is empty exactly if their checksums are equal.
    ///
    /// Entities that only one has come first. Then come components, links and resources, each by the name
    /// of its type, and last the order of the entities and the ids that come next.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Position { x: f32, y: f32 }
    ///
    /// let mut world = EntityManager::new();
    /// let orc = world.spawn(Position { x: 1.5, y: 0.0 })?;
    /// let before = world.snapshot()?;
    /// world.get_component_mut::<Position>(orc)?.x = 2.0;
    /// assert_eq!(before.world().diff(&world)?[0].to_string(), "entity 0v1, Position.x: 1.5 != 2.0");
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`checksum`](Self::checksum), for either manager.
    #[doc(alias = "compare")]
    pub fn diff(&self, other: &Self) -> Result<Vec<Difference>> {
        let sides = [&Outline::new(self)?, &Outline::new(other)?];
        let [ours, theirs] = sides.map(|side| binary::checksum(side).map_err(save_error));
        if ours? == theirs? { Ok(Vec::new()) } else { compare::compare(sides).map_err(save_error) }
    }
}
