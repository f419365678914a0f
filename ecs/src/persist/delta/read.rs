//! Parses the body of a delta. It allocates nothing, and each item takes at least a byte of the input.

use super::patch::Change;
use super::wire::{HEADER_BYTES, Input, KINDS, MAX_NAME_BYTES, expected};
use crate::entity::Entity;
use crate::persist::save::error::{ErrorContext, SaveResult};
use crate::types::Kind;

/// One step from the base to the new state. Entities are named by their slots.
pub enum Item<'a> {
    Gone(u32),
    Came(Entity),
    /// The type that the next items are about.
    Type {
        kind: Kind,
        name: &'a str,
        version: u32,
    },
    Component(u32, Change<'a>),
    /// Its ends are entities of the base.
    Unlink([u32; 2]),
    Link {
        ends: [u32; 2],
        age: u64,
        change: Change<'a>,
    },
    Resource(Change<'a>),
}

type Visit<'v, 'a> = &'v mut dyn FnMut(Item<'a>) -> SaveResult;

pub fn for_each_item<'a>(body: &'a [u8], visit: Visit<'_, 'a>) -> SaveResult {
    let mut input = Input(body);
    read_body(&mut input, visit).at_offset(HEADER_BYTES + body.len() - input.0.len())
}

/// Reads a list whose entries each begin with a slot, in ascending order.
fn by_slot<'a>(
    input: &mut Input<'a>,
    mut entry: impl FnMut(&mut Input<'a>, u32) -> SaveResult,
) -> SaveResult {
    let mut lowest = 0;
    (0..input.number::<u32>()?).try_for_each(|_| input.slot(&mut lowest).and_then(|slot| entry(input, slot)))
}

/// Reads a list whose entries each begin with the ends of a link, in ascending order.
fn by_ends<'a>(
    input: &mut Input<'a>,
    mut entry: impl FnMut(&mut Input<'a>, [u32; 2]) -> SaveResult,
) -> SaveResult {
    let mut last = None::<[u32; 2]>;
    for _ in 0..input.number::<u32>()? {
        let ends = [input.slot(&mut last.map_or(0, |[source, _]| source.into()))?, input.slot(&mut 0)?];
        if last.replace(ends) >= Some(ends) {
            return expected("links in ascending order");
        }
        entry(input, ends)?;
    }
    Ok(())
}

fn read_body<'a>(input: &mut Input<'a>, visit: Visit<'_, 'a>) -> SaveResult {
    let tag = input.number()?;
    by_slot(input, |_, slot| visit(Item::Gone(slot)))?;
    by_slot(input, |input, slot| match Entity::from_parts(slot, input.number()?, tag) {
        Some(entity) if entity.generation() <= Entity::LAST_GENERATION => visit(Item::Came(entity)),
        _ => expected("the generation of an entity"),
    })?;
    while !input.0.is_empty() {
        let Some(&kind) = KINDS.get(input.number::<usize>()?) else { return expected("a kind of type") };
        let name = str::from_utf8(input.bytes()?).ok().filter(|name| name.len() <= MAX_NAME_BYTES);
        let Some(name) = name else { return expected("the name of a type") };
        read_section(input, kind, name, visit).for_type(name)?;
    }
    Ok(())
}

fn read_section<'a>(input: &mut Input<'a>, kind: Kind, name: &'a str, visit: Visit<'_, 'a>) -> SaveResult {
    visit(Item::Type { kind, name, version: input.number()? })?;
    match kind {
        Kind::Component => by_slot(input, |input, slot| visit(Item::Component(slot, Change::read(input)?))),
        Kind::Relation => {
            by_ends(input, |_, ends| visit(Item::Unlink(ends)))?;
            by_ends(input, |input, ends| match (input.number()?, Change::read(input)?) {
                (_, Change::Removed) => expected("the value of a link"),
                (age, change) => visit(Item::Link { ends, age, change }),
            })
        }
        _ => visit(Item::Resource(Change::read(input)?)),
    }
}
