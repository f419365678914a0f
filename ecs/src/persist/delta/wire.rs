//! The frame of a delta, and the numbers and byte strings that its body is made of.

use alloc::format;
use alloc::vec::Vec;

use xxhash_rust::xxh3::xxh3_64;

use super::Delta;
use crate::persist::save::error::{SaveResult, invalid};
use crate::types::Kind;

const MAGIC: [u8; 4] = *b"\x89ECD";
const FORMAT: u8 = 1;
/// The offset of the body.
pub const HEADER_BYTES: usize = MAGIC.len() + 1 + 3 * 8;
/// All that is not the body.
pub const FRAME_BYTES: usize = HEADER_BYTES + 8;

/// The kinds of type. A delta stores a kind as its position here.
pub const KINDS: [Kind; 3] = [Kind::Component, Kind::Relation, Kind::Resource];
pub const MAX_NAME_BYTES: usize = 4096;

/// The name of a state: a hash of its contents, which a mirror only compares.
pub type StateId = u64;
/// That of a state with nothing in it.
pub const EMPTY: StateId = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Header {
    pub number: u64,
    pub base: StateId,
    pub state: StateId,
}

pub fn check_size(bytes: usize) -> SaveResult {
    if bytes <= Delta::MAX_BYTES {
        return Ok(());
    }
    invalid(format!("it has {bytes} bytes, and a delta has at most {}", Delta::MAX_BYTES))
}

pub fn seal(Header { number, base, state }: Header, body: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(FRAME_BYTES + body.len());
    bytes.extend(
        MAGIC.into_iter().chain([FORMAT]).chain([number, base, state].into_iter().flat_map(u64::to_le_bytes)),
    );
    bytes.extend_from_slice(body);
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

pub fn unseal(bytes: &[u8]) -> SaveResult<(Header, &[u8])> {
    check_size(bytes.len())?;
    if !bytes.iter().zip(MAGIC).all(|(&byte, wanted)| byte == wanted) {
        return invalid("it does not begin as a delta does");
    }
    // The format comes before the hash, since a later format may use another hash.
    if let Some(format) = bytes.get(MAGIC.len()).filter(|&&format| format != FORMAT) {
        return invalid(format!("it has format {format}, and this program reads format {FORMAT}"));
    }
    match bytes.split_last_chunk() {
        Some((hashed, &hash))
            if hashed.len() >= HEADER_BYTES && xxh3_64(hashed) == u64::from_le_bytes(hash) =>
        {
            let (words, _) = hashed[MAGIC.len() + 1..].as_chunks();
            let [number, base, state] = [0, 1, 2].map(|word| u64::from_le_bytes(words[word]));
            Ok((Header { number, base, state }, &hashed[HEADER_BYTES..]))
        }
        _ => invalid("it is damaged or cut short: its integrity check fails"),
    }
}

/// Writes seven bits to a byte, the lowest first.
#[inline]
pub fn put(out: &mut Vec<u8>, number: u64) {
    let mut rest = number;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Writes a slot of an ascending list, as its distance from the lowest that it could be.
pub fn put_slot(out: &mut Vec<u8>, lowest: &mut u64, slot: u32) {
    put(out, u64::from(slot) - *lowest);
    *lowest = u64::from(slot) + 1;
}

#[cold]
pub fn expected<T>(what: &str) -> SaveResult<T> {
    invalid(format!("it is malformed: expected {what}"))
}

/// The bytes that are left to read. No length in them is trusted.
#[derive(Clone, Copy)]
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> SaveResult<T> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let Some(&byte) = self.0.split_off_first() else { break };
            let bits = u64::from(byte & 0x7f);
            if bits << shift >> shift != bits {
                break;
            }
            number |= bits << shift;
            if byte < 0x80 {
                return number.try_into().or_else(|_| expected("a smaller number"));
            }
        }
        expected("a number")
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> SaveResult<&'a [u8]> {
        self.0.split_off(..len).map_or_else(|| expected(&format!("{len} more bytes")), Ok)
    }

    pub fn bytes(&mut self) -> SaveResult<&'a [u8]> {
        let len = self.number()?;
        self.take(len)
    }

    /// Reads what [`put_slot`] wrote. The last slot is that of `Entity::DEAD`.
    #[inline]
    pub fn slot(&mut self, lowest: &mut u64) -> SaveResult<u32> {
        let slot = lowest.saturating_add(self.number()?);
        *lowest = slot.saturating_add(1);
        if slot < u32::MAX.into() { Ok(slot as u32) } else { expected("the slot of an entity") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_come_back_and_none_overflows() {
        for number in [0, 127, 128, 1 << 35, u64::MAX] {
            let mut out = Vec::new();
            put(&mut out, number);
            assert_eq!(Input(&out).number::<u64>().unwrap(), number);
            assert!(Input(&out[..out.len() - 1]).number::<u64>().is_err());
        }
        assert!(Input(&[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 2]).number::<u64>().is_err());
        assert!(Input(&[0x80, 2]).number::<u8>().is_err());
    }
}
