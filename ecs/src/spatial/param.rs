//! The system parameter that finds entities by place.

use core::fmt;
use core::marker::PhantomData;
use core::ops::Deref;
use core::ptr::NonNull;

use super::shared::{Shared, source};
use super::{NearData, Spatial, SpatialIndex};
use crate::access::Access;
use crate::query::{OncePerRun, QueryFilter, RunContext, once_items, system_param};

/// Finds entities by place: a system parameter that dereferences to a [`SpatialIndex`].
///
/// It holds the entities that have `P` and `D` and pass the filter `F`, with a copy of their `D`, all as they
/// were when the system started. So the system may write those components, also on threads. To other
/// systems it counts as reading them. Systems that name the same three types share one copy.
///
/// `F` cannot have `Added`, `Changed` or `Relinked`. See [the module](super) for an example.
#[doc(alias = "KdTree", alias = "SpatialHash", alias = "Grid")]
pub struct Near<'w, P, D = (), F = ()> {
    /// A `SpatialIndex<P::Point, D>`. That type is not named here, so that a `P` which is not `Spatial` is
    /// one compile error, not one for each mention.
    index: NonNull<()>,
    marker: PhantomData<(&'w (), *mut (P, D, F))>,
}

// SAFETY: it is a shared borrow of an index, which is `Sync` because the `D` of any `Near` that exists is.
unsafe impl<P, D, F> Send for Near<'_, P, D, F> {}
// SAFETY: it gives only shared access to an index whose `D` is `Sync`.
unsafe impl<P, D, F> Sync for Near<'_, P, D, F> {}

impl<P: Spatial, D, F> Deref for Near<'_, P, D, F> {
    type Target = SpatialIndex<P::Point, D>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: `get` made it from an index of this type, which is lent for as long as this lives.
        unsafe { self.index.cast().as_ref() }
    }
}

impl<P, D, F> Clone for Near<'_, P, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, D, F> Copy for Near<'_, P, D, F> {}

impl<P, D, F> fmt::Debug for Near<'_, P, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Near").finish_non_exhaustive()
    }
}

system_param!(
    impl[P: Spatial, D: NearData, F: QueryFilter + 'static] Near<'_, P, D, F> => Near<'w, P, D, F>,
    Access::Copied(source::<P, D, F>())
);

// SAFETY: it reads only what its query does, and only in `fetch`, before any item of the run is made. It also
// reads the space, which changes only between systems.
unsafe impl<P: Spatial, D: NearData, F: QueryFilter + 'static> OncePerRun for Near<'_, P, D, F> {
    once_items!(no_state);
    once_items!(no_borrow);
    type Fetched = NonNull<()>;

    #[inline]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<NonNull<()>> {
        // SAFETY: the run is under way.
        Some(Shared::<P, D>::lend::<F>(unsafe { cx.world() }).cast())
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, &index: &NonNull<()>) -> Self::Item<'w> {
        Near { index, marker: PhantomData }
    }
}
