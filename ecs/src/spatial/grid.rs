//! Points in the order of their cells.
//!
//! A point's *slot* is its position in that order. Points of one cell keep the order in which they were
//! given, and those with a NaN come after the last cell. `starts` never falls, and ends with the number of
//! points. Each list of coordinates has [`BLOCK`] more than that, so a block can be read from any slot.

use alloc::vec::Vec;

use super::layout::Layout;
use super::tree::LazyTree;
use super::{Point, Space};

/// How many points are tested at once.
pub const BLOCK: usize = 8;

pub struct Grid<T> {
    layout: Layout<T>,
    /// Cell `n` has the slots `starts[n]..starts[n + 1]`.
    starts: Vec<u32>,
    /// By axis and slot.
    coordinates: [Vec<f32>; 3],
    pub tree: LazyTree<T>,
}

/// The working memory of a rebuild, kept for the next.
pub struct Buffers<T> {
    points: Vec<T>,
    sample: Vec<T>,
    slots: Vec<u32>,
}

impl<T> Default for Buffers<T> {
    fn default() -> Self {
        Self { points: Vec::new(), sample: Vec::new(), slots: Vec::new() }
    }
}

/// Empties a list, and leaves it room for `len` items and not far more.
pub fn clear_for<V>(list: &mut Vec<V>, len: usize) {
    list.clear();
    if !(len..=4 * len + 1024).contains(&list.capacity()) {
        *list = Vec::new();
        list.reserve_exact(len + len / 16);
    }
}

impl<T: Point> Grid<T> {
    pub fn new() -> Self {
        let coordinates = core::array::from_fn(|_| alloc::vec![0.0; BLOCK]);
        Self { layout: Layout::one_cell(), starts: alloc::vec![0; 3], coordinates, tree: LazyTree::new() }
    }

    /// A counting sort of the points that `gather` adds to a list, of which there are about `expected`. Returns
    /// the slot of each, which is each number below their count once. If `gather` panics, the grid is as it was.
    pub fn rebuild<'b>(
        &mut self,
        space: Space<T>,
        Buffers { points, sample, slots }: &'b mut Buffers<T>,
        expected: usize,
        gather: impl FnOnce(&mut Vec<T>),
    ) -> &'b [u32] {
        clear_for(points, expected);
        gather(points);
        let (len, periods) = (points.len(), space.periods());
        assert!(u32::try_from(len + 2 * BLOCK).is_ok(), "an index holds fewer than 2^32 entities");
        if (0..T::AXES).any(|axis| periods.wraps(axis)) {
            points.iter_mut().for_each(|point| *point = periods.wrap(*point));
        }
        let layout = Layout::new(points, space, sample);
        clear_for(slots, len);
        slots.extend(points.iter().map(|&point| layout.cell_of(point)));

        // Entry `n + 1` counts cell `n`, then becomes its start, and is its end once the cell is filled.
        let entries = layout.cells() as usize + 2;
        clear_for(&mut self.starts, entries);
        self.starts.resize(entries, 0);
        let next = &mut self.starts[1..];
        slots.iter().for_each(|&cell| next[cell as usize] += 1);
        next.iter_mut().fold(0, |start, entry| start + core::mem::replace(entry, start));
        for slot in slots.iter_mut() {
            let entry = &mut next[*slot as usize];
            *slot = core::mem::replace(entry, *entry + 1);
        }
        for (axis, list) in self.coordinates.iter_mut().enumerate().take(T::AXES) {
            clear_for(list, len + BLOCK);
            list.resize(len + BLOCK, 0.0);
            let list = &mut list[..];
            slots.iter().zip(&*points).for_each(|(&slot, point)| list[slot as usize] = point[axis]);
        }
        (self.layout, self.tree) = (layout, LazyTree::new());
        slots
    }

    #[inline(always)]
    pub fn layout(&self) -> &Layout<T> {
        &self.layout
    }

    /// How many points have no NaN. They have the first slots.
    pub fn findable(&self) -> u32 {
        self.starts[self.starts.len() - 2]
    }

    /// The first slot of a cell, or the end of the last cell.
    #[inline(always)]
    pub fn start_of(&self, cell: u32) -> u32 {
        self.starts[cell as usize]
    }

    #[inline(always)]
    pub fn point(&self, slot: u32) -> T {
        T::from_axes(|axis| self.coordinates[axis][slot as usize])
    }

    /// # Safety
    /// `slot` is below the number of points.
    #[inline(always)]
    pub unsafe fn point_unchecked(&self, slot: u32) -> T {
        // SAFETY: each axis of `T` has a coordinate for each point.
        T::from_axes(|axis| unsafe { *self.coordinates[axis].get_unchecked(slot as usize) })
    }

    /// A bit for each of the [`BLOCK`] slots from `slot`: whether the `length_squared` from `centre`, without
    /// wrapping, is at most `limit`.
    ///
    /// # Safety
    /// `slot` is at most the number of points.
    #[inline(always)]
    pub unsafe fn test_block(&self, slot: u32, centre: T, limit: f32) -> u32 {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        // SAFETY: the target has SSE2, and each axis of `T` has `BLOCK` coordinates after its last point.
        unsafe {
            use core::arch::x86_64::*;
            let half = |first: usize| {
                let square = |axis: usize| {
                    let at = _mm_loadu_ps(self.coordinates[axis].as_ptr().add(first));
                    let way = _mm_sub_ps(at, _mm_set1_ps(centre[axis]));
                    _mm_mul_ps(way, way)
                };
                let sum = (1..T::AXES).fold(square(0), |sum, axis| _mm_add_ps(sum, square(axis)));
                _mm_movemask_ps(_mm_cmple_ps(sum, _mm_set1_ps(limit))) as u32
            };
            half(slot as usize) | half(slot as usize + 4) << 4
        }
        #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
        (0..BLOCK as u32).fold(0, |bits, lane| {
            let point = self.point(slot + lane);
            let squared = super::geometry::length_squared(T::from_axes(|axis| point[axis] - centre[axis]));
            bits | u32::from(squared <= limit) << lane
        })
    }
}
