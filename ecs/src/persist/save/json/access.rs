//! Hands the elements of a JSON list, or the entries of a map, to a visitor.

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess};

use super::parser::OpenContainer;
use super::value::{JsonDeserializer, JsonError};

/// The elements of a list, or the members of an object.
pub struct Elements<'a, 't> {
    source: &'a mut JsonDeserializer<'t>,
    /// `None` once the closing bracket is consumed.
    open: Option<OpenContainer>,
}

impl<'a, 't> Elements<'a, 't> {
    #[inline]
    pub fn new(open: OpenContainer, source: &'a mut JsonDeserializer<'t>) -> Self {
        Self { source, open: Some(open) }
    }

    #[inline]
    fn advance(&mut self) -> Result<bool, JsonError> {
        if let Some(open) = &mut self.open
            && !self.source.parser.next(open)?
        {
            self.open = None;
        }
        Ok(self.open.is_some())
    }

    /// Fails if the visitor has left an element unread.
    #[inline]
    pub fn finish(mut self) -> Result<(), JsonError> {
        self.open.as_mut().map_or(Ok(()), |open| self.source.close(open, "no more elements"))
    }
}

impl<'t> SeqAccess<'t> for Elements<'_, 't> {
    type Error = JsonError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<Option<S::Value>, JsonError> {
        if self.advance()? { seed.deserialize(&mut *self.source).map(Some) } else { Ok(None) }
    }
}

/// The entries of a map: the members of an object, or a list of pairs.
pub struct Entries<'a, 't> {
    pub elements: Elements<'a, 't>,
    is_list: bool,
    /// The pair whose key was just read.
    pair: Option<OpenContainer>,
}

impl<'a, 't> Entries<'a, 't> {
    #[inline]
    pub fn new(elements: Elements<'a, 't>, is_list: bool) -> Self {
        Self { elements, is_list, pair: None }
    }
}

/// Moves to the key or the value of a pair.
fn next_of_pair(source: &mut JsonDeserializer<'_>, pair: &mut OpenContainer) -> Result<(), JsonError> {
    if source.parser.next(pair)? {
        Ok(())
    } else {
        Err(Error::custom("an entry of `$map` is `[key, value]`"))
    }
}

impl<'t> MapAccess<'t> for Entries<'_, 't> {
    type Error = JsonError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<Option<S::Value>, JsonError> {
        if !self.elements.advance()? {
            return Ok(None);
        }
        let source = &mut *self.elements.source;
        if !self.is_list {
            return source.key(seed).map(Some);
        }
        let pair = self.pair.insert(source.parser.list()?);
        next_of_pair(source, pair)?;
        seed.deserialize(source).map(Some)
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<S::Value, JsonError> {
        let source = &mut *self.elements.source;
        if let Some(pair) = &mut self.pair {
            next_of_pair(source, pair)?;
        }
        let value = seed.deserialize(&mut *source)?;
        if let Some(pair) = &mut self.pair {
            source.close(pair, "only a key and a value")?;
        }
        Ok(value)
    }
}
