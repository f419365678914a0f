//! What parameters touch, described as constants, and the analysis of those descriptions.
//!
//! The analysis is `const`, and runs twice: in the compiler, where types are told apart by a
//! hash, and once at run time on their real ids. Soundness rests only on the second.
//!
//! A `match` that decides whether things conflict lists every variant, so that a new term or
//! parameter does not compile until each rule has said what it means. The lints below see only
//! matches on one enum: keep to this in matches on tuples too, and do not decide with `matches!`.
//!
//! The compiler interprets this code for every system in every `cargo check`, where a call costs far
//! more than a `match`.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod check;
mod conflicts;
mod facts;
mod failed;
mod formula;
mod fusion;
mod joins;
mod kinds;
mod narrowing;
mod observers;
mod solve;
#[cfg(test)]
mod tests;
mod tiles;
mod uses;

pub use check::{Role, Site, blame};
pub(crate) use facts::{Facts, Shape};
pub(crate) use fusion::MemberUses;
pub use joins::Join;
pub use observers::TriggerKind;
pub(crate) use uses::{Mode, Target};

use crate::types::{ComponentInfo, Subject};

/// How a query term uses its component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    /// `&T`.
    Read,
    /// `&mut T` or `Mut<T>`.
    Write,
    /// `With<T>`.
    With,
    /// `Without<T>`.
    Without,
    /// `Has<T>`.
    Has,
    /// `Added<T>`.
    Added,
    /// `Changed<T>`.
    Changed,
}

impl Term {
    /// Whether only entities with the component pass.
    pub(crate) const fn is_required(self) -> bool {
        match self {
            Self::Read | Self::Write | Self::With | Self::Added | Self::Changed => true,
            Self::Without | Self::Has => false,
        }
    }

    /// Whether it reads the component's change ticks.
    pub(crate) const fn is_tracking(self) -> bool {
        match self {
            Self::Added | Self::Changed => true,
            Self::Read | Self::Write | Self::With | Self::Without | Self::Has => false,
        }
    }
}

/// How a once-per-run parameter uses its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedUse {
    /// `Res<R>`.
    Res,
    /// `ResMut<R>`.
    ResMut,
    /// `EventReader<E>`.
    EventReader,
    /// `EventWriter<E>`.
    EventWriter,
    /// `Removed<T>`.
    Removed,
    /// `Lookup<T>`, whose data changes only between systems.
    View,
    /// `Relations<R>`, or a join that yields the values of links.
    Links,
    /// `RelationsMut<R>`.
    LinksMut,
}

/// What a parameter touches: a tree with the shape of its type.
#[derive(Clone, Copy)]
pub enum Access {
    /// The entity's id.
    Entity,
    /// One component of the entity.
    Term(Term, &'static Subject),
    /// The entity's links of one relation, and what the entities at their other ends must match.
    Join(Join, &'static Subject, &'static Access),
    /// A tuple or struct.
    All(&'static [&'static Access]),
    /// `Or`.
    Any(&'static [&'static Access]),
    /// `Option`.
    Optional(&'static Access),
    /// A query over other entities.
    Query(&'static Access),
    /// A read-only query whose results are copied before the system's function is first called.
    Copied(&'static Access),
    /// Queries that are borrowed one at a time.
    Set(&'static [&'static Access]),
    /// Something that belongs to no entity.
    Shared(SharedUse, &'static Subject),
    /// What an observer reacts to.
    Trigger(TriggerKind, fn() -> &'static ComponentInfo),
    /// `Local`.
    Local,
    /// `Commands`.
    Commands,
    /// `ParCommands`.
    ParCommands,
    /// `&EntityManager`.
    Manager,
    /// `&mut EntityManager`.
    ManagerMut,
}

impl Access {
    /// No access.
    pub const NONE: &'static Self = &Self::All(&[]);
}

/// The pattern for the parameters that have no [`Subject`] and hold no other parameter.
macro_rules! names_no_type {
    () => {
        Access::Trigger(..)
            | Access::Local
            | Access::Commands
            | Access::ParCommands
            | Access::Manager
            | Access::ManagerMut
    };
}

/// The pattern for the parts of a description that belong to no entity, and so are in no query.
macro_rules! once_per_run {
    () => {
        Access::Query(_)
            | Access::Copied(_)
            | Access::Set(_)
            | Access::Shared(..)
            | $crate::access::names_no_type!()
    };
}
pub(crate) use {names_no_type, once_per_run};
