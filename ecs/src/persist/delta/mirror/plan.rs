//! Works out what the manager needs to follow the replica, without changing the manager.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::ids::{IdChanges, Ids};
use super::replica::{AgedEnds, Place, Record, Replica, Undo, Value};
use super::values::Values;
use crate::entity::Entity;
use crate::erased::Owned;
use crate::error::Error;
use crate::manager::{EntityManager, Refusal, Scratch, Transaction};
use crate::persist::delta::Info;
use crate::persist::save::codec::{Saving, Typed};
use crate::persist::save::error::{BoxedSaveError, ErrorContext, SaveResult};
use crate::persist::save::register_relation;
use crate::types::Kind;

/// How much of the manager may differ from the replica as it was before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    None,
    /// Entities may have been killed.
    Entities,
    /// Any value or link is compared, and put right.
    Values,
    /// The manager was restored or loaded, so it may also have what older states had.
    History,
}

/// The changes, of which none is made yet. The entities to kill are in the scratch.
#[derive(Default)]
pub struct Plan {
    pub transaction: Transaction,
    pub resources: Vec<(Info, Option<Owned>)>,
    pub ids: IdChanges,
}

pub struct Planner<'a> {
    pub world: &'a mut EntityManager,
    pub replica: &'a Replica,
    pub ids: &'a Ids,
    /// What the replica held before this delta, and then, if the doubt reaches them, before earlier ones.
    pub undos: &'a [&'a Undo],
    pub doubt: Doubt,
    pub values: Values,
    pub plan: &'a mut Plan,
}

