//! Hashes all that a value's `Serialize` reveals, so that a save can compare a value with its loaded copy.
//! `PartialEq` would not do: a type may lack it, NaN differs from itself, and `#[serde(skip)]` fields count.
//!
//! It sees more than a save holds: the Rust type of each part, the width of each number, and whether a
//! text is an `Entity`. That is what tells the variants of an untagged enum apart.
//!
//! The order of a map or a sequence does not count, since a `HashSet` and its copy differ in that. Nor does
//! the value of a float, which no choice of variant changes, and which a conversion may round.

use alloc::string::{String, ToString};
use core::any::type_name;
use core::fmt::Display;
use core::hash::{BuildHasher, Hash};
use core::mem;
use std::hash::{BuildHasherDefault, DefaultHasher};

use serde::{Serialize, Serializer, ser};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::encoder::EncodeError;
use super::json_number::NUMBER;
use super::strict::name_hash;
use crate::component::Name;
use crate::entity::Entity;

type Done = Result<(), EncodeError>;

/// The hashes of one value. They have a meaning only inside one process.
pub struct Fingerprint {
    /// The name of the value's type.
    pub type_name: &'static str,
    /// Of the types, fields, variants and lengths.
    pub structure: u64,
    /// Of those, and of the integers, texts and the outermost enum's variant too.
    pub content: u64,
    /// Whether a part was written as a type other than its own, as `#[serde(into)]` does.
    pub converts: bool,
    /// The sum of [`name_hash`] over its structs and enums.
    pub names: u64,
    /// The type of the part that is being hashed.
    current: &'static str,
}

impl Fingerprint {
    pub fn of<T: Serialize>(value: &T) -> Self {
        let content = hash(mem::discriminant(value));
        let mut this = Self {
            type_name: type_name::<T>(),
            structure: 0,
            content,
            converts: false,
            names: 0,
            current: "",
        };
        // A `Serialize` that fails for a text format is compared as far as it got.
        _ = this.part(value);
        this
    }

    fn mark(&mut self, what: &str) {
        self.structure = xxh3_64_with_seed(what.as_bytes(), self.structure);
        self.data(&self.structure.to_ne_bytes());
    }

    fn data(&mut self, bytes: &[u8]) {
        self.content = xxh3_64_with_seed(bytes, self.content);
    }

    fn part<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.current = type_name::<T>().trim_start_matches('&');
        self.mark(self.current);
        value.serialize(self)
    }

    /// A scalar of serde's type `kind`, which the Rust types `own` write without a conversion.
    fn scalar(&mut self, kind: &str, own: &[&str], bytes: &[u8]) -> Done {
        self.converts |= self.current != kind && !own.contains(&self.current);
        self.mark(kind);
        self.data(bytes);
        Ok(())
    }

    /// Starts a struct or an enum that serde calls `name`.
    fn named(&mut self, name: &str) -> Result<Parts<'_>, EncodeError> {
        self.converts |= !self.current.contains(name);
        self.names = self.names.wrapping_add(name_hash(name));
        self.mark(name);
        Ok(Parts(self))
    }

    /// Starts a variant. Its index counts too, since `rename` can give two variants one name.
    fn variant(&mut self, name: &str, index: u32, variant: &str) -> Result<Parts<'_>, EncodeError> {
        self.structure = xxh3_64_with_seed(&index.to_ne_bytes(), self.structure);
        self.mark(variant);
        self.named(name)
    }

    fn unordered(&mut self, kind: &str) -> Result<Unordered<'_>, EncodeError> {
        self.mark(kind);
        let sum = [mem::take(&mut self.structure), mem::take(&mut self.content)];
        Ok(Unordered { whole: self, sum })
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, value: $type) -> Done {
            self.scalar(stringify!($type), &["usize", "isize"], &value.to_ne_bytes())
        }
    )*};
}

