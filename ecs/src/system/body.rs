//! How a system's function is run, in two steps.
//!
//! *Preparing* happens once per run: it fetches the parameters and finds the candidate rows.
//! *Running* then calls the function, once or for the matches in a chunk of those rows. What was
//! prepared stays on the stack, so a run allocates nothing.

use core::marker::PhantomData;

use super::TickCommands;
use super::function::{RunResult, SystemOutput};
use super::run::wrong_thread;
use super::tuned::Rows;
use crate::access::Facts;
use crate::entity::Entity;
use crate::query::{
    AssertSync, ColumnsOf, CursorOf, EntityRow, Fetch, FetchedOf, OncePerRun, Param, ParamList, RowWalk,
    RunContext, Selection, Versions,
};
use crate::storage::{Chunk, Chunks, Matches, Storage, TableId};
use crate::support::InstructionSet;
use crate::types::Subject;

/// A system's function and parameters, behind a type that names neither.
pub(super) trait Body: Send + Sync {
    /// Prepares a run and passes it to `then`. To have several systems prepared at once, nest the
    /// calls. Returns `false`, without calling `then`, if a parameter cannot be fetched.
    ///
    /// # Safety
    /// The system's site has been verified, and nothing else uses what it accesses in the manager
    /// of `cx` during the call. `state` is from its `init` on that manager, or dangles if it keeps
    /// none.
    unsafe fn prepare(&self, cx: &RunContext, state: *mut u8, then: &mut dyn FnMut(&dyn PreparedRun))
    -> bool;

    /// Prepares a run and does all of it. Returns `false`, without running, if a parameter cannot be fetched.
    ///
    /// # Safety
    /// As for [`prepare`](Self::prepare). If the system queues commands, nothing else uses `commands`.
    unsafe fn run(
        &self,
        cx: &RunContext,
        state: *mut u8,
        commands: *mut TickCommands,
        result: &mut RunResult,
    ) -> bool;

    /// The versions of its loop, if its rows go through the tuned loop.
    fn versions(&self) -> Option<&'static Versions> {
        None
    }
}

/// A system whose parameters are fetched and whose tables are matched.
pub(super) trait PreparedRun {
    /// The rows that may match, which [`Chunks::rows`] counts and [`Chunks::clip`] cuts to a range.
    /// `None` for a system that runs once. They are not in the order that `#[top_down]` asks for.
    fn candidates(&self) -> Option<Chunks<'_>>;

    /// Calls the function for each match in `rows`, or once if that is `None`.
    ///
    /// # Safety
    /// `rows` is part of one of the [`candidates`](Self::candidates), and is `None` only if they
    /// are. `cx` is the context that prepared the run, except for its queue and whether its stamp
    /// is shared. Calls overlap in time only for a `#[parallel]` system, with distinct rows,
    /// distinct queues and a shared stamp.
    unsafe fn run_rows(&self, cx: &RunContext, rows: Option<Chunk<'_>>, result: &mut RunResult);
}

/// A function of the parameters `P` that runs on one thread.
pub(super) struct Serial<P, F>(F, PhantomData<fn(P) -> P>);

impl<P, F> Serial<P, F> {
    pub(super) fn new(function: F) -> Self {
        Self(function, PhantomData)
    }
}

type RowsOf<P> = Selection<<P as Param>::Rows, ()>;

struct Prepared<'r, P: ParamList, F> {
    function: &'r F,
    fetched: FetchedOf<P>,
    columns: (ColumnsOf<P>, ()),
    instruction_set: InstructionSet,
    /// `None` for a system that runs once.
    matches: Option<&'r Matches>,
    storage: &'r Storage,
}

/// Not generic, so that it is compiled once.
fn candidates<'r>(matches: Option<&'r Matches>, storage: &'r Storage) -> Option<Chunks<'r>> {
    Some(matches?.chunks(storage))
}

