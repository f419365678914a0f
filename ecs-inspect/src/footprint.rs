//! An estimate of the memory that a manager's values own, such as the contents of a `Vec`.
//!
//! No allocator is at hand to ask, so it adds up the sizes of what a value serialises. That is read from samples:
//! a few values of each column, and a few elements of each collection.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use ecs::EntityManager;
use ecs::reflect::AnyRef;
use serde::ser::{self, Serialize, Serializer};

use crate::{Info, show};

/// How many values of a column are read, and how many of the first elements of a collection.
const SAMPLES: usize = 16;
/// Samples of large values are slow to read, so those of a column end here.
const ENOUGH_BYTES: usize = 1 << 20;
/// An estimate that takes longer stands for as many ticks as make up for it.
const TIME_PER_TICK: Duration = Duration::from_micros(200);
/// The pointer, length and capacity of a collection, and what the allocator adds.
const PER_ALLOCATION: usize = 40;
/// For a value without serde. `Debug` prints the eight bytes of a zero as `0, `.
const PER_CHARACTER: usize = 3;

#[derive(Default)]
pub struct Footprint {
    bytes: usize,
    /// For how many more ticks `bytes` stands.
    ticks_left: u128,
    /// The types in use that may own memory which neither serde nor `Debug` shows.
    pub uncounted: Vec<&'static str>,
}

impl Footprint {
    /// Returns the estimate for this tick.
    pub fn update(&mut self, world: &EntityManager) -> usize {
        if self.ticks_left > 0 {
            self.ticks_left -= 1;
            return self.bytes;
        }
        let start = Instant::now();
        *self = Self::default();
        world.get_all_resources().for_each(|value| self.add(value.info(), 1, [value].into_iter()));
        for table in world.tables().filter(|table| !table.entities().is_empty()) {
            let entities = table.entities();
            for info in table.components() {
                let samples = entities.iter().step_by(entities.len().div_ceil(SAMPLES));
                let values = samples.filter_map(|&entity| world.get_component_by_info(entity, info));
                self.add(info, entities.len(), values.map(AnyRef::from));
            }
        }
        for info in world.relation_types().into_iter().filter(|info| info.needs_drop()) {
            let links = world.links_by_info(info);
            self.add(info, links.iter().count(), links.iter().map(|link| link.1).take(SAMPLES));
        }
        self.ticks_left = start.elapsed().as_micros() / TIME_PER_TICK.as_micros();
        self.bytes
    }

    fn add<'w>(&mut self, info: Info, count: usize, samples: impl Iterator<Item = AnyRef<'w>>) {
        if count == 0 || !info.needs_drop() || info.is_transient() {
            return;
        }
        let (mut sum, mut taken) = (0, 0);
        for value in samples {
            let (bytes, is_complete) = owned(value);
            (sum, taken) = (sum + bytes, taken + 1);
            if !is_complete && !self.uncounted.contains(&info.name()) {
                self.uncounted.push(info.name());
            }
            if sum > ENOUGH_BYTES {
                break;
            }
        }
        self.bytes += (sum / taken.max(1)).saturating_mul(count);
    }
}

/// What a value owns, and whether all of its fields could be seen.
fn owned(value: AnyRef<'_>) -> (usize, bool) {
    let size = |fields| catch_unwind(AssertUnwindSafe(|| value.serialize(Sizer { fields }))).ok()?.ok();
    match size(value.info().field_names().len()) {
        Some(bytes) => (bytes, true),
        None if value.info().has_debug() => (PER_CHARACTER * show::debug(value, usize::MAX).len(), true),
        None => (size(0).unwrap_or(0), false),
    }
}

type Size = Result<usize, fmt::Error>;

fn size_of_serialized(value: &(impl Serialize + ?Sized)) -> Size {
    value.serialize(Sizer { fields: 0 })
}

struct Sizer {
    /// It fails for a struct that writes fewer: a clone has the skipped ones too.
    fields: usize,
}

/// The size of a struct, a tuple or a collection, from those of its first parts.
struct Parts {
    /// What it takes beside its parts.
    own: usize,
    /// How many parts are read.
    limit: usize,
    count: usize,
    bytes: usize,
}

impl Parts {
    fn fields(own: usize) -> Result<Self, fmt::Error> {
        Ok(Self { own, limit: usize::MAX, count: 0, bytes: 0 })
    }

