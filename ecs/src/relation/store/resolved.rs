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
use crate::storage::{Entities, Location, Place, Storage, set_growing};

/// By table and row: where the entity's target is. A row past the end of a list has none.
pub type TargetRows = [Vec<Place>];

#[derive(Default)]
pub(super) struct Resolved {
    pub tables: Vec<Vec<Place>>,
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
            self.tables.resize_with(source.table.index() + 1, Vec::new);
        }
        set_growing(&mut self.tables[source.table.index()], source.row, target, Place::NOWHERE);
    }

    #[inline]
    fn clear(&mut self, at: Location) {
        if let Some(place) = self.tables.get_mut(at.table.index()).and_then(|rows| rows.get_mut(at.row)) {
            *place = Place::NOWHERE;
        }
    }

    /// Looks up the target of one entity, if that is alive.
    #[inline]
    fn update(&mut self, graph: &Graph, entities: &Entities, source: Entity) {
        let Some(at) = entities.locate(source) else { return };
        match graph.target_of_live(source).and_then(|target| entities.locate(target)) {
            Some(target) => self.set(at, Place::new(target)),
            None => self.clear(at),
        }
    }

    /// Returns `false` if it gave up.
    fn follow(&mut self, graph: &Graph, entities: &Entities, moves: &[(Entity, Place)]) -> bool {
        // A row that one entity has left, another may have taken. So all are cleared before any is set.
        moves.iter().filter_map(|(_, from)| from.get()).for_each(|from| self.clear(from));
        let mut steps_left = 256 + graph.size() / 4;
        for &(entity, _) in moves.iter().filter(|(entity, _)| graph.is_linked(*entity)) {
            let Some(at) = entities.locate(entity) else { continue };
            self.update(graph, entities, entity);
            for (_, source) in graph.neighbours(entity, Direction::ToSources) {
                let (Some(source), 1..) = (entities.locate(source), steps_left) else { return false };
                self.set(source, Place::new(at));
                steps_left -= 1;
            }
        }
        true
    }
}

impl Graph {
    /// The rows of all targets, if they are up to date. `entities` are those of this graph's manager.
    #[inline]
    pub fn target_rows(&self, entities: &Entities) -> Option<&TargetRows> {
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
            relinked.iter().for_each(|&source| resolved.update(self, entities, source));
        } else {
            resolved.tables.iter_mut().for_each(Vec::clear);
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
            let places = tables.get(number).map_or(&[][..], Vec::as_slice);
            (0..table.len().max(places.len())).all(|row| {
                let target = table.entities().get(row).and_then(|&source| self.target_of_live(source));
                places.get(row).and_then(|place| place.get())
                    == target.and_then(|target| storage.entities().locate(target))
            })
        })
    }
}
