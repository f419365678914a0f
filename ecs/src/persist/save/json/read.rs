//! Reads a JSON save, whose keys may come in any order.

use alloc::borrow::Cow;
use alloc::format;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::KINDS;
use super::cursor::{Cursor, repeated};
use crate::entity::Entity;
use crate::persist::save::fault::{Context, Outcome, invalid};
use crate::persist::save::stage::{Declared, LinkList, Stage, check_format};
use crate::types::Kind;

type Text<'t> = Cow<'t, str>;

/// What is known of a key that names a type.
#[derive(Default)]
struct Type<'t> {
    path: Option<Text<'t>>,
    version: Option<u32>,
    /// Once it has been used: its column, unless it is skipped.
    column: Option<Option<usize>>,
}

struct Reader<'a, 'w, 't> {
    cursor: Cursor<'t>,
    stage: &'a mut Stage<'w>,
    types: HashMap<(u8, Text<'t>), Type<'t>>,
    /// The keys of the previous entity with their columns, which the next most likely repeats.
    recent: Vec<(Text<'t>, Option<usize>)>,
    /// The columns of the current entity.
    columns: Vec<usize>,
}

pub fn read(text: &str, stage: &mut Stage<'_>) -> Outcome {
    if text.trim().is_empty() {
        return invalid("the save is empty");
    }
    let start = Cursor::new(text);
    let mut reader =
        Reader { cursor: start, stage, types: HashMap::new(), recent: Vec::new(), columns: Vec::new() };
    if let Some(types) = find_header(start)? {
        reader.cursor = types;
        reader.types()?;
        reader.cursor = start;
    }
    reader.save()
}

/// Checks `format` and finds `types`, which say how to read the rest. We write both first, so this
/// goes through the whole text only if it was edited.
fn find_header(mut cursor: Cursor<'_>) -> Outcome<Option<Cursor<'_>>> {
    let (mut object, mut has_format, mut types) = (cursor.object()?, false, None);
    while !(has_format && types.is_some()) {
        // A syntax error is left to the main pass, which knows the entity and the component.
        let Ok(Some((key, _))) = cursor.key(&mut object) else { break };
        if key == "format" {
            let offset = cursor.offset();
            check_format(cursor.parse()?).at(offset)?;
            has_format = true;
            continue;
        }
        if key == "types" {
            types = types.or(Some(cursor));
        }
        if cursor.skip().is_err() {
            break;
        }
    }
    Ok(types)
}

fn missing<T>(key: &str) -> Outcome<T> {
    invalid(format!("the key `{key}` is missing"))
}

impl<'t> Reader<'_, '_, 't> {
    fn types(&mut self) -> Outcome {
        let mut kinds = self.cursor.object()?;
        while let Some(word) = self.cursor.field(&mut kinds, &KINDS.map(|kind| kind.0))? {
            let kind = KINDS.into_iter().find(|kind| kind.0 == word).expect("it is one of them").1;
            self.each_key(|reader, key, _| {
                let (mut fields, mut declared) = (reader.cursor.object()?, Type::default());
                while let Some(field) = reader.cursor.field(&mut fields, &["path", "version"])? {
                    match field {
                        "path" => declared.path = Some(reader.cursor.string("a path in quotes")?),
                        _ => declared.version = Some(reader.cursor.parse()?),
                    }
                }
                reader.types.insert((kind as u8, key.clone()), declared);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Goes through an object whose keys name types.
    fn each_key(&mut self, mut read: impl FnMut(&mut Self, &Text<'t>, usize) -> Outcome) -> Outcome {
        let (mut object, mut seen) = (self.cursor.object()?, HashSet::new());
        while let Some((key, offset)) = self.cursor.key(&mut object)? {
            if !seen.insert(key.clone()) {
                return repeated(&key).at(offset);
            }
            read(self, &key, offset).at(offset).of(&key)?;
        }
        Ok(())
    }

    fn column(&mut self, kind: Kind, key: &Text<'t>) -> Outcome<Option<usize>> {
        let Type { path, version, column } = self.types.entry((kind as u8, key.clone())).or_default();
        if column.is_none() {
            *column =
                Some(self.stage.open(Declared { kind, key, path: path.as_deref(), version: *version })?);
        }
        Ok(column.flatten())
    }

    #[inline]
    fn value(&mut self, column: Option<usize>, key: &str) -> Outcome {
        let Some(column) = column else { return self.cursor.skip() };
        let Stage { watch, contents, .. } = &mut *self.stage;
        let (decoder, pile) = (contents.columns[column].decoder, &mut contents.piles[column]);
        self.cursor.value(|source| decoder.json(watch.over(source), pile))?;
        self.stage.note_skipped_fields(key);
        Ok(())
    }

    fn ids(&mut self) -> Outcome<Vec<Entity>> {
        let (mut list, mut ids) = (self.cursor.list()?, Vec::new());
        while self.cursor.next(&mut list)? {
            ids.push(self.cursor.id()?);
        }
        Ok(ids)
    }

    fn save(&mut self) -> Outcome {
        const KEYS: &[&str] =
            &["format", "types", "resources", "entities", "relations", "order", "allocator"];
        let (mut object, mut has_entities) = (self.cursor.object()?, false);
        while let Some(key) = self.cursor.field(&mut object, KEYS)? {
            match key {
                "resources" => self.each_key(|reader, key, _| {
                    let column = reader.column(Kind::Resource, key)?;
                    reader.stage.contents.resources.extend(column);
                    reader.value(column, key)
                })?,
                "entities" => {
                    has_entities = true;
                    let mut list = self.cursor.list()?;
                    while self.cursor.next(&mut list)? {
                        self.entity()?;
                    }
                }
                "relations" => self.each_key(|reader, key, _| reader.links(key))?,
                "order" => self.each_key(|reader, key, offset| {
                    let (column, ids) = (reader.column(Kind::Component, key)?, reader.ids()?);
                    reader.stage.add_order(column, ids, offset);
                    Ok(())
                })?,
                "allocator" => self.allocator()?,
                _ => self.cursor.skip()?,
            }
        }
        self.cursor.end()?;
        if has_entities { Ok(()) } else { missing("entities").at(0) }
    }

    fn allocator(&mut self) -> Outcome {
        let mut object = self.cursor.object()?;
        while let Some(key) = self.cursor.field(&mut object, &["tag", "slots", "free"])? {
            match key {
                "tag" => self.stage.contents.tag = Some(self.cursor.parse()?),
                "slots" => self.stage.contents.slots = self.cursor.parse()?,
                _ => self.stage.contents.free = self.ids()?,
            }
        }
        Ok(())
    }

    fn entity(&mut self) -> Outcome {
        let (offset, start) = (self.cursor.offset(), self.cursor);
        let id = self.entity_fields().at(offset).noting(|error| error.entity = find_id(start, "id"))?;
        self.stage.contents.ids.push(id);
        self.stage.contents.offsets.push(offset);
        Ok(())
    }

    fn entity_fields(&mut self) -> Outcome<Option<Entity>> {
        let (mut object, mut id, mut has_components) = (self.cursor.object()?, None, false);
        while let Some(key) = self.cursor.field(&mut object, &["id", "components"])? {
            if key == "id" {
                id = Some(self.cursor.id()?);
            } else {
                has_components = true;
                self.components()?;
            }
        }
        if has_components { Ok(id) } else { missing("components") }
    }

    fn components(&mut self) -> Outcome {
        let (mut object, mut position) = (self.cursor.object()?, 0);
        self.columns.clear();
        while self.cursor.next(&mut object)? {
            // A key is borrowed if it has no escapes.
            if !matches!(self.recent.get(position), Some((Cow::Borrowed(key), _)) if self.cursor.eat_key(key))
            {
                let (key, offset) = self.cursor.any_key()?;
                let column = self.column(Kind::Component, &key).at(offset)?;
                self.recent.truncate(position);
                self.recent.push((key, column));
            }
            let (key, column) = self.recent[position].clone();
            self.value(column, &key).of(&key)?;
            self.columns.extend(column);
            position += 1;
        }
        self.stage.add_run(1, &self.columns)
    }

    fn links(&mut self, key: &Text<'t>) -> Outcome {
        let Some(column) = self.column(Kind::Relation, key)? else { return self.cursor.skip() };
        let mut links = LinkList { column, ends: Vec::new(), offsets: Vec::new() };
        let mut list = self.cursor.list()?;
        while self.cursor.next(&mut list)? {
            let (offset, start) = (self.cursor.offset(), self.cursor);
            links.ends.push(self.link(column, key).at(offset).noting(|e| e.entity = find_id(start, "from"))?);
            links.offsets.push(offset);
        }
        self.stage.contents.links.push(links);
        Ok(())
    }

    fn link(&mut self, column: usize, name: &str) -> Outcome<[Entity; 2]> {
        let (mut object, mut from, mut to, mut has_value) = (self.cursor.object()?, None, None, false);
        while let Some(key) = self.cursor.field(&mut object, &["from", "to", "value"])? {
            match key {
                "from" => from = Some(self.cursor.id()?),
                "to" => to = Some(self.cursor.id()?),
                _ => has_value = self.value(Some(column), name).map(|()| true)?,
            }
        }
        if !has_value {
            let cursor = core::mem::replace(&mut self.cursor, Cursor::new("null"));
            self.value(Some(column), name).or_else(|_| missing("value"))?;
            self.cursor = cursor;
        }
        match (from, to) {
            (Some(from), Some(to)) => Ok([from, to]),
            (None, _) => missing("from"),
            (_, None) => missing("to"),
        }
    }
}

/// The id under `wanted` in the object that failed, where it may come after the failure.
fn find_id(mut cursor: Cursor<'_>, wanted: &str) -> Option<Entity> {
    let mut object = cursor.object().ok()?;
    while cursor.key(&mut object).ok()??.0 != wanted {
        cursor.skip().ok()?;
    }
    cursor.id().ok()
}
