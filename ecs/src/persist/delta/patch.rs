//! The change of one value: its new bytes, or the splices that make them of the old ones.
//!
//! The sender walks both encoded values side by side to find the fields that differ. The receiver only
//! copies bytes.

use alloc::vec::Vec;
use core::ops::Range;

use rmp::Marker;

use super::wire::{Input, expected, put, put_bytes};
use crate::persist::save::error::SaveResult;

pub const REMOVED: u8 = 0;
const ENTIRE: u8 = 1;
/// Added to the number of splices.
const SPLICES: u64 = 2;

#[derive(Clone, Copy)]
pub enum Change<'a> {
    Removed,
    Entire(&'a [u8]),
    /// Well-formed splices.
    Patch(Input<'a>),
}

/// Reads how many old bytes to keep, how many to drop after those, and what to put in their place.
#[inline]
fn splice<'a>(input: &mut Input<'a>) -> SaveResult<(usize, usize, &'a [u8])> {
    let (keep, code) = (input.number()?, input.number::<usize>()?);
    let dropped = if code % 2 == 1 { input.number()? } else { code / 2 };
    Ok((keep, dropped, input.take(code / 2)?))
}

impl<'a> Change<'a> {
    #[inline]
    pub fn read(input: &mut Input<'a>) -> SaveResult<Self> {
        let code = input.number::<u64>()?;
        let Some(count) = code.checked_sub(SPLICES) else {
            return if code == u64::from(ENTIRE) {
                input.bytes().map(Self::Entire)
            } else {
                Ok(Self::Removed)
            };
        };
        let start = input.0;
        (0..count).try_for_each(|_| splice(input).map(drop))?;
        Ok(Self::Patch(Input(&start[..start.len() - input.0.len()])))
    }
}

/// Replaces the contents of `new` with what `splices` make of `old`.
pub fn apply(mut splices: Input<'_>, mut old: &[u8], new: &mut Vec<u8>) -> SaveResult {
    new.clear();
    while !splices.0.is_empty() {
        let (keep, dropped, inserted) = splice(&mut splices)?;
        let (Some(kept), Some(_)) = (old.split_off(..keep), old.split_off(..dropped)) else {
            return expected("a patch that fits the value in the base");
        };
        new.extend_from_slice(kept);
        new.extend_from_slice(inserted);
    }
    new.extend_from_slice(old);
    Ok(())
}

/// The size of the MessagePack scalar or header at the start of `bytes`, and how many values are inside it.
fn token(bytes: &[u8]) -> (usize, usize) {
    let length = |size: usize| bytes[1..=size].iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    match Marker::from_u8(bytes[0]) {
        Marker::FixArray(len) => (1, len.into()),
        Marker::FixMap(len) => (1, 2 * usize::from(len)),
        Marker::Array16 => (3, length(2)),
        Marker::Array32 => (5, length(4)),
        Marker::Map16 => (3, 2 * length(2)),
        Marker::Map32 => (5, 2 * length(4)),
        Marker::FixStr(len) => (1 + usize::from(len), 0),
        Marker::Str8 | Marker::Bin8 => (2 + length(1), 0),
        Marker::Str16 | Marker::Bin16 => (3 + length(2), 0),
        Marker::Str32 | Marker::Bin32 => (5 + length(4), 0),
        Marker::U8 | Marker::I8 => (2, 0),
        Marker::U16 | Marker::I16 => (3, 0),
        Marker::U32 | Marker::I32 | Marker::F32 => (5, 0),
        Marker::U64 | Marker::I64 | Marker::F64 => (9, 0),
        // The encoder writes no extension.
        _ => (1, 0),
    }
}

/// Where `count` values that begin at `at` end.
fn skip(bytes: &[u8], mut at: usize, mut count: usize) -> usize {
    while count > 0 && at < bytes.len() {
        let (size, inside) = token(&bytes[at..]);
        (at, count) = (at + size, count - 1 + inside);
    }
    at
}

/// Lists the ranges of an old value to replace, each with the range of the new one that replaces it.
#[derive(Default)]
pub struct Differ(Vec<[Range<usize>; 2]>);

