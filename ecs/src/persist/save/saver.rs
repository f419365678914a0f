//! Saving, and the check that a loader with the same limits accepts the save.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use std::io::Write;
use std::path::Path;

use super::error::{self, SaveResult, invalid};
use super::{Format, Loader, file, in_file, save_error};
use crate::error::Result;
use crate::manager::EntityManager;

/// Saves with other limits than the default ones. The manager's own calls are those of `Saver::new()`.
///
/// A save past a limit is refused, because a [`Loader`] would refuse it later. Give both the same limits.
///
/// ```
/// use ecs::{EntityManager, Format, Loader, Saver};
///
/// const LIMIT: u64 = 4 << 30;
///
/// let mut bytes = Vec::new();
/// Saver::new().max_bytes(LIMIT).save(&EntityManager::new(), &mut bytes, Format::Json)?;
/// assert!(Loader::new().max_bytes(LIMIT).load(&bytes[..])?.is_empty());
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Saver {
    max_bytes: u64,
    max_id_gap: usize,
}

impl Default for Saver {
    fn default() -> Self {
        Self::new()
    }
}

impl Saver {
    /// A saver with the limits of `Loader::new()`.
    #[must_use]
    pub fn new() -> Self {
        Self { max_bytes: Loader::MAX_BYTES, max_id_gap: Loader::MAX_ID_GAP }
    }

    /// Refuses a save that this [`Loader::max_bytes`] would refuse.
    #[must_use]
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Refuses a save that this [`Loader::max_id_gap`] would refuse.
    #[must_use]
    pub fn max_id_gap(self, max_id_gap: usize) -> Self {
        Self { max_id_gap, ..self }
    }

    /// As [`EntityManager::save`].
    ///
    /// # Errors
    /// As there.
    pub fn save(&self, world: &EntityManager, mut writer: impl Write, format: Format) -> Result<()> {
        let bytes = self.encode(world, format)?;
        writer.write_all(&bytes).and_then(|()| writer.flush()).map_err(|error| save_error(error::io(error)))
    }

    /// As [`EntityManager::save_file`].
    ///
    /// # Errors
    /// As there.
    pub fn save_file(&self, world: &EntityManager, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        self.encode(world, if is_json { Format::Json } else { Format::Binary })
            .and_then(|bytes| file::replace(path, &bytes).map_err(|error| save_error(error::io(error))))
            .map_err(|error| in_file(error, path))
    }

    fn encode(&self, world: &EntityManager, format: Format) -> Result<Vec<u8>> {
        let bytes = world.encode(format)?;
        let ids = world.state.storage.entities();
        let id_gap = ids.slot_count() - ids.len() - ids.free().len();
        self.check_limits(bytes.len() as u64, id_gap).map_err(save_error)?;
        Ok(bytes)
    }

    /// The error names every limit that is passed, so that one change is enough.
    fn check_limits(&self, bytes: u64, id_gap: usize) -> SaveResult {
        let limits = [
            ("max_bytes", "bytes", bytes, self.max_bytes),
            ("max_id_gap", "slots that are neither alive nor free", id_gap as u64, self.max_id_gap as u64),
        ];
        let passed = limits.into_iter().filter(|&(_, _, needed, limit)| needed > limit);
        let advice: Vec<String> = passed
            .map(|(option, unit, needed, limit)| {
                format!(
                    "the save has {needed} {unit}, and a load refuses more than {limit}; set \
                     `Saver::{option}` and `Loader::{option}` to at least {needed}"
                )
            })
            .collect();
        if advice.is_empty() { Ok(()) } else { invalid(advice.join("; also, ")) }
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn the_default_limits_are_those_of_a_load() {
        assert!(Saver::new().check_limits(Loader::MAX_BYTES, Loader::MAX_ID_GAP).is_ok());
        let error = Saver::new().check_limits(Loader::MAX_BYTES + 1, Loader::MAX_ID_GAP + 1).unwrap_err();
        assert!(error.to_string().contains("`Loader::max_bytes` to at least 1073741825"));
        assert!(error.to_string().contains("`Loader::max_id_gap` to at least 1048577"));
    }
}
