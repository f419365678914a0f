//! What generated code calls. None of it is a promise: it changes with `ecs-derive`.

mod saveable;

pub use alloc::vec::Vec;

pub use inventory::submit;
pub use saveable::{Loadable, Saveable, if_serde};

pub use crate::access::{Access, Kind, Role, Rules, Site, Subject, blame};
pub use crate::bundle::Sink;
pub use crate::component::{Cast, Describe, Descriptor, Detect, InfoCell, NotDetected, Requirement};
pub use crate::query::{Context, Param, Place, assemble};
pub use crate::raw::{Cloner, Debugger};
pub use crate::registry::Registration;
#[cfg(feature = "serde")]
pub use crate::save::{Codec, Decoder, NoSerde, Saving};
pub use crate::storage::{HashIndex, OrderedIndex};
pub use crate::system::{NotAParam, Probe, SystemOutput, build};

/// Fails the build unless `subject` may be named by `requires` or `excludes`.
#[track_caller]
pub const fn assert_saved(subject: &Subject, message: &str) {
    assert!(!subject.unsaved, "{}", message);
}
