//! The one engine behind `Query`, the views of a manager, and per-entity systems.

use core::any::type_name;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::{Param, Place, QueryData, QueryFilter, QueryIter, RunContext, SliceData};
use crate::access::{Access, Facts, Shape};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::storage::{Chunk, Chunks, Matches, Storage};

/// Room for a fetch, whose type cannot be named here: a `Query` has no bounds, so that one of a
/// type that is not a component is one compile error, not one for each mention.
type Stash = MaybeUninit<[usize; 12]>;

/// A query with no lifetime. Whoever holds one sees to it that its run is under way, and that no
/// two items that conflict live at once.
pub struct RawQuery<D, F> {
    pub(super) cx: RunContext,
    stash: Stash,
    /// Invariant: a subtype of a component is another component.
    types: PhantomData<*mut (D, F)>,
}

impl<D, F> Clone for RawQuery<D, F> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, F> Copy for RawQuery<D, F> {}

// SAFETY: it stands for borrows of components, which are `Send + Sync`. Queries of one system that
// could mark the same log do so in the way that threads may share.
unsafe impl<D, F> Send for RawQuery<D, F> {}
// SAFETY: as above.
unsafe impl<D, F> Sync for RawQuery<D, F> {}

impl<D, F> RawQuery<D, F> {
    /// Only a holder of the context, for types that are not query data.
    #[inline(always)]
    pub(super) fn unfetched(cx: RunContext) -> Self {
        Self { cx, stash: Stash::uninit(), types: PhantomData }
    }
}

impl Place {
    /// A row of the table of a run.
    #[inline(always)]
    pub(super) fn in_run(run: Chunk<'_>, row: usize) -> Self {
        Self { table: run.id, row, entity: run.table.entities().as_ptr().wrapping_add(row) }
    }

    /// The place of a candidate, which if `in_set` is a row of a sparse set.
    #[inline(always)]
    pub(super) fn of_candidate(storage: &Storage, run: Chunk<'_>, row: usize, in_set: bool) -> Option<Self> {
        let place = Self::in_run(run, row);
        if !in_set {
            return Some(place);
        }
        storage.entities().locate(run.table.entities()[row]).map(|at| Self {
            table: at.table,
            row: at.row,
            ..place
        })
    }
}

impl<D: Param, F: Param> RawQuery<D, F> {
    pub(super) const ACCESS: &'static Access = <(D, F)>::ACCESS;
    /// Whether every row of a run matches.
    pub(super) const DENSE: bool = !matches!(Self::ACCESS.shape(), Shape::Rows);
    pub(super) const SPARSE: bool = Self::ACCESS.facts().has(Facts::SPARSE);
    pub(super) const TRACKS: bool = Self::ACCESS.facts().has(Facts::TRACKS);

    #[inline(always)]
    pub(crate) fn matches(storage: &Storage) -> &Matches {
        storage.matches(Self::ACCESS)
    }

    #[inline(always)]
    pub(crate) fn runs<'w>(storage: &'w Storage, matches: &'w Matches) -> Chunks<'w> {
        if Self::SPARSE { matches.runs(storage) } else { matches.table_runs(storage) }
    }

    /// Calls `body` for each match in `runs`.
    ///
    /// # Safety
    /// `fetch` was made with `cx`, `runs` are from `matches`, and the items may live for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn visit<'w, 'r>(
        cx: &RunContext,
        fetch: &(D::Fetch, F::Fetch),
        matches: &Matches,
        runs: impl Iterator<Item = Chunk<'r>>,
        mut body: impl FnMut(D::Item<'w>, *const Entity),
    ) {
        // SAFETY: the caller's promise. Each row comes once, and in a dense query each matches.
        unsafe {
            if Self::DENSE {
                let set = cx.world().instruction_set();
                for run in runs {
                    let at = Place::in_run(run, run.start);
                    D::each_row(
                        set,
                        D::cursor(cx, &fetch.0, at).unwrap_unchecked(),
                        at.entity,
                        run.len,
                        &mut body,
                    );
                }
                return;
            }
            let in_set = Self::SPARSE && matches.is_led_by_set();
            for run in runs {
                let mut scan = matches.scan(run, cx.last_run);
                while let Some(row) = scan.next(Self::TRACKS) {
                    if let Some(at) = Place::of_candidate(cx.storage(), run, row, in_set)
                        && F::cursor(cx, &fetch.1, at).is_some()
                        && let Some(cursor) = D::cursor(cx, &fetch.0, at)
                    {
                        body(D::item(&cursor, 0), at.entity);
                    }
                }
            }
        }
    }
}

