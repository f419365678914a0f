//! Narrowed queries: the entities of one query, with less of its data.
//!
//! The type of a narrowed query says nothing of the terms that were dropped, so it carries a
//! [`Parent`] that tests them. It visits no entity that its parent would not, since only for those has
//! the analysis shown that nothing conflicts. Its own data matches each of them.
//!
//! A parent hands out its matches as *runs* of consecutive rows. So the loops over rows are the same
//! for every query, and only the step from one chunk to the next asks whether there is a parent.

use core::any::type_name;

use super::{EntityRow, Fetch, QueryData, QueryFilter, RawQuery, RowWalk, RunContext, Selection};
use crate::access::{Access, Facts, Role, Shape, Site, blame};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::{Chunk, Chunks, Matches, Scan, Storage};
use crate::support::OnceMap;

/// How far a run is extended, so that a loop which stops early has tested few rows in vain.
const LONGEST_RUN: usize = 256;

/// Matching rows, and the row of the candidates at which the search goes on.
type Run<'w> = (Chunk<'w>, usize);

/// The query that another was narrowed from, without its types. Each function needs a context whose
/// run is under way, and is that of the parent.
pub struct Parent {
    candidates: for<'w> fn(&'w Storage) -> (&'w Matches, Chunks<'w>),
    first_run: for<'w> unsafe fn(RunContext, &Matches, Chunk<'w>, Shape) -> Option<Run<'w>>,
    contains: unsafe fn(RunContext, Entity) -> bool,
    miss: unsafe fn(RunContext, Entity) -> Error,
    name: fn() -> &'static str,
}

impl Parent {
    const fn of<D: QueryData, F: QueryFilter>() -> Self {
        Self {
            candidates: RawQuery::<D, F>::own_candidates,
            first_run: first_run::<D, F>,
            // SAFETY: the context is that of a query of `D` and `F`, and no item is made.
            contains: |cx, entity| unsafe { RawQuery::<D, F>::new(cx) }.contains(entity),
            // SAFETY: the context is that of a query of `D` and `F`, and no item is made.
            miss: |cx, entity| unsafe { RawQuery::<D, F>::new(cx) }.miss(entity),
            name: RawQuery::<D, F>::own_name,
        }
    }

    /// # Safety
    /// `cx` is the context of a query that was narrowed from this one, and its run is under way.
    #[cold]
    pub(super) unsafe fn contains(&self, cx: RunContext, entity: Entity) -> bool {
        // SAFETY: a narrowed query has its parent's context.
        unsafe { (self.contains)(cx, entity) }
    }

    /// # Safety
    /// As for [`first_run`], with this query's types.
    #[cold]
    unsafe fn first_run<'w>(
        &self,
        cx: RunContext,
        matches: &Matches,
        rows: Chunk<'w>,
        narrow: Shape,
    ) -> Option<Run<'w>> {
        // SAFETY: the field is `first_run` for this query's types, whose conditions are this method's.
        unsafe { (self.first_run)(cx, matches, rows, narrow) }
    }

    #[cold]
    pub(super) fn candidates<'w>(&self, storage: &'w Storage) -> (&'w Matches, Chunks<'w>) {
        (self.candidates)(storage)
    }

    /// Why the entity is not among its matches.
    ///
    /// # Safety
    /// As for [`contains`](Self::contains).
    #[cold]
    pub(super) unsafe fn miss(&self, cx: RunContext, entity: Entity) -> Error {
        // SAFETY: a narrowed query has its parent's context.
        unsafe { (self.miss)(cx, entity) }
    }

    pub(super) fn name(&self) -> &'static str {
        (self.name)()
    }
}

/// The first matches in `rows`, as a chunk for which one cursor serves data of the shape `narrow`.
/// Unless that data walks the same sparse set, it is a chunk of the entities' own table.
///
/// # Safety
/// The run of `cx` lasts for `'w`, and may use the access of `D` and `F`. `rows` is part of the
/// candidates of `matches`, which are theirs.
unsafe fn first_run<'w, D: Fetch, F: Fetch>(
    cx: RunContext,
    matches: &Matches,
    rows: Chunk<'w>,
    narrow: Shape,
) -> Option<Run<'w>> {
    let end = rows.start + rows.len;
    if let (Shape::Tables, Shape::Tables | Shape::Rows) | (Shape::Set, Shape::Set) =
        (Selection::<D, F>::SHAPE, narrow)
    {
        return Some((rows, end));
    }
    // SAFETY: the run is under way, and the rows that are tested are candidates. A match is alive, and
    // its id is in the list of entities of `rows`.
    unsafe {
        let (storage, columns) = (cx.storage(), <(D, F)>::columns(&cx));
        let (walk, mut scan) = RowWalk::new(&cx, matches, rows);
        let (_, entity) = walk.next_match::<D, F>(&mut scan, &cx, &columns)?;
        let (found, at) = (
            entity.offset_from_unsigned(rows.table.entities().as_ptr()),
            storage.entities().locate(*entity)?,
        );
        let mut len = 1;
        // Neighbours in a sparse set are not neighbours in a table, nor the other way round.
        if !matches.is_led_by_set() && !matches!(narrow, Shape::Set) {
            while len < LONGEST_RUN.min(end - found)
                && <(D, F)>::cursor(&cx, &columns, EntityRow::in_table_of(rows, found + len)).is_some()
            {
                len += 1;
            }
        }
        Some((
            Chunk { id: at.table, table: &storage.tables()[at.table.index()], start: at.row, len },
            found + len,
        ))
    }
}

