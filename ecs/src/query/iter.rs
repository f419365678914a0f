//! The iterator over a query.

use core::fmt;
use core::iter::FusedIterator;
use core::mem::MaybeUninit;

use super::{Place, QueryData, QueryFilter, RawQuery, ReadOnlyData, RunContext};
use crate::storage::{Chunk, Chunks, Matches, Scan};

/// How many rows a change log is told to expect at a time.
const EXPECTED: usize = 256;

/// The items of a query. `for_each` on the query itself is faster where the body can be vectorised.
#[must_use = "an iterator does nothing until it is used"]
pub struct QueryIter<'w, D: QueryData, F: QueryFilter = ()> {
    cx: RunContext,
    fetch: (D::Fetch, F::Fetch),
    matches: &'w Matches,
    runs: Chunks<'w>,
    /// In a dense query: the current run's cursor, set whenever `next < len`.
    cursor: MaybeUninit<D::Cursor>,
    next: usize,
    len: usize,
    /// For data that marks: where the rows that the cursor expects end.
    expected: usize,
    /// In any other: the current run, and its candidates.
    run: Option<Chunk<'w>>,
    scan: Scan<'w>,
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
        // SAFETY: the caller's promise.
        let storage = unsafe { query.cx.storage() };
        let matches = RawQuery::<D, F>::matches(storage);
        let runs = RawQuery::<D, F>::runs(storage, matches);
        let (cx, fetch, cursor) = (query.cx, query.fetch(), MaybeUninit::uninit());
        let scan = Scan::new(0..0, cx.last_run);
        Self { cx, fetch, matches, runs, cursor, next: 0, len: 0, expected: 0, run: None, scan }
    }

    /// A second iterator over what is left.
    ///
    /// # Safety
    /// The two do not lend items that conflict.
    pub(super) unsafe fn fork(&self) -> Self {
        Self { runs: self.runs.clone(), scan: self.scan.clone(), ..*self }
    }

    /// Moves a dense query to its next run.
    #[inline(always)]
    fn next_run(&mut self) -> Option<()> {
        let run = self.runs.next()?;
        // SAFETY: the run is current, and all of its rows match.
        self.cursor
            .write(unsafe { D::cursor(&self.cx, &self.fetch.0, Place::in_run(run, 0)).unwrap_unchecked() });
        (self.next, self.len) = (0, run.len);
        Some(())
    }

    /// Has the cursor expect up to `count` more rows of a dense query. A loop that stops early then
    /// leaves readers only that many to look at in vain.
    #[inline(always)]
    fn expect(&mut self, count: usize) -> Option<()> {
        if self.next == self.len {
            self.next_run()?;
        }
        self.expected = self.next + count.min(self.len - self.next);
        // SAFETY: a run is never empty, so the cursor is set, and these are rows of it.
        unsafe { D::expect(self.cursor.assume_init_mut(), self.next..self.expected) };
        Some(())
    }

    /// Moves to the next match, and lends nothing: a cursor, and the offset from it.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Option<(D::Cursor, usize)> {
        if RawQuery::<D, F>::DENSE {
            if self.next == self.len {
                self.next_run()?;
            }
            self.next += 1;
            // SAFETY: a run is never empty, so the cursor is set.
            return Some((unsafe { self.cursor.assume_init() }, self.next - 1));
        }
        let in_set = RawQuery::<D, F>::SPARSE && self.matches.is_led_by_set();
        loop {
            let (Some(run), Some(row)) = (self.run, self.scan.next(RawQuery::<D, F>::TRACKS)) else {
                let run = self.runs.next()?;
                (self.run, self.scan) = (Some(run), self.matches.scan(run, self.cx.last_run));
                continue;
            };
            // SAFETY: the run is under way, and the place is current.
            unsafe {
                if let Some(at) = Place::of_candidate(self.cx.storage(), run, row, in_set)
                    && F::cursor(&self.cx, &self.fetch.1, at).is_some()
                    && let Some(cursor) = D::cursor(&self.cx, &self.fetch.0, at)
                {
                    return Some((cursor, 0));
                }
            }
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for QueryIter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Item<'w>> {
        // SAFETY: each match comes once, and `new` was promised the rest.
        unsafe {
            if !RawQuery::<D, F>::DENSE {
                return self.advance().map(|(cursor, offset)| D::item(&cursor, offset));
            }
            // As `advance`, without a copy of the cursor, which a debug build would really make.
            if const { D::MARKS } {
                if self.next == self.expected {
                    self.expect(EXPECTED)?;
                }
            } else if self.next == self.len {
                self.next_run()?;
            }
            self.next += 1;
            Some(D::item(self.cursor.assume_init_ref(), self.next - 1))
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.len - self.next + self.runs.rows();
        if RawQuery::<D, F>::DENSE {
            (left, Some(left))
        } else {
            (0, Some(left + self.run.map_or(0, |run| run.len)))
        }
    }

    /// A loop for each table, which the compiler can vectorise.
    #[inline]
    fn fold<B, Step: FnMut(B, D::Item<'w>) -> B>(mut self, mut state: B, mut step: Step) -> B {
        if !RawQuery::<D, F>::DENSE {
            for item in self {
                state = step(state, item);
            }
            return state;
        }
        if D::MARKS && self.next < self.len {
            self.expect(usize::MAX);
        }
        loop {
            for offset in self.next..self.len {
                // SAFETY: as in `next`.
                state = step(state, unsafe { D::item(self.cursor.assume_init_ref(), offset) });
            }
            if self.next_run().is_none() {
                return state;
            }
            // Every row will be visited, so a tracked column is marked whole, not row by row.
            // SAFETY: the cursor is set, and none of its rows has been lent.
            self.cursor.write(D::unlane(unsafe { D::lane(self.cursor.assume_init(), self.len) }));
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
