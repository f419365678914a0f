//! Component values of mixed types, on their way to one entity.

use core::mem::ManuallyDrop;

use super::{Component, ComponentInfo};
use crate::erased::{Owned, ValueList};

/// Adds the default value of a required component.
pub type PushDefault = fn(&mut PendingComponents);

/// Each value is tagged with the record of its type.
#[derive(Default)]
pub struct PendingComponents(pub(crate) ValueList<&'static ComponentInfo>);

impl PendingComponents {
    pub(crate) fn push<T: Component>(&mut self, value: T) {
        let (info, value) = (T::__INFO.get(), ManuallyDrop::new(value));
        // SAFETY: the record is that of `T`, and the value is neither used nor dropped afterwards.
        unsafe { self.push_raw((&raw const value).cast(), info) }
    }

    /// Not generic, so that it is compiled once.
    ///
    /// # Safety
    /// `value` points to a value of the type `info`, which is not used again.
    #[inline(never)]
    pub(crate) unsafe fn push_raw(&mut self, value: *const u8, info: &'static ComponentInfo) {
        // SAFETY: the vtable is that of the value, which the caller gives up.
        unsafe { self.0.push_raw(value, &info.vtable, info) }
    }

    pub(crate) fn push_owned(&mut self, info: &'static ComponentInfo, value: Owned) {
        self.0.push_owned(value, info);
    }

    pub(crate) fn infos(&self) -> impl Iterator<Item = &'static ComponentInfo> + Clone {
        self.0.tags().copied()
    }
}
