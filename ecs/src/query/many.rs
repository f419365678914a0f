//! Visiting entities in an order that is not the query's own: by a list of ids, or by a key.
//!
//! A look-up by id reads the entity's slot and then its components, and with scattered ids each is a
//! cache miss. So ids pass through two stages in batches, and each stage prefetches for the next.

use alloc::vec::Vec;
use core::borrow::Borrow;
use core::iter::Fuse;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::{Param, QueryData, QueryFilter, RawQuery};
use crate::entity::Entity;

const BATCH: usize = 64;

/// A cursor for each id of a list that matches, in the order of the list.
struct Cursors<D: QueryData, F, I> {
    query: RawQuery<D, F>,
    ids: Fuse<I>,
    /// The first `waiting` are ids whose slots are being loaded.
    next_ids: [Entity; BATCH],
    waiting: usize,
    /// Those at `next..len` are set, and their components are being loaded.
    cursors: [MaybeUninit<D::Cursor>; BATCH],
    next: usize,
    len: usize,
}

// SAFETY: a cursor stands for borrows of components, which are `Send + Sync`, as the query itself does.
unsafe impl<D: QueryData, F, I: Send> Send for Cursors<D, F, I> {}
// SAFETY: nothing follows a cursor through a shared borrow.
unsafe impl<D: QueryData, F, I: Sync> Sync for Cursors<D, F, I> {}

impl<D: QueryData, F: QueryFilter, I: Iterator<Item: Borrow<Entity>>> Cursors<D, F, I> {
    #[inline]
    fn new(query: RawQuery<D, F>, ids: I) -> Self {
        let (next_ids, cursors) = ([Entity::DEAD; BATCH], [MaybeUninit::uninit(); BATCH]);
        Self { query, ids: ids.fuse(), next_ids, waiting: 0, cursors, next: 0, len: 0 }
    }

    /// Looks up the waiting ids, and takes the next batch. Returns whether there was anything to do.
    /// As a function of its own it knows that nothing else points into `self`, and keeps its state in registers.
    #[inline(never)]
    fn refill(&mut self) -> bool {
        let (looked_up, mut len) = (core::mem::take(&mut self.waiting), 0);
        let query = self.query;
        for &entity in &self.next_ids[..looked_up] {
            if let Some(cursor) = query.cursor(entity) {
                D::prefetch(&cursor);
                // SAFETY: there is room for a cursor for each waiting id.
                unsafe { self.cursors.get_unchecked_mut(len) }.write(cursor);
                len += 1;
            }
        }
        (self.next, self.len) = (0, len);
        let (prefetch_slot, mut waiting) = (query.storage().entities().slot_prefetcher(), 0);
        for (place, entity) in self.next_ids.iter_mut().zip(&mut self.ids) {
            *place = *entity.borrow();
            prefetch_slot(*place);
            waiting += 1;
        }
        self.waiting = waiting;
        looked_up + waiting > 0
    }
}

impl<D: QueryData, F: QueryFilter, I: Iterator<Item: Borrow<Entity>>> Iterator for Cursors<D, F, I> {
    type Item = D::Cursor;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Cursor> {
        while self.next == self.len {
            if !self.refill() {
                return None;
            }
        }
        self.next += 1;
        // SAFETY: `refill` set the first `len` cursors, and `next` was below that.
        Some(unsafe { self.cursors.get_unchecked(self.next - 1).assume_init() })
    }

    #[inline]
    fn fold<B, Step: FnMut(B, D::Cursor) -> B>(mut self, mut state: B, mut step: Step) -> B {
        loop {
            for cursor in &self.cursors[self.next..self.len] {
                // SAFETY: `refill` set the first `len` cursors.
                state = step(state, unsafe { cursor.assume_init() });
            }
            if !self.refill() {
                return state;
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let found = self.len - self.next;
        (found, self.ids.size_hint().1.and_then(|ids| ids.checked_add(found + self.waiting)))
    }
}

impl<D: QueryData, F: QueryFilter> RawQuery<D, F> {
    /// # Safety
    /// The run lasts for `'w`, and no other item that conflicts lives meanwhile. `D` writes nothing.
    #[inline]
    pub(super) unsafe fn iter_many<'w, I: Iterator<Item: Borrow<Entity>>>(
        self,
        ids: I,
    ) -> impl Iterator<Item = D::Item<'w>> + use<'w, D, F, I> {
        // SAFETY: each cursor is at a match, and read-only items do not conflict even if an id repeats.
        Cursors::new(self, ids).map(|cursor| unsafe { D::item(&cursor, 0) })
    }

    /// # Safety
    /// No other item that conflicts lives during the call.
    #[inline]
    pub(super) unsafe fn for_each_many(
        self,
        ids: impl Iterator<Item: Borrow<Entity>>,
        mut body: impl for<'a> FnMut(D::Item<'a>),
    ) {
        // SAFETY: each cursor is at a match, and its item ends with the call, before the next is made.
        Cursors::new(self, ids).for_each(|cursor| body(unsafe { D::item(&cursor, 0) }));
    }

    /// The matches by ascending key. Each item is made, and so marked, only when it is yielded.
    ///
    /// # Safety
    /// The run lasts for `'w`, and no other item that conflicts lives meanwhile.
    pub(super) unsafe fn sorted<'w, K: Ord>(
        self,
        mut key: impl for<'a> FnMut(&<D::__Twin as Param>::Item<'a>) -> K,
    ) -> Sorted<'w, D> {
        // SAFETY: each item of the twin ends with its call of `key`, and `advance` makes no item.
        let (twins, mut matches) = unsafe { (self.twin().iter(), self.iter()) };
        let mut keyed = Vec::with_capacity(twins.size_hint().0);
        keyed.extend(twins.map_while(|item| Some((key(&item), matches.advance()?))));
        keyed.sort_by(|a, b| a.0.cmp(&b.0));
        let rows: Vec<_> = keyed.into_iter().map(|(_, row)| row).collect();
        Sorted(rows.into_iter(), PhantomData)
    }
}

/// The items of a query in the order of their keys. It holds each match once, as a cursor and an offset.
#[must_use = "an iterator does nothing until it is used"]
pub struct Sorted<'w, D: QueryData>(alloc::vec::IntoIter<(D::Cursor, usize)>, PhantomData<&'w ()>);

impl<'w, D: QueryData> Sorted<'w, D> {
    #[inline(always)]
    fn item((cursor, offset): (D::Cursor, usize)) -> D::Item<'w> {
        // SAFETY: each match leaves the list once, and `sorted` requires that nothing conflicts during `'w`.
        unsafe { D::item(&cursor, offset) }
    }
}

// SAFETY: it stands for the items that it will yield, and marks logs only through `&mut self`.
unsafe impl<'w, D: QueryData<Item<'w>: Send>> Send for Sorted<'w, D> {}
// SAFETY: a shared one can only be measured.
unsafe impl<D: QueryData> Sync for Sorted<'_, D> {}

impl<'w, D: QueryData> Iterator for Sorted<'w, D> {
    type Item = D::Item<'w>;

    #[inline]
    fn next(&mut self) -> Option<D::Item<'w>> {
        self.0.next().map(Self::item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<'w, D: QueryData> DoubleEndedIterator for Sorted<'w, D> {
    #[inline]
    fn next_back(&mut self) -> Option<D::Item<'w>> {
        self.0.next_back().map(Self::item)
    }
}

impl<D: QueryData> ExactSizeIterator for Sorted<'_, D> {}
