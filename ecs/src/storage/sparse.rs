//! A sparse set: one component's values in a table of their own, found by entity index.

use alloc::vec::Vec;

use super::{Changes, Flags, Table, set_growing};
use crate::entity::Entity;
use crate::types::ComponentInfo;

pub(super) const ABSENT: u32 = u32::MAX;

/// `rows[e.index()]` is the row of `e` in `dense`, which has exactly one column.
pub struct SparseSet {
    pub(super) rows: Vec<u32>,
    pub(super) dense: Table,
}

impl SparseSet {
    pub(super) fn new(info: &'static ComponentInfo) -> Self {
        Self { rows: Vec::new(), dense: Table::new(&[info], Flags::of(info)) }
    }

    #[inline(always)]
    pub(crate) fn dense(&self) -> &Table {
        &self.dense
    }

    /// The row of an entity that is known to be alive.
    #[inline(always)]
    pub(crate) fn position(&self, entity: Entity) -> Option<usize> {
        match self.rows.get(entity.index() as usize) {
            Some(&row) if row != ABSENT => Some(row as usize),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn base(&self) -> *mut u8 {
        // SAFETY: the table has exactly one column.
        unsafe { self.dense.columns.get_unchecked(0) }.data.as_ptr()
    }

    #[inline]
    pub(crate) fn changes(&self) -> Option<&Changes> {
        self.dense.columns[0].changes.as_deref()
    }

    /// Gives a row to an entity that has none.
    ///
    /// # Safety
    /// There is a spare row, and the caller initialises it at once.
    #[inline(always)]
    pub(super) unsafe fn push(&mut self, entity: Entity) -> usize {
        let row = self.dense.len();
        set_growing(&mut self.rows, entity.index() as usize, row as u32, ABSENT);
        self.dense.entities_mut().push(entity);
        row
    }

    /// # Safety
    /// `row` is the row of `entity`. Its value has been moved out, or it leaks.
    #[inline(always)]
    pub(super) unsafe fn close_gap(&mut self, entity: Entity, row: usize) {
        self.dense.close_tick_gap(row);
        // SAFETY: an entity's row is below `len`, and its value is not used again.
        let moved = unsafe { self.dense.close_gap(row) };
        self.forget(entity, moved, row);
    }

    /// Notes that `entity` has left `row`, and that `moved` has taken it.
    #[inline(always)]
    pub(super) fn forget(&mut self, entity: Entity, moved: Option<Entity>, row: usize) {
        self.rows[entity.index() as usize] = ABSENT;
        if let Some(moved) = moved {
            self.rows[moved.index() as usize] = row as u32;
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.dense.shrink_to_fit();
        self.rows.truncate(self.rows.iter().rposition(|&row| row != ABSENT).map_or(0, |last| last + 1));
        self.rows.shrink_to_fit();
    }
}
