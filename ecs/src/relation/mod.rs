//! Relations: links between entities, which carry data and do not split tables.
//!
//! Saves record the path of [`ChildOf`], so it stays in this module.

mod calls;
#[allow(unsafe_code)]
mod param;
pub(crate) mod store;

pub use calls::{EntityCommands, ParEntityCommands};
pub use param::{Above, Linked, Relations, RelationsMut, Relinked, Sources, Targets, TopDown, Unlinked, Via};

use crate::types::{InfoSource, Subject};

/// The value of a link from one entity, its source, to another, its target. Derive it: see
/// [the derive](macro@crate::Relation).
///
/// # Safety
/// Do not implement it by hand. The manager trusts its hidden items to describe this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a relation",
    label = "not a relation",
    note = "add `#[derive(Relation)]` to `{Self}`"
)]
#[allow(unsafe_code)]
pub unsafe trait Relation: Sized + Send + Sync + 'static {
    /// The name under which it is saved.
    const NAME: &'static str = Self::__SUBJECT.name;
    #[doc(hidden)]
    const __SUBJECT: &'static Subject;
    #[doc(hidden)]
    const __INFO: &'static InfoSource;
}

/// The built-in hierarchy: `world.relate(child, ChildOf, parent)`.
///
/// A child has one parent, there are no loops, and killing a parent kills its children.
#[derive(ecs_derive::Relation, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[relation(single, acyclic, cascade, crate = crate)]
#[doc(alias = "Parent", alias = "Children")]
pub struct ChildOf;
