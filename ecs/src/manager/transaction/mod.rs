//! Many changes to many entities as one pass through the pipeline: all of them, or none.
//!
//! The rules are checked on the state at the end, so two entities can swap `unique` values, and a
//! parent and its child can swap places. Every remove hook sees the state before, and every add hook
//! the state after.

mod check;

use alloc::vec::Vec;
use core::ops::Range;

pub use check::Refusal;

use super::{Cause, EntityManager, Scratch};
use crate::access::TriggerKind;
use crate::entity::Entity;
use crate::erased::Owned;
use crate::index::store::BucketId;
use crate::relation::store::AnyLinks;
use crate::support::ScopeGuard;
use crate::types::{ComponentInfo, PendingComponents};

type Info = &'static ComponentInfo;

/// What one entity loses and gains, as ranges of [`Transaction::leaving`] and [`Transaction::arriving`].
struct Edit {
    entity: Entity,
    is_new: bool,
    leaving: Range<usize>,
    arriving: Range<usize>,
}

#[derive(Clone, Copy)]
struct Arrival {
    info: Info,
    /// Its position in [`Transaction::values`].
    value: usize,
    /// `None` if it overwrites a mutable value, of which hooks hear as little as of a write through `&mut`.
    cause: Option<Cause>,
    bucket: Option<BucketId>,
}

struct LinkEdit {
    info: Info,
    ends: [Entity; 2],
    /// `None` to remove the link.
    value: Option<Owned>,
    /// `None` if only the value changes.
    cause: Option<Cause>,
}

/// The changes. They are listed, then [checked](Self::check), and then [run](Self::run), and the manager
/// does not change in between.
#[derive(Default)]
pub struct Transaction {
    /// The values for [`edit`](Self::edit).
    pub values: PendingComponents,
    /// The types that [`edit`](Self::edit) has given a default of. The caller can add those of earlier transactions.
    pub defaulted: Vec<Info>,
    edits: Vec<Edit>,
    leaving: Vec<Info>,
    arriving: Vec<Arrival>,
    unlinks: Vec<LinkEdit>,
    links: Vec<LinkEdit>,
    orders: Vec<(Info, Vec<[Entity; 2]>)>,
}

fn links_of(world: &mut EntityManager, info: Info) -> &mut dyn AnyLinks {
    &mut **world.state.links.get_mut(info.id()).expect("the relation is registered first")
}

impl Transaction {
    /// Gives `entity` the values that were pushed since the last edit, with what they require, and takes
    /// `leaving` from it. Of those, it keeps what a component that stays requires. A
    /// [defaulted](Self::defaulted) type leaves too if a value excludes it, since nobody asked for it.
    ///
    /// Each entity comes once. One that is not alive is spawned, and has the manager's next id.
    pub fn edit(&mut self, world: &mut EntityManager, entity: Entity, leaving: &[Info]) {
        let (first, first_leaving) = (self.arriving.len(), self.leaving.len());
        let is_new = !world.is_alive(entity);
        while self.arriving.len() < self.values.0.len() {
            let value = self.arriving.len();
            let info = *self.values.0.tag(value);
            world.state.register_component(info);
            let has = |info: Info| !is_new && world.state.storage.has(entity, info.id());
            for (required, push_default) in info.requires() {
                let mut own = first..self.values.0.len();
                if !has(required) && own.all(|other| *self.values.0.tag(other) != required) {
                    push_default(&mut self.values);
                    if !self.defaulted.contains(&required) {
                        self.defaulted.push(required);
                    }
                }
            }
            let cause =
                if has(info) { info.is_immutable().then_some(Cause::Replaced) } else { Some(Cause::Added) };
            self.arriving.push(Arrival { info, value, cause, bucket: None });
        }
        self.arriving[first..].sort_unstable_by(|a, b| a.info.order(b.info));

        let storage = &world.state.storage;
        let mut leaving =
            Vec::from_iter(leaving.iter().copied().filter(|info| storage.has(entity, info.id())));
        leaving.extend(self.excluded_defaults(world, entity, first));
        leaving.sort_unstable_by(|a, b| a.order(b));
        leaving.dedup();
        while let Some(kept) = leaving.iter().position(|info| {
            storage.store(info.id()).required_by.iter().any(|other| {
                storage.has(entity, other.id()) && !leaving.contains(other)
                    || self.arriving[first..].iter().any(|arrival| arrival.info == *other)
            })
        }) {
            leaving.remove(kept);
        }
        self.leaving.append(&mut leaving);

        let (leaving, arriving) = (first_leaving..self.leaving.len(), first..self.arriving.len());
        if is_new || !leaving.is_empty() || !arriving.is_empty() {
            self.edits.push(Edit { entity, is_new, leaving, arriving });
        }
    }

    /// The defaulted types of `entity` that an arrival from `first` on excludes, and those that require them.
    fn excluded_defaults(&self, world: &EntityManager, entity: Entity, first: usize) -> Vec<Info> {
        let storage = &world.state.storage;
        let gives_way = |info: &Info| self.defaulted.contains(info) && storage.has(entity, info.id());
        let excluded = self.arriving[first..].iter().flat_map(|new| &storage.store(new.info.id()).excluded);
        let (mut found, mut next) = (Vec::from_iter(excluded.copied().filter(gives_way)), 0);
        while let Some(info) = found.get(next) {
            for other in &storage.store(info.id()).required_by {
                if gives_way(other) && !found.contains(other) {
                    found.push(other);
                }
            }
            next += 1;
        }
        found
    }

