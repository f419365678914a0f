//! What every join does: fetching a term for the entity at the other end of a link.
//!
//! That entity is matched as a query would match it, so a disabled one is hidden unless the term names
//! `Disabled`. The analysis has shown that nothing which the term borrows is written meanwhile.

use core::ptr::NonNull;

use crate::access::Shape;
use crate::entity::Entity;
use crate::query::{EntityRow, Fetch, RunContext, Selection};
use crate::relation::Relation;
use crate::relation::store::{Graph, Links, TargetRows};
use crate::storage::{Entities, Location, Place};

/// The columns of a join over `R`, given those of its term.
pub struct FarSide<R, Columns> {
    links: Option<NonNull<Links<R>>>,
    /// Empty unless `is_resolved`.
    target_rows: NonNull<[TargetRows]>,
    is_resolved: bool,
    pub(super) columns: Columns,
}

impl<R, Columns: Copy> Clone for FarSide<R, Columns> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, Columns: Copy> Copy for FarSide<R, Columns> {}

/// A cursor at an entity that matched, and a pointer to its id.
pub type Found<D> = (<D as Fetch>::Cursor, *const Entity);

impl<R: Relation, Columns: Copy> FarSide<R, Columns> {
    /// # Safety
    /// The run of `cx` is under way.
    #[inline(always)]
    pub(super) unsafe fn new<D: Fetch<Columns = Columns>>(cx: &RunContext) -> Self {
        let cx = RunContext { hides_disabled: Selection::<D, ()>::HIDES_DISABLED, ..*cx };
        // SAFETY: the run is under way.
        let (world, columns) = unsafe { (cx.world(), D::columns(&cx)) };
        let links = world.relations::<R>().0;
        let rows =
            links.map_or(Some(&[][..]), |links| links.graph.target_rows(world.state.storage.entities()));
        Self {
            links: links.map(NonNull::from),
            target_rows: rows.unwrap_or_default().into(),
            is_resolved: rows.is_some(),
            columns,
        }
    }

    /// # Safety
    /// The run that made it lasts for `'w`.
    #[inline(always)]
    pub(super) unsafe fn links<'w>(&self) -> Option<&'w Links<R>> {
        // SAFETY: the manager outlives the run, and no link is made or removed during it.
        self.links.map(|links| unsafe { links.as_ref() })
    }

    /// # Safety
    /// As for [`links`](Self::links).
    #[inline(always)]
    pub(super) unsafe fn graph<'w>(&self) -> Option<&'w Graph> {
        // SAFETY: the conditions are those of `links`.
        unsafe { self.links() }.map(|links| &links.graph)
    }

    /// Fetches `D` for an entity.
    ///
    /// # Safety
    /// It was made for `D` in the run of `cx`, which is under way and may use the access of `D`.
    #[inline(always)]
    pub(super) unsafe fn of<D: Fetch<Columns = Columns>>(
        &self,
        cx: &RunContext,
        entity: Entity,
    ) -> Option<Found<D>> {
        // SAFETY: the columns are those of `D`, and the location is that of a live entity.
        unsafe {
            fetch_at::<D>(
                cx,
                &self.columns,
                cx.storage().entities().locate_below(entity, D::table_limit(&self.columns))?,
            )
        }
    }

    /// Where the target of the entity at `source` is, if that matches `D`. With it comes its address in the
    /// list of its table, or null if the lists are not up to date. `R` is `single`.
    ///
    /// # Safety
    /// As for [`of`](Self::of), and `source` comes from that run.
    #[inline(always)]
    pub(super) unsafe fn target<D: Fetch<Columns = Columns>>(
        &self,
        cx: &RunContext,
        source: EntityRow,
    ) -> Option<(Place, *const Place)> {
        // SAFETY: the lists were up to date when the run began, and nothing has moved since. So each
        // place, like each that `look_up` returns, is nowhere or the location of a live entity.
        unsafe {
            let (place, listed) = match self.target_rows.as_ref().get(source.table.index()) {
                Some(rows) => (*rows.places().get(source.row)?, rows.places().as_ptr().add(source.row)),
                None if self.is_resolved => return None,
                None => (look_up(self.graph()?, cx.storage().entities(), *source.entity), core::ptr::null()),
            };
            self.matches::<D>(cx, place).then_some((place, listed))
        }
    }

