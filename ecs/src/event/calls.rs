//! Sending and reading events outside a system.

use core::fmt;
use core::marker::PhantomData;

use super::Event;
use super::store::ReadPosition;
use crate::manager::{Commands, EntityManager, Epoch, ParCommands};

/// Events. They can be sent while the manager is frozen.
impl EntityManager {
    /// Sends an event.
    #[doc(alias = "send_event", alias = "write_message", alias = "emit")]
    #[inline]
    pub fn send<E: Event>(&mut self, event: E) {
        self.state.events.queue_mut(E::__INFO.get()).send(event);
    }

    /// The events that `cursor` has not seen, oldest first. It moves past those that are yielded.
    pub fn read_events<'w, 'c, E: Event>(
        &'w self,
        cursor: &'c mut EventCursor<E>,
    ) -> impl Iterator<Item = &'w E> + use<'w, 'c, E> {
        let queue = self.state.events.queue::<E>(E::__INFO.index());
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
    cursor: ReadPosition,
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
        Self { cursor: ReadPosition::default(), epoch: None, missed: 0, event: PhantomData }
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
