//! Whether a system could tell a copy of a component from the component.
//!
//! Only its address gives a copy away. The body could compare that with the address of the same value reached in
//! another way, or keep it for later.

use super::{Access, Facts, Term, names_no_type};

impl Access {
    /// Whether it writes its entity's components, and nothing else. Other systems have places to keep an address
    /// in, and their loops seldom vectorise, so they get no tiles.
    pub(crate) const fn suits_tiles(&self) -> bool {
        const UNSUITED: Facts = Facts::WRITES_IN_QUERY
            .or(Facts::WRITES_SHARED)
            .or(Facts::LOCAL)
            .or(Facts::QUEUES)
            .or(Facts::READS_EVENTS)
            .or(Facts::WHOLE_MANAGER)
            .or(Facts::NON_SEND)
            .or(Facts::COPIES);
        let facts = self.facts();
        facts.has(Facts::WRITES_OWN) && !facts.has(UNSUITED)
    }

    /// Whether it reads one of its entity's components in a second way too: through a query, a join or another
    /// term. The analysis allows no second way to a value that is written.
    pub(crate) const fn reads_own_twice(&self) -> bool {
        self.has_own_read_repeated_in(self)
    }

    const fn has_own_read_repeated_in(&self, whole: &Self) -> bool {
        match *self {
            Self::Term(term, subject) => matches!(term, Term::Read) && whole.count_reads(subject.key) > 1,
            Self::All(mut parts) | Self::Any(mut parts) => {
                while let [first, rest @ ..] = parts {
                    if first.has_own_read_repeated_in(whole) {
                        return true;
                    }
                    parts = rest;
                }
                false
            }
            Self::Optional(inner) => inner.has_own_read_repeated_in(whole),
            Self::Entity | Self::Join(..) | super::once_per_run!() => false,
        }
    }

    /// How many terms, on whichever entity, read a component with that key. One type always has one key.
    const fn count_reads(&self, key: u64) -> usize {
        match *self {
            Self::Term(term, subject) => (matches!(term, Term::Read) && subject.key == key) as usize,
            Self::All(mut parts) | Self::Any(mut parts) | Self::Set(mut parts) => {
                let mut count = 0;
                while let [first, rest @ ..] = parts {
                    count += first.count_reads(key);
                    parts = rest;
                }
                count
            }
            Self::Optional(inner) | Self::Query(inner) | Self::Copied(inner) | Self::Join(_, _, inner) => {
                inner.count_reads(key)
            }
            Self::Entity | Self::Shared(..) | names_no_type!() => 0,
        }
    }
}
