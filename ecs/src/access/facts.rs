//! Summaries of an [`Access`] that do not depend on which types it names.

use super::{Access, Join, SharedUse, Term, once_per_run};
use crate::types::Subject;

/// Which kinds of parameter a tree has, as bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facts(u32);

impl Facts {
    pub const NONE: Self = Self(0);
    /// It has query data or a filter outside any `Query`.
    pub const PER_ENTITY: Self = Self(1);
    /// One of those is not `Option`, `Has` or `Without`, so it says which entities are meant.
    pub const SELECTS: Self = Self(1 << 1);
    /// It writes a component outside any `Query`.
    pub const WRITES_OWN: Self = Self(1 << 2);
    /// It writes a component inside a `Query`, or the values of links.
    pub const WRITES_IN_QUERY: Self = Self(1 << 3);
    /// It writes a resource or sends events.
    pub const WRITES_SHARED: Self = Self(1 << 4);
    /// It has `Added`, `Changed` or `Relinked`, or borrows a tracked resource.
    pub const TRACKS: Self = Self(1 << 5);
    /// It names a sparse component.
    pub const SPARSE: Self = Self(1 << 6);
    /// It has `EventReader` or `Removed`.
    pub const READS_EVENTS: Self = Self(1 << 7);
    /// It has `NonSend` or `NonSendMut`.
    pub const NON_SEND: Self = Self(1 << 24);
    /// It has an [`Access::Copied`].
    pub const COPIES: Self = Self(1 << 28);
    /// That has a filter which compares with the system's last run.
    pub const COPIES_CHANGES: Self = Self(1 << 29);
    pub const LOCAL: Self = Self(1 << 8);
    pub const COMMANDS: Self = Self(1 << 9);
    pub const PAR_COMMANDS: Self = Self(1 << 10);
    pub const MANAGER: Self = Self(1 << 11);
    pub const MANAGER_MUT: Self = Self(1 << 12);
    /// It has a `Query` or an [`Access::Shared`].
    pub const QUERY_OR_SHARED: Self = Self(1 << 13);
    /// It has an [`Access::Trigger`].
    pub const TRIGGER: Self = Self(1 << 20);
    /// It has a join.
    pub const JOINS: Self = Self(1 << 14);
    /// It is `#[top_down]`.
    pub const TOP_DOWN: Self = Self(1 << 15);

    pub const WRITES_COMPONENTS: Self = Self::WRITES_OWN.or(Self::WRITES_IN_QUERY);
    /// It queues commands.
    pub const QUEUES: Self = Self::COMMANDS.or(Self::PAR_COMMANDS);
    /// It borrows the whole manager, mutably or not.
    pub const WHOLE_MANAGER: Self = Self::MANAGER.or(Self::MANAGER_MUT);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    const fn of_resource(subject: &Subject) -> Self {
        match subject {
            Subject { non_send: Some(_), .. } => const { Self::QUERY_OR_SHARED.or(Self::NON_SEND) },
            Subject { tracked: true, .. } => const { Self::QUERY_OR_SHARED.or(Self::TRACKS) },
            Subject { .. } => Self::QUERY_OR_SHARED,
        }
    }

    const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether any of `other` holds.
    #[inline]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// How the entities of a query are visited.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// Every row of each matching table.
    Tables,
    /// Every row of one sparse set.
    Set,
    /// Candidates, each tested on its own.
    Rows,
}

