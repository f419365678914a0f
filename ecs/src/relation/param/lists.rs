//! The joins that lead to any number of entities.

use core::fmt;
use core::marker::PhantomData;

use super::far_side::{FarSide, join_data};
use super::or_empty;
use crate::access::{Access, Join};
use crate::entity::Entity;
use crate::query::{
    EntityRow, Fetch, Param, QueryData, QueryFilter, ReadOnlyData, RunContext, misplaced, no_slices,
    param_items,
};
use crate::relation::Relation;
use crate::relation::store::Direction;

macro_rules! list {
    ($(#[$doc:meta])* $Join:ident, $direction:expr) => {
        $(#[$doc])*
        ///
        /// Every entity matches. `D` is read-only, and can hold further joins.
        pub struct $Join<'w, R, D: ReadOnlyData> {
            cx: RunContext,
            far_side: FarSide<R, D::Columns>,
            entity: Entity,
            borrows: PhantomData<&'w R>,
        }

        join_data!($Join);

        impl<'w, R: Relation, D: ReadOnlyData> $Join<'w, R, D> {
            /// The value of each link that leads to a match of a `Query<D>`, with that data. The oldest link is first.
            #[inline]
            pub fn iter(&self) -> impl Iterator<Item = (&'w R, D::Item<'w>)> + use<'w, R, D> {
                let this = *self;
                // SAFETY: the run lasts for `'w`, and `far_side` was made for `D` in it. The analysis lets
                // nothing write the links or `D` of a linked entity meanwhile.
                unsafe {
                    let links = this.far_side.links().map(|links| links.neighbours(this.entity, $direction));
                    or_empty(links).filter_map(move |(other, link)| {
                        let this = &this;
                        Some((link, D::item(&this.far_side.of::<D>(&this.cx, other)?.0, 0)))
                    })
                }
            }

            /// Whether [`iter`](Self::iter) yields nothing.
            #[must_use]
            pub fn is_empty(&self) -> bool {
                self.iter().next().is_none()
            }
        }

        // SAFETY: it stands for shared borrows of links and components, which are `Sync`. It uses
        // nothing of its context but the manager.
        unsafe impl<R: Sync, D: ReadOnlyData> Send for $Join<'_, R, D> {}
        // SAFETY: it only reads those.
        unsafe impl<R: Sync, D: ReadOnlyData> Sync for $Join<'_, R, D> {}

        impl<R, D: ReadOnlyData> Clone for $Join<'_, R, D> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<R, D: ReadOnlyData> Copy for $Join<'_, R, D> {}

        impl<R, D: ReadOnlyData> fmt::Debug for $Join<'_, R, D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Join)).field("of", &self.entity).finish_non_exhaustive()
            }
        }

        // SAFETY: its item reads the entity's links and `D` of the linked entities, and it says so.
        unsafe impl<R: Relation, D: ReadOnlyData> Fetch for $Join<'_, R, D> {
            no_slices!();
            type Columns = FarSide<R, D::Columns>;
            type Cursor = (RunContext, Self::Columns, Entity);

            #[inline(always)]
            unsafe fn columns(cx: &RunContext) -> Self::Columns {
                // SAFETY: `columns` is called while the run is under way.
                unsafe { FarSide::new::<D>(cx) }
            }

            #[inline(always)]
            unsafe fn cursor(cx: &RunContext, far_side: &Self::Columns, at: EntityRow) -> Option<Self::Cursor> {
                // SAFETY: `at` comes from the run under way, so it points to an id.
                Some((*cx, *far_side, unsafe { *at.entity }))
            }

            #[inline(always)]
            unsafe fn item<'w>(&(cx, far_side, entity): &Self::Cursor, _: usize) -> $Join<'w, R, D> {
                $Join { cx, far_side, entity, borrows: PhantomData }
            }
        }
    };
}

list!(
    /// The data `D` of the entities that this one is linked to by `R`.
    Targets,
    Direction::ToTargets
);
list!(
    /// The data `D` of the entities that are linked to this one by `R`: its children, for `ChildOf`.
    Sources,
    Direction::ToSources
);