impl<D: QueryData, F: QueryFilter> RawQuery<D, F> {
    const FITS: bool = size_of::<(D::Fetch, F::Fetch)>() <= size_of::<Stash>()
        && align_of::<(D::Fetch, F::Fetch)>() <= align_of::<Stash>();

    /// # Safety
    /// `cx` grants the query's access, which has passed the analysis if it writes.
    #[inline(always)]
    pub(super) unsafe fn new(cx: RunContext) -> Self {
        let mut query = Self::unfetched(cx);
        if Self::FITS {
            // SAFETY: it fits.
            unsafe { query.stash.as_mut_ptr().cast::<(D::Fetch, F::Fetch)>().write(query.look_up()) };
        }
        query
    }

    #[inline(always)]
    fn look_up(&self) -> (D::Fetch, F::Fetch) {
        // SAFETY: the run is under way. Data and filters have no state.
        let fetch = unsafe { <(D, F)>::fetch(&self.cx, NonNull::dangling().as_ptr()) };
        fetch.expect("data and filters need no resource")
    }

    #[inline(always)]
    pub(super) fn fetch(&self) -> (D::Fetch, F::Fetch) {
        if Self::FITS {
            // SAFETY: `new` wrote it, for types that have the same fetch.
            unsafe { self.stash.as_ptr().cast::<(D::Fetch, F::Fetch)>().read() }
        } else {
            self.look_up()
        }
    }

    #[inline(always)]
    fn storage(&self) -> &Storage {
        // SAFETY: the run is under way.
        unsafe { self.cx.storage() }
    }

    #[inline(always)]
    pub(super) fn read_only(&self) -> RawQuery<D::ReadOnly, F> {
        RawQuery { cx: self.cx, stash: self.stash, types: PhantomData }
    }

