//! The binary format: a header, MessagePack, and a hash of both.

mod read;
mod write;

pub use read::read;
pub use write::{checksum, write};

use crate::types::Kind;

/// The first bytes of a save. As with PNG, a transfer that strips the high bit or converts line ends
/// changes them, so the damage is detected.
const MAGIC: [u8; 8] = *b"\x89ECS\r\n\x1a\n";

/// The format number. Format 2 changed only JSON.
const FORMAT: u32 = 1;

/// The kinds of type. A save stores a kind as its position here.
const KINDS: [Kind; 3] = [Kind::Component, Kind::Relation, Kind::Resource];

/// Whether the bytes are meant as a binary save, even a damaged one.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.first() == MAGIC.first() && bytes.len() < 4 || bytes.starts_with(&MAGIC[..4])
}
