//! A queue of events, which any number of readers go through at their own pace.
//!
//! Events are numbered from 0. At the end of a tick the oldest are dropped, but never
//! - the last [`KEPT`],
//! - those of this tick, or of the last [`POLLED_TICKS`] if a cursor outside any system reads too,
//! - those unread by a system that has read within [`PATIENCE`] ticks.
#![deny(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::{VecDeque, vec_deque};
use alloc::vec::Vec;
use core::any::Any;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};

use crate::erased::Vtable;

/// How many of the latest events the end of a tick always keeps.
const KEPT: usize = 16_384;
/// For how many ticks events are kept once a cursor outside any system has read the queue.
const POLLED_TICKS: usize = 16;
/// For how many ticks after its last read a system's unread events are kept.
const PATIENCE: u64 = 1_024;
/// A queue that has never had a reader is cut to this length when it reaches twice that, even in the
/// middle of a tick.
const KEPT_UNREAD: usize = 1 << 20;

/// The number of the next event for one reader. Only that reader writes it.
#[derive(Debug, Default)]
pub struct ReadPosition(AtomicU64);

impl Clone for ReadPosition {
    fn clone(&self) -> Self {
        Self(AtomicU64::new(self.0.load(Relaxed)))
    }
}

impl ReadPosition {
    /// Adapts a cursor that last read another queue, as after a restore. It moves back if necessary, so
    /// that it sees every event sent since `queue` was created.
    pub fn rewind_to<E>(&self, queue: Option<&Queue<E>>) {
        self.0.fetch_min(queue.map_or(0, |queue| queue.inherited), Relaxed);
    }
}

/// A system that reads the queue.
struct Reader {
    cursor: ReadPosition,
    /// The tick in which it last read.
    active: AtomicU64,
}

/// The events of one type, and the positions of the systems that read them.
pub struct Queue<E> {
    events: VecDeque<E>,
    /// The number of the first of `events`.
    first: u64,
    /// How many had been sent in the queue that this one is a copy of.
    inherited: u64,
    readers: Vec<Reader>,
    /// Whether a cursor outside any system has ever read the queue.
    polled: AtomicBool,
    /// How many ticks have ended.
    ticks: u64,
    /// How many events had been sent when each recent tick ended, at `tick % POLLED_TICKS`.
    ends: [u64; POLLED_TICKS],
    /// How to clone an event. `None` for a transient type, whose events are left out of copies.
    vtable: Option<&'static Vtable>,
}

impl<E> Queue<E> {
    pub fn new(vtable: Option<&'static Vtable>) -> Self {
        Self {
            events: VecDeque::new(),
            first: 0,
            inherited: 0,
            readers: Vec::new(),
            polled: AtomicBool::new(false),
            ticks: 0,
            ends: [0; POLLED_TICKS],
            vtable,
        }
    }

    /// The number that the next event will get.
    fn end(&self) -> u64 {
        self.first + self.events.len() as u64
    }

    /// Adds an event. If the queue has never had a reader, this may drop old events.
    #[inline]
    pub fn send(&mut self, event: E) {
        // When events are dropped must depend on the length alone: the capacity differs after a
        // restore.
        if self.events.len() == self.events.capacity() || self.events.len() == 2 * KEPT_UNREAD {
            self.make_room();
        }
        self.events.push_back(event);
    }

    #[cold]
    fn make_room(&mut self) {
        if self.events.len() == 2 * KEPT_UNREAD && self.readers.is_empty() && !*self.polled.get_mut() {
            return self.drop_before(self.end() - KEPT_UNREAD as u64);
        }
        // Reserve the usual size in one step. Otherwise a slow stream would go on reallocating for many
        // ticks.
        let usual = (2 * KEPT).min((1 << 20) / size_of::<E>().max(1));
        self.events.reserve(usual.saturating_sub(self.events.len()).max(1));
    }

    fn drop_before(&mut self, number: u64) {
        let count = number.saturating_sub(self.first);
        self.first += count;
        // Rotate the old events to the back, because `truncate` keeps the rest intact if a `Drop`
        // panics.
        self.events.rotate_left(count as usize);
        self.events.truncate(self.events.len() - count as usize);
    }

    /// Adds a system's reader, and returns its number.
    pub fn add_reader(&mut self) -> usize {
        self.readers.push(Reader { cursor: ReadPosition::default(), active: AtomicU64::new(self.ticks) });
        self.readers.len() - 1
    }

