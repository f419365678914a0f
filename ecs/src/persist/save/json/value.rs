//! Reads one value of a JSON save, in either format.
//!
//! serde_json reads the scalars. The containers are walked here, because what format 2 adds can be told
//! from an ordinary object only by looking ahead. No number goes through serde_json's `deserialize_any`,
//! whose result depends on its feature `arbitrary_precision`.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::ToString;
use core::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, Expected, VariantAccess, Visitor};

use super::access::{Elements, Entries};
use super::key::Key;
use super::parser::{JsonParser, OpenContainer};
use super::{ESCAPE, FLOAT_KEY, MAP_KEY, NOT_FINITE};
use crate::error::{Error, SaveError};
use crate::persist::save::error::{BoxedSaveError, ErrorContext, SaveResult, invalid};

/// Why a value cannot be read.
#[derive(Debug)]
pub struct JsonError(BoxedSaveError);

type Result<T, E = JsonError> = core::result::Result<T, E>;

impl fmt::Display for JsonError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.0.cause(), f)
    }
}

impl core::error::Error for JsonError {}

impl de::Error for JsonError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(SaveError::new(Error::InvalidData { message: message.to_string() }))
    }
}

impl From<BoxedSaveError> for JsonError {
    fn from(error: BoxedSaveError) -> Self {
        Self(error)
    }
}

/// A serde `Deserializer` for one value. It has no depth limit, since `Strict` has one that can be set.
pub struct JsonDeserializer<'t> {
    pub(super) parser: JsonParser<'t>,
    /// Whether the text has format 2.
    extended: bool,
    /// Whether a float was read for a visitor that did not say what it wants.
    guessed_float: bool,
    /// Whether such a visitor gets an integer for `3.0`.
    prefer_integers: bool,
}

impl<'t> JsonDeserializer<'t> {
    #[inline]
    pub(super) fn new(parser: JsonParser<'t>, extended: bool) -> Self {
        Self { parser, extended, guessed_float: false, prefer_integers: false }
    }

    /// For a text that holds only the value.
    pub fn of_text(text: &'t str, extended: bool) -> Self {
        Self::new(JsonParser::new(text), extended)
    }

    /// Calls `read` to deserialize the value, and moves `parser` past it.
    ///
    /// serde buffers a tagged enum or a flattened struct before it knows the types of the fields, and then
    /// refuses `3.0` for an integer. So after such a failure the value is read again, with `3` for `3.0`.
    #[inline]
    pub(super) fn read<T>(
        mut self,
        parser: &mut JsonParser<'t>,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> SaveResult<T> {
        loop {
            match read(&mut self) {
                Ok(value) => {
                    *parser = self.parser;
                    return Ok(value);
                }
                Err(_) if self.guessed_float && !self.prefer_integers => {
                    (self.parser, self.prefer_integers) = (*parser, true);
                }
                Err(error) => return Err(error.0).at_offset(self.parser.last_offset()),
            }
        }
    }

    /// Whether nothing of the text is left.
    pub fn is_finished(&mut self) -> bool {
        self.parser.peek().is_none()
    }

    /// The error for a value that is not what `wanted` describes.
    #[cold]
    fn mismatch<T>(&mut self, wanted: &dyn Expected) -> Result<T> {
        struct Reject<'a, T>(&'a dyn Expected, core::marker::PhantomData<T>);
        impl<T> Visitor<'_> for Reject<'_, T> {
            type Value = T;
            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
        // Asked for a number, serde_json names whatever it finds, whichever features it has.
        Ok(self.parser.value(|source| source.deserialize_f64(Reject(wanted, core::marker::PhantomData)))?)
    }

    /// In format 2, moves to the value of `key` if the next token opens an object that starts with it.
    #[inline]
    fn open_reserved(&mut self, key: &str) -> Option<OpenContainer> {
        if !self.extended || self.parser.peek() != Some(b'{') {
            return None;
        }
        let mut ahead = self.parser;
        let mut object = ahead.object().ok()?;
        let found = ahead.key(&mut object).ok()??.0 == key;
        found.then(|| {
            self.parser = ahead;
            object
        })
    }

    /// Moves past the closing bracket of a container that has no room for more.
    #[inline]
    pub(super) fn close(&mut self, open: &mut OpenContainer, what: &str) -> Result<()> {
        if self.parser.next(open)? { Ok(self.parser.expected(what)?) } else { Ok(()) }
    }

    /// Reads the next value if it is one of the floats that are not finite.
    #[inline]
    fn not_finite(&mut self) -> Result<Option<f64>> {
        let Some(mut object) = self.open_reserved(FLOAT_KEY) else { return Ok(None) };
        let name = self.parser.string("\"NaN\", \"inf\" or \"-inf\"")?;
        let Some((_, value)) = NOT_FINITE.into_iter().find(|named| named.0 == name) else {
            return Ok(invalid(format!("`{FLOAT_KEY}` is \"NaN\", \"inf\" or \"-inf\", not {name:?}"))?);
        };
        self.close(&mut object, "no key after `$float`").map(|()| Some(value))
    }

