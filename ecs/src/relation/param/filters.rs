//! The joins that yield nothing.

use core::fmt;
use core::marker::PhantomData;

use super::far_side::FarSide;
use crate::access::{Access, Join};
use crate::query::{
    EntityRow, Fetch, Param, QueryData, QueryFilter, RunContext, misplaced, no_slices, param_items,
    same_for_each_row,
};
use crate::relation::Relation;
use crate::relation::store::Direction;

/// Only entities that have a target in `R` which passes the filter `F`. A disabled target passes only if `F`
/// names `Disabled`.
pub struct Linked<R, F = ()>(PhantomData<fn() -> (R, F)>);

/// Only entities that have no target in `R`: the roots, for `ChildOf`.
pub struct Unlinked<R>(PhantomData<fn() -> R>);

/// Only entities that gained or lost a target in `R` since this system last ran, also by its death. A new
/// value for the same link does not count. `R` needs `#[relation(track)]`.
pub struct Relinked<R>(PhantomData<fn() -> R>);

/// The last parameter of a system with `#[top_down(R)]`.
pub struct TopDown<R>(PhantomData<fn() -> R>);

macro_rules! link_filter {
    ($Filter:ident<R $(, $F:ident)?>, $Far:ty, |$cx:ident, $far_side:ident, $at:ident| $passes:expr) => {
        // SAFETY: it names the relation and the filter that it looks at.
        unsafe impl<R: Relation $(, $F: QueryFilter)?> Param for $Filter<R $(, $F)?> {
            const ACCESS: &'static Access = &Access::Join(Join::$Filter, R::__SUBJECT, <$Far>::ACCESS);
            type Item<'w> = Self;
            param_items!(declared_as_item);
            param_items!(per_row);
        }

        // SAFETY: it borrows no value, and `$passes` is the test that its join stands for.
        unsafe impl<R: Relation $(, $F: QueryFilter)?> Fetch for $Filter<R $(, $F)?> {
            no_slices!();
            same_for_each_row!();
            type Columns = FarSide<R, <$Far as Fetch>::Columns>;
            type Cursor = ();

            #[inline(always)]
            unsafe fn columns(cx: &RunContext) -> Self::Columns {
                // SAFETY: `columns` is called while the run is under way.
                unsafe { FarSide::new::<$Far>(cx) }
            }

            #[inline(always)]
            #[allow(unused_unsafe, reason = "`TopDown` tests nothing")]
            unsafe fn cursor($cx: &RunContext, $far_side: &Self::Columns, $at: EntityRow) -> Option<()> {
                // SAFETY: the far side was made for this filter in the run under way, which `at` comes from.
                unsafe { $passes }.then_some(())
            }

            #[inline(always)]
            unsafe fn rows_alike(cx: &RunContext, far_side: &Self::Columns, at: EntityRow, most: usize) -> usize {
                // SAFETY: the far side was made for this filter in the run under way, and the table has the rows.
                unsafe {
                    match Join::$Filter {
                        Join::TopDown => most,
                        Join::Linked if R::__SUBJECT.link_rules.single => far_side.targets_alike::<$Far>(cx, at, most),
                        _ => at.count_alike(most, |at| Self::cursor(cx, far_side, at).is_some()),
                    }
                }
            }

            #[inline(always)]
            unsafe fn item<'w>((): &(), _: usize) -> Self::Item<'w> {
                Self(PhantomData)
            }
        }

        impl<R $(, $F)?> fmt::Debug for $Filter<R $(, $F)?> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($Filter))
            }
        }
    };
}

link_filter!(Linked<R, F>, F, |cx, far_side, at| if const { R::__SUBJECT.link_rules.single } {
    far_side.target::<F>(cx, at).is_some()
} else {
    let mut targets = far_side.graph()?.neighbours(*at.entity, Direction::ToTargets);
    targets.any(|(_, target)| far_side.of::<F>(cx, target).is_some())
});
link_filter!(Unlinked<R>, (), |_cx, far_side, at| far_side
    .graph()
    .is_none_or(|graph| !graph.has_target(*at.entity)));
link_filter!(Relinked<R>, (), |cx, far_side, at| far_side.graph()?.relinked_at(*at.entity) > cx.last_run);
link_filter!(TopDown<R>, (), |_cx, _far_side, _at| true);

// SAFETY: it borrows no value.
unsafe impl<R: Relation, F: QueryFilter> QueryFilter for Linked<R, F> {}
// SAFETY: it borrows no value.
unsafe impl<R: Relation> QueryFilter for Unlinked<R> {}
// SAFETY: it borrows no value.
unsafe impl<R: Relation> QueryFilter for Relinked<R> {}
misplaced!(filters: [R, F] Linked<R, F>, [R] Unlinked<R>, [R] Relinked<R>; data:);
