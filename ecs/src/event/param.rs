//! The system parameters that send and read events.

use core::any::Any;
use core::fmt;
use core::marker::PhantomData;
use core::ptr::NonNull;

use super::Event;
use super::store::Queue;
use crate::access::{Access, SharedUse};
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::query::{OncePerRun, RunContext, once_items, system_param};
use crate::types::Component;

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
    pub(crate) fn new(queue: &'w Queue<E>, reader: usize, system: &'static str) -> Self {
        Self { queue, reader, missed: queue.begin_run(reader, system) }
    }

    /// The events that this system has not seen, oldest first. Those that the iterator does not
    /// get to, also because of a panic, stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> + use<'_, 'w, E> {
        self.queue.read(self.reader)
    }

    /// Counts every event as read.
    pub fn clear(&mut self) {
        self.queue.skip(self.reader);
    }

    /// How many events are unread.
    #[must_use]
    pub fn len(&self) -> usize {
        self.queue.unread_count(self.reader)
    }

    /// Whether no event is unread.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events were dropped unread since this system last ran. The tick's
    /// [`Report`](crate::Report::missed) has them too.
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

// Generic code relies on these having the auto traits of a reference to `E`. The `Arc`s in a queue would
// ask for both traits of `E`.
// SAFETY: `Queue::new` makes a queue only for an `E` that is `Send + Sync`.
unsafe impl<E: Send> Send for EventWriter<'_, E> {}
// SAFETY: `Queue::new` makes a queue only for an `E` that is `Send + Sync`.
unsafe impl<E: Sync> Sync for EventWriter<'_, E> {}
// SAFETY: `Queue::new` makes a queue only for an `E` that is `Send + Sync`.
unsafe impl<E: Sync> Send for EventReader<'_, E> {}
// SAFETY: `Queue::new` makes a queue only for an `E` that is `Send + Sync`.
unsafe impl<E: Sync> Sync for EventReader<'_, E> {}

system_param!(impl[E: Event] EventWriter<'_, E> => EventWriter<'w, E>, Access::Shared(SharedUse::EventWriter, E::__SUBJECT));

// SAFETY: it touches only the queue of `E`.
unsafe impl<E: Event> OncePerRun for EventWriter<'_, E> {
    once_items!(no_borrow);
    type State = ();
    type Fetched = NonNull<Queue<E>>;

    fn init(world: &mut EntityManager) {
        world.state.events.queue_mut::<E>(E::__INFO.get());
    }

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, _: *mut ()) -> Option<Self::Fetched> {
        // SAFETY: the manager outlives the run, during which nothing else uses this queue.
        let queue: &mut dyn Any =
            unsafe { &mut **cx.world().state.events.get(E::__INFO.index())?.get_unchecked_mut() };
        queue.downcast_mut().map(NonNull::from)
    }

    #[inline(always)]
    unsafe fn get<'w>(_: &RunContext, queue: &Self::Fetched) -> Self::Item<'w> {
        // SAFETY: the queue stays in place during the run, and this is its only borrow.
        EventWriter(unsafe { &mut *queue.as_ptr() })
    }
}

system_param!(impl[E: Event] EventReader<'_, E> => EventReader<'w, E>, Access::Shared(SharedUse::EventReader, E::__SUBJECT));

// SAFETY: it reads the queue of `E`, and moves only its own position in it.
unsafe impl<E: Event> OncePerRun for EventReader<'_, E> {
    once_items!(no_borrow);
    /// Which of the queue's readers it is.
    type State = usize;
    type Fetched = (NonNull<Queue<E>>, usize);

    fn init(world: &mut EntityManager) -> usize {
        world.state.events.queue_mut::<E>(E::__INFO.get()).add_reader()
    }

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, reader: *mut usize) -> Option<Self::Fetched> {
        // SAFETY: the manager and the state outlive the run.
        unsafe { Some((cx.world().state.events.queue(E::__INFO.index())?.into(), *reader)) }
    }

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, &(queue, reader): &Self::Fetched) -> Self::Item<'w> {
        // SAFETY: the queue stays in place during the run, and nothing sends to it.
        EventReader::new(unsafe { queue.as_ref() }, reader, cx.name)
    }
}

system_param!(impl[T: Component] Removed<'_, T> => Removed<'w, T>, Access::Shared(SharedUse::Removed, T::__SUBJECT));

// SAFETY: it reads the removals of `T`, and moves only its own position in them.
unsafe impl<T: Component> OncePerRun for Removed<'_, T> {
    once_items!(no_borrow);
    /// Which of the queue's readers it is.
    type State = usize;
    type Fetched = (NonNull<Queue<Entity>>, usize);

    fn init(world: &mut EntityManager) -> usize {
        world.state.removals.queue_mut::<Entity>(T::__INFO.get()).add_reader()
    }

    #[inline(always)]
    unsafe fn fetch(cx: &RunContext, reader: *mut usize) -> Option<Self::Fetched> {
        // SAFETY: the manager and the state outlive the run.
        unsafe { Some((cx.world().state.removals.queue(T::__INFO.index())?.into(), *reader)) }
    }

    #[inline(always)]
    unsafe fn get<'w>(cx: &RunContext, &(queue, reader): &Self::Fetched) -> Self::Item<'w> {
        // SAFETY: the queue stays in place during the run, and nothing sends to it.
        Removed(EventReader::new(unsafe { queue.as_ref() }, reader, cx.name), PhantomData)
    }
}
