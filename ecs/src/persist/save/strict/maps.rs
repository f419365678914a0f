//! The checks on keys: none twice in a map, and none unknown in a struct.

use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use core::fmt;

use hashbrown::HashSet;
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::{MAX_HINT, NameList, Strict, StrictState};

/// Reads the entries of a map, and fails on a repeated key.
pub struct StrictMap<'a, A> {
    map: A,
    state: &'a mut StrictState,
    seen: HashSet<u128>,
}

impl<'a, A> StrictMap<'a, A> {
    pub fn new(map: A, state: &'a mut StrictState) -> Self {
        Self { map, state, seen: HashSet::new() }
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for StrictMap<'_, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let start = self.state.key.len();
        self.state.in_keys += 1;
        let key = self.map.next_key_seed(self.state.wrap(seed));
        self.state.in_keys -= 1;
        let text = self.state.key[start..].trim_end();
        let repeated = matches!(key, Ok(Some(_)))
            && !text.is_empty()
            && !self.seen.insert(xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
        let key =
            if repeated { Err(Error::custom(format_args!("the key {text} is given twice"))) } else { key };
        if self.state.in_keys == 0 {
            self.state.key.clear();
        }
        key
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.map.next_value_seed(self.state.wrap(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.map.size_hint().map(|hint| hint.min(MAX_HINT))
    }
}

/// The visitor of a struct. It need not check for repeated fields, as a derived visitor does that.
pub struct StructVisitor<'a, V> {
    pub visitor: Strict<'a, V>,
    pub fields: NameList,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for StructVisitor<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(f)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<V::Value, A::Error> {
        self.visitor.visit_seq(list)
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        let Self { visitor: Strict { inner, state }, fields } = self;
        state.nested(|state| inner.visit_map(StrictFields { map, state, fields, name: Cow::Borrowed("") }))
    }
}

/// Reads the fields of a struct, and reports each one that the struct's visitor skips.
struct StrictFields<'a, 'de, A> {
    map: A,
    state: &'a mut StrictState,
    fields: NameList,
    name: Cow<'de, str>,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for StrictFields<'_, 'de, A> {
    type Error = A::Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        let key = self.map.next_key_seed(FieldName { seed, name: &mut self.name })?;
        self.state.record_key_part(&self.name);
        Ok(key)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        let value = self.map.next_value_seed(self.state.wrap(seed))?;
        if self.state.ignored.is_some() && self.state.ignored.take() == Some(self.state.depth) {
            self.state.unknown_field(&self.name, self.fields).map_err(Error::custom)?;
        }
        Ok(value)
    }
}

/// Passes a field's name to `seed`, and remembers it.
struct FieldName<'a, 'de, S> {
    seed: S,
    name: &'a mut Cow<'de, str>,
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for FieldName<'_, 'de, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<'de, S: DeserializeSeed<'de>> Visitor<'de> for FieldName<'_, 'de, S> {
    type Value = S::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    #[inline]
    fn visit_borrowed_str<E: Error>(self, name: &'de str) -> Result<S::Value, E> {
        *self.name = Cow::Borrowed(name);
        self.seed.deserialize(name.into_deserializer())
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<S::Value, E> {
        *self.name = Cow::Owned(name.into());
        self.seed.deserialize(name.into_deserializer())
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<S::Value, E> {
        self.visit_str(&String::from_utf8_lossy(name))
    }

    fn visit_u64<E: Error>(self, position: u64) -> Result<S::Value, E> {
        *self.name = Cow::Owned(position.to_string());
        self.seed.deserialize(position.into_deserializer())
    }
}
