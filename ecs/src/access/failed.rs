//! A part of a description as the term that an entity fails.

use core::fmt;

use super::{Access, Join, Term, names_no_type, once_per_run};
use crate::error::{FailedTerm, MismatchKind};

impl Access {
    /// The first term, or `Or`, that an entity fails. `passes` tests the entity against one term or join.
    pub(crate) fn first_failed(
        &'static self,
        passes: &dyn Fn(&'static Self) -> bool,
    ) -> Option<&'static Self> {
        match *self {
            Self::Term(..) | Self::Join(..) => (!passes(self)).then_some(self),
            Self::All(parts) => parts.iter().find_map(|part| part.first_failed(passes)),
            Self::Any(parts) => parts.iter().all(|part| part.first_failed(passes).is_some()).then_some(self),
            Self::Entity | Self::Optional(_) | once_per_run!() => None,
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
            | Self::Join(..)
            | Self::Any(_)
            | Self::Shared(..)
            | names_no_type!() => {}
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
            Self::Join(join, ..) => match join {
                Join::Via | Join::Above | Join::Targets | Join::Sources | Join::Linked | Join::TopDown => {
                    MismatchKind::NoTarget
                }
                Join::Unlinked => MismatchKind::HasTarget,
                Join::Relinked => MismatchKind::NotRelinked,
            },
            Self::All(_) | Self::Any(_) | Self::Entity | Self::Optional(_) | once_per_run!() => {
                MismatchKind::NoAlternative
            }
        }
    }

    fn component(&self) -> Option<&'static str> {
        if let Self::Term(_, subject) | Self::Join(_, subject, _) = self { Some(subject.name) } else { None }
    }
}

/// A term or filter as code. Anything else is `_`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Term(Term::Read, subject) => write!(f, "&{}", subject.name),
            Self::Term(Term::Write, subject) => write!(f, "&mut {}", subject.name),
            Self::Term(filter, subject) => write!(f, "{filter:?}<{}>", subject.name),
            Self::Join(join, relation, Self::All([])) => write!(f, "{join:?}<{}>", relation.name),
            Self::Join(join, relation, inner) => write!(f, "{join:?}<{}, {inner}>", relation.name),
            Self::Entity => f.write_str("Entity"),
            Self::Optional(inner) => write!(f, "Option<{inner}>"),
            Self::Any(parts) => write!(f, "Or<{}>", Self::All(parts)),
            Self::All(parts) => {
                f.write_str("(")?;
                for (position, part) in parts.iter().enumerate() {
                    write!(f, "{}{part}", if position == 0 { "" } else { ", " })?;
                }
                f.write_str(")")
            }
            once_per_run!() => f.write_str("_"),
        }
    }
}
