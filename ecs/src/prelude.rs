//! What most programs need: `use ecs::prelude::*;`.
//!
//! It leaves out `Error` and `Result`, which would hide a program's own.

#[doc(no_inline)]
pub use crate::{
    Added, BoxedComponent, Bundle, Cause, Changed, ChildOf, Commands, Component, ComponentInfo, ComponentMut,
    ComponentRef, Entity, EntityManager, Event, EventCursor, EventReader, EventWriter, Has, Hook, IntoSystem,
    Local, Lookup, MetaEntity, MetaEntityRef, Mut, Name, Or, ParCommands, Query, QueryData, QuerySet,
    Relation, Relations, Removed, Report, Res, ResMut, Resource, Schedule, Snapshot, System, SystemParam,
    With, Without,
};
// The trait alone: at the root, the name is also a derive.
#[doc(no_inline)]
pub use crate::query::QueryFilter;
#[doc(no_inline)]
pub use ecs_derive::system;
