//! Keeps another manager's entities in this one.
//!
//! `replica` holds what the sender had, and `advance` takes it through a delta. `plan` lists what that
//! changes in the manager, with `values` and `ids` to translate it. A transaction then makes all of those
//! changes or none, and the replica goes back if it makes none.

mod advance;
mod ids;
mod plan;
mod replica;
mod slots;
mod values;

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt;
use core::mem::take;

use ids::Ids;
use plan::{Doubt, Plan, Planner};
use replica::{Replica, Undo};
use values::Values;

use super::wire::{EMPTY, Header, StateId};
use super::{Delta, delta_error};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{EntityManager, Epoch};
use crate::storage::{Table, Version};
use crate::support::ScopeGuard;

/// A state that the mirror was in, and how to get there from the next.
#[derive(Clone)]
struct Past {
    state: StateId,
    undo: Undo,
    cost: usize,
}

/// Keeps another manager's entities in this one, beside its own, by applying that manager's [`Delta`]s.
/// It needs the `serde` feature.
///
/// The entities get ids of their own here, and the ids in their values and links are remapped. Deltas may be
/// lost, repeated or late. Use one mirror for each sender, and always with the same manager.
///
/// ```
/// use ecs::Mirror;
/// use ecs::prelude::*;
///
/// let (mut server, mut client, mut mirror) = (EntityManager::new(), EntityManager::new(), Mirror::new());
/// let orc = server.spawn(Name::new("orc"))?;
/// let first = server.delta_since(&Snapshot::default())?;
/// let base = server.snapshot()?;
/// mirror.apply(&mut client, &first)?;
/// assert_eq!(mirror.latest(), Some(first.number()));
///
/// server.kill_entity(orc)?;
/// mirror.apply(&mut client, &server.delta_since(&base)?)?;
/// assert!(!mirror.apply(&mut client, &first)?, "it is late");
/// assert!(client.is_empty());
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "Replica", alias = "Replication")]
pub struct Mirror {
    max_bytes: usize,
    max_history: usize,
    latest: Option<u64>,
    state: StateId,
    replica: Replica,
    /// The oldest first.
    history: VecDeque<Past>,
    ids: Ids,
    /// The manager's epoch and the versions of its rows, as the last delta left them.
    seen: Option<(Epoch, Vec<Version>)>,
}

impl Default for Mirror {
    fn default() -> Self {
        Self::new()
    }
}

/// How the replica is to change.
#[derive(Clone, Copy)]
enum Step<'a> {
    Apply(&'a Delta),
    Stay,
    Clear,
}

fn row_versions(world: &EntityManager) -> impl Iterator<Item = Version> {
    world.state.storage.ordered_tables().map(Table::rows_version)
}

impl Mirror {
    /// The default of [`max_bytes`](Self::max_bytes): 256 MiB.
    pub const MAX_BYTES: usize = 1 << 28;
    /// The default of [`max_history`](Self::max_history).
    pub const MAX_HISTORY: usize = 128;

    /// A mirror that has nothing yet.
    #[must_use]
    pub fn new() -> Self {
        let (latest, replica, history, ids, seen) = Default::default();
        Self {
            max_bytes: Self::MAX_BYTES,
            max_history: Self::MAX_HISTORY,
            latest,
            state: EMPTY,
            replica,
            history,
            ids,
            seen,
        }
    }

    /// Refuses a delta with which the mirrored entities would take more than about this much memory. The
    /// history may take as much again, and beyond that loses its oldest states. What a value allocates, as
    /// a `Vec` does, counts only by its encoded size.
    #[must_use]
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Remembers this many states before the current one. It should cover the deltas that arrive while an
    /// acknowledgement travels to the sender.
    #[must_use]
    pub fn max_history(self, max_history: usize) -> Self {
        Self { max_history, ..self }
    }

    /// Makes the mirrored entities what the sender's were when it made `delta`. Returns `false`, having done
    /// nothing, if the delta is late or repeated.
    ///
    /// It writes what the sender has changed, and spawns again any entity that the game has killed. Other
    /// changes of the game's stay, unless the delta's base is empty: see [`repair`](Self::repair).
    ///
    /// Remove hooks and observers fire before anything changes, and add ones once all is in place. A new
    /// value of a mutable component is a write: it is marked as changed, and fires neither.
    ///
    /// # Errors
    /// [`Error::UnknownBase`], [`Error::Frozen`], or [`Error::Delta`] for an unknown type, a value that does
    /// not fit, a broken rule or a limit. Those change nothing. After the error of a hook or an observer, the
    /// delta is applied.
    pub fn apply(&mut self, world: &mut EntityManager, delta: &Delta) -> Result<bool> {
        if Some(delta.number()) <= self.latest {
            return Ok(false);
        }
        self.update(world, Step::Apply(delta)).map(|()| true)
    }

