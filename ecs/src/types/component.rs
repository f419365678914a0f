//! What a component is.

use super::{ComponentInfo, InfoSource, Subject, TypeIndex};
use crate::support::refuse;

/// Data that belongs to an entity. Derive it: see [the derive](macro@crate::Component).
///
/// # Safety
/// Do not implement it by hand. Queries trust its hidden items to describe this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "a struct or enum of yours becomes one with `#[derive(Component)]`; a resource is taken as `Res<R>`",
    note = "a relation such as `ChildOf` is read through `Via<R, D>` or `Relations<R>`, and a `dyn Trait` through \
            `world.get_all_implementing`; neither can be a component"
)]
pub unsafe trait Component: Sized + Send + Sync + 'static {
    /// The name under which it is looked up and saved: the type's identifier, unless
    /// `#[component(name = "…")]` gives another. At run time a generic type's arguments follow it.
    const NAME: &'static str = Self::__SUBJECT.name;
    #[doc(hidden)]
    const __SUBJECT: &'static Subject;
    #[doc(hidden)]
    const __INFO: &'static InfoSource;
}

#[inline(always)]
pub(crate) fn info<T: Component>() -> &'static ComponentInfo {
    T::__INFO.get()
}

/// The index of `T`, or one that no storage has if `T` was never used.
#[inline(always)]
pub(crate) fn index<T: Component>() -> TypeIndex {
    T::__INFO.index()
}

/// Fails the build if `T` may not be borrowed as `&mut`.
#[track_caller]
pub(crate) const fn assert_mutable<T: Component>() {
    if T::__SUBJECT.immutable {
        let why =
            "` is immutable or indexed, so it is never lent as `&mut`.\nReplace it with `add_component`.";
        refuse(&["`", T::__SUBJECT.name, why]);
    }
}
