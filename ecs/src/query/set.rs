//! Queries that overlap, lent one at a time.

use core::fmt;
use core::marker::PhantomData;

use super::{Param, Place, Query, QueryData, QueryFilter, RawQuery, RunContext, as_declared, plain_lane};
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

macro_rules! query_set {
    ($($method:ident $D:ident $F:ident),+) => {
        // SAFETY: it names each query, and lends one at a time.
        unsafe impl<'q, $($D: QueryData, $F: QueryFilter),+> Param for QuerySet<'_, ($(Query<'q, $D, $F>,)+)> {
            const ACCESS: &'static Access = &Access::Set(&[$(Query::<$D, $F>::ACCESS),+]);
            plain_lane!();
            as_declared!();
            type State = ();
            type Fetch = RunContext;
            type Cursor = RunContext;
            type Item<'w> = QuerySet<'w, ($(Query<'q, $D, $F>,)+)>;

            fn init(_: &mut EntityManager) {}

            unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<RunContext> {
                Some(*cx)
            }

            unsafe fn cursor(_: &RunContext, cx: &RunContext, _: Place) -> Option<RunContext> {
                Some(*cx)
            }

            unsafe fn item<'w>(cx: &RunContext, _: usize) -> Self::Item<'w> {
                QuerySet(RawQuery::unfetched(*cx), PhantomData)
            }
        }

        impl<$($D: QueryData, $F: QueryFilter),+> QuerySet<'_, ($(Query<'_, $D, $F>,)+)> {
            $(
                /// Lends one of the queries.
                pub fn $method(&mut self) -> Query<'_, $D, $F> {
                    // SAFETY: the set was granted this query, and is borrowed while it lives.
                    unsafe { Query::<$D, $F>::item(&RawQuery::new(self.0.cx), 0) }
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
