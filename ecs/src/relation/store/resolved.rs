//! For a `single` relation: the row of each entity's target, listed by the entity's own row.
//!
//! A join then reads one word in sequence, where it would follow three that lie anywhere. The lists are
//! made when a system first needs them, and mended from two logs: of the sources whose link changed, and
//! of the entities that moved. A few moves are followed link by link, and many in one pass over the lists.
//! Where a log has grown too long, the lists are made anew.
//!
//! Joins trust these rows without a bounds check. They get them only from [`Graph::target_rows`], which
//! returns nothing unless both logs are known to be empty.

use alloc::vec::Vec;

use super::top_down::TopDownOrder;
use super::{Direction, Graph, TargetRows};
use crate::entity::Entity;
use crate::storage::{Entities, Forwarding, Location, Place, Storage};

/// How many entities are mended at a time. What each needs lies anywhere, so it is prefetched for all first.
const BATCH: usize = 32;

#[derive(Default)]
pub(super) struct Resolved {
    pub tables: Vec<TargetRows>,
    /// Whether `tables` was right when the two logs were last emptied.
    can_be_mended: bool,
    relinked: Vec<Entity>,
    /// Working memory: the new row of each source that moved, with the old row of its target.
    carried: Vec<(Location, Place)>,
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
    fn clear(&mut self, at: Location) -> Place {
        self.tables.get_mut(at.table.index()).map_or(Place::NOWHERE, |rows| rows.clear_row(at.row))
    }

    /// Looks up the target of one entity, if that is alive.
    #[inline]
    fn update(&mut self, graph: &Graph, entities: &Entities, source: Entity) {
        let Some(at) = entities.locate(source) else { return };
        match graph.target(source).and_then(|target| entities.locate(target)) {
            Some(target) => self.set(at, Place::new(target)),
            None => _ = self.clear(at),
        }
    }

    /// Returns `false` if it gave up.
    fn follow(&mut self, graph: &Graph, entities: &Entities, moves: &[(Entity, Place)]) -> bool {
        // A row that one entity has left, another may have taken. So all are cleared before any is set.
        moves.iter().filter_map(|(_, from)| from.get()).for_each(|from| _ = self.clear(from));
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
        true
    }

    /// Does what [`follow`](Self::follow) does by reading each list once, in sequence, and no link.
    fn forward(&mut self, forwarding: &Forwarding) {
        let mut carried = core::mem::take(&mut self.carried);
        for &[from, now] in forwarding.pairs() {
            let target = from.get().map_or(Place::NOWHERE, |from| self.clear(from));
            carried.extend(now.get().filter(|_| !target.is_nowhere()).map(|now| (now, target)));
        }
        carried.drain(..).for_each(|(source, target)| self.set(source, target));
        self.carried = carried;
        self.tables.iter_mut().for_each(|rows| rows.forward(forwarding));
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

    /// Whether following so many moves link by link would cost more than reading every list.
    pub fn prefers_forwarding(&self, moves: usize) -> bool {
        self.caches.resolved.as_ref().is_some_and(|resolved| resolved.can_be_mended)
            && moves > self.size() / 16
    }

    /// Reads the log of moves, which is about to be restarted. `forwarding` is its outcome.
    pub fn follow_moves(&mut self, entities: &Entities, forwarding: Option<&Forwarding>) {
        let Some(mut resolved) = self.caches.resolved.take() else { return };
        resolved.can_be_mended &= match (entities.moves(), forwarding) {
            _ if !resolved.can_be_mended => false,
            (Some(_), Some(forwarding)) => {
                resolved.forward(forwarding);
                true
            }
            (Some(moves), _) => resolved.follow(self, entities, moves),
            (None, _) => false,
        };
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
            tables.get(number).is_none_or(TargetRows::is_counted_right)
                && (0..table.len().max(places.len())).all(|row| {
                    let target = table.entities().get(row).and_then(|&source| self.target(source));
                    places.get(row).and_then(|place| place.get())
                        == target.and_then(|target| storage.entities().locate(target))
                })
        })
    }
}
