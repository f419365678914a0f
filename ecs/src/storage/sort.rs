//! Sorting the rows of tables.
//!
//! It has two phases, so that a key or an `Ord` which panics changes nothing: the first runs all user
//! code and lists the rows that must move; the second copies bytes, and cannot fail.

use alloc::vec::Vec;
use core::alloc::Layout;

use super::table::Column;
use super::{ChangeLog, ChangeTick, Location, Storage, Table, TableId};
use crate::erased::{Buffer, copy_value};
use crate::error::{Error, Result};
use crate::types::{Component, component};

const NO_ROOM: Error = Error::Capacity { what: "the working memory of a sort" };

#[derive(Clone, Copy)]
struct Move {
    from: u32,
    to: u32,
}

/// A permutation of the first `len` rows, as those that it moves. The `from`s are the same set as the
/// `to`s, each is below `len`, and none comes twice.
struct Permutation {
    moves: Vec<Move>,
    len: usize,
}

impl Permutation {
    /// The one that sorts `keys` stably, in O(n + k log k) time if all but k of them are in order.
    ///
    /// Each row is in exactly one of two lists, and the merge takes each once. So the result is a
    /// permutation even if `Ord` is inconsistent.
    fn sorting<K: Ord>(keys: impl ExactSizeIterator<Item = K>) -> Result<Self> {
        let (mut ordered, mut strays) = (with_room::<(K, u32)>(keys.len())?, Vec::new());
        for (key, row) in keys.zip(0..) {
            // Either of an inverted pair may be the one that is out of place, so both are set aside.
            match ordered.pop_if(|last| last.0.cmp(&key).is_gt()) {
                Some(last) => {
                    strays.try_reserve(2).map_err(|_| NO_ROOM)?;
                    strays.extend([last, (key, row)]);
                }
                None => ordered.push((key, row)),
            }
        }
        let len = ordered.len() + strays.len();
        if strays.is_empty() {
            return Ok(Self { moves: Vec::new(), len });
        }
        // The row breaks ties, which makes the sort stable.
        strays.sort_unstable_by(Ord::cmp);

        let (mut moves, mut to) = (with_room(len)?, 0);
        let mut place = |&(_, from): &(K, u32)| {
            if from != to {
                moves.push(Move { from, to });
            }
            to += 1;
        };
        let mut rest = ordered.iter().peekable();
        for stray in &strays {
            while let Some(earlier) = rest.next_if(|&next| next.cmp(stray).is_lt()) {
                place(earlier);
            }
            place(stray);
        }
        rest.for_each(place);
        // If a key's `drop` panicked after the result was made, nothing would free the result.
        drop((ordered, strays));
        Ok(Self { moves, len })
    }

    /// Permutes anything that has a value in each row, by way of `spare`.
    fn apply<T: Copy, C: ?Sized>(
        &self,
        rows: &mut C,
        spare: &mut Vec<T>,
        get: impl Fn(&C, usize) -> T,
        set: impl Fn(&mut C, usize, T),
    ) {
        spare.clear();
        spare.extend(self.moves.iter().map(|step| get(rows, step.from as usize)));
        self.moves.iter().zip(&*spare).for_each(|(step, &value)| set(rows, step.to as usize, value));
    }

    /// # Safety
    /// The column has at least `len` rows, and nothing borrows them.
    unsafe fn apply_to_values(&self, column: &Column, spare: &mut Buffer) {
        let (size, aside) = (column.size, spare.as_ptr());
        if size == 0 {
            return;
        }
        assert!(self.moves.len() <= spare.layout().size() / size);
        for (position, step) in self.moves.iter().enumerate() {
            // SAFETY: `from` is below `len`, so it is a row, and `spare` has room for every move.
            unsafe { copy_value(column.at(step.from as usize), aside.add(position * size), size) };
        }
        for (position, step) in self.moves.iter().enumerate() {
            // SAFETY: the `to`s are the rows whose values were just set aside, each once. So every
            // value ends in exactly one row.
            unsafe { copy_value(aside.add(position * size), column.at(step.to as usize), size) };
        }
    }
}

