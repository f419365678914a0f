#![doc = include_str!("lib.md")]
#![no_std]
#![deny(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

/// Calls a macro once for each tuple of 0 to 16 elements, with a type name and an index for each.
macro_rules! for_tuples {
    ($each:ident) => {
        for_tuples!($each [] P0 0 P1 1 P2 2 P3 3 P4 4 P5 5 P6 6 P7 7 P8 8 P9 9 P10 10 P11 11 P12 12 P13 13 P14 14 P15 15);
    };
    ($each:ident [$($P:ident $n:tt)*] $Next:ident $next:tt $($rest:tt)*) => {
        $each!($($P $n),*);
        for_tuples!($each [$($P $n)* $Next $next] $($rest)*);
    };
    ($each:ident [$($P:ident $n:tt)*]) => {
        $each!($($P $n),*);
    };
}

// Values.
mod access;
mod entity;
mod error;
mod tick;

// Data.
#[allow(unsafe_code)]
mod raw;
#[allow(unsafe_code)]
mod storage;

// Core.
#[allow(unsafe_code)]
mod bundle;
mod command;
#[allow(unsafe_code)]
mod component;
mod hook;
mod manager;
pub mod registry;
mod resource;

// Views.
mod event;
mod meta;
#[allow(unsafe_code)]
mod query;
mod reflect;
mod relation;

// Behaviour.
mod schedule;
#[allow(unsafe_code)]
mod system;

// Persistence.
#[cfg(feature = "serde")]
mod save;
mod snapshot;

// Face.
#[doc(hidden)]
pub mod __private;
pub mod prelude;

pub use bundle::Bundle;
pub use command::{Commands, ParCommands};
pub use component::{Component, ComponentInfo, Indexed, Name, Ordered};
pub use ecs_derive::{Bundle, Component, Event, QueryData, Relation, Resource, SystemParam, system};
pub use entity::Entity;
#[cfg(feature = "serde")]
pub use error::SaveError;
pub use error::{BoxError, Error, Failure, Report, Result};
pub use event::{Event, EventCursor, EventReader, EventWriter, Removed};
pub use hook::{Cause, Hook};
pub use manager::EntityManager;
pub use meta::{MetaEntity, MetaEntityRef};
pub use query::{
    Added, Changed, Has, Mut, Or, Query, QueryData, QueryFilter, QueryItem, QueryIter, QueryMut, QueryRef,
    QuerySet, ReadOnlyData, SliceData, With, Without,
};
pub use raw::InstructionSet;
pub use reflect::{BoxedComponent, ComponentMut, ComponentRef};
pub use relation::{ChildOf, Relation, Relations};
pub use resource::Resource;
#[cfg(feature = "serde")]
pub use save::{Format, IdMap, Loader};
pub use schedule::{Profile, Schedule, Timing};
pub use snapshot::Snapshot;
pub use system::{
    ConditionFn, IntoCondition, IntoSystem, Local, Lookup, Res, ResMut, System, SystemConfig, SystemFn,
    SystemParam,
};
