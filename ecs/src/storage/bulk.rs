//! Many entities into one table at once, a column at a time, for loads.

use super::{Location, Storage, Stored, TableId};
use crate::entity::Entity;
use crate::erased::ValueQueue;
use crate::error::Result;

impl Storage {
    /// Brings committed ids to life. Each of `columns` is a plain table component, with the pile
    /// that holds its next values.
    pub fn spawn_run(
        &mut self,
        ids: &[Entity],
        columns: &[(&'static Stored, usize)],
        piles: &mut [ValueQueue],
    ) -> Result<()> {
        let id = self.table_beside(TableId::EMPTY, columns.iter().map(|column| column.0), true)?;
        self.reserve_rows(id, ids.len())?;
        let table = &mut self.tables[id.index()];
        let first = table.len();
        assert_eq!(table.columns.len(), columns.len());
        for column in &table.columns {
            let source = columns.iter().find(|source| source.0.id == column.id);
            let pile = &mut piles[source.expect("the table was made for these").1];
            assert!(column.changes.is_none() && pile.vtable().type_id() == column.stored.vtable.type_id());
            // SAFETY: the type is checked, the pile has given the values up, and there is room.
            unsafe {
                column.at(first).copy_from_nonoverlapping(pile.take_raw(ids.len()), ids.len() * column.size)
            };
        }
        for (offset, &entity) in ids.iter().enumerate() {
            assert!(self.entities.is_vacant(entity));
            self.entities.occupy(entity, Location { table: id, row: first + offset });
            table.entities.push(entity);
        }
        Ok(())
    }
}
