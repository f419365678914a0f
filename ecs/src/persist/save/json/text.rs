//! Decodes the bytes of a JSON file to text, and turns an offset in it into a line and column.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::persist::save::error::{ErrorContext, SaveResult, invalid};

/// Accepts UTF-8 and UTF-16, each with or without a byte-order mark.
pub fn decode(bytes: &[u8]) -> SaveResult<Cow<'_, str>> {
    // JSON starts with an ASCII character, so the zero bytes of that character give the encoding.
    let without_mark = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] | [b'{', 0, 0, 0, ..] | [0, 0, 0, b'{', ..] => {
            return invalid("the text is in UTF-32; save it as UTF-8");
        }
        [1..128, 0, ..] => UTF_16LE,
        [0, 1..128, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, encoding, is_malformed) = without_mark.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    if !text.trim_start().starts_with('{') {
        return invalid("this is not a save: it is neither a JSON object nor in the binary format");
    }
    let offset = text.find(char::REPLACEMENT_CHARACTER);
    invalid(format!("the text is not valid {}; save it as UTF-8", encoding.name()))
        .with_detail(|error| error.place = offset.map(|offset| place(&text, offset)))
}

pub fn place(text: &str, offset: usize) -> String {
    let before = &text[..text.floor_char_boundary(offset)];
    let column = before.chars().rev().take_while(|&letter| letter != '\n').count();
    format!("line {}, column {}", before.matches('\n').count() + 1, column + 1)
}
