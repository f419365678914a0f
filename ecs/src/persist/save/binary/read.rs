//! Reads a binary save. No length in it is trusted: each is checked against the bytes that are left.

use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use rmp::decode;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{FORMAT, KINDS, MAGIC};
use crate::entity::Entity;
use crate::persist::save::codec::BinaryDeserializer;
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::staging::{DeclaredType, LinkList, StagingArea, check_format};
use crate::types::Kind;

const DAMAGED: &str = "the save is damaged or cut short: its integrity check fails";

pub fn read(bytes: &[u8], staging: &mut StagingArea<'_>) -> SaveResult {
    let parts = bytes.split_last_chunk().and_then(|(hashed, hash)| {
        let (format, body) = hashed.strip_prefix(&MAGIC)?.split_first_chunk()?;
        Some((hashed, hash, format, body))
    });
    let Some((hashed, &hash, &format, body)) = parts else { return invalid(DAMAGED) };
    // The format comes before the hash, since a later format may use another hash.
    check_format(u32::from_le_bytes(format).into(), FORMAT)?;
    if xxh3_64(hashed) != u64::from_le_bytes(hash) {
        return invalid(DAMAGED);
    }
    let mut reader = BinaryReader { rest: body, end: hashed.len(), staging, types: Vec::new() };
    reader.body().at_offset(reader.offset())
}

struct BinaryReader<'a, 'w, 'b> {
    rest: &'b [u8],
    /// The offset at which `rest` ends.
    end: usize,
    staging: &'a mut StagingArea<'w>,
    /// The types that the save declares, with their columns: `None` before the first use of a type, and
    /// `Some(None)` if it is skipped.
    types: Vec<(DeclaredType<'b>, Option<Option<usize>>)>,
}

fn expected<T>(what: &str) -> SaveResult<T> {
    invalid(format!("the save is malformed: expected {what}"))
}

impl<'b> BinaryReader<'_, '_, 'b> {
    fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    fn list(&mut self) -> SaveResult<u32> {
        decode::read_array_len(&mut self.rest).or_else(|_| expected("an array"))
    }

    fn tuple(&mut self, len: u32) -> SaveResult {
        if self.list()? == len { Ok(()) } else { expected(&format!("an array of {len}")) }
    }

    /// Reads an array whose elements are arrays of `len` items, and calls `read` for each element.
    fn each(&mut self, len: u32, mut read: impl FnMut(&mut Self) -> SaveResult) -> SaveResult {
        (0..self.list()?).try_for_each(|_| self.tuple(len).and_then(|()| read(self)))
    }

    fn number<T: TryFrom<u64>>(&mut self) -> SaveResult<T> {
        let number = decode::read_int::<u64, _>(&mut self.rest).ok().and_then(|n| n.try_into().ok());
        number.map_or_else(|| expected("a number in range"), Ok)
    }

