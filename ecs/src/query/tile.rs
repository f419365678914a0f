//! Tiles: running a body on a copy of 64 rows in which each field has an array of its own.
//!
//! The compiler vectorises a loop over such arrays even if its body branches or takes a square root. Each
//! [plain](crate::types::Plain) column is split into 4-byte *lanes* on the stack. For each row, a value is put
//! together from its lanes, borrowed by the body, and taken apart again; the compiler keeps it in registers. Then the
//! written columns are copied back. All other parameters are passed in place.
//!
//! Values move as untyped bytes. When a body panics, the rows before and its own are copied back, and no others.

mod transpose;

use core::mem::{MaybeUninit, forget};
use core::ops::Range;
use core::ptr::NonNull;

use super::{Fetch, Param};
use crate::support::{ScopeGuard, prefetch};
use crate::types::Component;

/// The rows in a tile.
pub const ROWS: usize = 64;
/// The most lanes in a value.
const MAX_LANES: usize = 4;
/// A tile has a slot for each of the first so many columns of a system. Later ones are passed in place.
const SLOTS: usize = 8;

/// So many rows are unlikely to be in the nearer caches. With fewer, prefetching costs more than it saves.
const PREFETCHED_RUN: usize = 1 << 14;

/// The bits of [`Fetch::PLAIN_USES`].
pub const READS_PLAIN: u8 = 1;
pub const WRITES_PLAIN: u8 = 2;

/// Whether this build has tiles. They could not pay without optimisation, and would slow the compiler.
const IS_COMPILED: bool = cfg!(all(
    target_arch = "x86_64",
    any(feature = "std", target_feature = "avx2"),
    any(not(debug_assertions), feature = "debug-tiles"),
));

/// Four bytes of a value, which may be padding or part of a pointer.
type Lane = MaybeUninit<u32>;

/// One column of a tile: an array for each lane.
#[repr(C, align(64))]
struct Slot([[Lane; ROWS]; MAX_LANES]);

/// The values that the body is given.
pub struct Input([Slot; SLOTS]);

/// The values that it leaves. Were they stored over the input, the compiler would store only those that changed,
/// with masked stores that are slower than the whole rest of the loop on some CPUs.
pub struct Output {
    slots: [Slot; SLOTS],
    /// After a panic: how many rows are in `slots`.
    rows_done: usize,
}

/// One value, put together from its lanes.
#[repr(C, align(16))]
struct Value([Lane; MAX_LANES]);

/// A column that a tile copies, from some row on.
#[derive(Clone, Copy)]
pub struct Column {
    first: NonNull<Lane>,
    lanes: usize,
    is_written: bool,
}

/// The columns that a tile copies, by slot.
pub type Columns = [Option<Column>; SLOTS];

/// Whether the rows of a system with the parameters `P` are worth compiling a tiled loop for.
pub const fn suits<P: Param>() -> bool {
    IS_COMPILED
        && P::Rows::PLAIN_USES != 0
        && P::ACCESS.suits_tiles()
        && (P::Rows::PLAIN_USES & WRITES_PLAIN != 0 || copies_reads::<P>())
}

/// Whether columns that are only read are copied too. If not, two borrows of one value keep one address.
const fn copies_reads<P: Param>() -> bool {
    !P::ACCESS.reads_own_twice()
}

/// What [`Fetch::row_cursor`] does at each plain column.
pub trait ColumnVisitor: Copy {
    /// Returns where the row's value is to be borrowed.
    ///
    /// # Safety
    /// `column` starts at the row, and has from 2 to 4 lanes. `slot` is its own, and below `SLOTS`. The
    /// visitor's pointers are valid.
    unsafe fn visit(self, slot: usize, column: Column) -> NonNull<Lane>;
}

