//! Saving, and the check that a loader with the same limits accepts the save.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use std::io::Write;
use std::path::Path;

use super::error::{self, SaveResult, invalid};
use super::outline::Outline;
use super::{Format, Loader, SavedPart, binary, file, in_file, json, save_error};
use crate::error::Result;
use crate::manager::EntityManager;
use crate::persist::selection::Selection;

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
    pub fn save(&self, world: &EntityManager, writer: impl Write, format: Format) -> Result<()> {
        write_all(writer, &self.encode(&Outline::new(world)?, world.len(), format)?)
    }

    /// As [`EntityManager::save_file`].
    ///
    /// # Errors
    /// As there.
    pub fn save_file(&self, world: &EntityManager, path: impl AsRef<Path>) -> Result<()> {
        to_file(path.as_ref(), |format| Ok((self.encode(&Outline::new(world)?, world.len(), format)?, ())))
    }

    /// As [`EntityManager::save_part`]. The slots of the entities outside the part count towards
    /// [`max_id_gap`](Self::max_id_gap).
    ///
    /// # Errors
    /// As there.
    pub fn save_part(
        &self,
        world: &EntityManager,
        selection: &Selection<'_>,
        writer: impl Write,
        format: Format,
    ) -> Result<SavedPart> {
        let (bytes, part) = self.encode_part(world, selection, format)?;
        write_all(writer, &bytes).map(|()| part)
    }

    /// As [`EntityManager::save_part_file`].
    ///
    /// # Errors
    /// As there.
    pub fn save_part_file(
        &self,
        world: &EntityManager,
        selection: &Selection<'_>,
        path: impl AsRef<Path>,
    ) -> Result<SavedPart> {
        to_file(path.as_ref(), |format| self.encode_part(world, selection, format))
    }

    fn encode_part(
        &self,
        world: &EntityManager,
        selection: &Selection<'_>,
        format: Format,
    ) -> Result<(Vec<u8>, SavedPart)> {
        let outline = Outline::of_part(world, selection)?;
        let part = SavedPart::new(&outline, selection).map_err(save_error)?;
        Ok((self.encode(&outline, part.entities().len(), format)?, part))
    }

    fn encode(&self, outline: &Outline<'_>, entities: usize, format: Format) -> Result<Vec<u8>> {
        outline.check_names().map_err(save_error)?;
        let bytes = match format {
            Format::Json => json::write(outline),
            Format::Binary => binary::write(outline),
        }
        .map_err(save_error)?;
        let id_gap =
            outline.world.state.storage.entities().slot_count() - entities - outline.free_ids().len();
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

fn write_all(mut writer: impl Write, bytes: &[u8]) -> Result<()> {
    writer.write_all(bytes).and_then(|()| writer.flush()).map_err(|error| save_error(error::io(error)))
}

/// Replaces a file with the bytes that `encode` makes, in the format that its extension asks for.
fn to_file<T>(path: &Path, encode: impl FnOnce(Format) -> Result<(Vec<u8>, T)>) -> Result<T> {
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let written = encode(if is_json { Format::Json } else { Format::Binary }).and_then(|(bytes, rest)| {
        file::replace(path, &bytes).map(|()| rest).map_err(|error| save_error(error::io(error)))
    });
    written.map_err(|error| in_file(error, path))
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
