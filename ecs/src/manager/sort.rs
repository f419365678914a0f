//! Choosing the order of rows.

use super::{CommandTarget, Commands, EntityManager};
use crate::error::Result;
use crate::support::refuse;
use crate::types::Component;

/// Fails the build if `P` has no column in any table.
#[track_caller]
pub(crate) const fn assert_sortable<P: Component>() {
    if P::__SUBJECT.sparse {
        let why = "` is sparse, transient or not saved, so it is in no table whose rows could be sorted.\n\
                   Sort by another component, or use `iter_sorted_by_key` on a query.";
        refuse(&["`", P::__SUBJECT.name, why]);
    }
}

/// The order of rows.
impl EntityManager {
    /// Sorts the rows of each table that has `P` by ascending key, so that entities with close keys are
    /// close in memory. Rows with equal keys keep their order.
    ///
    /// Ids, links and change marks stay, and no hook or observer runs. `key` is called once for each
    /// entity that has `P`, disabled or not. If it or `Ord` panics, no row has moved. It does not
    /// compile if `P` is sparse.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Depth(i32);
    ///
    /// let mut world = EntityManager::new();
    /// world.spawn_batch([3, -1, 2].map(Depth))?;
    /// world.sort_by_key(|depth: &Depth| depth.0)?;
    /// assert!(world.query::<&Depth>().iter().map(|depth| depth.0).eq([-1, 2, 3]));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen), or [`Capacity`](crate::Error::Capacity) if memory is refused.
    #[doc(alias = "sort", alias = "order_by")]
    pub fn sort_by_key<P: Component, K: Ord>(&mut self, key: impl FnMut(&P) -> K) -> Result<()> {
        const { assert_sortable::<P>() };
        self.sort_rows(key)
    }

    /// The same, for a caller that has made the compile-time check.
    pub(crate) fn sort_rows<P: Component, K: Ord>(&mut self, key: impl FnMut(&P) -> K) -> Result<()> {
        self.check_unfrozen()?;
        self.state.storage.sort_by_key(key)
    }
}

impl Commands<'_> {
    /// As [`EntityManager::sort_by_key`]. The keys are taken when the command applies.
    pub fn sort_by_key<P: Component, K: Ord>(&mut self, key: impl FnMut(&P) -> K + Send + 'static) {
        const { assert_sortable::<P>() };
        self.push(CommandTarget::None, move |world| world.sort_rows(key));
    }
}