impl<'r, P: ParamList + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + 'static>
    Prepared<'r, P, F>
{
    /// # Safety
    /// The conditions of [`Body::prepare`] hold for `'r`.
    #[inline(always)]
    unsafe fn new(function: &'r F, cx: &RunContext, state: *mut u8) -> Option<Self> {
        // SAFETY: this function's conditions are those of `fetch`, and make the run last for `'r`.
        unsafe {
            // In an `Option`, a value of another thread would otherwise pass for a missing one.
            if const { P::ACCESS.facts().has(Facts::NON_SEND) }
                && wrong_thread(P::ACCESS, cx.world()).is_some()
            {
                return None;
            }
            let fetched = P::Once::fetch(cx, state.cast())?;
            if const { P::ACCESS.writes_beside_copy() } {
                cx.storage().touch_writable(P::ACCESS);
            }
            let columns = (P::needed_columns(cx, &fetched), ());
            let storage = cx.storage();
            let matches = if const { P::ACCESS.facts().has(Facts::PER_ENTITY) } {
                Some(storage.matches(RowsOf::<P>::ACCESS))
            } else {
                None
            };
            Some(Self {
                function,
                fetched,
                columns,
                instruction_set: cx.world().instruction_set(),
                matches,
                storage,
            })
        }
    }

    /// It is not always inlined, so that a large function is compiled once.
    ///
    /// # Safety
    /// As for [`PreparedRun::run_rows`], and no parameter is per-entity.
    #[inline]
    unsafe fn run_once(&self, cx: &RunContext, result: &mut RunResult) {
        let nowhere = EntityRow { table: TableId::EMPTY, row: 0, entity: &Entity::DEAD };
        // SAFETY: with no per-entity parameter, nothing looks at the row. The function takes its
        // arguments for any lifetime, so none outlives its call.
        unsafe {
            if let Some(cursor) = P::Rows::cursor(cx, &self.columns.0, nowhere) {
                (self.function)(P::declare(P::join(cx, &cursor, 0, &self.fetched))).record(|| None, result);
            }
        }
    }

    /// If `is_inlined`, the loop over a few rows is compiled into the caller, which saves a call for each table.
    ///
    /// # Safety
    /// As for [`PreparedRun::run_rows`], and `chunk` is part of the candidates of `matches`.
    #[inline(always)]
    unsafe fn run_chunk(
        &self,
        cx: &RunContext,
        matches: &Matches,
        chunk: Chunk<'_>,
        is_inlined: bool,
        result: &mut RunResult,
    ) {
        let function = self.function;
        // SAFETY: each match comes once, with its own id. The function takes its arguments for any
        // lifetime, so none outlives its call.
        unsafe {
            if const { RowsOf::<P>::DENSE } {
                let entities = EntityRow::in_table_of(chunk, chunk.start).entity;
                self.run_tuned(
                    cx,
                    RowsOf::<P>::dense_cursor(cx, &self.columns.0, chunk),
                    entities,
                    chunk.len,
                    is_inlined,
                    result,
                );
            } else if const { RowsOf::<P>::JOINED && P::ACCESS.top_down().is_none() } {
                RowsOf::<P>::for_each_run(
                    cx,
                    &self.columns,
                    chunk,
                    #[inline(always)]
                    |cursor, entities, len| {
                        self.run_tuned(cx, cursor, entities, len, is_inlined, result);
                    },
                );
            } else {
                let (walk, mut scan) = RowWalk::new(cx, matches, chunk);
                while let Some((cursor, entity)) =
                    walk.next_match::<P::Rows, ()>(&mut scan, cx, &self.columns)
                {
                    function(P::declare(P::join(cx, &cursor, 0, &self.fetched)))
                        .record(|| Some(*entity), result);
                }
            }
        }
    }

    /// Runs `len` matches, whose ids are at `entities`, through the tuned loop.
    ///
    /// # Safety
    /// As for [`PreparedRun::run_rows`], and `cursor` serves those rows. No join reads what they write.
    #[inline(always)]
    unsafe fn run_tuned(
        &self,
        cx: &RunContext,
        cursor: CursorOf<P>,
        entities: *const Entity,
        len: usize,
        is_inlined: bool,
        result: &mut RunResult,
    ) {
        let (function, fetched) = (self.function, self.fetched);
        // SAFETY: this method's conditions make the rows ready. A manager's instruction set is one that the CPU runs.
        unsafe {
            // Each branch has its own `Rows`, since only the second needs it in memory.
            if is_inlined && len < const { Rows::<P, F>::VERSIONS.worth_choosing_from() } {
                Rows::<P, F> { function, cx, cursor, fetched, entities, result }
                    .run_in_place(self.instruction_set, len);
            } else {
                // All rows are marked first, so that the marks after a panic do not depend on how the run is divided.
                let cursor = P::Rows::cursor_from_slices(P::Rows::slices(cursor, len));
                Rows::<P, F> { function, cx, cursor, fetched, entities, result }.run_chosen(len);
            }
        }
    }

    /// The same for a `#[top_down]` system. It borrows one row at a time, since a join may read the others.
    ///
    /// # Safety
    /// As for [`PreparedRun::run_rows`], and `cursor` serves those rows.
    #[inline(always)]
    unsafe fn run_one_by_one(
        &self,
        cx: &RunContext,
        mut cursor: CursorOf<P>,
        entities: *const Entity,
        len: usize,
        result: &mut RunResult,
    ) {
        let (function, fetched) = (self.function, self.fetched);
        // SAFETY: each match comes once, with its own id. The function takes its arguments for any
        // lifetime, so none outlives its call. The analysis lets a join read what is written only of ancestors.
        unsafe {
            if P::Rows::MARKS && len > 1 {
                P::Rows::announce_writes(&mut cursor, 0..len);
            }
            for offset in 0..len {
                function(P::declare(P::join(cx, &cursor, offset, &fetched)))
                    .record(|| Some(*entities.add(offset)), result);
            }
        }
    }

    /// Runs every match, each target in `relation` before its sources.
    ///
    /// # Safety
    /// `cx` is the context that prepared the run.
    #[inline(always)]
    unsafe fn run_top_down(&self, cx: &RunContext, relation: &Subject, result: &mut RunResult) {
        /// A shorter run of rows that do not match is passed over sooner than its table is judged.
        const JUDGED_RUN: usize = 16;
        let Some(matches) = self.matches else { return };
        // SAFETY: the run lasts until this returns.
        let state = &unsafe { cx.world() }.state;
        let order =
            state.links.get(relation.index()).map(|links| links.graph().top_down_order(&state.storage));
        let mut roots =
            matches.table_chunks(&state.storage).filter(|chunk| order.is_none_or(|o| !o.lists(chunk.id)));
        let mut rest = order.map(|order| order.chunks(&state.storage));
        while let Some(chunk) = roots.next().or_else(|| rest.as_mut()?.next()) {
            let is_hidden = RowsOf::<P>::HIDES_DISABLED && chunk.table.is_disabled();
            if !is_hidden && (chunk.len < JUDGED_RUN || matches.includes(chunk.table)) {
                // SAFETY: the chunk is part of a table that is not hidden, and the chunks run one after another.
                unsafe {
                    RowsOf::<P>::for_each_run(
                        cx,
                        &self.columns,
                        chunk,
                        #[inline(always)]
                        |cursor, entities, len| {
                            self.run_one_by_one(cx, cursor, entities, len, result);
                        },
                    );
                }
            }
        }
    }
}