impl Access {
    // The `const` blocks are evaluated once, where a plain call would be for each user's term.
    pub(crate) const fn facts(&self) -> Facts {
        const REQUIRED: Facts = Facts::PER_ENTITY.or(Facts::SELECTS);
        match *self {
            Self::Entity => REQUIRED,
            Self::Term(term, subject) => {
                let facts = match term {
                    Term::Read | Term::With => REQUIRED,
                    Term::Write => const { REQUIRED.or(Facts::WRITES_OWN) },
                    Term::Added | Term::Changed => const { REQUIRED.or(Facts::TRACKS) },
                    Term::Without | Term::Has => Facts::PER_ENTITY,
                };
                if subject.sparse { facts.or(Facts::SPARSE) } else { facts }
            }
            Self::Join(join, _, inner) => {
                let facts = match join {
                    Join::Via | Join::Above | Join::Linked => REQUIRED,
                    Join::Relinked => const { REQUIRED.or(Facts::TRACKS) },
                    Join::Targets | Join::Sources | Join::Unlinked => Facts::PER_ENTITY,
                    Join::TopDown => Facts::TOP_DOWN,
                };
                Facts(facts.0 | Facts::JOINS.0 | inner.facts().0 & Facts::TRACKS.0)
            }
            Self::All(mut parts) | Self::Any(mut parts) | Self::Set(mut parts) => {
                let mut facts = Facts::NONE;
                while let [first, rest @ ..] = parts {
                    facts.0 |= first.facts().0;
                    parts = rest;
                }
                facts
            }
            Self::Optional(inner) => inner.facts().without(Facts::SELECTS),
            Self::Query(inner) => {
                let facts = inner.facts();
                let writes = if facts.has(Facts::WRITES_OWN) { Facts::WRITES_IN_QUERY } else { Facts::NONE };
                facts.without(const { REQUIRED.or(Facts::WRITES_OWN) }).or(writes).or(Facts::QUERY_OR_SHARED)
            }
            Self::Copied(inner) => {
                let facts = const { Facts::QUERY_OR_SHARED.or(Facts::COPIES) };
                let facts = Facts(facts.0 | inner.facts().0 & Facts::JOINS.0);
                if inner.facts().has(Facts::TRACKS) { facts.or(Facts::COPIES_CHANGES) } else { facts }
            }
            Self::Shared(share, subject) => match share {
                SharedUse::Res => Facts::of_resource(subject),
                SharedUse::ResMut => Facts::of_resource(subject).or(Facts::WRITES_SHARED),
                SharedUse::View | SharedUse::Links => Facts::QUERY_OR_SHARED,
                SharedUse::LinksMut => const { Facts::QUERY_OR_SHARED.or(Facts::WRITES_IN_QUERY) },
                SharedUse::EventWriter => const { Facts::QUERY_OR_SHARED.or(Facts::WRITES_SHARED) },
                SharedUse::EventReader | SharedUse::Removed => {
                    const { Facts::QUERY_OR_SHARED.or(Facts::READS_EVENTS) }
                }
            },
            Self::Trigger(..) => Facts::TRIGGER,
            Self::Local => Facts::LOCAL,
            Self::Commands => Facts::COMMANDS,
            Self::ParCommands => Facts::PAR_COMMANDS,
            Self::Manager => Facts::MANAGER,
            Self::ManagerMut => Facts::MANAGER_MUT,
        }
    }

    /// Whether it has an [`Access::Copied`], and a query that writes.
    pub(crate) const fn writes_beside_copy(&self) -> bool {
        let facts = self.facts();
        facts.has(Facts::COPIES) && facts.has(Facts::WRITES_IN_QUERY)
    }

    /// Whether one of the entity's own terms is about `Disabled`. If none is, no disabled entity matches.
    pub(crate) const fn names_disabled(&self) -> bool {
        match *self {
            Self::Term(_, subject) => subject.is_disabled(),
            Self::All(mut parts) | Self::Any(mut parts) => {
                while let [first, rest @ ..] = parts {
                    if first.names_disabled() {
                        return true;
                    }
                    parts = rest;
                }
                false
            }
            Self::Optional(inner) => inner.names_disabled(),
            Self::Entity | Self::Join(..) | once_per_run!() => false,
        }
    }

    /// Whether it is certain that each match has a value in a table column that it names. It
    /// only saves a test, so what it does not know counts as no.
    pub(crate) const fn requires_a_column(&self) -> bool {
        if let Self::Term(Term::Read | Term::Write | Term::With, subject) = *self {
            return !subject.sparse;
        }
        let Self::All(mut parts) = *self else { return false };
        while let [first, rest @ ..] = parts {
            if first.requires_a_column() {
                return true;
            }
            parts = rest;
        }
        false
    }

    pub(crate) const fn shape(&self) -> Shape {
        match self.count_terms(true) {
            (_, 0, 0) => Shape::Tables,
            (1, 1, 0) => Shape::Set,
            _ => Shape::Rows,
        }
    }

    /// Three counts of the entity's own terms: all of them; those whose sparse set holds every
    /// match; and the others that must be tested row by row.
    const fn count_terms(&self, required: bool) -> (usize, usize, usize) {
        match *self {
            Self::Term(term, subject) => match term {
                Term::Read | Term::Write | Term::With if required => (1, subject.sparse as usize, 0),
                Term::Read | Term::Write | Term::With | Term::Without | Term::Has => {
                    (1, 0, subject.sparse as usize)
                }
                Term::Added | Term::Changed => (1, 0, 1),
            },
            Self::All(mut parts) | Self::Any(mut parts) => {
                let mut sum = (0, 0, 0);
                while let [first, rest @ ..] = parts {
                    let part = first.count_terms(required && matches!(self, Self::All(_)));
                    sum = (sum.0 + part.0, sum.1 + part.1, sum.2 + part.2);
                    parts = rest;
                }
                sum
            }
            Self::Join(..) => (1, 0, 1),
            Self::Optional(inner) => inner.count_terms(false),
            Self::Entity | once_per_run!() => (0, 0, 0),
        }
    }
}
