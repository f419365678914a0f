//! Which systems of a schedule an entity matches, and why not the others.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;

use super::Schedule;
use super::order::state_keys;
use crate::access::Facts;
use crate::entity::Entity;
use crate::error::{Mismatch, Result};
use crate::manager::EntityManager;

/// Whether an entity matches the per-entity parameters of a system, or one of its queries.
#[derive(Clone, Debug)]
pub struct Verdict {
    system: Cow<'static, str>,
    query: Option<&'static str>,
    /// Which query of that parameter, from 1, if it holds several.
    number: Option<usize>,
    mismatch: Option<Mismatch>,
}

impl Verdict {
    /// The name of the system or condition.
    #[must_use]
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The name of the parameter that holds the query, or `None` for the per-entity parameters.
    #[must_use]
    pub fn query(&self) -> Option<&str> {
        self.query
    }

    /// The term that the entity fails, or `None` if it matches.
    #[must_use]
    pub fn mismatch(&self) -> Option<Mismatch> {
        self.mismatch
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.system)?;
        match (self.query, self.number) {
            (Some(query), Some(number)) => write!(f, ", query {number} of `{query}`")?,
            (Some(query), None) => write!(f, ", query `{query}`")?,
            (None, _) => {}
        }
        match self.mismatch {
            Some(mismatch) => write!(f, ": {mismatch}"),
            None => f.write_str(": it matches"),
        }
    }
}

/// What [`Schedule::explain`] found. `Display` prints one line for each verdict.
#[derive(Clone, Debug)]
pub struct Explanation(Vec<Verdict>);

impl Explanation {
    /// In the order of the schedule. A system has one for its per-entity parameters, if it has any, and
    /// then one for each query. One with neither is left out.
    #[must_use]
    pub fn verdicts(&self) -> &[Verdict] {
        &self.0
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|verdict| writeln!(f, "{verdict}"))
    }
}

impl Schedule {
    /// For each system, whether `entity` matches it now, and else the term that it fails.
    ///
    /// `Added` and `Changed` are judged against that system's last run in `world`. Nothing runs, so a
    /// system that matches may still be held back by its condition or by a missing resource.
    ///
    /// # Errors
    /// [`NoSuchEntity`](crate::Error::NoSuchEntity) or [`WrongManager`](crate::Error::WrongManager).
    pub fn explain(&self, world: &EntityManager, entity: Entity) -> Result<Explanation> {
        let storage = &world.state.storage;
        storage.entities().locate(entity).ok_or_else(|| storage.entities().not_found(entity))?;
        let (keys, mut verdicts) = (state_keys(&self.steps, self.scope), Vec::new());
        for index in self.listed_systems() {
            let (step, last_run) = (&self.steps[index], world.state.systems.last_run(keys[index]));
            let mut judge = |query, number, access| {
                let mismatch = world.state.mismatch(entity, access, last_run);
                verdicts.push(Verdict { system: step.label.name.clone(), query, number, mismatch });
            };
            if step.facts.has(Facts::PER_ENTITY) {
                judge(None, None, step.access());
            }
            for (name, parameter) in step.parameters() {
                let mut queries = Vec::new();
                parameter.for_each_query(&mut |query| queries.push(query));
                for (&query, number) in queries.iter().zip(1..) {
                    judge(Some(name), (queries.len() > 1).then_some(number), query);
                }
            }
        }
        Ok(Explanation(verdicts))
    }
}