    pub fn reader(&self, reader: usize) -> &ReadPosition {
        &self.readers[reader].cursor
    }

    /// Records a read by the system with this reader number, or with `None` by a cursor outside any
    /// system.
    pub fn note_read(&self, reader: Option<usize>) {
        match reader {
            Some(reader) => self.readers[reader].active.store(self.ticks, Relaxed),
            None => self.polled.store(true, Relaxed),
        }
    }

    /// Moves a cursor past any events that were dropped, and returns how many it missed.
    pub fn catch_up(&self, cursor: &ReadPosition) -> u64 {
        let next = cursor.0.load(Relaxed);
        cursor.0.store(next.clamp(self.first, self.end()), Relaxed);
        self.first.saturating_sub(next)
    }

    pub fn unread_count(&self, cursor: &ReadPosition) -> usize {
        (self.end() - cursor.0.load(Relaxed)) as usize
    }

    /// The events from `cursor` on. Call [`catch_up`](Self::catch_up) first.
    #[inline]
    pub fn unread<'q, 'c>(&'q self, cursor: &'c ReadPosition) -> Unread<'q, 'c, E> {
        let start = (cursor.0.load(Relaxed) - self.first) as usize;
        Unread { events: self.events.range(start..), end: self.end(), cursor }
    }
}

/// An iterator over unread events. Dropping it moves the cursor past those that it yielded.
pub struct Unread<'q, 'c, E> {
    events: vec_deque::Iter<'q, E>,
    end: u64,
    cursor: &'c ReadPosition,
}

impl<'q, E> Iterator for Unread<'q, '_, E> {
    type Item = &'q E;

    #[inline]
    fn next(&mut self) -> Option<&'q E> {
        self.events.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.events.size_hint()
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'q E) -> B>(mut self, init: B, f: F) -> B {
        core::mem::take(&mut self.events).fold(init, f)
    }
}

impl<E> ExactSizeIterator for Unread<'_, '_, E> {}

impl<E> Drop for Unread<'_, '_, E> {
    #[inline]
    fn drop(&mut self) {
        self.cursor.0.store(self.end - self.events.len() as u64, Relaxed);
    }
}

/// A queue, whatever its type.
pub trait AnyQueue: Any + Send + Sync {
    /// Drops old events. A tick that is `nested` in another does not count as one, and drops only what
    /// every waiting reader has read.
    fn end_tick(&mut self, nested: bool);
    /// `None` if there is an event to copy and it cannot be cloned.
    fn try_clone(&self) -> Option<Box<dyn AnyQueue>>;
}

impl<E: Send + Sync + 'static> AnyQueue for Queue<E> {
    fn end_tick(&mut self, nested: bool) {
        let (now, end, polled) = (self.ticks as usize % POLLED_TICKS, self.end(), *self.polled.get_mut());
        let mut aged = self.ends[if polled { now } else { (now + POLLED_TICKS - 1) % POLLED_TICKS }];
        if !nested {
            self.ends[now] = end;
            self.ticks += 1;
        } else if !polled && !self.readers.is_empty() {
            aged = end;
        }
        if self.events.len() > KEPT {
            let waiting =
                self.readers.iter().filter(|reader| self.ticks - reader.active.load(Relaxed) <= PATIENCE);
            let held = waiting.map(|reader| reader.cursor.0.load(Relaxed));
            self.drop_before(held.fold(aged.min(end - KEPT as u64), u64::min));
        }
    }

    fn try_clone(&self) -> Option<Box<dyn AnyQueue>> {
        let mut events = VecDeque::new();
        if let Some(vtable) = self.vtable {
            events.reserve_exact(self.events.len());
            for event in &self.events {
                events.push_back(vtable.clone_value(event)?);
            }
        }
        let first = self.end() - events.len() as u64;
        let reader = |reader: &Reader| Reader {
            // Events that are left out on purpose do not count as missed.
            cursor: if self.vtable.is_some() {
                reader.cursor.clone()
            } else {
                ReadPosition(AtomicU64::new(first))
            },
            active: AtomicU64::new(reader.active.load(Relaxed)),
        };
        let (readers, polled) = (self.readers.iter().map(reader).collect(), self.polled.load(Relaxed).into());
        Some(Box::new(Self {
            events,
            first,
            inherited: self.end(),
            readers,
            polled,
            ticks: self.ticks,
            ends: self.ends,
            vtable: self.vtable,
        }))
    }
}
