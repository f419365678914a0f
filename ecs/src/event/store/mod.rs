//! The event queues of a manager, and those of removed components.

mod queue;

use alloc::boxed::Box;
use core::any::Any;

use queue::AnyQueue;
pub use queue::{Queue, ReadPosition};

use crate::entity::Entity;
use crate::erased::Vtable;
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
        let queue =
            self.get_or_insert(info, || {
                let vtable = match info.kind() {
                    Kind::Event => Some(&info.vtable).filter(|_| !info.is_transient()),
                    _ => Some(
                        const {
                            &Vtable::new::<Entity>(crate::erased::Cloner::COPY, crate::erased::Debugger::NONE)
                        },
                    ),
                };
                SyncCell::new(Box::new(Queue::<E>::new(vtable)))
            });
        (&mut **queue.get_mut() as &mut dyn Any).downcast_mut().expect("a type has one kind of queue")
    }

    #[inline]
    pub fn end_tick(&mut self, nested: bool) {
        self.for_each_mut(|_, queue| queue.get_mut().end_tick(nested));
    }
}
