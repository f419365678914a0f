//! Where the entity that was in each row is now, worked out from the log of moves.

use alloc::vec::Vec;

use super::{Place, Storage};
use crate::entity::Entity;

/// Its lists are kept from one log to the next, so that following moves allocates nothing.
#[derive(Default)]
pub struct Forwarding {
    /// By table: the number of its first row, counting through all tables.
    offsets: Vec<u32>,
    /// For each row: whether its entity has left it.
    left: Vec<bool>,
    /// For each of those: where that entity is now, or nowhere if it died. The others mean nothing.
    now: Vec<Place>,
    /// The same as a list of pairs.
    pairs: Vec<[Place; 2]>,
}

impl Forwarding {
    pub fn rebuild(&mut self, moves: &[(Entity, Place)], storage: &Storage) {
        // Each row that a table had and no longer has is in the log.
        self.offsets.clear();
        self.offsets.extend(storage.tables().iter().map(|table| table.len() as u32));
        for (_, from) in moves {
            // A table that was freed may be gone from the end of the list.
            self.offsets.resize(self.offsets.len().max(from.table as usize + 1), 0);
            let len = &mut self.offsets[from.table as usize];
            *len = (*len).max(from.row + 1);
        }
        let rows = self.offsets.iter_mut().fold(0, |sum, len| sum + core::mem::replace(len, sum)) as usize;
        self.left.clear();
        self.left.resize(rows, false);
        self.now.resize(rows, Place::NOWHERE);
        self.pairs.clear();
        // The first to leave a row is the entity that was in it, if there was one.
        for &(entity, from) in moves {
            let number = self.number(from);
            if !core::mem::replace(&mut self.left[number], true) {
                let now = storage.entities().locate(entity).map_or(Place::NOWHERE, Place::new);
                self.now[number] = now;
                self.pairs.push([from, now]);
            }
        }
    }

    #[inline(always)]
    fn number(&self, place: Place) -> usize {
        (self.offsets[place.table as usize] + place.row) as usize
    }

    /// Each row that was left, with where its entity is now.
    pub fn pairs(&self) -> &[[Place; 2]] {
        &self.pairs
    }

    /// Whether the entity that was at `place` has left it. Nothing has left nowhere.
    #[inline(always)]
    pub fn was_left(&self, place: Place) -> bool {
        self.offsets.get(place.table as usize).is_some_and(|first| self.left[(first + place.row) as usize])
    }

    /// Where the entity is that has left `place`.
    #[inline(always)]
    pub fn now(&self, place: Place) -> Place {
        self.now[self.number(place)]
    }
}
