//! Reads the key of a JSON object, which may be a number or a boolean in quotes.

use alloc::borrow::Cow;

use serde::de::value::CowStrDeserializer;
use serde::de::{Deserializer, Error, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::value::{JsonDeserializer, JsonError};

/// A key, without its quotes and escapes.
pub struct Key<'t>(pub Cow<'t, str>);

/// A scalar that is read from inside the quotes, and then passed to the visitor.
macro_rules! quoted {
    ($($method:ident($type:ty) => $visit:ident;)*) => {$(
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, JsonError> {
            let mut source = JsonDeserializer::of_text(&self.0, false);
            match <$type as serde::Deserialize>::deserialize(&mut source) {
                Ok(value) if source.is_finished() && self.0.trim() == self.0 => visitor.$visit(value),
                _ => Err(Error::invalid_value(Unexpected::Str(&self.0), &visitor)),
            }
        }
    )*};
}

impl<'t> Deserializer<'t> for Key<'t> {
    type Error = JsonError;

    #[inline]
    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, JsonError> {
        match self.0 {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_str(&text),
        }
    }

    quoted! {
        deserialize_bool(bool) => visit_bool;
        deserialize_i8(i64) => visit_i64;
        deserialize_i16(i64) => visit_i64;
        deserialize_i32(i64) => visit_i64;
        deserialize_i64(i64) => visit_i64;
        deserialize_i128(i128) => visit_i128;
        deserialize_u8(u64) => visit_u64;
        deserialize_u16(u64) => visit_u64;
        deserialize_u32(u64) => visit_u64;
        deserialize_u64(u64) => visit_u64;
        deserialize_u128(u128) => visit_u128;
        deserialize_f32(f32) => visit_f32;
        deserialize_f64(f64) => visit_f64;
    }

    fn deserialize_bytes<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, JsonError> {
        visitor.visit_bytes(self.0.as_bytes())
    }

    fn deserialize_byte_buf<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, JsonError> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, JsonError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'t>>(self, _: &str, visitor: V) -> Result<V::Value, JsonError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'t>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, JsonError> {
        visitor.visit_enum(CowStrDeserializer::new(self.0))
    }

    forward_to_deserialize_any! {
        <V: Visitor<'t>>
        char str string unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
