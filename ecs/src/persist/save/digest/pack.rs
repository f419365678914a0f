//! A serde serializer that turns values into bytes to hash, as fast as copying them.
//!
//! A value gives *data*, its scalars in little-endian order, and a *shape*, a hash of its field names,
//! variants and lengths. For a plain struct the shape and the offsets are constants, so the loop over a
//! column compiles to loads and stores. To that end all state is passed by value.
//!
//! This is compiled for every saved type, so it is kept small. It declines what is rare or needs sorting,
//! and the encoder of saves takes over for that value.

use core::fmt;

use serde::ser::{self, Impossible};
use serde::{Serialize, Serializer};

use crate::erased::ValueSlice;

/// The room that is checked once for each value, which spares most values a check for each field.
pub const ROOM: usize = 256;
/// Deeper values are declined, so that the encoder's limit on nesting holds for them.
const MAX_DEPTH: u32 = 16;

/// Why a value was not packed.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// The buffer is too small.
    Full,
    /// It has a map, nests deeply, or its `Serialize` failed.
    Declined,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value was not packed")
    }
}

impl core::error::Error for Stop {}

impl ser::Error for Stop {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Declined
    }
}

/// How far a call of [`PackFn`] came.
pub struct Progress {
    pub values: usize,
    pub bytes: usize,
    /// What kept it from the next value, if there is one.
    pub stop: Option<Stop>,
}

/// Packs values: their data into the bytes, and the shape of each into the words.
pub type PackFn = fn(ValueSlice<'_>, &mut [u8], &mut [u64]) -> Progress;

/// A method, because rustc then puts it into one codegen unit with the type's `serialize`, to be inlined.
pub trait Pack: Serialize + Sized + 'static {
    fn pack(values: ValueSlice<'_>, data: &mut [u8], shapes: &mut [u64]) -> Progress;
}

impl<T: Serialize + 'static> Pack for T {
    fn pack(values: ValueSlice<'_>, data: &mut [u8], shapes: &mut [u64]) -> Progress {
        let Some(values) = values.downcast::<T>() else { unreachable!("they are this type's") };
        let mut done = Progress { values: 0, bytes: 0, stop: None };
        while done.values < values.len() && done.values < shapes.len() {
            let out = &mut data[done.bytes..];
            let packed = if out.len() < ROOM {
                Err(Stop::Full)
            } else {
                values[done.values].serialize(Packer { out, depth: 0 })
            };
            match packed {
                Ok(Packed { len, shape }) => {
                    shapes[done.values] = shape;
                    done.values += 1;
                    done.bytes += len;
                }
                Err(stop) => return Progress { stop: Some(stop), ..done },
            }
        }
        done
    }
}

/// What one value has given.
#[derive(Clone, Copy)]
struct Packed {
    len: usize,
    shape: u64,
}

#[inline]
const fn mix(shape: u64, part: u64) -> u64 {
    (shape.rotate_left(26) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The compiler works this out for a name that is a constant.
#[cfg_attr(not(debug_assertions), inline(always))]
fn shape_of(name: &str) -> u64 {
    let (bytes, mut shape, mut at) = (name.as_bytes(), 1, 0);
    while at < bytes.len() {
        shape = mix(shape, bytes[at] as u64);
        at += 1;
    }
    shape
}

struct Packer<'a> {
    out: &'a mut [u8],
    depth: u32,
}

impl<'a> Packer<'a> {
    /// `kind` is a letter for the type of the scalar.
    #[inline]
    fn put(self, kind: u8, bytes: &[u8]) -> Result<Packed, Stop> {
        let Some(room) = self.out.get_mut(..bytes.len()) else { return Err(Stop::Full) };
        room.copy_from_slice(bytes);
        Ok(Packed { len: bytes.len(), shape: mix(mix(1, kind.into()), bytes.len() as u64) })
    }

    #[inline]
    fn open(self, kind: u8, name: u64) -> Parts<'a> {
        let whole = Packed { len: 0, shape: mix(mix(1, kind.into()), name) };
        Parts { out: self.out, depth: self.depth + 1, whole, count: 0, last: 0 }
    }
}

/// A value that has others in it.
struct Parts<'a> {
    out: &'a mut [u8],
    depth: u32,
    whole: Packed,
    count: u64,
    /// The shape of the latest part. A run of equal ones is mixed in once, which makes long lists quick.
    last: u64,
}

