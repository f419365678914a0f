//! A restore for managers whose transient components hold handles to things outside.
//!
//! The hooks run and their commands apply *before* the restore, which then undoes whatever they did to the
//! state. So the manager ends exactly as the snapshot is, however often it was rewound.

use alloc::vec::Vec;

use super::snapshot::Snapshot;
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{EntityManager, Hook};

/// The entities that a [`rewind`](EntityManager::rewind) has taken away and brought back.
///
/// An id is in both lists if it named one entity before the rewind and names another now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewound {
    vanished: Vec<Entity>,
    revived: Vec<Entity>,
}

impl Rewound {
    /// The entities that were alive and that the snapshot does not have, in the order that they had.
    #[must_use]
    pub fn vanished(&self) -> &[Entity] {
        &self.vanished
    }

    /// The entities of the snapshot that were not alive, in iteration order. They have no transient components.
    #[must_use]
    pub fn revived(&self) -> &[Entity] {
        &self.revived
    }
}

/// Rewinding.
impl EntityManager {
    /// As [`restore`](Self::restore), but each transient component that it drops first gets its `OnRemove`
    /// observers and its `on_remove` hook, with [`Cause::Killed`](crate::Cause::Killed).
    ///
    /// They see the manager as it is before the restore, and their commands apply to that. Only what they
    /// do to transient things, or outside the manager, therefore lasts.
    ///
    /// # Errors
    /// Those of `restore`, before anything has changed. [`Error::HookFailed`], [`Error::HookLimit`] and
    /// [`Error::ObserverFailed`] come after the restore.
    ///
    /// # Panics
    /// If a hook or a `Clone` does. The manager is then not restored, and may have lost the transient components.
    pub fn rewind(&mut self, snapshot: &Snapshot) -> Result<Rewound> {
        self.check_restorable(snapshot)?;
        let past = snapshot.world();
        let vanished = self.state.storage.entities_not_in(&past.state.storage);
        let released = self.release_transients(past);
        let revived = past.state.storage.entities_not_in(&self.state.storage);
        self.restore(snapshot)?;
        released.map(|()| Rewound { vanished, revived })
    }

    /// Removes the transient components of the entities that `past` lacks, and those that their hooks add.
    fn release_transients(&mut self, past: &Self) -> Result<()> {
        let (mut outcome, mut budget) = (Ok(()), None);
        for round in 0.. {
            let mut orphans = self.orphaned_transients(&past.state.storage);
            let Some(&(_, info)) = orphans.first() else { break };
            let budget = budget.get_or_insert(Hook::MAX_COMMANDS + 17 * orphans.len());
            if round == Hook::MAX_DEPTH || orphans.len() > *budget {
                return outcome
                    .and(Err(Error::HookLimit { component: info.name().into(), by_observer: false }));
            }
            *budget -= orphans.len();
            // The sort is stable, so the components of an entity stay in name order.
            orphans.sort_by_key(|&(entity, _)| entity);
            outcome = outcome.and(self.remove_as_killed(&orphans));
        }
        outcome
    }
}
