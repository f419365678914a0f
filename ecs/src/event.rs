//! Events, and the removals of tracked components: queues that each reader sees once, in order.

use core::fmt;
use core::marker::PhantomData;

use crate::access::Subject;
use crate::command::{Commands, ParCommands};
use crate::component::Descriptor;
use crate::entity::Entity;
use crate::manager::{EntityManager, Epoch};
use crate::storage::{Cursor, Queue};

/// A message from one system, or from outside, to any number of readers. Derive it: see
/// [the derive](macro@crate::Event).
///
/// Each reader sees each event once, in order, also those sent before its first run. Old events
/// are dropped at the end of a tick, but never the last 16,384, those of that tick, or those still
/// unread by a system that has read within 1,024 ticks. `missed` says what a reader lost. Each
/// run of a schedule, or of `world.run`, is a tick, unless it is inside another. Once an
/// [`EventCursor`] has read a type, the events of the last 16 ticks stay too. A type that nobody has
/// ever read is also cut to its last 1,048,576 whenever it reaches twice that.
///
/// A snapshot clones the events that are kept; `#[event(transient)]` leaves them out.
///
/// # Safety
/// Do not implement it by hand. Systems trust its hidden items to describe this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    label = "not an event",
    note = "add `#[derive(Event)]` to `{Self}`"
)]
#[doc(alias = "Message")]
#[allow(unsafe_code)]
pub unsafe trait Event: Sized + Send + Sync + 'static {
    /// The name that errors and schedules show.
    const NAME: &'static str = Self::__SUBJECT.name;
    #[doc(hidden)]
    const __SUBJECT: &'static Subject;
    #[doc(hidden)]
    const __DESCRIPTOR: &'static Descriptor;
}

/// Events. They can be sent while the manager is frozen.
impl EntityManager {
    /// Sends an event.
    #[doc(alias = "send_event", alias = "write_message", alias = "emit")]
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        EventWriter(self.events.queue_mut(E::__DESCRIPTOR.info())).send(event);
    }

    /// The events that `cursor` has not seen, oldest first. It moves past those that are yielded.
    pub fn read_events<'w, 'c, E: Event>(
        &'w self,
        cursor: &'c mut EventCursor<E>,
    ) -> impl Iterator<Item = &'w E> + use<'w, 'c, E> {
        let queue = self.events.queue::<E>(E::__DESCRIPTOR.peek());
        if cursor.epoch.replace(self.epoch) != Some(self.epoch) {
            cursor.cursor.rewind_to(queue);
        }
        cursor.missed = queue.map_or(0, |queue| queue.catch_up(&cursor.cursor));
        queue
            .inspect(|queue| queue.note_read(None))
            .map(|queue| queue.unread(&cursor.cursor))
            .into_iter()
            .flatten()
    }
}

impl Commands<'_> {
    /// Sends an event when the commands apply: the way to do so from a hook.
    pub fn send<E: Event>(&mut self, event: E) {
        self.queue(move |world| world.send(event));
    }
}

impl ParCommands<'_> {
    /// As [`Commands::send`].
    pub fn send<E: Event>(&mut self, event: E) {
        self.0.send(event);
    }
}

/// How far a reader outside any system has come. A new one starts at the oldest event.
///
/// It serves one manager. After a restore or a load, it sees every event sent from then on.
pub struct EventCursor<E> {
    cursor: Cursor,
    /// When it last read. Events are numbered anew after a restore.
    epoch: Option<Epoch>,
    missed: u64,
    event: PhantomData<fn() -> E>,
}

impl<E> EventCursor<E> {
    /// A cursor that has read nothing.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// How many events were dropped unread between the last two calls of `read_events`.
    #[must_use]
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

impl<E> Default for EventCursor<E> {
    fn default() -> Self {
        Self { cursor: Cursor::default(), epoch: None, missed: 0, event: PhantomData }
    }
}

impl<E> Clone for EventCursor<E> {
    fn clone(&self) -> Self {
        Self { cursor: self.cursor.clone(), ..*self }
    }
}

impl<E> fmt::Debug for EventCursor<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventCursor").field("next", &self.cursor).field("missed", &self.missed).finish()
    }
}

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
/// once. It is a queue with the limits of an [`Event`]'s.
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
