//! Which rows a query has to look at, worked out from its description alone.
#![deny(clippy::wildcard_enum_match_arm)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;
use core::slice;

use super::scan::{MAX_LOGS, Scan};
use super::tables::insert_in_order;
use super::{ChangeTick, Storage, Table, TableId};
use crate::access::{Access, Term, once_per_run};
use crate::types::{Subject, TypeIndex};

/// Where the matches of one query can be. It is kept up to date as tables come and go.
pub struct Matches {
    access: &'static Access,
    /// Whether it names `Disabled`.
    sees_disabled: bool,
    /// The tables that may hold a match, in iteration order.
    tables: Vec<TableId>,
    /// Sparse components that every match has.
    sets: Box<[TypeIndex]>,
    /// Logs of which at least one has every match as new.
    logs: Box<[(TypeIndex, Term)]>,
}

/// Calls `visit` on each component that every match has.
fn required(access: &Access, visit: &mut impl FnMut(&Subject)) {
    match *access {
        Access::Term(term, subject) if term.is_required() => visit(subject),
        Access::All(parts) => parts.iter().for_each(|part| required(part, visit)),
        Access::Term(..)
        | Access::Any(_)
        | Access::Entity
        | Access::Join(..)
        | Access::Optional(_)
        | once_per_run!() => {}
    }
}

/// Change logs of which at least one has each match as new, so that a scan can follow them.
fn leading_logs(access: &Access) -> Option<Vec<(&'static Subject, Term)>> {
    match *access {
        Access::Term(term, subject) if term.is_tracking() => Some(alloc::vec![(subject, term)]),
        Access::All(parts) => parts.iter().find_map(|part| leading_logs(part)),
        Access::Any(parts) => {
            let logs = parts.iter().map(|part| leading_logs(part)).collect::<Option<Vec<_>>>()?.concat();
            (logs.len() <= MAX_LOGS && logs.iter().all(|(subject, _)| !subject.sparse)).then_some(logs)
        }
        Access::Term(..) | Access::Entity | Access::Join(..) | Access::Optional(_) | once_per_run!() => None,
    }
}

impl Storage {
    #[inline(always)]
    pub fn matches(&self, access: &'static Access) -> &Matches {
        // One address has one description. One description may have several, which costs an entry.
        match self.matches.get(core::ptr::from_ref(access).addr()) {
            Some(matches) => matches,
            None => self.find_matches(access),
        }
    }

    #[cold]
    fn find_matches(&self, access: &'static Access) -> &Matches {
        self.assert_own_copy();
        let (mut tables, mut sets) = (&self.order[..], Vec::new());
        required(access, &mut |subject| {
            if subject.sparse {
                return sets.push(subject.index());
            }
            let own = self.stores.get(subject.index().index()).map_or(&[][..], |store| &store.tables);
            if own.len() < tables.len() {
                tables = own;
            }
        });
        let logs = leading_logs(access).unwrap_or_default();
        if let Some((subject, _)) = logs.first() {
            sets.retain(|&set| set == subject.index());
        }
        let mut matches = Matches {
            access,
            sees_disabled: access.names_disabled(),
            tables: Vec::new(),
            sets: sets.into(),
            logs: logs.iter().map(|&(subject, term)| (subject.index(), term)).collect(),
        };
        matches.tables =
            tables.iter().copied().filter(|table| matches.includes(&self.tables[table.index()])).collect();
        self.matches.insert(core::ptr::from_ref(access).addr(), matches)
    }

    /// Whether each query lists exactly the tables that it can match, in iteration order.
    pub(super) fn matches_are_current(&self) -> bool {
        self.matches.values().all(|matches| {
            let expected = self.order.iter().filter(|id| matches.includes(&self.tables[id.index()]));
            matches.tables.iter().eq(expected)
        })
    }

    /// Adds a new table to the queries that it matches.
    pub(super) fn add_to_matches(&mut self, table: TableId) {
        self.matches.for_each_mut(|matches| {
            if matches.includes(&self.tables[table.index()]) {
                insert_in_order(&mut matches.tables, table, &self.tables);
            }
        });
    }
}

/// Whether a table can hold a match. All of its rows then are, unless `access` has a sparse, `Added`
/// or `Changed` term, or a join.
fn may_match(access: &Access, table: &Table) -> bool {
    match *access {
        Access::Term(term, subject) if !subject.sparse && term != Term::Has => {
            table.position(subject.index()).is_some() == term.is_required()
        }
        Access::All(parts) => parts.iter().all(|part| may_match(part, table)),
        Access::Any(parts) => parts.iter().any(|part| may_match(part, table)),
        Access::Term(..) | Access::Entity | Access::Join(..) | Access::Optional(_) | once_per_run!() => true,
    }
}

