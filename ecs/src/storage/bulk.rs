//! Many entities into one table at once, a column at a time, for loads.

use super::{Location, Storage, TableId};
use crate::entity::Entity;
use crate::erased::ValueQueue;
use crate::error::Result;
use crate::types::ComponentInfo;

impl Storage {
    /// Brings committed ids to life. Each of `columns` is a table component on the fast path, with the queue
    /// that holds its next values.
    pub fn spawn_rows(
        &mut self,
        ids: &[Entity],
        columns: &[(&'static ComponentInfo, usize)],
        queues: &mut [ValueQueue],
    ) -> Result<()> {
        let id = self.table_beside(TableId::EMPTY, columns.iter().map(|column| column.0), true)?;
        self.reserve_rows(id, ids.len())?;
        let table = &mut self.tables[id.index()];
        let first = table.len();
        assert_eq!(table.columns.len(), columns.len());
        for column in &table.columns {
            let source = columns.iter().find(|source| source.0.id() == column.id);
            let queue = &mut queues[source.expect("the table was made for these").1];
            assert!(column.changes.is_none() && queue.vtable().type_id() == column.info.vtable.type_id());
            // SAFETY: the type is checked, the queue has given the values up, and there is room.
            unsafe {
                column.at(first).copy_from_nonoverlapping(queue.take_raw(ids.len()), ids.len() * column.size)
            };
        }
        for (offset, &entity) in ids.iter().enumerate() {
            assert!(self.entities.is_vacant(entity));
            self.entities.occupy(entity, Location { table: id, row: first + offset });
            table.entities_mut().push(entity);
        }
        Ok(())
    }
}
