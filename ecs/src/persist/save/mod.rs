//! Saves and checksums: the manager's methods. `docs/save-format.md` specifies the bytes.
//!
//! To write, `outline` lists what the save holds, `json` or `binary` lays it out, and `encoder` writes
//! each value. `output` reads values back and compares them by `fingerprint`, and `saver` checks the limits.
//!
//! To read, `loader` detects the format, and `json` or `binary` parses it. Each value goes through
//! `strict` into `staging`. Then `validate` checks ids and links, and `commit` fills a manager.
//! `absent` deals with the ids that values hold and the save does not define.
//!
//! `codec` holds the functions that a derive records for each type, for both directions.

mod absent;
mod binary;
mod built_in;
pub(super) mod codec;
mod commit;
mod compound;
mod diff;
mod digest;
pub(super) mod encoder;
pub(super) mod error;
mod file;
mod fingerprint;
pub(super) mod id_map;
mod json;
mod json_number;
mod loader;
pub(super) mod outline;
pub(super) mod output;
mod part;
mod remap;
mod saver;
pub(super) mod staging;
pub(super) mod strict;
mod validate;
mod value;

use alloc::vec::Vec;
use std::io::{Read, Write};
use std::path::Path;

pub use codec::{Codec, Decoder, NoSerde, Saving};
pub(super) use commit::register_relation;
pub use diff::Difference;
pub use digest::Digest;
use error::BoxedSaveError;
pub use id_map::IdMap;
pub use loader::Loader;
use outline::Outline;
pub use part::{Crossing, SavedPart};
pub(super) use remap::remap_through_serde;
pub use saver::Saver;
use serde::Deserializer;
pub(crate) use value::{deserialize_value, relate_value, serialize_value};

use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::manager::{BoxedComponent, EntityManager};
use crate::types::{ComponentInfo, Kind};

type Info = &'static ComponentInfo;

/// How a save is written. Loading tells the two apart by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// Text to read, diff and edit.
    Json,
    /// MessagePack with an integrity check: smaller and faster.
    Binary,
}

pub(super) fn save_error(error: BoxedSaveError) -> Error {
    Error::Save { error }
}

fn in_file(mut error: Error, path: &Path) -> Error {
    if let Error::Save { error } | Error::Load { error } = &mut error {
        error.file = Some(path.into());
    }
    error
}

/// Saves. They need the `serde` feature.
impl EntityManager {
    /// Writes the entities, components, relations, resources and id allocator. Events and system
    /// state are not saved. Nothing is written unless all of it can be.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Health(u32);
    ///
    /// let mut world = EntityManager::new();
    /// let orc = world.spawn(Health(7))?;
    /// let mut bytes = Vec::new();
    /// world.save(&mut bytes, ecs::Format::Json)?;
    ///
    /// let loaded = EntityManager::load(&bytes[..])?;
    /// assert_eq!(loaded.get_component::<Health>(orc)?.0, 7);
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NotSaveable`], [`Error::ResourceLent`], or [`Error::Save`] for a value that would
    /// not load again, for a save past the limits that [`Saver`] raises, and for an error of the writer.
    #[doc(alias = "serialize")]
    pub fn save(&self, writer: impl Write, format: Format) -> Result<()> {
        Saver::new().save(self, writer, format)
    }

    /// Saves to a file: as JSON if its extension is `json`, and else in the binary format. The file
    /// is replaced in one step, so after an error or a crash the old one is intact. It follows
    /// symbolic links, and removes the temporary files that crashed saves left in the folder.
    ///
    /// # Errors
    /// As for [`save`](Self::save).
    pub fn save_file(&self, path: impl AsRef<Path>) -> Result<()> {
        Saver::new().save_file(self, path)
    }

    /// A hash of what a save would hold: equal for equal state, in every process and on every
    /// platform. It finds accidents, and is no defence against forgery.
    ///
    /// # Errors
    /// [`Error::NotSaveable`], [`Error::ResourceLent`], or [`Error::Save`] if a `Serialize` fails.
    #[doc(alias = "hash")]
    pub fn checksum(&self) -> Result<u64> {
        binary::checksum(&Outline::new(self)?).map_err(save_error)
    }

    /// Reads a save of either format to its end, into a new manager with the same ids, order and
    /// tag. No hook fires. [`Loader`] has the options.
    ///
    /// A new manager has no generic type registered. Register those, and use [`load_from`](Self::load_from).
    ///
    /// # Errors
    /// [`Error::Load`].
    #[doc(alias = "deserialize")]
    pub fn load(reader: impl Read) -> Result<Self> {
        Loader::new().load(reader)
    }

    /// The same from a file, whatever its extension.
    ///
    /// # Errors
    /// [`Error::Load`].
    pub fn load_file(path: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load_file(path)
    }

    /// Replaces the contents with those of a save. Registered types stay, as do the resources that
    /// no save holds: `transient` and `no_save` ones, and those without serde's traits. Events and
    /// system state start afresh. No hook fires.
    ///
    /// # Errors
    /// [`Error::Load`], [`Error::Frozen`], [`Error::ResourceLent`], or [`Error::WrongManager`] if
    /// the save has another tag.
    pub fn load_from(&mut self, reader: impl Read) -> Result<()> {
        Loader::new().load_from(self, reader)
    }

    /// Adds the entities and links of a save under new ids, and ignores its resources.
    ///
    /// Each [`Entity`] inside a value becomes its new id, or [`Entity::DEAD`] if the save does not
    /// have that entity. Where that would lose something, as among the keys of a map, such ids become
    /// distinct ids that are never alive. The `on_add` hooks fire once all are in place.
    ///
    /// # Errors
    /// [`Error::Load`] or [`Error::Frozen`].
    #[doc(alias = "instantiate", alias = "spawn_scene")]
    pub fn merge(&mut self, reader: impl Read) -> Result<IdMap> {
        Loader::new().merge(self, reader)
    }

    /// Adds the component with this name, read from any serde format. It replaces one that is there.
    ///
    /// # Errors
    /// Those of [`component_info`](Self::component_info), [`BoxedComponent::deserialize`] and
    /// [`add_boxed`](Self::add_boxed).
    pub fn add_component_by_name<'de>(
        &mut self,
        entity: Entity,
        name: &str,
        value: impl Deserializer<'de>,
    ) -> Result<()> {
        self.check_unfrozen()?;
        self.check_alive(entity)?;
        let mut component = BoxedComponent::deserialize(self.component_info(name)?, value);
        if let Err(Error::Load { error }) = &mut component {
            error.entity = Some(entity);
        }
        self.add_boxed(entity, component?).map(drop)
    }

    /// The types that would make a save fail if the manager held one, sorted by name. They have neither
    /// serde's traits nor the option `no_save` or `transient`. It looks at the types in the program's
    /// registry and at those registered with this manager.
    #[must_use]
    pub fn unsaveable_types(&self) -> Vec<&'static ComponentInfo> {
        self.types_where(|info| {
            info.is_saved() && Saving::of(info).is_some_and(|saving| saving.codec.is_none())
        })
    }
}

impl BoxedComponent {
    /// Reads a component of the type `info` from any serde format. It needs the `serde` feature.
    ///
    /// # Errors
    /// [`Error::NotSaveable`], or [`Error::Load`] if the value does not fit the type.
    pub fn deserialize<'de>(info: &'static ComponentInfo, value: impl Deserializer<'de>) -> Result<Self> {
        if info.kind() != Kind::Component {
            return Err(Error::NotSaveable { name: info.name() });
        }
        Ok(Self { info, value: deserialize_value(info, value)?.take_owned() })
    }
}
