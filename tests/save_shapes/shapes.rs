//! Seeded values of many serde shapes. The same seed with other ids gives the same value with those ids.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::net::Ipv4Addr;

use ecs::Entity;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub struct Random<'a> {
    state: u64,
    entities: &'a [Entity],
}

impl<'a> Random<'a> {
    pub fn new(seed: u64, entities: &'a [Entity]) -> Self {
        Self { state: seed, entities }
    }

    fn bits(&mut self) -> u64 {
        self.state = xxhash_rust::xxh3::xxh3_64(&self.state.to_le_bytes());
        self.state
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn make<T: Shape>(&mut self) -> T {
        T::make(self)
    }

    fn several<T: Shape, C: FromIterator<T>>(&mut self) -> C {
        (0..self.below(4)).map(|_| self.make()).collect()
    }
}

pub trait Shape: Serialize + DeserializeOwned + Debug + Send + Sync + 'static {
    fn make(random: &mut Random<'_>) -> Self;
}

macro_rules! shapes {
    ($($([$($generics:tt)*])? for $type:ty: |$random:ident| $make:expr;)*) => {$(
        impl<$($($generics)*)?> Shape for $type {
            fn make($random: &mut Random<'_>) -> Self {
                $make
            }
        }
    )*};
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum External<T> {
    Unit,
    Newtype(T),
    #[serde(rename = "$map")]
    Tuple(T, u8),
    Struct {
        inner: T,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Internal<T> {
    Unit,
    Newtype(Sparse<T>),
    Struct { inner: T },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
pub enum Adjacent<T> {
    Unit,
    Newtype(T),
    Tuple(T, bool),
    Struct { inner: T },
}

/// No variant accepts what another writes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Untagged<T> {
    Flag(bool),
    Left { left: T },
    Right { right: T },
}

/// The first variant may accept what the second writes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Either<A, B> {
    First(A),
    Second(B),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Sparse<T> {
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    items: Vec<T>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    note: Option<u8>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Flattened<T> {
    own: u8,
    #[serde(flatten)]
    inner: Sparse<T>,
    #[serde(flatten)]
    rest: BTreeMap<String, T>,
}

/// An empty `runes` is skipped and has no default. Both variants then write the same fields.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
pub enum Weapon {
    Melee {
        range: u8,
    },
    Magic {
        range: u8,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        runes: Vec<u8>,
    },
}

/// The names have one length and one first letter, and only one field has a default.
#[derive(Debug, Serialize, Deserialize)]
pub struct Twins {
    #[serde(default, skip_serializing_if = "is_false")]
    aa: bool,
    #[serde(skip_serializing_if = "is_false")]
    ab: bool,
}

/// What is skipped is not the default.
#[derive(Debug, Serialize, Deserialize)]
pub struct WrongDefault {
    #[serde(default = "yes", skip_serializing_if = "is_false")]
    on: bool,
}

/// A key of `rest` may take the place of a field that is skipped.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shadowed {
    #[serde(default, skip_serializing_if = "is_false")]
    a: bool,
    #[serde(flatten)]
    rest: BTreeMap<String, bool>,
}

/// Its `Deserialize` rejects some of what its `Serialize` writes.
#[derive(Debug, Serialize, Deserialize)]
#[serde(try_from = "u8")]
pub struct Percent(u8);

impl TryFrom<u8> for Percent {
    type Error = &'static str;

    fn try_from(value: u8) -> Result<Self, Self::Error> {
        if value <= 100 { Ok(Self(value)) } else { Err("over 100") }
    }
}

fn is_false(value: &bool) -> bool {
    !value
}

fn yes() -> bool {
    true
}

shapes! {
    for bool: |r| r.pick(&[false, true]);
    for u8: |r| r.bits() as u8 >> r.below(3);
    for i32: |r| r.bits() as i32 >> r.below(32);
    for u64: |r| [r.bits() >> r.below(64), 1_700_000_000_000, u64::MAX][r.below(3)];
    for i64: |r| r.bits() as i64 >> r.below(64);
    for u128: |r| u128::from(r.bits()) << r.below(65);
    for f32: |r| {
        let any = f32::from_bits(r.bits() as u32);
        r.pick(&[any, any, any, 3.0, -0.0, 7.038531e-26, f32::MAX, 1e-45, f32::NAN, f32::INFINITY, f32::NEG_INFINITY])
    };
    for f64: |r| {
        let any = f64::from_bits(r.bits());
        r.pick(&[any, any, any, 3.0, -0.0, 1e19, f64::MIN, 5e-324, f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
    };
    for char: |r| r.pick(&['a', '$', '"', '\0', '7', '🦀']);
    for String: |r| r.pick(&["", "a", "7", "0v1", "true", "NaN", "inf", "$float", "$map", "$$", "é\n\"\\"]).into();
    for Ipv4Addr: |r| (r.bits() as u32).into();
    for Entity: |r| r.pick(r.entities);
    [T: Shape] for Option<T>: |r| r.make::<bool>().then(|| r.make());
    [T: Shape] for Vec<T>: |r| r.several();
    [T: Shape + Ord] for BTreeSet<T>: |r| r.several();
    [K: Shape + Ord, V: Shape] for BTreeMap<K, V>: |r| r.several::<(K, V), _>();
    [A: Shape, B: Shape] for (A, B): |r| (r.make(), r.make());
    [T: Shape] for External<T>: |r| match r.below(4) {
        0 => Self::Unit,
        1 => Self::Newtype(r.make()),
        2 => Self::Tuple(r.make(), r.make()),
        _ => Self::Struct { inner: r.make() },
    };
    [T: Shape] for Internal<T>: |r| match r.below(3) {
        0 => Self::Unit,
        1 => Self::Newtype(r.make()),
        _ => Self::Struct { inner: r.make() },
    };
    [T: Shape] for Adjacent<T>: |r| match r.below(4) {
        0 => Self::Unit,
        1 => Self::Newtype(r.make()),
        2 => Self::Tuple(r.make(), r.make()),
        _ => Self::Struct { inner: r.make() },
    };
    [T: Shape] for Untagged<T>: |r| match r.below(3) {
        0 => Self::Flag(r.make()),
        1 => Self::Left { left: r.make() },
        _ => Self::Right { right: r.make() },
    };
    [A: Shape, B: Shape] for Either<A, B>: |r| if r.below(4) > 0 { Self::First(r.make()) } else { Self::Second(r.make()) };
    [T: Shape] for Sparse<T>: |r| Self { items: r.make(), note: r.make() };
    [T: Shape] for Flattened<T>: |r| Self { own: r.make(), inner: r.make(), rest: r.make() };
    for Weapon: |r| if r.make() { Self::Melee { range: 1 } } else { Self::Magic { range: 1, runes: r.make() } };
    for Twins: |r| Self { aa: r.make(), ab: r.below(4) > 0 };
    for WrongDefault: |r| Self { on: r.below(4) > 0 };
    for Shadowed: |r| Self { a: r.make(), rest: r.make() };
    for Percent: |r| Self(r.make());
}
