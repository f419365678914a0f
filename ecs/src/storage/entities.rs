//! The id allocator, and the slot that says where each entity is.
//!
//! A slot is one word: 20 bits of generation, 18 of table and 26 of row. The table is stored XOR the top
//! 18 bits of the entity's index, so that one XOR with the shifted id both tests the id and leaves the table.
//! A slot with no entity is zero, which no id matches. Such a slot is *free* if its next id is in the free list, and else
//! is either committed to a pending spawn or retired.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::births::Births;
use super::moves::Moves;
use super::{Forwarding, Place, TableId};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::support::vec_bytes;

pub const ROW_BITS: u32 = 26;
pub const TABLE_BITS: u32 = 18;
/// Puts the generation of an id just above the bits of a table.
const ID_SHIFT: u32 = 32 - TABLE_BITS;
/// The last index is left to [`Entity::DEAD`].
const MAX_SLOTS: usize = u32::MAX as usize;
const FULL: Error = Error::Capacity { what: "that many entities" };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub table: TableId,
    pub row: usize,
}

pub struct Entities {
    slots: Vec<u64>,
    /// The next id of each free slot; the last is handed out first.
    free: Vec<Entity>,
    live: usize,
    tag: u8,
    /// Added to the bits of an id of this manager, it clears their tag.
    minus_tag: u64,
    births: Births,
    /// Whatever changes or empties the slot of a live entity records that here, or gives the log up.
    moves: Moves,
}

#[inline(always)]
fn pack(entity: Entity, at: Location) -> u64 {
    (entity.to_bits() >> ID_SHIFT ^ u64::from(at.table.0)) << ROW_BITS | at.row as u64
}

/// The location in the slot, with this index, of a live entity.
#[inline(always)]
fn unpack(slot: u64, index: u32) -> Location {
    let table = ((slot >> ROW_BITS) as u32 ^ index >> ID_SHIFT) & ((1 << TABLE_BITS) - 1);
    Location { table: TableId(table), row: slot as usize & ((1 << ROW_BITS) - 1) }
}

