//! A queue of events, which any number of readers go through at their own pace.
//!
//! Events are numbered from 0. This module decides when they are dropped, by the rules that
//! [`Event`](crate::Event) states. The decision rests on numbers alone, and never on what memory is
//! allocated or shared, so a restored queue drops the same events as the original.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use super::block::EventCloner;
use super::expiry::{Boundary, Expiry};
use super::history::History;
use super::log::Log;
use super::unread::{Counter, Unread};
use crate::erased::Vtable;
use crate::support::OnceMap;

/// How many of the latest events the end of a tick keeps, unless the type says otherwise.
const KEPT: u64 = 16_384;
/// For how many ticks events are kept once a cursor outside any system has read the queue.
const POLLED_TICKS: usize = 16;
/// For how many ticks after its last run a system's unread events are kept.
const PATIENCE: u64 = 1_024;
/// How many events stay where a queue would otherwise grow for ever: when no tick ends, or for a
/// system that runs and never reads.
const BACKLOG: u64 = 1 << 20;
/// After how many ticks memory that was not needed is freed.
const RELEASE_TICKS: u64 = 64;

/// A system that reads the queue.
struct Reader {
    /// The number of its next event.
    position: Counter,
    /// The tick in which it last ran.
    ran: Counter,
    /// The tick in which it last read, or ran with nothing to read.
    read: Counter,
    /// How many events it has missed that no report has listed yet.
    unreported: Counter,
    /// The name of the system, once it has missed any.
    system: OnceMap<(), &'static str, 1>,
}

impl Reader {
    fn new(position: Counter, ran: Counter, read: Counter) -> Self {
        Self { position, ran, read, unreported: Counter::default(), system: OnceMap::new() }
    }
}

/// How far a reader outside any system has come, and in which copy of a queue.
#[derive(Clone, Default)]
pub struct Cursor {
    pub position: Counter,
    history: Option<History>,
}

/// The options of a type that bear on its queue.
#[derive(Clone, Copy)]
pub struct Retention {
    /// How many read events stay, if the type says.
    pub keep: Option<u32>,
    /// Whether events are left out of copies.
    pub transient: bool,
}

/// The events of one type, and the positions of the systems that read them.
pub struct Queue<E> {
    log: Log<E>,
    /// The length of the log's tail at which `send` has more to do than to push. It may be too low.
    tail_limit: usize,
    retention: Retention,
    history: History,
    /// Whether it is a copy that has sent nothing yet, and so has no branch of its own in `history`.
    is_unbranched_copy: bool,
    readers: Vec<Reader>,
    /// Whether any of them has missed events that are not yet reported.
    has_unreported: AtomicBool,
    /// Whether a cursor outside any system has ever read the queue.
    polled: AtomicBool,
    /// The furthest position that a system has reached, and that a cursor has.
    furthest_system: Counter,
    furthest_cursor: Counter,
    /// The events before this number were dropped on purpose, and do not count as missed.
    cleared: u64,
    /// It stays as it starts unless the type has the option `expires`.
    expiry: Expiry,
    /// How many ticks have ended.
    ticks: u64,
    /// How many events had been sent when each recent tick ended, at `tick % POLLED_TICKS`.
    ends: [u64; POLLED_TICKS],
}

