//! Putting what was read into a manager: a new one for a load, a live one for a merge.

use alloc::vec::Vec;

use super::Info;
use super::codec::{Saving, Typed};
use super::error::{ErrorContext, SaveResult, invalid};
use super::staging::{StagedColumn, StagedSave};
use super::validate::SavedIds;
use crate::entity::Entity;
use crate::erased::ValueQueue;
use crate::error::{Error, Result};
use crate::manager::{EntityManager, Scratch};
use crate::resource::store::Slot;
use crate::types::PendingComponents;

fn take_entity(
    run: &[usize],
    columns: &[StagedColumn],
    queues: &mut [ValueQueue],
    pending: &mut PendingComponents,
) {
    for &column in run {
        if let Typed::Component { give } = columns[column].typed {
            give(&mut queues[column], pending);
        }
    }
}

/// Gives a manager the store of a relation. Returns `None` if `info` is no relation.
pub fn register_relation(world: &mut EntityManager, info: Info) -> Option<()> {
    let Typed::Relation { append, .. } = Saving::of(info)?.typed else { return None };
    append(world, &[], &mut ValueQueue::new(&info.vtable));
    Some(())
}

fn is_in_saves(info: Info) -> bool {
    info.is_saved() && Saving::of(info).is_some_and(|saving| saving.codec.is_some())
}

impl StagedSave {
    /// Says which entity and component broke a rule.
    fn broken_rule<T>(&self, position: usize, mut error: Error) -> SaveResult<T> {
        let id = self.ids.get(position).copied().flatten();
        let result = match &mut error {
            Error::Excluded { entity, component, .. } => {
                *entity = id;
                let component = *component;
                Err(error).for_type(component)
            }
            &mut Error::NotUnique { component, .. } => Err(error).for_type(component),
            _ => Err(error.into()),
        };
        self.at_entity(position, result)
    }

    /// A new manager with these contents, which knows every type that `old` does.
    pub fn build(&mut self, saved_ids: &SavedIds, old: &EntityManager) -> SaveResult<EntityManager> {
        let mut world = EntityManager::with_tag(saved_ids.tag.unwrap_or(old.tag()));
        world.state.clock = old.state.clock;
        world.register_types_of(old);

        // An entity with no id gets the one that a spawn would give it.
        let (mut free, mut slots, tag) = (core::mem::take(&mut self.free), saved_ids.slots(), world.tag());
        let mut fresh = || {
            slots += 1;
            Entity::first(slots as u32 - 1, tag)
        };
        let ids: Vec<_> =
            self.ids.iter().map(|id| id.or_else(|| free.pop()).unwrap_or_else(&mut fresh)).collect();
        world.state.storage.set_allocator(slots, free)?;

        world.change(|world, scratch| Ok(self.spawn_as(&ids, world, scratch)))??;
        for (info, entities, offset) in &self.orders {
            if !world.state.storage.reorder_set(info.id(), entities, world.state.clock) {
                let message =
                    "its `order` does not list exactly the entities that have it; correct or remove it";
                return invalid(message).for_type(info.name()).at_offset(*offset);
            }
        }
        self.add_links(&mut world);
        for &column in &self.resources {
            let slot = world.state.resources.get_or_insert(self.columns[column].info, Slot::default);
            slot.value = Some(self.values[column].take_owned());
        }
        Ok(world)
    }

    fn spawn_as(&mut self, ids: &[Entity], world: &mut EntityManager, scratch: &mut Scratch) -> SaveResult {
        // All first, since registering one type can put a rule on another.
        let components = self.columns.iter().filter(|column| matches!(column.typed, Typed::Component { .. }));
        components.for_each(|column| world.state.register_component(column.info));
        let (mut start, mut sources) = (0, Vec::new());
        for run in &self.runs {
            let rows = start..start + run.len;
            start = rows.end;
            sources.clear();
            sources.extend(run.columns.iter().map(|&column| (self.columns[column].info, column)));
            if sources.iter().all(|(info, _)| world.state.storage.is_fast_column(info)) {
                world.state.storage.spawn_rows(&ids[rows], &sources, &mut self.values)?;
                continue;
            }
            for position in rows {
                take_entity(&run.columns, &self.columns, &mut self.values, &mut scratch.pending);
                world
                    .spawn_pending(&mut Some(ids[position]), scratch)
                    .or_else(|error| self.broken_rule(position, error))?;
            }
        }
        Ok(())
    }

    fn add_links(&mut self, world: &mut EntityManager) {
        for list in &self.links {
            if let Typed::Relation { append, .. } = self.columns[list.column].typed {
                append(world, &list.ends, &mut self.values[list.column]);
            }
        }
    }

    /// Adds the entities under the manager's next ids. The outer error is that of a hook.
    pub fn merge_into(&mut self, saved_ids: &SavedIds, world: &mut EntityManager) -> Result<SaveResult> {
        world.change(|world, scratch| {
            let mut rows = self.runs.iter().flat_map(|run| core::iter::repeat_n(&run.columns, run.len));
            let mut given = 0_usize;
            let placed = world.spawn_all_pending(scratch, &mut |pending| {
                given += 1;
                Ok(rows
                    .next()
                    .map(|run| take_entity(run, &self.columns, &mut self.values, pending))
                    .is_some())
            });
            let placed = match placed {
                Ok(placed) => placed,
                Err(error) => return Ok(self.broken_rule(given - 1, error)),
            };
            let mut links = core::mem::take(&mut self.links);
            for end in links.iter_mut().flat_map(|list| list.ends.as_flattened_mut()) {
                *end = placed[saved_ids.position(self, *end).expect("the links were checked")];
            }
            self.links = links;
            self.add_links(world);
            placed.iter().for_each(|&entity| world.run_spawn_hooks(entity, scratch));
            world.run_link_observers(&placed, scratch);
            Ok(Ok(()))
        })
    }
}

impl EntityManager {
    fn register_types_of(&mut self, other: &Self) {
        other.state.storage.components().iter().for_each(|info| self.state.register_component(info));
        other
            .state
            .resources
            .types()
            .iter()
            .for_each(|info| _ = self.state.resources.get_or_insert(info, Slot::default));
        other.state.links.types().iter().for_each(|info| _ = register_relation(self, info));
    }

    /// Takes the contents of a manager that [`StagedSave::build`] made, but keeps the resources
    /// that no save can hold.
    pub(super) fn adopt(&mut self, loaded: Self) {
        self.replace_state(loaded, |info| !is_in_saves(info));
    }

    /// Fails if a resource that saves hold is lent out.
    pub(super) fn check_saved_resources_present(&self) -> Result<()> {
        let lent = self.state.resources.iter().find(|(info, slot)| slot.lent && info.is_saved());
        lent.map_or(Ok(()), |(info, _)| Err(Error::ResourceLent { resource: info.name() }))
    }
}
