//! Finding the nearest ancestor that passes a test.
//!
//! In a deep tree, climbing from every entity would take quadratic time. So a long climb leaves its
//! result at each entity that it passed, for the other climbs of the same run.

use alloc::boxed::Box;
use core::iter::successors;
use core::num::NonZeroU64;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::{Direction, Graph};
use crate::entity::Entity;
use crate::support::OnceMap;

/// A climb of up to so many steps leaves nothing.
const SHORT_CLIMB: usize = 16;

/// The result of a climb from one entity.
#[derive(Default)]
struct Memo {
    /// The latest [`Search::run`] that stored `found`.
    run: AtomicU64,
    /// The bits of an ancestor, or of [`Entity::DEAD`].
    found: AtomicU64,
}

/// For each test that has needed a long climb: a memo for each entity index.
pub(super) struct Memos(OnceMap<usize, Box<[Memo]>, 1>);

impl Default for Memos {
    fn default() -> Self {
        Self(OnceMap::new())
    }
}

impl Memos {
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// Numbers a run, during which no link or row changes. A run with a higher number began during this one,
/// and so sees the same manager.
#[derive(Clone, Copy)]
pub struct Climbs(NonZeroU64);

impl Climbs {
    #[inline]
    pub fn begin() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NonZeroU64::MIN.saturating_add(NEXT.fetch_add(1, Relaxed)))
    }
}

/// Identifies the climbs with one test in one run.
#[derive(Clone, Copy)]
pub struct Search {
    /// Tests with an equal number pass the same entities.
    pub test: usize,
    pub run: Climbs,
}

impl Graph {
    /// The first result of `test` among the ancestors of a live entity, nearest first.
    #[inline]
    pub fn find_above<T>(
        &self,
        entity: Entity,
        search: Search,
        test: impl Fn(Entity) -> Option<T>,
    ) -> Option<T> {
        if !self.rules.is_forest() {
            return self.walk(entity, Direction::ToTargets).find_map(test);
        }
        let mut at = entity;
        for _ in 0..SHORT_CLIMB {
            at = self.target(at)?;
            if let Some(found) = test(at) {
                return Some(found);
            }
        }
        test(self.climb_far(at, search, &|entity| test(entity).is_some())?)
    }

    #[cold]
    fn climb_far(&self, start: Entity, search: Search, passes: &dyn Fn(Entity) -> bool) -> Option<Entity> {
        let Memos(all) = &self.caches.above;
        let new = || (0..self.index_limit()).map(|_| Memo::default()).collect();
        let memos = all.get(search.test).unwrap_or_else(|| all.insert(search.test, new()));
        let path = successors(Some(start), |&at| self.target(at));
        let (mut passed, mut found) = (0, Entity::DEAD);
        for at in path.clone() {
            if at != start && passes(at) {
                found = at;
                break;
            }
            let memo = &memos[at.index() as usize];
            if memo.run.load(Acquire) >= search.run.0.get() {
                found = Entity::from_bits(memo.found.load(Relaxed)).expect("it holds the bits of an id");
                break;
            }
            passed += 1;
        }
        for at in path.take(passed) {
            // Runs that overlap store the same ancestor, so it does not matter whose store is last.
            let memo = &memos[at.index() as usize];
            memo.found.store(found.to_bits(), Relaxed);
            memo.run.fetch_max(search.run.0.get(), Release);
        }
        (found != Entity::DEAD).then_some(found)
    }
}
