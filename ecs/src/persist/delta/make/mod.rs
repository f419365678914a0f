//! Compares two managers, and writes the body of a delta.
//!
//! Values are compared as they are encoded. The id of a state is the sum of a hash for each entity, value
//! and link in it, so the id of the new state follows from that of the base and from what differs.

mod blocks;
mod columns;
mod links;
mod sums;

use alloc::format;
use alloc::vec::Vec;
use core::num::Wrapping;
use core::ops::Range;

use hashbrown::HashMap;
use sums::{Sum, type_seed, value_hash};

use super::patch::{Differ, REMOVED};
use super::wire::{self, FRAME_BYTES, KINDS, MAX_NAME_BYTES, StateId, put, put_bytes, put_slot};
use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::persist::save::encoder::{Encoder, Purpose};
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::outline::{Entry, Outline};
use crate::persist::save::output::Output;
use crate::persist::save::{save_error, staging};
use crate::persist::selection::{Members, Selection};
use crate::storage::Version;
use crate::types::Kind;

/// The selected entities of one of the two managers.
#[derive(Clone, Copy)]
struct View<'w> {
    world: &'w EntityManager,
    members: &'w Members,
    /// If there is a filter: the sum of the hashes of the selected entities, by the version of each list of rows.
    selected: &'w HashMap<Version, Sum>,
}

impl View<'_> {
    #[inline]
    fn has(self, entity: Entity) -> bool {
        self.world.is_alive(entity) && self.members.has(entity)
    }
}

struct Maker<'w> {
    /// The base, and then the present. Every other pair here is in that order too.
    views: [View<'w>; 2],
    types: &'w [Entry],
    /// The ids of the two states so far.
    sums: [Sum; 2],
    /// For values that are only hashed or compared.
    encoder: Encoder,
    /// For values that are sent, which must load again.
    output: Output<'w>,
    blocks: blocks::Blocks,
    differ: Differ,
    /// The changes of one type's values, before they are sorted.
    changes: Vec<u8>,
    body: Vec<u8>,
}

/// Returns the ids of the two states, and the body.
pub fn compare(
    base: &EntityManager,
    world: &EntityManager,
    selection: &Selection<'_>,
) -> Result<(StateId, StateId, Vec<u8>)> {
    world.state.storage.assert_own_copy();
    if let Some(info) = selection.transient_in_filter(world) {
        let problem =
            "a delta's filter cannot name a `transient` type, since its base has none; mark it `no_save`";
        return invalid(problem).for_type(info.name()).map_err(save_error);
    }
    let (mut old, mut new) = (Outline::of_part(base, selection)?, Outline::of_part(world, selection)?);
    let mut types = Vec::from_iter(old.types.drain(..).chain(new.types.drain(..)));
    types.sort_by(|a, b| kind_number(a).cmp(&kind_number(b)).then_with(|| a.info.order(b.info)));
    types.dedup_by_key(|entry| entry.info);
    let (outlines, selected) = ([&old, &new], [&old, &new].map(columns::sum_selected));
    let mut maker = Maker {
        views: [0, 1].map(|side| View {
            world: outlines[side].world,
            members: &outlines[side].members,
            selected: &selected[side],
        }),
        types: &types,
        sums: [Wrapping(0); 2],
        encoder: Encoder::new(Purpose::Binary),
        output: Output::of_types(&types, Purpose::Binary),
        blocks: blocks::Blocks::new(),
        differ: Differ::default(),
        changes: Vec::new(),
        body: Vec::new(),
    };
    maker.write_body().map_err(save_error)?;
    Ok((maker.sums[0].0, maker.sums[1].0, maker.body))
}

fn kind_number(entry: &Entry) -> u64 {
    KINDS.iter().position(|&kind| kind == entry.info.kind()).expect("no event is selected") as u64
}

