//! What is known of each component, resource, event and relation type.
//!
//! A derive gives a type two things. Its [`Subject`] is a constant, which the conflict analysis
//! reads in the compiler. Its [`ComponentInfo`] is the record for run time, one for the process.

mod by_type;
mod cast;
pub(crate) mod component;
mod describe;
mod detect;
mod freeze;
mod info;
mod instance;
mod pending;
mod plain;
pub mod registry;
mod remap;
mod source;
mod subject;

pub(crate) use by_type::{ByType, slot_for};
pub use cast::Cast;
pub use component::Component;
pub use describe::{Describe, describe};
pub use detect::{Detect, NotDetected};
pub use freeze::{FieldOf, Freeze, OwningField, UnknownField};
pub use info::ComponentInfo;
pub(crate) use info::Extension;
pub use instance::InstanceName;
pub use pending::{PendingComponents, PushDefault};
pub use plain::{NotPlain, Plain};
pub use remap::{EntityMap, Field, OpaqueField, RemapEntities};
pub use source::{InfoSource, TypeIndex};
pub(crate) use subject::RuleTarget;
pub use subject::{Kind, LinkRules, Rules, Subject};