impl Entities {
    pub(super) fn new(tag: u8) -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            live: 0,
            tag,
            minus_tag: (u64::from(tag) << 56).wrapping_neg(),
            births: Births::new(),
            moves: Moves::default(),
        }
    }

    #[inline]
    pub fn tag(&self) -> u8 {
        self.tag
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.live
    }

    /// How many slots were ever used.
    #[inline]
    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The live entities from the slot `first` on.
    pub fn live_from(&self, first: u32) -> impl Iterator<Item = Entity> {
        let slots = self.slots.get(first as usize..).unwrap_or_default().iter().zip(first..u32::MAX);
        // A vacant slot has the generation zero, which no id has.
        slots.filter_map(|(slot, index)| {
            Entity::from_parts(index, (slot >> (ROW_BITS + TABLE_BITS)) as u32, self.tag)
        })
    }

    pub(super) fn heap_bytes(&self) -> usize {
        vec_bytes(&self.slots) + vec_bytes(&self.free) + self.births.heap_bytes()
    }

    /// The ids that wait to be handed out, last first.
    pub fn free(&self) -> &[Entity] {
        &self.free
    }

    #[inline(always)]
    pub fn locate(&self, entity: Entity) -> Option<Location> {
        self.locate_below(entity, usize::MAX)
    }

    /// Where a live entity is, if the number of its table is below `limit`.
    #[inline(always)]
    pub fn locate_below(&self, entity: Entity, limit: usize) -> Option<Location> {
        self.locate_among(entity, limit.min(TableId::LIMIT))
    }

    /// The same for a `limit` that is known not to pass [`TableId::LIMIT`].
    #[inline(always)]
    pub(super) fn locate_among(&self, entity: Entity, limit: usize) -> Option<Location> {
        debug_assert!(limit <= TableId::LIMIT);
        let slot = *self.slots.get(entity.index() as usize)?;
        // The generation and the tag cancel if they match, and leave the table.
        let table = slot >> ROW_BITS ^ entity.to_bits().wrapping_add(self.minus_tag) >> ID_SHIFT;
        let row = slot as usize & ((1 << ROW_BITS) - 1);
        let found = table < limit as u64;
        if found { Some(Location { table: TableId(table as u32), row }) } else { None }
    }

    /// A function that starts to load the slot which [`locate`](Self::locate) will read.
    #[inline(always)]
    pub fn slot_prefetcher(&self) -> impl Fn(Entity) + use<> {
        let slots = self.slots.as_ptr();
        move |entity| crate::support::prefetch(slots.wrapping_add(entity.index() as usize).cast())
    }

    /// Whether an entity that is alive here is alive in `other` too, and is not merely another with its id.
    pub fn shares(&self, entity: Entity, other: &Self) -> bool {
        other.locate(entity).is_some() && self.births.branch_of(entity) == other.births.branch_of(entity)
    }

    /// The branch in which a live entity was born.
    #[cfg(feature = "serde")]
    pub fn branch_of(&self, entity: Entity) -> super::Branch {
        self.births.branch_of(entity)
    }

    /// Why `entity` could not be located.
    #[inline]
    pub fn not_found(&self, entity: Entity) -> Error {
        if entity.tag() == self.tag || entity.index() == Entity::DEAD.index() {
            Error::NoSuchEntity { entity }
        } else {
            Error::WrongManager { entity: Some(entity), expected: self.tag, found: entity.tag() }
        }
    }

    /// Whether `entity` is an id of this manager whose slot exists and holds nobody.
    #[inline]
    pub fn is_vacant(&self, entity: Entity) -> bool {
        entity.tag() == self.tag
            && entity.generation() <= Entity::LAST_GENERATION
            && self.slots.get(entity.index() as usize) == Some(&0)
    }

    /// The id that would be handed out after `skip` others; [`Entity::DEAD`] if there is none.
    #[inline]
    pub fn peek(&self, skip: usize) -> Entity {
        match skip.checked_sub(self.free.len()) {
            None => self.free[self.free.len() - 1 - skip],
            Some(fresh) if fresh < MAX_SLOTS - self.slots.len() => {
                Entity::first((self.slots.len() + fresh) as u32, self.tag)
            }
            Some(_) => Entity::DEAD,
        }
    }

    #[inline]
    pub(super) fn commit(&mut self, count: usize) {
        let fresh = count.saturating_sub(self.free.len());
        self.free.truncate(self.free.len().saturating_sub(count));
        self.slots.resize(self.slots.len().saturating_add(fresh).min(MAX_SLOTS), 0);
    }

    /// Makes sure that `count` more ids can be handed out.
    pub(super) fn reserve(&mut self, count: usize) -> Result<()> {
        let fresh = count.saturating_sub(self.free.len());
        if fresh > MAX_SLOTS - self.slots.len() {
            return Err(FULL);
        }
        self.slots.try_reserve(fresh).map_err(|_| FULL)
    }

    /// Hands out an id for an entity at `at`; `None` if there is none left.
    #[inline(always)]
    fn allocate(&mut self, at: Location) -> Option<Entity> {
        if let Some(entity) = self.free.pop() {
            self.occupy(entity, at);
            return Some(entity);
        }
        let entity = Entity::first(u32::try_from(self.slots.len() + 1).ok()? - 1, self.tag);
        self.slots.push(pack(entity, at));
        self.births.record(&[entity]);
        self.live += 1;
        Some(entity)
    }

    /// Brings a committed id to life at `at`, or with `None` a new one. Returns `None` if the slot of
    /// that id is not vacant, or if no id is left.
    #[inline(always)]
    pub(super) fn occupy_or_allocate(&mut self, id: Option<Entity>, at: Location) -> Option<Entity> {
        let Some(id) = id else { return self.allocate(at) };
        self.is_vacant(id).then(|| self.occupy(id, at))?;
        Some(id)
    }

    /// Hands out `count` reserved ids for consecutive rows from `first`, and appends them to `ids`.
    pub(super) fn allocate_rows(&mut self, first: Location, count: usize, ids: &mut Vec<Entity>) {
        let reused = count.min(self.free.len());
        for (offset, entity) in self.free.drain(self.free.len() - reused..).rev().enumerate() {
            self.slots[entity.index() as usize] = pack(entity, Location { row: first.row + offset, ..first });
            ids.push(entity);
        }
        let (start, tag) = (self.slots.len() as u32, self.tag);
        let fresh = 0..(count - reused) as u32;
        let mut done = 0;
        while done < fresh.end {
            // While the top bits of the index stay, slots differ only in their rows.
            let (index, row) = (start + done, first.row + reused + done as usize);
            let run = (fresh.end - done).min((1 << ID_SHIFT) - index % (1 << ID_SHIFT));
            let slot = pack(Entity::first(index, tag), Location { row, ..first });
            self.slots.extend((0..run as usize).map(|offset| slot + offset as u64));
            done += run;
        }
        ids.extend(fresh.map(|offset| Entity::first(start + offset, tag)));
        self.births.record(&ids[ids.len() - count..]);
        self.live += count;
    }

    /// Brings an id whose slot is vacant to life.
    #[inline(always)]
    pub(super) fn occupy(&mut self, entity: Entity, at: Location) {
        assert!(self.slots[entity.index() as usize] == 0, "an id is handed out once");
        self.slots[entity.index() as usize] = pack(entity, at);
        self.births.record(&[entity]);
        self.live += 1;
    }

    #[inline(always)]
    pub(super) fn relocate(&mut self, entity: Entity, at: Location) {
        self.replace_slot(entity, pack(entity, at));
    }

    #[inline(always)]
    fn replace_slot(&mut self, entity: Entity, slot: u64) {
        let old = core::mem::replace(&mut self.slots[entity.index() as usize], slot);
        if self.moves.is_kept() {
            self.moves.record(entity, unpack(old, entity.index()));
        }
    }

    /// Each entity that has moved or died since [`restart_moves`](Self::restart_moves), with where it was.
    /// `None` if that is not known.
    #[inline]
    pub fn moves(&self) -> Option<&[(Entity, Place)]> {
        self.moves.since_restart()
    }

    pub(super) fn restart_moves(&mut self, forwarding: Box<Forwarding>) {
        self.moves.restart(self.live);
        self.moves.forwarding = Some(forwarding);
    }

    pub(super) fn take_forwarding(&mut self) -> Box<Forwarding> {
        self.moves.forwarding.take().unwrap_or_default()
    }

    /// Empties the slot of a live entity. The id is not yet released.
    #[inline(always)]
    pub(super) fn vacate(&mut self, entity: Entity) {
        self.replace_slot(entity, 0);
        self.live -= 1;
    }

    #[inline(always)]
    pub(super) fn release(&mut self, entity: Entity) {
        if let Some(next) = entity.successor() {
            self.free.push(next);
        }
    }

    /// Undoes the handing out of the latest id, now vacated, when there were `slots` slots.
    pub(super) fn take_back(&mut self, entity: Entity, slots: usize) {
        if (entity.index() as usize) < slots {
            self.free.push(entity);
        } else if entity.index() as usize + 1 == self.slots.len() {
            self.slots.pop();
        }
    }

    #[cfg(feature = "serde")]
    pub(super) fn reset(&mut self, slots: usize, free: Vec<Entity>) -> Result<()> {
        assert_eq!(self.live, 0);
        let mut new = Self::new(self.tag);
        new.reserve(slots)?;
        new.commit(slots);
        // Two live entities in one slot would break every table, so the list is checked here.
        for &entity in &free {
            if !new.is_vacant(entity) {
                return Err(Error::RepeatedEntity { entity });
            }
            new.slots[entity.index() as usize] = 1;
        }
        new.slots.fill(0);
        *self = Self { free, ..new };
        Ok(())
    }

    /// Copies `source`. `tables` gives our number for each of its tables, unless they agree.
    pub(super) fn copy_from(&mut self, source: &Self, tables: Option<&[TableId]>) {
        self.copy_allocator(source);
        self.slots.clone_from(&source.slots);
        self.births.copy_all(&source.births);
        let Some(tables) = tables else { return };
        for (slot, index) in self.slots.iter_mut().zip(0..).filter(|(slot, _)| **slot != 0) {
            let table = unpack(*slot, index).table;
            *slot ^= u64::from(table.0 ^ tables[table.index()].0) << ROW_BITS;
        }
    }

    /// Empties the slots of a table whose rows are about to be replaced. `copy_rows_from` must follow.
    pub(super) fn forget_rows(&mut self, entities: &[Entity]) {
        entities.iter().for_each(|entity| self.slots[entity.index() as usize] = 0);
    }

    /// Copies `source`, given the new rows of the forgotten tables. The others are equal on both sides.
    pub(super) fn copy_rows_from<'a>(
        &mut self,
        source: &Self,
        tables: impl Iterator<Item = (TableId, &'a [Entity])>,
    ) {
        self.copy_allocator(source);
        self.slots.resize(source.slots.len(), 0);
        for (table, entities) in tables {
            for (row, &entity) in entities.iter().enumerate() {
                self.slots[entity.index() as usize] = pack(entity, Location { table, row });
            }
            self.births.copy_some(&source.births, entities);
        }
    }

    fn copy_allocator(&mut self, source: &Self) {
        self.moves.give_up();
        self.free.clone_from(&source.free);
        self.births.branch_from(&source.births);
        (self.live, self.tag, self.minus_tag) = (source.live, source.tag, source.minus_tag);
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.slots.shrink_to_fit();
        self.free.shrink_to_fit();
        self.births.shrink_to_fit();
        self.moves = Moves::default();
    }
}
