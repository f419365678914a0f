//! Compares each part of two managers that a checksum covers.
//!
//! An order is compared among what both sides have, and only its first difference is listed. So one
//! entity more does not make all that follow it differ.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::Difference;
use super::tree::Tree;
use crate::component::Name;
use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::manager::EntityManager;
use crate::persist::save::Digest;
use crate::persist::save::encoder::{Encoder, Purpose};
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::outline::{Entry, Outline};
use crate::types::Kind;

const ORDER: &str = "(order)";

/// The entity of a value, and for a link its target. A resource has neither.
type Owner = [Option<Entity>; 2];

struct Comparison<'w> {
    worlds: [&'w EntityManager; 2],
    found: Vec<Difference>,
    /// The entities that are not in the same table on both sides.
    moved: HashSet<Entity>,
    encoders: [Encoder; 2],
}

pub fn compare(sides: [&Outline<'_>; 2]) -> SaveResult<Vec<Difference>> {
    let mut comparison = Comparison {
        worlds: sides.map(|side| side.world),
        found: Vec::new(),
        moved: HashSet::new(),
        encoders: [(); 2].map(|()| Encoder::new(Purpose::Checksum)),
    };
    comparison.entities();
    let mut types = Vec::from_iter(sides.iter().flat_map(|side| &side.types));
    let rank = |entry: &Entry| (entry.info.kind() != Kind::Component, entry.info.kind() == Kind::Resource);
    types.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.info.order(b.info)));
    types.dedup_by_key(|entry| entry.info);
    for entry in types {
        comparison.values(entry, sides.map(|side| values_of(side, entry))).for_type(entry.key)?;
    }
    comparison.order_and_ids();
    Ok(comparison.found)
}

/// Every value of a type, in its order.
fn values_of<'w>(side: &Outline<'w>, entry: &Entry) -> Vec<(Owner, ValueRef<'w>)> {
    match entry.info.kind() {
        _ if !side.types.iter().any(|held| held.info == entry.info) => Vec::new(),
        Kind::Component => {
            let values = side.world.state.storage.values([entry.info]);
            values.map(|(entity, _, value)| ([Some(entity), None], value)).collect()
        }
        Kind::Relation => {
            side.links(entry).into_iter().map(|(ends, value)| (ends.map(Some), value)).collect()
        }
        _ => alloc::vec![([None; 2], side.resource(entry))],
    }
}

/// The first place where two lists differ, of which one may end there.
fn first_mismatch<T: Copy + Eq>(lists: [Vec<T>; 2]) -> Option<[Option<T>; 2]> {
    let at = |position| lists.each_ref().map(|list| list.get(position).copied());
    (0..lists[0].len().max(lists[1].len())).map(at).find(|[left, right]| left != right)
}

fn text_of(entry: &Entry, value: ValueRef<'_>) -> String {
    let tree = [true, false].into_iter().find_map(|readable| Tree::of((entry.codec.erase)(value), readable));
    tree.filter(|_| !entry.info.unit).map_or_else(|| entry.info.name().into(), |tree| tree.to_string())
}

impl Comparison<'_> {
    fn add(
        &mut self,
        [entity, target]: Owner,
        type_name: &'static str,
        field: &str,
        values: [Option<String>; 2],
    ) {
        let name_in = |world: &&EntityManager| world.get_component::<Name>(entity?).ok().cloned();
        let label = self.worlds.iter().find_map(name_in);
        self.found.push(Difference { entity, label, target, type_name, field: field.into(), values });
    }

    fn entities(&mut self) {
        for side in 0..2 {
            let [own, other] = [self.worlds[side], self.worlds[1 - side]];
            for entity in own.entities().filter(|&entity| !other.is_alive(entity)) {
                self.moved.insert(entity);
                let values = [0, 1].map(|at| (at == side).then(|| "alive".into()));
                self.add([Some(entity), None], Digest::ENTITIES, "", values);
            }
        }
    }

    fn values(&mut self, entry: &Entry, lists: [Vec<(Owner, ValueRef<'_>)>; 2]) -> SaveResult {
        let by_owner = lists.each_ref().map(|list| list.iter().copied().collect::<HashMap<_, _>>());
        let is_in_tables = entry.info.kind() == Kind::Component && !entry.info.is_sparse();
        let only_right = lists[1].iter().filter(|(owner, _)| !by_owner[0].contains_key(owner));
        for &(owner, _) in lists[0].iter().chain(only_right) {
            match by_owner.each_ref().map(|values| values.get(&owner).copied()) {
                [Some(left), Some(right)] => self.value(entry, owner, [left, right]).for_entity(owner[0])?,
                values => {
                    self.moved.extend(owner[0].filter(|_| is_in_tables));
                    self.add(owner, entry.key, "", values.map(|value| Some(text_of(entry, value?))));
                }
            }
        }
        let in_both =
            |owner: &Owner| !is_in_tables && by_owner.iter().all(|values| values.contains_key(owner));
        let orders = lists.map(|list| list.into_iter().map(|value| value.0).filter(in_both).collect());
        if let Some(owners) = first_mismatch(orders) {
            let text =
                |owner: Owner| Vec::from_iter(owner.iter().flatten().map(Entity::to_string)).join(" to ");
            self.add([None; 2], entry.key, ORDER, owners.map(|owner| owner.map(text)));
        }
        Ok(())
    }

    fn value(&mut self, entry: &Entry, owner: Owner, values: [ValueRef<'_>; 2]) -> SaveResult {
        for (encoder, value) in self.encoders.iter_mut().zip(values) {
            encoder.out.clear();
            (entry.codec.encode)(value, encoder).or_else(|error| invalid(error.0))?;
        }
        if self.encoders[0].out == self.encoders[1].out {
            return Ok(());
        }
        // What a type writes for people may hide a difference, and so may printing a number without its type.
        let before = self.found.len();
        for readable in [true, false] {
            if let [Some(left), Some(right)] =
                values.map(|value| Tree::of((entry.codec.erase)(value), readable))
            {
                left.compare(&right, "", &mut |field, parts| {
                    self.add(owner, entry.key, field, parts.map(|part| part.map(Tree::to_string)));
                });
            }
            if self.found.len() > before {
                return Ok(());
            }
        }
        let bytes = self.encoders.each_ref().map(|encoder| Some(format!("{:02x?}", encoder.out)));
        self.add(owner, entry.key, "(bytes)", bytes);
        Ok(())
    }

    fn order_and_ids(&mut self) {
        let unmoved =
            |world: &EntityManager| world.entities().filter(|id| !self.moved.contains(id)).collect();
        if let Some(entities) = first_mismatch(self.worlds.map(unmoved)) {
            self.add([None; 2], Digest::ENTITIES, ORDER, entities.map(|id| Some(id?.to_string())));
        }
        let ids = self.worlds.map(|world| world.state.storage.entities());
        let numbers =
            [("(tag)", ids.map(|ids| ids.tag().into())), ("(slots)", ids.map(|ids| ids.slot_count()))];
        for (field, numbers) in numbers.into_iter().filter(|(_, [left, right])| left != right) {
            self.add([None; 2], Digest::ENTITIES, field, numbers.map(|number| Some(number.to_string())));
        }
        if let Some(free) = first_mismatch(ids.map(|ids| ids.free().iter().rev().copied().collect())) {
            self.add([None; 2], Digest::ENTITIES, "(free ids)", free.map(|id| Some(id?.to_string())));
        }
    }
}