impl Parts<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn part<T: Serialize + ?Sized>(&mut self, name: u64, value: &T) -> Result<(), Stop> {
        if self.depth > MAX_DEPTH {
            return Err(Stop::Declined);
        }
        let packed = value.serialize(Packer { out: &mut self.out[self.whole.len..], depth: self.depth });
        self.add(name, packed)
    }

    #[inline]
    fn add(&mut self, name: u64, packed: Result<Packed, Stop>) -> Result<(), Stop> {
        let Packed { len, shape } = packed?;
        let shape = mix(name, shape);
        if shape != self.last {
            (self.whole.shape, self.last) = (mix(mix(self.whole.shape, self.count), shape), shape);
        }
        self.whole.len += len;
        self.count += 1;
        Ok(())
    }

    #[inline]
    fn only<T: Serialize + ?Sized>(mut self, value: &T) -> Result<Packed, Stop> {
        match self.part(0, value) {
            Ok(()) => self.close(),
            Err(stop) => Err(stop),
        }
    }

    #[inline]
    fn close(self) -> Result<Packed, Stop> {
        Ok(Packed { shape: mix(self.whole.shape, self.count), ..self.whole })
    }
}

macro_rules! scalars {
    ($($method:ident($value:ident: $Type:ty) => $kind:literal, $number:expr;)*) => {$(
        #[inline]
        fn $method(self, $value: $Type) -> Result<Packed, Stop> {
            self.put($kind, &$number.to_le_bytes())
        }
    )*};
}

impl<'a> Serializer for Packer<'a> {
    type Ok = Packed;
    type Error = Stop;
    type SerializeSeq = Parts<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Impossible<Packed, Stop>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    scalars! {
        serialize_bool(value: bool) => b'b', u8::from(value);
        serialize_char(value: char) => b'c', u32::from(value);
        serialize_i8(value: i8) => b'i', value;
        serialize_i16(value: i16) => b'i', value;
        serialize_i32(value: i32) => b'i', value;
        serialize_i64(value: i64) => b'i', value;
        serialize_i128(value: i128) => b'i', value;
        serialize_u8(value: u8) => b'u', value;
        serialize_u16(value: u16) => b'u', value;
        serialize_u32(value: u32) => b'u', value;
        serialize_u64(value: u64) => b'u', value;
        serialize_u128(value: u128) => b'u', value;
        serialize_f32(value: f32) => b'f', if value.is_nan() { u32::MAX } else { value.to_bits() };
        serialize_f64(value: f64) => b'f', if value.is_nan() { u64::MAX } else { value.to_bits() };
    }

    #[inline]
    fn serialize_str(self, value: &str) -> Result<Packed, Stop> {
        self.put(b's', value.as_bytes())
    }

    #[inline]
    fn serialize_bytes(self, value: &[u8]) -> Result<Packed, Stop> {
        self.put(b'y', value)
    }

    #[inline]
    fn serialize_none(self) -> Result<Packed, Stop> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Packed, Stop> {
        self.open(b'o', 0).only(value)
    }

    #[inline]
    fn serialize_unit(self) -> Result<Packed, Stop> {
        self.put(b'n', &[])
    }

    #[inline]
    fn serialize_unit_struct(self, _: &str) -> Result<Packed, Stop> {
        self.serialize_unit()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<Packed, Stop> {
        self.open(b'v', shape_of(name)).close()
    }

    /// As in a save, the wrapper does not show.
    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<Packed, Stop> {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Declined);
        }
        value.serialize(Self { depth: self.depth + 1, ..self })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Result<Packed, Stop> {
        self.open(b'w', shape_of(name)).only(value)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Parts<'a>, Stop> {
        Ok(self.open(b'[', 0))
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, Stop> {
        Ok(self.open(b'[', 0))
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Parts<'a>, Stop> {
        Ok(self.open(b'[', 0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_tuple_variant(self, _: &str, _: u32, name: &str, _: usize) -> Result<Parts<'a>, Stop> {
        Ok(self.open(b'[', shape_of(name)))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Stop> {
        Err(Stop::Declined)
    }

    #[inline]
    fn serialize_struct(self, _: &str, _: usize) -> Result<Parts<'a>, Stop> {
        Ok(self.open(b'{', 0))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn serialize_struct_variant(self, _: &str, _: u32, name: &str, _: usize) -> Result<Parts<'a>, Stop> {
        Ok(self.open(b'{', shape_of(name)))
    }
}

macro_rules! containers {
    ($($Trait:ident::$method:ident($($name:ident)?);)*) => {$(
        impl ser::$Trait for Parts<'_> {
            type Ok = Packed;
            type Error = Stop;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn $method<T>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Stop>
            where
                T: Serialize + ?Sized,
            {
                self.part(0 $(| shape_of($name))?, value)
            }

            #[inline]
            fn end(self) -> Result<Packed, Stop> {
                self.close()
            }
        }
    )*};
}

containers! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}
