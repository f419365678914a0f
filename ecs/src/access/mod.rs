//! What parameters touch, described as constants, and the analysis of those descriptions.
//!
//! The analysis is `const`, and runs twice: in the compiler, where types are told apart by a
//! hash, and once at run time on their real ids. Soundness rests only on the second.

mod check;
mod formula;
mod kinds;
mod solve;
mod types;

pub use check::{Role, Site, blame};

use crate::types::Subject;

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
        !matches!(self, Self::Without | Self::Has)
    }

    pub(crate) const fn is_tracking(self) -> bool {
        matches!(self, Self::Added | Self::Changed)
    }
}

/// How a once-per-run parameter uses its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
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
    /// `Lookup<T>` or `Relations<R>`, whose data changes only between systems.
    View,
}

impl Share {
    pub(crate) const fn writes(self) -> bool {
        matches!(self, Self::ResMut | Self::EventWriter)
    }
}

/// What a parameter touches: a tree with the shape of its type.
#[derive(Clone, Copy)]
pub enum Access {
    /// The entity's id.
    Entity,
    /// One component of the entity.
    Term(Term, &'static Subject),
    /// A tuple or struct.
    All(&'static [&'static Access]),
    /// `Or`.
    Any(&'static [&'static Access]),
    /// `Option`.
    Optional(&'static Access),
    /// A query over other entities.
    Query(&'static Access),
    /// Queries that are lent one at a time.
    Set(&'static [&'static Access]),
    /// Something that belongs to no entity.
    Shared(Share, &'static Subject),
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

/// A set of facts about a tree, as bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facts(u16);

impl Facts {
    pub const NONE: Self = Self(0);
    /// It has query data or a filter outside any `Query`.
    pub const PER_ENTITY: Self = Self(1);
    /// One of those is not `Option`, `Has` or `Without`.
    pub const POSITIVE: Self = Self(1 << 1);
    pub const WRITES_OWN: Self = Self(1 << 2);
    pub const WRITES_IN_QUERY: Self = Self(1 << 3);
    /// It writes a resource or sends events.
    pub const WRITES_SHARED: Self = Self(1 << 4);
    /// It has `Added` or `Changed`.
    pub const TRACKS: Self = Self(1 << 5);
    pub const SPARSE: Self = Self(1 << 6);
    /// It has `EventReader` or `Removed`.
    pub const DRAINS: Self = Self(1 << 7);
    pub const LOCAL: Self = Self(1 << 8);
    pub const COMMANDS: Self = Self(1 << 9);
    pub const PAR_COMMANDS: Self = Self(1 << 10);
    pub const MANAGER: Self = Self(1 << 11);
    pub const MANAGER_MUT: Self = Self(1 << 12);
    /// It has a `Query`, or something that belongs to no entity.
    pub const OTHER: Self = Self(1 << 13);

    pub const WRITES_COMPONENTS: Self = Self::WRITES_OWN.or(Self::WRITES_IN_QUERY);
    pub const QUEUES: Self = Self::COMMANDS.or(Self::PAR_COMMANDS);
    pub const WHOLE_MANAGER: Self = Self::MANAGER.or(Self::MANAGER_MUT);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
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
    /// No access.
    pub const NONE: &'static Self = &Self::All(&[]);

    pub(crate) const fn facts(&self) -> Facts {
        match *self {
            Self::Entity => Facts::PER_ENTITY.or(Facts::POSITIVE),
            Self::Term(term, subject) => Facts::PER_ENTITY
                .or(Facts::POSITIVE.when(term.is_required()))
                .or(Facts::WRITES_OWN.when(matches!(term, Term::Write)))
                .or(Facts::TRACKS.when(term.is_tracking()))
                .or(Facts::SPARSE.when(subject.sparse)),
            Self::All(mut parts) | Self::Any(mut parts) | Self::Set(mut parts) => {
                let mut facts = Facts::NONE;
                while let [first, rest @ ..] = parts {
                    facts.0 |= first.facts().0;
                    parts = rest;
                }
                facts
            }
            Self::Optional(inner) => inner.facts().without(Facts::POSITIVE),
            Self::Query(inner) => {
                let facts = inner.facts();
                facts
                    .without(Facts::PER_ENTITY.or(Facts::POSITIVE).or(Facts::WRITES_OWN))
                    .or(Facts::WRITES_IN_QUERY.when(facts.has(Facts::WRITES_OWN)))
                    .or(Facts::OTHER)
            }
            Self::Shared(share, _) => Facts::OTHER
                .or(Facts::WRITES_SHARED.when(share.writes()))
                .or(Facts::DRAINS.when(matches!(share, Share::EventReader | Share::Removed))),
            Self::Local => Facts::LOCAL,
            Self::Commands => Facts::COMMANDS,
            Self::ParCommands => Facts::PAR_COMMANDS,
            Self::Manager => Facts::MANAGER,
            Self::ManagerMut => Facts::MANAGER_MUT,
        }
    }

    pub(crate) const fn shape(&self) -> Shape {
        match self.count_terms(true) {
            (_, 0, 0) => Shape::Tables,
            (1, 1, 0) => Shape::Set,
            _ => Shape::Rows,
        }
    }

    /// Counts the entity's own terms: all, those that could lead as a sparse set, and the others
    /// that no table can decide.
    const fn count_terms(&self, required: bool) -> (usize, usize, usize) {
        match *self {
            Self::Term(term, subject) => {
                let leads = subject.sparse && required && term.is_required() && !term.is_tracking();
                (1, leads as usize, (!leads && (subject.sparse || term.is_tracking())) as usize)
            }
            Self::All(mut parts) | Self::Any(mut parts) => {
                let mut sum = (0, 0, 0);
                while let [first, rest @ ..] = parts {
                    let part = first.count_terms(required && matches!(self, Self::All(_)));
                    sum = (sum.0 + part.0, sum.1 + part.1, sum.2 + part.2);
                    parts = rest;
                }
                sum
            }
            Self::Optional(inner) => inner.count_terms(false),
            _ => (0, 0, 0),
        }
    }

    /// Calls `visit` on every leaf, those inside queries included.
    pub(crate) fn for_each_leaf(&self, visit: &mut dyn FnMut(&Access)) {
        match *self {
            Self::All(parts) | Self::Any(parts) | Self::Set(parts) => {
                parts.iter().for_each(|part| part.for_each_leaf(visit));
            }
            Self::Optional(inner) | Self::Query(inner) => inner.for_each_leaf(visit),
            _ => visit(self),
        }
    }
}
