//! Adding components to many entities: room for all of them is made before the first moves, so that
//! no move can fail.

use alloc::vec::Vec;

use super::bundle::{Bundle, BundleType, Sink};
use super::{Info, Location, Storage, TableId};
use crate::entity::Entity;
use crate::erased::ValueList;
use crate::error::Result;
use crate::types::{Component, component};

const CHECKED: &str = "the entities of a batch are checked first";

/// The room that the entities of a batch need so far.
#[derive(Default)]
pub struct BatchRoom {
    entities: usize,
    /// By table: how many entities will move into it.
    arrivals: Vec<usize>,
    /// By type index: how many entities will join its sparse set.
    #[cfg(feature = "serde")]
    set_arrivals: Vec<usize>,
}

impl BatchRoom {
    /// Counts more arrivals in a table, and returns their total.
    fn arrive(&mut self, table: TableId, count: usize) -> usize {
        self.arrivals.resize(self.arrivals.len().max(table.index() + 1), 0);
        self.arrivals[table.index()] += count;
        self.arrivals[table.index()]
    }

    /// The same for a sparse set.
    #[cfg(feature = "serde")]
    fn arrive_in_set(&mut self, info: Info, count: usize) -> usize {
        let index = info.id().index();
        self.set_arrivals.resize(self.set_arrivals.len().max(index + 1), 0);
        self.set_arrivals[index] += count;
        self.set_arrivals[index]
    }
}

/// Writes a bundle's values into the row of an entity that was in the table `from`.
struct Overwriter<'a> {
    storage: &'a Storage,
    from: TableId,
    at: Location,
    displaced: &'a mut ValueList<()>,
}

impl Sink for Overwriter<'_> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        let id = component::index::<T>();
        let store = &self.storage.stores[id.index()];
        store.touch(self.at.table, false);
        // SAFETY: the row's table has a column for each component of the bundle, and this one holds `T`.
        let cell = unsafe { store.bases[self.at.table.index()].cast::<T>().add(self.at.row) };
        if core::mem::needs_drop::<T>() && self.storage.table_has(self.from, id) {
            // SAFETY: the entity had a `T`, so the cell is live.
            self.displaced.push(unsafe { cell.replace(value) }, ());
        } else {
            // SAFETY: the cell is inside the column, and holds nothing that needs dropping.
            unsafe { cell.write(value) };
        }
    }
}

impl Storage {
    /// Makes room to add registered `components` to one more live entity of a batch.
    pub fn reserve_in_batch(
        &mut self,
        room: &mut BatchRoom,
        entity: Entity,
        components: impl Iterator<Item = Info> + Clone,
    ) -> Result<()> {
        let from = self.entities.locate(entity).expect(CHECKED).table;
        room.entities += 1;
        let to = self.reserve_beside(from, components, room.entities)?;
        self.reserve_rows(to, room.arrive(to, usize::from(to != from)))
    }

    /// Makes room for one more entity of a batch, new or alive, to lose the registered components `leaving`
    /// and then gain `arriving`.
    #[cfg(feature = "serde")]
    pub fn reserve_edit_in_batch(
        &mut self,
        room: &mut BatchRoom,
        entity: Entity,
        leaving: &[Info],
        arriving: impl Iterator<Item = Info> + Clone,
    ) -> Result<()> {
        let from = self.entities.locate(entity).map(|at| at.table);
        let between = self.table_beside(from.unwrap_or(TableId::EMPTY), leaving.iter().copied(), false)?;
        for info in arriving.clone().filter(|info| info.is_sparse()) {
            let count = room.arrive_in_set(info, usize::from(!self.has(entity, info.id())));
            // Replacing a value needs a spare row too.
            self.reserve_beside(TableId::EMPTY, [info].into_iter(), count + 1)?;
        }
        let to = self.table_beside(between, arriving, true)?;
        if Some(between) != from {
            // It only passes through, so the row serves the next entity too.
            self.reserve_rows(between, room.arrive(between, 0) + 1)?;
        }
        // One that leaves and comes back counts as an arrival, which only leaves a row unused.
        self.reserve_rows(to, room.arrive(to, usize::from(Some(to) != from || to != between)))
    }

    /// Makes sure that `count` more ids can be handed out.
    #[cfg(feature = "serde")]
    pub fn reserve_ids(&mut self, count: usize) -> Result<()> {
        self.entities.reserve(count)
    }

    /// The fast path for a batch of distinct live entities, which it drains. Returns `false`, having
    /// changed nothing, unless each registered component of `B` only has to be written.
    pub fn try_add_batch<B: Bundle>(
        &mut self,
        batch: &mut Vec<(Entity, B)>,
        displaced: &mut ValueList<()>,
    ) -> Result<bool> {
        let Some(runs) = self.plan_batch(BundleType::of::<B>(), &mut batch.iter().map(|pair| pair.0))? else {
            return Ok(false);
        };
        let mut batch = batch.drain(..);
        for (source, to, count) in runs {
            for (entity, bundle) in batch.by_ref().take(count) {
                let from = self.entities.locate(entity).expect(CHECKED);
                assert!(from.table == source, "{CHECKED}");
                let mut at = from;
                if to != source {
                    // SAFETY: `plan_batch` made room for each arrival. `to` has the columns of `source`
                    // and those of the bundle, which fills them below without running user code.
                    at = Location { table: to, row: unsafe { self.move_row::<true>(entity, from, to) } };
                }
                bundle.__give(&mut Overwriter { storage: self, from: source, at, displaced });
            }
        }
        Ok(true)
    }

    /// Splits a batch into runs of entities that share a table, and makes room for them. For each run
    /// it returns that table, the table that they move to, and their number.
    fn plan_batch(
        &mut self,
        bundle: BundleType,
        entities: &mut dyn Iterator<Item = Entity>,
    ) -> Result<Option<Vec<(TableId, TableId, usize)>>> {
        let infos = bundle.infos();
        let is_fast = |(at, info): (usize, &Info)| self.is_fast_column(info) && !infos[..at].contains(info);
        if !bundle.is_fixed() || !infos.iter().enumerate().all(is_fast) {
            return Ok(None);
        }
        let (mut runs, mut room) = (Vec::new(), BatchRoom::default());
        for entity in entities {
            let from = self.entities.locate(entity).expect(CHECKED).table;
            match runs.last_mut() {
                Some((source, _, count)) if *source == from => *count += 1,
                _ => runs.push((from, self.table_beside(from, infos.iter().copied(), true)?, 1)),
            }
        }
        for &(_, to, count) in runs.iter().filter(|run| run.0 != run.1) {
            self.reserve_rows(to, room.arrive(to, count))?;
        }
        Ok(Some(runs))
    }
}
