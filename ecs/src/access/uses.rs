//! What a system reads and writes, on whichever entity. Waves and the descriptions of a schedule
//! are both built from this.

use super::{Access, SharedUse, Term, names_no_type};
use crate::types::Subject;

/// Something that two systems can both use.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// A component, resource, event or relation.
    Type(&'static Subject),
    /// The tick's queue of commands.
    Commands,
    /// The whole manager.
    Manager,
}

/// How a [`Target`] is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    /// Reads an index, which entities are linked, or a log of removals. Only `&mut EntityManager` changes those, so this
    /// does not conflict with a system that writes values of the type.
    ReadStructure,
}

impl Access {
    /// Calls `visit` for each leaf that reads or writes something, those inside queries included.
    pub(crate) fn for_each_use(&self, visit: &mut dyn FnMut(Target, Mode)) {
        match *self {
            Self::All(parts) | Self::Any(parts) | Self::Set(parts) => {
                parts.iter().for_each(|part| part.for_each_use(visit));
            }
            Self::Optional(inner) | Self::Query(inner) | Self::Copied(inner) => inner.for_each_use(visit),
            Self::Term(term, subject) => match term {
                Term::Read | Term::Added | Term::Changed => visit(Target::Type(subject), Mode::Read),
                Term::Write => visit(Target::Type(subject), Mode::Write),
                // Only `&mut EntityManager` changes which components an entity has.
                Term::With | Term::Without | Term::Has => {}
            },
            Self::Join(join, relation, inner) => {
                visit(
                    Target::Type(relation),
                    if join.yields_links() { Mode::Read } else { Mode::ReadStructure },
                );
                inner.for_each_use(visit);
            }
            Self::Shared(share, subject) => {
                let mode = match share {
                    SharedUse::Res | SharedUse::EventReader | SharedUse::Links => Mode::Read,
                    SharedUse::ResMut | SharedUse::EventWriter | SharedUse::LinksMut => Mode::Write,
                    SharedUse::Removed | SharedUse::View => Mode::ReadStructure,
                };
                visit(Target::Type(subject), mode);
            }
            Self::Commands | Self::ParCommands => visit(Target::Commands, Mode::Write),
            Self::Manager => visit(Target::Manager, Mode::Read),
            Self::ManagerMut => visit(Target::Manager, Mode::Write),
            Self::Entity | Self::Trigger(..) | Self::Local => {}
        }
    }

    /// Whether a query term or join in it names this type.
    #[cfg(feature = "serde")]
    pub(crate) fn names(&self, id: crate::types::TypeIndex) -> bool {
        match *self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.names(id)),
            Self::Optional(inner) => inner.names(id),
            Self::Term(_, subject) => subject.index() == id,
            Self::Join(_, relation, inner) => relation.index() == id || inner.names(id),
            Self::Entity | super::once_per_run!() => false,
        }
    }

    /// Calls `visit` for each resource without which the system cannot run.
    pub(crate) fn for_each_required_resource(&self, visit: &mut dyn FnMut(&'static Subject)) {
        match *self {
            Self::All(parts) => parts.iter().for_each(|part| part.for_each_required_resource(visit)),
            Self::Shared(share, subject) => match share {
                SharedUse::Res | SharedUse::ResMut => visit(subject),
                SharedUse::EventReader
                | SharedUse::EventWriter
                | SharedUse::Removed
                | SharedUse::View
                | SharedUse::Links
                | SharedUse::LinksMut => {}
            },
            Self::Entity
            | Self::Term(..)
            | Self::Join(..)
            | Self::Any(_)
            | Self::Optional(_)
            | Self::Query(_)
            | Self::Copied(_)
            | Self::Set(_)
            | names_no_type!() => {}
        }
    }
}
