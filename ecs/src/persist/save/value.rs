//! One value, to or from any serde format.

use alloc::string::ToString;

use serde::ser::Error as _;
use serde::{Deserializer, Serializer};

use super::codec::{Codec, Saving, Typed};
use super::error::{ErrorContext, invalid};
use super::strict::StrictState;
use super::{Info, Loader};
use crate::entity::Entity;
use crate::erased::{ValueQueue, ValueRef};
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::types::ComponentInfo;

fn codec(info: &ComponentInfo) -> Result<Codec> {
    Saving::of(info).and_then(|saving| saving.codec).ok_or(Error::NotSaveable { name: info.name() })
}

impl ComponentInfo {
    /// Whether its values can be serialised and deserialised: it has serde's traits, or is a unit struct.
    /// It needs the `serde` feature.
    #[must_use]
    pub fn has_serde(&self) -> bool {
        codec(self).is_ok()
    }
}

pub fn serialize_value<S: Serializer>(
    info: Info,
    value: ValueRef<'_>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    erased_serde::serialize((codec(info).map_err(S::Error::custom)?.erase)(value), serializer)
}

/// Returns a queue that holds the value.
pub fn deserialize_value<'de>(info: Info, value: impl Deserializer<'de>) -> Result<ValueQueue> {
    let (mut strict, mut queue) = (StrictState::new(Loader::MAX_DEPTH, false), ValueQueue::new(&info.vtable));
    let read = codec(info)?
        .decoder
        .any(&mut <dyn erased_serde::Deserializer>::erase(strict.wrap(value)), &mut queue);
    let read = read.or_else(|error| invalid(error.to_string())).for_type(info.name());
    let read = read.with_detail(|error| error.is_lone_value = true);
    read.map(|()| queue).map_err(|error| Error::Load { error })
}

/// Links two entities by the relation `info`.
pub fn relate_value<'de>(
    world: &mut EntityManager,
    info: Info,
    ends: [Entity; 2],
    value: impl Deserializer<'de>,
) -> Result<()> {
    let Some(Saving { typed: Typed::Relation { relate, .. }, .. }) = Saving::of(info) else {
        return Err(Error::NotSaveable { name: info.name() });
    };
    relate(world, ends, &mut deserialize_value(info, value)?)
}
