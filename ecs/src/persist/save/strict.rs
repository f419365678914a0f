//! A wrapper for any deserializer that rejects what serde accepts: an unknown field, a repeated map
//! key, and unlimited nesting. It also caps size hints, so that a false length cannot exhaust memory.
//!
//! An unknown field is detected by its effect: a derived `Deserialize` skips the field's value with
//! `deserialize_ignored_any`. A repeated key is detected by hashing a text form of each key.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Write};

use hashbrown::HashSet;
use serde::Deserializer;
use serde::de::{
    DeserializeSeed, EnumAccess, Error, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

use crate::types::registry::nearest;

/// The largest size hint that is passed on to a collection.
const MAX_HINT: usize = 4096;

type NameList = &'static [&'static str];

/// The state that the [`Strict`] wrappers of one load share. It is not used again after an error.
pub struct StrictState {
    max_depth: usize,
    depth: usize,
    /// The depth at which a value was last skipped with `deserialize_ignored_any`.
    ignored: Option<usize>,
    /// How many map keys are being read, one inside the other.
    in_keys: usize,
    /// The text form of those keys so far.
    key: String,
    /// The unknown fields that were skipped; `None` if an unknown field is an error.
    pub skipped: Option<Vec<String>>,
}

impl StrictState {
    pub fn new(max_depth: usize, skip_unknown: bool) -> Self {
        let skipped = skip_unknown.then(Vec::new);
        Self { max_depth, depth: 0, ignored: None, in_keys: 0, key: String::new(), skipped }
    }

    #[inline(always)]
    pub fn wrap<X>(&mut self, inner: X) -> Strict<'_, X> {
        Strict { inner, state: self }
    }

    /// Appends `part` to the text form of the map key that is being read, if there is one.
    #[inline(always)]
    fn record_key_part(&mut self, part: &impl fmt::Debug) {
        #[cold]
        fn record(key: &mut String, part: &dyn fmt::Debug) {
            _ = write!(key, "{part:?} ");
        }
        if self.in_keys > 0 {
            record(&mut self.key, part);
        }
    }

    #[inline(always)]
    fn nested<T, E: Error>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        if self.depth >= self.max_depth {
            return Err(E::custom(self.too_deep()));
        }
        self.depth += 1;
        self.record_key_part(&format_args!("("));
        let result = read(self);
        self.record_key_part(&format_args!(")"));
        self.depth -= 1;
        self.ignored = None;
        result
    }

    #[cold]
    fn too_deep(&self) -> String {
        format!("it nests more than {} levels deep; `Loader::max_depth` raises the limit", self.max_depth)
    }

    #[cold]
    fn unknown_field(&mut self, name: &str, fields: NameList) -> Result<(), String> {
        match &mut self.skipped {
            _ if fields.contains(&name) => {}
            Some(skipped) => skipped.push(name.into()),
            None => return Err(unknown_key("field", name, fields)),
        }
        Ok(())
    }
}

/// The error message for a name that is not one of `known`.
pub fn unknown_key(what: &str, name: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(near) => format!("unknown {what} `{name}`; did you mean `{near}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; there are none"),
        None => format!("unknown {what} `{name}`; expected one of `{}`", known.join("`, `")),
    }
}

/// Wraps a deserializer, and in turn each visitor, seed and access that takes part in reading a value.
pub struct Strict<'a, X> {
    inner: X,
    state: &'a mut StrictState,
}

macro_rules! forward_requests {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$method($($argument,)* self.state.wrap(visitor))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Strict<'_, D> {
    type Error = D::Error;

    forward_requests! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map() deserialize_identifier()
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(len: usize)
        deserialize_tuple_struct(name: &'static str, len: usize)
        deserialize_enum(name: &'static str, variants: NameList)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if !self.inner.is_human_readable() {
            return self.inner.deserialize_unit_struct(name, self.state.wrap(visitor));
        }
        // People write a marker as `{}`, and some formats have no null.
        self.deserialize_any(UnitVisitor)?;
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: NameList,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_struct(
            name,
            fields,
            StructVisitor { visitor: self.state.wrap(visitor), fields },
        )
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_ignored_any(self.state.wrap(IgnoredAny))?;
        self.state.ignored = Some(self.state.depth);
        visitor.visit_unit()
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.inner.is_human_readable()
    }
}

