//! The system parameter that writes the values of links.

use core::fmt;
use core::marker::PhantomData;

use super::{Relations, missing, or_empty};
use crate::access::{Access, SharedUse};
use crate::entity::Entity;
#[cfg(doc)]
use crate::error::Error;
use crate::error::Result;
use crate::query::{OncePerRun, RunContext, once_items, system_param};
use crate::relation::Relation;
use crate::relation::store::{Direction, Links};

/// The links of `R`, with values that can be written: a system parameter. Links are made and removed
/// through [`Commands`](crate::Commands).
pub struct RelationsMut<'w, R>(Option<&'w Links<R>>, PhantomData<&'w mut R>);

impl<R: Relation> RelationsMut<'_, R> {
    /// The same links, for all the calls that read.
    #[must_use]
    pub fn read_only(&self) -> Relations<'_, R> {
        Relations(self.0)
    }

    /// Borrows the value of a link.
    ///
    /// # Errors
    /// [`Error::MissingRelation`].
    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Result<&mut R> {
        let value = self.0.and_then(|links| {
            links.graph.version.touch();
            // SAFETY: the analysis gives this parameter the values to itself, and the result borrows it mutably.
            unsafe { links.values.get_unchecked_mut()[links.graph.find(source, target)?].as_mut() }
        });
        value.ok_or_else(|| missing::<R>(source, target))
    }

    /// The entities that `source` is linked to, oldest link first.
    pub fn targets_mut(&mut self, source: Entity) -> impl Iterator<Item = (Entity, &mut R)> {
        self.neighbours_mut(source, Direction::ToTargets)
    }

    /// The entities that are linked to `target`, oldest link first.
    pub fn sources_mut(&mut self, target: Entity) -> impl Iterator<Item = (Entity, &mut R)> {
        self.neighbours_mut(target, Direction::ToSources)
    }

    fn neighbours_mut(
        &mut self,
        entity: Entity,
        direction: Direction,
    ) -> impl Iterator<Item = (Entity, &mut R)> {
        or_empty(self.0.map(|links| {
            links.graph.version.touch();
            // SAFETY: the analysis gives this parameter the values to itself, and the result borrows it mutably.
            let values = unsafe { links.values.get_unchecked_mut() }.as_mut_ptr();
            links.graph.neighbours(entity, direction).filter_map(move |(edge, other)| {
                // SAFETY: each edge of a list has a value, and comes once.
                Some((other, unsafe { &mut *values.add(edge) }.as_mut()?))
            })
        }))
    }
}

impl<R> fmt::Debug for RelationsMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RelationsMut").finish_non_exhaustive()
    }
}

system_param!(impl[R: Relation] RelationsMut<'_, R> => RelationsMut<'w, R>, Access::Shared(SharedUse::LinksMut, R::__SUBJECT));

// SAFETY: it writes only the values of the links of `R`, and says so.
unsafe impl<R: Relation> OncePerRun for RelationsMut<'_, R> {
    once_items!(no_state);
    once_items!(no_borrow);
    type Fetched = Relations<'static, R>;

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, state: *mut ()) -> Option<Self::Fetched> {
        // SAFETY: this access includes that of `Relations`, and neither has a state.
        unsafe { Relations::fetch(cx, state) }
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, relations: &Self::Fetched) -> Self::Item<'w> {
        RelationsMut(relations.0, PhantomData)
    }
}
