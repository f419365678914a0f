//! The JSON format.

mod parser;
mod read;
mod text;
mod write;

pub use parser::{deserializer, message};
pub use read::read;
pub use text::{decode, place};
pub use write::write;

use crate::types::Kind;

/// The keys of `types`.
const KINDS: [(&str, Kind); 3] =
    [("components", Kind::Component), ("relations", Kind::Relation), ("resources", Kind::Resource)];