impl<P: ParamList + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + 'static> PreparedRun
    for Prepared<'_, P, F>
{
    #[inline(always)]
    fn candidates(&self) -> Option<Chunks<'_>> {
        candidates(self.matches, self.storage)
    }

    #[inline(always)]
    unsafe fn run_rows(&self, cx: &RunContext, rows: Option<Chunk<'_>>, result: &mut RunResult) {
        // SAFETY: `rows` is part of the candidates, and is given unless the system runs once.
        unsafe {
            if const { !P::ACCESS.facts().has(Facts::PER_ENTITY) } {
                self.run_once(cx, result);
            } else if let (Some(chunk), Some(matches)) = (rows, self.matches) {
                self.run_chunk(cx, matches, chunk, false, result);
            }
        }
    }
}

impl<P: ParamList + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + Send + Sync + 'static>
    Body for Serial<P, F>
{
    fn versions(&self) -> Option<&'static Versions> {
        const {
            let is_tuned = RowsOf::<P>::DENSE || RowsOf::<P>::JOINED && P::ACCESS.top_down().is_none();
            if is_tuned && P::ACCESS.facts().has(Facts::PER_ENTITY) {
                Some(Rows::<P, F>::VERSIONS)
            } else {
                None
            }
        }
    }

    unsafe fn prepare(
        &self,
        cx: &RunContext,
        state: *mut u8,
        then: &mut dyn FnMut(&dyn PreparedRun),
    ) -> bool {
        // SAFETY: this method's conditions hold until it returns, and `prepared` ends before that.
        let Some(prepared) = (unsafe { Prepared::<P, F>::new(&self.0, cx, state) }) else { return false };
        then(&prepared);
        true
    }

    unsafe fn run(
        &self,
        cx: &RunContext,
        state: *mut u8,
        _: *mut TickCommands,
        result: &mut RunResult,
    ) -> bool {
        // SAFETY: this method's conditions include those of `prepare`. The chunks are the
        // candidates, and are run one after another.
        unsafe {
            let Some(prepared) = Prepared::<P, F>::new(&self.0, cx, state) else { return false };
            if const { P::ACCESS.top_down().is_some() } {
                prepared.run_top_down(
                    cx,
                    const { P::ACCESS.top_down() }.expect("it was just tested"),
                    result,
                );
            } else if const { P::ACCESS.facts().has(Facts::PER_ENTITY) } {
                let Some(matches) = prepared.matches else { return true };
                for chunk in RowsOf::<P>::candidates(prepared.storage, matches) {
                    prepared.run_chunk(cx, matches, chunk, true, result);
                }
            } else {
                prepared.run_rows(cx, None, result);
            }
        }
        true
    }
}

