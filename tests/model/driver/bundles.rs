//! The steps that take bundles, add them in batches or where absent, leave parts out, and spawn children.

use std::collections::BTreeSet;

use ecs::prelude::*;
use ecs::{Error, Result};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{Cast, Driver};
use crate::model::{Answer, Model, Name, Refusal};
use crate::steps::{Pick, VALUE, pick};
use crate::types::*;

type World = EntityManager;
type Batch = [(Entity, u8)];

/// The calls for a pair of components. The second may be optional, and is then there for odd values.
struct Pair {
    names: [Name; 2],
    optional: bool,
    spawn_batch: fn(&mut World, u8) -> Result<Vec<Entity>>,
    spawn_child: fn(&mut World, Entity, u8) -> Result<Entity>,
    take: fn(&mut World, Entity) -> Result<Vec<u8>>,
    add_if_absent: fn(&mut World, Entity, u8) -> Result<bool>,
    add_batch: fn(&mut World, &Batch) -> Result<()>,
}

macro_rules! pair {
    ($A:ident, $B:ident) => {
        pair!($A, $B, $B, false, $B::new)
    };
    ($A:ident, Option<$B:ident>) => {
        pair!($A, $B, Option<$B>, true, |value: u8| (value % 2 == 1).then(|| $B::new(value)))
    };
    ($A:ident, $B:ident, $Second:ty, $optional:expr, $second:expr) => {{
        fn new(value: u8) -> ($A, $Second) {
            ($A::new(value), $second(value))
        }
        Pair {
            names: [stringify!($A), stringify!($B)],
            optional: $optional,
            spawn_batch: |world, value| world.spawn_batch([new(value)]),
            spawn_child: |world, parent, value| world.spawn_child(parent, new(value)),
            take: |world, entity| {
                let (a, b) = world.take::<($A, $Second)>(entity)?;
                Ok([a.get()].into_iter().chain(Option::<$B>::from(b).map(|b| b.get())).collect())
            },
            add_if_absent: |world, entity, value| world.add_if_absent(entity, new(value)),
            add_batch: |world, batch| world.add_batch(batch.iter().map(|&(e, value)| (e, new(value)))),
        }
    }};
}

const PAIRS: [Pair; 9] = [
    pair!(Plain, Heap),
    pair!(Wide, Marker),
    pair!(Plain, Option<Heap>),
    pair!(Tracked, Option<Loose>),
    pair!(Rank, Spot),
    pair!(Needy, Option<Base>),
    pair!(Base, Flicker),
    pair!(Heap, Option<Hostile>),
    pair!(Hooked, Option<Rank>),
];

impl Pair {
    /// The components that its bundle has for a value.
    fn given(&self, value: u8) -> &[Name] {
        &self.names[..if self.optional && value.is_multiple_of(2) { 1 } else { 2 }]
    }
}

#[derive(Clone, Debug)]
pub enum BundleCall {
    Spawn(u8),
    SpawnChild(Pick, u8),
    Take(Pick),
    AddIfAbsent(Pick, u8),
    AddBatch(Vec<(Pick, u8)>),
}

/// A call, with a position in the table of pairs.
pub fn bundle_call() -> impl Strategy<Value = (usize, BundleCall)> {
    let call = prop_oneof![
        VALUE.prop_map(BundleCall::Spawn),
        (pick(), VALUE).prop_map(|(pick, value)| BundleCall::SpawnChild(pick, value)),
        pick().prop_map(BundleCall::Take),
        (pick(), VALUE).prop_map(|(pick, value)| BundleCall::AddIfAbsent(pick, value)),
        vec((pick(), VALUE), 0..5).prop_map(BundleCall::AddBatch),
    ];
    (0..PAIRS.len(), call)
}

fn changeable(model: &Model, entity: Entity) -> Answer {
    model.unfrozen()?;
    model.entities.get(&entity).map(drop).ok_or(Refusal::Dead)
}

/// Returns `false` if an entity comes twice.
fn add_batch(model: &mut Model, pair: &Pair, batch: &Batch) -> Answer<bool> {
    model.unfrozen()?;
    batch.iter().try_for_each(|&(entity, _)| changeable(model, entity))?;
    if BTreeSet::from_iter(batch.iter().map(|entry| entry.0)).len() < batch.len() {
        return Ok(false);
    }
    let mut ranks = BTreeSet::new();
    for &(entity, value) in batch {
        model.admits(Some(entity), pair.given(value), value)?;
        if pair.given(value).contains(&"Rank") && !ranks.insert(value) {
            return Err(Refusal::Clash);
        }
    }
    batch.iter().for_each(|&(entity, value)| model.add(entity, pair.given(value), value).unwrap());
    Ok(true)
}

impl Driver {
    pub(super) fn bundle_call(&mut self, pair: usize, call: &BundleCall, cast: &Cast) {
        let (world, pair) = (&mut self.world, &PAIRS[pair]);
        match *call {
            BundleCall::Spawn(value) => {
                let found = (pair.spawn_batch)(world, value);
                self.agree_on_spawn(found, pair.given(value), value..value + 1);
            }
            BundleCall::SpawnChild(pick, value) => {
                let parent = cast.get(pick);
                let found = (pair.spawn_child)(world, parent, value);
                let child = *found.as_ref().unwrap_or(&Entity::DEAD);
                self.agree(found.map(drop), |model| {
                    changeable(model, parent)?;
                    model.spawn_as(child, pair.given(value), value)?;
                    model.issue(child);
                    model.relate("ChildOf", child, 0, parent).map(drop)
                });
            }
            BundleCall::Take(pick) => {
                let entity = cast.get(pick);
                let found = (pair.take)(world, entity);
                self.agree(found, |model| {
                    model.unfrozen()?;
                    let left_out = pair.optional && model.get(entity, pair.names[1]).is_err();
                    let names = &pair.names[..2 - usize::from(left_out)];
                    let values = names.iter().map(|name| model.get(entity, name)).collect::<Answer<_>>()?;
                    model.remove(entity, names).map(|()| values)
                });
            }
            BundleCall::AddIfAbsent(pick, value) => {
                let entity = cast.get(pick);
                let found = (pair.add_if_absent)(world, entity, value);
                self.agree(found, |model| {
                    let mut names = pair.given(value).to_vec();
                    names.retain(|name| model.get(entity, name).is_err());
                    model.add(entity, &names, value).map(|()| !names.is_empty())
                });
            }
            BundleCall::AddBatch(ref picks) => {
                let batch: Vec<_> = picks.iter().map(|&(pick, value)| (cast.get(pick), value)).collect();
                let found = match (pair.add_batch)(world, &batch) {
                    Err(Error::RepeatedEntity { .. }) => Ok(false),
                    other => other.map(|()| true),
                };
                self.agree(found, |model| add_batch(model, pair, &batch));
            }
        }
    }
}
