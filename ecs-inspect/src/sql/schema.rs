//! Which tables there are, and which columns each has.

use std::collections::HashSet;

use ecs::EntityManager;
use rusqlite::types::Value as Cell;
use serde_json::value::RawValue;

use super::cell::{Fields, from_json};
use super::source::Source;
use crate::show;

/// The longest value from which the columns of its type are read.
const LONGEST_SAMPLE: usize = 64 << 10;

/// Every table by each of its names: a type has its path, and its own name unless an earlier table has that.
/// SQL ignores case, so a clash of names does too.
pub fn tables(world: &EntityManager) -> Vec<(&'static str, Source)> {
    let components = world.component_types().into_iter().map(|info| (info, Source::Component(info)));
    let types =
        components.chain(world.relation_types().into_iter().map(|info| (info, Source::Relation(info))));
    let owns_its_name = |info: crate::Info, source| match source {
        Source::Relation(_) => world.relation_info(info.name()).is_ok_and(|found| found == info),
        _ => world.component_info(info.name()).is_ok_and(|found| found == info),
    };
    let names = types
        .clone()
        .filter(|&(info, source)| owns_its_name(info, source))
        .map(|(info, source)| (info.name(), source));
    let all = [("entities", Source::Entities)]
        .into_iter()
        .chain(names)
        .chain(types.map(|(info, source)| (info.path(), source)));
    let mut taken = HashSet::new();
    all.filter(|(name, _)| !name.contains('\0') && taken.insert(name.to_ascii_lowercase())).collect()
}

/// How the JSON of a type's values divides into columns.
pub enum Shape {
    /// By these keys.
    Object(Vec<String>),
    /// By position, into so many.
    Array(usize),
    /// It is the value of the type's one field.
    OneField,
    /// It has no columns but `value`.
    Whole,
}

pub struct Layout {
    /// The key columns, then one for each field, and last `value`.
    pub columns: Vec<String>,
    pub shape: Shape,
    /// Whether `*` leaves `value` out, since other columns say the same.
    hides_value: bool,
    /// Whether the JSON of a value has each field of the type.
    pub has_every_field: bool,
    /// One value as JSON, if there is any.
    pub sample: Option<String>,
}

impl Layout {
    pub fn new(world: &EntityManager, source: Source) -> Self {
        let mut columns = Vec::from_iter(source.keys().iter().map(|&key| key.to_owned()));
        let Some(info) = source.info() else {
            return Self {
                columns,
                shape: Shape::Whole,
                hides_value: false,
                has_every_field: false,
                sample: None,
            };
        };
        // serde's attributes can rename, skip and flatten fields, so a value knows the columns best.
        let sample = source.first_value(world).and_then(|value| show::json(value, LONGEST_SAMPLE).ok());
        let (fields, json) = (info.field_names(), sample.as_deref());
        let own = Vec::from_iter(fields.iter().map(|&field| field.to_owned()));
        let keys = json.and_then(|json| serde_json::from_str::<Fields<'_>>(json).ok());
        let keys = keys.map(|fields| Vec::from_iter(fields.0.into_iter().map(|field| field.0)));
        let has_every_field = match (fields, &keys) {
            ([] | ["0"], _) => true,
            (_, Some(keys)) => keys.len() == fields.len(),
            (_, None) => {
                let items = json.and_then(|json| serde_json::from_str::<Vec<&RawValue>>(json).ok());
                fields.len() == 1 || items.is_some_and(|items| items.len() == fields.len())
            }
        };
        let shape = match (fields, keys) {
            _ if !info.has_serde() => Shape::Whole,
            ([], _) => Shape::Whole,
            (["0"], _) => Shape::OneField,
            (["0", ..], _) if json.is_none_or(|json| json.starts_with('[')) => Shape::Array(fields.len()),
            (_, Some(keys)) if keys.iter().all(|key| own.contains(key)) => Shape::Object(own.clone()),
            (_, Some(keys)) => Shape::Object(keys),
            (_, None) if json.is_none() => Shape::Object(own.clone()),
            ([_], None) => Shape::OneField,
            (_, None) => Shape::Whole,
        };
        let named = match &shape {
            Shape::Object(keys) => keys.clone(),
            Shape::Array(_) | Shape::OneField => own,
            Shape::Whole => Vec::new(),
        };
        let hides_value = !named.is_empty() || info.size() == 0;
        for name in named.into_iter().chain(["value".into()]) {
            let mut name = name.replace('\0', "");
            while columns.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
                name.push('_');
            }
            columns.push(name);
        }
        Self { columns, shape, hides_value, has_every_field, sample }
    }

    pub fn visible_columns(&self) -> &[String] {
        &self.columns[..self.columns.len() - usize::from(self.hides_value)]
    }

    pub fn declaration(&self) -> String {
        // `HIDDEN` alone would count as a numeric type, for which `'007'` equals `'7'`.
        let hidden = |position| if position < self.visible_columns().len() { "" } else { " BLOB HIDDEN" };
        let columns = self.columns.iter().enumerate().map(|(position, name)| {
            format!("\"{}\"{}", rusqlite::vtab::escape_double_quote(name), hidden(position))
        });
        format!("CREATE TABLE x({})", Vec::from_iter(columns).join(", "))
    }

    /// The cells of the fields, and last that of `value`.
    pub fn cells(&self, json: &str) -> Vec<Cell> {
        let cell = |part: Option<&RawValue>| part.map_or(Cell::Null, |part| from_json(part.get()));
        let mut cells = match &self.shape {
            Shape::Object(keys) => {
                let fields = serde_json::from_str(json).unwrap_or(Fields(Vec::new())).0;
                keys.iter()
                    .map(|key| cell(fields.iter().find(|field| field.0 == *key).map(|field| field.1)))
                    .collect()
            }
            Shape::Array(len) => {
                let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
                (0..*len).map(|position| cell(items.get(position).copied())).collect()
            }
            Shape::OneField => vec![from_json(json)],
            Shape::Whole => Vec::new(),
        };
        cells.push(from_json(json));
        cells
    }
}

/// A table as the page lists it.
#[derive(serde::Serialize)]
pub struct Outline {
    name: &'static str,
    columns: Vec<String>,
    /// One value as JSON, from which the page learns the shape of the type.
    sample: Option<String>,
}

/// Each table once, by its shortest name.
pub fn outline(world: &EntityManager) -> Vec<Outline> {
    let mut listed = HashSet::new();
    let first_names = tables(world)
        .into_iter()
        .filter(|(_, source)| listed.insert(source.info().map(|info| info.type_id())));
    first_names
        .map(|(name, source)| {
            let layout = Layout::new(world, source);
            Outline { name, columns: layout.visible_columns().into(), sample: layout.sample }
        })
        .collect()
}
