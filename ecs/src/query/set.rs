//! Queries that overlap, borrowed one at a time.

use core::fmt;
use core::marker::PhantomData;

use super::{
    OncePerRun, Param, Query, QueryData, QueryFilter, RawQuery, RunContext, SystemParam, once_items,
    param_items,
};
use crate::access::Access;
use crate::manager::EntityManager;

/// Up to 8 queries that may match the same entities: a system parameter. `q0()`, `q1()`, … each
/// borrow the whole set, so only one is in use at a time.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Score(u32);
/// system!(
///     fn level(mut scores: QuerySet<(Query<&Score>, Query<&mut Score>)>) {
///         let best = scores.q0().iter().map(|score| score.0).max().unwrap_or(0);
///         scores.q1().for_each(|score| score.0 = best);
///     }
/// );
/// ```
#[doc(alias = "ParamSet")]
pub struct QuerySet<'w, Queries>(RawQuery<Queries, ()>, PhantomData<&'w EntityManager>);

impl<Queries> fmt::Debug for QuerySet<'_, Queries> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QuerySet").finish_non_exhaustive()
    }
}

impl<Queries> SystemParam for QuerySet<'_, Queries> where Self: OncePerRun {}

macro_rules! query_set {
    ($($method:ident $D:ident $F:ident),+) => {
        // SAFETY: it names each query, and only one is in use at a time.
        unsafe impl<'q, $($D: QueryData, $F: QueryFilter),+> Param for QuerySet<'_, ($(Query<'q, $D, $F>,)+)> {
            const ACCESS: &'static Access = &Access::Set(&[$(Query::<$D, $F>::ACCESS),+]);
            type Item<'w> = QuerySet<'w, ($(Query<'q, $D, $F>,)+)>;
            param_items!(declared_as_item);
            param_items!(once_per_run);
        }

        // SAFETY: it touches only what its queries do.
        unsafe impl<'q, $($D: QueryData, $F: QueryFilter),+> OncePerRun for QuerySet<'_, ($(Query<'q, $D, $F>,)+)> {
            once_items!(from_context);

            unsafe fn get<'w>(cx: &RunContext, (): &()) -> Self::Item<'w> {
                QuerySet(RawQuery::unfetched(*cx), PhantomData)
            }
        }

        impl<$($D: QueryData, $F: QueryFilter),+> QuerySet<'_, ($(Query<'_, $D, $F>,)+)> {
            $(
                /// Borrows one of the queries.
                pub fn $method(&mut self) -> Query<'_, $D, $F> {
                    // SAFETY: the run may use this query's access, and the set is borrowed while it lives.
                    unsafe { <Query<$D, $F> as OncePerRun>::get(&self.0.cx, &RawQuery::new(self.0.cx)) }
                }
            )+
        }
    };
}
query_set!(q0 D0 F0);
query_set!(q0 D0 F0, q1 D1 F1);
query_set!(q0 D0 F0, q1 D1 F1, q2 D2 F2);
query_set!(q0 D0 F0, q1 D1 F1, q2 D2 F2, q3 D3 F3);
query_set!(q0 D0 F0, q1 D1 F1, q2 D2 F2, q3 D3 F3, q4 D4 F4);
query_set!(q0 D0 F0, q1 D1 F1, q2 D2 F2, q3 D3 F3, q4 D4 F4, q5 D5 F5);
query_set!(q0 D0 F0, q1 D1 F1, q2 D2 F2, q3 D3 F3, q4 D4 F4, q5 D5 F5, q6 D6 F6);
query_set!(q0 D0 F0, q1 D1 F1, q2 D2 F2, q3 D3 F3, q4 D4 F4, q5 D5 F5, q6 D6 F6, q7 D7 F7);
