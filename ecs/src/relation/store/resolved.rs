//! For a `single` relation: the row of each entity's target, listed by the entity's own row.
//!
//! A join then reads one word in sequence, where it would follow three that lie anywhere. The lists are
//! made when a system first needs them, and mended from two logs: of the sources whose link changed, and
//! of the entities that moved. Where mending would cost more, they are made anew.
//!
//! Joins trust these rows without a bounds check. They get them only from [`Graph::target_rows`], which
//! returns nothing unless both logs are known to be empty.

use alloc::vec::Vec;

use super::top_down::TopDownOrder;
use super::{Direction, Graph};
use crate::entity::Entity;
use crate::storage::{Entities, Location, Place, Storage};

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

    #[inline]
    fn set(&mut self, row: usize, place: Place) {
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
        self.by_table.binary_search_by_key(&place.table_number(), |(table, _)| table.table_number())
    }

    fn clear(&mut self) {
        self.places.clear();
        self.by_table.clear();
        self.linked = 0;
    }

    /// Drops the rows at the end that have no target.
    fn trim(&mut self) {
        while self.places.pop_if(|place| place.is_nowhere()).is_some() {}
    }
}

/// How many entities are mended at a time. What each needs lies anywhere, so it is prefetched for all first.
const BATCH: usize = 32;

#[derive(Default)]
pub(super) struct Resolved {
    pub tables: Vec<TargetRows>,
    /// Whether `tables` was right when the two logs were last emptied.
    can_be_mended: bool,
    relinked: Vec<Entity>,
    pub order: TopDownOrder,
}

impl Resolved {
    /// `links` is how many the relation has room for.
    pub fn note_relinked(&mut self, source: Entity, links: usize) {
        self.order.invalidate();
        self.can_be_mended &= self.relinked.len() < 256 + links / 4;
        if self.can_be_mended {
            self.relinked.push(source);
        }
    }

    #[inline]
    fn set(&mut self, source: Location, target: Place) {
        if self.tables.len() <= source.table.index() {
            self.tables.resize_with(source.table.index() + 1, TargetRows::default);
        }
        self.tables[source.table.index()].set(source.row, target);
    }

    #[inline]
    fn clear(&mut self, at: Location) {
        if let Some(rows) = self.tables.get_mut(at.table.index()) {
            rows.set(at.row, Place::NOWHERE);
        }
    }

    /// Looks up the target of one entity, if that is alive.
    #[inline]
    fn update(&mut self, graph: &Graph, entities: &Entities, source: Entity) {
        let Some(at) = entities.locate(source) else { return };
        match graph.target(source).and_then(|target| entities.locate(target)) {
            Some(target) => self.set(at, Place::new(target)),
            None => self.clear(at),
        }
    }

    /// Returns `false` if it gave up.
    fn follow(&mut self, graph: &Graph, entities: &Entities, moves: &[(Entity, Place)]) -> bool {
        // A row that one entity has left, another may have taken. So all are cleared before any is set.
        moves.iter().filter_map(|(_, from)| from.get()).for_each(|from| self.clear(from));
        let mut steps_left = 256 + graph.size() / 4;
        let batches = moves.chunks(BATCH).map(|batch| batch.iter().map(|&(entity, _)| entity));
        for entity in batches.inspect(|batch| graph.prefetch_links(batch.clone(), entities)).flatten() {
            let (true, Some(at)) = (graph.is_linked(entity), entities.locate(entity)) else { continue };
            self.update(graph, entities, entity);
            for (_, source) in graph.neighbours(entity, Direction::ToSources) {
                let (Some(source), 1..) = (entities.locate(source), steps_left) else { return false };
                self.set(source, Place::new(at));
                steps_left -= 1;
            }
        }
        for (_, from) in moves {
            from.get()
                .and_then(|from| self.tables.get_mut(from.table.index()))
                .into_iter()
                .for_each(TargetRows::trim);
        }
        true
    }
}

impl Graph {
    /// The rows of all targets, if they are up to date. `entities` are those of this graph's manager.
    #[inline]
    pub fn target_rows(&self, entities: &Entities) -> Option<&[TargetRows]> {
        let resolved = self.caches.resolved.as_ref()?;
        let is_current =
            resolved.can_be_mended && resolved.relinked.is_empty() && entities.moves()?.is_empty();
        is_current.then_some(&resolved.tables)
    }

    /// Reads the log of moves, which is about to be restarted.
    pub fn follow_moves(&mut self, entities: &Entities) {
        let Some(mut resolved) = self.caches.resolved.take() else { return };
        resolved.can_be_mended = resolved.can_be_mended
            && entities.moves().is_some_and(|moves| resolved.follow(self, entities, moves));
        self.caches.resolved = Some(resolved);
    }

    /// Brings the rows up to date. The log of moves has just been restarted.
    pub fn resolve(&mut self, entities: &Entities) {
        let mut resolved = self.caches.resolved.take().unwrap_or_default();
        let mut relinked = core::mem::take(&mut resolved.relinked);
        if resolved.can_be_mended {
            for batch in relinked.chunks(BATCH) {
                self.prefetch_links(batch.iter().copied(), entities);
                batch.iter().for_each(|&source| resolved.update(self, entities, source));
            }
        } else {
            resolved.tables.iter_mut().for_each(TargetRows::clear);
            for (_, ends) in self.edges() {
                if let [Some(source), Some(target)] = ends.map(|end| entities.locate(end)) {
                    resolved.set(source, Place::new(target));
                }
            }
        }
        relinked.clear();
        (resolved.relinked, resolved.can_be_mended) = (relinked, true);
        self.caches.resolved = Some(resolved);
    }

    /// Whether the rows that [`target_rows`](Self::target_rows) returns are those of the links.
    pub fn has_right_targets(&self, storage: &Storage) -> bool {
        let Some(tables) = self.target_rows(storage.entities()) else { return true };
        storage.tables().iter().enumerate().all(|(number, table)| {
            let places = tables.get(number).map_or(&[][..], TargetRows::places);
            let mut recounted = TargetRows::default();
            places.iter().enumerate().for_each(|(row, &place)| recounted.set(row, place));
            tables
                .get(number)
                .is_none_or(|rows| (&rows.by_table, rows.linked) == (&recounted.by_table, recounted.linked))
                && (0..table.len().max(places.len())).all(|row| {
                    let target = table.entities().get(row).and_then(|&source| self.target(source));
                    places.get(row).and_then(|place| place.get())
                        == target.and_then(|target| storage.entities().locate(target))
                })
        })
    }
}
