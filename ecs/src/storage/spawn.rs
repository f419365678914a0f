//! The fast paths for spawning: a bundle's values go straight into the columns of its table.

use alloc::vec::Vec;
use core::any::TypeId;

use super::bundle::{Bundle, BundleType, Sink};
use super::table::MAX_ROWS;
use super::{Entities, Flags, Info, Location, Storage, Table, TableId};
use crate::access::Access;
use crate::entity::Entity;
use crate::error::Result;
use crate::support::ScopeGuard;
use crate::types::Component;

/// A bundle of more components takes the full pipeline.
const MAX_COMPONENTS: usize = 32;

/// The table that has exactly the components of a bundle, and the column of each value.
#[derive(Clone, Copy)]
pub(super) struct BundleLayout {
    table: TableId,
    columns: [u8; MAX_COMPONENTS],
}

/// How a bundle is spawned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpawnPath {
    /// Its row is written, and that is all.
    Fast,
    /// Its row is written, and then `OnAdd` observers must run.
    Observed,
    /// It takes the full pipeline.
    Slow,
}

#[derive(Clone, Copy)]
pub(super) struct BundleRoute {
    path: SpawnPath,
    /// It means nothing on the slow path.
    layout: BundleLayout,
}

impl BundleLayout {
    /// The starts of the columns for all values of `B`, whose layout this is, in its table.
    #[inline(always)]
    fn bases<B: Bundle>(&self, table: &Table) -> [*mut u8; MAX_COMPONENTS] {
        let mut bases = [core::ptr::null_mut(); MAX_COMPONENTS];
        for (base, &column) in bases.iter_mut().zip(&self.columns).take(const { count(B::__ACCESS) }) {
            *base = table.columns[usize::from(column)].data.as_ptr();
        }
        bases
    }
}

/// The columns that the values of one bundle go to.
trait BundleColumns {
    /// The start of the column for the n-th value.
    ///
    /// # Safety
    /// The bundle has more than `n` values.
    unsafe fn base(&self, n: usize) -> *mut u8;
}

/// A layout, and its table.
struct TableColumns<'a> {
    layout: &'a BundleLayout,
    table: &'a Table,
}

impl BundleColumns for TableColumns<'_> {
    #[inline(always)]
    unsafe fn base(&self, n: usize) -> *mut u8 {
        // SAFETY: for each value of the bundle, the layout holds the position of a column.
        unsafe { self.table.columns.get_unchecked(usize::from(self.layout.columns[n])) }.data.as_ptr()
    }
}

impl BundleColumns for &[*mut u8; MAX_COMPONENTS] {
    #[inline(always)]
    unsafe fn base(&self, n: usize) -> *mut u8 {
        self[n]
    }
}

/// Writes a bundle's values into one row.
struct RowWriter<C> {
    columns: C,
    next: usize,
    row: usize,
}

impl<C: BundleColumns> Sink for RowWriter<C> {
    #[inline(always)]
    fn put<T: Component>(&mut self, value: T) {
        // SAFETY: a writer is made only for a spare row of the table in the bundle's layout, and is given
        // each value once, so this column holds `T` and has room.
        unsafe { self.columns.base(self.next).cast::<T>().add(self.row).write(value) };
        self.next += 1;
    }
}

/// How many components a bundle has.
const fn count(access: &Access) -> usize {
    let Access::All(mut parts) = *access else { return 1 };
    let mut sum = 0;
    while let [part, rest @ ..] = parts {
        sum += count(part);
        parts = rest;
    }
    sum
}

impl Storage {
    /// How a bundle is spawned; `None` until [`add_bundle`](Self::add_bundle).
    pub fn spawn_path(&self, bundle: BundleType) -> Option<SpawnPath> {
        self.bundles.get(bundle.id).map(|route| route.path)
    }

