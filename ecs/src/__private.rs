//! What generated code calls. None of it is a promise: it changes with `ecs-derive`.

mod saveable;
#[cfg(feature = "serde")]
pub mod state;

pub use alloc::vec::Vec;

pub use inventory::submit;
pub use saveable::{Loadable, Saveable, if_serde, items_if_serde};
#[cfg(feature = "serde")]
pub use serde;

pub use crate::access::{Access, Role, Site, blame};
pub use crate::erased::{Cloner, Debugger};
pub use crate::index::store::{HashIndex, OrderedIndex};
pub use crate::manager::EntityManager;
pub use crate::manager::HookFn;
#[cfg(feature = "serde")]
pub use crate::persist::save::{Codec, Decoder, NoSerde, Saving};
pub use crate::query::{ColumnVisitor, fields_of_row, fields_of_run, forward_to_tuple};
pub use crate::query::{EntityRow, Fetch, OncePerRun, Param, RunContext, param_items};
pub use crate::relation::TopDown;
pub use crate::storage::bundle::{Sink, Taken};
pub use crate::support::InstructionSet;
pub use crate::system::{NotAParam, Probe, SystemOutput, build};
pub use crate::system::{SetMarker, Targets};
pub use crate::types::InstanceName;
pub use crate::types::registry::Registration;
pub use crate::types::{Cast, ComponentInfo, Detect, InfoSource, NotDetected};
pub use crate::types::{Field, NotPlain, OpaqueField, Plain};
pub use crate::types::{FieldOf, Freeze, OwningField, UnknownField};
pub use crate::types::{Kind, PendingComponents, Rules, Subject};

/// Fails the build unless `subject` may be named by `requires` or `excludes`.
#[track_caller]
pub const fn assert_saved(subject: &Subject, message: &str) {
    assert!(!subject.unsaved, "{}", message);
}
