//! The joins that lead to any number of entities.

use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::far_side::{FarSide, join_data};
use super::or_empty;
use crate::access::{Access, Facts, Join};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::query::{
    ColumnVisitor, EntityRow, Fetch, Param, QueryData, QueryFilter, ReadOnlyData, RunContext, misplaced,
    no_slices, param_items,
};
use crate::relation::Relation;
use crate::relation::store::{Climbs, Direction};

macro_rules! list {
    ($(#[$doc:meta])* $Join:ident, $direction:expr) => {
        $(#[$doc])*
        ///
        /// Every entity matches. `D` is read-only, and can hold further joins.
        pub struct $Join<'w, R, D> {
            world: &'w EntityManager,
            entity: Entity,
            climbs: Option<Climbs>,
            /// Invariant: a subtype of a component is another component.
            types: PhantomData<fn(R, D) -> (R, D)>,
        }

        join_data!($Join {
            type Item<'w> = $Join<'w, R, D>;
            param_items!(declared_as_item);
        });

        impl<'w, R: Relation, D: ReadOnlyData> $Join<'w, R, D> {
            /// The value of each link that leads to a match of a `Query<D>`, with that data. The oldest link is first.
            #[inline]
            pub fn iter(&self) -> impl Iterator<Item = (&'w R, D::Item<'w>)> + use<'w, R, D> {
                let (world, entity, climbs) = (self.world, self.entity, self.climbs);
                // SAFETY: the run lasts for `'w`, and `far_side` is made for `D` in it. The analysis lets
                // nothing write the links or `D` of a linked entity meanwhile.
                unsafe {
                    let far_side = FarSide::<R, _>::new::<D>(&RunContext { climbs, ..RunContext::outside(world) });
                    let links = far_side.links().map(|links| links.neighbours(entity, $direction));
                    or_empty(links).filter_map(move |(other, link)| {
                        Some((link, D::item(&far_side.of::<D>(&RunContext::outside(world), other)?.0, 0)))
                    })
                }
            }

            /// Whether [`iter`](Self::iter) yields nothing.
            #[must_use]
            pub fn is_empty(&self) -> bool {
                self.iter().next().is_none()
            }
        }

        impl<R, D> Clone for $Join<'_, R, D> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<R, D> Copy for $Join<'_, R, D> {}

        impl<R, D> fmt::Debug for $Join<'_, R, D> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Join)).field("of", &self.entity).finish_non_exhaustive()
            }
        }

        // SAFETY: its item reads the entity's links and `D` of the linked entities, and it says so.
        unsafe impl<R: Relation, D: ReadOnlyData> Fetch for $Join<'_, R, D> {
            no_slices!();
            type Columns = Option<Climbs>;
            type Cursor = (NonNull<EntityManager>, *const Entity, Option<Climbs>);

            #[inline(always)]
            unsafe fn columns(cx: &RunContext) -> Option<Climbs> {
                const { D::ACCESS.facts().has(Facts::JOINS) }.then(|| cx.climbs.unwrap_or_else(Climbs::begin))
            }

            #[inline(always)]
            unsafe fn cursor(cx: &RunContext, climbs: &Self::Columns, at: EntityRow) -> Option<Self::Cursor> {
                Some((cx.world, at.entity, *climbs))
            }

            #[inline(always)]
            unsafe fn rows_alike(_: &RunContext, _: &Self::Columns, _: EntityRow, most: usize) -> usize {
                most
            }

            #[inline(always)]
            unsafe fn row_cursor(
                &(world, entity, climbs): &Self::Cursor,
                offset: usize,
                _: impl ColumnVisitor,
                _: usize,
            ) -> Self::Cursor {
                // SAFETY: the row is in the list of entities.
                (world, unsafe { entity.add(offset) }, climbs)
            }

            #[inline(always)]
            unsafe fn item<'w>(&(world, entity, climbs): &Self::Cursor, offset: usize) -> $Join<'w, R, D> {
                // SAFETY: the run lasts for `'w`, and the row is in the list of entities.
                unsafe { $Join { world: world.as_ref(), entity: *entity.add(offset), climbs, types: PhantomData } }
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
