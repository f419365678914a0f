//! Which local id stands for each of the sender's, and which values name it.
//!
//! An id that values name, and whose entity the mirror does not have, has a dead local id of its own. Those
//! values are written again if the entity arrives.

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::replica::Place;
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::persist::delta::Info;
use crate::storage::Branch;

/// How many killed entities are remembered, in case a restore brings them back.
const MAX_RETIRED: usize = 1 << 16;

/// An entity that the mirror has spawned. After a restore or a load, another one may have its id.
#[derive(Clone, Copy)]
pub struct Local {
    pub id: Entity,
    branch: Branch,
}

impl Local {
    #[inline]
    pub fn is_in(self, world: &EntityManager) -> bool {
        world.is_alive(self.id) && world.state.storage.entities().branch_of(self.id) == self.branch
    }
}

/// A remote id that values name.
#[derive(Clone)]
struct Named {
    /// The id that they have for it.
    local: Entity,
    places: BTreeSet<Place>,
}

#[derive(Clone, Default)]
pub struct Ids {
    /// By remote id.
    pub locals: HashMap<Entity, Local>,
    /// By local id.
    pub remotes: HashMap<Entity, Entity>,
    pub retired: VecDeque<Local>,
    /// The types that the mirror has given defaults of, since a sent component requires them.
    pub defaulted: Vec<Info>,
    named: HashMap<Entity, Named>,
    /// The remote ids in each value that has any.
    names: BTreeMap<Place, Vec<Entity>>,
    /// How many dead ids were made up.
    made_up: u32,
}

/// What one delta changes in [`Ids`], once it is known to apply.
#[derive(Default)]
pub struct IdChanges {
    /// The remote ids whose local entities are killed, or are dead already.
    pub lost: Vec<Entity>,
    /// Remote ids, each with the id of the entity that is spawned for it.
    pub spawned: Vec<(Entity, Entity)>,
    /// The local id of each remote one that a written value names.
    pub named: HashMap<Entity, Entity>,
    /// The remote ids in each value that is written or removed.
    pub names: Vec<(Place, Vec<Entity>)>,
    /// All of [`Ids::defaulted`], from now on.
    pub defaulted: Vec<Info>,
    made_up: u32,
}

impl Ids {
    pub fn places_naming(&self, remote: Entity) -> impl Iterator<Item = Place> {
        self.named.get(&remote).into_iter().flat_map(|named| named.places.iter().copied())
    }

    /// Notes which remote ids the value at `place` holds from now on.
    #[inline]
    pub fn note_names(&self, changes: &mut IdChanges, place: Place, names: Vec<Entity>) {
        if !names.is_empty() || self.names.contains_key(&place) {
            changes.names.push((place, names));
        }
    }

    /// The dead id for a remote one that has no entity here. That of a killed entity serves, unless a
    /// restore has made it free to be handed out again.
    pub fn dead_id(&self, changes: &mut IdChanges, remote: Entity, is_restored: bool) -> Entity {
        let known = self.named.get(&remote).map(|named| named.local);
        known.filter(|id| !is_restored || id.index() == Entity::DEAD.index()).unwrap_or_else(|| {
            changes.made_up += 1;
            // The low numbers are left to merges.
            Entity::distinct_dead((1 << 31) + self.made_up.wrapping_add(changes.made_up) as usize % (1 << 30))
        })
    }

    /// Makes the changes. The spawned entities are alive in `world`.
    pub fn commit(&mut self, changes: IdChanges, world: &EntityManager) {
        for local in changes.lost.iter().filter_map(|remote| self.locals.remove(remote)) {
            self.remotes.remove(&local.id);
            self.retired.push_back(local);
        }
        self.retired.drain(..self.retired.len().saturating_sub(MAX_RETIRED));
        self.locals.reserve(changes.spawned.len());
        self.remotes.reserve(changes.spawned.len());
        for (remote, id) in changes.spawned {
            self.locals.insert(remote, Local { id, branch: world.state.storage.entities().branch_of(id) });
            self.remotes.insert(id, remote);
        }
        for (place, names) in changes.names {
            for remote in self.names.remove(&place).into_iter().flatten() {
                let named = self.named.get_mut(&remote).expect("both maps list each use");
                named.places.remove(&place);
                if named.places.is_empty() {
                    self.named.remove(&remote);
                }
            }
            for remote in &names {
                let local = changes.named[remote];
                let named =
                    self.named.entry(*remote).or_insert_with(|| Named { local, places: BTreeSet::new() });
                named.local = local;
                named.places.insert(place);
            }
            if !names.is_empty() {
                self.names.insert(place, names);
            }
        }
        self.defaulted = changes.defaulted;
        self.made_up = self.made_up.wrapping_add(changes.made_up);
    }
}
