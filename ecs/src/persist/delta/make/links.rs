//! Compares the links of a relation. The age of a link is part of its value, and gives the order.

use alloc::vec::Vec;

use super::columns::is_plain;
use super::sums::{ColumnKey, mix, recall, remember, type_seed, value_hash};
use super::{Maker, View, encode};
use crate::entity::Entity;
use crate::erased::ValueRef;
use crate::persist::delta::Info;
use crate::persist::delta::wire::put;
use crate::persist::save::error::{ErrorContext, SaveResult};
use crate::relation::store::AnyLinks;
use crate::storage::Version;

impl<'w> View<'w> {
    fn store(self, info: Info) -> Option<&'w dyn AnyLinks> {
        self.world.state.links.get(info.id()).map(|links| &**links)
    }

    /// Stands for the selected links, as for a column.
    fn key(self, info: Info) -> Option<ColumnKey> {
        let selected = (!self.members.is_all()).then(|| self.selected.values().sum());
        Some(ColumnKey { rows: self.store(info)?.graph().version.get(), values: Version::NONE, selected })
    }

    /// The selected links, each with its age and value.
    fn links(self, info: Info) -> impl Iterator<Item = ([Entity; 2], u64, ValueRef<'w>)> {
        self.store(info).into_iter().flat_map(move |links| {
            let edges =
                links.graph().edges().filter(move |(_, ends)| ends.iter().all(|&end| self.members.has(end)));
            edges.filter_map(|(edge, ends)| Some((ends, links.graph().age(edge), links.value(edge)?)))
        })
    }

    fn link(self, info: Info, [source, target]: [Entity; 2]) -> Option<(u64, ValueRef<'w>)> {
        let links = self.store(info)?;
        let edge = links
            .graph()
            .find(source, target)
            .filter(|_| self.members.has(source) && self.members.has(target))?;
        Some((links.graph().age(edge), links.value(edge)?))
    }
}

fn put_ends(out: &mut Vec<u8>, last_source: &mut u32, [source, target]: [u32; 2]) {
    put(out, (source - core::mem::replace(last_source, source)).into());
    put(out, target.into());
}

impl Maker<'_> {
    pub(super) fn write_relation(&mut self, position: usize) -> SaveResult {
        let (entry, before) = (&self.types[position], self.sums);
        let keys = self.views.map(|view| view.key(entry.info).filter(|_| is_plain(entry)));
        match keys[0].filter(|_| keys[0] == keys[1]).and_then(recall) {
            Some(sum) => self.sums = before.map(|before| before + sum),
            None => self.compare_links(position)?,
        }
        for (side, key) in keys.into_iter().enumerate() {
            key.inspect(|&key| remember(key, self.sums[side] - before[side]));
        }
        Ok(())
    }

    fn compare_links(&mut self, position: usize) -> SaveResult {
        let (entry, [base, present]) = (&self.types[position], self.views);
        let (info, seed) = (entry.info, type_seed(entry));
        let seed =
            |[source, target]: [Entity; 2], age| mix(mix(mix(seed, source.to_bits()), target.to_bits()), age);
        let (mut removed, mut changed) = (Vec::new(), Vec::new());
        for (ends, age, value) in base.links(info) {
            let hash =
                value_hash(seed(ends, age), encode(&mut self.encoder, entry, value).for_entity(ends[0])?);
            self.sums[0] += hash;
            match present.link(info, ends) {
                Some((new_age, _)) if new_age == age && info.size() == 0 => self.sums[1] += hash,
                Some((new_age, new)) => {
                    let compared = self.compare_values(
                        position,
                        seed(ends, new_age),
                        (Some(value), new),
                        new_age != age,
                    );
                    let (change, hash) = compared.for_entity(ends[0])?;
                    changed.extend(change.map(|change| (ends.map(Entity::index), new_age, change)));
                    self.sums[1] += hash;
                }
                None => removed.push(ends.map(Entity::index)),
            }
        }
        for (ends, age, value) in present.links(info).filter(|&(ends, ..)| base.link(info, ends).is_none()) {
            let (change, hash) =
                self.compare_values(position, seed(ends, age), (None, value), true).for_entity(ends[0])?;
            changed.extend(change.map(|change| (ends.map(Entity::index), age, change)));
            self.sums[1] += hash;
        }
        if removed.is_empty() && changed.is_empty() {
            return Ok(());
        }
        self.begin_section(entry)?;
        removed.sort_unstable();
        changed.sort_unstable_by_key(|link| link.0);
        let mut last_source = 0;
        put(&mut self.body, removed.len() as u64);
        removed.into_iter().for_each(|ends| put_ends(&mut self.body, &mut last_source, ends));
        last_source = 0;
        put(&mut self.body, changed.len() as u64);
        for (ends, age, change) in changed {
            put_ends(&mut self.body, &mut last_source, ends);
            put(&mut self.body, age);
            self.body.extend_from_slice(&self.changes[change]);
        }
        Ok(())
    }
}
