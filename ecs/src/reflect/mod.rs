//! For tools, such as inspectors and editors, that know no type when they are compiled.
//!
//! The manager has [calls by name](crate::EntityManager::get_component_by_name) for components.
//! This module has the same for resources, links, queries, tables and systems. With the `serde` feature every value
//! can be serialised, and written from any serde format.

mod components;
mod links;
mod query;
mod resources;
mod tables;
mod value;

pub use links::LinksRef;
pub use query::NamedQuery;
pub use tables::TableRef;
pub use value::AnyRef;

pub use crate::manager::{Ran, Tracer};
pub use crate::schedule::{Accessed, MatchCount, SystemRef};

use alloc::vec::Vec;

use crate::error::{Error, Result};
use crate::types::{ComponentInfo, Kind, registry};

type Info = &'static ComponentInfo;

/// The resource or relation with this name, among those registered and those that a manager has `used`.
fn resolve(kind: Kind, name: &str, used: &[Info]) -> Result<Info> {
    registry::resolve(kind, name, used).map_err(|error| match (error, kind) {
        (Error::UnknownComponent { name, suggestion }, Kind::Resource) => {
            Error::UnknownResource { name, suggestion }
        }
        (Error::UnknownComponent { name, suggestion }, Kind::Relation) => {
            Error::UnknownRelation { name, suggestion }
        }
        (error, _) => error,
    })
}

/// The types of one kind that are registered or `used`, sorted by name.
fn known(kind: Kind, used: &[Info]) -> Vec<Info> {
    let mut types = Vec::from_iter(registry::all(kind).chain(used.iter().copied()));
    types.sort_unstable_by(|a, b| a.order(b));
    types.dedup();
    types
}
