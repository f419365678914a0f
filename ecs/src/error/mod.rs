//! The one error type, and the report of a tick that it can carry.

mod fusion;
mod message;
mod mismatch;
mod report;
#[cfg(feature = "serde")]
mod save;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

pub use fusion::{FusionProblem, FusionRefusal};
pub(crate) use mismatch::FailedTerm;
pub use mismatch::{Mismatch, MismatchKind};
pub use report::{Failure, MissedEvents, Report};
#[cfg(feature = "serde")]
pub use save::SaveError;

use crate::entity::Entity;

/// `Result` with this library's [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Any error, boxed: what a system's own errors convert into.
pub type BoxError = Box<dyn core::error::Error + Send + Sync + 'static>;

/// Why a call failed. Unless the variant says otherwise, the call changed nothing.
///
/// `Debug` prints the same sentence as `Display`, since that is what `main` and `unwrap` show.
#[non_exhaustive]
pub enum Error {
    /// The manager is frozen.
    Frozen,
    /// The entity is dead, or never lived.
    #[non_exhaustive]
    NoSuchEntity {
        /// The id that was asked for.
        entity: Entity,
    },
    /// The id or snapshot comes from a manager with another tag.
    #[non_exhaustive]
    WrongManager {
        /// The id that was asked for, if it was an id.
        entity: Option<Entity>,
        /// The tag of this manager.
        expected: u8,
        /// The tag of what it was given.
        found: u8,
    },
    /// Text that is not an entity id.
    #[non_exhaustive]
    InvalidId {
        /// The text.
        text: String,
    },
    /// The entity does not have the component.
    #[non_exhaustive]
    MissingComponent {
        /// The entity.
        entity: Entity,
        /// The component's name.
        component: &'static str,
    },
    /// The manager does not hold the resource.
    #[non_exhaustive]
    MissingResource {
        /// The resource's name.
        resource: &'static str,
        /// The system that asked for it, if one did.
        system: Option<&'static str>,
    },
    /// The resource is borrowed by a `with_resource` call that has not returned.
    #[non_exhaustive]
    ResourceLent {
        /// The resource's name.
        resource: &'static str,
    },
    /// The manager holds no non-`Send` value of the type.
    #[non_exhaustive]
    MissingNonSend {
        /// The type's path.
        name: &'static str,
    },
    /// A non-`Send` value was asked for on another thread than the one that inserted it.
    #[non_exhaustive]
    WrongThread {
        /// The type's path.
        name: &'static str,
    },
    /// The two entities are not linked by the relation.
    #[non_exhaustive]
    MissingRelation {
        /// Where the link would start.
        source: Entity,
        /// The relation's name.
        relation: &'static str,
        /// Where the link would end.
        target: Entity,
    },
    /// No component type has this name.
    #[non_exhaustive]
    UnknownComponent {
        /// The name that was asked for.
        name: String,
        /// The nearest name that exists, if one is near.
        suggestion: Option<&'static str>,
    },
    /// No resource type has this name.
    #[non_exhaustive]
    UnknownResource {
        /// The name that was asked for.
        name: String,
        /// The nearest name that exists, if one is near.
        suggestion: Option<&'static str>,
    },
    /// No relation has this name.
    #[non_exhaustive]
    UnknownRelation {
        /// The name that was asked for.
        name: String,
        /// The nearest name that exists, if one is near.
        suggestion: Option<&'static str>,
    },
    /// Several types have this name.
    #[non_exhaustive]
    AmbiguousName {
        /// The name that was asked for.
        name: String,
        /// Their full paths, which are accepted as names.
        candidates: Box<[&'static str]>,
    },
    /// A system, query or bundle breaks a rule that the compiler could not decide, because it
    /// involves a generic type or boxed components.
    #[non_exhaustive]
    Conflict {
        /// What the compile error would have said.
        message: String,
    },
    /// The entity is alive, but the query does not match it.
    #[non_exhaustive]
    NoMatch {
        /// The entity.
        entity: Entity,
        /// The query's type.
        query: &'static str,
        /// The term that the entity fails.
        mismatch: Mismatch,
    },
    /// `single` found no entity, or several.
    #[non_exhaustive]
    NotSingle {
        /// How many entities match.
        count: usize,
        /// The query's type.
        query: &'static str,
    },
    /// One entity was named twice where each must be distinct.
    #[non_exhaustive]
    RepeatedEntity {
        /// The entity.
        entity: Entity,
    },
    /// The component is immutable or indexed, so it cannot be borrowed as `&mut`.
    #[non_exhaustive]
    Immutable {
        /// The component's name.
        component: &'static str,
    },
    /// Two components that exclude each other would be on one entity.
    #[non_exhaustive]
    Excluded {
        /// The entity, unless it was being spawned.
        entity: Option<Entity>,
        /// The component being added.
        component: &'static str,
        /// The component that it cannot be with.
        other: &'static str,
    },
    /// The component cannot be removed while another one requires it.
    #[non_exhaustive]
    Required {
        /// The entity.
        entity: Entity,
        /// The component being removed.
        component: &'static str,
        /// The component that requires it.
        required_by: &'static str,
    },
    /// Another entity has this value of a component with a unique index.
    #[non_exhaustive]
    NotUnique {
        /// The component's name.
        component: &'static str,
        /// The entity that has the value; `None` if that is another of the same batch or merge.
        owner: Option<Entity>,
    },
    /// The link would close a loop in an acyclic relation.
    #[non_exhaustive]
    RelationCycle {
        /// Where the link would start.
        source: Entity,
        /// The relation's name.
        relation: &'static str,
        /// Where the link would end.
        target: Entity,
    },
    /// A [`Space`](crate::spatial::Space) has a cell or size that is no length.
    #[non_exhaustive]
    InvalidSpace {
        /// The component whose space it would be.
        component: &'static str,
        /// The cell or size.
        length: f32,
    },
    /// A size is past a limit of the library, or more than the allocator can give.
    #[non_exhaustive]
    Capacity {
        /// What there is no room for.
        what: &'static str,
    },
    /// The call was applied, but one of its observers returned an error or lacked a resource. The
    /// other observers ran, and the commands of all were applied.
    #[non_exhaustive]
    ObserverFailed {
        /// The first observer that failed.
        observer: &'static str,
        /// The entity that it ran for.
        entity: Entity,
        /// Why it failed.
        error: Box<Error>,
    },
    /// The observer was removed already, or belongs to another manager.
    NoSuchObserver,
    /// The call was applied, but a command from one of its hooks or observers failed.
    #[non_exhaustive]
    HookFailed {
        /// The component whose hook queued the command, or the observer that did.
        component: String,
        /// Whether that is an observer.
        by_observer: bool,
        /// Why the first such command failed.
        error: Box<Error>,
    },
    /// The call was applied, but its hooks or observers kept queueing commands; the rest were discarded.
    #[non_exhaustive]
    HookLimit {
        /// The component whose hook queued the first discarded command, or the observer that did.
        component: String,
        /// Whether that is an observer.
        by_observer: bool,
    },
    /// A snapshot, or a call that copies a component, found a type that it cannot clone.
    #[non_exhaustive]
    NotCloneable {
        /// The type's name.
        name: &'static str,
        /// Whether the entire manager was being copied, which leaves out what is `transient`.
        for_snapshot: bool,
    },
    /// `clone_tree` or `merge_from` found a type that holds ids where it cannot reach them.
    #[non_exhaustive]
    NotRemappable {
        /// The type's name.
        name: &'static str,
    },
    /// A save, load or checksum found a type that lacks serde's traits.
    #[non_exhaustive]
    NotSaveable {
        /// The type's name.
        name: &'static str,
    },
    /// A save or checksum failed on a value, or could not be written.
    #[cfg(feature = "serde")]
    #[non_exhaustive]
    Save {
        /// Why, and where.
        error: Box<SaveError>,
    },
    /// A save could not be read, or is not valid.
    #[cfg(feature = "serde")]
    #[non_exhaustive]
    Load {
        /// Why, and where.
        error: Box<SaveError>,
    },
    /// A [`Delta`](crate::Delta) is damaged, is past a limit, or does not fit the manager.
    #[cfg(feature = "serde")]
    #[non_exhaustive]
    Delta {
        /// Why, and where. An entity has the id that the sender knows it by.
        error: Box<SaveError>,
    },
    /// A [`Delta`](crate::Delta) starts from a state that the mirror was never in, or has forgotten.
    #[cfg(feature = "serde")]
    #[non_exhaustive]
    UnknownBase,
    /// The cause of a failed save or load: data that is malformed, or past a limit.
    #[non_exhaustive]
    InvalidData {
        /// What is wrong with it.
        message: String,
    },
    /// A system tried to run itself.
    #[non_exhaustive]
    AlreadyRunning {
        /// The system's name.
        system: String,
    },
    /// `before`, `after`, `chain` or `order_sets` order systems in a loop.
    #[non_exhaustive]
    ScheduleCycle {
        /// The systems of the loop, each before the next. A set that it passes through is listed as `set Name`.
        systems: Vec<String>,
    },
    /// `before` or `after` names a system that is not in the schedule.
    #[non_exhaustive]
    UnknownSystem {
        /// The system that carries the constraint.
        system: Box<str>,
        /// The system that it names.
        other: Box<str>,
    },
    /// The systems of a [`fused`](crate::ConfigureSystems::fused) group would not give the result of running them in turn.
    #[non_exhaustive]
    CannotFuse {
        /// Which systems, and why.
        refusal: Box<FusionRefusal>,
    },
    /// This machine cannot do what was asked: run an instruction set, or start threads.
    #[non_exhaustive]
    Unsupported {
        /// What the machine cannot do.
        message: String,
    },
    /// Systems or commands failed. The tick ran to its end, and what the others did stays done.
    #[non_exhaustive]
    TickFailed {
        /// Every failure.
        report: Box<Report>,
    },
    /// A user's own error.
    #[non_exhaustive]
    Other {
        /// The error.
        error: BoxError,
    },
}

impl Error {
    /// Wraps an error of your own. An `Error` of this library stays as it is.
    #[must_use]
    pub fn other(error: impl Into<BoxError>) -> Self {
        error.into().downcast().map_or_else(|error| Self::Other { error }, |ours| *ours)
    }

