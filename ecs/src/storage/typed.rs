//! Typed access to one component: the safe front of the fast paths.
//!
//! Each function takes the index and the storage kind from `T` itself, so they agree with `T`.

use core::ptr::NonNull;

use super::{ChangeTick, Storage};
use crate::entity::Entity;
use crate::types::Component;
use crate::types::component::index;

#[inline(always)]
fn find<T: Component, const WRITES: bool>(storage: &Storage, entity: Entity) -> Option<NonNull<T>> {
    // SAFETY: the index and the storage kind are those of `T`.
    unsafe { storage.find::<T, WRITES>(entity, index::<T>(), T::__SUBJECT.sparse) }
}

#[inline(always)]
pub(crate) fn get<T: Component>(storage: &Storage, entity: Entity) -> Option<&T> {
    // SAFETY: `find` gives a live `T`, which the borrow of the storage keeps alive.
    find::<T, false>(storage, entity).map(|value| unsafe { value.as_ref() })
}

/// Marks the value as changed. If there is none, gives the storage back.
#[inline(always)]
pub(crate) fn get_mut<T: Component>(
    storage: &mut Storage,
    entity: Entity,
    now: ChangeTick,
) -> Result<&mut T, &Storage> {
    let Some(mut value) = find::<T, true>(storage, entity) else {
        return Err(storage);
    };
    if const { T::__SUBJECT.tracked } {
        storage.value_mut(entity, index::<T>(), now);
    }
    // SAFETY: `find` gives a live `T`, and the entire storage is borrowed mutably.
    Ok(unsafe { value.as_mut() })
}

#[inline(always)]
pub(crate) fn try_add<T: Component>(storage: &mut Storage, entity: Entity, value: T) -> Result<Option<T>, T> {
    // SAFETY: the index and the storage kind are those of `T`.
    unsafe { storage.try_add(entity, index::<T>(), T::__SUBJECT.sparse, value) }
}

#[inline(always)]
pub(crate) fn try_remove<T: Component>(storage: &mut Storage, entity: Entity) -> Option<T> {
    // SAFETY: the index and the storage kind are those of `T`.
    unsafe { storage.try_remove(entity, index::<T>(), T::__SUBJECT.sparse) }
}
