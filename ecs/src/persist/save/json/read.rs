//! Reads a JSON save, whose keys may come in any order.

use alloc::borrow::Cow;
use alloc::format;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};
use serde::de::DeserializeOwned;

use super::parser::{JsonParser, repeated};
use super::value::JsonDeserializer;
use super::{FORMAT, KINDS};
use crate::entity::Entity;
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::staging::{DeclaredType, LinkList, StagingArea, check_format};
use crate::types::Kind;

type JsonStr<'t> = Cow<'t, str>;

/// What is known of a key that names a type.
#[derive(Default)]
struct TypeEntry<'t> {
    path: Option<JsonStr<'t>>,
    version: Option<u32>,
    /// `None` before the first use of the type, and `Some(None)` if it is skipped.
    column: Option<Option<usize>>,
}

struct JsonReader<'a, 'w, 't> {
    parser: JsonParser<'t>,
    /// Whether the save has format 2.
    extended: bool,
    staging: &'a mut StagingArea<'w>,
    types: HashMap<(u8, JsonStr<'t>), TypeEntry<'t>>,
    /// The keys of the previous entity with their columns, which the next entity most likely repeats.
    recent: Vec<(JsonStr<'t>, Option<usize>)>,
    /// The columns of the current entity.
    columns: Vec<usize>,
}

pub fn read(text: &str, staging: &mut StagingArea<'_>) -> SaveResult {
    if text.trim().is_empty() {
        return invalid("the save is empty");
    }
    let start = JsonParser::new(text);
    let (extended, types) = find_header(start)?;
    let mut reader = JsonReader {
        parser: start,
        extended,
        staging,
        types: HashMap::new(),
        recent: Vec::new(),
        columns: Vec::new(),
    };
    if let Some(types) = types {
        reader.parser = types;
        reader.types()?;
        reader.parser = start;
    }
    reader.save()
}

/// Checks `format` and finds `types`, which say how to read the rest. We write both first, so this
/// goes through the whole text only if it was edited. Returns whether the format is 2, and the place of `types`.
fn find_header(mut parser: JsonParser<'_>) -> SaveResult<(bool, Option<JsonParser<'_>>)> {
    let (mut object, mut format, mut types) = (parser.object()?, None, None);
    while !(format.is_some() && types.is_some()) {
        // A syntax error is left to the main pass, which knows the entity and the component.
        let Ok(Some((key, _))) = parser.key(&mut object) else { break };
        if key == "format" {
            let offset = parser.offset();
            check_format(*format.insert(integer(&mut parser)?), FORMAT).at_offset(offset)?;
            continue;
        }
        if key == "types" {
            types = types.or(Some(parser));
        }
        if parser.skip().is_err() {
            break;
        }
    }
    Ok((format >= Some(2), types))
}

/// Reads an integer, which a script may have written as `1.0`.
fn integer<T: DeserializeOwned>(parser: &mut JsonParser<'_>) -> SaveResult<T> {
    JsonDeserializer::new(*parser, false).read(parser, |source| T::deserialize(source))
}

fn missing<T>(key: &str) -> SaveResult<T> {
    invalid(format!("the key `{key}` is missing"))
}

impl<'t> JsonReader<'_, '_, 't> {
    fn types(&mut self) -> SaveResult {
        let mut kinds = self.parser.object()?;
        while let Some(word) = self.parser.field(&mut kinds, &KINDS.map(|kind| kind.0))? {
            let kind = KINDS.into_iter().find(|kind| kind.0 == word).expect("it is one of them").1;
            self.each_key(|reader, key, _| {
                let (mut fields, mut declared) = (reader.parser.object()?, TypeEntry::default());
                while let Some(field) = reader.parser.field(&mut fields, &["path", "version"])? {
                    match field {
                        "path" => declared.path = Some(reader.parser.string("a path in quotes")?),
                        _ => declared.version = Some(integer(&mut reader.parser)?),
                    }
                }
                reader.types.insert((kind as u8, key.clone()), declared);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Reads an object whose keys name types, and calls `read` for the value of each.
    fn each_key(&mut self, mut read: impl FnMut(&mut Self, &JsonStr<'t>, usize) -> SaveResult) -> SaveResult {
        let (mut object, mut seen) = (self.parser.object()?, HashSet::new());
        while let Some((key, offset)) = self.parser.key(&mut object)? {
            if !seen.insert(key.clone()) {
                return repeated(&key).at_offset(offset);
            }
            read(self, &key, offset).at_offset(offset).for_type(&key)?;
        }
        Ok(())
    }

    fn column(&mut self, kind: Kind, key: &JsonStr<'t>) -> SaveResult<Option<usize>> {
        let TypeEntry { path, version, column } = self.types.entry((kind as u8, key.clone())).or_default();
        if column.is_none() {
            *column = Some(self.staging.open(DeclaredType {
                kind,
                key,
                path: path.as_deref(),
                version: *version,
            })?);
        }
        Ok(column.flatten())
    }

    #[inline]
    fn value(&mut self, column: Option<usize>, key: &str) -> SaveResult {
        let Some(column) = column else { return self.parser.skip() };
        let StagingArea { strict, contents, .. } = &mut *self.staging;
        let (decoder, queue) = (contents.columns[column].decoder, &mut contents.values[column]);
        JsonDeserializer::new(self.parser, self.extended)
            .read(&mut self.parser, |source| decoder.json(strict.wrap(source), queue))?;
        self.staging.note_skipped_fields(key);
        Ok(())
    }

    fn ids(&mut self) -> SaveResult<Vec<Entity>> {
        let (mut list, mut ids) = (self.parser.list()?, Vec::new());
        while self.parser.next(&mut list)? {
            ids.push(self.parser.id()?);
        }
        Ok(ids)
    }

    fn save(&mut self) -> SaveResult {
        const KEYS: &[&str] =
            &["format", "types", "resources", "entities", "relations", "order", "allocator"];
        let (mut object, mut has_entities) = (self.parser.object()?, false);
        while let Some(key) = self.parser.field(&mut object, KEYS)? {
            match key {
                "resources" => self.each_key(|reader, key, _| {
                    let column = reader.column(Kind::Resource, key)?;
                    reader.staging.contents.resources.extend(column);
                    reader.value(column, key)
                })?,
                "entities" => {
                    has_entities = true;
                    let mut list = self.parser.list()?;
                    while self.parser.next(&mut list)? {
                        self.entity()?;
                    }
                }
                "relations" => self.each_key(|reader, key, _| reader.links(key))?,
                "order" => self.each_key(|reader, key, offset| {
                    let (column, ids) = (reader.column(Kind::Component, key)?, reader.ids()?);
                    reader.staging.add_order(column, ids, offset);
                    Ok(())
                })?,
                "allocator" => self.allocator()?,
                _ => self.parser.skip()?,
            }
        }
        self.parser.end()?;
        if has_entities { Ok(()) } else { missing("entities").at_offset(0) }
    }

    fn allocator(&mut self) -> SaveResult {
        let mut object = self.parser.object()?;
        while let Some(key) = self.parser.field(&mut object, &["tag", "slots", "free"])? {
            match key {
                "tag" => self.staging.contents.tag = Some(integer(&mut self.parser)?),
                "slots" => self.staging.contents.slots = integer(&mut self.parser)?,
                _ => self.staging.contents.free = self.ids()?,
            }
        }
        Ok(())
    }

    fn entity(&mut self) -> SaveResult {
        let (offset, start) = (self.parser.offset(), self.parser);
        let id = self
            .entity_fields()
            .at_offset(offset)
            .with_detail(|error| error.entity = find_id(start, "id"))?;
        self.staging.contents.ids.push(id);
        self.staging.contents.offsets.push(offset);
        Ok(())
    }

    fn entity_fields(&mut self) -> SaveResult<Option<Entity>> {
        let (mut object, mut id, mut has_components) = (self.parser.object()?, None, false);
        while let Some(key) = self.parser.field(&mut object, &["id", "components"])? {
            if key == "id" {
                id = Some(self.parser.id()?);
            } else {
                has_components = true;
                self.components()?;
            }
        }
        if has_components { Ok(id) } else { missing("components") }
    }

    fn components(&mut self) -> SaveResult {
        let (mut object, mut position) = (self.parser.object()?, 0);
        self.columns.clear();
        while self.parser.next(&mut object)? {
            // Try the previous entity's key first. A borrowed key has no escapes, as `eat_key` requires.
            if !matches!(self.recent.get(position), Some((Cow::Borrowed(key), _)) if self.parser.eat_key(key))
            {
                let (key, offset) = self.parser.any_key()?;
                let column = self.column(Kind::Component, &key).at_offset(offset)?;
                self.recent.truncate(position);
                self.recent.push((key, column));
            }
            let (key, column) = self.recent[position].clone();
            self.value(column, &key).for_type(&key)?;
            self.columns.extend(column);
            position += 1;
        }
        self.staging.add_run(1, &self.columns)
    }

    fn links(&mut self, key: &JsonStr<'t>) -> SaveResult {
        let Some(column) = self.column(Kind::Relation, key)? else { return self.parser.skip() };
        let mut links = LinkList { column, ends: Vec::new(), offsets: Vec::new() };
        let mut list = self.parser.list()?;
        while self.parser.next(&mut list)? {
            let (offset, start) = (self.parser.offset(), self.parser);
            links.ends.push(
                self.link(column, key)
                    .at_offset(offset)
                    .with_detail(|e| e.entity = find_id(start, "from"))?,
            );
            links.offsets.push(offset);
        }
        self.staging.contents.links.push(links);
        Ok(())
    }

    fn link(&mut self, column: usize, name: &str) -> SaveResult<[Entity; 2]> {
        let (mut object, mut from, mut to, mut has_value) = (self.parser.object()?, None, None, false);
        while let Some(key) = self.parser.field(&mut object, &["from", "to", "value"])? {
            match key {
                "from" => from = Some(self.parser.id()?),
                "to" => to = Some(self.parser.id()?),
                _ => has_value = self.value(Some(column), name).map(|()| true)?,
            }
        }
        if !has_value {
            let parser = core::mem::replace(&mut self.parser, JsonParser::new("null"));
            self.value(Some(column), name).or_else(|_| missing("value"))?;
            self.parser = parser;
        }
        match (from, to) {
            (Some(from), Some(to)) => Ok([from, to]),
            (None, _) => missing("from"),
            (_, None) => missing("to"),
        }
    }
}

/// Finds the id under the key `wanted`, for an error message. The object is read again from its start,
/// because the id may come after the point of failure.
fn find_id(mut parser: JsonParser<'_>, wanted: &str) -> Option<Entity> {
    let mut object = parser.object().ok()?;
    while parser.key(&mut object).ok()??.0 != wanted {
        parser.skip().ok()?;
    }
    parser.id().ok()
}