    fn collection() -> Result<Self, fmt::Error> {
        Ok(Self { own: PER_ALLOCATION, limit: SAMPLES, count: 0, bytes: 0 })
    }

    fn add(&mut self, part: &(impl Serialize + ?Sized)) -> Result<(), fmt::Error> {
        if self.count < self.limit {
            self.bytes += size_of_serialized(part)?;
        }
        self.count += 1;
        Ok(())
    }

    fn total(self) -> Size {
        Ok(self.own + self.bytes * self.count / self.count.clamp(1, self.limit))
    }
}

/// What an enum takes to say which variant it is, with its padding.
const TAG: usize = 8;

/// Methods of a serializer that return a size, or start on parts, whatever their further arguments.
macro_rules! methods {
    ($Output:ty; $($name:ident($($Argument:ty),*) => $result:expr,)*) => {$(
        fn $name(self, $(_: $Argument),*) -> Result<$Output, fmt::Error> {
            $result
        }
    )*};
}

impl Serializer for Sizer {
    type Ok = usize;
    type Error = fmt::Error;
    type SerializeSeq = Parts;
    type SerializeTuple = Parts;
    type SerializeTupleStruct = Parts;
    type SerializeTupleVariant = Parts;
    type SerializeMap = Parts;
    type SerializeStruct = Parts;
    type SerializeStructVariant = Parts;

    methods! { usize;
        serialize_bool(bool) => Ok(1),
        serialize_i8(i8) => Ok(1),
        serialize_u8(u8) => Ok(1),
        serialize_i16(i16) => Ok(2),
        serialize_u16(u16) => Ok(2),
        serialize_i32(i32) => Ok(4),
        serialize_u32(u32) => Ok(4),
        serialize_f32(f32) => Ok(4),
        serialize_char(char) => Ok(4),
        serialize_i64(i64) => Ok(8),
        serialize_u64(u64) => Ok(8),
        serialize_f64(f64) => Ok(8),
        serialize_i128(i128) => Ok(16),
        serialize_u128(u128) => Ok(16),
        serialize_none() => Ok(2 * TAG),
        serialize_unit() => Ok(0),
        serialize_unit_struct(&'static str) => Ok(0),
        serialize_unit_variant(&'static str, u32, &'static str) => Ok(1),
    }

    methods! { Parts;
        serialize_seq(Option<usize>) => Parts::collection(),
        serialize_map(Option<usize>) => Parts::collection(),
        serialize_tuple(usize) => Parts::fields(0),
        serialize_tuple_variant(&'static str, u32, &'static str, usize) => Parts::fields(TAG),
        serialize_struct_variant(&'static str, u32, &'static str, usize) => Parts::fields(TAG),
    }

    fn serialize_struct(self, _: &'static str, fields: usize) -> Result<Parts, fmt::Error> {
        if fields < self.fields { Err(fmt::Error) } else { Parts::fields(0) }
    }

    fn serialize_tuple_struct(self, name: &'static str, fields: usize) -> Result<Parts, fmt::Error> {
        self.serialize_struct(name, fields)
    }

    fn serialize_str(self, text: &str) -> Size {
        Ok(PER_ALLOCATION + text.len())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Size {
        Ok(PER_ALLOCATION + bytes.len())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Size {
        Ok(TAG + size_of_serialized(value)?)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Size {
        size_of_serialized(value)
    }

    fn serialize_newtype_variant<T>(self, _: &'static str, _: u32, _: &'static str, value: &T) -> Size
    where
        T: Serialize + ?Sized,
    {
        self.serialize_some(value)
    }

    /// An `Entity` is then a number.
    fn is_human_readable(&self) -> bool {
        false
    }
}

/// The traits for parts, which differ only in their names.
macro_rules! parts {
    ($($Trait:ident::$method:ident($($Key:ty)?),)*) => {$(
        impl ser::$Trait for Parts {
            type Ok = usize;
            type Error = fmt::Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $Key,)? part: &T) -> Result<(), fmt::Error> {
                self.add(part)
            }

            fn end(self) -> Size {
                self.total()
            }
        }
    )*};
}

parts! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(&'static str),
    SerializeStructVariant::serialize_field(&'static str),
}

impl ser::SerializeMap for Parts {
    type Ok = usize;
    type Error = fmt::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), fmt::Error> {
        self.add(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), fmt::Error> {
        self.add(value)
    }

    /// A map can be half empty.
    fn end(self) -> Size {
        Ok(2 * self.total()?)
    }
}
