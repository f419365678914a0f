//! The sender's state as the mirror knows it: encoded values, under the sender's ids.
//!
//! Patches apply to these bytes and not to the manager, which the game may change. Every change is noted
//! in an [`Undo`], which takes it back after an error, or later to reach an older base.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::ops::RangeInclusive;

use hashbrown::HashMap;

use super::slots::Slots;
use crate::entity::Entity;
use crate::persist::delta::Info;

/// About what an entity, a value and a link take beside their bytes, here and in the manager.
const ENTITY_COST: usize = 192;
const VALUE_COST: usize = size_of::<Value>();
const LINK_COST: usize = 320;

const INLINE: usize = 38;

/// Most values are small, and those need no allocation.
#[derive(Clone)]
pub enum Bytes {
    Inline(u8, [u8; INLINE]),
    Shared(Arc<[u8]>),
}

impl Bytes {
    #[inline]
    pub fn new(bytes: &[u8]) -> Self {
        let mut inline = [0; INLINE];
        let Some(room) = inline.get_mut(..bytes.len()) else { return Self::Shared(bytes.into()) };
        room.copy_from_slice(bytes);
        Self::Inline(bytes.len() as u8, inline)
    }

    #[inline]
    pub fn get(&self) -> &[u8] {
        match self {
            Self::Inline(len, bytes) => &bytes[..usize::from(*len)],
            Self::Shared(bytes) => bytes,
        }
    }
}

#[derive(Clone)]
pub struct Value {
    pub info: Info,
    /// The version of the type that the sender has.
    pub version: u32,
    pub bytes: Bytes,
}

impl Value {
    fn cost(&self) -> usize {
        VALUE_COST + self.bytes.get().len() + self.info.size()
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        let is_shared =
            matches!((&self.bytes, &other.bytes), (Bytes::Shared(a), Bytes::Shared(b)) if Arc::ptr_eq(a, b));
        self.info == other.info
            && self.version == other.version
            && (is_shared || self.bytes.get() == other.bytes.get())
    }
}

#[derive(Clone)]
pub struct Record {
    pub id: Entity,
    pub components: Vec<Value>,
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        let is_shared = |value: &Value| other.get(value.info) == Some(value);
        self.id == other.id
            && self.components.len() == other.components.len()
            && self.components.iter().all(is_shared)
    }
}

impl Record {
    pub fn get(&self, info: Info) -> Option<&Value> {
        self.components.iter().find(|value| value.info == info)
    }

    fn cost(&self) -> usize {
        ENTITY_COST + self.components.iter().map(Value::cost).sum::<usize>()
    }
}

/// Where a value is: its type, and the ends of a link, the entity of a component twice, or for a resource
/// [`Entity::DEAD`] twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub info: Info,
    pub ends: [Entity; 2],
}

impl Ord for Place {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.info == other.info {
            return self.ends.cmp(&other.ends);
        }
        self.info.kind().cmp(&other.info.kind()).then_with(|| self.info.order(other.info))
    }
}

impl PartialOrd for Place {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Place {
    pub fn is_resource(&self) -> bool {
        self.ends[0] == Entity::DEAD
    }

    /// The places of the links that start at the same source.
    pub fn siblings(self) -> RangeInclusive<Self> {
        let to = |target| Self { ends: [self.ends[0], target], ..self };
        to(Entity::first(0, 0))..=to(Entity::DEAD)
    }
}

/// The value of a link with its age, or that of a resource with the age 0.
#[derive(Clone, PartialEq)]
pub struct Aged {
    pub age: u64,
    pub value: Value,
}

/// The age of a link, and its ends.
pub type AgedEnds = (u64, [Entity; 2]);

/// What each changed place held before its first change.
#[derive(Clone, Default)]
pub struct Undo {
    pub entities: BTreeMap<u32, Option<Record>>,
    pub others: BTreeMap<Place, Option<Aged>>,
}

fn entity_cost(record: Option<&Record>) -> usize {
    record.map_or(0, Record::cost)
}

fn other_cost(aged: Option<&Aged>) -> usize {
    aged.map_or(0, |aged| LINK_COST + aged.value.cost())
}

impl Undo {
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty() && self.others.is_empty()
    }

    /// About how many bytes it takes.
    pub fn cost(&self) -> usize {
        let entities =
            self.entities.values().map(|record| entity_cost(record.as_ref()).max(size_of::<Record>()));
        entities
            .chain(self.others.values().map(|aged| other_cost(aged.as_ref()).max(size_of::<Aged>())))
            .sum()
    }
}

