//! The encoder's lists and maps.

use alloc::vec::Vec;
use core::ops::Range;

use serde::{Serialize, ser};

use super::encoder::{EncodeError, Encoder, length, refuse};
use super::json::{ESCAPE, MAP_KEY};
use super::json_number::{self, NUMBER};

#[derive(Clone, Copy)]
pub enum Container {
    List,
    Map,
}

impl Container {
    /// Writes a MessagePack header.
    #[inline(always)]
    pub fn header(self, out: &mut Vec<u8>, len: usize) -> Result<(), EncodeError> {
        match (self, length(len)?) {
            (Self::List, len @ 0..16) => out.push(rmp::Marker::FixArray(len as u8).to_u8()),
            (Self::Map, len @ 0..16) => out.push(rmp::Marker::FixMap(len as u8).to_u8()),
            (Self::List, len) => _ = rmp::encode::write_array_len(out, len),
            (Self::Map, len) => _ = rmp::encode::write_map_len(out, len),
        }
        Ok(())
    }

    #[inline(always)]
    fn brackets(self) -> [u8; 2] {
        match self {
            Self::List => *b"[]",
            Self::Map => *b"{}",
        }
    }
}

/// A container that is being written.
pub struct Compound<'a> {
    encoder: &'a mut Encoder,
    container: Container,
    header: Range<usize>,
    /// The length in the header, which `close` corrects if it differs from `written`.
    announced: usize,
    written: usize,
    /// Whether this is the value of an enum variant, whose enclosing map must be closed with it.
    in_variant: bool,
    /// Whether it is only serde_json's wrapper of a number, of which nothing is written.
    bare: bool,
}

impl<'a> Compound<'a> {
    #[inline(always)]
    pub fn open(
        encoder: &'a mut Encoder,
        container: Container,
        announced: usize,
    ) -> Result<Self, EncodeError> {
        encoder.descend()?;
        encoder.hash_shape(container.brackets()[0], 0);
        let start = encoder.out.len();
        if encoder.is_json() {
            encoder.out.push(container.brackets()[0]);
        } else {
            container.header(&mut encoder.out, announced)?;
        }
        let header = start..encoder.out.len();
        Ok(Self { encoder, container, header, announced, written: 0, in_variant: false, bare: false })
    }

    /// Opens the struct [`NUMBER`].
    pub fn bare(encoder: &'a mut Encoder) -> Self {
        Self {
            encoder,
            container: Container::Map,
            header: 0..0,
            announced: 0,
            written: 0,
            in_variant: false,
            bare: true,
        }
    }

    /// Opens a container as the only value of a variant's map. Closing it closes both.
    pub fn open_last(self, container: Container, announced: usize) -> Result<Self, EncodeError> {
        Ok(Self { in_variant: true, ..Self::open(self.encoder, container, announced)? })
    }

    #[inline(always)]
    fn separate(&mut self) -> Result<(), EncodeError> {
        if self.written > 0 && self.encoder.is_json() {
            self.encoder.put(", ");
        }
        self.written += 1;
        Ok(())
    }

    #[inline(always)]
    pub fn key(&mut self, name: &'static str) -> Result<(), EncodeError> {
        self.separate()?;
        // Its address and length tell a name from every other, at no cost for each byte.
        self.encoder.hash_shape(b'k', name.as_ptr().addr() ^ name.len().rotate_right(16));
        if !self.encoder.is_json() {
            return self.encoder.text(name);
        }
        // A field's name is a constant, so this is decided when the type is compiled.
        if name.as_bytes().first() == Some(&ESCAPE) && self.encoder.extended {
            self.encoder.json(&[&name[..1], name].concat());
            self.encoder.put(": ");
        } else if name.bytes().all(|byte| !matches!(byte, b'"' | b'\\' | ..0x20)) {
            self.encoder.put("\"");
            self.encoder.put(name);
            self.encoder.put("\": ");
        } else {
            self.encoder.json(name);
            self.encoder.put(": ");
        }
        Ok(())
    }

    #[inline(always)]
    pub fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), EncodeError> {
        value.serialize(&mut *self.encoder)
    }

    #[inline(always)]
    pub fn close(self) -> Result<(), EncodeError> {
        if self.bare {
            return Ok(());
        }
        let encoder = self.encoder;
        encoder.depth -= 1 + usize::from(self.in_variant);
        encoder.hash_shape(b')', 0);
        if encoder.is_json() {
            encoder.out.push(self.container.brackets()[1]);
            if self.in_variant {
                encoder.put("}");
            }
        } else if self.written != self.announced {
            return correct_header(&mut encoder.out, self.header, self.container, self.written);
        }
        Ok(())
    }
}

