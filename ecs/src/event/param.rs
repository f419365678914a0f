//! The system parameters that send and read events.

use core::fmt;
use core::marker::PhantomData;

use super::store::Queue;
use crate::entity::Entity;

/// Sends events: a system parameter.
#[doc(alias = "MessageWriter")]
pub struct EventWriter<'w, E>(pub(crate) &'w mut Queue<E>);

impl<E> EventWriter<'_, E> {
    /// Sends an event.
    #[doc(alias = "write")]
    #[inline]
    pub fn send(&mut self, event: E) {
        self.0.send(event);
    }

    /// Sends each event, in order.
    #[doc(alias = "write_batch")]
    pub fn send_batch(&mut self, events: impl IntoIterator<Item = E>) {
        events.into_iter().for_each(|event| self.send(event));
    }
}

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventWriter").finish_non_exhaustive()
    }
}

/// Reads events: a parameter of a system that runs once.
#[doc(alias = "MessageReader")]
pub struct EventReader<'w, E> {
    queue: &'w Queue<E>,
    reader: usize,
    missed: u64,
}

impl<'w, E> EventReader<'w, E> {
    pub(crate) fn new(queue: &'w Queue<E>, reader: usize) -> Self {
        Self { queue, reader, missed: queue.catch_up(queue.reader(reader)) }
    }

    /// The events that this system has not seen, oldest first. Those that the iterator does not
    /// get to stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> + use<'_, 'w, E> {
        self.queue.note_read(Some(self.reader));
        self.queue.unread(self.queue.reader(self.reader))
    }

    /// Counts every event as read.
    pub fn clear(&mut self) {
        self.read().for_each(drop);
    }

    /// How many events are unread.
    #[must_use]
    pub fn len(&self) -> usize {
        self.queue.unread_count(self.queue.reader(self.reader))
    }

    /// Whether no event is unread.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events were dropped unread since this system last ran.
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<E> fmt::Debug for EventReader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventReader").field("unread", &self.len()).field("missed", &self.missed).finish()
    }
}

/// The entities that lost a tracked component, or died with it: a parameter of a system that runs
/// once. It is a queue with the limits of an [`Event`](super::Event)'s.
#[doc(alias = "RemovedComponents")]
pub struct Removed<'w, T>(pub(crate) EventReader<'w, Entity>, pub(crate) PhantomData<fn() -> T>);

impl<'w, T> Removed<'w, T> {
    /// As [`EventReader::read`].
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> + use<'_, 'w, T> {
        self.0.read().copied()
    }

    /// As [`EventReader::clear`].
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// As [`EventReader::len`].
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// As [`EventReader::is_empty`].
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`EventReader::missed`].
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.0.missed
    }
}

impl<T> fmt::Debug for Removed<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Removed").field("unread", &self.len()).field("missed", &self.missed()).finish()
    }
}
