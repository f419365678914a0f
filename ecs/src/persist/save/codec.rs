//! What a derive records for saves: how to write a type, read it, and put it into a manager.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserializer, Serialize};

use super::digest::{Pack, PackFn};
use super::encoder::{EncodeError, Encoder};
use super::fingerprint::Fingerprint;
use super::json::{JsonDeserializer, JsonError};
use super::strict::{Strict, UnitVisitor};
use crate::entity::Entity;
use crate::erased::{ValueQueue, ValueRef};
use crate::manager::EntityManager;
use crate::relation::Relation;
use crate::resource::Resource;
use crate::types::{Component, ComponentInfo, Detect, PendingComponents};

pub type BinaryDeserializer<'de> = rmp_serde::Deserializer<rmp_serde::decode::ReadRefReader<'de, [u8]>>;
type AnySource<'a, 'de> = &'a mut dyn erased_serde::Deserializer<'de>;

const NO_MEMORY: &str = "there is no memory for this value";

/// Reads one value onto a queue. The two formats have functions of their own, for speed.
#[derive(Clone, Copy)]
pub struct Decoder(Decoding);

#[derive(Clone, Copy)]
enum Decoding {
    Serde {
        json: fn(Strict<'_, &mut JsonDeserializer<'_>>, &mut ValueQueue) -> Result<(), JsonError>,
        binary: fn(
            Strict<'_, &mut BinaryDeserializer<'_>>,
            &mut ValueQueue,
        ) -> Result<(), rmp_serde::decode::Error>,
        any: fn(AnySource<'_, '_>, &mut ValueQueue) -> erased_serde::Result<()>,
    },
    Unit(fn(&mut ValueQueue) -> Option<()>),
}

#[inline]
fn decode<'de, Saved: DeserializeOwned, T: From<Saved> + 'static, D: Deserializer<'de>>(
    source: D,
    queue: &mut ValueQueue,
) -> Result<(), D::Error> {
    queue.push(T::from(Saved::deserialize(source)?)).ok_or_else(|| D::Error::custom(NO_MEMORY))
}

fn decode_unit<'de, D: Deserializer<'de>>(
    source: D,
    make: fn(&mut ValueQueue) -> Option<()>,
    queue: &mut ValueQueue,
) -> Result<(), D::Error> {
    source.deserialize_unit_struct("Unit", UnitVisitor)?;
    make(queue).ok_or_else(|| D::Error::custom(NO_MEMORY))
}

impl Decoder {
    /// Reads a `Saved`, and makes a `T` of it.
    pub const fn of<Saved: DeserializeOwned, T: From<Saved> + 'static>() -> Self {
        Self(Decoding::Serde {
            json: |source, queue| decode::<Saved, T, _>(source, queue),
            binary: |source, queue| decode::<Saved, T, _>(source, queue),
            any: |source, queue| decode::<Saved, T, _>(source, queue),
        })
    }

    #[inline]
    pub(in crate::persist) fn json(
        &self,
        source: Strict<'_, &mut JsonDeserializer<'_>>,
        queue: &mut ValueQueue,
    ) -> Result<(), JsonError> {
        match self.0 {
            Decoding::Serde { json, .. } => json(source, queue),
            Decoding::Unit(make) => decode_unit(source, make, queue),
        }
    }

    #[inline]
    pub(in crate::persist) fn binary(
        &self,
        source: Strict<'_, &mut BinaryDeserializer<'_>>,
        queue: &mut ValueQueue,
    ) -> Result<(), rmp_serde::decode::Error> {
        match self.0 {
            Decoding::Serde { binary, .. } => binary(source, queue),
            Decoding::Unit(make) => decode_unit(source, make, queue),
        }
    }

    pub(in crate::persist) fn any(
        &self,
        source: AnySource<'_, '_>,
        queue: &mut ValueQueue,
    ) -> erased_serde::Result<()> {
        match self.0 {
            Decoding::Serde { any, .. } => any(source, queue),
            Decoding::Unit(make) => decode_unit(source, make, queue),
        }
    }
}

