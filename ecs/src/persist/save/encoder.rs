//! Writes one value as JSON or MessagePack, so that equal values give equal bytes.
//!
//! serde_json and rmp write the scalars. The containers are written here, because their own
//! serializers cannot sort a map, and quietly turn NaN and `Some(None)` into `null`.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::fmt;

use serde::{Serialize, Serializer};

use super::Loader;
use super::compound::{Compound, Container, SortedMap};
use super::json_number::{self, NUMBER, ROUNDS_TWICE};

const NIL: u8 = 0xc0;
/// The one byte that MessagePack never uses.
const UNUSED: u8 = 0xc1;

/// Why a value cannot be written.
#[derive(Debug)]
pub struct EncodeError(pub Box<str>);

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for EncodeError {}

impl serde::ser::Error for EncodeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(message.to_string().into())
    }
}

#[cold]
pub fn refuse<T>(message: &str) -> Result<T, EncodeError> {
    Err(EncodeError(message.into()))
}

/// What the bytes are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Json,
    Binary,
    /// Binary that is only hashed, so it may hold values that would not load, such as `Some(None)`.
    Checksum,
}

/// A serde `Serializer` that appends to `out`.
pub struct Encoder {
    pub out: Vec<u8>,
    pub purpose: Purpose,
    pub depth: usize,
    /// A hash of the structure of what was written, without its numbers and strings. A save reads back
    /// the first value of each shape, to check that it loads.
    pub shape: u64,
    /// Whether a map of unknown length was written, which is how serde writes a flattened struct.
    pub flattened: bool,
    /// Whether JSON is written in format 2.
    pub extended: bool,
    /// Whether the value has a part that format 2 writes more exactly, so that a failure may be format 1's.
    pub extension_helps: bool,
}

impl Encoder {
    pub fn new(purpose: Purpose) -> Self {
        Self {
            out: Vec::new(),
            purpose,
            depth: 0,
            shape: 0,
            flattened: false,
            extended: false,
            extension_helps: false,
        }
    }

    #[inline(always)]
    pub fn is_json(&self) -> bool {
        self.purpose == Purpose::Json
    }

    /// Mixes one element of the structure into `shape`. `what` is a letter for its kind.
    #[inline(always)]
    pub fn hash_shape(&mut self, what: u8, detail: usize) {
        let event = (detail as u64) << 8 | u64::from(what);
        self.shape = (self.shape.rotate_left(5) ^ event).wrapping_mul(0x517c_c1b7_2722_0a95);
    }

    #[inline(always)]
    pub fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    pub fn json(&mut self, scalar: &(impl Serialize + ?Sized)) {
        serde_json::to_writer(&mut self.out, scalar).expect("a scalar can be written to memory");
    }