impl Planner<'_> {
    pub fn run(&mut self, scratch: &mut Scratch) -> SaveResult {
        let mut slots = Vec::from_iter(self.undos[0].entities.keys().copied());
        let revived = self.find_killed();
        slots.extend(revived.iter().map(|remote| remote.index()));
        slots.sort_unstable();
        slots.dedup();
        self.plan_kills_and_spawns(&slots, &revived, scratch);

        // The values that name an entity whose local id changes.
        let renamed = self.plan.ids.spawned.iter().map(|&(remote, _)| remote);
        let mut stale = Vec::from_iter(renamed.flat_map(|remote| self.ids.places_naming(remote)));
        stale.sort_unstable();
        if self.doubt >= Doubt::Values {
            slots.extend(self.replica.entities.values().map(|record| record.id.index()));
        }
        let components = stale.iter().filter(|place| place.info.kind() == Kind::Component);
        slots.extend(components.map(|place| place.ends[0].index()));
        slots.sort_unstable();
        slots.dedup();
        let removed = self.removed_components();
        self.plan.transaction.defaulted.clone_from(&self.ids.defaulted);
        for record in slots.iter().filter_map(|slot| self.replica.entities.get(*slot)) {
            self.plan_entity(record, &stale, &removed).for_entity(record.id)?;
        }
        self.plan.ids.defaulted.clone_from(&self.plan.transaction.defaulted);
        self.plan_others(&stale, &revived)?;

        let (ids, replica) = (self.ids, self.replica);
        let is_mirrored = |id| {
            let remote = ids.remotes.get(&id).filter(|&remote| self.values.spawned(*remote).is_none());
            remote.is_some_and(|&remote| replica.record(remote).is_some())
        };
        let checked = self.plan.transaction.check(self.world, scratch, is_mirrored);
        checked.map_err(|refusal| self.explain(refusal))
    }

    /// The remote ids whose local entities the game has killed, or a restore has taken, sorted.
    fn find_killed(&self) -> Vec<Entity> {
        if self.doubt == Doubt::None {
            return Vec::new();
        }
        let killed = self.ids.locals.iter().filter(|(_, local)| !local.is_in(self.world));
        let mut killed = Vec::from_iter(killed.map(|(&remote, _)| remote));
        killed.sort_unstable();
        killed
    }

    fn plan_kills_and_spawns(&mut self, slots: &[u32], killed: &[Entity], scratch: &mut Scratch) {
        let changes = &mut self.plan.ids;
        changes.lost.extend(killed);
        for slot in slots {
            let now = self.replica.entities.get(*slot).map(|record| record.id);
            let before = self.undos[0].entities.get(slot).map_or(now, |old| old.as_ref().map(|old| old.id));
            let kept = before.filter(|before| killed.binary_search(before).is_err());
            if let Some(gone) = kept.filter(|_| before != now) {
                changes.lost.push(gone);
                scratch.to_kill.push(self.ids.locals[&gone].id);
            }
            if let Some(remote) = now.filter(|_| kept != now) {
                changes
                    .spawned
                    .push((remote, self.world.state.storage.entities().peek(changes.spawned.len())));
            }
        }
        if self.doubt == Doubt::History {
            let back = self.ids.retired.iter().filter(|local| local.is_in(self.world));
            scratch.to_kill.extend(back.map(|local| local.id));
        }
        self.values.set_ids(changes.spawned.clone(), killed.to_vec(), self.doubt == Doubt::History);
    }

    /// The components that entities which are still there have lost. It forgets the ids in all that are lost.
    fn removed_components(&mut self) -> BTreeMap<Entity, Vec<Info>> {
        let mut removed = BTreeMap::<_, Vec<_>>::new();
        for old in self.undos.iter().flat_map(|undo| undo.entities.values().flatten()) {
            let record = self.replica.record(old.id);
            for &Value { info, .. } in &old.components {
                if record.is_none_or(|record| record.get(info).is_none()) {
                    self.ids.note_names(&mut self.plan.ids, Place { info, ends: [old.id; 2] }, Vec::new());
                    record.inspect(|_| removed.entry(old.id).or_default().push(info));
                }
            }
        }
        removed
    }

    fn local(&self, remote: Entity) -> Option<Entity> {
        self.values.local(self.ids, remote)
    }

    fn plan_entity(
        &mut self,
        record: &Record,
        stale: &[Place],
        removed: &BTreeMap<Entity, Vec<Info>>,
    ) -> SaveResult {
        let entity = self.local(record.id).expect("each entity has a local one, or is about to");
        let is_new = !self.world.is_alive(entity);
        let old = if is_new {
            None
        } else {
            self.undos[0].entities.get(&record.id.index()).map_or(Some(record), Option::as_ref)
        };
        for value in &record.components {
            let place = Place { info: value.info, ends: [record.id; 2] };
            let is_changed =
                old.and_then(|old| old.get(value.info)) != Some(value) || stale.binary_search(&place).is_ok();
            if !is_changed && self.doubt < Doubt::Values {
                continue;
            }
            let held =
                (!is_changed).then(|| self.world.state.storage.value(entity, value.info.id())).flatten();
            let queue = self.values.decode(self.ids, &mut self.plan.ids, place, value, held)?;
            if let (Some(queue), Some(Saving { typed: Typed::Component { give }, .. })) =
                (queue, Saving::of(value.info))
            {
                give(queue, &mut self.plan.transaction.values);
            }
        }
        self.plan.transaction.edit(self.world, entity, removed.get(&record.id).map_or(&[], Vec::as_slice));
        Ok(())
    }

    /// Plans links and resources.
    fn plan_others(&mut self, stale: &[Place], revived: &[Entity]) -> SaveResult {
        let mut places = Vec::from_iter(self.undos.iter().flat_map(|undo| undo.others.keys().copied()));
        places.extend(stale.iter().filter(|place| place.info.kind() != Kind::Component));
        let is_revived = |place: &Place| place.ends.iter().any(|end| revived.binary_search(end).is_ok());
        if self.doubt >= Doubt::Values || revived.iter().any(|&remote| self.replica.is_linked(remote)) {
            places.extend(
                self.replica.others.keys().filter(|place| self.doubt >= Doubt::Values || is_revived(place)),
            );
        }
        // Each type's links go from the oldest on, which is the order that new ones are to get.
        let mut places =
            Vec::from_iter(places.into_iter().map(|place| (place, self.replica.others.get(&place))));
        places.sort_unstable_by_key(|&(place, aged)| {
            (Place { ends: [Entity::DEAD; 2], ..place }, aged.map(|aged| aged.age), place.ends)
        });
        places.dedup_by_key(|&mut (place, _)| place);

        let mut oldest_moved = Vec::<(Info, u64)>::new();
        for (place @ Place { info, ends }, aged) in places {
            let local = self.local(ends[0]).zip(self.local(ends[1])).map(<[Entity; 2]>::from);
            if place.is_resource() && self.world.state.resources.get(info.id()).is_some_and(|slot| slot.lent)
            {
                return Err(Error::ResourceLent { resource: info.name() }.into());
            }
            let Some(aged) = aged else {
                self.ids.note_names(&mut self.plan.ids, place, Vec::new());
                local.inspect(|&local| self.plan.transaction.unlink(info, local));
                self.plan.resources.extend(place.is_resource().then_some((info, None)));
                continue;
            };
            register_relation(self.world, info);
            let held = match local {
                Some([source, target]) => self
                    .world
                    .state
                    .links
                    .get(info.id())
                    .and_then(|links| links.value(links.graph().find(source, target)?)),
                None => self
                    .world
                    .state
                    .resources
                    .get(info.id())
                    .and_then(|slot| Some(slot.value.as_ref()?.as_ref())),
            };
            let old = self.undos[0].others.get(&place).map_or(Some(aged), Option::as_ref);
            let is_changed = old.map(|old| &old.value) != Some(&aged.value)
                || stale.binary_search(&place).is_ok()
                || is_revived(&place);
            let is_doubted = self.doubt >= Doubt::Values;
            let is_moved =
                is_doubted || old.map(|old| old.age) != Some(aged.age) || is_changed && held.is_none();
            if is_moved && local.is_some() && oldest_moved.last().is_none_or(|last| last.0 != info) {
                oldest_moved.push((info, aged.age));
            }
            if is_changed || is_doubted {
                let queue = self.values.decode(
                    self.ids,
                    &mut self.plan.ids,
                    place,
                    &aged.value,
                    held.filter(|_| !is_changed),
                );
                match (queue.for_entity(local.map(|_| ends[0]))?.map(|queue| queue.take_owned()), local) {
                    (Some(value), Some(local)) => self.plan.transaction.link(info, local, value),
                    (Some(value), None) => self.plan.resources.push((info, Some(value))),
                    (None, _) => {}
                }
            }
        }
        oldest_moved.into_iter().for_each(|(info, age)| self.plan_order(info, age));
        Ok(())
    }

    /// Puts the links from `age` on into order, after the youngest of the older ones.
    fn plan_order(&mut self, info: Info, age: u64) {
        let Some((_, links)) = self.replica.by_age.iter().find(|relation| relation.0 == info) else { return };
        let first = (age, [Entity::first(0, 0); 2]);
        let local = |&(_, [source, target]): &AgedEnds| Some([self.local(source)?, self.local(target)?]);
        let graph = self.world.state.links.get(info.id()).map(|links| links.graph());
        let exists =
            |&[source, target]: &[Entity; 2]| graph.is_some_and(|graph| graph.find(source, target).is_some());
        let older = links.range(..first).rev().filter_map(local).find(exists);
        let order = older.into_iter().chain(links.range(first..).filter_map(local)).collect();
        self.plan.transaction.order_links(info, order);
    }

    /// Gives a broken rule the sender's ids.
    #[cold]
    fn explain(&self, Refusal(mut error, entity): Refusal) -> BoxedSaveError {
        let remote = |id: Entity| {
            let spawned = self.plan.ids.spawned.iter().find(|pair| pair.1 == id).map(|pair| pair.0);
            spawned.or_else(|| self.ids.remotes.get(&id).copied())
        };
        let mut component = None;
        match &mut error {
            Error::RelationCycle { source, target, .. } => {
                [source, target].into_iter().for_each(|id| *id = remote(*id).unwrap_or(*id))
            }
            Error::Excluded { entity: own, component: name, .. } => {
                (*own, component) = (entity.and_then(remote), Some(*name))
            }
            Error::NotUnique { component: name, .. } => component = Some(*name),
            _ => {}
        }
        let mut error = BoxedSaveError::from(error);
        (error.entity, error.component) = (entity.and_then(remote), component.map(Into::into));
        error
    }
}
