//! What a component is, and typed access to one in storage.
//!
//! The typed functions here are the safe front of storage's shortcuts: they take a type's number
//! from its own descriptor, so the two always agree.

mod descriptor;
mod info;
mod name;
mod probe;

use core::ptr::NonNull;

pub use descriptor::{Cast, Describe, Descriptor, Requirement};
pub use info::{ComponentInfo, InfoCell};
pub use name::Name;
pub use probe::{Detect, NotDetected};

use crate::access::{Subject, refuse};
use crate::entity::Entity;
use crate::storage::{Keyed, OrderedIndex, Storage, TypeNumber};
use crate::tick::Tick;

/// Data that belongs to an entity. Derive it: see [the derive](macro@crate::Component).
///
/// # Safety
/// Do not implement it by hand. Queries trust its hidden items to describe this very type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    label = "not a component",
    note = "add `#[derive(Component)]` to `{Self}`; if it is a resource, take it as `Res<{Self}>`"
)]
pub unsafe trait Component: Sized + Send + Sync + 'static {
    /// The name under which it is looked up and saved: the type's identifier, unless
    /// `#[component(name = "…")]` gives another. At run time a generic type's arguments follow it.
    const NAME: &'static str = Self::__SUBJECT.name;
    #[doc(hidden)]
    const __SUBJECT: &'static Subject;
    #[doc(hidden)]
    const __DESCRIPTOR: &'static Descriptor;
}

/// A component with `#[component(index)]`, by whose value entities can be found.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no index",
    label = "cannot be looked up by value",
    note = "add `#[component(index)]` to `{Self}`"
)]
pub trait Indexed: Component {
    #[doc(hidden)]
    type __Index: Keyed<Self>;
}

/// A component with `#[component(index(ordered))]`, by whose range entities can be found.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no ordered index",
    label = "cannot be looked up by range",
    note = "add `#[component(index(ordered))]` to `{Self}`"
)]
pub trait Ordered: Indexed<__Index = OrderedIndex<Self>> + Ord {}

#[diagnostic::do_not_recommend]
impl<T: Indexed<__Index = OrderedIndex<T>> + Ord> Ordered for T {}

#[inline(always)]
pub(crate) fn info<T: Component>() -> &'static ComponentInfo {
    T::__DESCRIPTOR.info()
}

/// The number of `T`, or one that no storage has if `T` was never used.
#[inline(always)]
pub(crate) fn number<T: Component>() -> TypeNumber {
    T::__DESCRIPTOR.peek()
}

/// Fails the build if `T` may not be lent as `&mut`.
#[track_caller]
pub(crate) const fn assert_mutable<T: Component>() {
    if T::__SUBJECT.immutable {
        let why =
            "` is immutable or indexed, so it is never lent as `&mut`.\nReplace it with `add_component`.";
        refuse(&["`", T::__SUBJECT.name, why]);
    }
}

#[inline(always)]
fn find<T: Component>(storage: &Storage, entity: Entity) -> Option<NonNull<T>> {
    // SAFETY: the number and the flag are those of `T`.
    unsafe { storage.find(entity, number::<T>(), T::__SUBJECT.sparse) }
}

#[inline(always)]
pub(crate) fn get<T: Component>(storage: &Storage, entity: Entity) -> Option<&T> {
    // SAFETY: `find` gives a live `T`, which the borrow of the storage keeps alive.
    find::<T>(storage, entity).map(|value| unsafe { value.as_ref() })
}

/// Marks the value as changed. If there is none, gives the storage back.
#[inline(always)]
pub(crate) fn get_mut<T: Component>(
    storage: &mut Storage,
    entity: Entity,
    now: Tick,
) -> Result<&mut T, &Storage> {
    let Some(mut value) = find::<T>(storage, entity) else {
        return Err(storage);
    };
    if const { T::__SUBJECT.tracked } {
        storage.value_mut(entity, number::<T>(), now);
    }
    // SAFETY: `find` gives a live `T`, and the whole storage is borrowed mutably.
    Ok(unsafe { value.as_mut() })
}

#[inline(always)]
pub(crate) fn try_add<T: Component>(storage: &mut Storage, entity: Entity, value: T) -> Result<Option<T>, T> {
    // SAFETY: the number and the flag are those of `T`.
    unsafe { storage.try_add(entity, number::<T>(), T::__SUBJECT.sparse, value) }
}

#[inline(always)]
pub(crate) fn try_remove<T: Component>(storage: &mut Storage, entity: Entity) -> Option<T> {
    // SAFETY: the number and the flag are those of `T`.
    unsafe { storage.try_remove(entity, number::<T>(), T::__SUBJECT.sparse) }
}