macro_rules! forward_scalars {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method<E: Error>(self, value: $type) -> Result<V::Value, E> {
            self.state.record_key_part(&value);
            self.inner.$method(value)
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Strict<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_scalars! {
        visit_bool(bool) visit_char(char) visit_f32(f32) visit_f64(f64)
        visit_i8(i8) visit_i16(i16) visit_i32(i32) visit_i64(i64) visit_i128(i128)
        visit_u8(u8) visit_u16(u16) visit_u32(u32) visit_u64(u64) visit_u128(u128)
        visit_str(&str) visit_borrowed_str(&'de str) visit_string(String)
        visit_bytes(&[u8]) visit_borrowed_bytes(&'de [u8]) visit_byte_buf(Vec<u8>)
    }

    #[inline]
    fn visit_none<E: Error>(self) -> Result<V::Value, E> {
        self.state.record_key_part(&());
        self.inner.visit_none()
    }

    #[inline]
    fn visit_unit<E: Error>(self) -> Result<V::Value, E> {
        self.state.record_key_part(&());
        self.inner.visit_unit()
    }

    // These two count as levels, or a type such as `struct List(Option<Box<List>>)` would recurse
    // for ever without reading a byte.
    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.state.nested(|state| self.inner.visit_some(state.wrap(deserializer)))
    }

    #[inline]
    fn visit_newtype_struct<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.state.nested(|state| self.inner.visit_newtype_struct(state.wrap(deserializer)))
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<V::Value, A::Error> {
        self.state.nested(|state| self.inner.visit_seq(state.wrap(list)))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.state.nested(|state| self.inner.visit_map(StrictMap { map, state, seen: HashSet::new() }))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, variant: A) -> Result<V::Value, A::Error> {
        self.state.nested(|state| self.inner.visit_enum(state.wrap(variant)))
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Strict<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(self.state.wrap(deserializer))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Strict<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_element_seed(self.state.wrap(seed))
    }

    fn size_hint(&self) -> Option<usize> {
        self.inner.size_hint().map(|hint| hint.min(MAX_HINT))
    }
}

impl<'a, 'de, A: EnumAccess<'de>> EnumAccess<'de> for Strict<'a, A> {
    type Error = A::Error;
    type Variant = Strict<'a, A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, variant) = self.inner.variant_seed(self.state.wrap(seed))?;
        Ok((name, self.state.wrap(variant)))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Strict<'_, A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(self.state.wrap(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, A::Error> {
        self.inner.tuple_variant(len, self.state.wrap(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: NameList, visitor: V) -> Result<V::Value, A::Error> {
        self.inner.struct_variant(fields, StructVisitor { visitor: self.state.wrap(visitor), fields })
    }
}

/// Reads the entries of a map, and fails on a repeated key.
struct StrictMap<'a, A> {
    map: A,
    state: &'a mut StrictState,
    seen: HashSet<u128>,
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
struct StructVisitor<'a, V> {
    visitor: Strict<'a, V>,
    fields: NameList,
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

/// Accepts the value of a unit struct: null, or an empty map or list.
pub struct UnitVisitor;

impl<'de> Visitor<'de> for UnitVisitor {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("null or {}, since the type has no fields")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        list.next_element::<IgnoredAny>()?.map_or(Ok(()), |_| Err(Error::invalid_length(1, &self)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        map.next_key::<String>()?.map_or(Ok(()), |name| Err(Error::custom(unknown_key("field", &name, &[]))))
    }
}
