//! Compares entities and components, a pair of like tables at a time.
//!
//! A row is *clean* if it has the same entity and value on both sides, and most are. Only the other rows are
//! looked up by entity, encoded and hashed.

use alloc::vec::Vec;
use core::num::Wrapping;
use core::ops::Range;

use hashbrown::HashMap;

use super::blocks::{BLOCK, bits, rows_in};
use super::sums::{ColumnKey, Sum, entity_hash, mix, recall, remember, type_seed, value_hash};
use super::{Maker, View, encode};
use crate::entity::Entity;
use crate::erased::ValueSlice;
use crate::persist::delta::patch::REMOVED;
use crate::persist::delta::wire::{put, put_slot};
use crate::persist::save::error::{ErrorContext, SaveResult};
use crate::persist::save::outline::{Entry, Outline};
use crate::storage::{Table, Version};

/// A column of a table that has rows.
#[derive(Clone, Copy)]
struct Column<'w> {
    table: &'w Table,
    /// `None` for the column of ids.
    values: Option<ValueSlice<'w>>,
    key: ColumnKey,
}

impl<'w> Column<'w> {
    fn new(view: View<'w>, table: &'w Table, values: Option<ValueSlice<'w>>, version: Version) -> Self {
        let rows = table.rows_version();
        Self {
            table,
            values,
            key: ColumnKey { rows, values: version, selected: view.selected.get(&rows).copied() },
        }
    }
}

/// Returns [`View::selected`].
pub(super) fn sum_selected(Outline { world, members, .. }: &Outline<'_>) -> HashMap<Version, Sum> {
    let tables = world.state.storage.tables_and_sets().filter(|table| table.len() > 0 && !members.is_all());
    let sum = |table: &Table| {
        table.entities().iter().copied().filter(|&entity| members.has(entity)).map(entity_hash).sum()
    };
    tables.map(|table| (table.rows_version(), sum(table))).collect()
}

/// Pairs the columns of like tables. Both lists are in iteration order.
fn pair<'w>(
    [old, new]: [impl Iterator<Item = Column<'w>>; 2],
) -> impl Iterator<Item = [Option<Column<'w>>; 2]> {
    let (mut old, mut new) = (old.peekable(), new.peekable());
    core::iter::from_fn(move || {
        let order = old.peek().zip(new.peek()).map(|(old, new)| old.table.order(new.table));
        let pair = [
            old.next_if(|_| order.is_none_or(|o| o.is_le())),
            new.next_if(|_| order.is_none_or(|o| o.is_ge())),
        ];
        pair.iter().any(Option::is_some).then_some(pair)
    })
}

/// The entities of a block of rows.
fn block<'w>(column: Option<Column<'w>>, rows: &Range<usize>) -> &'w [Entity] {
    let entities = column.map_or(&[][..], |column| column.table.entities());
    &entities[rows.start.min(entities.len())..rows.end.min(entities.len())]
}

