//! The iterator over a query.

use core::fmt;
use core::iter::FusedIterator;
use core::mem::MaybeUninit;

use super::{QueryData, QueryFilter, RawQuery, ReadOnlyData, RowWalk, RunContext, Selection, Visits};
use crate::storage::Scan;

/// How many rows are announced to a change log at a time.
const ANNOUNCED_ROWS: usize = 256;

/// The items of a query. `for_each` on the query itself is faster where the body can be vectorised.
#[must_use = "an iterator does nothing until it is used"]
pub struct QueryIter<'w, D: QueryData, F: QueryFilter = ()> {
    cx: RunContext,
    columns: (D::Columns, F::Columns),
    visits: Visits<'w>,
    /// In a dense query: the current chunk's cursor, set whenever `next < len`.
    cursor: MaybeUninit<D::Cursor>,
    next: usize,
    len: usize,
    /// For data that marks: where the announced rows end.
    announced: usize,
    /// In any other: what is left of the current chunk.
    walk: Option<(RowWalk<'w>, Scan<'w>)>,
}

// SAFETY: it stands for the items that it will yield, and marks logs only through `&mut self`.
unsafe impl<'w, D: QueryData<Item<'w>: Send>, F: QueryFilter> Send for QueryIter<'w, D, F> {}
// SAFETY: a shared one can only be measured, or cloned if it is read-only.
unsafe impl<'w, D: QueryData<Item<'w>: Sync>, F: QueryFilter> Sync for QueryIter<'w, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> QueryIter<'w, D, F> {
    /// # Safety
    /// The query's run lasts for `'w`, and no other item that conflicts lives meanwhile.
    #[inline(always)]
    pub(super) unsafe fn new(query: &RawQuery<D, F>) -> Self {
        // SAFETY: the query's run lasts for `'w`.
        let storage = unsafe { query.cx.storage() };
        let visits = query.visits(storage);
        let (cx, columns, cursor) = (query.cx, query.columns(), MaybeUninit::uninit());
        Self { cx, columns, visits, cursor, next: 0, len: 0, announced: 0, walk: None }
    }

    /// A second iterator over what is left.
    ///
    /// # Safety
    /// The two do not make items that conflict.
    pub(super) unsafe fn fork(&self) -> Self {
        Self { visits: self.visits.clone(), walk: self.walk.clone(), ..*self }
    }

    /// Moves a dense query to its next chunk.
    #[inline(always)]
    fn next_chunk(&mut self) -> Option<()> {
        // SAFETY: the visits were made for this query, whose run lasts for `'w`.
        let chunk = unsafe { self.visits.next::<D, F>(&self.cx) }?;
        // SAFETY: the query is dense, the chunk is one that it visits, and the run lasts for `'w`.
        self.cursor.write(unsafe { Selection::<D, F>::dense_cursor(&self.cx, &self.columns.0, chunk) });
        (self.next, self.len) = (0, chunk.len);
        Some(())
    }

    /// Announces writes to up to `count` more rows of a dense query. A loop that stops early then
    /// leaves readers only that many to look at in vain.
    #[inline(always)]
    fn announce_writes(&mut self, count: usize) -> Option<()> {
        if self.next == self.len {
            self.next_chunk()?;
        }
        self.announced = self.next + count.min(self.len - self.next);
        // SAFETY: a chunk is never empty, so the cursor is set, and these are rows of it.
        unsafe { D::announce_writes(self.cursor.assume_init_mut(), self.next..self.announced) };
        Some(())
    }

    /// Moves to the next match, and makes no item. Returns a cursor, and the offset from it.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Option<(D::Cursor, usize)> {
        if Selection::<D, F>::DENSE {
            if self.next == self.len {
                self.next_chunk()?;
            }
            self.next += 1;
            // SAFETY: a chunk is never empty, so the cursor is set.
            return Some((unsafe { self.cursor.assume_init() }, self.next - 1));
        }
        loop {
            if let Some((walk, scan)) = &mut self.walk
                // SAFETY: the walk is of a chunk that this query visits, and the run lasts for `'w`.
                && let Some((cursor, _)) = unsafe { walk.next_match::<D, F>(scan, &self.cx, &self.columns) }
            {
                return Some((cursor, 0));
            }
            // SAFETY: the visits were made for this query, whose run lasts for `'w`.
            let chunk = unsafe { self.visits.next::<D, F>(&self.cx) }?;
            self.walk = Some(self.visits.walk(&self.cx, chunk));
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for QueryIter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Item<'w>> {
        // SAFETY: each match comes once, and no other item that conflicts lives during `'w`.
        unsafe {
            if !Selection::<D, F>::DENSE {
                return self.advance().map(|(cursor, offset)| D::item(&cursor, offset));
            }
            // As `advance`, without a copy of the cursor, which a debug build would really make.
            if const { D::MARKS } {
                if self.next == self.announced {
                    self.announce_writes(ANNOUNCED_ROWS)?;
                }
            } else if self.next == self.len {
                self.next_chunk()?;
            }
            self.next += 1;
            Some(D::item(self.cursor.assume_init_ref(), self.next - 1))
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (least, most) = self.visits.rows();
        let left = self.len - self.next + most;
        if Selection::<D, F>::DENSE {
            (self.len - self.next + least, Some(left))
        } else {
            (0, Some(left + self.walk.as_ref().map_or(0, |(walk, _)| walk.upper_bound())))
        }
    }

    /// A loop for each table, which the compiler can vectorise.
    #[inline]
    fn fold<B, Step: FnMut(B, D::Item<'w>) -> B>(mut self, mut state: B, mut step: Step) -> B {
        if !Selection::<D, F>::DENSE {
            for item in self {
                state = step(state, item);
            }
            return state;
        }
        if D::MARKS && self.next < self.len {
            self.announce_writes(usize::MAX);
        }
        loop {
            for offset in self.next..self.len {
                // SAFETY: the cursor is set while `next < len`, and each row comes once.
                state = step(state, unsafe { D::item(self.cursor.assume_init_ref(), offset) });
            }
            if self.next_chunk().is_none() {
                return state;
            }
            // Every row will be visited, so a tracked column is marked whole, not row by row.
            // SAFETY: the cursor is set, and none of its rows has been borrowed.
            self.cursor
                .write(D::cursor_from_slices(unsafe { D::slices(self.cursor.assume_init(), self.len) }));
        }
    }
}

impl<D: ReadOnlyData, F: QueryFilter> Clone for QueryIter<'_, D, F> {
    fn clone(&self) -> Self {
        // SAFETY: read-only items never conflict.
        unsafe { self.fork() }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for QueryIter<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for QueryIter<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}
