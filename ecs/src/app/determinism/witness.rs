//! Compares two runs of a step, system by system.
//!
//! The first run leaves a digest after each system, and a snapshot wherever that has changed. The second is
//! compared with them as it goes. So a difference is explained even if a third run would not show it.

use alloc::string::String;
use alloc::vec::Vec;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::reflect::Ran;
use crate::{Difference, Digest, EntityManager, Result, Snapshot};

/// What is blamed for a change that came before the first system, or after the last.
const BETWEEN: &str = "(between systems)";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    First,
    Second,
}

/// A system, or the commands that it queued.
#[derive(PartialEq)]
struct Actor {
    system: String,
    by_commands: bool,
}

impl Actor {
    fn between() -> Self {
        Self { system: BETWEEN.into(), by_commands: false }
    }
}

/// Where two runs part.
pub struct Finding {
    pub system: String,
    pub types: Vec<String>,
    pub differences: Vec<Difference>,
}

#[derive(Default)]
pub struct Witness(Mutex<Record>);

#[derive(Default)]
struct Record {
    /// Each state of the first run, from its start on.
    digests: Vec<Digest>,
    /// Those states in full, and spare ones after them.
    snapshots: Vec<Snapshot>,
    /// What acted in the first run, each with the number of the state that it left.
    actors: Vec<(Actor, usize)>,
    /// How many of those the second run has passed.
    passed: usize,
    /// Why the runs differ, if they do at this point.
    finding: Option<Finding>,
    /// Whether that may be the work of later commands, whose ids are taken before the first one applies.
    is_provisional: bool,
}

impl Witness {
    fn lock(&self) -> MutexGuard<'_, Record> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin(&self, world: &EntityManager) -> Result<()> {
        let record = &mut *self.lock();
        *record = Record { snapshots: core::mem::take(&mut record.snapshots), ..Record::default() };
        record.keep(world)
    }

    /// Takes the manager back to where the first run began.
    pub fn rewind(&self, world: &mut EntityManager) -> Result<()> {
        // Hooks run meanwhile, but no tracer is set, so nothing locks it again.
        let record = &mut *self.lock();
        world.rewind(&record.snapshots[0])?;
        // A value that shares memory with its clone is not rolled back. Whoever wrote it first is to blame.
        let types = world.digest()?.differing(&record.digests[0]);
        let wrote = |state: usize| {
            record.digests[state].differing(&record.digests[0]).iter().any(|name| types.contains(name))
        };
        if !types.is_empty() {
            let writer = record.actors.iter().find(|actor| wrote(actor.1));
            let system = writer.map_or(BETWEEN, |actor| &actor.0.system).into();
            record.finding =
                Some(Finding { system, types, differences: record.snapshots[0].world().diff(world)? });
        }
        Ok(())
    }

    /// A state that cannot be copied or hashed is passed over. If that lasts, [`end`](Self::end) says so.
    pub fn after(&self, pass: Pass, ran: Ran<'_>, world: &EntityManager) {
        let actor = Actor {
            system: ran.queued_by().unwrap_or(ran.name()).into(),
            by_commands: ran.queued_by().is_some(),
        };
        _ = self.lock().see(pass, actor, world);
    }

    /// After the second run, returns why it has ended differently.
    pub fn end(&self, pass: Pass, world: &EntityManager) -> Result<Option<Finding>> {
        let record = &mut *self.lock();
        record.see(pass, Actor::between(), world)?;
        Ok(record.finding.take())
    }
}

impl Record {
    /// Adds a state of the first run, unless it equals the last.
    fn keep(&mut self, world: &EntityManager) -> Result<()> {
        let digest = world.digest()?;
        if self.digests.last() != Some(&digest) {
            let number = self.digests.len();
            self.snapshots.resize_with(self.snapshots.len().max(number + 1), Snapshot::default);
            world.snapshot_into(&mut self.snapshots[number])?;
            self.digests.push(digest);
        }
        Ok(())
    }

    fn see(&mut self, pass: Pass, actor: Actor, world: &EntityManager) -> Result<()> {
        if pass == Pass::Second {
            return self.compare(actor, world);
        }
        self.keep(world)?;
        self.actors.push((actor, self.digests.len() - 1));
        Ok(())
    }

    /// The number of the state that the first run was in, at the point that the second has reached.
    fn expected(&self) -> usize {
        self.actors[..self.passed].last().map_or(0, |actor| actor.1)
    }

    fn compare(&mut self, actor: Actor, world: &EntityManager) -> Result<()> {
        // A condition may decide differently, so either run may have an actor that the other lacks.
        let mut left_out = None;
        if let Some(skipped) = self.actors[self.passed..].iter().position(|other| other.0 == actor) {
            let before = self.expected();
            left_out = (self.passed..self.passed + skipped)
                .find(|&at| self.actors[at].1 != before)
                .map(|at| (at, before));
            self.passed += skipped + 1;
        }
        let expected = self.expected();
        let types = world.digest()?.differing(&self.digests[expected]);
        if types.is_empty() {
            self.finding = None;
        } else if let Some((at, before)) = left_out.filter(|_| self.finding.is_none()) {
            let (Actor { system, .. }, after) = &self.actors[at];
            let differences = self.snapshots[*after].world().diff(self.snapshots[before].world())?;
            let types = self.digests[*after].differing(&self.digests[before]);
            (self.finding, self.is_provisional) =
                (Some(Finding { system: system.clone(), types, differences }), false);
        } else {
            let only_ids = types == [Digest::ENTITIES];
            if self.finding.is_none() || self.is_provisional && actor.by_commands && !only_ids {
                let differences = self.snapshots[expected].world().diff(world)?;
                self.finding = Some(Finding { system: actor.system, types, differences });
                self.is_provisional = actor.by_commands && only_ids;
            }
            self.is_provisional &= actor.by_commands;
        }
        Ok(())
    }
}
