//! Takes a replica from the base of a delta to its new state, and checks that the delta fits.

use alloc::format;
use alloc::vec::Vec;

use hashbrown::HashMap;

use super::replica::{Aged, Bytes, Place, Record, Replica, Undo, Value};
use crate::entity::Entity;
use crate::error::Error;
use crate::manager::EntityManager;
use crate::persist::delta::Info;
use crate::persist::delta::patch::{self, Change};
use crate::persist::delta::read::{Item, for_each_item};
use crate::persist::save::codec::{Decoder, Saving};
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::staging;
use crate::types::Kind;

/// The decoder for the sender's version of a type.
pub fn decoder(info: Info, version: u32) -> SaveResult<&'static Decoder> {
    let Some(saving @ Saving { codec: Some(codec), .. }) = Saving::of(info) else {
        return Err(Error::NotSaveable { name: info.name() }.into());
    };
    staging::decoder("delta", saving, &codec.decoder, Some(version))
}

fn resolve(world: &EntityManager, kind: Kind, name: &str) -> SaveResult<Info> {
    match (staging::resolve(world, kind, name, None), kind) {
        (Ok(info), _) if info.is_saved() => Ok(info),
        (Ok(_), _) => invalid("the type is `transient` or `no_save` in this program"),
        (Err(Error::UnknownComponent { name, suggestion }), Kind::Relation) => {
            Err(Error::UnknownRelation { name, suggestion }.into())
        }
        (Err(Error::UnknownComponent { name, suggestion }), Kind::Resource) => {
            Err(Error::UnknownResource { name, suggestion }.into())
        }
        (Err(error), _) => Err(error.into()),
    }
}

struct Advance<'a> {
    world: &'a EntityManager,
    replica: &'a mut Replica,
    undo: &'a mut Undo,
    /// The types so far, each with the sender's version. The items are about the last.
    types: Vec<(Info, u32)>,
    /// The entities of the base that have gone, by slot.
    gone: HashMap<u32, Entity>,
    /// The components that were removed and that another may require.
    removed: Vec<(Entity, Info)>,
    patched: Vec<u8>,
}

pub fn advance(
    world: &EntityManager,
    replica: &mut Replica,
    body: &[u8],
    undo: &mut Undo,
    max_bytes: usize,
) -> SaveResult {
    let (types, gone, removed, patched) = Default::default();
    let mut advance = Advance { world, replica, undo, types, gone, removed, patched };
    for_each_item(body, &mut |item| {
        advance.take(item)?;
        if advance.replica.cost <= max_bytes {
            return Ok(());
        }
        invalid(format!(
            "the mirror would take more than {max_bytes} bytes; `Mirror::max_bytes` raises the limit"
        ))
    })?;
    advance.check_leftovers()
}

#[inline]
fn record_in(replica: &Replica, slot: u32) -> SaveResult<&Record> {
    replica
        .entities
        .get(slot)
        .map_or_else(|| invalid(format!("it names slot {slot}, which has no entity")), Ok)
}

impl Advance<'_> {
    fn id(&self, slot: u32) -> SaveResult<Entity> {
        record_in(self.replica, slot).map(|record| record.id)
    }

    fn current_type(&self) -> (Info, u32) {
        *self.types.last().expect("a section begins with its type")
    }

    fn take(&mut self, item: Item<'_>) -> SaveResult {
        match item {
            Item::Gone(slot) => {
                self.gone.insert(slot, self.id(slot)?);
                self.replica.set_entity(slot, None, self.undo);
            }
            Item::Came(id) => {
                if self.replica.entities.get(id.index()).is_some() {
                    return invalid("it arrives in a slot that has an entity").for_entity(id);
                }
                self.replica.set_entity(id.index(), Some(Record { id, components: Vec::new() }), self.undo);
            }
            Item::Type { kind, name, version } => {
                let info = resolve(self.world, kind, name)?;
                if self.types.iter().any(|other| other.0 == info) {
                    return invalid("it is given twice");
                }
                decoder(info, version)?;
                self.types.push((info, version));
            }
            Item::Component(slot, change) => {
                let (record, current @ (info, _)) = (record_in(self.replica, slot)?, self.current_type());
                let (id, old) = (record.id, record.get(info));
                let value = changed(current, old, change, &mut self.patched).for_entity(id)?;
                if value.is_none() {
                    self.removed.push((id, info));
                }
                self.replica.set_component(slot, info, value, self.undo);
            }
            Item::Unlink([source, target]) => {
                let in_base = |slot| self.gone.get(&slot).map_or_else(|| self.id(slot), |&id| Ok(id));
                let ends = [in_base(source)?, in_base(target)?];
                self.set_other(ends, 0, Change::Removed).for_entity(ends[0])?;
            }
            Item::Link { ends: [source, target], age, change } => {
                let ends = [self.id(source)?, self.id(target)?];
                self.set_other(ends, age, change).for_entity(ends[0])?;
                let place = Place { info: self.current_type().0, ends };
                if place.info.subject.link_rules.single
                    && self.replica.others.range(place.siblings()).nth(1).is_some()
                {
                    return invalid(format!(
                        "it cannot have a second link, to {}: the relation is `single`",
                        ends[1]
                    ))
                    .for_entity(ends[0]);
                }
            }
            Item::Resource(change) => self.set_other([Entity::DEAD; 2], 0, change)?,
        }
        Ok(())
    }

    fn set_other(&mut self, ends: [Entity; 2], age: u64, change: Change<'_>) -> SaveResult {
        let current = self.current_type();
        let place = Place { info: current.0, ends };
        let old = self.replica.others.get(&place).map(|old| &old.value);
        let value = changed(current, old, change, &mut self.patched)?;
        self.replica.set_other(place, value.map(|value| Aged { age, value }), self.undo);
        Ok(())
    }

    /// Fails if a link has lost an end, or a component what it requires.
    fn check_leftovers(&self) -> SaveResult {
        let is_dangling = |&id: &Entity| self.replica.is_linked(id) && self.replica.record(id).is_none();
        if let Some(id) = self.gone.values().copied().filter(is_dangling).min() {
            return invalid("it is gone, but one of its links is not").for_entity(id);
        }
        for &(entity, info) in &self.removed {
            let mut staying = self.replica.record(entity).into_iter().flat_map(|record| &record.components);
            if let Some(other) =
                staying.find(|other| other.info.requires().any(|(required, _)| required == info))
            {
                let error =
                    Error::Required { entity, component: info.name(), required_by: other.info.name() };
                return Err(error).for_type(info.name()).for_entity(entity);
            }
        }
        Ok(())
    }
}

/// What `change` makes of `old`.
#[inline]
fn changed(
    (info, version): (Info, u32),
    old: Option<&Value>,
    change: Change<'_>,
    patched: &mut Vec<u8>,
) -> SaveResult<Option<Value>> {
    let bytes = match (change, old) {
        (Change::Entire(bytes), _) => bytes,
        (Change::Removed, Some(_)) => return Ok(None),
        (Change::Patch(splices), Some(old)) if old.version == version => {
            patch::apply(splices, old.bytes.get(), patched)?;
            patched
        }
        _ => return invalid("it changes a value that the base does not have"),
    };
    Ok(Some(Value { info, version, bytes: Bytes::new(bytes) }))
}