    /// Works out how a bundle of registered components is spawned.
    pub fn add_bundle(&mut self, bundle: BundleType) -> Result<SpawnPath> {
        let infos = bundle.infos();
        let layout = if bundle.is_fixed() { self.layout_of(&infos)? } else { None };
        let is_observed = |info: &Info| self.flags(info.id()).intersects(Flags::OBSERVED_ADD);
        let (path, layout) = match layout {
            Some(layout) if infos.iter().any(is_observed) => (SpawnPath::Observed, layout),
            Some(layout) => (SpawnPath::Fast, layout),
            None => (SpawnPath::Slow, BundleLayout { table: TableId::EMPTY, columns: [0; MAX_COMPONENTS] }),
        };
        Ok(self.bundles.insert(bundle.id, BundleRoute { path, layout }).path)
    }

    /// Whether a registered component can be spawned, added or replaced by writing its value, and nothing more.
    pub fn is_fast_column(&self, info: Info) -> bool {
        !info.is_sparse() && !self.flags(info.id()).intersects(Flags::SLOW_CHANGE)
    }

    fn layout_of(&mut self, infos: &[Info]) -> Result<Option<BundleLayout>> {
        let is_slow = |info: &Info| info.is_sparse() || self.flags(info.id()).intersects(Flags::SLOW_SPAWN);
        if infos.len() > MAX_COMPONENTS || infos.iter().any(is_slow) {
            return Ok(None);
        }
        let table = self.reserve_for_spawn(infos.iter().copied(), 0)?;
        let rows = &self.tables[table.index()];
        let mut columns = [0; MAX_COMPONENTS];
        for (column, info) in columns.iter_mut().zip(infos) {
            *column = rows.position(info.id()).expect("the table was made for these") as u8;
        }
        // With a component twice, the table has fewer columns.
        Ok((rows.columns.len() == infos.len()).then_some(BundleLayout { table, columns }))
    }

    /// Spawns one entity, under a committed id or a new one. Returns the bundle if it declines,
    /// as it does unless the bundle is observed exactly if `OBSERVED`.
    #[inline(always)]
    pub fn try_spawn<B: Bundle, const OBSERVED: bool>(
        &mut self,
        id: Option<Entity>,
        bundle: B,
    ) -> Result<Entity, B> {
        // SAFETY: the bundle fills every column of the row at once, and runs no user code meanwhile.
        let row = unsafe {
            if OBSERVED {
                self.push_observed_row(TypeId::of::<B>(), id)
            } else {
                self.push_row(TypeId::of::<B>(), id, SpawnPath::Fast)
            }
        };
        let Some((entity, mut writer)) = row else { return Err(bundle) };
        bundle.__give(&mut writer);
        Ok(entity)
    }

    /// Adds an entity to the table of a bundle that takes `path`, if there is room.
    ///
    /// # Safety
    /// Such a bundle is given to the writer before anything else happens.
    #[inline(always)]
    unsafe fn push_row(
        &mut self,
        bundle: TypeId,
        id: Option<Entity>,
        path: SpawnPath,
    ) -> Option<(Entity, RowWriter<TableColumns<'_>>)> {
        let BundleRoute { layout, .. } = self.bundles.get(bundle).filter(|route| route.path == path)?;
        let table = self.tables.get_mut(layout.table.index()).filter(|table| table.spare() > 0)?;
        let at = Location { table: layout.table, row: table.len() };
        let entity = self.entities.occupy_or_allocate(id, at)?;
        table.entities_mut().push(entity);
        Some((entity, RowWriter { columns: TableColumns { layout, table }, next: 0, row: at.row }))
    }

    /// Not inlined, so that it is compiled once and not for every bundle.
    ///
    /// # Safety
    /// As for [`push_row`](Self::push_row).
    #[inline(never)]
    unsafe fn push_observed_row(
        &mut self,
        bundle: TypeId,
        id: Option<Entity>,
    ) -> Option<(Entity, RowWriter<TableColumns<'_>>)> {
        // SAFETY: the conditions are the same.
        unsafe { self.push_row(bundle, id, SpawnPath::Observed) }
    }

    /// Whether a bundle is known to need only its row written.
    #[inline]
    pub fn spawns_fast<B: Bundle>(&self) -> bool {
        self.bundles.get(TypeId::of::<B>()).is_some_and(|route| route.path == SpawnPath::Fast)
    }

