//! The joins that lead to one entity.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;

use super::far_side::{FarSide, Found, fetch_at, join_data};
use crate::access::{Access, Join};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::query::{
    ColumnVisitor, EntityRow, Fetch, Param, QueryData, QueryFilter, ReadOnlyData, RunContext, misplaced,
    no_slices, param_items, same_for_each_row,
};
use crate::relation::Relation;
use crate::relation::store::{Climbs, Direction, Links, Search};
use crate::storage::Place;

/// The data `D` of the entity's target in the `single` relation `R`. It dereferences to that data.
///
/// An entity matches if it has a target that a `Query<D>` would match. `D` is read-only, and can hold
/// further joins.
///
/// ```
/// use ecs::Via;
/// use ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Heading(f32);
/// #[derive(Relation)]
/// #[relation(single)]
/// struct Hunts;
///
/// system!(
///     fn aim(at: &Position, heading: &mut Heading, prey: Via<Hunts, &Position>) {
///         heading.0 = prey.0 - at.0;
///     }
/// );
/// ```
pub struct Via<'w, R, D> {
    data: D,
    target: &'w Entity,
    source: &'w Entity,
    links: &'w Links<R>,
}

impl<'w, R, D> Via<'w, R, D> {
    /// The value of the link.
    #[inline]
    #[must_use]
    pub fn link(&self) -> &'w R {
        self.links.neighbours(*self.source, Direction::ToTargets).next().expect("a join follows a link").1
    }
}

/// The data `D` of the entity's nearest ancestor in `R` that has it. It dereferences to that data.
///
/// An entity matches if one of its [`ancestors`](crate::EntityManager::ancestors) would match a `Query<D>`.
/// `D` is read-only, and can hold further joins.
pub struct Above<'w, R, D> {
    data: D,
    target: &'w Entity,
    relation: PhantomData<fn() -> R>,
}

macro_rules! leads_to_one {
    ($($Join:ident { $($field:ident),* }),*) => {$(
        join_data!($Join {
            type Item<'w> = $Join<'w, R, D::Item<'w>>;
            type Declared<'w> = $Join<'w, R, D::Declared<'w>>;

            #[inline(always)]
            fn declare<'w>(item: Self::Item<'w>) -> Self::Declared<'w> {
                $Join { data: D::declare(item.data), $($field: item.$field),* }
            }
        });

        impl<R, D> $Join<'_, R, D> {
            /// The entity that the data belongs to.
            #[inline(always)]
            #[must_use]
            pub fn entity(&self) -> Entity {
                *self.target
            }

            /// The data itself.
            #[inline(always)]
            #[must_use]
            pub fn into_inner(self) -> D {
                self.data
            }
        }

        impl<R, D> Deref for $Join<'_, R, D> {
            type Target = D;

            #[inline(always)]
            fn deref(&self) -> &D {
                &self.data
            }
        }

        impl<R, D: Copy> Clone for $Join<'_, R, D> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<R, D: Copy> Copy for $Join<'_, R, D> {}

        impl<R, D: fmt::Debug> fmt::Debug for $Join<'_, R, D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($Join)).field(self.target).field(&self.data).finish()
            }
        }
    )*};
}
leads_to_one!(Via { target, source, links }, Above { target, relation });

/// A row whose target matches, and those after it that are alike.
pub struct ViaCursor<R, Columns> {
    target: Place,
    /// The targets of this row and of those after it. Null if it serves one row.
    listed: *const Place,
    source: *const Entity,
    links: NonNull<Links<R>>,
    world: NonNull<EntityManager>,
    columns: Columns,
}

impl<R, Columns: Copy> Clone for ViaCursor<R, Columns> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, Columns: Copy> Copy for ViaCursor<R, Columns> {}

