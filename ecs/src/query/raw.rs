//! What `Query`, `QueryRef` and `QueryMut` do, without the lifetimes that make it safe.

use core::any::type_name;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{
    EntityRow, Fetch, Parent, QueryData, QueryFilter, QueryIter, RunContext, Selection, SliceData, Visits,
};
use crate::access::{Access, Shape};
use crate::entity::Entity;
use crate::error::{Error, Mismatch, Result};
use crate::storage::{Chunk, Chunks, Matches, Storage};

/// Room for the columns of a query, whose type cannot be named here: a `Query` has no bounds, so that one of a
/// type that is not a component is one compile error, not one for each mention.
type ErasedColumns = MaybeUninit<[usize; 18]>;

/// A query with no lifetime. Whoever holds one sees to it that its run is under way, and that no
/// two items that conflict live at once.
pub struct RawQuery<D, F> {
    pub(super) cx: RunContext,
    columns: ErasedColumns,
    /// The query that this one was narrowed from, which decides its entities.
    parent: Option<&'static Parent>,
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
// SAFETY: its safe methods only read the storage.
unsafe impl<D, F> Sync for RawQuery<D, F> {}

impl<D, F> RawQuery<D, F> {
    /// Only a holder of the context, for types that are not query data.
    #[inline(always)]
    pub(super) fn unfetched(cx: RunContext) -> Self {
        Self { cx, columns: ErasedColumns::uninit(), parent: None, types: PhantomData }
    }
}

impl<D: QueryData, F: QueryFilter> RawQuery<D, F> {
    const FITS: bool = size_of::<(D::Columns, F::Columns)>() <= size_of::<ErasedColumns>()
        && align_of::<(D::Columns, F::Columns)>() <= align_of::<ErasedColumns>();

    /// # Safety
    /// The run of `cx` may use the query's access, which has passed the analysis if it writes.
    #[inline(always)]
    pub(super) unsafe fn new(cx: RunContext) -> Self {
        let cx = RunContext { hides_disabled: Selection::<D, F>::HIDES_DISABLED, ..cx };
        // SAFETY: the run may use the query's access on any entity that it matches.
        unsafe { Self::with_parent(cx, None) }
    }

    /// # Safety
    /// As for [`new`](Self::new), but with a parent only for its entities, all of which match `D`. Then
    /// `F` is `()`, and `cx` is the parent's context.
    #[inline(always)]
    pub(super) unsafe fn with_parent(cx: RunContext, parent: Option<&'static Parent>) -> Self {
        let mut query = Self { parent, ..Self::unfetched(cx) };
        if Self::FITS {
            // SAFETY: `FITS` says that the room is large enough and aligned.
            unsafe { query.columns.as_mut_ptr().cast::<(D::Columns, F::Columns)>().write(query.look_up()) };
        }
        query
    }

    /// Only a query without a filter can have one, which spares all others the test.
    #[inline(always)]
    pub(super) fn parent(&self) -> Option<&'static Parent> {
        if const { matches!(F::ACCESS, Access::All([])) } { self.parent } else { None }
    }

    /// The same query, in a way that shows the compiler that it has no parent.
    ///
    /// # Safety
    /// It was made by [`new`](Self::new).
    #[inline(always)]
    pub(super) unsafe fn known_without_parent(&self) -> Self {
        Self { parent: None, ..*self }
    }

    #[inline(always)]
    fn look_up(&self) -> (D::Columns, F::Columns) {
        // SAFETY: a query exists only while its run is under way.
        unsafe { <(D, F)>::columns(&self.cx) }
    }

    #[inline(always)]
    pub(super) fn columns(&self) -> (D::Columns, F::Columns) {
        if Self::FITS {
            // SAFETY: `new` wrote it, for types that have the same columns.
            unsafe { self.columns.as_ptr().cast::<(D::Columns, F::Columns)>().read() }
        } else {
            self.look_up()
        }
    }

    #[inline(always)]
    pub(super) fn storage(&self) -> &Storage {
        // SAFETY: the run is under way.
        unsafe { self.cx.storage() }
    }

    /// The same query with the data `D::__Twin`.
    #[inline(always)]
    pub(super) fn twin(&self) -> RawQuery<D::__Twin, F> {
        if const { D::__TWIN_SHARES_COLUMNS } {
            RawQuery { cx: self.cx, columns: self.columns, parent: self.parent, types: PhantomData }
        } else {
            // SAFETY: the twin matches the same entities as `D`, and borrows no more.
            unsafe { RawQuery::with_parent(self.cx, self.parent) }
        }
    }