    /// # Safety
    /// As for [`of`](Self::of), and `place` is nowhere or the location of a live entity.
    #[inline(always)]
    unsafe fn matches<D: Fetch<Columns = Columns>>(&self, cx: &RunContext, place: Place) -> bool {
        // SAFETY: the columns are those of `D`, and the location is that of a live entity.
        unsafe {
            place
                .below(D::table_limit(&self.columns))
                .is_some_and(|at| fetch_at::<D>(cx, &self.columns, at).is_some())
        }
    }

    /// `Fetch::rows_alike` for [`target`](Self::target). Unless it returns one, the rows are listed or have no target.
    ///
    /// # Safety
    /// As for [`target`](Self::target), and the table has `most` rows from `source`, at least one.
    #[inline(always)]
    pub(super) unsafe fn targets_alike<D: Fetch<Columns = Columns>>(
        &self,
        cx: &RunContext,
        source: EntityRow,
        most: usize,
    ) -> usize {
        // SAFETY: the lists are up to date if there are any, so each place is nowhere or the location of a
        // live entity, and each table that they count has a row.
        unsafe {
            let Some(rows) = self.target_rows.as_ref().get(source.table.index()) else {
                return if self.is_resolved { most } else { 1 };
            };
            let places = rows.places().get(source.row..).unwrap_or_default();
            let Some((&first, rest)) = places[..most.min(places.len())].split_first() else { return most };
            let passes = self.matches::<D>(cx, first);
            // Where tables decide, and the targets are in few of them, those are tested in place of each row.
            if const { matches!(D::ACCESS.shape(), Shape::Tables) }
                && passes
                && rest.len() >= 32
                && let tables = rows.target_tables()
                && rest.len() >= 8 * tables.len()
                && tables.into_iter().all(|first_row| self.matches::<D>(cx, first_row))
            {
                return 1 + rows.count_linked(rest);
            }
            1 + rest.iter().take_while(|&&place| self.matches::<D>(cx, place) == passes).count()
        }
    }
}

/// Fetches `D` for the entity in a row.
///
/// # Safety
/// `columns` are from a [`FarSide`] that was made for `D` in the run of `cx`, which is under way and may use
/// the access of `D`. `at` is the location of a live entity.
#[inline(always)]
pub(super) unsafe fn fetch_at<D: Fetch>(
    cx: &RunContext,
    columns: &D::Columns,
    at: Location,
) -> Option<Found<D>> {
    // SAFETY: a live entity's location names a table and a row that exist, and the columns are those of `D`.
    unsafe {
        let (is_hidden, at) = Selection::<D, ()>::row_at(cx, at);
        if is_hidden { None } else { Some((D::cursor(cx, columns, at)?, at.entity)) }
    }
}

/// The long way to a target, for a query outside systems or an observer. It is kept out of the loops.
#[cold]
fn look_up(graph: &Graph, entities: &Entities, source: Entity) -> Place {
    graph.target(source).and_then(|target| entities.locate(target)).map_or(Place::NOWHERE, Place::new)
}

/// Makes a type that implements `Fetch` a join that yields data, given the items of `Param` that say what.
///
/// The types have no bounds, so that a `D` which is not query data is one compile error, not one for each mention.
macro_rules! join_data {
    ($Join:ident { $($yields:tt)* }) => {
        // SAFETY: its access is that of its impl of `Fetch`.
        unsafe impl<R: Relation, D: ReadOnlyData> Param for $Join<'_, R, D> {
            const ACCESS: &'static Access = &Access::Join(Join::$Join, R::__SUBJECT, D::ACCESS);
            $($yields)*
            param_items!(per_row);
        }

        // SAFETY: it writes nothing.
        unsafe impl<R: Relation, D: ReadOnlyData> QueryData for $Join<'_, R, D> {
            type ReadOnly = Self;
            type __Twin = Self;
        }

        // SAFETY: `D` writes nothing, and links are only read.
        #[diagnostic::do_not_recommend]
        unsafe impl<R: Relation, D: ReadOnlyData> ReadOnlyData for $Join<'_, R, D> {}

        misplaced!(filters: ; data: [R, D] $Join<'_, R, D>);
    };
}
pub(super) use join_data;