impl<E> Queue<E> {
    pub fn new(vtable: &'static Vtable, retention: Retention) -> Self
    where
        E: Send + Sync + 'static,
    {
        Self {
            log: Log::new(0, EventCloner::new(vtable)),
            tail_limit: 0,
            retention,
            history: History::new(),
            is_unbranched_copy: false,
            readers: Vec::new(),
            has_unreported: AtomicBool::new(false),
            polled: AtomicBool::new(false),
            furthest_system: Counter::default(),
            furthest_cursor: Counter::default(),
            cleared: 0,
            expiry: Expiry::default(),
            ticks: 0,
            ends: [0; POLLED_TICKS],
        }
    }

    /// Adds an event. If the queue is very long, this may drop old events.
    #[inline]
    pub fn send(&mut self, event: E) {
        if self.log.tail_len() >= self.tail_limit {
            self.make_room();
        }
        self.log.push(event);
    }

    #[cold]
    #[inline(never)]
    fn make_room(&mut self) {
        self.tail_limit = 0;
        if core::mem::take(&mut self.is_unbranched_copy) {
            self.history.branch(self.log.end(), self.log.first());
        } else if self.log.end() == 0 {
            // In one step, because a slow stream would otherwise go on allocating for many ticks.
            self.log.reserve(self.usual_len());
        }
        let (backlog, len) = (BACKLOG.max(self.kept()), self.log.len());
        if len == 2 * backlog || (len > 2 * backlog && self.log.tail_len() == Log::<E>::BLOCK_LEN) {
            self.cut_to(backlog);
        }
        self.log.make_room();
        let until_cut = (2 * backlog).checked_sub(self.log.len()).filter(|&count| count > 0);
        let limit = until_cut.map_or(u64::MAX, |count| self.log.tail_len() as u64 + count);
        self.tail_limit = limit.min(Log::<E>::BLOCK_LEN as u64) as usize;
    }

    /// Bounds the queue where no tick does: if it has never had a reader, or if cursors read it and no
    /// tick ends.
    fn cut_to(&mut self, backlog: u64) {
        let end = self.log.end();
        if !*self.polled.get_mut() {
            if self.readers.is_empty() {
                self.log.drop_before(end - backlog);
            }
        } else if end - self.ends[(self.ticks as usize + POLLED_TICKS - 1) % POLLED_TICKS] >= 2 * backlog {
            self.log.drop_before((end - backlog).min(self.furthest_cursor.get()).min(self.awaited()));
        }
    }

    /// How many read events stay.
    fn kept(&self) -> u64 {
        self.retention.keep.map_or(KEPT, u64::from)
    }

    /// How many events there is always room for.
    fn usual_len(&self) -> usize {
        (2 * self.kept().min(KEPT) as usize).min((1 << 20) / size_of::<E>().max(1))
    }

    /// The number of the oldest event that is kept for a system, or `u64::MAX`.
    fn awaited(&self) -> u64 {
        let is_recent = |tick: &Counter| self.ticks - tick.get() <= PATIENCE;
        let awaited = |reader: &Reader| match is_recent(&reader.read) {
            true => reader.position.get(),
            false => reader.position.get().max(self.log.end().saturating_sub(BACKLOG)),
        };
        self.readers.iter().filter(|reader| is_recent(&reader.ran)).map(awaited).fold(u64::MAX, u64::min)
    }

    /// The number of the oldest event that is kept for readers that start late.
    fn kept_from(&self) -> u64 {
        let latest = self.log.end().saturating_sub(KEPT.max(self.kept()));
        let read = self.furthest_system.get().max(self.furthest_cursor.get());
        latest.max(read.saturating_sub(self.kept()))
    }

    fn drop_before(&mut self, number: u64) {
        if number > self.log.first() {
            self.tail_limit = 0;
        }
        self.log.drop_before(number);
    }

    /// Drops every event. No reader counts them as missed.
    pub fn clear(&mut self) {
        self.cleared = self.log.end();
        self.drop_before(self.cleared);
    }

    /// Adds a system's reader, and returns its number.
    pub fn add_reader(&mut self) -> usize {
        self.readers.push(Reader::new(Counter::new(0), Counter::new(self.ticks), Counter::new(self.ticks)));
        self.readers.len() - 1
    }

    /// Records that a reader's system runs, and returns how many events it has missed. It comes before
    /// the other calls for that reader.
    pub fn begin_run(&self, reader: usize, system: &'static str) -> u64 {
        let reader = &self.readers[reader];
        let missed = self.catch_up(&reader.position);
        reader.ran.set(self.ticks);
        if reader.position.get() == self.log.end() {
            reader.read.set(self.ticks);
        }
        if missed > 0 {
            reader.system.get(()).unwrap_or_else(|| reader.system.insert((), system));
            reader.unreported.set(reader.unreported.get() + missed);
            self.has_unreported.store(true, Relaxed);
        }
        missed
    }

    /// The events that a system's reader has not seen.
    #[inline]
    pub fn read(&self, reader: usize) -> Unread<'_, '_, E> {
        let reader = &self.readers[reader];
        reader.read.set(self.ticks);
        Unread::new(&self.log, &reader.position, &self.furthest_system)
    }

    /// Counts every event as read by a system's reader.
    pub fn skip(&self, reader: usize) {
        let reader = &self.readers[reader];
        reader.read.set(self.ticks);
        reader.position.set(self.log.end());
        self.furthest_system.raise(self.log.end());
    }

    /// The events that a cursor has not seen, and how many it has missed. If it last read another copy
    /// of the queue, it first moves back to where the two diverge.
    pub fn poll<'q, 'c>(&'q self, cursor: &'c mut Cursor) -> (Unread<'q, 'c, E>, u64) {
        if !cursor.history.as_ref().is_some_and(|history| history.is(&self.history)) {
            let last = cursor.history.replace(self.history.clone());
            let common = last.map_or(0, |last| last.diverges_at(&self.history));
            cursor.position.set(cursor.position.get().min(common));
        }
        self.polled.store(true, Relaxed);
        let missed = self.catch_up(&cursor.position);
        (Unread::new(&self.log, &cursor.position, &self.furthest_cursor), missed)
    }

    /// Moves a position past any events that were dropped or have expired, and returns how many it missed.
    fn catch_up(&self, position: &Counter) -> u64 {
        let next = position.get().max(self.expiry.first_readable());
        position.set(next.clamp(self.log.first(), self.log.end()));
        self.log.first().saturating_sub(next.max(self.cleared))
    }

    pub fn unread_count(&self, reader: usize) -> usize {
        (self.log.end() - self.readers[reader].position.get()) as usize
    }
}

/// A queue, whatever its type.
pub trait AnyQueue: Any + Send + Sync {
    /// Drops old events, and returns whether there are missed events to report. A tick that is `nested`
    /// in another does not count as one, and drops only what every waiting reader has read.
    fn end_tick(&mut self, nested: bool) -> bool;
    /// Offers `report` each system that has missed events, with their count. Those for which it
    /// returns `false` are offered again next time.
    fn report_missed(&mut self, report: &mut dyn FnMut(&'static str, u64) -> bool);
    /// Drops the events that expire at this boundary. No reader counts them as missed.
    fn age(&mut self, boundary: Boundary);
    fn shrink_to_fit(&mut self);
    /// About how many bytes its events take.
    fn heap_bytes(&self) -> usize;
    /// `None` if there is an event to copy and it cannot be cloned.
    fn try_clone(&self) -> Option<Box<dyn AnyQueue>>;
}

impl<E: Send + Sync + 'static> AnyQueue for Queue<E> {
    fn heap_bytes(&self) -> usize {
        size_of::<Self>() + self.log.len() as usize * size_of::<E>()
    }

    fn end_tick(&mut self, nested: bool) -> bool {
        let (now, end, polled) = (self.ticks as usize % POLLED_TICKS, self.log.end(), *self.polled.get_mut());
        let mut aged = self.ends[if polled { now } else { (now + POLLED_TICKS - 1) % POLLED_TICKS }];
        if !nested {
            self.ends[now] = end;
            self.ticks += 1;
        } else if !polled && !self.readers.is_empty() {
            aged = end;
        }
        if self.log.len() > self.kept() || self.log.needs_upkeep() {
            self.drop_before(aged.min(self.kept_from()).min(self.awaited()));
        }
        if !nested && self.ticks.is_multiple_of(RELEASE_TICKS) {
            self.log.release_unused(self.usual_len());
        }
        *self.has_unreported.get_mut()
    }

    fn report_missed(&mut self, report: &mut dyn FnMut(&'static str, u64) -> bool) {
        *self.has_unreported.get_mut() = false;
        for reader in self.readers.iter().filter(|reader| reader.unreported.get() > 0) {
            if reader.system.get(()).is_some_and(|system| report(system, reader.unreported.get())) {
                reader.unreported.set(0);
            } else {
                *self.has_unreported.get_mut() = true;
            }
        }
    }

    fn age(&mut self, boundary: Boundary) {
        let first = self.expiry.pass(boundary, self.log.end());
        if first > self.cleared {
            self.cleared = first;
            self.drop_before(first);
        }
    }

    fn shrink_to_fit(&mut self) {
        self.tail_limit = 0;
        self.log.shrink_to_fit();
    }

    fn try_clone(&self) -> Option<Box<dyn AnyQueue>> {
        let (log, cleared) = match self.retention.transient {
            true => (self.log.emptied(), self.log.end()),
            false => (self.log.try_clone()?, self.cleared),
        };
        let copy =
            |reader: &Reader| Reader::new(reader.position.clone(), reader.ran.clone(), reader.read.clone());
        Some(Box::new(Self {
            log,
            tail_limit: 0,
            history: self.history.clone(),
            is_unbranched_copy: true,
            readers: self.readers.iter().map(copy).collect(),
            has_unreported: AtomicBool::new(false),
            polled: self.polled.load(Relaxed).into(),
            furthest_system: self.furthest_system.clone(),
            furthest_cursor: self.furthest_cursor.clone(),
            cleared,
            ..*self
        }))
    }
}