    /// Spawns up to `count` such bundles, for as long as `next` gives one with a committed id whose slot is
    /// vacant. It spawns none if there is no room for all.
    #[inline]
    pub fn spawn_committed<B: Bundle>(
        &mut self,
        count: usize,
        mut next: impl FnMut(&Entities) -> Option<(Entity, B)>,
    ) {
        let route = self.bundles.get(TypeId::of::<B>()).filter(|route| route.path == SpawnPath::Fast);
        let layout = route.expect("the bundle is a fast one").layout;
        if self.reserve_rows(layout.table, count).is_err() {
            return;
        }
        let table = &mut self.tables[layout.table.index()];
        let bases = layout.bases::<B>(table);
        let ids = table.entities_mut();
        for row in ids.len()..ids.len() + count {
            let Some((id, bundle)) = next(&self.entities) else { return };
            self.entities.occupy(id, Location { table: layout.table, row });
            // The bundle now fills every column of this row, and runs no user code meanwhile.
            ids.push(id);
            bundle.__give(&mut RowWriter { columns: &bases, next: 0, row });
        }
    }

    /// Spawns many entities, of a bundle that takes the fast paths. Their values are written past
    /// the end of the table, and become rows only at the end. So an error, or a panic in the
    /// iterator, leaves no entity behind.
    #[inline]
    pub fn spawn_batch<B: Bundle>(&mut self, mut bundles: impl Iterator<Item = B>) -> Result<Vec<Entity>> {
        let route = self.bundles.get(TypeId::of::<B>()).filter(|route| route.path != SpawnPath::Slow);
        let layout = route.expect("the bundle is a fast one").layout;
        let mut guard = ScopeGuard::new((self, 0), |(storage, written)| {
            let table = &storage.tables[layout.table.index()];
            // SAFETY: `written` counts the rows past the end that are initialised and have no owner.
            unsafe { table.drop_rows(table.len(), *written) }
        });
        let (storage, written) = &mut guard.value;
        'all: while let Some(first) = bundles.next() {
            let table =
                storage.grow_batch(layout.table, *written, bundles.size_hint().0.saturating_add(1))?;
            let bases = layout.bases::<B>(table);
            let write = |bundle: B, row| bundle.__give(&mut RowWriter { columns: &bases, next: 0, row });
            let spare_rows = table.len()..table.capacity();
            write(first, spare_rows.start + *written);
            *written += 1;
            for row in spare_rows.start + *written..spare_rows.end {
                let Some(bundle) = bundles.next() else { break 'all };
                write(bundle, row);
                *written += 1;
            }
        }
        drop(bundles);
        // SAFETY: `written` counts the rows past the end that are initialised.
        let entities = unsafe { storage.finish_batch(layout.table, *written) }?;
        *written = 0;
        Ok(entities)
    }

    /// Makes room for at least one more row after the `written` ones past the end, which are kept.
    fn grow_batch(&mut self, id: TableId, written: usize, expected: usize) -> Result<&Table> {
        let table = &mut self.tables[id.index()];
        // A size hint may be a lie, so only the need for one row can be an error.
        let hinted = written.saturating_add(expected).min(MAX_ROWS + 1);
        if table.spare() < hinted {
            _ = table.grow_keeping(hinted, written);
        }
        let grown = if table.spare() > written { Ok(()) } else { table.grow_keeping(written + 1, written) };
        self.refresh_bases(id);
        grown.map(|()| &self.tables[id.index()])
    }

    /// Turns `count` written rows past the end of a table into entities.
    ///
    /// # Safety
    /// Every column of those rows is initialised.
    unsafe fn finish_batch(&mut self, id: TableId, count: usize) -> Result<Vec<Entity>> {
        self.entities.reserve(count)?;
        let table = &mut self.tables[id.index()];
        let row = table.len();
        self.entities.allocate_rows(Location { table: id, row }, count, table.entities_mut());
        Ok(table.entities()[row..].to_vec())
    }
}
