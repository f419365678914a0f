#![doc = include_str!("lib.md")]
#![no_std]
#![deny(unsafe_code)]

extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(not(target_has_atomic = "64"))]
compile_error!("`ecs` needs 64-bit atomics, and this target has none");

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

// Values, and tools.
mod entity;
#[allow(unsafe_code)]
mod erased;
mod error;
#[allow(unsafe_code)]
mod support;

// Types, and what may be done with them at once.
mod access;
#[allow(unsafe_code)]
mod types;

// Data.
#[allow(unsafe_code)]
mod storage;

// Features. Each has a store below the manager, and calls and a system parameter above it.
mod event;
mod index;
mod relation;
mod resource;

// The manager, and what is built on it.
mod component;
mod manager;
mod persist;
#[allow(unsafe_code)]
mod query;
pub mod reflect;
mod schedule;
pub mod spatial;
#[allow(unsafe_code)]
mod system;

// Built on the public API alone.
pub mod app;

// Face.
#[doc(hidden)]
pub mod __private;
mod macros;
pub mod prelude;

pub use component::{Disabled, Name};
pub use ecs_derive::RemapEntities;
pub use ecs_derive::SystemSet;
pub use ecs_derive::{
    Bundle, Component, Event, QueryData, QueryFilter, Relation, Resource, SystemParam, system,
};
pub use entity::Entity;
#[cfg(feature = "serde")]
pub use error::SaveError;
pub use error::{BoxError, Error, Failure, MissedEvents, Report, Result};
pub use error::{FusionProblem, FusionRefusal, Mismatch, MismatchKind};
pub use event::Boundary;
pub use event::{Event, EventCursor, EventReader, EventWriter, Removed};
pub use index::{Indexed, Lookup, Ordered};
pub use manager::{
    BoxedComponent, Cause, Commands, ComponentMut, ComponentRef, EntityManager, Hook, MetaEntity,
    MetaEntityRef, ObserverId, ParCommands,
};
#[cfg(feature = "serde")]
pub use persist::delta::{Delta, Mirror};
pub use persist::rewind::Rewound;
#[cfg(feature = "serde")]
pub use persist::save::{Crossing, Difference, Digest, Format, IdMap, Loader, SavedPart, Saver};
#[cfg(feature = "serde")]
pub use persist::selection::Selection;
pub use persist::snapshot::Snapshot;
pub use query::{
    Added, Changed, Has, Mut, Or, Query, QueryData, QueryFilter, QueryItem, QueryIter, QueryMut, QueryRef,
    QuerySet, ReadOnlyData, Single, SliceData, SystemParam, With, Without,
};
pub use relation::{Above, Linked, RelationsMut, Relinked, Sources, Targets, Unlinked, Via};
pub use relation::{ChildOf, EntityCommands, ParEntityCommands, Relation, Relations};
#[cfg(feature = "std")]
pub use resource::{NonSend, NonSendMut};
pub use resource::{Res, ResMut, Resource, TrackedResource, resource_changed};
pub use schedule::{Explanation, Profile, Schedule, Timing, Verdict};
pub use storage::bundle::Bundle;
pub use support::{InstructionSet, LoopVersion, Tiling};
pub use system::{ConditionFn, IntoCondition, IntoSystem, Local, System, SystemConfig, SystemFn};
pub use system::{ConfigureSystems, OrderTarget, SystemSet, SystemSets};
pub use system::{IntoObserver, ObserverFn, On, OnAdd, OnRelate, OnRemove, OnUnrelate};
pub use types::{Component, ComponentInfo, registry};
pub use types::{EntityMap, RemapEntities};