/// Writes and reads the current version of a type.
#[derive(Clone, Copy)]
pub struct Codec {
    pub(in crate::persist) encode: fn(ValueRef<'_>, &mut Encoder) -> Result<(), EncodeError>,
    /// The value, for any other serializer.
    pub(in crate::persist) erase: fn(ValueRef<'_>) -> &dyn erased_serde::Serialize,
    pub(in crate::persist) decoder: Decoder,
    /// `None` for a unit struct without serde's traits, which has nothing to compare.
    pub(super) fingerprint: Option<fn(ValueRef<'_>) -> Fingerprint>,
    /// `None` for the same, which has nothing to hash.
    pub(in crate::persist) pack: Option<PackFn>,
}

impl Codec {
    /// Through serde's traits.
    pub const fn of<T: Serialize + DeserializeOwned + 'static>() -> Option<Self> {
        Some(Self {
            encode: |value, encoder| value.downcast::<T>().expect("it is this type's").serialize(encoder),
            erase: |value| value.downcast::<T>().expect("it is this type's"),
            decoder: Decoder::of::<T, T>(),
            fingerprint: Some(|value| Fingerprint::of(value.downcast::<T>().expect("it is this type's"))),
            pack: Some(T::pack),
        })
    }

    /// `codec`, or else that of a unit struct `T` with no `Drop`, of which `make` adds one to a queue.
    pub const fn or_unit<T>(codec: Option<Self>, make: fn(&mut ValueQueue) -> Option<()>) -> Option<Self> {
        match codec {
            Some(codec) => Some(codec),
            None if core::mem::needs_drop::<T>() => None,
            None => Some(Self {
                encode: |_, encoder| ().serialize(encoder),
                erase: |_| &(),
                decoder: Decoder(Decoding::Unit(make)),
                fingerprint: None,
                pack: None,
            }),
        }
    }
}

impl<T: Serialize + DeserializeOwned + 'static> Detect<T> {
    /// `T` has serde's traits.
    pub const SERDE: Option<Codec> = Codec::of::<T>();
}

/// The answer for a type that lacks serde's traits.
pub trait NoSerde {
    /// It cannot be saved.
    const SERDE: Option<Codec> = None;
}

impl<T> NoSerde for Detect<T> {}

type LinkVisitor<'a, 'w> = &'a mut dyn FnMut([Entity; 2], ValueRef<'w>);

/// The steps that need the type, by its kind.
#[derive(Clone, Copy)]
pub(in crate::persist) enum Typed {
    Component {
        give: fn(&mut ValueQueue, &mut PendingComponents),
    },
    Resource,
    Relation {
        /// Visits every link, oldest first.
        list: for<'w> fn(&'w EntityManager, LinkVisitor<'_, 'w>),
        /// Adds links that are known to keep the rules. With none, it only registers the type.
        append: fn(&mut EntityManager, &[[Entity; 2]], &mut ValueQueue),
        /// Adds one link as a user would.
        relate: fn(&mut EntityManager, [Entity; 2], &mut ValueQueue) -> crate::error::Result<()>,
    },
}

/// Everything about saving one type.
pub struct Saving {
    pub(in crate::persist) codec: Option<Codec>,
    pub(in crate::persist) version: u32,
    pub(in crate::persist) older: Older,
    pub(in crate::persist) typed: Typed,
}

type Older = &'static [(u32, Decoder)];

impl Saving {
    /// That of a component.
    pub const fn component<T: Component>(codec: Option<Codec>, version: u32, older: Older) -> Self {
        let typed = Typed::Component { give: |queue, incoming| incoming.push(queue.take::<T>()) };
        Self { codec, version, older, typed }
    }

    /// That of a resource.
    pub const fn resource<R: Resource>(codec: Option<Codec>, version: u32, older: Older) -> Self {
        Self { codec, version, older, typed: Typed::Resource }
    }

    /// That of a relation.
    pub const fn relation<R: Relation>(codec: Option<Codec>, version: u32, older: Older) -> Self {
        let typed = Typed::Relation {
            list: list::<R>,
            append: append::<R>,
            relate: |world, [source, target], value| {
                world.relate(source, value.take::<R>(), target).map(drop)
            },
        };
        Self { codec, version, older, typed }
    }

    /// `None` for an event.
    pub(in crate::persist) fn of(info: &ComponentInfo) -> Option<&'static Self> {
        info.saving.get()
    }
}

fn list<'w, R: Relation>(world: &'w EntityManager, visit: LinkVisitor<'_, 'w>) {
    for (source, value, target) in world.relations::<R>().iter() {
        visit([source, target], ValueRef::of(value, &R::__INFO.get().vtable));
    }
}

fn append<R: Relation>(world: &mut EntityManager, ends: &[[Entity; 2]], values: &mut ValueQueue) {
    let (now, links) = (world.state.clock, world.links_mut::<R>());
    ends.iter().for_each(|&ends| links.append(ends, values.take(), now));
}
