//! Links in systems and queries: the parameter that reads them, the one that writes their values, and joins.

mod far_side;
mod filters;
mod lists;
mod single;
mod write;

use core::fmt;

pub use filters::{Linked, Relinked, TopDown, Unlinked};
pub use lists::{Sources, Targets};
pub use single::{Above, Via};
pub use write::RelationsMut;

use super::Relation;
use super::store::{Direction, Links};
use crate::access::{Access, SharedUse};
use crate::entity::Entity;
use crate::error::{Error, Result};
#[cfg(doc)]
use crate::manager::EntityManager;
use crate::query::{OncePerRun, RunContext, once_items, system_param};

/// The links of `R`, read-only: a system parameter. An entity that is not alive has none.
pub struct Relations<'w, R>(pub(super) Option<&'w Links<R>>);

impl<R> Clone for Relations<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Relations<'_, R> {}

impl<R> fmt::Debug for Relations<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relations").finish_non_exhaustive()
    }
}

/// An iterator that may be absent, without the weight of `flatten`.
#[inline]
fn or_empty<I: Iterator>(mut items: Option<I>) -> impl Iterator<Item = I::Item> {
    core::iter::from_fn(move || items.as_mut()?.next())
}

impl<'w, R: Relation> Relations<'w, R> {
    /// As [`EntityManager::targets`].
    #[inline]
    pub fn targets(&self, source: Entity) -> impl Iterator<Item = (Entity, &'w R)> + use<'w, R> {
        or_empty(self.0.map(|links| links.neighbours(source, Direction::ToTargets)))
    }

    /// As [`EntityManager::sources`].
    #[inline]
    pub fn sources(&self, target: Entity) -> impl Iterator<Item = (Entity, &'w R)> + use<'w, R> {
        or_empty(self.0.map(|links| links.neighbours(target, Direction::ToSources)))
    }

    /// As [`EntityManager::target`].
    #[inline]
    #[must_use]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.0?.graph.target(source)
    }

    /// As [`EntityManager::descendants`].
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        or_empty(self.0.map(|links| links.walk(entity, Direction::ToSources)))
    }

    /// As [`EntityManager::ancestors`].
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> + use<'w, R> {
        or_empty(self.0.map(|links| links.walk(entity, Direction::ToTargets)))
    }

    /// As [`EntityManager::get_relation`].
    ///
    /// # Errors
    /// [`Error::MissingRelation`].
    pub fn get(&self, source: Entity, target: Entity) -> Result<&'w R> {
        self.0.and_then(|links| links.get(source, target)).ok_or_else(|| missing::<R>(source, target))
    }

    /// Every link as source, value and target, oldest first. It sorts them, so it allocates.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &'w R, Entity)> + use<'w, R> {
        or_empty(self.0.map(Links::all))
    }

    /// As [`EntityManager::has_relation`].
    #[must_use]
    pub fn contains(&self, source: Entity, target: Entity) -> bool {
        self.get(source, target).is_ok()
    }
}

pub(super) fn missing<R: Relation>(source: Entity, target: Entity) -> Error {
    Error::MissingRelation { source, relation: R::__INFO.get().name(), target }
}

system_param!(impl[R: Relation] Relations<'_, R> => Relations<'w, R>, Access::Shared(SharedUse::Links, R::__SUBJECT));

// SAFETY: it reads only the links of `R`, and says so.
unsafe impl<R: Relation> OncePerRun for Relations<'_, R> {
    once_items!(no_state);
    once_items!(no_borrow);
    type Fetched = Relations<'static, R>;

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<Self::Fetched> {
        // SAFETY: the manager outlives the run, and `get` shortens the borrow to within it.
        Some(unsafe { cx.world() }.relations())
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, relations: &Self::Fetched) -> Self::Item<'w> {
        *relations
    }
}
