//! Asking whether a tracked resource has changed.
//!
//! The methods exist only for tracked resources. On any other, `is_changed` therefore still reaches a
//! method of that name on the resource itself.

use core::marker::PhantomData;

use super::{Res, ResMut};
use crate::resource::TrackedResource;
use crate::system::{ConditionFn, build};

impl<R: TrackedResource> Res<'_, R> {
    /// Whether the resource was inserted or borrowed mutably since this system last ran. It is `true`
    /// in the system's first run.
    #[must_use]
    pub fn is_changed(&self) -> bool {
        self.1
    }
}

impl<R: TrackedResource> ResMut<'_, R> {
    /// As [`Res::is_changed`]. What the system wrote in this run counts, and in its last run does not.
    #[must_use]
    pub fn is_changed(&self) -> bool {
        self.1.is_some_and(|tracker| tracker.mark.is_after(tracker.last_run))
    }
}

/// A condition that holds if the resource has changed since the condition was last evaluated:
/// `redraw.run_if(resource_changed::<Score>)`. It does not hold while the resource is missing.
pub fn resource_changed<R: TrackedResource>() -> ConditionFn {
    let parameters = (PhantomData::<Option<Res<'static, R>>>,);
    build::condition(&"resource_changed", &["resource"], parameters, |(resource,)| {
        resource.is_some_and(|resource| resource.is_changed())
    })
}
