//! For one table and one `single` relation: the row of each entity's target.

use alloc::vec::Vec;

use crate::storage::{Forwarding, Place};

/// Where the targets of one table's entities are.
#[derive(Default)]
pub struct TargetRows {
    /// By row. A row past the end has no target.
    places: Vec<Place>,
    /// How many of those are somewhere.
    linked: usize,
    /// How many lead into each table, which is named by its first row. In order, and no count is zero.
    by_table: Vec<(Place, usize)>,
}

impl TargetRows {
    #[inline(always)]
    pub fn places(&self) -> &[Place] {
        &self.places
    }

    pub(super) fn has_links(&self) -> bool {
        self.linked != 0
    }

    /// The first row of each table that holds a target.
    #[inline]
    pub fn target_tables(&self) -> impl ExactSizeIterator<Item = Place> {
        self.by_table.iter().map(|&(first_row, _)| first_row)
    }

    /// How many of `places`, which are part of its own, come before the first that is nowhere.
    pub fn count_linked(&self, places: &[Place]) -> usize {
        if self.linked == self.places.len() {
            return places.len();
        }
        // A block is tested with no early exit, which the compiler can vectorise.
        let is_full = |block: &&[Place; 32]| !block.iter().fold(false, |gap, place| gap | place.is_nowhere());
        let full = 32 * places.as_chunks().0.iter().take_while(is_full).count();
        full + places[full..].iter().take_while(|place| !place.is_nowhere()).count()
    }

    #[inline(always)]
    pub(super) fn set(&mut self, row: usize, place: Place) {
        let old = match self.places.get_mut(row) {
            Some(listed) => core::mem::replace(listed, place),
            None if place.is_nowhere() => return,
            None => {
                self.places.resize(row, Place::NOWHERE);
                self.places.push(place);
                Place::NOWHERE
            }
        };
        if old.first_row() == place.first_row() {
            return;
        }
        if !old.is_nowhere() {
            let at = self.position(old).expect("each target is counted");
            self.linked -= 1;
            self.by_table[at].1 -= 1;
            if self.by_table[at].1 == 0 {
                self.by_table.remove(at);
            }
        }
        if !place.is_nowhere() {
            self.linked += 1;
            match self.position(place) {
                Ok(at) => self.by_table[at].1 += 1,
                Err(at) => self.by_table.insert(at, (place.first_row(), 1)),
            }
        }
    }

    #[inline]
    fn position(&self, place: Place) -> Result<usize, usize> {
        let number = place.table_number();
        // Which of a few tables it is cannot be predicted, so they are counted with no branch.
        let at = if self.by_table.len() <= 4 {
            self.by_table.iter().filter(|(table, _)| table.table_number() < number).count()
        } else {
            self.by_table.partition_point(|(table, _)| table.table_number() < number)
        };
        if self.by_table.get(at).is_some_and(|(table, _)| table.table_number() == number) {
            Ok(at)
        } else {
            Err(at)
        }
    }

    /// Returns the target that the row had.
    #[inline]
    pub(super) fn clear_row(&mut self, row: usize) -> Place {
        let Some(&old) = self.places.get(row) else { return Place::NOWHERE };
        self.set(row, Place::NOWHERE);
        while self.places.pop_if(|place| place.is_nowhere()).is_some() {}
        old
    }

    /// Follows the targets that have moved.
    pub(super) fn forward(&mut self, forwarding: &Forwarding) {
        for start in (0..self.places.len()).step_by(256) {
            // The rows are listed with no branch, so that their look-ups then overlap.
            let (mut rows, mut count) = ([0_u8; 256], 0);
            for (&place, offset) in
                self.places[start..self.places.len().min(start + 256)].iter().zip(0_usize..)
            {
                rows[count % 256] = offset as u8;
                count += usize::from(forwarding.was_left(place));
            }
            for row in rows[..count].iter().map(|&offset| start + usize::from(offset)) {
                self.set(row, forwarding.now(self.places[row]));
            }
        }
    }

    pub(super) fn clear(&mut self) {
        self.places.clear();
        self.by_table.clear();
        self.linked = 0;
    }

    /// Whether the counts agree with the places.
    pub(super) fn is_counted_right(&self) -> bool {
        let mut recounted = Self::default();
        self.places.iter().enumerate().for_each(|(row, &place)| recounted.set(row, place));
        (&self.by_table, self.linked) == (&recounted.by_table, recounted.linked)
    }
}
