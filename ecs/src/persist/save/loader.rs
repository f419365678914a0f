//! Loading and merging: the options, and the order of the steps.
//!
//! The steps are to read the bytes, deserialize the values, check ids and links, and build. An error
//! changes nothing, because a load builds a separate manager and a merge can undo its spawns.

use alloc::borrow::Cow;
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::error::{self, BoxedSaveError, ErrorContext, SaveResult, invalid};
use super::id_map::{IdMap, Remap, remapping};
use super::staging::{ReadScope, StagedSave, StagingArea};
use super::strict::StrictState;
use super::validate::SavedIds;
use super::{absent, binary, in_file, json};
use crate::error::{Error, Result};
use crate::manager::EntityManager;

/// Loads and merges with options. The manager's own calls are those of `Loader::new()`.
///
/// ```
/// use ecs::Loader;
///
/// let level = r#"{"entities": [{"components": {"Name": "rock", "FromAMod": 3}}]}"#;
/// let mut loader = Loader::new().skip_unknown(true).max_bytes(1 << 20);
/// let world = loader.load(level.as_bytes())?;
/// assert_eq!(world.len(), 1);
/// assert_eq!(loader.skipped(), ["FromAMod"]);
/// # Ok::<(), ecs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Loader {
    skip_unknown: bool,
    max_bytes: u64,
    max_depth: usize,
    max_id_gap: usize,
    skipped: Vec<String>,
}

impl Default for Loader {
    fn default() -> Self {
        Self::new()
    }
}

