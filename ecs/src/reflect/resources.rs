//! Resources by name.

use alloc::vec::Vec;

use super::{AnyRef, known, resolve};
#[cfg(doc)]
use crate::error::Error;
use crate::error::Result;
use crate::manager::EntityManager;
use crate::types::{ComponentInfo, Kind};

/// Resources by name. Each of these calls returns [`Error::UnknownResource`] or [`Error::AmbiguousName`]
/// unless its name is that of exactly one type.
impl EntityManager {
    /// The resource types that are registered, or that this manager has used, sorted by name.
    #[must_use]
    pub fn resource_types(&self) -> Vec<&'static ComponentInfo> {
        known(Kind::Resource, self.state.resources.types())
    }

    /// The resource type with this name, alias or path.
    ///
    /// # Errors
    /// If the name is unknown or ambiguous.
    pub fn resource_info(&self, name: &str) -> Result<&'static ComponentInfo> {
        resolve(Kind::Resource, name, self.state.resources.types())
    }

    /// Every resource that the manager holds, sorted by name.
    pub fn get_all_resources(&self) -> impl Iterator<Item = AnyRef<'_>> {
        self.state
            .resources
            .iter()
            .filter_map(|(info, slot)| Some(AnyRef { info, value: slot.value.as_ref()?.as_ref() }))
    }

    /// Borrows a resource.
    ///
    /// # Errors
    /// As for [`get_resource`](Self::get_resource).
    pub fn get_resource_by_name(&self, name: &str) -> Result<AnyRef<'_>> {
        let info = self.resource_info(name)?;
        let value = self.state.resources.get(info.id()).and_then(|slot| slot.value.as_ref());
        value
            .map(|value| AnyRef { info, value: value.as_ref() })
            .ok_or_else(|| self.state.resources.missing_type(info))
    }

    /// Stores a resource that is read from any serde format, in place of any that is there.
    ///
    /// # Errors
    /// [`Error::NotSaveable`], or [`Error::Load`] if the value does not fit the type.
    #[cfg(feature = "serde")]
    pub fn insert_resource_by_name<'de>(
        &mut self,
        name: &str,
        value: impl serde::Deserializer<'de>,
    ) -> Result<()> {
        let info = self.resource_info(name)?;
        let value = crate::persist::save::deserialize_value(info, value)?.take_owned();
        let slot = self.state.resources.get_or_insert(info, Default::default);
        if info.is_tracked() {
            slot.changed.set(self.state.clock);
        }
        drop(slot.value.replace(value));
        Ok(())
    }

    /// Drops a resource.
    ///
    /// # Errors
    /// As for [`get_resource`](Self::get_resource).
    pub fn remove_resource_by_name(&mut self, name: &str) -> Result<()> {
        let info = self.resource_info(name)?;
        let value = self.state.resources.get_mut(info.id()).and_then(|slot| slot.value.take());
        value.map(drop).ok_or_else(|| self.state.resources.missing_type(info))
    }
}
