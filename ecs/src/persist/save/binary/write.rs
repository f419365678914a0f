//! Writes a binary save, a column at a time. The checksum is a hash of nearly the same bytes.

use alloc::vec::Vec;

use rmp::Marker;
use xxhash_rust::xxh3::xxh3_64;

use super::{FORMAT, KINDS, MAGIC};
use crate::entity::Entity;
use crate::persist::save::compound::Container;
use crate::persist::save::encoder::{EncodeError, Purpose, length};
use crate::persist::save::error::{ErrorContext, SaveResult, invalid};
use crate::persist::save::outline::Outline;
use crate::persist::save::output::Output;
use crate::types::Kind;

pub fn write(outline: &Outline<'_>) -> SaveResult<Vec<u8>> {
    let mut writer = BinaryWriter(Output::new(outline, Purpose::Binary));
    writer.out().extend(MAGIC.into_iter().chain(FORMAT.to_le_bytes()));
    writer.body(outline)?;
    let hash = xxh3_64(writer.out());
    writer.out().extend(hash.to_le_bytes());
    Ok(writer.0.encoder.out)
}

pub fn checksum(outline: &Outline<'_>) -> SaveResult<u64> {
    let mut writer = BinaryWriter(Output::new(outline, Purpose::Checksum));
    writer.body(outline)?;
    Ok(xxh3_64(writer.out()))
}

fn written<T>(result: Result<T, EncodeError>) -> SaveResult<T> {
    result.or_else(|error| invalid(error.0))
}

struct BinaryWriter<'a>(Output<'a>);

impl BinaryWriter<'_> {
    fn out(&mut self) -> &mut Vec<u8> {
        &mut self.0.encoder.out
    }

    fn list(&mut self, len: usize) -> SaveResult {
        written(Container::List.header(self.out(), len))
    }

    fn number(&mut self, number: usize) {
        self.0.encoder.unsigned(number as u64);
    }

    /// Writes `marker` and a placeholder for a 32-bit length, and calls `fill`. The length is then set
    /// to what `fill` returns.
    fn counted(&mut self, marker: Marker, fill: impl FnOnce(&mut Self) -> SaveResult<usize>) -> SaveResult {
        self.out().extend([marker.to_u8(), 0, 0, 0, 0]);
        let start = self.out().len();
        let len = written(length(fill(self)?))?;
        self.out()[start - 4..start].copy_from_slice(&len.to_be_bytes());
        Ok(())
    }

    /// Writes values in a byte string of their own, which a reader can skip without parsing it.
    fn values(&mut self, fill: impl FnOnce(&mut Output<'_>) -> SaveResult) -> SaveResult {
        self.counted(Marker::Bin32, |writer| {
            let start = writer.out().len();
            fill(&mut writer.0)?;
            Ok(writer.out().len() - start)
        })
    }

    fn ids(&mut self, ids: &[Entity]) -> SaveResult {
        _ = rmp::encode::write_bin_len(self.out(), written(length(size_of_val(ids)))?);
        self.out().extend(ids.iter().flat_map(|id| id.to_bits().to_le_bytes()));
        Ok(())
    }

    fn body(&mut self, outline: &Outline<'_>) -> SaveResult {
        self.list(6)?;
        self.types(outline)?;

        let allocator = outline.world.state.storage.entities();
        self.list(3)?;
        self.number(allocator.tag().into());
        self.number(allocator.slot_count());
        self.ids(outline.free_ids())?;

        self.counted(Marker::Array32, |writer| writer.runs(outline))?;

        let orders = outline.orders();
        self.list(orders.len())?;
        for (position, entities) in orders {
            self.list(2)?;
            self.number(position);
            self.ids(entities)?;
        }

        self.list(outline.of_kind(Kind::Relation).count())?;
        for (position, entry) in outline.of_kind(Kind::Relation) {
            let links = outline.links(entry);
            self.list(3)?;
            self.number(position);
            self.ids(&links.iter().flat_map(|link| link.0).collect::<Vec<_>>())?;
            self.values(|output| {
                links.iter().try_for_each(|link| output.value(position, link.1).for_entity(link.0[0]))
            })?;
        }

        self.list(outline.of_kind(Kind::Resource).count())?;
        for (position, entry) in outline.of_kind(Kind::Resource) {
            self.list(2)?;
            self.number(position);
            self.values(|output| output.value(position, outline.resource(entry)))?;
        }
        Ok(())
    }

    fn types(&mut self, outline: &Outline<'_>) -> SaveResult {
        self.list(outline.types.len())?;
        for entry in &outline.types {
            self.list(4)?;
            self.number(KINDS.iter().position(|&kind| kind == entry.info.kind()).expect("no event is saved"));
            // Two programs that define a type in different modules still agree on the checksum.
            let texts = match self.0.encoder.purpose {
                Purpose::Checksum => [entry.info.name(), ""],
                _ => [entry.key, entry.info.path()],
            };
            texts.into_iter().try_for_each(|text| written(self.0.encoder.text(text)))?;
            self.number(entry.saving.version as usize);
        }
        Ok(())
    }

    /// Writes the runs of entities, and returns how many there are.
    fn runs(&mut self, outline: &Outline<'_>) -> SaveResult<usize> {
        let mut count = 0;
        outline.for_each_run(|run| {
            count += 1;
            self.list(2)?;
            self.ids(run.entities())?;
            self.list(run.types().len())?;
            for (column, position) in run.types().enumerate() {
                self.list(2)?;
                self.number(position);
                self.values(|output| {
                    let mut rows = run.entities().iter().enumerate();
                    rows.try_for_each(|(row, &entity)| {
                        output.value(position, run.value(column, row)).for_entity(entity)
                    })
                })?;
            }
            Ok(())
        })?;
        Ok(count)
    }
}
