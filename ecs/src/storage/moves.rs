//! A log of the entities that have left their rows, for whoever keeps their locations.
//!
//! It is kept only after a reader has asked for it, and is given up when it grows long: looking every
//! entity up again is then the quicker way.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Forwarding, Location, TableId};
use crate::entity::Entity;

/// A [`Location`] in one word, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub(super) table: u32,
    pub(super) row: u32,
}

impl Place {
    pub const NOWHERE: Self = Self { table: u32::MAX, row: 0 };

    #[inline]
    pub fn new(at: Location) -> Self {
        Self { table: at.table.0, row: at.row as u32 }
    }

    /// The first row of the same table.
    #[inline]
    pub fn first_row(self) -> Self {
        Self { row: 0, ..self }
    }

    #[inline]
    pub fn table_number(self) -> u32 {
        self.table
    }

    #[inline(always)]
    pub fn is_nowhere(self) -> bool {
        self.table == Self::NOWHERE.table
    }

    #[inline(always)]
    pub fn get(self) -> Option<Location> {
        self.below(TableId::LIMIT)
    }

    /// The location, if the number of its table is below `limit`.
    #[inline(always)]
    pub fn below(self, limit: usize) -> Option<Location> {
        let found = (self.table as usize) < limit.min(TableId::LIMIT);
        if found { Some(Location { table: TableId(self.table), row: self.row as usize }) } else { None }
    }
}

#[derive(Default)]
pub struct Moves {
    /// Each entity that moved or died, and where it was.
    log: Vec<(Entity, Place)>,
    /// How long the log may grow. Zero while it is not kept.
    limit: usize,
    /// Working memory for whoever reads it.
    pub(super) forwarding: Option<Box<Forwarding>>,
}

impl Moves {
    #[inline(always)]
    pub(super) fn is_kept(&self) -> bool {
        self.limit != 0
    }

    #[cold]
    pub(super) fn record(&mut self, entity: Entity, from: Location) {
        self.log.push((entity, Place::new(from)));
        if self.log.len() > self.limit {
            self.give_up();
        }
    }

    pub(super) fn give_up(&mut self) {
        self.limit = 0;
    }

    /// The moves since [`restart`](Self::restart), or `None` if they are not known.
    #[inline]
    pub fn since_restart(&self) -> Option<&[(Entity, Place)]> {
        self.is_kept().then_some(&self.log)
    }

    /// Empties the log and keeps it from now on, in a storage of `live` entities.
    pub(super) fn restart(&mut self, live: usize) {
        self.log.clear();
        self.limit = 256 + live / 4;
    }
}
