//! The event queues of a manager, and those of removed components.
#![deny(unsafe_code)]

mod block;
mod expiry;
mod history;
mod log;
mod queue;
mod unread;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

pub use expiry::Boundary;
use queue::{AnyQueue, Retention};
pub use queue::{Cursor, Queue};

use crate::entity::Entity;
use crate::erased::{Cloner, Debugger, Vtable};
use crate::error::MissedEvents;
use crate::support::SyncCell;
use crate::types::{ByType, ComponentInfo, Kind, TypeIndex};

/// A queue for each type. For an event type it holds events. For a tracked component it holds the
/// entities that lost that component.
pub type Queues = ByType<SyncCell<Box<dyn AnyQueue>>>;

impl Queues {
    #[inline]
    pub fn queue<E: 'static>(&self, id: TypeIndex) -> Option<&Queue<E>> {
        (&**self.get(id)?.get() as &dyn Any).downcast_ref()
    }

    /// Returns the queue for `info`, and creates it if there is none.
    #[inline]
    pub fn queue_mut<E: Send + Sync + 'static>(&mut self, info: &'static ComponentInfo) -> &mut Queue<E> {
        let queue = self.get_or_insert(info, || SyncCell::new(new_queue::<E>(info)));
        (&mut **queue.get_mut() as &mut dyn Any).downcast_mut().expect("a type has one kind of queue")
    }

    /// Drops old events, and returns whether a system has missed events that are not yet reported.
    #[inline]
    pub fn end_tick(&mut self, nested: bool) -> bool {
        let mut missed = false;
        self.for_each_mut(|_, queue| missed |= queue.get_mut().end_tick(nested));
        missed
    }

    #[inline]
    pub fn age(&mut self, boundary: Boundary) {
        self.for_each_mut(|info, queue| {
            if info.expires {
                queue.get_mut().age(boundary);
            }
        });
    }

    pub fn shrink_to_fit(&mut self) {
        self.for_each_mut(|_, queue| queue.get_mut().shrink_to_fit());
    }

    /// Moves the unreported losses of the systems for which `wanted` holds into `missed`.
    pub fn take_missed(&mut self, wanted: impl Fn(&str) -> bool, missed: &mut Vec<MissedEvents>) {
        self.for_each_mut(|info, queue| {
            queue.get_mut().report_missed(&mut |system, count| {
                let (event, removals) = (info.name(), info.kind() != Kind::Event);
                wanted(system).then(|| missed.push(MissedEvents { system, event, removals, count })).is_some()
            });
        });
    }
}

#[cold]
fn new_queue<E: Send + Sync + 'static>(info: &'static ComponentInfo) -> Box<dyn AnyQueue> {
    let (vtable, transient) = match info.kind() {
        Kind::Event => (&info.vtable, info.is_transient()),
        _ => (const { &Vtable::new::<Entity>(Cloner::COPY, Debugger::NONE) }, false),
    };
    Box::new(Queue::<E>::new(vtable, Retention { keep: info.keep, transient }))
}
