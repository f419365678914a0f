//! Remapping the ids in a cloned value through serde, which reaches those that its derive cannot.

use alloc::rc::Rc;
use alloc::string::ToString;
use alloc::vec::Vec;

use super::codec::{BinaryDeserializer, Saving};
use super::encoder::{Encoder, Purpose};
use super::error::{ErrorContext, invalid};
use super::id_map::{IdMap, Remap, remapping, written_by};
use super::strict::StrictState;
use super::{Info, Loader};
use crate::erased::{ValueMut, ValueQueue};
use crate::error::{Error, Result};
use crate::types::EntityMap;

/// If `value` holds an id that `map` changes, replaces it with what a save and a merge would make of
/// it. Returns `false` if its type lacks serde's traits.
pub fn remap_through_serde(info: Info, value: ValueMut<'_>, map: &EntityMap) -> Result<bool> {
    let Some(codec) = Saving::of(info).and_then(|saving| saving.codec) else { return Ok(false) };
    let (mut encoder, mut written) = (Encoder::new(Purpose::Binary), Ok(()));
    let ids = written_by(|| written = (codec.encode)(value.as_ref(), &mut encoder));
    // A value that cannot be saved is no reason to refuse a clone, unless an id in it has to change.
    if ids.iter().all(|&id| map.get(id) == id) {
        return Ok(written.is_ok());
    }
    let old = Vec::from_iter(ids.iter().copied().map(Some));
    let new_ids = Rc::new(IdMap::new(&old, ids.iter().map(|&id| map.get(id)).collect()));
    let (mut strict, mut queue) = (StrictState::new(Loader::MAX_DEPTH, false), ValueQueue::new(&info.vtable));
    let read = written.map_err(|error| error.to_string()).and_then(|()| {
        let mut source = BinaryDeserializer::from_read_ref(&encoder.out[..]);
        let read = || codec.decoder.binary(strict.wrap(&mut source), &mut queue);
        remapping(Some(Remap::new(Some(new_ids), Vec::new())), read).map_err(|error| error.to_string())
    });
    read.or_else(invalid).for_type(info.name()).map_err(|error| Error::Save { error })?;
    value.swap(queue.take_owned().as_mut());
    Ok(true)
}