fn with_room<T>(len: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(len).map_err(|_| NO_ROOM)?;
    Ok(list)
}

impl Storage {
    /// Sorts the rows of each table that has `P`, stably. A table in which no row moves keeps its version.
    pub fn sort_by_key<P: Component, K: Ord>(&mut self, mut key: impl FnMut(&P) -> K) -> Result<()> {
        let Some(store) = self.stores.get(component::index::<P>().index()) else { return Ok(()) };
        let mut unsorted = Vec::new();
        for &id in &store.tables {
            let (base, len) = (store.bases[id.index()], self.tables[id.index()].len());
            // SAFETY: the store is that of `P` and lists this table, so `base` is the aligned start of
            // its column, which has a `P` in every row. The storage is borrowed, so nothing writes it.
            let values = unsafe { core::slice::from_raw_parts(base.cast::<P>(), len) };
            let permutation = Permutation::sorting(values.iter().map(&mut key))?;
            if !permutation.moves.is_empty() {
                unsorted.push((id, permutation));
            }
        }
        self.permute(&unsorted)
    }

    /// The second phase. It changes nothing if memory is refused.
    fn permute(&mut self, unsorted: &[(TableId, Permutation)]) -> Result<()> {
        let (mut rows, mut tracked_rows, mut bytes) = (0, 0, 0);
        for (id, Permutation { moves, .. }) in unsorted {
            rows = moves.len().max(rows);
            for column in &self.tables[id.index()].columns {
                bytes = (column.size * moves.len()).max(bytes);
                tracked_rows = column.changes.as_ref().map_or(0, |_| moves.len()).max(tracked_rows);
            }
        }
        let mut values = Layout::array::<u8>(bytes).ok().and_then(Buffer::try_new).ok_or(NO_ROOM)?;
        let (mut ids, mut ticks) = (with_room(rows)?, with_room(tracked_rows)?);

        for (id, permutation) in unsorted {
            let table = &mut self.tables[id.index()];
            table.permute_columns(permutation, &mut values, &mut ticks);
            permutation.apply(
                &mut table.entities_mut()[..],
                &mut ids,
                |ids, row| ids[row],
                |ids, row, id| ids[row] = id,
            );
            for (step, &entity) in permutation.moves.iter().zip(&ids) {
                self.entities.relocate(entity, Location { table: *id, row: step.to as usize });
            }
        }
        Ok(())
    }
}

impl Table {
    /// Moves the values with their ticks. A move is not a change.
    fn permute_columns(
        &mut self,
        permutation: &Permutation,
        values: &mut Buffer,
        ticks: &mut Vec<ChangeTick>,
    ) {
        assert_eq!(permutation.len, self.len());
        for column in &mut self.columns {
            // SAFETY: the table has `permutation.len` rows, as just asserted, and is borrowed mutably.
            unsafe { permutation.apply_to_values(column, values) };
            let Some(changes) = &mut column.changes else { continue };
            for log in [&mut changes.added, &mut changes.changed] {
                permutation.apply(log, ticks, ChangeLog::get, |log, row, tick| log.set(row, tick));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::Permutation;

    #[test]
    fn every_short_list_is_sorted_stably_and_only_misplaced_rows_move() {
        let len = if cfg!(miri) { 3 } else { 7 };
        for number in 0..4u32.pow(len) {
            let keys = Vec::from_iter((0..len).map(|digit| number >> (2 * digit) & 3));
            let permutation = Permutation::sorting(keys.iter()).unwrap();
            let mut rows = Vec::from_iter(0..keys.len());
            let mut expected = rows.clone();
            expected.sort_by_key(|&row| keys[row]);
            permutation.apply(
                &mut rows,
                &mut Vec::new(),
                |rows, row| rows[row],
                |rows, row, old| rows[row] = old,
            );
            assert_eq!(rows, expected, "{keys:?}");
            let misplaced = expected.iter().enumerate().filter(|&(to, &from)| to != from);
            assert_eq!(permutation.moves.len(), misplaced.count(), "{keys:?}");
        }
    }
}
