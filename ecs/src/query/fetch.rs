//! Fetching rows: the trait behind query data and filters.

use core::ops::Range;

use super::{ColumnVisitor, Param, RunContext};
use crate::access::{Access, Shape};
use crate::entity::Entity;
use crate::storage::{Chunk, TableId};
use crate::support::InstructionSet;

/// A live entity and its row. Where a sparse set is walked alone, only `entity` means anything.
#[derive(Clone, Copy)]
pub struct EntityRow {
    pub(crate) table: TableId,
    pub(crate) row: usize,
    /// Points into the list of entities of the table or set.
    pub(crate) entity: *const Entity,
}

impl EntityRow {
    /// A row of the table that `chunk` is part of.
    #[inline(always)]
    pub(crate) fn in_table_of(chunk: Chunk<'_>, row: usize) -> Self {
        Self { table: chunk.id, row, entity: chunk.table.entities().as_ptr().wrapping_add(row) }
    }

    /// The row `offset` after this one, in the same table.
    #[inline(always)]
    pub(crate) fn after(self, offset: usize) -> Self {
        Self { row: self.row + offset, entity: self.entity.wrapping_add(offset), ..self }
    }

    /// How many rows from this one, from one up to `most`, get the same answer from `passes`.
    #[inline(always)]
    pub(crate) fn count_alike(self, most: usize, passes: impl Fn(Self) -> bool) -> usize {
        let first = most > 1 && passes(self);
        (1..most).find(|&offset| passes(self.after(offset)) != first).unwrap_or(most)
    }
}

/// Something that is fetched for each entity. It keeps no state between runs.
///
/// Its *columns* are looked up once per run. They give a *cursor* at an entity's row, and that gives
/// the *item* of the row, or of one after it in the same table. The tuned loop takes the rows of a
/// cursor as *slices*. A term that no table can decide does so in `cursor`, row by row.
///
/// # Safety
/// `ACCESS` names everything that it touches. `cursor` is `Some` exactly where `ACCESS` matches,
/// and borrows no value.
pub unsafe trait Fetch: Param {
    /// Whether making an item marks a change log.
    const MARKS: bool = false;
    /// Whether it is a tuple or struct, and so has a [`group_loop`](Self::group_loop).
    const IS_GROUP: bool = false;
    /// How many slices of components it borrows.
    const SLICE_COUNT: usize = 0;
    /// Whether it reads, and whether it writes, a slice that a tile can copy, as two bits.
    const PLAIN_USES: u8 = 0;
    /// Where its components are, for the length of a run.
    type Columns: Copy;
    /// Raw pointers to the first of some consecutive rows.
    type Cursor: Copy;
    /// Those rows as references, which tell the compiler that they do not overlap.
    type Slices<'w>;

    /// Looks up its columns.
    ///
    /// # Safety
    /// The run of `cx` is under way.
    unsafe fn columns(cx: &RunContext) -> Self::Columns;

    /// A cursor at the entity's row, or `None` if the entity does not match.
    ///
    /// # Safety
    /// The run of `cx` is under way, may use `ACCESS`, and is where `columns` and `at` come from.
    unsafe fn cursor(cx: &RunContext, columns: &Self::Columns, at: EntityRow) -> Option<Self::Cursor>;

    /// How many rows from `at`, from one up to `most`, are like that one: each term passes all of them or
    /// none. If they match, the cursor at `at` serves them all.
    ///
    /// # Safety
    /// As for [`cursor`](Self::cursor), and the entity's table has `most` rows from `at`, at least one.
    #[inline(always)]
    unsafe fn rows_alike(_cx: &RunContext, _columns: &Self::Columns, _at: EntityRow, most: usize) -> usize {
        if const { matches!(Self::ACCESS.shape(), Shape::Tables) } { most } else { 1 }
    }