    /// Takes back what the game has done to the mirrored entities, components, links and resources. What it has
    /// added to them stays. It compares every value, and writes those that differ.
    ///
    /// [`apply`](Self::apply) does this too if the delta's base is empty, or if the manager was restored.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn repair(&mut self, world: &mut EntityManager) -> Result<()> {
        self.update(world, Step::Stay)
    }

    /// Kills the mirrored entities, removes the mirrored resources, and starts afresh, as for a new sender.
    ///
    /// # Errors
    /// As for [`apply`](Self::apply).
    pub fn clear(&mut self, world: &mut EntityManager) -> Result<()> {
        self.update(world, Step::Clear)
    }

    /// The [number](Delta::number) of the latest delta that was applied: what to acknowledge to the sender.
    #[doc(alias = "ack", alias = "acknowledged")]
    #[must_use]
    pub fn latest(&self) -> Option<u64> {
        self.latest
    }

    /// The entity here that stands for one of the sender's. If the game has killed it, it is dead until the
    /// next delta.
    #[must_use]
    pub fn local(&self, remote: Entity) -> Option<Entity> {
        self.ids.locals.get(&remote).map(|local| local.id)
    }

    /// The sender's id for a mirrored entity.
    #[must_use]
    pub fn remote(&self, local: Entity) -> Option<Entity> {
        self.ids.remotes.get(&local).copied()
    }

    /// The remote and the local id of each mirrored entity, by remote id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> + Clone + use<> {
        let mut pairs = Vec::from_iter(self.ids.locals.iter().map(|(&remote, local)| (remote, local.id)));
        pairs.sort_unstable();
        pairs.into_iter()
    }

    /// The number of mirrored entities.
    #[must_use]
    pub fn len(&self) -> usize {
        self.ids.locals.len()
    }

    /// Whether no entity is mirrored.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.ids.locals.is_empty()
    }

    fn doubt(&self, world: &EntityManager, step: Step<'_>) -> Doubt {
        match (&self.seen, step) {
            (Some((epoch, _)), _) if *epoch != world.epoch => Doubt::History,
            (Some((_, rows)), Step::Apply(delta)) if delta.header.base != EMPTY => {
                if row_versions(world).eq(rows.iter().copied()) { Doubt::None } else { Doubt::Entities }
            }
            _ => Doubt::Values,
        }
    }

    fn step_replica(&mut self, world: &EntityManager, step: Step<'_>, undo: &mut Undo) -> Result<()> {
        let delta = match step {
            Step::Apply(delta) => delta,
            Step::Stay => return Ok(()),
            Step::Clear => {
                self.replica.clear(undo);
                return Ok(());
            }
        };
        if delta.header.base == EMPTY {
            self.replica.clear(undo);
        } else if delta.header.base != self.state {
            let position = self.history.iter().rposition(|past| past.state == delta.header.base);
            let since = self.history.range(position.ok_or(Error::UnknownBase)?..);
            since.rev().for_each(|past| self.replica.go_back(&past.undo, undo));
        }
        advance::advance(world, &mut self.replica, &delta.body, undo, self.max_bytes).map_err(delta_error)
    }

    fn update(&mut self, world: &mut EntityManager, step: Step<'_>) -> Result<()> {
        let mut plan = Plan::default();
        let updated = world.change(|world, scratch| {
            let doubt = self.doubt(world, step);
            // After an error or a panic, the undo is still here, and takes the replica back.
            let mut attempt = ScopeGuard::new((self, Undo::default()), |(mirror, undo)| {
                mirror.replica.go_back(undo, &mut Undo::default());
            });
            let (mirror, undo) = &mut attempt.value;
            mirror.step_replica(world, step, undo)?;
            mirror.replica.prune(undo);

            let older = mirror.history.iter().map(|past| &past.undo).filter(|_| doubt == Doubt::History);
            let undos = &Vec::from_iter([&*undo].into_iter().chain(older));
            let (replica, ids) = (&mirror.replica, &mirror.ids);
            Values::with(|values| {
                Planner { world, replica, ids, undos, doubt, values, plan: &mut plan }.run(scratch)
            })
            .map_err(delta_error)?;

            take(&mut plan.transaction).run(world, scratch, |world, scratch| {
                for (info, value) in plan.resources.drain(..) {
                    let slot = world.state.resources.get_or_insert(info, Default::default);
                    slot.changed.set(world.state.clock);
                    let old = core::mem::replace(&mut slot.value, value);
                    old.into_iter().for_each(|old| scratch.displaced.push_owned(old, ()));
                }
                mirror.ids.commit(take(&mut plan.ids), world);
                mirror.seen = Some((world.epoch, row_versions(world).collect()));
                mirror.record(step, take(undo));
            });
            Ok(())
        });
        // Rust leaks a function's return value if one of its locals panics in `Drop`.
        drop(plan);
        updated
    }

    /// Notes that the replica has made a step, which `undo` takes back.
    fn record(&mut self, step: Step<'_>, undo: Undo) {
        let Header { number, state, .. } = match step {
            Step::Apply(delta) => delta.header,
            Step::Stay => return,
            Step::Clear => {
                return *self = Self::new().max_bytes(self.max_bytes).max_history(self.max_history);
            }
        };
        self.latest = Some(number);
        // A sender that stands still uses up no history.
        if state != self.state || !undo.is_empty() {
            self.history.push_back(Past { state: self.state, cost: undo.cost(), undo });
            self.state = state;
        }
        let mut cost = self.history.iter().map(|past| past.cost).sum::<usize>();
        while self.history.len() > self.max_history || cost > self.max_bytes {
            cost -= self.history.pop_front().map_or(cost, |past| past.cost);
        }
    }
}

impl fmt::Debug for Mirror {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mirror")
            .field("entities", &self.len())
            .field("latest", &self.latest)
            .field("history", &self.history.len())
            .finish_non_exhaustive()
    }
}
