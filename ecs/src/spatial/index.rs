//! The copy that searches read: a grid of points, and an entity and its data for each.
//!
//! Outside [`SpatialIndex::rebuild`] there is an entry for each slot of the grid. A rebuild that panics
//! leaves a grid with no points.

use alloc::vec::Vec;
use core::fmt;

use super::geometry::length_squared;
use super::grid::{Buffers, Grid, clear_for};
use super::search::Search;
use super::{Point, Space};
use crate::entity::Entity;
use crate::support::{InstructionSet, ScopeGuard};

/// Entities by place, each with a copy of its data `D`. `T` is `[f32; 2]` or `[f32; 3]`.
///
/// A [`Near`](super::Near) dereferences to one, and [`EntityManager::near`](crate::EntityManager::near) returns one.
pub struct SpatialIndex<T, D = ()> {
    grid: Grid<T>,
    entries: Vec<(Entity, D)>,
}

/// An entity that a search has found.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "Neighbor")]
pub struct Neighbour<'a, T, D = ()> {
    /// Its id.
    pub entity: Entity,
    /// Where it is. On a torus that is between 0 and the size.
    pub point: T,
    /// The shortest way to it from the point of the search, or from the middle of a box.
    pub offset: T,
    /// The square of the length of `offset`.
    pub distance_squared: f32,
    /// The copy of its components.
    pub data: &'a D,
}

impl<T: Copy, D> Clone for Neighbour<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy, D> Copy for Neighbour<'_, T, D> {}

impl<T: Point, D> SpatialIndex<T, D> {
    /// The entities that are no further than `radius` from `point`, one that is at `point` included. There are
    /// none if the radius is negative or NaN.
    ///
    /// Their order is unspecified, but is the same on every run of the same calls.
    #[doc(alias = "in_radius", alias = "around")]
    #[inline(always)]
    pub fn within(&self, point: T, radius: f32) -> impl Iterator<Item = Neighbour<'_, T, D>> {
        Within { index: self, search: Search::ball(&self.grid, point, radius) }
    }

    /// The entities whose every coordinate is at least that of `min` and at most that of `max`. On a
    /// torus the box may reach past the edges.
    ///
    /// Their order is unspecified, but is the same on every run of the same calls.
    #[doc(alias = "in_rect", alias = "aabb")]
    pub fn in_box(&self, min: T, max: T) -> impl Iterator<Item = Neighbour<'_, T, D>> {
        let middle = T::__from_axes(|axis| min[axis].midpoint(max[axis]));
        let mut search = Search::in_box(&self.grid, min, max);
        core::iter::from_fn(move || Some(self.seen_from(middle, search.next()?)))
    }

    /// How many entities it holds, counting those whose point is NaN.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it holds no entity.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn new(instruction_set: InstructionSet) -> Self {
        Self { grid: Grid::new(instruction_set), entries: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn grid(&self) -> &Grid<T> {
        &self.grid
    }

    #[inline(always)]
    pub(super) fn entity(&self, slot: u32) -> Entity {
        self.entries[slot as usize].0
    }

    #[inline]
    pub(super) fn seen_from(&self, origin: T, slot: u32) -> Neighbour<'_, T, D> {
        let (periods, point) = (self.grid.layout().periods, self.grid.point(slot));
        Neighbour::new(&self.entries[slot as usize], point, periods.offset(periods.wrap(origin), point))
    }

    /// `points` and `entries` list the same entities in the same order, and there are about `expected`.
    pub(super) fn rebuild(
        &mut self,
        space: Space<T>,
        buffers: &mut Buffers<T>,
        expected: usize,
        points: impl Iterator<Item = T>,
        entries: impl Iterator<Item = (Entity, D)>,
    ) {
        // The slots of the entries that are written, but not yet counted in the length.
        let written: &[u32] = &[];
        let mut guard = ScopeGuard::new((self, written), |(index, written)| {
            if index.entries.is_empty() && index.grid.findable() > 0 {
                index.grid = Grid::new(index.grid.instruction_set());
            }
            for &slot in *written {
                // SAFETY: the entry is initialised, and is past the length, so the list does not drop it.
                unsafe { index.entries.as_mut_ptr().add(slot as usize).drop_in_place() };
            }
        });
        let (index, written) = &mut guard.value;
        index.entries.clear();
        let slots =
            index.grid.rebuild(space, buffers, expected, |list| points.for_each(|point| list.push(point)));
        clear_for(&mut index.entries, slots.len());
        let room = index.entries.spare_capacity_mut();
        let count = entries.fold(0, |count, entry| {
            room[slots[count] as usize].write(entry);
            if const { core::mem::needs_drop::<D>() } {
                *written = &slots[..=count];
            }
            count + 1
        });
        assert_eq!(count, slots.len(), "there is an entry for each point");
        *written = &[];
        // SAFETY: `slots` has each number below `count` once, and an entry was written to each.
        unsafe { index.entries.set_len(count) };
    }
}

impl<'a, T: Point, D> Neighbour<'a, T, D> {
    #[inline(always)]
    fn new((entity, data): &'a (Entity, D), point: T, offset: T) -> Self {
        Self { entity: *entity, point, offset, distance_squared: length_squared(offset), data }
    }
}

/// `search` is of the grid of `index`.
struct Within<'a, T, D> {
    index: &'a SpatialIndex<T, D>,
    search: Search<'a, T>,
}

impl<'a, T: Point, D> Iterator for Within<'a, T, D> {
    type Item = Neighbour<'a, T, D>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let slot = self.search.next()?;
        // SAFETY: a search yields slots of its grid's points, and the index has an entry for each.
        let (point, entry) = unsafe {
            (self.index.grid.point_unchecked(slot), self.index.entries.get_unchecked(slot as usize))
        };
        Some(Neighbour::new(entry, point, self.search.offset_to(point)))
    }

    #[inline(always)]
    fn fold<B, Step: FnMut(B, Self::Item) -> B>(mut self, state: B, mut step: Step) -> B {
        let entries = &self.index.entries[..];
        self.search.fold(state, |state, slot, point, offset| {
            // SAFETY: a search yields slots of its grid's points, and the index has an entry for each.
            step(state, Neighbour::new(unsafe { entries.get_unchecked(slot as usize) }, point, offset))
        })
    }
}

impl<T, D> fmt::Debug for SpatialIndex<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SpatialIndex").field("len", &self.entries.len()).finish_non_exhaustive()
    }
}
