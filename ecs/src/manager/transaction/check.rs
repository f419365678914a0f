//! All of a transaction that can fail: the rules of components and relations, and room.

use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::{Edit, Info, LinkEdit, Transaction};
use crate::entity::Entity;
use crate::error::Error;
use crate::manager::{Cause, EntityManager, Scratch};
use crate::relation::store::{Direction, Graph, edge_in_loop};
use crate::storage::BatchRoom;
use crate::types::TypeIndex;

/// Why a transaction cannot run, and for which entity if that is known.
pub struct Refusal(pub Error, pub Option<Entity>);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error, None)
    }
}

fn graph_of(world: &EntityManager, info: Info) -> Option<&Graph> {
    world.state.links.get(info.id()).map(|links| links.graph())
}

fn exists(world: &EntityManager, link: &LinkEdit) -> bool {
    graph_of(world, link.info).is_some_and(|graph| graph.find(link.ends[0], link.ends[1]).is_some())
}

/// The entities and links that will be gone.
struct Losses {
    entities: HashSet<Entity>,
    /// With the position of each among the transaction's unlinks.
    links: HashMap<(TypeIndex, [Entity; 2]), usize>,
}

impl Transaction {
    /// Checks the changes, and makes room for them. It extends `scratch.to_kill`, which are alive and
    /// distinct, by their dependants that are not `spared`. No entity that is edited or linked may die.
    pub fn check(
        &mut self,
        world: &mut EntityManager,
        scratch: &mut Scratch,
        spared: impl Fn(Entity) -> bool,
    ) -> Result<(), Refusal> {
        if !scratch.to_kill.is_empty() {
            world.add_dependants(scratch, spared);
        }
        let losses = self.settle_links(world, scratch.to_kill.iter().copied().collect());
        self.edits.iter().try_for_each(|edit| self.check_exclusions(world, edit))?;
        self.find_buckets(world, scratch, &losses)?;
        let mut acyclic = Vec::from_iter(self.links.iter().map(|link| link.info));
        acyclic.retain(|info| info.subject.link_rules.acyclic);
        acyclic.sort_by(|a, b| a.order(b));
        acyclic.dedup();
        acyclic.into_iter().try_for_each(|info| self.check_cycles(world, info, &losses))?;

        let (storage, mut room) = (&mut world.state.storage, BatchRoom::default());
        storage.reserve_ids(self.edits.iter().filter(|edit| edit.is_new).count())?;
        for edit in &self.edits {
            let arriving = self.arriving[edit.arriving.clone()].iter().map(|arrival| arrival.info);
            storage.reserve_edit_in_batch(
                &mut room,
                edit.entity,
                &self.leaving[edit.leaving.clone()],
                arriving,
            )?;
        }
        Ok(())
    }

    /// Finds out what each change of a link amounts to. A kill sees to the links of the `dying`.
    fn settle_links(&mut self, world: &EntityManager, dying: HashSet<Entity>) -> Losses {
        let mut links = HashMap::new();
        self.unlinks.retain(|link| {
            let position = links.len();
            exists(world, link)
                && !link.ends.iter().any(|end| dying.contains(end))
                && links.try_insert((link.info.id(), link.ends), position).is_ok()
        });
        for link in &mut self.links {
            let (info, source) = (link.info, link.ends[0]);
            let graph = graph_of(world, info).filter(|graph| graph.rules.single);
            if exists(world, link) {
                link.cause = None;
            } else if let Some(old) = graph.and_then(|graph| graph.target(source))
                && !dying.contains(&old)
            {
                let position = *links.entry((info.id(), [source, old])).or_insert_with(|| {
                    self.unlinks.push(LinkEdit { info, ends: [source, old], value: None, cause: None });
                    self.unlinks.len() - 1
                });
                (link.cause, self.unlinks[position].cause) = (Some(Cause::Replaced), Some(Cause::Replaced));
            }
        }
        Losses { entities: dying, links }
    }

    fn check_exclusions(&self, world: &EntityManager, edit: &Edit) -> Result<(), Refusal> {
        let (storage, arriving) = (&world.state.storage, &self.arriving[edit.arriving.clone()]);
        let present = |&&other: &&Info| {
            storage.has(edit.entity, other.id()) && !self.leaving[edit.leaving.clone()].contains(&other)
                || arriving.iter().any(|arrival| arrival.info == other)
        };
        for arrival in arriving {
            if let Some(other) = storage.store(arrival.info.id()).excluded.iter().find(present) {
                let error =
                    Error::Excluded { entity: None, component: arrival.info.name(), other: other.name() };
                return Err(Refusal(error, Some(edit.entity)));
            }
        }
        Ok(())
    }

    /// Finds the place of each indexed value. A `unique` one may be that of an entity which gives it up.
    fn find_buckets(
        &mut self,
        world: &mut EntityManager,
        scratch: &mut Scratch,
        losses: &Losses,
    ) -> Result<(), Refusal> {
        let (mut given_up, mut claimed) = (HashSet::new(), HashSet::new());
        for edit in self.edits.iter().filter(|edit| !edit.is_new) {
            let replaced = self.arriving[edit.arriving.clone()].iter().map(|arrival| &arrival.info);
            let unique = self.leaving[edit.leaving.clone()].iter().chain(replaced).filter(|info| info.unique);
            given_up.extend(unique.map(|info| (info.id(), edit.entity)));
        }
        for edit in &self.edits {
            for arrival in &mut self.arriving[edit.arriving.clone()] {
                let (info, id) = (arrival.info, arrival.info.id());
                let Some(index) = world.state.indexes.get_mut(id) else { continue };
                scratch.touched.note(id);
                let bucket = index.bucket(self.values.0.get(arrival.value).expect("none is moved yet"));
                arrival.bucket = Some(bucket);
                if !info.unique {
                    continue;
                }
                let keeps =
                    |&owner: &Entity| !losses.entities.contains(&owner) && !given_up.contains(&(id, owner));
                let owner = index.buckets().entities(bucket).find(keeps);
                if owner.is_some() || !claimed.insert((id, bucket)) {
                    return Err(Refusal(
                        Error::NotUnique { component: info.name(), owner },
                        Some(edit.entity),
                    ));
                }
            }
        }
        Ok(())
    }

    /// A new cycle passes through a new link, so only what can be reached from those is searched.
    fn check_cycles(&self, world: &EntityManager, info: Info, losses: &Losses) -> Result<(), Refusal> {
        let (mut nodes, mut numbers) = (Vec::new(), HashMap::new());
        let mut number = |entity: Entity, nodes: &mut Vec<Entity>| {
            *numbers.entry(entity).or_insert_with(|| {
                nodes.push(entity);
                nodes.len() - 1
            })
        };
        let new = self.links.iter().filter(|link| link.info == info && link.cause.is_some());
        let mut edges = Vec::from_iter(new.map(|link| link.ends.map(|end| number(end, &mut nodes))));
        let (graph, mut next) = (graph_of(world, info).expect("the relation is registered first"), 0);
        while let Some(&source) = nodes.get(next) {
            for (_, target) in graph.neighbours(source, Direction::ToTargets) {
                if !losses.entities.contains(&target)
                    && !losses.links.contains_key(&(info.id(), [source, target]))
                {
                    edges.push([next, number(target, &mut nodes)]);
                }
            }
            next += 1;
        }
        let Some(edge) = edge_in_loop(nodes.len(), &edges) else { return Ok(()) };
        let [source, target] = edges[edge].map(|node| nodes[node]);
        Err(Error::RelationCycle { source, relation: info.name(), target }.into())
    }
}
