//! Finding the rows that have the data `D` and pass the filter `F`.
//!
//! The candidates come in chunks. In a *dense* query every candidate matches, so one cursor serves
//! a whole chunk. Where only joins can fail, a chunk is cut into runs, and one cursor serves each. In any
//! other query, each candidate is tested by a [`RowWalk`].

use core::marker::PhantomData;

use super::{EntityRow, Fetch, Param, RunContext};
use crate::access::{Access, Facts, Shape};
use crate::entity::Entity;
use crate::storage::{Chunk, Chunks, Location, Matches, Scan, Storage};

/// What follows from the types of a query, or of the rows of a system.
pub struct Selection<D, F>(PhantomData<(D, F)>);

impl<D: Fetch, F: Fetch> Selection<D, F> {
    pub const ACCESS: &'static Access = <(D, F)>::ACCESS;
    pub const SHAPE: Shape = Self::ACCESS.shape();
    /// Whether every candidate matches.
    pub const DENSE: bool = !matches!(Self::SHAPE, Shape::Rows);
    pub const HIDES_DISABLED: bool = !Self::ACCESS.names_disabled();
    /// Whether the candidates are whole tables, of which only joins leave rows out.
    pub const JOINED: bool = Self::ACCESS.facts().has(Facts::JOINS) && !Self::SPARSE && !Self::TRACKS;
    const SPARSE: bool = Self::ACCESS.facts().has(Facts::SPARSE);
    const TRACKS: bool = Self::ACCESS.facts().has(Facts::TRACKS);

    #[inline(always)]
    pub fn matches(storage: &Storage) -> &Matches {
        storage.matches(Self::ACCESS)
    }

    #[inline(always)]
    pub fn candidates<'w>(storage: &'w Storage, matches: &'w Matches) -> Chunks<'w> {
        if Self::SPARSE { matches.chunks(storage) } else { matches.table_chunks(storage) }
    }

    /// The row of an entity that was looked up, and whether it is hidden in a way that no term will notice.
    ///
    /// # Safety
    /// The run of `cx` is under way, and `at` is the location of a live entity.
    #[inline(always)]
    pub unsafe fn row_at(cx: &RunContext, at: Location) -> (bool, EntityRow) {
        // SAFETY: a location names a table that exists, and a row in it.
        unsafe {
            let table = cx.storage().tables().get_unchecked(at.table.index());
            // A selection that requires a column finds none in the table of a disabled entity.
            let is_hidden =
                const { Self::HIDES_DISABLED && !Self::ACCESS.requires_a_column() } && table.is_disabled();
            (
                is_hidden,
                EntityRow { table: at.table, row: at.row, entity: table.entities().as_ptr().add(at.row) },
            )
        }
    }

    /// A cursor at the first row of a chunk.
    ///
    /// # Safety
    /// The selection is dense, and `chunk` is part of its candidates or a run of its parent. It and `columns` come from the
    /// run of `cx`, which is under way and may use the access of `D`.
    #[inline(always)]
    pub unsafe fn dense_cursor(cx: &RunContext, columns: &D::Columns, chunk: Chunk<'_>) -> D::Cursor {
        // SAFETY: a chunk is never empty, and each candidate of a dense selection matches.
        unsafe { D::cursor(cx, columns, EntityRow::in_table_of(chunk, chunk.start)).unwrap_unchecked() }
    }

    /// Calls `body` for each run of consecutive matches in `chunk`, with the cursor that serves it, a pointer
    /// to its first id, and its length. A run is tested as a whole before its call.
    ///
    /// # Safety
    /// `chunk` is part of a table, not of a sparse set, and is not disabled if the selection hides those.
    /// It and `columns` come from the run of `cx`, which is under way and may use the selection's access.
    #[inline(always)]
    pub unsafe fn for_each_run(
        cx: &RunContext,
        columns: &(D::Columns, F::Columns),
        chunk: Chunk<'_>,
        mut body: impl FnMut(D::Cursor, *const Entity, usize),
    ) {
        let (mut at, mut left, mut most) = (EntityRow::in_table_of(chunk, chunk.start), chunk.len, chunk.len);
        while left != 0 {
            // SAFETY: `at` is a row of the chunk, which has `left` rows from there.
            let len = unsafe {
                // What `body` marks can change what a filter on changes says of a later row.
                let len = if const { Self::TRACKS } || left == 1 {
                    1
                } else {
                    <(D, F)>::rows_alike(cx, columns, at, most.min(left))
                };
                if F::cursor(cx, &columns.1, at).is_some()
                    && let Some(cursor) = D::cursor(cx, &columns.0, at)
                {
                    body(cursor, at.entity, len);
                }
                len
            };
            // One term may test rows that another then cuts off. This bounds that waste by the rows done.
            (at, left, most) = (at.after(len), left - len, 4 * len);
        }
    }
}

/// Tests the candidates of one chunk. The [`Scan`] that lists them is kept beside it: that one has to
/// be in memory, and this can then stay in registers.
#[derive(Clone, Copy)]
pub struct RowWalk<'w> {
    chunk: Chunk<'w>,
    /// Whether the chunk is of a sparse set, so that an entity's own row has to be looked up.
    in_set: bool,
}

impl<'w> RowWalk<'w> {
    #[inline(always)]
    pub fn new(cx: &RunContext, matches: &Matches, chunk: Chunk<'w>) -> (Self, Scan<'w>) {
        (Self { chunk, in_set: matches.is_led_by_set() }, matches.scan(chunk, cx.last_run))
    }

    /// A walk over each row of a run that a narrowed query has from its parent.
    #[inline(always)]
    pub fn of_run(cx: &RunContext, chunk: Chunk<'w>) -> (Self, Scan<'w>) {
        (Self { chunk, in_set: false }, Scan::new(chunk.start..chunk.start + chunk.len, cx.last_run))
    }

    /// No more rows than this are left.
    pub fn upper_bound(self) -> usize {
        self.chunk.len
    }

    /// Moves to the next match, and returns a cursor at it and a pointer to its id.
    ///
    /// # Safety
    /// `scan` was made with this walk. The chunk is part of the candidates of `Selection<D, F>`, or
    /// a run of its parent. It and `columns` come from the run of `cx`, which is under way and may use their access.
    #[inline(always)]
    pub unsafe fn next_match<D: Fetch, F: Fetch>(
        self,
        scan: &mut Scan<'w>,
        cx: &RunContext,
        columns: &(D::Columns, F::Columns),
    ) -> Option<(D::Cursor, *const Entity)> {
        loop {
            let row = scan.next(Selection::<D, F>::TRACKS)?;
            let mut at = EntityRow::in_table_of(self.chunk, row);
            // SAFETY: the run is under way, and `at` is where the entity is in its storage.
            unsafe {
                if Selection::<D, F>::SPARSE && self.in_set {
                    let entity = self.chunk.table.entities()[row];
                    let Some(location) = cx.storage().entities().locate(entity) else { continue };
                    (at.table, at.row) = (location.table, location.row);
                }
                if F::cursor(cx, &columns.1, at).is_some()
                    && let Some(cursor) = D::cursor(cx, &columns.0, at)
                {
                    return Some((cursor, at.entity));
                }
            }
        }
    }
}