impl Differ {
    /// Writes the shorter of a patch and the entire value. Both values are the encoder's.
    pub fn write(&mut self, out: &mut Vec<u8>, old: Option<&[u8]>, new: &[u8]) {
        let start = out.len();
        if let Some(old) = old {
            self.0.clear();
            let ends = self.compare([old, new], [0, 0]);
            // A `Serialize` that breaks serde's rules can leave bytes over.
            self.replace([old, new], [ends[0]..old.len(), ends[1]..new.len()]);
            put(out, SPLICES + self.0.len() as u64);
            let mut kept_from = 0;
            for [dropped, inserted] in self.0.drain(..) {
                put(out, (dropped.start - kept_from) as u64);
                put(out, 2 * inserted.len() as u64 + u64::from(dropped.len() != inserted.len()));
                if dropped.len() != inserted.len() {
                    put(out, dropped.len() as u64);
                }
                out.extend_from_slice(&new[inserted]);
                kept_from = dropped.end;
            }
            if out.len() - start <= new.len() + 1 {
                return;
            }
            out.truncate(start);
        }
        out.push(ENTIRE);
        put_bytes(out, new);
    }

    /// Compares the values that begin at `at`, and returns where they end. The encoder limits their depth.
    fn compare(&mut self, values: [&[u8]; 2], at: [usize; 2]) -> [usize; 2] {
        if at[0] == values[0].len() || at[1] == values[1].len() {
            return at;
        }
        let tokens = [0, 1].map(|side| token(&values[side][at[side]..]));
        let mut next = [0, 1].map(|side| at[side] + tokens[side].0);
        self.replace(values, [at[0]..next[0], at[1]..next[1]]);
        // A list that grows or shrinks at its end keeps the rest.
        let shared = tokens[0].1.min(tokens[1].1);
        (0..shared).for_each(|_| next = self.compare(values, next));
        let ends = [0, 1].map(|side| skip(values[side], next[side], tokens[side].1 - shared));
        self.replace(values, [next[0]..ends[0], next[1]..ends[1]]);
        ends
    }

    fn replace(&mut self, [old, new]: [&[u8]; 2], [mut dropped, mut inserted]: [Range<usize>; 2]) {
        let pairs = old[dropped.clone()].iter().zip(&new[inserted.clone()]);
        let same = pairs.take_while(|(old, new)| old == new).count();
        (dropped.start, inserted.start) = (dropped.start + same, inserted.start + same);
        let pairs = old[dropped.clone()].iter().rev().zip(new[inserted.clone()].iter().rev());
        let same = pairs.take_while(|(old, new)| old == new).count();
        (dropped.end, inserted.end) = (dropped.end - same, inserted.end - same);
        match self.0.last_mut() {
            _ if dropped.is_empty() && inserted.is_empty() => {}
            // Another splice would take at least two bytes.
            Some(last) if dropped.start - last[0].end <= 2 => {
                (last[0].end, last[1].end) = (dropped.end, inserted.end)
            }
            _ => self.0.push([dropped, inserted]),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde::Serialize;
    use serde_json::json;

    use super::*;
    use crate::persist::save::encoder::{Encoder, Purpose};

    /// Checks that the change makes `new` of `old`, and returns its size.
    fn change(old: &serde_json::Value, new: &serde_json::Value) -> usize {
        let [old, new] = [old, new].map(|value| {
            let mut encoder = Encoder::new(Purpose::Binary);
            value.serialize(&mut encoder).unwrap();
            encoder.out
        });
        let (mut out, mut made) = (Vec::new(), Vec::new());
        Differ::default().write(&mut out, Some(&old), &new);
        match Change::read(&mut Input(&out)).unwrap() {
            Change::Patch(splices) => apply(splices, &old, &mut made).unwrap(),
            Change::Entire(bytes) => made.extend(bytes),
            Change::Removed => {}
        }
        assert_eq!(made, new);
        out.len()
    }

    #[test]
    fn any_value_becomes_any_other() {
        let long = Vec::from_iter(0..70_000);
        let values = [
            json!(null),
            json!(-70_000),
            json!("a".repeat(300)),
            json!([]),
            json!(long),
            json!([[1, 2], [3], "text"]),
            json!({"at": [1.5, 2.5], "name": "orc", "pack": {"rope": 2}}),
            json!({"at": [1.5, 300], "name": "a large orc", "pack": {}}),
        ];
        values.iter().for_each(|old| values.iter().for_each(|new| _ = change(old, new)));
    }

    #[test]
    fn a_field_that_changes_its_size_leaves_the_others_out() {
        let with = |first: u32, last: u32| json!([first, "a".repeat(100), last]);
        assert!(change(&with(1, 5), &with(100_000, 6)) <= 12);
        assert!(change(&json!(Vec::from_iter(0..99)), &json!(Vec::from_iter(0..100))) <= 8);
    }
}
