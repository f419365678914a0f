//! Sending and reading events outside a system.

use core::fmt;
use core::marker::PhantomData;

use super::Event;
use super::store::{Boundary, Cursor};
use crate::manager::{Commands, EntityManager, ParCommands};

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
        let (unread, missed) = match queue {
            Some(queue) => Some(queue.poll(&mut cursor.cursor)).unzip(),
            None => {
                cursor.cursor = Cursor::default();
                (None, None)
            }
        };
        cursor.missed = missed.unwrap_or(0);
        unread.into_iter().flatten()
    }

    /// Drops every event of this type, read or not. No reader counts them as missed.
    pub fn clear_events<E: Event>(&mut self) {
        self.state.events.queue_mut::<E>(E::__INFO.get()).clear();
    }

    /// Marks the start or the end of a frame or a fixed step, by which `#[event(expires)]` events are
    /// dropped. An [`App`](crate::app::App) calls it; so can a loop of your own.
    #[inline]
    pub fn age_events(&mut self, boundary: Boundary) {
        self.state.events.age(boundary);
    }
}

impl Commands<'_> {
    /// Sends an event when the commands apply: the way to do so from a hook.
    pub fn send<E: Event>(&mut self, event: E) {
        self.queue(move |world| world.send(event));
    }

    /// Drops every event of this type that was sent before the command applies.
    pub fn clear_events<E: Event>(&mut self) {
        self.queue(EntityManager::clear_events::<E>);
    }
}

impl ParCommands<'_> {
    /// As [`Commands::send`].
    pub fn send<E: Event>(&mut self, event: E) {
        self.0.send(event);
    }

    /// As [`Commands::clear_events`].
    pub fn clear_events<E: Event>(&mut self) {
        self.0.clear_events::<E>();
    }
}

/// How far a reader outside any system has come. A new one starts at the oldest event.
///
/// It serves one manager. After a restore or a load it goes on from the last event that the manager's
/// new history shares with the one that it had read, so it also sees every event sent from then on.
pub struct EventCursor<E> {
    cursor: Cursor,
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
        Self { cursor: Cursor::default(), missed: 0, event: PhantomData }
    }
}

impl<E> Clone for EventCursor<E> {
    fn clone(&self) -> Self {
        Self { cursor: self.cursor.clone(), ..*self }
    }
}

impl<E> fmt::Debug for EventCursor<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventCursor")
            .field("next", &self.cursor.position.get())
            .field("missed", &self.missed)
            .finish()
    }
}