    /// The report of the tick, if this error comes from one that ran.
    #[must_use]
    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::TickFailed { report } => Some(report),
            _ => None,
        }
    }

    /// The error inside [`Other`](Self::Other), if it is an `E`. For a failed save or load it looks
    /// at the cause, which may be a `std::io::Error`.
    #[must_use]
    pub fn downcast_ref<E: core::error::Error + 'static>(&self) -> Option<&E> {
        match self {
            Self::Other { error } => error.downcast_ref(),
            #[cfg(feature = "serde")]
            Self::Save { error } | Self::Load { error } | Self::Delta { error } => error.cause.downcast_ref(),
            _ => None,
        }
    }
}

impl From<BoxError> for Error {
    fn from(error: BoxError) -> Self {
        Self::other(error)
    }
}

impl core::error::Error for Error {
    // Each message already includes that of the error it wraps, so the chain skips that error.
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        match self {
            Self::Other { error } => error.source(),
            Self::HookFailed { error, .. } | Self::ObserverFailed { error, .. } => error.source(),
            #[cfg(feature = "serde")]
            Self::Save { error } | Self::Load { error } | Self::Delta { error } => error.cause.source(),
            _ => None,
        }
    }
}

/// A type's name with every module path left out: `a::Wrapper<b::C>` gives `Wrapper<C>`.
pub(crate) fn short_name(full: &str) -> String {
    let mut short = String::with_capacity(full.len());
    let mut word = 0;
    let mut rest = full;
    while let Some(letter) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("::") {
            short.truncate(word);
            rest = after;
            continue;
        }
        short.push(letter);
        if !(letter.is_alphanumeric() || "_#{}".contains(letter)) {
            word = short.len();
        }
        rest = &rest[letter.len_utf8()..];
    }
    short
}