/// The bytes of a value, to hash or compare. One that takes no memory has nothing that could differ.
#[inline]
fn encode<'e>(encoder: &'e mut Encoder, entry: &Entry, value: ValueRef<'_>) -> SaveResult<&'e [u8]> {
    encoder.out.clear();
    if entry.info.size() > 0
        && let Err(error) = (entry.codec.encode)(value, encoder)
    {
        return invalid(error.0).for_type(entry.info.name());
    }
    Ok(&encoder.out)
}

impl Maker<'_> {
    fn write_body(&mut self) -> SaveResult {
        let [gone, came] = self.compare_entities()?;
        put(&mut self.body, self.views[1].world.tag().into());
        for (entities, with_generations) in [(gone, false), (came, true)] {
            let mut lowest = 0;
            put(&mut self.body, entities.len() as u64);
            for entity in entities {
                put_slot(&mut self.body, &mut lowest, entity.index());
                if with_generations {
                    put(&mut self.body, entity.generation().into());
                }
            }
        }
        for (position, entry) in self.types.iter().enumerate() {
            self.changes.clear();
            match entry.info.kind() {
                Kind::Component => self.write_component(position),
                Kind::Relation => self.write_relation(position),
                _ => self.write_resource(position),
            }?;
            wire::check_size(FRAME_BYTES + self.body.len())?;
        }
        wire::check_size(FRAME_BYTES + self.body.len())
    }

    /// Writes the name of a type, or its path if the name is another type's too.
    fn begin_section(&mut self, entry: &Entry) -> SaveResult {
        let (info, views) = (entry.info, self.views);
        let names_it = |key: &&str| {
            let mut found = views.iter().map(|view| staging::resolve(view.world, info.kind(), key, None));
            key.len() <= MAX_NAME_BYTES && found.any(|found| found.ok() == Some(info))
        };
        let Some(key) = [info.name(), info.path()].into_iter().find(names_it) else {
            return invalid(format!(
                "a mirror could not find the type: its name and path are another type's too, or have more \
                 than {MAX_NAME_BYTES} bytes; give it the option `name = \"…\"`"
            ))
            .for_type(info.name());
        };
        put(&mut self.body, kind_number(entry));
        put_bytes(&mut self.body, key.as_bytes());
        put(&mut self.body, entry.saving.version.into());
        Ok(())
    }

    /// Compares two values, and adds their change to `changes` if they differ or if `always`. Returns the
    /// range of that, and the hash of the new value under `seed`.
    fn compare_values(
        &mut self,
        position: usize,
        seed: u64,
        (old, new): (Option<ValueRef<'_>>, ValueRef<'_>),
        always: bool,
    ) -> SaveResult<(Option<Range<usize>>, Sum)> {
        let (entry, start) = (&self.types[position], self.changes.len());
        self.output.encoder.out.clear();
        self.output.value(position, new)?;
        let sent = &self.output.encoder.out[..];
        let compared = if entry.info.size() > 0 { sent } else { &[] };
        let old = old.map(|old| encode(&mut self.encoder, entry, old)).transpose()?;
        let differs = always || old != Some(compared);
        if differs {
            self.differ.write(&mut self.changes, old.filter(|_| entry.info.size() > 0), sent);
        }
        Ok((differs.then_some(start..self.changes.len()), value_hash(seed, compared)))
    }

    fn write_resource(&mut self, position: usize) -> SaveResult {
        let entry = &self.types[position];
        let [old, new] = self
            .views
            .map(|view| Some(view.world.state.resources.get(entry.info.id())?.value.as_ref()?.as_ref()));
        let seed = type_seed(entry);
        if let Some(old) = old {
            self.sums[0] += value_hash(seed, encode(&mut self.encoder, entry, old)?);
        }
        match new {
            Some(new) => {
                let (_, hash) = self.compare_values(position, seed, (old, new), false)?;
                self.sums[1] += hash;
            }
            None => self.changes.push(REMOVED),
        }
        if !self.changes.is_empty() {
            self.begin_section(entry)?;
            self.body.extend_from_slice(&self.changes);
        }
        Ok(())
    }
}