/// A save whose format has been detected.
enum SaveData<'a> {
    Json(Cow<'a, str>),
    Binary(&'a [u8]),
}

impl<'a> SaveData<'a> {
    fn detect(bytes: &'a [u8]) -> Result<Self> {
        if binary::is_binary(bytes) {
            Ok(Self::Binary(bytes))
        } else {
            json::decode(bytes).map(Self::Json).map_err(load_error)
        }
    }

    /// Turns an error's offset into a line and column, or a byte number.
    fn locate<T>(&self, result: SaveResult<T>) -> Result<T> {
        let place = |offset| match self {
            Self::Json(text) => json::place(text, offset),
            Self::Binary(_) => format!("byte {offset}"),
        };
        result.with_detail(|error| error.place = error.offset.map(place)).map_err(load_error)
    }
}

fn load_error(error: BoxedSaveError) -> Error {
    Error::Load { error }
}

/// Drops `values`, and then returns `result`. Rust leaks a function's return value if one of its locals
/// panics in `Drop`, so values that were read and not used must be dropped before the return.
fn after_dropping<T>(values: impl Sized, result: T) -> T {
    drop(values);
    result
}

impl Loader {
    /// The default of [`max_bytes`](Self::max_bytes): 1 GiB.
    pub const MAX_BYTES: u64 = 1 << 30;
    /// The default of [`max_depth`](Self::max_depth). Saving refuses a deeper value.
    pub const MAX_DEPTH: usize = 128;
    /// The default of [`max_id_gap`](Self::max_id_gap).
    pub const MAX_ID_GAP: usize = 1 << 20;

    /// A loader with the default limits, to which anything unknown is an error.
    #[must_use]
    pub fn new() -> Self {
        Self {
            skip_unknown: false,
            max_bytes: Self::MAX_BYTES,
            max_depth: Self::MAX_DEPTH,
            max_id_gap: Self::MAX_ID_GAP,
            skipped: Vec::new(),
        }
    }

    /// Leaves out the components, resources, relations and fields that this program does not know
    /// or no longer saves, and lists them in [`skipped`](Self::skipped).
    #[must_use]
    pub fn skip_unknown(self, skip_unknown: bool) -> Self {
        Self { skip_unknown, ..self }
    }

    /// Refuses a save of more bytes.
    #[must_use]
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Refuses a value with more levels. Each struct, collection, variant and `Some` is one, and
    /// takes room on the stack.
    #[must_use]
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Refuses a save with more slots that are neither alive nor listed as free. They take memory
    /// in the manager but none in the save.
    #[must_use]
    pub fn max_id_gap(self, max_id_gap: usize) -> Self {
        Self { max_id_gap, ..self }
    }

    /// What the last call left out, sorted: types as `Name`, and fields as `Name.field`.
    #[must_use]
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }

    /// As [`EntityManager::load`].
    ///
    /// # Errors
    /// As there.
    pub fn load(&mut self, mut reader: impl Read) -> Result<EntityManager> {
        let bytes = self.read_all(&mut reader, 0)?;
        self.build(&EntityManager::new(), &bytes)
    }

    /// As [`EntityManager::load_file`].
    ///
    /// # Errors
    /// As there.
    pub fn load_file(&mut self, path: impl AsRef<Path>) -> Result<EntityManager> {
        self.with_file(path.as_ref(), |loader, bytes| loader.build(&EntityManager::new(), bytes))
    }

    /// As [`EntityManager::load_from`].
    ///
    /// # Errors
    /// As there.
    pub fn load_from(&mut self, world: &mut EntityManager, mut reader: impl Read) -> Result<()> {
        world.check_unfrozen()?;
        let bytes = self.read_all(&mut reader, 0)?;
        self.replace(world, &bytes)
    }

    /// The same from a file, which errors then name.
    ///
    /// # Errors
    /// As for [`EntityManager::load_from`].
    pub fn load_from_file(&mut self, world: &mut EntityManager, path: impl AsRef<Path>) -> Result<()> {
        world.check_unfrozen()?;
        self.with_file(path.as_ref(), |loader, bytes| loader.replace(world, bytes))
    }

    /// As [`EntityManager::merge`].
    ///
    /// # Errors
    /// As there.
    pub fn merge(&mut self, world: &mut EntityManager, mut reader: impl Read) -> Result<IdMap> {
        world.check_unfrozen()?;
        let bytes = self.read_all(&mut reader, 0)?;
        self.add(world, &bytes)
    }

    /// The same from a file, which errors then name.
    ///
    /// # Errors
    /// As for [`EntityManager::merge`].
    pub fn merge_file(&mut self, world: &mut EntityManager, path: impl AsRef<Path>) -> Result<IdMap> {
        world.check_unfrozen()?;
        self.with_file(path.as_ref(), |loader, bytes| loader.add(world, bytes))
    }

    fn with_file<T>(&mut self, path: &Path, then: impl FnOnce(&mut Self, &[u8]) -> Result<T>) -> Result<T> {
        self.skipped.clear();
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let opened = opened.map_err(|error| load_error(error::io(error)));
        let bytes = opened.and_then(|(len, mut file)| self.read_all(&mut file, len));
        bytes.and_then(|bytes| then(self, &bytes)).map_err(|error| in_file(error, path))
    }

    fn read_all(&mut self, reader: &mut dyn Read, known_len: u64) -> Result<Vec<u8>> {
        self.skipped.clear();
        let (mut bytes, limit) = (Vec::new(), self.max_bytes);
        if known_len <= limit {
            _ = bytes.try_reserve_exact(known_len.try_into().unwrap_or(0));
            let read = reader.take(limit.saturating_add(1)).read_to_end(&mut bytes);
            if read.map_err(|error| load_error(error::io(error)))? as u64 <= limit {
                return Ok(bytes);
            }
        }
        invalid(format!("the save has more than {limit} bytes; `Loader::max_bytes` raises the limit"))
            .map_err(load_error)
    }

    /// Deserializes the part of a save that `scope` selects. `ids` remaps the entities inside values.
    fn stage(
        &mut self,
        world: &EntityManager,
        input: &SaveData<'_>,
        scope: ReadScope,
        ids: Option<Rc<Remap>>,
    ) -> Result<StagedSave> {
        let mut staging = StagingArea::new(world, scope, StrictState::new(self.max_depth, self.skip_unknown));
        let read = remapping(ids, || match input {
            SaveData::Json(text) => json::read(text, &mut staging),
            SaveData::Binary(bytes) => binary::read(bytes, &mut staging),
        });
        if let Err(error) = read {
            return after_dropping(staging, input.locate(Err(error)));
        }
        self.skipped = core::mem::take(&mut staging.contents.skipped).into_iter().collect();
        Ok(staging.contents)
    }

    /// Builds a new manager from a save, with the types that `old` has registered.
    fn build(&mut self, old: &EntityManager, bytes: &[u8]) -> Result<EntityManager> {
        let input = SaveData::detect(bytes)?;
        let as_written = Remap::new(None, Vec::new());
        let mut contents = self.stage(old, &input, ReadScope::All, Some(as_written.clone()))?;
        let built = input.locate(SavedIds::new(&contents, self.max_id_gap)).and_then(|mut saved_ids| {
            input.locate(saved_ids.check(&contents))?;
            let tag = saved_ids.tag.unwrap_or(old.tag());
            let too_far =
                contents.retire_slots(&mut saved_ids, as_written.take_unmapped(), tag, self.max_id_gap);
            if !too_far.is_empty() {
                let remap = Some(Remap::new(None, too_far));
                contents.values = self.stage(old, &input, ReadScope::All, remap)?.values;
            }
            input.locate(contents.build(&saved_ids, old))
        });
        after_dropping(contents, built)
    }

    fn replace(&mut self, world: &mut EntityManager, bytes: &[u8]) -> Result<()> {
        world.check_saved_resources_present()?;
        let loaded = self.build(world, bytes)?;
        if loaded.tag() != world.tag() {
            return Err(Error::WrongManager { entity: None, expected: world.tag(), found: loaded.tag() });
        }
        world.adopt(loaded);
        Ok(())
    }

    /// Merges a save. A value can name an entity that comes later, so a first pass reads only the ids.
    fn add(&mut self, world: &mut EntityManager, bytes: &[u8]) -> Result<IdMap> {
        let input = SaveData::detect(bytes)?;
        let listed = self.stage(world, &input, ReadScope::Ids, None)?;
        let saved_ids = input.locate(SavedIds::new(&listed, self.max_id_gap))?;
        let new =
            (0..listed.ids.len()).map(|position| world.state.storage.entities().peek(position)).collect();
        let ids = Rc::new(IdMap::new(&listed.ids, new));
        drop(listed);

        let mut contents = self.stage_remapped(world, &input, &ids)?;
        let merged = input
            .locate(saved_ids.check(&contents))
            .and_then(|()| input.locate(contents.merge_into(&saved_ids, world)?));
        after_dropping(contents, merged)?;
        Ok(Rc::unwrap_or_clone(ids))
    }

    /// Deserializes the values of a merge. If they hold several absent ids, it takes two more passes: one
    /// finds the ids that must stay distinct, and one reads the values with those.
    fn stage_remapped(
        &mut self,
        world: &EntityManager,
        input: &SaveData<'_>,
        ids: &Rc<IdMap>,
    ) -> Result<StagedSave> {
        let mut stage = |remap| self.stage(world, input, ReadScope::Entities, remap);
        let all_dead = Remap::new(Some(ids.clone()), Vec::new());
        let contents = stage(Some(all_dead.clone()));
        if !absent::has_several(&all_dead.take_unmapped()) {
            return contents;
        }
        // An error may come from a type that refuses equal ids. Any other comes again in the next pass.
        let dead_counts = contents.map(StagedSave::into_id_counts).unwrap_or_default();
        let distinct = stage(None)?.into_distinct_ids(ids, &dead_counts);
        stage(Some(Remap::new(Some(ids.clone()), distinct)))
    }
}
