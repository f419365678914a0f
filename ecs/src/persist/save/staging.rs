//! The staging area, where both readers put a save's contents before any manager is changed.
//!
//! The values of each type wait in one queue, in the order of the save. Everything else refers to a
//! type by its *column*: its position in [`StagedSave::columns`].

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Info;
use super::codec::{Decoder, Saving, Typed};
use super::error::{ErrorContext, SaveResult, invalid};
use super::strict::StrictState;
use crate::entity::Entity;
use crate::erased::ValueQueue;
use crate::error::{Error, Result};
use crate::manager::EntityManager;
use crate::types::Kind;
use crate::types::registry;

/// Fails unless `format` is from 1 to `newest`.
pub fn check_format(format: u64, newest: u32) -> SaveResult {
    match format.checked_sub(1) {
        Some(earlier) if earlier < newest.into() => Ok(()),
        Some(_) => {
            invalid(format!("the save has format {format}, newer than this program's format {newest}"))
        }
        None => invalid(format!("there is no format {format}; formats count from 1")),
    }
}

/// Which parts of a save to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadScope {
    /// Only the ids: the first pass of a merge.
    Ids,
    /// Everything but the resources: the second pass of a merge.
    Entities,
    All,
}

/// A type that the save names, and the decoder for the version that was saved.
pub struct StagedColumn {
    pub info: Info,
    pub decoder: &'static Decoder,
    pub typed: Typed,
}

/// Consecutive entities with the same components.
pub struct EntityRun {
    pub len: usize,
    pub columns: Vec<usize>,
}

/// The links of a relation, oldest first.
pub struct LinkList {
    pub column: usize,
    pub ends: Vec<[Entity; 2]>,
    /// The offset of each, in JSON.
    pub offsets: Vec<usize>,
}

/// The contents of a save, deserialized but not yet validated.
#[derive(Default)]
pub struct StagedSave {
    pub columns: Vec<StagedColumn>,
    /// The values of each column, in the order of the save.
    pub values: Vec<ValueQueue>,
    /// The id of each entity, in the order of the save. A file written by hand may leave ids out.
    pub ids: Vec<Option<Entity>>,
    /// The offset of each entity, in JSON.
    pub offsets: Vec<usize>,
    pub runs: Vec<EntityRun>,
    pub tag: Option<u8>,
    pub slots: u64,
    pub free: Vec<Entity>,
    /// A sparse component, its entities, and the offset of that list.
    pub orders: Vec<(Info, Vec<Entity>, usize)>,
    pub links: Vec<LinkList>,
    /// The column of each resource.
    pub resources: Vec<usize>,
    /// The names of the types and fields that were skipped.
    pub skipped: BTreeSet<String>,
}

/// What a save says about a type.
#[derive(Clone, Copy)]
pub struct DeclaredType<'a> {
    pub kind: Kind,
    pub key: &'a str,
    pub path: Option<&'a str>,
    /// `None` means the program's current version.
    pub version: Option<u32>,
}

/// A [`StagedSave`] that a reader is filling, with what it needs to resolve names and read values.
pub struct StagingArea<'w> {
    /// It may have types that the program's registry lacks, such as generic ones.
    world: &'w EntityManager,
    pub scope: ReadScope,
    pub strict: StrictState,
    pub contents: StagedSave,
}

fn registered_types(world: &EntityManager, kind: Kind) -> &[Info] {
    match kind {
        Kind::Component => world.state.storage.components(),
        Kind::Relation => world.state.links.types(),
        _ => world.state.resources.types(),
    }
}

/// Finds the type that has `key` as its name, alias or path. If several do, it prefers the one that has
/// `path` as its path or as an alias.
pub fn resolve(world: &EntityManager, kind: Kind, key: &str, path: Option<&str>) -> Result<Info> {
    let had_path =
        |info: &Info| path.is_some_and(|path| info.path() == path || info.aliases().contains(&path));
    let mut exact = registry::candidates(kind, key, registered_types(world, kind)).filter(had_path);
    match exact.next() {
        Some(info) if exact.all(|other| other == info) => Ok(info),
        _ => registry::resolve(kind, key, registered_types(world, kind)),
    }
}

fn unknown<T>(kind: Kind, key: &str, suggestion: Option<&str>) -> SaveResult<T> {
    let noun = if kind == Kind::Relation { "relation" } else { "resource" };
    let hint = suggestion.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    invalid(format!(
        "no {noun} is named `{key}`{hint} (A generic one needs `register_{noun}` first. The linker drops \
         types from a static library unless it is linked with `--whole-archive`.)"
    ))
}