impl Matches {
    pub fn includes(&self, table: &Table) -> bool {
        (self.sees_disabled || !table.is_disabled()) && may_match(self.access, table)
    }

    pub(super) fn retain_tables(&mut self, keep: impl Fn(&TableId) -> bool) {
        self.tables.retain(keep);
    }

    /// The matching tables, for a query that requires no sparse component.
    #[inline(always)]
    pub fn table_chunks<'w>(&'w self, storage: &'w Storage) -> Chunks<'w> {
        Chunks { ids: self.tables.iter(), tables: &storage.tables, hiding: None }
    }

    /// The smallest sparse set that every match is in, or else the matching tables.
    #[inline]
    pub fn chunks<'w>(&'w self, storage: &'w Storage) -> Chunks<'w> {
        let sets = self.sets.iter().map(|&id| storage.set(id));
        match sets.min_by_key(|set| set.map_or(0, |set| set.dense.len())) {
            None => self.table_chunks(storage),
            Some(None) => Chunks { ids: [].iter(), tables: &[], hiding: None },
            Some(Some(set)) => Chunks {
                ids: [TableId::EMPTY].iter(),
                tables: slice::from_ref(&set.dense),
                hiding: (!self.sees_disabled && storage.may_hold_disabled(set)).then_some((storage, 0)),
            },
        }
    }

    /// Whether [`chunks`](Self::chunks) gives rows of a sparse set, whose table numbers mean nothing.
    #[inline(always)]
    pub fn is_led_by_set(&self) -> bool {
        !self.sets.is_empty()
    }

    /// The rows of `chunk` that may match, leaving out those that are not newer than `since`.
    #[inline]
    pub fn scan<'w>(&self, chunk: Chunk<'w>, since: ChangeTick) -> Scan<'w> {
        let mut scan = Scan::new(chunk.start..chunk.start + chunk.len, since);
        for &(id, term) in &self.logs {
            if let Some(column) = chunk.table.column(id)
                && let Some(changes) = &column.changes
            {
                scan.follow(if term == Term::Added { &changes.added } else { &changes.changed }, column);
            }
        }
        scan
    }
}

/// Consecutive live rows of one table; at least one.
#[derive(Clone, Copy)]
pub struct Chunk<'w> {
    pub id: TableId,
    pub table: &'w Table,
    pub start: usize,
    pub len: usize,
}

/// The rows that may match: entire tables, leaving out the empty ones, or those of one sparse set.
#[derive(Clone)]
pub struct Chunks<'w> {
    /// Positions in `tables`.
    ids: slice::Iter<'w, TableId>,
    tables: &'w [Table],
    /// For a sparse set whose disabled entities are left out: its storage, and the next row.
    hiding: Option<(&'w Storage, usize)>,
}

impl<'w> Iterator for Chunks<'w> {
    type Item = Chunk<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Chunk<'w>> {
        if let Some((storage, row)) = &mut self.hiding {
            let chunk = storage.enabled_rows(&self.tables[0], *row)?;
            *row = chunk.start + chunk.len;
            return Some(chunk);
        }
        loop {
            let id = *self.ids.next()?;
            // SAFETY: the ids are positions in `tables`, since a freed table leaves every list of matches.
            let table = unsafe { self.tables.get_unchecked(id.index()) };
            if table.len() != 0 {
                return Some(Chunk { id, table, start: 0, len: table.len() });
            }
        }
    }
}

impl<'w> Chunks<'w> {
    pub fn rows(&self) -> usize {
        self.clone().map(|chunk| chunk.len).sum()
    }

    /// The part of these chunks with the given row numbers, counted through all of them.
    pub fn clip(self, rows: Range<usize>) -> impl Iterator<Item = Chunk<'w>> {
        let mut passed = 0;
        self.map_while(move |chunk| {
            let (first, end) = (passed, passed + chunk.len);
            passed = end;
            let (start, stop) = (rows.start.max(first), rows.end.min(end));
            (first < rows.end).then(|| {
                (start < stop).then(|| Chunk {
                    start: chunk.start + start - first,
                    len: stop - start,
                    ..chunk
                })
            })
        })
        .flatten()
    }
}
