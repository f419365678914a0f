//! Hiding disabled entities from queries.
//!
//! `Disabled` is a table component, so a query over tables just leaves some out. A sparse set holds
//! the values of enabled and disabled entities side by side, and is cut into the stretches between them.

use super::{Chunk, SparseSet, Storage, Table, TableId};
use crate::entity::Entity;
use crate::types::TypeIndex;

impl Storage {
    /// As [`bases`](Self::bases), but null for the tables of disabled entities.
    #[inline(always)]
    pub fn enabled_bases(&self, id: TypeIndex) -> &[*mut u8] {
        match self.stores.get(id.index()) {
            Some(store) => &store.enabled_bases,
            None => &[],
        }
    }

    /// Whether an entity is alive and disabled.
    #[inline]
    pub fn is_disabled(&self, entity: Entity) -> bool {
        self.entities.locate(entity).is_some_and(|at| self.tables[at.table.index()].is_disabled())
    }

    /// Whether `set` may hold a disabled entity. It looks only while that is quicker than testing each row.
    #[inline]
    pub(super) fn may_hold_disabled(&self, set: &SparseSet) -> bool {
        self.disabled.is_some_and(|id| self.search_disabled(id, set))
    }

    #[inline(never)]
    fn search_disabled(&self, disabled: TypeIndex, set: &SparseSet) -> bool {
        let mut entities = self.tables_with(disabled).flat_map(Table::entities).enumerate();
        entities.any(|(count, &entity)| count > set.dense().len() || set.position(entity).is_some())
    }

    /// The first stretch of enabled entities from row `first` of a sparse set.
    #[inline(never)]
    pub(super) fn enabled_rows<'w>(&self, dense: &'w Table, first: usize) -> Option<Chunk<'w>> {
        let start = first + dense.entities()[first..].iter().position(|&entity| !self.is_disabled(entity))?;
        let len = dense.entities()[start..].iter().take_while(|&&entity| !self.is_disabled(entity)).count();
        Some(Chunk { id: TableId::EMPTY, table: dense, start, len })
    }
}
