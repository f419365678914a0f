//! The JSON format.

mod access;
mod key;
mod parser;
mod read;
mod text;
mod value;
mod write;

pub use read::read;
pub use text::{decode, place};
pub use value::{JsonDeserializer, JsonError};
pub use write::write;

use crate::types::Kind;

/// The newest format number.
const FORMAT: u32 = 2;

/// In format 2, the first byte of the two keys below. Any other key that starts with it has it twice.
pub const ESCAPE: u8 = b'$';
/// In format 2, the only key of an object that stands for one of [`NOT_FINITE`].
pub const FLOAT_KEY: &str = "$float";
/// In format 2, the only key of an object that stands for a map, as a list of pairs.
pub const MAP_KEY: &str = "$map";

/// The floats for which JSON has no number, by name.
pub const NOT_FINITE: [(&str, f64); 3] =
    [("NaN", f64::NAN), ("inf", f64::INFINITY), ("-inf", f64::NEG_INFINITY)];

/// The keys of `types`.
const KINDS: [(&str, Kind); 3] =
    [("components", Kind::Component), ("relations", Kind::Relation), ("resources", Kind::Resource)];