impl<'a> Serializer for &'a mut Fingerprint {
    type Ok = ();
    type Error = EncodeError;
    type SerializeSeq = Unordered<'a>;
    type SerializeTuple = Parts<'a>;
    type SerializeTupleStruct = Parts<'a>;
    type SerializeTupleVariant = Parts<'a>;
    type SerializeMap = Unordered<'a>;
    type SerializeStruct = Parts<'a>;
    type SerializeStructVariant = Parts<'a>;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
    }

    fn serialize_bool(self, value: bool) -> Done {
        self.scalar("bool", &[], &[value.into()])
    }

    fn serialize_f32(self, _: f32) -> Done {
        self.scalar("f32", &[], &[])
    }

    fn serialize_f64(self, _: f64) -> Done {
        self.scalar("f64", &[], &[])
    }

    fn serialize_char(self, value: char) -> Done {
        self.scalar("char", &[], &u32::from(value).to_ne_bytes())
    }

    fn serialize_str(self, value: &str) -> Done {
        self.scalar("str", &[type_name::<String>(), type_name::<Name>()], value.as_bytes())
    }

    /// An `Entity` arrives here in the binary format too, since this serializer is human-readable.
    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Done {
        self.mark(type_name::<T>());
        self.scalar("display", &[type_name::<Entity>()], value.to_string().as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Done {
        self.scalar("bytes", &[], value)
    }

    fn serialize_none(self) -> Done {
        self.mark("None");
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.mark("Some");
        self.part(value)
    }

    fn serialize_unit(self) -> Done {
        self.scalar("()", &[], &[])
    }

    fn serialize_unit_struct(self, name: &str) -> Done {
        self.named(name).map(drop)
    }

    fn serialize_unit_variant(self, name: &str, index: u32, variant: &str) -> Done {
        self.variant(name, index, variant).map(drop)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Done {
        self.named(name)?.0.part(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        index: u32,
        variant: &str,
        value: &T,
    ) -> Done {
        self.variant(name, index, variant)?.0.part(value)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Unordered<'a>, EncodeError> {
        self.unordered("seq")
    }

    fn serialize_tuple(self, _: usize) -> Result<Parts<'a>, EncodeError> {
        self.mark("tuple");
        Ok(Parts(self))
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Result<Parts<'a>, EncodeError> {
        self.named(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &str,
        index: u32,
        variant: &str,
        _: usize,
    ) -> Result<Parts<'a>, EncodeError> {
        self.variant(name, index, variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Unordered<'a>, EncodeError> {
        self.unordered("map")
    }

    fn serialize_struct(self, name: &str, _: usize) -> Result<Parts<'a>, EncodeError> {
        self.named(name)
    }

    fn serialize_struct_variant(
        self,
        name: &str,
        index: u32,
        variant: &str,
        _: usize,
    ) -> Result<Parts<'a>, EncodeError> {
        self.variant(name, index, variant)
    }
}

/// The fields of a tuple, struct or variant.
pub struct Parts<'a>(&'a mut Fingerprint);

macro_rules! parts {
    ($($Trait:ident::$method:ident($($key:ident)?);)*) => {$(
        impl ser::$Trait for Parts<'_> {
            type Ok = ();
            type Error = EncodeError;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Done {
                $(
                    // `1.50` comes back as `1.5`. The encoder has checked that no digit is lost.
                    if $key == NUMBER {
                        return Ok(());
                    }
                    self.0.mark($key);
                )?
                self.0.part(value)
            }

            fn end(self) -> Done {
                self.0.mark("end");
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}

/// A sequence or a map. Each element is hashed from zero, and the hashes are added.
pub struct Unordered<'a> {
    whole: &'a mut Fingerprint,
    sum: [u64; 2],
}

impl Unordered<'_> {
    fn end_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.whole.part(value)?;
        self.sum[0] = self.sum[0].wrapping_add(mem::take(&mut self.whole.structure));
        self.sum[1] = self.sum[1].wrapping_add(mem::take(&mut self.whole.content));
        Ok(())
    }

    fn close(self) -> Done {
        [self.whole.structure, self.whole.content] = self.sum;
        self.whole.mark("end");
        Ok(())
    }
}

impl ser::SerializeSeq for Unordered<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.end_element(value)
    }

    fn end(self) -> Done {
        self.close()
    }
}

impl ser::SerializeMap for Unordered<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        self.whole.part(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.end_element(value)
    }

    fn end(self) -> Done {
        self.close()
    }
}
