//! A reader's position, and the iterator that moves it.

use core::slice;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::log::Log;

/// A number that is written through a shared reference, such as that of a reader's next event.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn new(value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// Raises it to at least `value`. Several threads may do so at once.
    #[inline]
    pub fn raise(&self, value: u64) {
        if self.get() < value {
            self.0.fetch_max(value, Relaxed);
        }
    }
}

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

/// An iterator over unread events. Dropping it, also in a panic, moves the reader's position past
/// those that it yielded.
pub struct Unread<'q, 'p, E> {
    log: &'q Log<E>,
    /// The rest of the block that `next` is in. It may be empty before the end of the log.
    run: slice::Iter<'q, E>,
    next: u64,
    position: &'p Counter,
    /// The furthest that any reader of this kind has come in the queue.
    furthest: &'q Counter,
}

impl<'q, 'p, E> Unread<'q, 'p, E> {
    /// `position` is between the first and the end of `log`.
    #[inline]
    pub(super) fn new(log: &'q Log<E>, position: &'p Counter, furthest: &'q Counter) -> Self {
        Self { log, run: slice::Iter::default(), next: position.get(), position, furthest }
    }
}

impl<'q, E> Iterator for Unread<'q, '_, E> {
    type Item = &'q E;

    #[inline]
    fn next(&mut self) -> Option<&'q E> {
        loop {
            if let Some(event) = self.run.next() {
                self.next += 1;
                return Some(event);
            }
            if self.next == self.log.end() {
                return None;
            }
            self.run = self.log.run_from(self.next).iter();
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = (self.log.end() - self.next) as usize;
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'q E) -> B>(mut self, mut folded: B, mut f: F) -> B {
        while self.next != self.log.end() {
            folded = self.log.run_from(self.next).iter().fold(folded, |folded, event| {
                self.next += 1;
                f(folded, event)
            });
        }
        folded
    }
}

impl<E> ExactSizeIterator for Unread<'_, '_, E> {}

impl<E> Drop for Unread<'_, '_, E> {
    #[inline]
    fn drop(&mut self) {
        if self.next != self.position.get() {
            self.position.set(self.next);
            self.furthest.raise(self.next);
        }
    }
}
