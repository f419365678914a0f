//! A wrapper for any deserializer that rejects what serde accepts: an unknown field, a repeated map
//! key, and unlimited nesting. It also caps size hints, so that a false length cannot exhaust memory.
//!
//! An unknown field is detected by its effect: a derived `Deserialize` skips the field's value with
//! `deserialize_ignored_any`. A repeated key is detected by hashing a text form of each key.

mod forward;
mod maps;
mod unit;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::type_name;
use core::fmt::{self, Write};

use serde::de::Error;
pub use unit::UnitVisitor;

use crate::component::Name;
use crate::entity::Entity;
use crate::types::registry::nearest;

/// The largest size hint that is passed on to a collection.
const MAX_HINT: usize = 4096;

type NameList = &'static [&'static str];

/// Wraps a deserializer, and in turn each visitor, seed and access that takes part in reading a value.
pub struct Strict<'a, X> {
    inner: X,
    state: &'a mut StrictState,
}

/// What a `Deserialize` was seen to do while a save read a value back.
#[derive(Default)]
pub struct Observed {
    /// It let the data decide what to read, as an untagged or internally tagged enum does.
    pub guesses: bool,
    /// It read one type to make another, as `try_from` and `deserialize_with` do.
    pub converts: bool,
    /// The sum of [`name_hash`] over the structs and enums that it asked for.
    pub names: u64,
    /// The name of the type that the next request is for, where that is known.
    pub wanted: Option<&'static str>,
}

/// Hashes the name that serde has for a struct or an enum.
pub fn name_hash(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.as_bytes())
}

/// The state that the [`Strict`] wrappers of one load share.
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
    /// `None` in a load, which observes nothing.
    pub observed: Option<Observed>,
}

impl StrictState {
    pub fn new(max_depth: usize, skip_unknown: bool) -> Self {
        let skipped = skip_unknown.then(Vec::new);
        Self { max_depth, depth: 0, ignored: None, in_keys: 0, key: String::new(), skipped, observed: None }
    }

    #[inline(always)]
    pub fn wrap<X>(&mut self, inner: X) -> Strict<'_, X> {
        Strict { inner, state: self }
    }

    /// Notes that a `T` is about to be read.
    #[inline(always)]
    fn observe_wanted<T>(&mut self) {
        if let Some(observed) = &mut self.observed {
            observed.wanted = Some(type_name::<T>());
        }
    }

    /// Notes a request for the struct or enum `name`.
    #[inline(always)]
    fn observe_name(&mut self, name: &str) {
        if let Some(observed) = &mut self.observed {
            observed.names = observed.names.wrapping_add(name_hash(name));
        }
    }

    /// Notes a request whose visitor makes a `T`. `any` is whether it names no type of serde's.
    #[inline(always)]
    fn observe_request<T>(&mut self, any: bool) {
        #[cold]
        fn observe(observed: &mut Observed, made: &str, any: bool) {
            // Our own two types accept all that they write.
            observed.guesses |= any && made != type_name::<Entity>();
            let wanted = observed.wanted.take().filter(|&wanted| wanted != type_name::<Name>());
            observed.converts |= wanted.is_some_and(|wanted| wanted != made);
        }
        if let Some(observed) = &mut self.observed {
            observe(observed, type_name::<T>(), any);
        }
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