/// The part of [`Fetch::row_cursor`] for a borrow of the `T` at `value`.
///
/// # Safety
/// `slot` is the column's own, and the visitor's pointers are valid.
#[inline(always)]
pub(super) unsafe fn visit<T: Component>(
    visitor: impl ColumnVisitor,
    slot: usize,
    value: NonNull<T>,
    is_written: bool,
) -> NonNull<T> {
    if const { T::__INFO.lanes != 0 } && slot < SLOTS {
        let column = Column { first: value.cast(), lanes: const { T::__INFO.lanes as usize }, is_written };
        // SAFETY: the slot was just tested, and a type that has lanes has from 2 to 4.
        unsafe { visitor.visit(slot, column) }.cast()
    } else {
        value
    }
}

/// Leaves each value where it is stored.
#[derive(Clone, Copy)]
pub struct InPlace;

impl ColumnVisitor for InPlace {
    #[inline(always)]
    unsafe fn visit(self, _: usize, column: Column) -> NonNull<Lane> {
        column.first
    }
}

/// Lists the columns to copy.
#[derive(Clone, Copy)]
struct List {
    columns: *mut Columns,
    copies_reads: bool,
}

impl ColumnVisitor for List {
    #[inline(always)]
    unsafe fn visit(self, slot: usize, column: Column) -> NonNull<Lane> {
        if column.is_written || self.copies_reads {
            // SAFETY: the visitor's pointer is valid.
            unsafe { (*self.columns)[slot] = Some(column) };
        }
        column.first
    }
}

/// Puts the values of a row together.
#[derive(Clone, Copy)]
struct Gather {
    /// The row's place in the first lane of the first slot.
    from: *const Lane,
    values: *mut Value,
    copies_reads: bool,
}

impl ColumnVisitor for Gather {
    #[inline(always)]
    unsafe fn visit(self, slot: usize, column: Column) -> NonNull<Lane> {
        if !column.is_written && !self.copies_reads {
            return column.first;
        }
        // SAFETY: there are `SLOTS` slots and values, each with room for the lanes.
        unsafe {
            let value = self.values.add(slot).cast::<Lane>();
            copy_lanes(column.lanes, self.from.add(slot * MAX_LANES * ROWS), ROWS, value, 1);
            NonNull::new_unchecked(value)
        }
    }
}

/// Takes the written values of a row apart.
#[derive(Clone, Copy)]
struct Scatter {
    values: *const Value,
    /// The row's place in the first lane of the first slot.
    to: *mut Lane,
}

impl ColumnVisitor for Scatter {
    #[inline(always)]
    unsafe fn visit(self, slot: usize, column: Column) -> NonNull<Lane> {
        if column.is_written {
            // SAFETY: there are `SLOTS` slots and values, each with room for the lanes.
            unsafe {
                let value = self.values.add(slot).cast::<Lane>();
                copy_lanes(column.lanes, value, 1, self.to.add(slot * MAX_LANES * ROWS), ROWS);
            }
        }
        column.first
    }
}

/// Copies from 2 to 4 lanes. It is no loop, so that a value is in registers before the compiler looks at loops.
///
/// # Safety
/// Each pointer is valid for that many lanes, which are its stride apart.
#[inline(always)]
unsafe fn copy_lanes(lanes: usize, from: *const Lane, from_stride: usize, to: *mut Lane, to_stride: usize) {
    // SAFETY: only the first `lanes` are touched.
    unsafe {
        *to = *from;
        *to.add(to_stride) = *from.add(from_stride);
        if lanes > 2 {
            *to.add(2 * to_stride) = *from.add(2 * from_stride);
        }
        if lanes > 3 {
            *to.add(3 * to_stride) = *from.add(3 * from_stride);
        }
    }
}

/// The columns that the tiles of a system with the parameters `P` copy, from the cursor's row on.
///
/// # Safety
/// The cursor's run is under way.
#[inline(always)]
pub unsafe fn columns<P: Param>(cursor: &super::CursorOf<P>) -> Columns {
    let mut columns = [None; SLOTS];
    let list = List { columns: &raw mut columns, copies_reads: const { copies_reads::<P>() } };
    // SAFETY: a cursor serves its own row, and `list` points to a local.
    unsafe { P::Rows::row_cursor(cursor, 0, list, 0) };
    columns
}