    #[inline]
    pub fn unsigned(&mut self, value: u64) {
        match value {
            _ if self.is_json() => self.json(&value),
            0..128 => self.out.push(value as u8),
            _ => _ = rmp::encode::write_uint(&mut self.out, value),
        }
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> Result<(), EncodeError> {
        match text.len() {
            _ if self.is_json() => self.json(text),
            len @ 0..32 => {
                self.out.push(rmp::Marker::FixStr(len as u8).to_u8());
                self.put(text);
            }
            len => {
                _ = rmp::encode::write_str_len(&mut self.out, length(len)?);
                self.put(text);
            }
        }
        Ok(())
    }

    /// Enters one more level of nesting. Fails past the depth that a load accepts by default.
    #[inline]
    pub fn descend(&mut self) -> Result<(), EncodeError> {
        #[cold]
        fn too_deep() -> Result<(), EncodeError> {
            refuse(&format!("it nests more than {} levels deep, which a load refuses", Loader::MAX_DEPTH))
        }
        self.depth += 1;
        if self.depth > Loader::MAX_DEPTH { too_deep() } else { Ok(()) }
    }

    fn nested(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), EncodeError> {
        self.descend()?;
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    /// Opens the map whose one entry is a variant.
    fn variant(&mut self, index: u32, name: &'static str) -> Result<Compound<'_>, EncodeError> {
        self.hash_shape(b'v', index as usize);
        let mut map = Compound::open(self, Container::Map, 1)?;
        map.key(name)?;
        Ok(map)
    }

    /// Fails unless JSON is written in format 2. The writer then starts again in that format.
    pub fn require_extended(&mut self) -> Result<(), EncodeError> {
        self.extension_helps = true;
        if self.extended { Ok(()) } else { refuse("it needs format 2") }
    }

    /// Writes a 128-bit integer.
    fn wide(&mut self, value: impl Serialize, bytes: [u8; 16]) -> Result<(), EncodeError> {
        self.hash_shape(b'w', 0);
        if self.is_json() {
            self.json(&value);
            return Ok(());
        }
        self.serialize_bytes(&bytes)
    }
}

#[inline]
pub fn length(len: usize) -> Result<u32, EncodeError> {
    u32::try_from(len).or_else(|_| refuse("the binary format cannot hold a length of 2^32 or more"))
}

macro_rules! widen {
    ($($method:ident($narrow:ty) => $wide:ident;)*) => {$(
        #[inline]
        fn $method(self, value: $narrow) -> Result<(), EncodeError> {
            self.$wide(value.into())
        }
    )*};
}

macro_rules! floats {
    ($($method:ident($float:ty) => $marker:ident, $nan:literal;)*) => {$(
        #[inline]
        fn $method(self, value: $float) -> Result<(), EncodeError> {
            self.hash_shape(b'f', 0);
            // Out of line, so that the binary case is small enough to be inlined into a struct's `Serialize`.
            #[inline(never)]
            fn json(encoder: &mut Encoder, value: $float) -> Result<(), EncodeError> {
                if !value.is_finite() || f64::from(value.abs()) == f64::from(ROUNDS_TWICE) {
                    return json_number::write_awkward(value.into(), encoder);
                }
                encoder.json(&value);
                Ok(())
            }
            if self.is_json() {
                return json(self, value);
            }
            let bits = if value.is_nan() { $nan } else { value.to_bits() };
            let mut bytes = [rmp::Marker::$marker.to_u8(); 1 + size_of::<$float>()];
            bytes[1..].copy_from_slice(&bits.to_be_bytes());
            self.out.extend_from_slice(&bytes);
            Ok(())
        }
    )*};
}

impl<'a> Serializer for &'a mut Encoder {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = SortedMap<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.is_json()
    }

    widen! {
        serialize_i8(i8) => serialize_i64;
        serialize_i16(i16) => serialize_i64;
        serialize_i32(i32) => serialize_i64;
        serialize_u8(u8) => serialize_u64;
        serialize_u16(u16) => serialize_u64;
        serialize_u32(u32) => serialize_u64;
    }

    floats! {
        serialize_f32(f32) => F32, 0x7fc0_0000;
        serialize_f64(f64) => F64, 0x7ff8_0000_0000_0000;
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<(), EncodeError> {
        self.hash_shape(b'b', 0);
        if self.is_json() {
            self.json(&value);
        } else {
            _ = rmp::encode::write_bool(&mut self.out, value);
        }
        Ok(())
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result<(), EncodeError> {
        self.hash_shape(b'i', 0);
        if self.is_json() {
            self.json(&value);
        } else {
            _ = rmp::encode::write_sint(&mut self.out, value);
        }
        Ok(())
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Result<(), EncodeError> {
        self.hash_shape(b'u', 0);
        self.unsigned(value);
        Ok(())
    }

    fn serialize_i128(self, value: i128) -> Result<(), EncodeError> {
        self.wide(value, value.to_be_bytes())
    }

    fn serialize_u128(self, value: u128) -> Result<(), EncodeError> {
        self.wide(value, value.to_be_bytes())
    }

    fn serialize_char(self, value: char) -> Result<(), EncodeError> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<(), EncodeError> {
        self.hash_shape(b's', 0);
        self.text(value)
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), EncodeError> {
        self.hash_shape(b'y', 0);
        if self.is_json() {
            return self.collect_seq(value);
        }
        _ = rmp::encode::write_bin_len(&mut self.out, length(value.len())?);
        self.out.extend_from_slice(value);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Result<(), EncodeError> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), EncodeError> {
        let start = self.out.len();
        self.hash_shape(b'o', 0);
        self.nested(value)?;
        match (self.purpose, &self.out[start..]) {
            (Purpose::Checksum, [NIL, ..]) => self.out.push(UNUSED),
            (Purpose::Json, b"null") | (Purpose::Binary, [NIL]) => {
                return refuse(
                    "`Some` of a value that is saved as null, such as `Some(None)` or `Some(())`, would \
                     load as `None`; use an enum of your own",
                );
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), EncodeError> {
        self.hash_shape(b'n', 0);
        if self.is_json() {
            self.put("null");
        } else {
            self.out.push(NIL);
        }
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &str) -> Result<(), EncodeError> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, index: u32, name: &str) -> Result<(), EncodeError> {
        self.hash_shape(b'v', index as usize);
        self.text(name)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<(), EncodeError> {
        self.nested(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        name: &'static str,
        value: &T,
    ) -> Result<(), EncodeError> {
        let mut map = self.variant(index, name)?;
        map.value(value)?;
        map.close()
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Compound<'a>, EncodeError> {
        Compound::open(self, Container::List, len.unwrap_or(0))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Compound<'a>, EncodeError> {
        Compound::open(self, Container::List, len)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, len: usize) -> Result<Compound<'a>, EncodeError> {
        Compound::open(self, Container::List, len)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Compound<'a>, EncodeError> {
        self.variant(index, name)?.open_last(Container::List, len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<SortedMap<'a>, EncodeError> {
        self.flattened |= len.is_none();
        self.hash_shape(b'm', len.is_none().into());
        Compound::open(self, Container::Map, len.unwrap_or(0)).map(SortedMap::new)
    }

    #[inline]
    fn serialize_struct(self, name: &str, len: usize) -> Result<Compound<'a>, EncodeError> {
        if name == "$serde_json::private::RawValue" {
            return refuse("a `RawValue` would not load as it was; hold a `serde_json::Value`");
        }
        if name == NUMBER {
            return Ok(Compound::bare(self));
        }
        Compound::open(self, Container::Map, len)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        index: u32,
        name: &'static str,
        len: usize,
    ) -> Result<Compound<'a>, EncodeError> {
        self.variant(index, name)?.open_last(Container::Map, len)
    }
}
