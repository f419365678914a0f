//! A borrowed value whose type is known only at run time.

use core::fmt;

use super::Info;
use crate::erased::ValueRef;
use crate::manager::ComponentRef;
use crate::types::ComponentInfo;

/// A borrowed component, resource or value of a link.
///
/// `Debug` prints the value, or its name if it has no `Debug`. With the `serde` feature it is `Serialize`,
/// which fails unless its type has serde's traits, as `ComponentInfo::has_serde` tells.
#[derive(Clone, Copy)]
pub struct AnyRef<'w> {
    pub(super) info: Info,
    pub(super) value: ValueRef<'w>,
}

impl AnyRef<'_> {
    /// The record of its type.
    #[must_use]
    pub fn info(&self) -> &'static ComponentInfo {
        self.info
    }
}

impl<'w> From<ComponentRef<'w>> for AnyRef<'w> {
    fn from(ComponentRef { info, value }: ComponentRef<'w>) -> Self {
        Self { info, value }
    }
}

impl fmt::Debug for AnyRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ComponentRef { info: self.info, value: self.value }.fmt(f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for AnyRef<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        crate::persist::save::serialize_value(self.info, self.value, serializer)
    }
}

/// It writes the value as its own type would, and fails if that lacks serde's traits.
#[cfg(feature = "serde")]
impl serde::Serialize for ComponentRef<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AnyRef::from(*self).serialize(serializer)
    }
}
