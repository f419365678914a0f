//! Decodes the bytes of a JSON file to text, and turns an offset in it into a line and column.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;

use crate::persist::save::error::{ErrorContext, SaveResult, invalid};

/// Accepts UTF-8 and UTF-16, each with or without a byte-order mark.
pub fn decode(bytes: &[u8]) -> SaveResult<Cow<'_, str>> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] | [b'{', 0, 0, 0, ..] | [0, 0, 0, b'{', ..] => {
            invalid("the text is in UTF-32; save it as UTF-8")
        }
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8(rest),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..128, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..128, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8(bytes),
    }
}

fn not_text<T>(encoding: &str, before: &str) -> SaveResult<T> {
    if !before.trim_start().starts_with('{') {
        return invalid("this is not a save: it is neither a JSON object nor in the binary format");
    }
    invalid(format!("the text is not valid {encoding}; save it as UTF-8"))
        .with_detail(|error| error.place = Some(place(before, before.len())))
}

fn utf8(bytes: &[u8]) -> SaveResult<Cow<'_, str>> {
    let valid = || bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    str::from_utf8(bytes).map(Cow::Borrowed).or_else(|_| not_text("UTF-8", valid()))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> SaveResult<Cow<'_, str>> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for letter in char::decode_utf16(pairs.iter().copied().map(unit)) {
        let Ok(letter) = letter else { return not_text("UTF-16", &text) };
        text.push(letter);
    }
    if odd.is_empty() { Ok(text.into()) } else { not_text("UTF-16", &text) }
}

pub fn place(text: &str, offset: usize) -> String {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|&letter| letter != '\n').count();
    format!("line {}, column {}", before.matches('\n').count() + 1, column + 1)
}
