//! A part of a description as the term that an entity fails.

use core::fmt;

use super::{Access, Term};
use crate::error::{FailedTerm, MismatchKind};
use crate::types::Subject;

/// The pattern for what is not a filter or a component's term, and so is never reported.
macro_rules! never_fails {
    () => {
        Access::Entity
            | Access::Optional(_)
            | Access::Query(_)
            | Access::Copied(_)
            | Access::Set(_)
            | Access::Shared(..)
            | Access::Trigger(..)
            | Access::Local
            | Access::Commands
            | Access::ParCommands
            | Access::Manager
            | Access::ManagerMut
    };
}

impl Access {
    /// The first term, or `Or`, that an entity fails. `passes` tests the entity against one term.
    pub(crate) fn first_failed(
        &'static self,
        passes: &dyn Fn(Term, &Subject) -> bool,
    ) -> Option<&'static Self> {
        match *self {
            Self::Term(term, subject) => (!passes(term, subject)).then_some(self),
            Self::All(parts) => parts.iter().find_map(|part| part.first_failed(passes)),
            Self::Any(parts) => parts.iter().all(|part| part.first_failed(passes).is_some()).then_some(self),
            never_fails!() => None,
        }
    }

    /// Calls `visit` with the data and filter of each query among these parameters.
    pub(crate) fn for_each_query(&self, visit: &mut dyn FnMut(&'static Self)) {
        match *self {
            Self::Query(inner) | Self::Copied(inner) => visit(inner),
            Self::All(parts) | Self::Set(parts) => parts.iter().for_each(|part| part.for_each_query(visit)),
            Self::Optional(inner) => inner.for_each_query(visit),
            Self::Entity
            | Self::Term(..)
            | Self::Any(_)
            | Self::Shared(..)
            | Self::Trigger(..)
            | Self::Local
            | Self::Commands
            | Self::ParCommands
            | Self::Manager
            | Self::ManagerMut => {}
        }
    }
}

impl FailedTerm for Access {
    fn kind(&self) -> MismatchKind {
        match *self {
            Self::Term(term, _) => match term {
                Term::Read | Term::Write | Term::With | Term::Has => MismatchKind::Missing,
                Term::Without => MismatchKind::Excluded,
                Term::Added => MismatchKind::NotAdded,
                Term::Changed => MismatchKind::NotChanged,
            },
            Self::All(_) | Self::Any(_) | never_fails!() => MismatchKind::NoAlternative,
        }
    }

    fn component(&self) -> Option<&'static str> {
        if let Self::Term(_, subject) = self { Some(subject.name) } else { None }
    }
}

/// A term or filter as code. Anything else is `_`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Term(Term::Read, subject) => write!(f, "&{}", subject.name),
            Self::Term(Term::Write, subject) => write!(f, "&mut {}", subject.name),
            Self::Term(filter, subject) => write!(f, "{filter:?}<{}>", subject.name),
            Self::Any(parts) => write!(f, "Or<{}>", Self::All(parts)),
            Self::All(parts) => {
                f.write_str("(")?;
                for (position, part) in parts.iter().enumerate() {
                    write!(f, "{}{part}", if position == 0 { "" } else { ", " })?;
                }
                f.write_str(")")
            }
            never_fails!() => f.write_str("_"),
        }
    }
}