impl<'w> Maker<'w> {
    /// Lists the selected rows of each side that are not clean.
    fn dirty_rows(&mut self, entry: Option<&Entry>, columns: [Option<Column<'w>>; 2]) -> [Vec<usize>; 2] {
        let mut dirty = [Vec::new(), Vec::new()];
        let keys = columns.map(|column| column.map(|column| column.key));
        let is_plain = entry.is_none_or(is_plain);
        if is_plain && keys[0] == keys[1] {
            return dirty;
        }
        let [old_versions, new_versions] = keys.map(|key| key.map(|key| (key.rows, key.values)));
        let values =
            entry.filter(|entry| entry.info.size() > 0 && !(is_plain && old_versions == new_versions));
        let len = columns.iter().flatten().map(|column| column.table.len()).max().unwrap_or(0);
        for rows in (0..len).step_by(BLOCK).map(|first| first..first + BLOCK) {
            let entities = columns.map(|column| block(column, &rows));
            let selected = [0, 1].map(|side| match self.views[side].members {
                all if all.is_all() => u64::MAX.unbounded_shr((BLOCK - entities[side].len()) as u32),
                members => bits(entities[side].iter(), |&entity| members.has(entity)),
            });
            let mut clean = selected[0] & selected[1];
            if old_versions.map(|versions| versions.0) != new_versions.map(|versions| versions.0)
                && entities[0] != entities[1]
            {
                clean &= bits(entities[0].iter().zip(entities[1]), |(old, new)| old == new);
            }
            if let (Some(entry), [Some(old), Some(new)]) = (values, columns.map(|column| column?.values))
                && clean != 0
            {
                clean = self.blocks.equal_rows(entry, [old, new], rows.start, clean);
            }
            [0, 1]
                .into_iter()
                .for_each(|side| dirty[side].extend(rows_in(rows.start, selected[side] & !clean)));
        }
        dirty
    }

    /// The sum of the hashes of some rows of a column.
    fn sum_rows(
        &mut self,
        entry: Option<&Entry>,
        column: Column<'_>,
        rows: impl Iterator<Item = usize>,
    ) -> SaveResult<Sum> {
        let (entities, mut sum) = (column.table.entities(), Wrapping(0));
        let Some((entry, values)) = entry.zip(column.values) else {
            return Ok(rows.map(|row| entity_hash(entities[row])).sum());
        };
        let seed = type_seed(entry);
        for row in rows {
            let bytes = encode(&mut self.encoder, entry, values.get(row)).for_entity(entities[row])?;
            sum += value_hash(mix(seed, entities[row].to_bits()), bytes);
        }
        Ok(sum)
    }

    /// Adds a pair of columns to the ids of the states. `gained` is the sum of the new one's dirty rows.
    fn add_sums(
        &mut self,
        entry: Option<&Entry>,
        [old, new]: [Option<Column<'_>>; 2],
        lost: &[usize],
        gained: Sum,
    ) -> SaveResult {
        let (is_plain, mut sums) = (entry.is_none_or(is_plain), [Wrapping(0), gained]);
        if let Some(old) = old {
            sums[0] = match is_plain.then(|| recall(old.key)).flatten() {
                Some(sum) => sum,
                None => {
                    let (members, entities) = (self.views[0].members, old.table.entities());
                    self.sum_rows(entry, old, (0..entities.len()).filter(|&row| members.has(entities[row])))?
                }
            };
            sums[1] += sums[0] - self.sum_rows(entry, old, lost.iter().copied())?;
        }
        for (side, column) in [old, new].into_iter().enumerate() {
            self.sums[side] += sums[side];
            column.filter(|_| is_plain).inspect(|column| remember(column.key, sums[side]));
        }
        Ok(())
    }

    /// Returns the entities that have gone and those that have come, each sorted.
    pub(super) fn compare_entities(&mut self) -> SaveResult<[Vec<Entity>; 2]> {
        let mut lists = [Vec::new(), Vec::new()];
        for columns in pair(self.views.map(|view| {
            let tables = view.world.state.storage.ordered_tables().filter(|table| table.len() > 0);
            tables.map(move |table| Column::new(view, table, None, Version::NONE))
        })) {
            let (dirty, mut gained) = (self.dirty_rows(None, columns), Wrapping(0));
            for (side, column) in columns.into_iter().enumerate() {
                let Some(column) = column else { continue };
                let entities = dirty[side].iter().map(|&row| column.table.entities()[row]);
                gained = if side == 1 { entities.clone().map(entity_hash).sum() } else { gained };
                lists[side].extend(entities.filter(|&entity| !self.views[1 - side].has(entity)));
            }
            self.add_sums(None, columns, &dirty[0], gained)?;
        }
        lists.iter_mut().for_each(|list| list.sort_unstable());
        Ok(lists)
    }

    pub(super) fn write_component(&mut self, position: usize) -> SaveResult {
        let (entry, [base, present]) = (&self.types[position], self.views);
        let (id, seed, mut changed) = (entry.info.id(), type_seed(entry), Vec::new());
        self.changes.push(REMOVED);
        for columns in pair(self.views.map(|view| {
            let columns = view.world.state.storage.columns(id);
            columns.map(move |(table, values, version)| Column::new(view, table, Some(values), version))
        })) {
            let ([lost, dirty], mut gained) = (self.dirty_rows(Some(entry), columns), Wrapping(0));
            if let Some(old) = columns[0] {
                let entities = lost.iter().map(|&row| old.table.entities()[row]);
                let bare = entities
                    .filter(|&entity| present.has(entity) && !present.world.state.storage.has(entity, id));
                changed.extend(bare.map(|entity| (entity.index(), 0..1)));
            }
            if let Some(Column { table, values: Some(values), .. }) = columns[1] {
                for row in dirty {
                    let entity = table.entities()[row];
                    let old = base.world.state.storage.value(entity, id).filter(|_| base.members.has(entity));
                    let compared = self.compare_values(
                        position,
                        mix(seed, entity.to_bits()),
                        (old, values.get(row)),
                        false,
                    );
                    let (change, hash) = compared.for_entity(entity)?;
                    changed.extend(change.map(|change| (entity.index(), change)));
                    gained += hash;
                }
            }
            self.add_sums(Some(entry), columns, &lost, gained)?;
        }
        if !changed.is_empty() {
            self.begin_section(entry)?;
            changed.sort_unstable_by_key(|change| change.0);
            put(&mut self.body, changed.len() as u64);
            let mut lowest = 0;
            for (slot, change) in changed {
                put_slot(&mut self.body, &mut lowest, slot);
                self.body.extend_from_slice(&self.changes[change]);
            }
        }
        Ok(())
    }
}

/// Whether the type cannot change through `&`, so that equal versions mean equal values.
pub(super) fn is_plain(entry: &Entry) -> bool {
    entry.info.is_freeze() || entry.info.size() == 0
}
