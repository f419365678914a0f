//! The rows of a group's members, as one list of blocks.
//!
//! Every query lists its tables in the same order, so their union keeps the order of each member's rows.

use alloc::vec::Vec;
use core::ops::Range;

use super::MAX_MEMBERS;
use crate::storage::{Chunk, Chunks, Storage, TableId};

/// The rows of a block: enough that a call for each member costs little, and few enough to stay in the nearest caches.
const BLOCK: usize = 1024;
/// The rows below one top-level summary of a change log. A summary must get its ticks in ascending order, so
/// where two members mark one log, no summary may span two blocks.
const LOGGED_BLOCK: usize = 4096;

/// A table that is not empty, and that at least one member may match.
#[derive(Clone, Copy)]
pub struct SharedTable {
    id: TableId,
    /// A bit for each such member.
    members: u16,
    /// How many rows the tables before it have.
    rows_before: usize,
}

const _: () = assert!(MAX_MEMBERS <= u16::BITS as usize);

/// Replaces `tables` with the union of the members' candidates, which are entire tables. Returns how many rows it has.
pub fn merge<'w>(candidates: impl Iterator<Item = Chunks<'w>>, tables: &mut Vec<SharedTable>) -> usize {
    let mut heads = [const { None }; MAX_MEMBERS];
    let mut count = 0;
    for (head, mut chunks) in heads.iter_mut().zip(candidates) {
        (*head, count) = (chunks.next().map(|chunk| (chunk, chunks)), count + 1);
    }
    let earlier =
        |a: Chunk<'w>, b: Chunk<'w>| if a.id != b.id && b.table.order(a.table).is_lt() { b } else { a };
    let mut rows = 0;
    tables.clear();
    while let Some(first) = heads[..count].iter().flatten().map(|(chunk, _)| *chunk).reduce(earlier) {
        let mut members = 0;
        for (member, head) in heads[..count].iter_mut().enumerate() {
            if let Some((chunk, rest)) = head.as_mut().filter(|(chunk, _)| chunk.id == first.id) {
                members |= 1 << member;
                match rest.next() {
                    Some(next) => *chunk = next,
                    None => *head = None,
                }
            }
        }
        tables.push(SharedTable { id: first.id, members, rows_before: rows });
        rows += first.len;
    }
    rows
}

/// Calls `run` with each member in turn, for each block of `rows`, which are counted through all the tables.
/// With `shares_logs`, both ends of the range move up to the edge of a block, so that ranges which
/// cover all rows still cover each once.
#[inline]
pub fn for_each_turn<'w>(
    storage: &'w Storage,
    tables: &[SharedTable],
    rows: Range<usize>,
    shares_logs: bool,
    mut run: impl FnMut(usize, Chunk<'w>),
) {
    let (block, edge) = if shares_logs { (LOGGED_BLOCK, LOGGED_BLOCK) } else { (BLOCK, 1) };
    let first = tables.partition_point(|table| table.rows_before <= rows.start).saturating_sub(1);
    for shared in tables[first..].iter().take_while(|table| table.rows_before < rows.end) {
        let table = &storage.tables()[shared.id.index()];
        let [mut start, end] = [rows.start, rows.end]
            .map(|row| row.saturating_sub(shared.rows_before).next_multiple_of(edge).min(table.len()));
        // A member that has the table to itself gains nothing from blocks.
        let block = if shared.members.is_power_of_two() { usize::MAX } else { block };
        while start < end {
            let (chunk, mut members) =
                (Chunk { id: shared.id, table, start, len: block.min(end - start) }, shared.members);
            while members != 0 {
                run(members.trailing_zeros() as usize, chunk);
                members &= members - 1;
            }
            start += chunk.len;
        }
    }
}
