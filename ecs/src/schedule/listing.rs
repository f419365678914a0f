//! A schedule's systems as data, for tools.

use alloc::vec::Vec;
use core::fmt;

use super::Schedule;
use super::describe::{COMMANDS, MANAGER, Thing, Uses};
use super::order::state_keys;
use crate::access::{Access, Facts, Shape};
use crate::manager::{EntityManager, StateKey};
use crate::system::Step;

/// A query with more candidates that must be tested one by one is not counted exactly.
const MOST_TESTED: usize = 256;

/// A system or condition of a schedule.
#[derive(Clone, Copy)]
pub struct SystemRef<'s> {
    step: &'s Step,
    condition: Option<&'s Step>,
    key: StateKey,
}

/// How many entities match the per-entity parameters of a system, or one of its queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchCount {
    /// The name of the parameter that holds the query, or `None` for the per-entity parameters.
    pub query: Option<&'static str>,
    /// How many match, or at most.
    pub count: usize,
    /// It is `false` where each of many candidates would have had to be tested, as for `Changed` or a join.
    pub is_exact: bool,
}

/// Something that a system reads or writes. It prints as in a schedule's listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Accessed {
    /// A component, resource, event or relation. Types that share a name are listed once.
    #[non_exhaustive]
    Type {
        /// Its name.
        name: &'static str,
    },
    /// The queue of commands.
    Commands,
    /// The whole manager.
    Manager,
}

impl fmt::Display for Accessed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Type { name } => name,
            Self::Commands => COMMANDS,
            Self::Manager => MANAGER,
        })
    }
}

fn accessed(things: impl IntoIterator<Item = Thing>) -> Vec<Accessed> {
    let mut list = Vec::from_iter(things.into_iter().map(|thing| match thing {
        (name, Some(_)) => Accessed::Type { name },
        (COMMANDS, None) => Accessed::Commands,
        (_, None) => Accessed::Manager,
    }));
    list.dedup();
    list
}

impl<'s> SystemRef<'s> {
    /// Its name.
    #[must_use]
    pub fn name(&self) -> &'s str {
        &self.step.label.name
    }

    /// Whether it is a condition.
    #[must_use]
    pub fn is_condition(&self) -> bool {
        self.step.is_condition
    }

    /// The name of the condition that must pass for it to run.
    #[must_use]
    pub fn condition(&self) -> Option<&'s str> {
        self.condition.map(|condition| &*condition.label.name)
    }

    /// What it only reads.
    #[must_use]
    pub fn reads(&self) -> Vec<Accessed> {
        accessed(Uses::of(self.step).reads)
    }

    /// What it writes.
    #[must_use]
    pub fn writes(&self) -> Vec<Accessed> {
        accessed(Uses::of(self.step).writes)
    }

    /// How many entities of `world` it matches, in the order of [`Schedule::explain`].
    #[must_use]
    pub fn matches(&self, world: &EntityManager) -> Vec<MatchCount> {
        let (state, mut counts) = (&world.state, Vec::new());
        let last_run = state.systems.last_run(self.key);
        let mut count = |query, access: &'static Access| {
            let chunks = state.storage.matches(access).chunks(&state.storage);
            let (mut count, mut is_exact) = (chunks.rows(), !matches!(access.shape(), Shape::Rows));
            if !is_exact && count <= MOST_TESTED {
                let candidates = chunks.flat_map(|chunk| &chunk.table.entities()[chunk.start..][..chunk.len]);
                count =
                    candidates.filter(|&&entity| state.mismatch(entity, access, last_run).is_none()).count();
                is_exact = true;
            }
            counts.push(MatchCount { query, count, is_exact });
        };
        if self.step.facts.has(Facts::PER_ENTITY) {
            count(None, self.step.access());
        }
        for (name, parameter) in self.step.parameters() {
            parameter.for_each_query(&mut |query| count(Some(name), query));
        }
        counts
    }
}

impl fmt::Debug for SystemRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SystemRef").field(&self.name()).finish()
    }
}

impl Schedule {
    /// Its systems and conditions, in the order in which they run, which is that of its [`profile`](Self::profile).
    pub fn systems(&self) -> impl Iterator<Item = SystemRef<'_>> {
        let keys = state_keys(&self.steps, self.scope);
        self.listed_systems().map(move |index| {
            let step = &self.steps[index];
            SystemRef {
                step,
                condition: step.condition.map(|condition| &self.steps[condition]),
                key: keys[index],
            }
        })
    }
}