// SAFETY: it reads the entity's link and `D` of its target, and says so.
unsafe impl<R: Relation, D: ReadOnlyData> Fetch for Via<'_, R, D> {
    no_slices!();
    type Columns = FarSide<R, D::Columns>;
    type Cursor = ViaCursor<R, D::Columns>;

    #[inline(always)]
    unsafe fn columns(cx: &RunContext) -> Self::Columns {
        // SAFETY: `columns` is called while the run is under way.
        unsafe { FarSide::new::<D>(cx) }
    }

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, far_side: &Self::Columns, at: EntityRow) -> Option<Self::Cursor> {
        // SAFETY: `far_side` was made for `D` in this run. Where there is a target, there are links.
        let ((target, listed), links) =
            unsafe { (far_side.target::<D>(cx, at)?, far_side.links().unwrap_unchecked().into()) };
        Some(ViaCursor {
            target,
            listed,
            source: at.entity,
            links,
            world: cx.world,
            columns: far_side.columns,
        })
    }

    #[inline(always)]
    unsafe fn rows_alike(cx: &RunContext, far_side: &Self::Columns, at: EntityRow, most: usize) -> usize {
        // SAFETY: `far_side` was made for `D` in this run, and the table has the rows.
        unsafe { far_side.targets_alike::<D>(cx, at, most) }
    }

    #[inline(always)]
    unsafe fn row_cursor(
        cursor: &Self::Cursor,
        offset: usize,
        _: impl ColumnVisitor,
        _: usize,
    ) -> Self::Cursor {
        // SAFETY: the cursor serves the row, so its id exists, and its target is listed unless it is the first.
        unsafe {
            let listed = if cursor.listed.is_null() { cursor.listed } else { cursor.listed.add(offset) };
            ViaCursor { listed, source: cursor.source.add(offset), ..*cursor }
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: &Self::Cursor, offset: usize) -> Self::Item<'w> {
        // SAFETY: the cursor serves the row, so its target is listed unless it is the first, and matches `D`.
        // Data that only reads needs no more of a context than the manager. The ids and links last for the
        // run, and the analysis lets nothing write the target's `D` or the links meanwhile.
        unsafe {
            let place = if cursor.listed.is_null() { cursor.target } else { *cursor.listed.add(offset) };
            let cx = RunContext::outside(cursor.world.as_ref());
            let at = place.below(D::table_limit(&cursor.columns)).unwrap_unchecked();
            let (data, target) = fetch_at::<D>(&cx, &cursor.columns, at).unwrap_unchecked();
            Via {
                data: D::item(&data, 0),
                target: &*target,
                source: &*cursor.source.add(offset),
                links: cursor.links.as_ref(),
            }
        }
    }
}

// SAFETY: it reads which entities are linked, and `D` of an ancestor, and says so.
unsafe impl<R: Relation, D: ReadOnlyData> Fetch for Above<'_, R, D> {
    no_slices!();
    same_for_each_row!();
    type Columns = (FarSide<R, D::Columns>, Search);
    type Cursor = Found<D>;

    #[inline(always)]
    unsafe fn columns(cx: &RunContext) -> Self::Columns {
        let test = core::ptr::from_ref(D::ACCESS).addr();
        // SAFETY: `columns` is called while the run is under way.
        (unsafe { FarSide::new::<D>(cx) }, Search { test, run: cx.climbs.unwrap_or_else(Climbs::begin) })
    }

    #[inline(always)]
    unsafe fn cursor(cx: &RunContext, (far_side, search): &Self::Columns, at: EntityRow) -> Option<Found<D>> {
        // SAFETY: `far_side` was made for `D` in this run, which `at` comes from.
        unsafe {
            far_side.graph()?.find_above(*at.entity, *search, |ancestor| far_side.of::<D>(cx, ancestor))
        }
    }

    #[inline(always)]
    unsafe fn item<'w>((data, target): &Found<D>, _: usize) -> Self::Item<'w> {
        // SAFETY: no other row is alike, so the cursor is at the row itself. The id lasts for the run, and
        // the analysis lets nothing write the ancestor's `D` meanwhile.
        unsafe { Above { data: D::item(data, 0), target: &**target, relation: PhantomData } }
    }
}
