//! Turns the bytes of a replica into values that hold local ids.

use alloc::rc::Rc;
use alloc::string::ToString;
use alloc::vec::Vec;

use serde::Deserialize;

use super::advance::decoder;
use super::ids::{IdChanges, Ids};
use super::replica::{Place, Value};
use crate::entity::Entity;
use crate::erased::{ValueQueue, ValueRef};
use crate::persist::delta::Info;
use crate::persist::delta::wire::expected;
use crate::persist::save::Loader;
use crate::persist::save::codec::{BinaryDeserializer, Decoder, Saving};
use crate::persist::save::encoder::{Encoder, Purpose};
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::id_map::{IdMap, Remap, remapping};
use crate::persist::save::strict::StrictState;

/// One version of a type, and room for the value that was read last.
struct Reader {
    info: Info,
    version: u32,
    decoder: &'static Decoder,
    queue: ValueQueue,
}

impl Reader {
    #[inline]
    fn read(&mut self, strict: &mut StrictState, bytes: &[u8]) -> SaveResult {
        let mut source = BinaryDeserializer::from_read_ref(bytes);
        // `Strict` enforces the depth limit.
        source.set_max_depth(usize::MAX);
        self.decoder
            .binary(strict.wrap(&mut source), &mut self.queue)
            .or_else(|error| invalid(error.to_string()))?;
        match bool::deserialize(&mut source) {
            Err(rmp_serde::decode::Error::InvalidMarkerRead(_)) => Ok(()),
            _ => expected("only one value"),
        }
    }
}

pub struct Values {
    readers: Vec<Reader>,
    strict: StrictState,
    /// Collects the ids that are read while it is the thread's [`remapping`], and leaves them as they are.
    as_written: Rc<Remap>,
    /// Remote ids, sorted, each with the id of the entity that is about to be spawned for it.
    spawned: Vec<(Entity, Entity)>,
    /// The remote ids whose local entities are dead already, sorted.
    killed: Vec<Entity>,
    is_restored: bool,
}

impl Values {
    /// Calls `use_them` with the means to read values.
    pub fn with<T>(use_them: impl FnOnce(Self) -> T) -> T {
        let as_written = Remap::new(None, Vec::new());
        let (readers, spawned, killed) = Default::default();
        let strict = StrictState::new(Loader::MAX_DEPTH, false);
        let values =
            Self { readers, strict, as_written: as_written.clone(), spawned, killed, is_restored: false };
        remapping(Some(as_written), || use_them(values))
    }

    pub fn set_ids(&mut self, spawned: Vec<(Entity, Entity)>, killed: Vec<Entity>, is_restored: bool) {
        (self.spawned, self.killed, self.is_restored) = (spawned, killed, is_restored);
    }

    #[inline]
    pub fn spawned(&self, remote: Entity) -> Option<Entity> {
        self.spawned.binary_search_by_key(&remote, |pair| pair.0).ok().map(|at| self.spawned[at].1)
    }

    /// The local entity for a remote id: one that is alive, or is about to be spawned.
    #[inline]
    pub fn local(&self, ids: &Ids, remote: Entity) -> Option<Entity> {
        let alive = ids.locals.get(&remote).filter(|_| self.killed.binary_search(&remote).is_err());
        alive.map(|local| local.id).or_else(|| self.spawned(remote))
    }

    /// Returns a queue that holds the value, unless that equals `held`.
    pub fn decode(
        &mut self,
        ids: &Ids,
        changes: &mut IdChanges,
        place: Place,
        value: &Value,
        held: Option<ValueRef<'_>>,
    ) -> SaveResult<Option<&mut ValueQueue>> {
        let (info, version) = (value.info, value.version);
        let position =
            self.readers.iter().position(|reader| reader.info == info && reader.version == version);
        let position = position.unwrap_or(self.readers.len());
        if position == self.readers.len() {
            let queue = ValueQueue::new(&info.vtable);
            self.readers.push(Reader { info, version, decoder: decoder(info, version)?, queue });
        }
        self.readers[position].read(&mut self.strict, value.bytes.get()).for_type(info.name())?;

        // Few values hold ids. Those are read a second time, now that their ids are known.
        let mut names = self.as_written.take_unmapped();
        names.retain(|&id| id != Entity::DEAD);
        if !names.is_empty() {
            names.sort_unstable();
            names.dedup();
            let locals = Vec::from_iter(names.iter().map(|&remote| self.name(ids, changes, remote)));
            let map = IdMap::new(&Vec::from_iter(names.iter().copied().map(Some)), locals);
            let reader = &mut self.readers[position];
            drop(reader.queue.take_owned());
            let remap = Remap::new(Some(Rc::new(map)), Vec::new());
            remapping(Some(remap), || reader.read(&mut self.strict, value.bytes.get()))
                .for_type(info.name())?;
        }
        ids.note_names(changes, place, names);

        let queue = &mut self.readers[position].queue;
        if held.zip(queue.peek()).is_some_and(|(held, new)| are_equal(info, [held, new])) {
            drop(queue.take_owned());
            return Ok(None);
        }
        Ok(Some(queue))
    }

    /// The id that values hold for `remote`.
    fn name(&self, ids: &Ids, changes: &mut IdChanges, remote: Entity) -> Entity {
        if let Some(&local) = changes.named.get(&remote) {
            return local;
        }
        let local = self.local(ids, remote).unwrap_or_else(|| ids.dead_id(changes, remote, self.is_restored));
        changes.named.insert(remote, local);
        local
    }
}

fn are_equal(info: Info, values: [ValueRef<'_>; 2]) -> bool {
    let [a, b] = values.map(|value| {
        let mut encoder = Encoder::new(Purpose::Checksum);
        (Saving::of(info)?.codec?.encode)(value, &mut encoder).ok().map(|()| encoder.out)
    });
    a.is_some() && a == b
}
