//! Events, and the removals of tracked components: queues that each reader sees once, in order.

mod calls;
#[allow(unsafe_code)]
mod param;
pub(crate) mod store;

pub use calls::EventCursor;
pub use param::{EventReader, EventWriter, Removed};
pub use store::Boundary;

use crate::types::{InfoSource, Subject};

/// A message from one system, or from outside, to any number of readers. Derive it: see
/// [the derive](macro@crate::Event).
///
/// Each reader sees each event once, in order, also those sent before its first run. Each run of a
/// schedule, or of `world.run`, is a tick, unless it is inside another. Old events are dropped at the
/// end of a tick, but never
/// - the last 16,384. `#[event(keep = N)]` keeps the last `N` that have been read instead, and those
///   of the last 16,384 that no reader has reached;
/// - those of that tick, or of the last 16 ticks once an [`EventCursor`] has read the type;
/// - those still unread by a system that has run within 1,024 ticks. If it has left events unread for
///   that long without calling `read`, only the last 1,048,576 wait for it.
///
/// A queue that has never had a reader is also cut to its last 1,048,576 (or `N`, if that is more)
/// whenever it reaches twice that. So is one that gets that many within one tick, as far as a cursor
/// has read it and no system waits. `missed` says what a reader lost.
///
/// In an [`App`](crate::app::App), `#[event(expires)]` drops an event once a whole frame and a fixed
/// step have passed, read or not.
///
/// A snapshot has the events that are kept; `#[event(transient)]` leaves them out.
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
    const __INFO: &'static InfoSource;
    #[doc(hidden)]
    const __BUBBLES: Option<&'static InfoSource> = None;
}
