//! The manager's calls that find entities by value.

use core::any::Any;
use core::ops::RangeBounds;

use super::store::Keyed;
use super::{Indexed, Ordered};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::types::component;

/// Finding entities by value.
impl EntityManager {
    #[inline]
    fn index<T: Indexed>(&self) -> Option<&T::__Index> {
        (&**self.state.indexes.get(component::index::<T>())? as &dyn Any).downcast_ref()
    }

    /// The entities whose indexed component equals `value`, in id order.
    #[inline]
    pub fn find<'w, T: Indexed>(&'w self, value: &T) -> impl Iterator<Item = Entity> + use<'w, T> {
        let mut found = self.index::<T>().and_then(|index| index.find(value));
        core::iter::from_fn(move || found.as_mut()?.next())
    }

    /// The first of [`find`](Self::find): the only one, in a unique index.
    #[inline]
    #[must_use]
    pub fn find_one<T: Indexed>(&self, value: &T) -> Option<Entity> {
        self.find(value).next()
    }

    /// The entities whose component lies in `range`, by value and then by id. A reversed range is
    /// empty.
    pub fn find_range<T: Ordered>(&self, range: impl RangeBounds<T>) -> impl Iterator<Item = Entity> {
        self.index::<T>().map(|index| index.range(range)).into_iter().flatten()
    }
}
