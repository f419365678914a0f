//! Points in the order of their cells.
//!
//! A point's *slot* is its position in that order. Points of one cell keep the order in which they were
//! given, and those with a NaN come after the last cell. `starts` never falls, and ends with the number of
//! points. Each list of coordinates has [`MAX_BLOCK`] more than that, so a block can be read from any slot.

use alloc::vec::Vec;

use super::block::{MAX_BLOCK, Probe};
use super::layout::Layout;
use super::tree::LazyTree;
use super::{Point, Space};
use crate::support::InstructionSet;

pub struct Grid<T> {
    layout: Layout<T>,
    /// Cell `n` has the slots `starts[n]..starts[n + 1]`.
    starts: Vec<u32>,
    /// By axis and slot.
    coordinates: [Vec<f32>; 3],
    pub tree: LazyTree<T>,
    /// What its searches use. The CPU runs it.
    instruction_set: InstructionSet,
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
    pub fn new(instruction_set: InstructionSet) -> Self {
        assert!(instruction_set.is_available());
        let coordinates = core::array::from_fn(|_| alloc::vec![0.0; MAX_BLOCK]);
        Self {
            layout: Layout::one_cell(),
            starts: alloc::vec![0; 3],
            coordinates,
            tree: LazyTree::new(),
            instruction_set,
        }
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
        assert!(u32::try_from(len + 2 * MAX_BLOCK).is_ok(), "an index holds fewer than 2^32 entities");
        if (0..T::__AXES).any(|axis| periods.wraps(axis)) {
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
        for (axis, list) in self.coordinates.iter_mut().enumerate().take(T::__AXES) {
            clear_for(list, len + MAX_BLOCK);
            list.resize(len + MAX_BLOCK, 0.0);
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

    #[inline(always)]
    pub fn instruction_set(&self) -> InstructionSet {
        self.instruction_set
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
        T::__from_axes(|axis| self.coordinates[axis][slot as usize])
    }

    /// # Safety
    /// `slot` is below the number of points.
    #[inline(always)]
    pub unsafe fn point_unchecked(&self, slot: u32) -> T {
        // SAFETY: each axis of `T` has a coordinate for each point.
        T::__from_axes(|axis| unsafe { *self.coordinates[axis].get_unchecked(slot as usize) })
    }

    /// Along each axis of `T`, a block can be read from any slot up to the number of points.
    #[inline(always)]
    pub fn probe(&self, centre: T, limit: f32) -> Probe<T> {
        Probe { coordinates: self.coordinates.each_ref().map(|list| list.as_ptr()), centre, limit }
    }
}
