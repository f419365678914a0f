//! Between JSON and the cells of a table.

use std::fmt;

use rusqlite::types::{Value as Cell, ValueRef};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// The fields of a JSON object, in their order.
pub struct Fields<'j>(pub Vec<(String, &'j RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;

        impl<'de> Visitor<'de> for InOrder {
            type Value = Fields<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Fields)
            }
        }
        deserializer.deserialize_map(InOrder)
    }
}

/// A scalar is itself, and anything else stays JSON. An integer that SQLite cannot hold stays text, with all its digits.
pub fn from_json(json: &str) -> Cell {
    let as_text = || Cell::Text(json.into());
    match json.as_bytes() {
        b"null" => Cell::Null,
        b"true" => Cell::Integer(1),
        b"false" => Cell::Integer(0),
        [b'"', ..] => serde_json::from_str(json).map_or_else(|_| as_text(), Cell::Text),
        [b'[' | b'{', ..] => as_text(),
        _ if json.contains(['.', 'e', 'E']) => json.parse().map_or_else(|_| as_text(), Cell::Real),
        _ => json.parse().map_or_else(|_| as_text(), Cell::Integer),
    }
}

/// The JSON that [`from_json`] would make into a cell equal to `cell`, if it is of the same kind as `like`.
pub fn to_json(cell: ValueRef<'_>, like: &Value) -> Option<Value> {
    match (cell, like) {
        (ValueRef::Integer(integer @ (0 | 1)), Value::Bool(_)) => Some((integer == 1).into()),
        (ValueRef::Integer(integer), _) => Some(integer.into()),
        (ValueRef::Real(real), _) if real as i64 as f64 == real => {
            to_json(ValueRef::Integer(real as i64), like)
        }
        (ValueRef::Text(text), Value::Array(_) | Value::Object(_)) => serde_json::from_slice(text).ok(),
        (ValueRef::Text(text), _) => Some(str::from_utf8(text).ok()?.into()),
        (ValueRef::Null | ValueRef::Real(_) | ValueRef::Blob(_), _) => None,
    }
}