/// Replaces a header whose length was unknown, or wrong.
fn correct_header(
    out: &mut Vec<u8>,
    old: Range<usize>,
    container: Container,
    len: usize,
) -> Result<(), EncodeError> {
    let mut header = Vec::new();
    container.header(&mut header, len)?;
    out.splice(old, header);
    Ok(())
}

macro_rules! compounds {
    ($($Trait:ident::$method:ident($($key:ident)?) => $before:ident;)*) => {$(
        impl ser::$Trait for Compound<'_> {
            type Ok = ();
            type Error = EncodeError;

            #[inline(always)]
            fn $method<T>(&mut self, $($key: &'static str,)? value: &T) -> Result<(), EncodeError>
            where
                T: Serialize + ?Sized,
            {
                $(if self.bare && $key == NUMBER {
                    return json_number::write(value, self.encoder);
                })?
                self.$before($($key)?)?;
                self.value(value)
            }

            #[inline(always)]
            fn end(self) -> Result<(), EncodeError> {
                self.close()
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element() => separate;
    SerializeTuple::serialize_element() => separate;
    SerializeTupleStruct::serialize_field() => separate;
    SerializeTupleVariant::serialize_field() => separate;
    SerializeStruct::serialize_field(name) => key;
    SerializeStructVariant::serialize_field(name) => key;
}

/// A map whose entries end up in the order of their keys' bytes.
pub struct SortedMap<'a> {
    map: Compound<'a>,
    /// Where each entry starts, where its key ends, and where it ends.
    entries: Vec<[usize; 3]>,
    /// Whether it has a key that is not a text, and so becomes a list of pairs in JSON's format 2.
    pairs: bool,
}

impl<'a> SortedMap<'a> {
    pub fn new(map: Compound<'a>) -> Self {
        Self { map, entries: Vec::new(), pairs: false }
    }

    fn end_key(&mut self, start: usize) -> Result<(), EncodeError> {
        let encoder = &mut *self.map.encoder;
        if encoder.is_json() {
            match encoder.out.get(start) {
                Some(b'"') => {}
                Some(b'0'..=b'9' | b'-' | b't' | b'f') if !encoder.extended => {
                    // Inside a tagged enum or a flattened struct, serde will not take it for a number.
                    encoder.extension_helps = true;
                    encoder.out.insert(start, b'"');
                    encoder.put("\"");
                }
                _ => {
                    encoder.require_extended()?;
                    self.pairs = true;
                }
            }
            encoder.put(": ");
        }
        self.entries.push([start, encoder.out.len(), encoder.out.len()]);
        Ok(())
    }
}

impl ser::SerializeMap for SortedMap<'_> {
    type Ok = ();
    type Error = EncodeError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), EncodeError> {
        self.map.separate()?;
        let start = self.map.encoder.out.len();
        self.map.value(key)?;
        self.end_key(start)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), EncodeError> {
        self.map.value(value)?;
        let Some(entry) = self.entries.last_mut() else { return refuse("a map has a value with no key") };
        entry[2] = self.map.encoder.out.len();
        Ok(())
    }

    fn end(mut self) -> Result<(), EncodeError> {
        let encoder = &mut *self.map.encoder;
        let key = |&[start, end, _]: &[usize; 3]| &encoder.out[start..end];
        let sorted = self.entries.is_sorted_by(|a, b| key(a) < key(b));
        let is_reserved = |entry: &[usize; 3]| key(entry).starts_with(&[b'"', ESCAPE]);
        let escapes = encoder.extended && !self.pairs && self.entries.iter().any(is_reserved);
        if sorted && !self.pairs && !escapes {
            return self.map.close();
        }
        self.entries.sort_unstable_by_key(key);
        if self.entries.windows(2).any(|pair| key(&pair[0]) == key(&pair[1])) {
            return refuse("a map has two entries whose keys are saved alike");
        }
        let base = self.map.header.end;
        let unsorted = encoder.out.split_off(base);
        if self.pairs {
            encoder.json(MAP_KEY);
            encoder.put(": [");
        }
        for (position, [start, key_end, end]) in self.entries.into_iter().enumerate() {
            if position > 0 && encoder.is_json() {
                encoder.put(", ");
            }
            let entry = &unsorted[start - base..end - base];
            if self.pairs {
                let (key, value) = entry.split_at(key_end - start);
                let parts: [&[u8]; 5] = [b"[", &key[..key.len() - ": ".len()], b", ", value, b"]"];
                parts.into_iter().for_each(|part| encoder.out.extend_from_slice(part));
            } else if escapes
                && let [b'"', rest @ ..] = entry
                && rest.first() == Some(&ESCAPE)
            {
                encoder.out.extend([b'"', ESCAPE].iter().chain(rest));
            } else {
                encoder.out.extend_from_slice(entry);
            }
        }
        if self.pairs {
            encoder.put("]");
        }
        self.map.close()
    }
}