    fn take(&mut self, len: Option<u32>) -> Option<&'b [u8]> {
        self.rest.split_off(..len? as usize)
    }

    fn bytes(&mut self) -> SaveResult<&'b [u8]> {
        let len = decode::read_bin_len(&mut self.rest).ok();
        self.take(len).map_or_else(|| expected("a byte string"), Ok)
    }

    fn text(&mut self) -> SaveResult<&'b str> {
        let len = decode::read_str_len(&mut self.rest).ok();
        self.take(len).and_then(|bytes| str::from_utf8(bytes).ok()).map_or_else(|| expected("a text"), Ok)
    }

    fn ids(&mut self) -> SaveResult<impl ExactSizeIterator<Item = Entity> + use<'b>> {
        let (words, rest) = self.bytes()?.as_chunks();
        let id = |&word: &[u8; 8]| Entity::from_bits(u64::from_le_bytes(word));
        if !rest.is_empty() || !words.iter().all(|word| id(word).is_some()) {
            return expected("entity ids");
        }
        Ok(words.iter().map(move |word| id(word).unwrap_or(Entity::DEAD)))
    }

    /// Reads the number of a type, and returns its key and column.
    fn column(&mut self, kind: Kind) -> SaveResult<(&'b str, Option<usize>)> {
        let position = self.number::<usize>()?;
        let Some((declared, column)) = self.types.get_mut(position).filter(|entry| entry.0.kind == kind)
        else {
            return expected("the number of a type of this kind");
        };
        if column.is_none() {
            *column = Some(self.staging.open(*declared)?);
        }
        Ok((declared.key, column.flatten()))
    }

    /// Reads `count` values. `owner` returns the entity of each.
    fn values(
        &mut self,
        (key, column): (&str, Option<usize>),
        count: usize,
        owner: impl Fn(&StagingArea<'_>, usize) -> Option<Entity>,
    ) -> SaveResult {
        let (offset, bytes) = (self.offset(), self.bytes()?);
        let Some(column) = column else { return Ok(()) };
        let StagingArea { strict, contents, .. } = &mut *self.staging;
        let (decoder, queue) = (contents.columns[column].decoder, &mut contents.values[column]);
        // `count` is not trusted, so reserve at most 16 bytes of memory for each byte of input.
        _ = queue
            .try_reserve(count.min(bytes.len().saturating_mul(16) / queue.vtable().layout().size().max(1)));
        let mut deserializer = BinaryDeserializer::from_read_ref(bytes);
        // `Strict` enforces the depth limit.
        deserializer.set_max_depth(usize::MAX);
        for row in 0..count {
            if let Err(error) = decoder.binary(strict.wrap(&mut deserializer), queue) {
                return invalid(error.to_string())
                    .at_offset(offset)
                    .for_type(key)
                    .for_entity(owner(self.staging, row));
            }
        }
        if !matches!(
            bool::deserialize(&mut deserializer),
            Err(rmp_serde::decode::Error::InvalidMarkerRead(_))
        ) {
            return expected(&format!("only {count} values")).at_offset(offset).for_type(key);
        }
        self.staging.note_skipped_fields(key);
        Ok(())
    }

    fn body(&mut self) -> SaveResult {
        self.tuple(6)?;
        self.each(4, |reader| {
            let Some(&kind) = KINDS.get(reader.number::<usize>()?) else { return expected("a kind of type") };
            let (key, path, version) = (reader.text()?, Some(reader.text()?), Some(reader.number()?));
            reader.types.push((DeclaredType { kind, key, path, version }, None));
            Ok(())
        })?;

        self.tuple(3)?;
        self.staging.contents.tag = Some(self.number()?);
        self.staging.contents.slots = self.number()?;
        self.staging.contents.free = self.ids()?.collect();

        let mut columns = Vec::new();
        self.each(2, |reader| reader.run(&mut columns))?;
        self.each(2, |reader| {
            let (offset, (_, column), ids) =
                (reader.offset(), reader.column(Kind::Component)?, reader.ids()?);
            reader.staging.add_order(column, ids.collect(), offset);
            Ok(())
        })?;
        self.each(3, Self::links)?;
        self.each(2, |reader| {
            let column = reader.column(Kind::Resource)?;
            reader.staging.contents.resources.extend(column.1);
            reader.values(column, 1, |_, _| None)
        })?;
        if self.rest.is_empty() { Ok(()) } else { expected("the end") }
    }

    fn run(&mut self, columns: &mut Vec<usize>) -> SaveResult {
        let (first, ids) = (self.staging.contents.ids.len(), self.ids()?);
        let len = ids.len();
        self.staging.contents.ids.extend(ids.map(Some));
        let owner = |staging: &StagingArea<'_>, row: usize| *staging.contents.ids.get(first + row)?;
        columns.clear();
        self.each(2, |reader| {
            let column = reader.column(Kind::Component).for_entity(owner(reader.staging, 0))?;
            columns.extend(column.1);
            reader.values(column, len, owner)
        })?;
        self.staging.add_run(len, columns).for_entity(owner(self.staging, 0))
    }

    fn links(&mut self) -> SaveResult {
        let (column, ids) = (self.column(Kind::Relation)?, self.ids()?.collect::<Vec<_>>());
        let (ends, []) = ids.as_chunks::<2>() else { return expected("two ids for each link") };
        self.values(column, ends.len(), |_, link| Some(ends[link][0]))?;
        let list = column.1.map(|column| LinkList { column, ends: ends.into(), offsets: Vec::new() });
        self.staging.contents.links.extend(list);
        Ok(())
    }
}