/// Picks the decoder for the version that was `saved`. `holder` is what errors call the data.
pub fn decoder(
    holder: &str,
    saving: &'static Saving,
    current: &'static Decoder,
    saved: Option<u32>,
) -> SaveResult<&'static Decoder> {
    let own = saving.version;
    let Some(saved) = saved.filter(|&saved| saved != own) else { return Ok(current) };
    match saving.older.iter().find(|older| older.0 == saved) {
        Some(older) => Ok(&older.1),
        None if saved > own => {
            invalid(format!("the {holder} has version {saved}, newer than this program's {own}"))
        }
        None => invalid(format!(
            "the {holder} has version {saved} and this program {own}; add the option `from({saved} = OldType)`"
        )),
    }
}

impl<'w> StagingArea<'w> {
    pub fn new(world: &'w EntityManager, scope: ReadScope, strict: StrictState) -> Self {
        Self { world, scope, strict, contents: StagedSave::default() }
    }

    /// Adds a column for a type, and returns its position. Returns `None` if its values are to be skipped.
    pub fn open(
        &mut self,
        DeclaredType { kind, key, path, version }: DeclaredType<'_>,
    ) -> SaveResult<Option<usize>> {
        if self.scope == ReadScope::Ids || self.scope == ReadScope::Entities && kind == Kind::Resource {
            return Ok(None);
        }
        let info = match resolve(self.world, kind, key, path) {
            Ok(info) if info.is_saved() => info,
            Ok(_) | Err(Error::UnknownComponent { .. }) if self.strict.skipped.is_some() => {
                self.contents.skipped.insert(key.into());
                return Ok(None);
            }
            Ok(_) => {
                let message = "the type is `transient` or `no_save`; `Loader::skip_unknown` leaves it out";
                return invalid(message).for_type(key);
            }
            Err(Error::UnknownComponent { suggestion, .. }) if kind != Kind::Component => {
                return unknown(kind, key, suggestion).for_type(key);
            }
            Err(error @ Error::UnknownComponent { .. }) => {
                let places = [(Kind::Relation, "relation"), (Kind::Resource, "resource")];
                return match places.iter().find(|place| resolve(self.world, place.0, key, None).is_ok()) {
                    Some((_, noun)) => {
                        invalid(format!("it is a {noun}, so it goes under `{noun}s`")).for_type(key)
                    }
                    None => Err(error).for_type(key),
                };
            }
            Err(error) => return Err(error).for_type(key),
        };
        let Some(saving @ Saving { codec: Some(codec), .. }) = Saving::of(info) else {
            return Err(Error::NotSaveable { name: info.name() }).for_type(key);
        };
        let decoder = decoder("save", saving, &codec.decoder, version).for_type(key)?;
        self.contents.columns.push(StagedColumn { info, decoder, typed: saving.typed });
        self.contents.values.push(ValueQueue::new(&info.vtable));
        Ok(Some(self.contents.columns.len() - 1))
    }

    /// Lists the unknown fields that were skipped in the values just read.
    #[inline]
    pub fn note_skipped_fields(&mut self, key: &str) {
        if let Some(fields) = &mut self.strict.skipped {
            self.contents.skipped.extend(fields.drain(..).map(|field| format!("{key}.{field}")));
        }
    }

    /// Records that the latest `len` entities have these components.
    #[inline]
    pub fn add_run(&mut self, len: usize, columns: &[usize]) -> SaveResult {
        match self.contents.runs.last_mut() {
            Some(last) if last.columns.iter().eq(columns) => last.len += len,
            _ => {
                self.contents.check_distinct(columns.iter().copied())?;
                self.contents.runs.push(EntityRun { len, columns: columns.into() });
            }
        }
        Ok(())
    }

    /// Records the order of a sparse set. It is ignored if the component is no longer `sparse`.
    pub fn add_order(&mut self, column: Option<usize>, entities: Vec<Entity>, offset: usize) {
        let info = column.map(|column| self.contents.columns[column].info).filter(|info| info.is_sparse());
        self.contents.orders.extend(info.map(|info| (info, entities, offset)));
    }
}

impl StagedSave {
    /// Fails if two of the columns have the same type. All must be of one kind, such as resources.
    pub fn check_distinct(&self, columns: impl Iterator<Item = usize>) -> SaveResult {
        let mut infos: Vec<_> = columns.map(|column| self.columns[column].info).collect();
        infos.sort_unstable_by(|a, b| a.order(b));
        match infos.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => invalid("it is given twice").for_type(pair[0].name()),
            None => Ok(()),
        }
    }

    /// Adds the offset and the id of the entity at `position` to an error.
    pub fn at_entity<T>(&self, position: usize, result: SaveResult<T>) -> SaveResult<T> {
        result
            .at_offset(self.offsets.get(position).copied())
            .for_entity(self.ids.get(position).copied().flatten())
    }
}