    /// Passes the next key to `seed`.
    #[inline]
    pub(super) fn key<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<S::Value> {
        let (mut key, offset) = self.parser.any_key()?;
        if self.extended && key.as_bytes().starts_with(&[ESCAPE; 2]) {
            key = Cow::Owned(key[1..].into());
        }
        Ok(seed.deserialize(Key(key)).map_err(|error| error.0).at_offset(offset)?)
    }
}

/// Passes a request for a scalar on to serde_json, apart from `3.0` for an integer and `$float`.
macro_rules! scalars {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
            Ok(self.parser.value(|source| source.$method(visitor))?)
        }
    )*};
    (integers: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
            match self.parser.whole_float() {
                Some(whole) => whole.visit(visitor),
                None => Ok(self.parser.value(|source| source.$method(visitor))?),
            }
        }
    )*};
    (floats: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
            match self.not_finite()? {
                Some(value) => visitor.visit_f64(value),
                None => Ok(self.parser.value(|source| source.$method(visitor))?),
            }
        }
    )*};
}

impl<'t> Deserializer<'t> for &mut JsonDeserializer<'t> {
    type Error = JsonError;

    scalars! {
        deserialize_bool deserialize_char deserialize_str deserialize_string deserialize_identifier
        deserialize_unit deserialize_ignored_any
    }
    scalars! {
        integers: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }
    scalars! { floats: deserialize_f32 deserialize_f64 }

    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.parser.peek() {
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b'{') => match self.not_finite()? {
                Some(value) => visitor.visit_f64(value),
                None => self.deserialize_map(visitor),
            },
            Some(b'"') => self.deserialize_str(visitor),
            Some(b't' | b'f') => self.deserialize_bool(visitor),
            Some(b'n') => self.deserialize_unit(visitor),
            _ => {
                let mut ahead = self.parser;
                if (self.prefer_integers || !self.guessed_float)
                    && let Some(whole) = ahead.whole_float().filter(|whole| whole.can_replace_float())
                {
                    self.guessed_float = true;
                    if self.prefer_integers {
                        self.parser = ahead;
                        return whole.visit(visitor);
                    }
                }
                self.deserialize_f64(visitor)
            }
        }
    }

    fn deserialize_bytes<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.parser.peek() {
            Some(b'"') => Ok(self.parser.value(|source| source.deserialize_bytes(visitor))?),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        if self.parser.peek() != Some(b'n') {
            return visitor.visit_some(self);
        }
        self.parser.skip()?;
        visitor.visit_none()
    }

    fn deserialize_unit_struct<V: Visitor<'t>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'t>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        if name == "$serde_json::private::RawValue" {
            return Ok(self.parser.value(|source| source.deserialize_newtype_struct(name, visitor))?);
        }
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        if self.parser.peek() != Some(b'[') {
            return self.mismatch(&visitor);
        }
        let mut list = Elements::new(self.parser.list()?, self);
        let value = visitor.visit_seq(&mut list)?;
        list.finish().map(|()| value)
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'t>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_tuple_struct<V: Visitor<'t>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_map<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        if self.parser.peek() != Some(b'{') {
            return self.mismatch(&visitor);
        }
        let mut wrapper = self.open_reserved(MAP_KEY);
        let open = if wrapper.is_some() { self.parser.list()? } else { self.parser.object()? };
        let mut map = Entries::new(Elements::new(open, self), wrapper.is_some());
        let value = visitor.visit_map(&mut map)?;
        map.elements.finish()?;
        if let Some(wrapper) = &mut wrapper {
            self.close(wrapper, "no key after `$map`")?;
        }
        Ok(value)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'t>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        if self.parser.peek() == Some(b'[') {
            self.deserialize_seq(visitor)
        } else {
            self.deserialize_map(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'t>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.parser.peek() {
            Some(b'"') => Key(self.parser.string("a variant")?).deserialize_enum(name, variants, visitor),
            Some(b'{') => {
                let mut object = self.parser.object()?;
                if !self.parser.next(&mut object)? {
                    return Err(de::Error::invalid_length(0, &"an object whose one key is a variant"));
                }
                let value = visitor.visit_enum(&mut *self)?;
                self.close(&mut object, "only one variant").map(|()| value)
            }
            _ => self.mismatch(&visitor),
        }
    }
}

impl<'t> EnumAccess<'t> for &mut JsonDeserializer<'t> {
    type Error = JsonError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((self.key(seed)?, self))
    }
}

impl<'t> VariantAccess<'t> for &mut JsonDeserializer<'t> {
    type Error = JsonError;

    fn unit_variant(self) -> Result<()> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'t>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'t>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}