    /// Removes a link, if it exists.
    pub fn unlink(&mut self, info: Info, ends: [Entity; 2]) {
        self.unlinks.push(LinkEdit { info, ends, value: None, cause: Some(Cause::Removed) });
    }

    /// Adds a link of a registered relation, or overwrites its value. Both ends are alive after the
    /// transaction. Each link comes once, and so does each source of a `single` relation.
    pub fn link(&mut self, info: Info, ends: [Entity; 2], value: Owned) {
        self.links.push(LinkEdit { info, ends, value: Some(value), cause: Some(Cause::Added) });
    }

    /// Puts those of these links that exist in the end into this order, oldest first.
    pub fn order_links(&mut self, info: Info, links: Vec<[Entity; 2]>) {
        self.orders.push((info, links));
    }

    /// Makes the changes that passed the check, and kills `scratch.to_kill`. It calls `moved`, which runs
    /// no user code, between the move and the add hooks.
    pub fn run(
        mut self,
        world: &mut EntityManager,
        scratch: &mut Scratch,
        moved: impl FnOnce(&mut EntityManager, &mut Scratch),
    ) {
        // A hook may promise ids to its commands, so ours are taken first. If one panics, they die.
        let new = Vec::from_iter(self.edits.iter().filter(|edit| edit.is_new).map(|edit| edit.entity));
        world.state.storage.commit_ids(new.len());
        let mut unspawned = ScopeGuard::new((&mut *world, new), |(world, new)| {
            new.iter().for_each(|&id| world.state.storage.release_id(id));
        });
        self.announce_losses(unspawned.value.0, scratch);
        unspawned.value.1.clear();
        drop(unspawned);

        self.move_all(world, scratch);
        moved(world, scratch);
        self.announce_gains(world, scratch);
    }

    fn announce_losses(&self, world: &mut EntityManager, scratch: &mut Scratch) {
        for link in &self.unlinks {
            if let Some(cause) = link.cause {
                world.notify_link(TriggerKind::Unrelate, link.info.id(), link.ends, cause, scratch);
            }
        }
        world.announce_kills(scratch);
        for edit in self.edits.iter().filter(|edit| !edit.is_new) {
            let removed = self.leaving[edit.leaving.clone()].iter().map(|&info| (info, Cause::Removed));
            let replaced = self.told_of(edit).filter(|&(_, cause)| cause == Cause::Replaced);
            let lost = removed.chain(replaced);
            world.notify_components(TriggerKind::Remove, edit.entity, lost.clone(), &mut scratch.reactions);
            for (info, cause) in lost {
                world.run_hook(&mut scratch.reactions.commands, edit.entity, info, false, cause);
            }
        }
    }

    /// The arrivals that hooks and observers hear of.
    fn told_of(&self, edit: &Edit) -> impl Iterator<Item = (Info, Cause)> + Clone {
        self.arriving[edit.arriving.clone()].iter().filter_map(|arrival| Some((arrival.info, arrival.cause?)))
    }

    fn move_all(&mut self, world: &mut EntityManager, scratch: &mut Scratch) {
        let now = world.state.clock;
        let exchange = |link: &mut LinkEdit, world: &mut EntityManager, scratch: &mut Scratch| {
            let old = links_of(world, link.info).exchange(link.ends, link.value.take(), now);
            old.into_iter().for_each(|old| scratch.displaced.push_owned(old, ()));
        };
        self.unlinks.iter_mut().for_each(|link| exchange(link, world, scratch));
        world.kill_announced(scratch);
        for Edit { entity, is_new, leaving, arriving } in &self.edits {
            if *is_new {
                world.state.storage.create(Some(*entity));
            }
            let (leaving, arriving) = (&self.leaving[leaving.clone()], &self.arriving[arriving.clone()]);
            if !leaving.is_empty() {
                world.state.storage.remove(*entity, leaving.iter().copied(), &mut scratch.displaced);
                leaving.iter().for_each(|info| world.note_removal(*entity, info, &mut scratch.touched));
            }
            arriving.iter().for_each(|arrival| self.values.0.move_to(arrival.value, &mut scratch.pending.0));
            world.state.storage.add(*entity, &mut scratch.pending, &mut scratch.displaced, now);
            scratch.pending.0.clear();
            for arrival in arriving.iter().filter(|arrival| arrival.bucket.is_some()) {
                if let Some(index) = world.state.indexes.get_mut(arrival.info.id()) {
                    index.buckets().assign(*entity, arrival.bucket);
                }
            }
        }
        self.links.iter_mut().for_each(|link| exchange(link, world, scratch));
        for (info, links) in &self.orders {
            let (graph, mut previous) = (links_of(world, info).graph_mut(), None);
            for &[source, target] in links {
                let Some(edge) = graph.find(source, target) else { continue };
                if Some(graph.age(edge)) < previous {
                    graph.make_youngest(edge);
                }
                previous = Some(graph.age(edge));
            }
        }
    }

    fn announce_gains(&self, world: &mut EntityManager, scratch: &mut Scratch) {
        for edit in &self.edits {
            for (info, cause) in self.told_of(edit) {
                world.run_hook(&mut scratch.reactions.commands, edit.entity, info, true, cause);
            }
            world.notify_components(
                TriggerKind::Add,
                edit.entity,
                self.told_of(edit),
                &mut scratch.reactions,
            );
        }
        for link in &self.links {
            if let Some(cause) = link.cause {
                world.notify_link(TriggerKind::Relate, link.info.id(), link.ends, cause, scratch);
            }
        }
    }
}