    /// # Safety
    /// The run lasts for `'w`, and no other item that conflicts lives meanwhile.
    #[inline(always)]
    pub(super) unsafe fn iter<'w>(&self) -> QueryIter<'w, D, F> {
        // SAFETY: the caller's promise.
        unsafe { QueryIter::new(self) }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    #[inline(always)]
    pub(super) unsafe fn for_each<'w>(&self, mut body: impl FnMut(D::Item<'w>)) {
        let (storage, matches) = (self.storage(), Self::matches(self.storage()));
        // SAFETY: the caller's promise.
        unsafe {
            Self::visit(
                &self.cx,
                &self.fetch(),
                matches,
                Self::runs(storage, matches),
                #[inline(always)]
                move |item, _| body(item),
            );
        }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn par_for_each(&self, body: impl for<'a> Fn(D::Item<'a>) + Sync) {
        let mut query = *self;
        query.cx.stamp.shared = true;
        let matches = Self::matches(self.storage());
        let runs = Self::runs(self.storage(), matches);
        // SAFETY: the caller's promise. The pieces have distinct rows, so their items are distinct.
        unsafe {
            self.cx.workers.as_ref().split(runs.rows(), &|_, rows| {
                let query = &query;
                Self::visit(
                    &query.cx,
                    &query.fetch(),
                    matches,
                    runs.clone().clip(rows),
                    #[inline(always)]
                    |item, _| body(item),
                );
            });
        }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn for_each_pair(&self, mut body: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        // SAFETY: the caller's promise. The two are distinct entities, lent for one call each.
        unsafe {
            let mut firsts = self.iter();
            while let Some((first, offset)) = firsts.advance() {
                let mut seconds = firsts.fork();
                while let Some((second, other)) = seconds.advance() {
                    body(D::item(&first, offset), D::item(&second, other));
                }
            }
        }
    }

    #[inline(always)]
    fn cursor(&self, entity: Entity) -> Option<D::Cursor> {
        let fetch = self.fetch();
        // SAFETY: a location names a table that exists, and a row in it.
        unsafe {
            let at = self.storage().entities().locate_below(entity, D::table_limit(&fetch.0))?;
            let entities = self.storage().tables().get_unchecked(at.table.index()).entities();
            let at = Place { table: at.table, row: at.row, entity: entities.as_ptr().add(at.row) };
            F::cursor(&self.cx, &fetch.1, at)?;
            D::cursor(&self.cx, &fetch.0, at)
        }
    }

    fn name() -> &'static str {
        if size_of::<F::Fetch>() == 0 { type_name::<D>() } else { type_name::<(D, F)>() }
    }

    #[inline(always)]
    fn miss(&self, entity: Entity) -> Error {
        let entities = self.storage().entities();
        entities
            .locate(entity)
            .map_or_else(|| entities.not_found(entity), |_| Error::NoMatch { entity, query: Self::name() })
    }

    #[inline]
    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.cursor(entity).is_some()
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    #[inline(always)]
    pub(super) unsafe fn get<'w>(&self, entity: Entity) -> Result<D::Item<'w>> {
        match self.cursor(entity) {
            // SAFETY: the caller's promise.
            Some(cursor) => Ok(unsafe { D::item(&cursor, 0) }),
            None => Err(self.miss(entity)),
        }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn get_disjoint<'w, const N: usize>(
        &self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'w>; N]> {
        for (position, &entity) in entities.iter().enumerate() {
            if !self.contains(entity) {
                return Err(self.miss(entity));
            }
            if entities[..position].contains(&entity) {
                return Err(Error::RepeatedEntity { entity });
            }
        }
        // SAFETY: the caller's promise, and the entities are distinct.
        Ok(entities.map(|entity| unsafe { D::item(&self.cursor(entity).expect("it was just found"), 0) }))
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn single<'w>(&self) -> Result<D::Item<'w>> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut matches = self.iter();
            match (matches.advance(), matches.advance()) {
                (Some((cursor, offset)), None) => Ok(D::item(&cursor, offset)),
                _ => Err(Error::NotSingle { count: self.count(), query: Self::name() }),
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        if Self::DENSE {
            return Self::runs(self.storage(), Self::matches(self.storage())).rows();
        }
        // SAFETY: no item is made.
        let mut matches = unsafe { self.iter() };
        core::iter::from_fn(|| matches.advance()).count()
    }

    pub(super) fn is_empty(&self) -> bool {
        // SAFETY: no item is made.
        unsafe { self.iter() }.advance().is_none()
    }

    /// Fails the build unless whole tables match.
    #[track_caller]
    pub(super) const fn assert_sliceable() {
        assert!(
            matches!(Self::ACCESS.shape(), Shape::Tables),
            "`slices` lends the columns of whole tables, but this query has a sparse, `Added` or `Changed` term, \
             which is decided entity by entity. Use `for_each` instead."
        );
    }

    /// # Safety
    /// [`assert_sliceable`](Self::assert_sliceable) has passed.
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn slices<'w>(&self) -> impl Iterator<Item = D::Lane<'w>> + use<'w, D, F>
    where
        D: SliceData,
    {
        let query = *self;
        // SAFETY: the caller's promise. Each table comes once, and all of its rows match.
        unsafe {
            let storage: &'w Storage = self.cx.storage();
            Self::matches(storage).table_runs(storage).map(move |run| {
                D::lane(
                    D::cursor(&query.cx, &query.fetch().0, Place::in_run(run, 0)).unwrap_unchecked(),
                    run.len,
                )
            })
        }
    }
}