/// Calls `body` for each row of a tile, with a cursor at that row alone and its offset.
///
/// # Safety
/// `Rows` are the rows of `P`. `cursor` serves [`ROWS`] rows, whose [`columns`] are in `input`. No borrow that
/// `body` makes from its cursor outlives the call.
#[inline(always)]
pub(super) unsafe fn for_each_row<P: Param, Rows: Fetch>(
    input: &Input,
    output: &mut Output,
    cursor: &Rows::Cursor,
    mut body: impl FnMut(&Rows::Cursor, usize),
) {
    let (from, to) = ((&raw const input.0).cast::<Lane>(), (&raw mut output.slots).cast::<Lane>());
    let rows_done = &mut output.rows_done;
    let mut row = 0;
    while row < ROWS {
        let mut values = MaybeUninit::<[Value; SLOTS]>::uninit();
        let values = values.as_mut_ptr().cast::<Value>();
        // SAFETY: the row is in the tile, and the cursor serves it. `Gather` copies all the bytes of a `Copy`
        // value to a place that is aligned for it, and that outlives the borrows of `body`.
        unsafe {
            let gather = Gather { from: from.add(row), values, copies_reads: const { copies_reads::<P>() } };
            let scatter = Scatter { values, to: to.add(row) };
            let at = Rows::row_cursor(cursor, row, gather, 0);
            let on_panic = ScopeGuard::new((), |()| {
                Rows::row_cursor(cursor, row, scatter, 0);
                *rows_done = row + 1;
            });
            body(&at, row);
            forget(on_panic);
            Rows::row_cursor(cursor, row, scatter, 0);
        }
        row += 1;
    }
}

/// Runs [`for_each_row`] on the tile that starts at the row with that offset. The pointer is the caller's own.
pub type RunTile = unsafe fn(*mut (), usize, &Input, &mut Output);

/// Runs `rows`, a whole number of tiles.
///
/// # Safety
/// The CPU runs AVX2. `columns` have those rows, which nothing else uses in a way that conflicts. `run_tile` may
/// be called with `data` for each of the tiles, once their columns are in its input.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub unsafe fn run(columns: &Columns, rows: Range<usize>, run_tile: RunTile, data: *mut ()) {
    let used = columns.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let copied = || columns[..used].iter().enumerate().filter_map(|(slot, column)| Some((slot, (*column)?)));
    let written = || copied().filter(|(_, column)| column.is_written);
    let (mut input, mut output) = (MaybeUninit::<Input>::uninit(), MaybeUninit::<Output>::uninit());
    // SAFETY: all but `rows_done` is lanes, which need no value.
    let (input, output) = unsafe {
        (&raw mut (*output.as_mut_ptr()).rows_done).write(0);
        (input.assume_init_mut(), output.assume_init_mut())
    };
    let prefetches = rows.len() >= PREFETCHED_RUN;
    for start in rows.step_by(ROWS) {
        // SAFETY: each column has the tile's rows, and those that are written are borrowed by nothing else.
        // `run_tile` leaves a whole value in the output for each row that it has begun.
        unsafe {
            let first = |column: Column| column.first.as_ptr().add(start * column.lanes);
            for (slot, column) in copied() {
                transpose::split(column.lanes, first(column), &mut input.0[slot]);
            }
            if prefetches {
                copied().for_each(|(_, column)| prefetch_later_tile(first(column), column.lanes));
            }
            let on_panic = ScopeGuard::new(&mut *output, |output| {
                for (slot, column) in written() {
                    transpose::merge_rows(column.lanes, &output.slots[slot], first(column), output.rows_done);
                }
            });
            run_tile(data, start, input, on_panic.value);
            forget(on_panic);
            for (slot, column) in written() {
                transpose::merge(column.lanes, &output.slots[slot], first(column));
            }
        }
    }
}

/// Starts to load the tile after the next, which keeps memory busy while the body runs.
#[inline(always)]
fn prefetch_later_tile(first: *const Lane, lanes: usize) {
    const CACHE_LINE: usize = 64;
    let bytes = ROWS * lanes * size_of::<Lane>();
    for line in 0..bytes / CACHE_LINE {
        prefetch(first.cast::<u8>().wrapping_add(2 * bytes + line * CACHE_LINE));
    }
}
