//! What every join does: fetching a term for the entity at the other end of a link.
//!
//! That entity is matched as a query would match it, so a disabled one is hidden unless the term names
//! `Disabled`. The analysis has shown that nothing which the term borrows is written meanwhile.

use core::ptr::NonNull;

use crate::entity::Entity;
use crate::query::{EntityRow, Fetch, RunContext, Selection};
use crate::relation::Relation;
use crate::relation::store::{Graph, Links, TargetRows};
use crate::storage::{Entities, Location, Place};

/// The columns of a join over `R`, given those of its term.
pub struct FarSide<R, Columns> {
    links: Option<NonNull<Links<R>>>,
    /// Empty unless `is_resolved`.
    target_rows: NonNull<TargetRows>,
    is_resolved: bool,
    columns: Columns,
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
            self.at::<D>(cx, cx.storage().entities().locate_below(entity, D::table_limit(&self.columns))?)
        }
    }

    /// Fetches `D` for the target of the entity at `source`. `R` is `single`.
    ///
    /// # Safety
    /// As for [`of`](Self::of), and `source` comes from that run.
    #[inline(always)]
    pub(super) unsafe fn of_target<D: Fetch<Columns = Columns>>(
        &self,
        cx: &RunContext,
        source: EntityRow,
    ) -> Option<Found<D>> {
        // SAFETY: the rows were up to date when the run began, and nothing has moved since. So each
        // place, like each that `look_up` returns, is nowhere or the location of a live entity.
        unsafe {
            let place = match self.target_rows.as_ref().get(source.table.index()) {
                Some(places) => *places.get(source.row)?,
                None if self.is_resolved => return None,
                None => look_up(self.graph()?, cx.storage().entities(), *source.entity),
            };
            self.at::<D>(cx, place.below(D::table_limit(&self.columns))?)
        }
    }

    /// # Safety
    /// As for [`of`](Self::of), and `at` is the location of a live entity.
    #[inline(always)]
    unsafe fn at<D: Fetch<Columns = Columns>>(&self, cx: &RunContext, at: Location) -> Option<Found<D>> {
        // SAFETY: a live entity's location names a table and a row that exist, and the columns are those of `D`.
        unsafe {
            let (is_hidden, at) = Selection::<D, ()>::row_at(cx, at);
            if is_hidden { None } else { Some((D::cursor(cx, &self.columns, at)?, at.entity)) }
        }
    }
}

/// The long way to a target, for a query outside systems or an observer. It is kept out of the loops.
#[cold]
fn look_up(graph: &Graph, entities: &Entities, source: Entity) -> Place {
    graph.target_of_live(source).and_then(|target| entities.locate(target)).map_or(Place::NOWHERE, Place::new)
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