/// A `#[parallel]` system: one that is prepared once, and whose rows are run on several threads.
pub(super) struct Parallel<P, F>(pub(super) Serial<P, F>);

impl<P: ParamList + 'static, F: for<'w> Fn(P::Declared<'w>) + Send + Sync + 'static> Body for Parallel<P, F> {
    fn versions(&self) -> Option<&'static Versions> {
        self.0.versions()
    }

    unsafe fn prepare(
        &self,
        cx: &RunContext,
        state: *mut u8,
        then: &mut dyn FnMut(&dyn PreparedRun),
    ) -> bool {
        // SAFETY: it is the same system, so the conditions are the same.
        unsafe { self.0.prepare(cx, state, then) }
    }

    unsafe fn run(
        &self,
        cx: &RunContext,
        state: *mut u8,
        commands: *mut TickCommands,
        _: &mut RunResult,
    ) -> bool {
        let queues = const { P::ACCESS.facts().has(Facts::QUEUES) };
        // SAFETY: this method's conditions include those of `prepare`, and give a system that queues
        // commands the commands. The site was verified as that of a parallel system.
        unsafe { self.prepare(cx, state, &mut |run| run_in_pieces(run, cx, queues.then(|| &mut *commands))) }
    }
}

/// Splits the rows of a run over the workers, and queues its commands in the order of the rows.
///
/// # Safety
/// `run` was prepared with `cx` for a `#[parallel]` system. `commands` is given if it queues commands.
unsafe fn run_in_pieces(run: &dyn PreparedRun, cx: &RunContext, mut commands: Option<&mut TickCommands>) {
    let Some(chunks) = run.candidates() else { return };
    let queues = commands.as_mut().map_or(core::ptr::null_mut(), |commands| commands.open_pieces());
    // SAFETY: the analysis of a parallel system leaves its pieces nothing to write but their own
    // rows, which `split` makes distinct, and their own queues. The workers outlive the run.
    unsafe {
        let shared = AssertSync::new((run, *cx, queues));
        cx.workers.as_ref().split(chunks.rows(), &|piece, rows| {
            let (run, mut cx, queues) = *shared.get();
            (cx.commands, cx.stamp.shared) = (queues.wrapping_add(piece), true);
            // A parallel system returns `()`, so there is nothing to record.
            let mut result = RunResult::default();
            chunks.clone().clip(rows).for_each(|chunk| run.run_rows(&cx, Some(chunk), &mut result));
        });
    }
    if let Some(commands) = commands {
        commands.merge_pieces();
    }
}
