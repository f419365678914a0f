//! The fast path for cloning an entity: its row goes straight into a table.

use super::{ChangeTick, Flags, Location, Storage, TableId};
use crate::entity::Entity;
use crate::erased::ValueMut;
use crate::error::{Error, Result};
use crate::support::{ScopeGuard, drain_past_panics};
use crate::types::EntityMap;

/// The tables of the last original and of its copy. The next entity of a tree usually has the same.
#[derive(Default)]
pub struct LastTables(Option<(TableId, TableId)>);

impl Storage {
    /// Spawns an enabled copy of a live entity, under a committed id or a new one, with the ids in its
    /// values remapped. It declines, with `None`, if a sparse set, an index or a rule about
    /// `Disabled` is involved. Every other rule holds for the copy, since it does for the original.
    /// `last` serves the entities of one tree.
    pub fn try_clone_row(
        &mut self,
        original: Entity,
        id: Option<Entity>,
        map: &mut EntityMap,
        last: &mut LastTables,
        now: ChangeTick,
    ) -> Result<Option<Entity>> {
        let Some(from) = self.entities.locate(original) else { return Ok(None) };
        let flags = self.tables[from.table.index()].flags;
        let disabled = self.disabled.filter(|_| flags.intersects(Flags::DISABLED)).map(|id| self.store(id));
        if flags.intersects(Flags::INDEXED)
            || disabled.is_some_and(|store| store.flags.intersects(Flags::RULED))
            || self.sparse.iter().any(|info| !info.is_transient() && self.has(original, info.id()))
        {
            return Ok(None);
        }
        let to = match last.0 {
            Some((source, target)) if source == from.table => target,
            _ => self.table_beside(from.table, disabled.and_then(|store| store.info).into_iter(), false)?,
        };
        last.0 = Some((from.table, to));
        self.reserve_rows(to, 1)?;
        let (source, target) = (&self.tables[from.table.index()], &self.tables[to.index()]);
        let at = Location { table: to, row: target.len() };

        // Until the row has an entity, the values that are cloned so far belong to this guard.
        let mut cloned = ScopeGuard::new(0, |count| {
            drain_past_panics(&mut (target.columns[..*count].iter(), at.row), |(columns, row)| {
                // SAFETY: these columns have a value in the spare row, and each comes once.
                columns.next().map(|column| unsafe { column.info.vtable.drop(column.at(*row), 1) }).is_some()
            });
        });
        let originals = source.columns.iter().filter(|column| Some(column.id) != self.disabled);
        for (column, original) in target.columns.iter().zip(originals) {
            let vtable = &column.info.vtable;
            assert!(column.id == original.id, "both tables are in name order");
            if !vtable.can_clone() {
                return Err(Error::NotCloneable { name: column.info.name(), for_snapshot: false });
            }
            // SAFETY: the columns are of one type. The original's row is live and the new one is spare, so
            // they differ, and nothing else can reach the new one.
            let value = unsafe {
                vtable.clone_one(original.at(from.row), column.at(at.row));
                ValueMut::new(column.at(at.row), vtable)
            };
            cloned.value += 1;
            map.apply(column.info, value)?;
            if let Some(changes) = &column.changes {
                changes.added.set(at.row, now);
                changes.changed.set(at.row, now);
            }
        }
        let Some(entity) = self.entities.occupy_or_allocate(id, at) else {
            return Err(Error::Capacity { what: "that many entities" });
        };
        cloned.value = 0;
        drop(cloned);
        self.tables[to.index()].entities_mut().push(entity);
        Ok(Some(entity))
    }
}