    /// The first term that the entity fails, or `None` if it matches. It is typed, and not a walk over
    /// `ACCESS`, so that the compiler can drop it where the caller ignores the error. A term whose
    /// `cursor` notes a write overrides it.
    ///
    /// # Safety
    /// As for [`cursor`](Self::cursor).
    #[inline(always)]
    unsafe fn failed_term(
        cx: &RunContext,
        columns: &Self::Columns,
        at: EntityRow,
    ) -> Option<&'static Access> {
        // SAFETY: this method's conditions are those of `cursor`.
        if unsafe { Self::cursor(cx, columns, at) }.is_some() { None } else { Some(Self::ACCESS) }
    }

    /// A number that no matching table reaches. A look-up by id tests it along with the id, which
    /// lets the compiler drop the bounds checks in `cursor`.
    ///
    /// # Safety
    /// `columns` comes from this type's [`columns`](Self::columns), or its writing twin's.
    #[inline(always)]
    unsafe fn table_limit(_columns: &Self::Columns) -> usize {
        usize::MAX
    }

    /// Starts to load what the item of the cursor's row will borrow.
    #[inline(always)]
    fn prefetch(_cursor: &Self::Cursor) {}

    /// Tells the change logs that the rows at `offsets` may be marked, so that marking each is one
    /// store. It is worth calling only if [`MARKS`](Self::MARKS).
    ///
    /// # Safety
    /// The cursor's run is under way, and the rows exist and match. Until the next call, the cursor
    /// makes items of no other rows.
    #[inline(always)]
    unsafe fn announce_writes(_cursor: &mut Self::Cursor, _offsets: Range<usize>) {}

    /// The item of the row `offset` after the cursor's.
    ///
    /// # Safety
    /// That row exists and matches. The cursor's run lasts for `'w`, and no item of the row that
    /// conflicts with this one lives meanwhile.
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w>;

    /// A cursor at the row `offset` after this one's. `visitor` says where the value of each plain slice is to be
    /// borrowed, and is given the slice's position among all of them, counted from `slot`. If it moves no value,
    /// the cursor serves the later rows too.
    ///
    /// # Safety
    /// The cursor serves that row, and no writes have been announced through it. Its run is under way, and the
    /// visitor's pointers are valid.
    unsafe fn row_cursor(
        cursor: &Self::Cursor,
        offset: usize,
        visitor: impl ColumnVisitor,
        slot: usize,
    ) -> Self::Cursor;

    /// Borrows `len` rows at once, and marks all that it may write.
    ///
    /// # Safety
    /// As for [`item`](Self::item), for each of the rows.
    unsafe fn slices<'w>(cursor: Self::Cursor, len: usize) -> Self::Slices<'w>;

    /// A cursor whose pointers are derived from the slices.
    fn cursor_from_slices(slices: Self::Slices<'_>) -> Self::Cursor;

    /// Runs the tuned loop: calls `body` with a cursor and each offset below `len`.
    ///
    /// # Safety
    /// As for [`slices`](Self::slices), and the CPU runs `set`.
    #[inline(always)]
    unsafe fn for_each_row(
        set: InstructionSet,
        cursor: Self::Cursor,
        len: usize,
        mut body: impl FnMut(&Self::Cursor, usize),
    ) {
        // SAFETY: the conditions are the same, also for a tuple that holds only this type.
        unsafe {
            if const { Self::IS_GROUP } {
                Self::group_loop(set, cursor, len, body);
            } else {
                <(Self,)>::group_loop(
                    set,
                    (cursor,),
                    len,
                    #[inline(always)]
                    move |(cursor,), offset| body(cursor, offset),
                );
            }
        }
    }

    /// The tuned loop of a tuple or struct, in which each part is an argument.
    ///
    /// # Safety
    /// As for [`for_each_row`](Self::for_each_row).
    unsafe fn group_loop(_: InstructionSet, _: Self::Cursor, _: usize, _: impl FnMut(&Self::Cursor, usize)) {
        unreachable!("it is called only where `IS_GROUP`")
    }
}

/// The items of [`Fetch`] for a type that borrows no slice: the tuned loop takes its cursor.
macro_rules! no_slices {
    () => {
        type Slices<'w> = Self::Cursor;

        #[inline(always)]
        unsafe fn slices<'w>(cursor: Self::Cursor, _: usize) -> Self::Slices<'w> {
            cursor
        }

        #[inline(always)]
        fn cursor_from_slices(cursor: Self::Slices<'_>) -> Self::Cursor {
            cursor
        }
    };
}
pub(crate) use no_slices;

/// [`Fetch::row_cursor`] for a type whose `item` ignores the offset.
macro_rules! same_for_each_row {
    () => {
        #[inline(always)]
        unsafe fn row_cursor(
            cursor: &Self::Cursor,
            _: usize,
            _: impl $crate::query::ColumnVisitor,
            _: usize,
        ) -> Self::Cursor {
            *cursor
        }
    };
}
pub(crate) use same_for_each_row;