#[derive(Clone, Default)]
pub struct Replica {
    pub entities: Slots<Record>,
    /// Links and resources.
    pub others: BTreeMap<Place, Aged>,
    /// For each relation, its links from the oldest on.
    pub by_age: Vec<(Info, BTreeSet<AgedEnds>)>,
    /// How many ends of links each entity is, if any.
    degrees: HashMap<Entity, usize>,
    /// About how many bytes all of it takes, here and in the manager.
    pub cost: usize,
}

impl Replica {
    pub fn record(&self, id: Entity) -> Option<&Record> {
        self.entities.get(id.index()).filter(|record| record.id == id)
    }

    pub fn is_linked(&self, id: Entity) -> bool {
        self.degrees.contains_key(&id)
    }

    pub fn set_entity(&mut self, slot: u32, record: Option<Record>, undo: &mut Undo) {
        self.cost += entity_cost(record.as_ref());
        let old = self.entities.replace(slot, record);
        self.cost -= entity_cost(old.as_ref());
        undo.entities.entry(slot).or_insert(old);
    }

    /// Sets or removes a component of an entity that exists.
    pub fn set_component(&mut self, slot: u32, info: Info, value: Option<Value>, undo: &mut Undo) {
        let record = self.entities.get_mut(slot).expect("the entity is checked first");
        undo.entities.entry(slot).or_insert_with(|| Some(record.clone()));
        self.cost += value.as_ref().map_or(0, Value::cost);
        let components = &mut record.components;
        let old = match (components.iter().position(|value| value.info == info), value) {
            (Some(old), Some(value)) => Some(core::mem::replace(&mut components[old], value)),
            (Some(old), None) => Some(components.swap_remove(old)),
            (None, value) => {
                // A `Vec` would double, and an entity seldom changes its components.
                components.reserve_exact(1);
                components.extend(value);
                None
            }
        };
        self.cost -= old.as_ref().map_or(0, Value::cost);
    }

    pub fn set_other(&mut self, place: Place, aged: Option<Aged>, undo: &mut Undo) {
        self.cost += other_cost(aged.as_ref());
        let age = aged.as_ref().map(|aged| aged.age);
        let old = match aged {
            Some(aged) => self.others.insert(place, aged),
            None => self.others.remove(&place),
        };
        self.cost -= other_cost(old.as_ref());
        if !place.is_resource() {
            self.index_link(place, old.as_ref().map(|old| old.age), age);
        }
        undo.others.entry(place).or_insert(old);
    }

    fn index_link(&mut self, Place { info, ends }: Place, old_age: Option<u64>, age: Option<u64>) {
        if old_age == age {
            return;
        }
        let position = self.by_age.iter().position(|relation| relation.0 == info).unwrap_or_else(|| {
            self.by_age.push((info, BTreeSet::new()));
            self.by_age.len() - 1
        });
        let links = &mut self.by_age[position].1;
        old_age.inspect(|&age| _ = links.remove(&(age, ends)));
        links.extend(age.map(|age| (age, ends)));
        for end in ends {
            let degree = self.degrees.entry(end).or_default();
            *degree = *degree + usize::from(age.is_some()) - usize::from(old_age.is_some());
            if *degree == 0 {
                self.degrees.remove(&end);
            }
        }
    }

    /// Takes out of `undo` what is as it was.
    pub fn prune(&self, undo: &mut Undo) {
        undo.entities.retain(|slot, old| old.as_ref() != self.entities.get(*slot));
        undo.others.retain(|place, old| old.as_ref() != self.others.get(place));
    }

    /// Takes back the changes that `older` has noted.
    pub fn go_back(&mut self, older: &Undo, undo: &mut Undo) {
        older.entities.iter().for_each(|(&slot, record)| self.set_entity(slot, record.clone(), undo));
        older.others.iter().for_each(|(&place, aged)| self.set_other(place, aged.clone(), undo));
    }

    /// Removes everything. `undo` is empty.
    pub fn clear(&mut self, undo: &mut Undo) {
        let Self { entities, others, .. } = core::mem::take(self);
        undo.entities = entities.into_values().map(|record| (record.id.index(), Some(record))).collect();
        undo.others = others.into_iter().map(|(place, aged)| (place, Some(aged))).collect();
    }
}
