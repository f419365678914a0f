//! Steps through the objects and lists of a save, and hands each scalar to serde_json.
//!
//! The outer levels are walked by calls, and not by a visitor, because a visitor is given a
//! deserializer of unknown type: each component could then be read only through trait objects.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::entity::Entity;
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::json_number::Whole;
use crate::persist::save::strict::unknown_key;

type Scalars<'t> = serde_json::Deserializer<serde_json::de::StrRead<'t>>;

/// The error's message without its line and column, which count from the value and not from the file.
fn message(error: &serde_json::Error) -> String {
    let mut text = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    text.truncate(text.strip_suffix(&place).map_or(text.len(), str::len));
    text
}

/// A position in a JSON text. Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct JsonParser<'t> {
    text: &'t str,
    at: usize,
}

/// An object or a list that has been opened.
pub struct OpenContainer {
    closer: u8,
    started: bool,
    /// For an object with fixed keys, a bit for each that was seen.
    seen: u32,
}

impl<'t> JsonParser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0 }
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                other => return other.copied(),
            }
        }
    }

    /// Where the next token starts.
    #[inline]
    pub fn offset(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// Where the last byte that was consumed is.
    pub fn last_offset(&self) -> usize {
        self.text.floor_char_boundary(self.at.saturating_sub(1))
    }

    /// Consumes the next token if it is a number that is whole but has a fraction or an exponent, such as
    /// `3.0` or `1e6`, and returns it.
    #[inline]
    pub fn whole_float(&mut self) -> Option<Whole> {
        let start = self.offset();
        let mut rest = self.text.as_bytes()[start..].iter();
        if !matches!(rest.find(|byte| !matches!(byte, b'0'..=b'9' | b'-')), Some(b'.' | b'e' | b'E')) {
            return None;
        }
        let mut ahead = *self;
        ahead.skip().ok()?;
        let whole = Whole::parse(&self.text[start..ahead.at])?;
        *self = ahead;
        Some(whole)
    }

    /// Consumes the next token if it is `byte`, and returns whether it was.
    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// The common mistake that would explain a syntax error at `offset`, if there is one.
    fn common_mistake(&self, offset: usize) -> Option<&'static str> {
        let (before, rest) = self.text.split_at(self.text.floor_char_boundary(offset));
        Some(match rest.chars().next()? {
            '/' | '#' => "JSON has no comments",
            '}' | ']' if before.trim_end().ends_with(',') => "JSON allows no trailing comma",
            '\'' | '“' | '”' | '‘' | '’' => "JSON takes only straight double quotes",
            '\u{a0}' => "this is a no-break space, which JSON does not allow here",
            _ if rest.starts_with("NaN") || rest.starts_with("Infinity") => {
                r#"JSON has no NaN or infinity; with `"format": 2`, write {"$float": "NaN"}, "inf" or "-inf""#
            }
            _ => return None,
        })
    }

    #[cold]
    pub fn expected<T>(&mut self, what: &str) -> SaveResult<T> {
        let at = self.offset();
        invalid(match (self.common_mistake(at), self.text[at..].chars().next()) {
            (Some(common_mistake), _) => common_mistake.into(),
            (None, Some(found)) => format!("expected {what}, found {found:?}"),
            (None, None) => format!("expected {what}, but the text ends; the save is cut short"),
        })
        .at_offset(at)
    }

    #[inline]
    pub fn object(&mut self) -> SaveResult<OpenContainer> {
        if self.eat(b'{') {
            Ok(OpenContainer { closer: b'}', started: false, seen: 0 })
        } else {
            self.expected("an object")
        }
    }

    #[inline]
    pub fn list(&mut self) -> SaveResult<OpenContainer> {
        if self.eat(b'[') {
            Ok(OpenContainer { closer: b']', started: false, seen: 0 })
        } else {
            self.expected("a list")
        }
    }

    /// Moves to the next element and returns `true`, or past the closing bracket and returns `false`.
    #[inline]
    pub fn next(&mut self, open: &mut OpenContainer) -> SaveResult<bool> {
        if self.eat(open.closer) {
            return Ok(false);
        }
        if core::mem::replace(&mut open.started, true) && !self.eat(b',') {
            return self.expected(if open.closer == b'}' { "`,` or `}`" } else { "`,` or `]`" });
        }
        Ok(true)
    }

    /// The next key of an object and its offset, leaving the parser at the value.
    #[inline]
    pub fn key(&mut self, open: &mut OpenContainer) -> SaveResult<Option<(Cow<'t, str>, usize)>> {
        if self.next(open)? { self.any_key().map(Some) } else { Ok(None) }
    }

    /// The key that [`next`](Self::next) moved to, and its offset.
    pub fn any_key(&mut self) -> SaveResult<(Cow<'t, str>, usize)> {
        let (offset, key) = (self.offset(), self.string("a key in double quotes")?);
        if self.eat(b':') { Ok((key, offset)) } else { self.expected("`:`") }
    }

    /// Consumes the next key and its colon if they are exactly `"key":`, and returns whether they were.
    /// `key` must need no escapes.
    #[inline(always)]
    pub fn eat_key(&mut self, key: &str) -> bool {
        let rest = self.text.as_bytes()[self.offset()..].strip_prefix(b"\"");
        let found = rest
            .and_then(|rest| rest.strip_prefix(key.as_bytes()))
            .is_some_and(|rest| rest.starts_with(b"\":"));
        if found {
            self.at += key.len() + 3;
        }
        found
    }

    /// The next key of an object whose keys are among `known`, each at most once.
    #[inline(always)]
    pub fn field(
        &mut self,
        open: &mut OpenContainer,
        known: &[&'static str],
    ) -> SaveResult<Option<&'static str>> {
        if !self.next(open)? {
            return Ok(None);
        }
        let offset = self.offset();
        let bit =
            known.iter().position(|name| self.eat_key(name)).map_or_else(|| self.key_among(known), Ok)?;
        if open.seen & 1 << bit != 0 {
            return repeated(known[bit]).at_offset(offset);
        }
        open.seen |= 1 << bit;
        Ok(Some(known[bit]))
    }

    #[cold]
    fn key_among(&mut self, known: &[&str]) -> SaveResult<usize> {
        let (key, offset) = self.any_key()?;
        let position = known.iter().position(|&name| name == key);
        position.map_or_else(|| invalid(unknown_key("key", &key, known)).at_offset(offset), Ok)
    }

    #[inline]
    pub fn string(&mut self, what: &str) -> SaveResult<Cow<'t, str>> {
        if self.peek() != Some(b'"') {
            return self.expected(what);
        }
        let rest = &self.text[self.at + 1..];
        match rest.bytes().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
            Some(len) if rest.as_bytes()[len] == b'"' => {
                self.at += len + 2;
                Ok(Cow::Borrowed(&rest[..len]))
            }
            _ => self.parse::<String>().map(Cow::Owned),
        }
    }

    /// Reads an id as it is written. A merge does not remap it.
    #[inline]
    pub fn id(&mut self) -> SaveResult<Entity> {
        let offset = self.offset();
        self.string("an entity id in quotes, such as \"12v1\"")?.parse::<Entity>().at_offset(offset)
    }

    /// Calls `read` to deserialize the next value with serde_json, and moves past it.
    #[inline]
    pub fn value<T>(
        &mut self,
        read: impl FnOnce(&mut Scalars<'t>) -> serde_json::Result<T>,
    ) -> SaveResult<T> {
        let (start, mut deserializer) = (self.at, Scalars::from_str(&self.text[self.at..]));
        match read(&mut deserializer) {
            Ok(value) => {
                self.at = self
                    .text
                    .ceil_char_boundary(start + deserializer.into_iter::<IgnoredAny>().byte_offset());
                Ok(value)
            }
            Err(error) => self.explain(&error),
        }
    }

    #[cold]
    fn explain<T>(&mut self, error: &serde_json::Error) -> SaveResult<T> {
        let lines = self.text[self.at..].split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = match error.line() {
            0 => self.offset(),
            _ => self.at + lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1),
        };
        let mut text = message(error);
        if error.is_eof() {
            text += "; the save is cut short";
        } else if let Some(common_mistake) = self.common_mistake(offset).filter(|_| error.is_syntax()) {
            text = common_mistake.into();
        }
        invalid(text).at_offset(offset)
    }

    fn parse<T: Deserialize<'t>>(&mut self) -> SaveResult<T> {
        self.value(|deserializer| T::deserialize(deserializer))
    }

    /// Skips one value. serde_json does that without recursion, so it needs no depth limit.
    pub fn skip(&mut self) -> SaveResult {
        self.parse::<IgnoredAny>().map(drop)
    }

    pub fn end(&mut self) -> SaveResult {
        if self.peek().is_none() { Ok(()) } else { self.expected("the end of the text") }
    }
}

pub fn repeated<T>(key: &str) -> SaveResult<T> {
    invalid(format!("the key `{key}` is given twice"))
}