    /// The same query with the data `D::ReadOnly`.
    #[inline(always)]
    pub(super) fn as_declared_read_only(&self) -> RawQuery<D::ReadOnly, F> {
        RawQuery { cx: self.cx, columns: self.columns, parent: self.parent, types: PhantomData }
    }

    /// The same query with `&T` for each `&mut T`, also inside derived structs.
    #[inline(always)]
    pub(super) fn read_only(&self) -> RawQuery<super::Twin<D>, F> {
        self.as_declared_read_only().twin()
    }

    /// The rows that may match: its parent's, if it has one.
    #[inline(always)]
    fn candidates<'w>(&self, storage: &'w Storage) -> (&'w Matches, Chunks<'w>) {
        match self.parent() {
            Some(parent) => parent.candidates(storage),
            None => Self::own_candidates(storage),
        }
    }

    #[inline(always)]
    pub(super) fn visits<'w>(&self, storage: &'w Storage) -> Visits<'w> {
        let (matches, chunks) = self.candidates(storage);
        Visits::new(self.parent(), matches, chunks)
    }

    #[inline(always)]
    pub(super) fn own_candidates<'w>(storage: &'w Storage) -> (&'w Matches, Chunks<'w>) {
        let matches = Selection::<D, F>::matches(storage);
        (matches, Selection::<D, F>::candidates(storage, matches))
    }

    /// # Safety
    /// The run lasts for `'w`, and no other item that conflicts lives meanwhile.
    #[inline(always)]
    pub(super) unsafe fn iter<'w>(&self) -> QueryIter<'w, D, F> {
        // SAFETY: the conditions of `iter` are those of `new`.
        unsafe { QueryIter::new(self) }
    }

    /// Calls `body` for each match in `visits`.
    ///
    /// # Safety
    /// As for [`iter`](Self::iter), and `visits` was made for this query.
    #[inline(always)]
    unsafe fn visit<'w, 'c>(
        &self,
        mut visits: Visits<'c, impl Iterator<Item = Chunk<'c>>>,
        mut body: impl FnMut(D::Item<'w>),
    ) {
        let (cx, columns) = (&self.cx, &self.columns());
        // SAFETY: `visits` was made for this query, whose run is under way.
        while let Some(chunk) = unsafe { visits.next::<D, F>(cx) } {
            // SAFETY: the chunks are this query's in this run, and each of their rows comes once. A
            // manager's instruction set is one that the CPU runs.
            unsafe {
                if const { Selection::<D, F>::DENSE } {
                    D::for_each_row(
                        cx.world().instruction_set(),
                        Selection::<D, F>::dense_cursor(cx, &columns.0, chunk),
                        chunk.len,
                        #[inline(always)]
                        |cursor, offset| body(D::item(cursor, offset)),
                    );
                } else if const { Selection::<D, F>::JOINED } {
                    Selection::<D, F>::for_each_run(
                        cx,
                        columns,
                        chunk,
                        #[inline(always)]
                        |cursor, _, len| {
                            D::for_each_row(
                                cx.world().instruction_set(),
                                cursor,
                                len,
                                #[inline(always)]
                                |cursor, offset| body(D::item(cursor, offset)),
                            );
                        },
                    );
                } else {
                    let (walk, mut scan) = visits.walk(cx, chunk);
                    while let Some((cursor, _)) = walk.next_match::<D, F>(&mut scan, cx, columns) {
                        body(D::item(&cursor, 0));
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    #[inline(always)]
    pub(super) unsafe fn for_each<'w>(&self, body: impl FnMut(D::Item<'w>)) {
        // SAFETY: no item that conflicts lives during `'w`, and the visits are this query's.
        unsafe { self.visit(self.visits(self.storage()), body) }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    #[expect(
        clippy::redundant_closure,
        reason = "the closure is always inlined, and a call through `&body` is not"
    )]
    pub(super) unsafe fn par_for_each(&self, body: impl for<'a> Fn(D::Item<'a>) + Sync) {
        let mut query = *self;
        query.cx.stamp.shared = true;
        let (matches, chunks) = self.candidates(self.storage());
        // SAFETY: the workers outlive the run. The pieces have distinct rows, so their items are
        // distinct, and they mark logs with a shared stamp.
        unsafe {
            self.cx.workers.as_ref().split(chunks.rows(), &|_, rows| {
                query.visit(
                    Visits::new(query.parent(), matches, chunks.clone().clip(rows)),
                    #[inline(always)]
                    |item| body(item),
                );
            });
        }
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn for_each_pair(&self, mut body: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        // SAFETY: the two are distinct entities, and their items live for one call.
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
    pub(super) fn cursor(&self, entity: Entity) -> Option<D::Cursor> {
        let columns = self.columns();
        // SAFETY: a location names a table that exists, and a row in it. A parent's context is this one.
        unsafe {
            let at = self.storage().entities().locate_below(entity, D::table_limit(&columns.0))?;
            let (is_hidden, at) = Selection::<D, F>::row_at(&self.cx, at);
            if self.parent().map_or(is_hidden, |parent| !parent.contains(self.cx, entity)) {
                return None;
            }
            F::cursor(&self.cx, &columns.1, at)?;
            D::cursor(&self.cx, &columns.0, at)
        }
    }

    #[inline(always)]
    fn name(&self) -> &'static str {
        self.parent().map_or_else(Self::own_name, Parent::name)
    }

    pub(super) fn own_name() -> &'static str {
        if size_of::<F::Columns>() == 0 { type_name::<D>() } else { type_name::<(D, F)>() }
    }

    #[inline(always)]
    pub(super) fn miss(&self, entity: Entity) -> Error {
        if let Some(parent) = self.parent() {
            // SAFETY: this query was narrowed from that one, and its run is under way.
            return unsafe { parent.miss(self.cx, entity) };
        }
        let entities = self.storage().entities();
        let Some(at) = entities.locate(entity) else { return entities.not_found(entity) };
        // SAFETY: a location names a table that exists, and a row in it. The columns are this run's.
        let mismatch = unsafe {
            let table = self.storage().tables().get_unchecked(at.table.index());
            if Selection::<D, F>::HIDES_DISABLED && table.is_disabled() {
                Mismatch::DISABLED
            } else {
                let at =
                    EntityRow { table: at.table, row: at.row, entity: table.entities().as_ptr().add(at.row) };
                let term = <(D, F)>::failed_term(&self.cx, &self.columns(), at);
                Mismatch(term.unwrap_or(Selection::<D, F>::ACCESS))
            }
        };
        Error::NoMatch { entity, query: Self::own_name(), mismatch }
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
            // SAFETY: the entity matches, and no item that conflicts lives during `'w`.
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
        // SAFETY: each entity matches, they are distinct, and no other item conflicts.
        Ok(entities.map(|entity| unsafe { D::item(&self.cursor(entity).expect("it was just found"), 0) }))
    }

    /// # Safety
    /// As for [`iter`](Self::iter).
    pub(super) unsafe fn single<'w>(&self) -> Result<D::Item<'w>> {
        match self.only_match() {
            // SAFETY: one item is made, and no other that conflicts lives during `'w`.
            Some((cursor, offset)) => Ok(unsafe { D::item(&cursor, offset) }),
            None => Err(Error::NotSingle { count: self.count(), query: self.name() }),
        }
    }

    /// If there is exactly one match: a cursor, and its offset from that.
    #[inline]
    pub(super) fn only_match(&self) -> Option<(D::Cursor, usize)> {
        // SAFETY: no item is made.
        let mut matches = unsafe { self.iter() };
        matches.advance().filter(|_| matches.advance().is_none())
    }

    pub(super) fn count(&self) -> usize {
        if Selection::<D, F>::DENSE && self.parent().is_none() {
            return Self::own_candidates(self.storage()).1.rows();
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
            matches!(Selection::<D, F>::ACCESS.shape(), Shape::Tables),
            "`slices` borrows the columns of whole tables, but this query has a sparse, `Added`, `Changed` or link term, \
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
        // SAFETY: the run lasts for `'w`, and nothing conflicts. Each chunk comes once, and all of its rows match.
        unsafe {
            let mut visits: Visits<'w> = self.visits(self.cx.storage());
            core::iter::from_fn(move || {
                let chunk = visits.next::<D, F>(&query.cx)?;
                let cursor = Selection::<D, F>::dense_cursor(&query.cx, &query.columns().0, chunk);
                Some(D::slice_item(D::slices(cursor, chunk.len)))
            })
        }
    }
}
