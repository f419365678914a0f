//! A system's function over consecutive rows, in the form that each version of the tuned loop takes.

use core::any::TypeId;
use core::ops::Range;

use super::function::{RunResult, SystemOutput};
use crate::entity::Entity;
use crate::query::tile::{self, InPlace};
use crate::query::{CursorOf, Fetch, FetchedOf, ParamList, RunContext, Tiled, Versions};
use crate::support::InstructionSet;

/// Consecutive matches of a system, and all that calling its function for them takes.
///
/// Its methods share one condition, that the rows are *ready*: those of
/// [`PreparedRun::run_rows`](super::body::PreparedRun::run_rows) hold for them, `cursor` serves them, their ids are
/// at `entities`, and no join reads what they write.
pub(super) struct Rows<'r, P: ParamList, F> {
    pub function: &'r F,
    pub cx: &'r RunContext,
    pub cursor: CursorOf<P>,
    pub fetched: FetchedOf<P>,
    pub entities: *const Entity,
    pub result: &'r mut RunResult,
}

impl<P: ParamList + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + 'static> Rows<'_, P, F> {
    /// A function that can fail gets no tiles, since recording an error keeps its loop from being vectorised.
    pub const VERSIONS: &'static Versions = &Versions {
        id: TypeId::of::<(P, F)>(),
        in_place: Self::run_range,
        tiled: if size_of::<R>() == 0 && tile::suits::<P>() {
            Some(Tiled { columns: Self::columns, run_tile: Self::run_tile })
        } else {
            None
        },
    };

    /// Runs `len` rows where they are stored.
    ///
    /// # Safety
    /// The rows are ready, and the CPU runs `set`.
    #[inline(always)]
    pub unsafe fn run_in_place(self, set: InstructionSet, len: usize) {
        let Self { function, cx, cursor, fetched, entities, result } = self;
        // SAFETY: each match comes once, with its own id. The function takes its arguments for any
        // lifetime, so none outlives its call.
        unsafe {
            P::run_kernel(
                set,
                cursor,
                fetched,
                len,
                #[inline(always)]
                move |cursor: &CursorOf<P>, offset, fetched: &FetchedOf<P>| {
                    function(P::declare(P::join(cx, cursor, offset, fetched)))
                        .record(|| Some(*entities.add(offset)), result);
                },
            );
        }
    }

    /// Runs `len` rows through the version that the system has chosen.
    ///
    /// # Safety
    /// The rows are ready. The cursor marks none of them when they are borrowed as slices.
    #[inline(always)]
    pub unsafe fn run_chosen(mut self, len: usize) {
        // SAFETY: the rows are ready, so the run is under way. `VERSIONS` takes this type.
        unsafe { Self::VERSIONS.run(self.cx, (&raw mut self).cast(), len) }
    }

    /// The rows of `this` from `offset` on.
    ///
    /// # Safety
    /// `this` points to a `Self` that nothing else uses meanwhile, and that row of it is ready.
    #[inline(always)]
    unsafe fn from_offset(this: *mut (), offset: usize) -> Self {
        // SAFETY: `this` points to a `Self`, whose cursor and ids reach the row.
        unsafe {
            let this = &mut *this.cast::<Self>();
            Self {
                function: this.function,
                cx: this.cx,
                cursor: P::Rows::row_cursor(&this.cursor, offset, InPlace, 0),
                fetched: this.fetched,
                entities: this.entities.add(offset),
                result: this.result,
            }
        }
    }

    /// # Safety
    /// `this` points to a `Self` whose rows at `offsets`, at least one, are ready. The CPU runs `set`.
    unsafe fn run_range(this: *mut (), set: InstructionSet, offsets: Range<usize>) {
        // SAFETY: those rows are ready, and the CPU runs `set`.
        unsafe { Self::from_offset(this, offsets.start).run_in_place(set, offsets.end - offsets.start) }
    }

    /// # Safety
    /// `this` points to a `Self` whose run is under way.
    unsafe fn columns(this: *mut ()) -> tile::Columns {
        // SAFETY: `this` points to a `Self`, whose cursor is from the run.
        unsafe { tile::columns::<P>(&(*this.cast::<Self>()).cursor) }
    }

    /// # Safety
    /// `this` points to a `Self` whose tile of rows at `offset` is ready and in `input`. The CPU runs AVX2.
    unsafe fn run_tile(this: *mut (), offset: usize, input: &tile::Input, output: &mut tile::Output) {
        // SAFETY: each match comes once, with its own id and a cursor at its row. The function takes its
        // arguments for any lifetime, so none outlives its call.
        unsafe {
            let Self { function, cx, cursor, fetched, entities, result } = Self::from_offset(this, offset);
            P::run_tile(
                input,
                output,
                cursor,
                fetched,
                #[inline(always)]
                move |cursor: &CursorOf<P>, row, fetched: &FetchedOf<P>| {
                    function(P::declare(P::join(cx, cursor, 0, fetched)))
                        .record(|| Some(*entities.add(row)), result);
                },
            );
        }
    }
}