/// The chunks that a query visits: its candidates, or the runs in those of its parent.
#[derive(Clone)]
pub struct Visits<'w, I = Chunks<'w>> {
    matches: &'w Matches,
    candidates: I,
    parent: Option<&'static Parent>,
    /// What is left of the parent's current candidates.
    rest: Option<Chunk<'w>>,
}

impl<'w, I: Iterator<Item = Chunk<'w>>> Visits<'w, I> {
    /// `candidates` are distinct parts of those of `matches`, which are the parent's if there is one.
    #[inline(always)]
    pub(super) fn new(parent: Option<&'static Parent>, matches: &'w Matches, candidates: I) -> Self {
        Self { matches, candidates, parent, rest: None }
    }

    /// # Safety
    /// It was made for a query of `D` and `F` with the context `cx`, whose run lasts for `'w`.
    #[inline(always)]
    pub(super) unsafe fn next<D: Fetch, F: Fetch>(&mut self, cx: &RunContext) -> Option<Chunk<'w>> {
        loop {
            let rows = match self.rest.take() {
                Some(rest) => rest,
                None => self.candidates.next()?,
            };
            let Some(parent) = self.parent else { return Some(rows) };
            // SAFETY: a narrowed query has its parent's context, and `rows` are the parent's candidates.
            let found = unsafe { parent.first_run(*cx, self.matches, rows, Selection::<D, F>::SHAPE) };
            if let Some((run, start)) = found {
                let len = rows.start + rows.len - start;
                self.rest = (len > 0).then_some(Chunk { start, len, ..rows });
                return Some(run);
            }
        }
    }

    /// A walk over a chunk that [`next`](Self::next) returned.
    #[inline(always)]
    pub(super) fn walk(&self, cx: &RunContext, chunk: Chunk<'w>) -> (RowWalk<'w>, Scan<'w>) {
        if self.parent.is_some() { RowWalk::of_run(cx, chunk) } else { RowWalk::new(cx, self.matches, chunk) }
    }
}

impl Visits<'_> {
    /// Bounds on the number of rows in the chunks that are left.
    #[inline]
    pub(super) fn rows(&self) -> (usize, usize) {
        let most = self.candidates.rows() + self.rest.map_or(0, |rest| rest.len);
        (if self.parent.is_some() { 0 } else { most }, most)
    }
}

impl<D: QueryData, F: QueryFilter> RawQuery<D, F> {
    /// Fails the build if `N` asks for more than this query has, or is a bad query itself.
    #[track_caller]
    pub(super) const fn assert_narrows_to<N: QueryData>() {
        N::ACCESS.check_narrows(Selection::<D, F>::ACCESS);
        blame(&site::<N>().check(), 0);
    }

    /// The same entities with the data `N`. Its items conflict with those of this query, and with no others.
    ///
    /// # Panics
    /// If the real types show that `N` asks for more than this query has.
    #[inline]
    #[track_caller]
    pub(super) fn narrow<N: QueryData>(&self) -> RawQuery<N, ()> {
        verify_narrowing(N::ACCESS, Selection::<D, F>::ACCESS, const { &site::<N>() }, type_name::<(D, N)>);
        let parent = self.parent().unwrap_or(const { &Parent::of::<D::__Twin, F>() });
        // SAFETY: the check on real types has shown that `N` matches each entity of this query, and borrows
        // only what it does. A query that was narrowed before has the entities of its own parent.
        unsafe { RawQuery::with_parent(self.cx, Some(parent)) }
    }
}

const fn site<N: QueryData>() -> Site {
    Site::unnamed(Role::Query, const { &[N::ACCESS] })
}

/// Runs the check on real types, once per process.
#[track_caller]
fn verify_narrowing(
    narrow: &'static Access,
    wide: &'static Access,
    site: &Site,
    types: fn() -> &'static str,
) {
    static PASSED: OnceMap<(usize, u64), (), 128> = OnceMap::new();
    let key = (core::ptr::from_ref(narrow).addr(), core::ptr::from_ref(wide).addr() as u64);
    if PASSED.get(key).is_some() {
        return;
    }
    if let Some(excess) = narrow.excess_over(wide) {
        panic!("{}\nThe query's data, and what it was narrowed to: {}", excess.as_str(), types());
    }
    if narrow.facts().has(Facts::WRITES_OWN)
        && let Err(error) = site.verify()
    {
        panic!("{error}");
    }
    PASSED.insert(key, ());
}
