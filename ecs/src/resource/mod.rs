//! Resources: values that belong to the manager itself, one of each type.

mod calls;
#[allow(unsafe_code)]
mod param;
pub(crate) mod store;

#[cfg(feature = "std")]
pub use param::{NonSend, NonSendMut};
pub use param::{Res, ResMut, resource_changed};

use crate::types::{InfoSource, Subject};

/// A value of which a manager holds at most one. Derive it: see [the derive](macro@crate::Resource).
///
/// # Safety
/// Do not implement it by hand. Systems trust its hidden items to describe this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a resource",
    label = "not a resource",
    note = "add `#[derive(Resource)]` to `{Self}`; if it is a component, take it as `&{Self}` or in a `Query`; a state is `Res<State<{Self}>>`"
)]
#[allow(unsafe_code)]
pub unsafe trait Resource: Sized + Send + Sync + 'static {
    /// The name under which it is saved.
    const NAME: &'static str = Self::__SUBJECT.name;
    #[doc(hidden)]
    const __SUBJECT: &'static Subject;
    #[doc(hidden)]
    const __INFO: &'static InfoSource;
}

/// A resource with `#[resource(track)]`, whose changes systems can ask about. Only that option
/// implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tracked resource, so nothing records whether it changed",
    label = "not tracked",
    note = "add `#[resource(track)]` to `{Self}`"
)]
// The error for `is_changed` ignores the attribute above, but quotes the first line of the trait.
#[rustfmt::skip]
pub trait TrackedResource: Resource { // To implement it, add `#[resource(track)]` to the type.
    #[doc(hidden)]
    const __DERIVED: ();
}
