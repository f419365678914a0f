//! Writes a JSON save: one line for each type, resource, entity and link, so that it diffs well.

use alloc::vec::Vec;

use super::{FORMAT, KINDS};
use crate::entity::Entity;
use crate::persist::save::encoder::{Encoder, Purpose};
use crate::persist::save::error::{ErrorContext, SaveResult};
use crate::persist::save::outline::Outline;
use crate::persist::save::output::Output;
use crate::types::Kind;

/// An object or a list with a line for each element.
struct Block {
    depth: usize,
    closer: &'static str,
    empty: bool,
}

impl Block {
    fn open(encoder: &mut Encoder, depth: usize, brackets: &'static str) -> Self {
        let (opener, closer) = brackets.split_at(1);
        encoder.put(opener);
        Self { depth, closer, empty: true }
    }

    #[inline]
    fn line(&mut self, encoder: &mut Encoder) {
        encoder.put(if core::mem::take(&mut self.empty) { "\n" } else { ",\n" });
        (0..=self.depth).for_each(|_| encoder.put("  "));
    }

    fn key(&mut self, encoder: &mut Encoder, key: &str) {
        self.line(encoder);
        encoder.json(key);
        encoder.put(": ");
    }

    fn child(&mut self, encoder: &mut Encoder, key: &str, brackets: &'static str) -> Self {
        self.key(encoder, key);
        Self::open(encoder, self.depth + 1, brackets)
    }

    fn close(self, encoder: &mut Encoder) {
        if !self.empty {
            encoder.put("\n");
            (0..self.depth).for_each(|_| encoder.put("  "));
        }
        encoder.put(self.closer);
    }
}

/// Writes an id as `Display` prints it, without the cost of `fmt`.
fn id(encoder: &mut Encoder, entity: Entity) {
    encoder.put("\"");
    encoder.json(&entity.index());
    encoder.put("v");
    encoder.json(&entity.generation());
    if entity.tag() != 0 {
        encoder.put("@");
        encoder.json(&entity.tag());
    }
    encoder.put("\"");
}

fn ids(encoder: &mut Encoder, entities: &[Entity]) {
    encoder.put("[");
    for (position, &entity) in entities.iter().enumerate() {
        encoder.put(if position == 0 { "" } else { ", " });
        id(encoder, entity);
    }
    encoder.put("]");
}

/// Writes format 1 if that holds every value, and else format 2.
pub fn write(outline: &Outline<'_>) -> SaveResult<Vec<u8>> {
    let mut output = Output::new(outline, Purpose::Json);
    let mut written = save(outline, &mut output);
    if written.is_err() && output.encoder.extension_helps {
        output = Output::new(outline, Purpose::Json);
        output.encoder.extended = true;
        written = save(outline, &mut output);
    }
    written.map(|()| output.encoder.out)
}

fn save(outline: &Outline<'_>, output: &mut Output<'_>) -> SaveResult {
    let mut save = Block::open(&mut output.encoder, 0, "{}");
    save.key(&mut output.encoder, "format");
    output.encoder.json(&if output.encoder.extended { FORMAT } else { 1 });
    types(outline, &mut output.encoder, &mut save);
    resources(outline, output, &mut save)?;
    entities(outline, output, &mut save)?;
    relations(outline, output, &mut save)?;

    let encoder = &mut output.encoder;
    let orders = outline.orders();
    if !orders.is_empty() {
        let mut block = save.child(encoder, "order", "{}");
        for (position, entities) in orders {
            block.key(encoder, outline.types[position].key);
            ids(encoder, entities);
        }
        block.close(encoder);
    }
    let allocator = outline.world.state.storage.entities();
    save.key(encoder, "allocator");
    encoder.put("{\"tag\": ");
    encoder.json(&allocator.tag());
    encoder.put(", \"slots\": ");
    encoder.json(&allocator.slot_count());
    encoder.put(", \"free\": ");
    ids(encoder, outline.free_ids());
    encoder.put("}");
    save.close(encoder);
    encoder.put("\n");
    Ok(())
}

fn types(outline: &Outline<'_>, encoder: &mut Encoder, save: &mut Block) {
    let mut kinds = save.child(encoder, "types", "{}");
    for (word, kind) in KINDS.into_iter().filter(|kind| outline.of_kind(kind.1).next().is_some()) {
        let mut block = kinds.child(encoder, word, "{}");
        for (_, entry) in outline.of_kind(kind) {
            block.key(encoder, entry.key);
            encoder.put("{\"path\": ");
            encoder.json(entry.info.path());
            encoder.put(", \"version\": ");
            encoder.json(&entry.saving.version);
            encoder.put("}");
        }
        block.close(encoder);
    }
    kinds.close(encoder);
}

fn resources(outline: &Outline<'_>, output: &mut Output<'_>, save: &mut Block) -> SaveResult {
    let mut block = save.child(&mut output.encoder, "resources", "{}");
    for (position, entry) in outline.of_kind(Kind::Resource) {
        block.key(&mut output.encoder, entry.key);
        output.value(position, outline.resource(entry))?;
    }
    block.close(&mut output.encoder);
    Ok(())
}

fn entities(outline: &Outline<'_>, output: &mut Output<'_>, save: &mut Block) -> SaveResult {
    let quote = |key| serde_json::to_string(key).expect("a text is valid JSON") + ": ";
    let keys: Vec<_> = outline.types.iter().map(|entry| quote(entry.key)).collect();
    let mut block = save.child(&mut output.encoder, "entities", "[]");
    outline.for_each_run(|run| {
        for (row, &entity) in run.entities().iter().enumerate() {
            block.line(&mut output.encoder);
            output.encoder.put("{\"id\": ");
            id(&mut output.encoder, entity);
            output.encoder.put(", \"components\": {");
            for (column, position) in run.types().enumerate() {
                if column > 0 {
                    output.encoder.put(", ");
                }
                output.encoder.put(&keys[position]);
                output.value(position, run.value(column, row)).for_entity(entity)?;
            }
            output.encoder.put("}}");
        }
        Ok(())
    })?;
    block.close(&mut output.encoder);
    Ok(())
}

fn relations(outline: &Outline<'_>, output: &mut Output<'_>, save: &mut Block) -> SaveResult {
    let mut relations = save.child(&mut output.encoder, "relations", "{}");
    for (position, entry) in outline.of_kind(Kind::Relation) {
        let mut block = relations.child(&mut output.encoder, entry.key, "[]");
        for ([from, to], value) in outline.links(entry) {
            block.line(&mut output.encoder);
            output.encoder.put("{\"from\": ");
            id(&mut output.encoder, from);
            output.encoder.put(", \"to\": ");
            id(&mut output.encoder, to);
            let bare = output.encoder.out.len();
            output.encoder.put(", \"value\": ");
            output.value(position, value).for_entity(from)?;
            if output.encoder.out[bare..] == *b", \"value\": null" {
                output.encoder.out.truncate(bare);
            }
            output.encoder.put("}");
        }
        block.close(&mut output.encoder);
    }
    relations.close(&mut output.encoder);
    Ok(())
}
