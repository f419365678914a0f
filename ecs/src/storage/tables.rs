//! Finding and making the table for a set of components.

use alloc::vec::Vec;

use super::{Storage, Table, TableId, set_growing};
use crate::error::{Error, Result};
use crate::types::{ComponentInfo, TypeIndex};

impl Storage {
    /// The table that differs from `from` by having, or by lacking, the registered `components`.
    pub(super) fn table_beside(
        &mut self,
        from: TableId,
        components: impl Iterator<Item = &'static ComponentInfo>,
        present: bool,
    ) -> Result<TableId> {
        let mut signature = core::mem::take(&mut self.signature);
        signature.clear();
        signature.extend(
            components
                .filter(|c| !c.is_sparse() && self.table_has(from, c.id()) != present)
                .map(|info| info.id()),
        );
        let single = if let [only] = signature[..] { Some(only.index()) } else { None };
        let known = single.and_then(|id| *self.stores[id].edges.get(from.index())?);
        if signature.is_empty() || known.is_some() {
            self.signature = signature;
            return Ok(known.unwrap_or(from));
        }
        let changed = signature.len();
        for info in self.tables[from.index()].components() {
            if !signature[..changed].contains(&info.id()) {
                signature.push(info.id());
            }
        }
        if !present {
            signature.drain(..changed);
        }
        signature.sort_unstable();
        signature.dedup();
        let found = self.by_signature.get(&signature[..]).copied();
        let to = found.map_or_else(|| self.add_table(&signature, None), Ok);
        self.signature = signature;
        let to = to?;
        if let Some(id) = single {
            set_growing(&mut self.stores[id].edges, from.index(), Some(to), None);
            set_growing(&mut self.stores[id].edges, to.index(), Some(from), None);
        }
        Ok(to)
    }

    /// Our table with the components of `table`, which is number `id` in another storage. A new one
    /// gets the same number if that is free, which spares a copy from renumbering every slot.
    pub(super) fn table_like(&mut self, table: &Table, id: TableId) -> Result<TableId> {
        let is_same = |own: &Table| own.components().eq(table.components());
        if self.tables.get(id.index()).is_some_and(is_same) {
            return Ok(id);
        }
        let mut signature = core::mem::take(&mut self.signature);
        table.write_signature(&mut signature);
        let found = self.by_signature.get(&signature[..]).copied();
        let own = found.map_or_else(|| self.add_table(&signature, Some(id)), Ok);
        self.signature = signature;
        own
    }

    #[cold]
    fn add_table(&mut self, signature: &[TypeIndex], wanted: Option<TableId>) -> Result<TableId> {
        let id = self
            .take_table_id(wanted)
            .ok_or(Error::Capacity { what: "more than 262,144 combinations of table components" })?;
        let stores = signature.iter().map(|id| &self.stores[id.index()]);
        let mut components: Vec<_> =
            stores.clone().map(|store| store.info.expect("components are registered first")).collect();
        components.sort_unstable_by(|a, b| a.order(b));
        self.tables[id.index()] = Table::new(&components, stores.map(|store| store.flags).collect());
        insert_in_order(&mut self.order, id, &self.tables);
        for component in signature {
            insert_in_order(&mut self.stores[component.index()].tables, id, &self.tables);
        }
        self.by_signature.insert(signature.into(), id);
        self.refresh_bases(id);
        self.add_to_matches(id);
        self.reclaimer.count_new_table();
        Ok(id)
    }

    /// The number of a vacant table: `wanted` if it can be had, and else the lowest.
    fn take_table_id(&mut self, wanted: Option<TableId>) -> Option<TableId> {
        let wanted = wanted.filter(|id| id.index() >= self.tables.len() || self.vacant.contains(id));
        let id = wanted.or(self.vacant.first().copied()).or(TableId::new(self.tables.len()))?;
        while self.tables.len() <= id.index() {
            self.vacant.extend(TableId::new(self.tables.len()));
            self.tables.push(Table::vacant());
        }
        self.vacant.take(&id)
    }

    /// Updates the stores' pointers to the columns of a table. Call it whenever those have moved.
    pub(super) fn refresh_bases(&mut self, table: TableId) {
        let disabled = self.tables[table.index()].is_disabled();
        for (id, base) in self.tables[table.index()].bases() {
            self.stores[id.index()].set_base(table, base, disabled);
        }
    }

    #[inline]
    pub(super) fn reserve_rows(&mut self, table: TableId, additional: usize) -> Result<()> {
        if self.tables[table.index()].spare() < additional {
            self.tables[table.index()].grow(additional)?;
            self.refresh_bases(table);
        }
        Ok(())
    }
}

/// Adds a table to a list that is in iteration order.
pub(super) fn insert_in_order(list: &mut Vec<TableId>, id: TableId, tables: &[Table]) {
    let at = list.partition_point(|other| tables[other.index()].order(&tables[id.index()]).is_lt());
    list.insert(at, id);
}
