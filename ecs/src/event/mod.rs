//! Events, and the removals of tracked components: queues that each reader sees once, in order.

mod calls;
#[allow(unsafe_code)]
mod param;
pub(crate) mod store;

pub use calls::EventCursor;
pub use param::{EventReader, EventWriter, Removed};

use crate::types::{InfoSource, Subject};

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
    const __INFO: &'static InfoSource;
}
