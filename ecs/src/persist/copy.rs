//! Making one manager equal to another. A snapshot and a restore are this, in opposite directions.
//!
//! Everything is cloned on the side first, so a `Clone` that panics leaves the target as it was.
//! What was replaced is dropped last. An index or a relation whose version shows it to be equal stays.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::{swap, take};

use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::event::store::Queues;
use crate::index::store::{Index, NewIndex};
use crate::manager::{CommandQueue, EntityManager, Epoch, ManagerState, SystemStates};
use crate::relation::store::AllLinks;
use crate::resource::store::{Resources, Slot};
use crate::storage::{ChangeTick, Storage, Table};
use crate::support::SyncCell;
use crate::types::ComponentInfo;

type Info = &'static ComponentInfo;

/// Clones of every part of a manager's state but its storage, which is copied in place. Once they are
/// swapped in, it holds what they replaced.
struct ClonedParts {
    /// Those of the components that are not transient, where they differ.
    indexes: Vec<(Info, Box<dyn Index>)>,
    /// Where the target has equal links already, an empty stand-in.
    links: AllLinks,
    equal_links: Vec<Info>,
    resources: Resources,
    events: Queues,
    removals: Queues,
    systems: SystemStates,
    clock: ChangeTick,
    hook_commands: CommandQueue,
}

fn not_cloneable(info: Info) -> Error {
    Error::NotCloneable { name: info.name(), for_snapshot: true }
}

fn clone_queues(queues: &Queues) -> Result<Queues> {
    queues
        .try_map(|info, queue| queue.get().try_clone().map(SyncCell::new).ok_or_else(|| not_cloneable(info)))
}

impl ClonedParts {
    /// Every component of `source` is registered in `target`.
    fn new(source: &ManagerState, target: &ManagerState) -> Result<Self> {
        // Commands that wait in the source belong to a call that is under way there.
        let ManagerState {
            storage: _,
            indexes,
            links,
            resources,
            events,
            removals,
            systems,
            clock,
            hook_commands: _,
        } = source;
        let indexed = target.indexes.types().iter().filter(|info| !info.is_transient());
        let indexes = indexed.filter_map(|&info| {
            let NewIndex(new) = info.new_index.get()?;
            let [from, own] = [indexes, &target.indexes].map(|all| all.get(info.id()));
            let is_equal = from.map(|index| index.version()) == own.map(|index| index.version());
            (!is_equal || !info.is_freeze()).then(|| (info, from.map_or_else(new, |index| index.clone_box())))
        });
        let mut equal_links = Vec::new();
        let links = links.try_map(|info, links| {
            let own = target.links.get(info.id()).map(|own| own.graph().version.get());
            if own == Some(links.graph().version.get()) && info.is_freeze() {
                equal_links.push(info);
                return Ok(links.empty());
            }
            links.try_clone().ok_or_else(|| not_cloneable(info))
        })?;
        Ok(Self {
            links,
            equal_links,
            resources: resources.try_map(|info, slot| {
                let value = slot.value.as_ref().filter(|_| !info.is_transient());
                let value =
                    value.map(|value| value.try_clone().ok_or_else(|| not_cloneable(info))).transpose();
                value.map(|value| Slot { value, lent: false, changed: slot.changed.clone() })
            })?,
            events: clone_queues(events)?,
            removals: clone_queues(removals)?,
            systems: systems.copy(),
            indexes: indexes.collect(),
            clock: *clock,
            hook_commands: CommandQueue::default(),
        })
    }

    fn swap_into(&mut self, target: &mut ManagerState) {
        let ManagerState {
            storage: _,
            indexes,
            links,
            resources,
            events,
            removals,
            systems,
            clock,
            hook_commands,
        } = target;
        for (info, index) in &mut self.indexes {
            indexes.get_mut(info.id()).into_iter().for_each(|own| swap(own, index));
        }
        for info in &self.equal_links {
            if let Some((own, stand_in)) = links.get_mut(info.id()).zip(self.links.get_mut(info.id())) {
                own.graph_mut().drop_caches();
                swap(own, stand_in);
            }
        }
        swap(links, &mut self.links);
        resources.for_each_mut(|info, slot| {
            let copy = self.resources.get_or_insert(info, Slot::default);
            if info.is_transient() {
                *copy = take(slot);
            }
        });
        swap(resources, &mut self.resources);
        swap(events, &mut self.events);
        swap(removals, &mut self.removals);
        self.systems.inherit(systems);
        swap(systems, &mut self.systems);
        // The clock never runs back, so that what is written from now on is new to every system.
        *clock = self.clock.max(*clock);
        swap(hook_commands, &mut self.hook_commands);
    }
}

impl EntityManager {
    pub(super) fn copy_from(&mut self, Self { state: source, .. }: &Self) -> Result<()> {
        source.storage.assert_own_copy();
        self.change(|world, scratch| {
            world.state.resources.check_none_lent()?;
            source.resources.check_none_lent()?;
            source.storage.check_cloneable()?;
            source.storage.components().iter().for_each(|info| world.state.register_component(info));
            let mut parts = ClonedParts::new(source, &world.state)?;
            let mut columns = world.state.storage.prepare_copy(&source.storage)?;

            for (entity, info) in world.orphaned_transients(&source.storage) {
                world.unindex(entity, info, &mut scratch.touched);
                world.state.storage.remove(entity, core::iter::once(info), &mut scratch.displaced);
            }
            world.state.storage.commit_copy(&mut columns);
            parts.swap_into(&mut world.state);
            world.epoch = Epoch::new();

            world.state.storage.finish_copy(columns);
            Ok(())
        })
    }

    /// The transient components of the entities that `source` does not have, by type in name order.
    pub(super) fn orphaned_transients(&self, source: &Storage) -> Vec<(Entity, Info)> {
        let storage = &self.state.storage;
        let transient = storage.sparse_components().iter().filter(|info| info.is_transient());
        let held = transient.flat_map(|&info| {
            storage.tables_with(info.id()).flat_map(Table::entities).map(move |&entity| (entity, info))
        });
        held.filter(|&(entity, _)| !storage.entities().shares(entity, source.entities())).collect()
    }
}
