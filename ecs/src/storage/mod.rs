//! Where entities and their components live. This layer moves values, and enforces no rule.
//!
//! Invariants of [`Storage`]:
//! - a live entity's slot names a table and a row, and that row names the entity;
//! - a table has one column per component of its set, in name order, with a value in every row;
//! - a store's `bases` point to its column in each table that has one, and are null elsewhere;
//! - a vacant table has no column and no row, and nothing names it;
//! - a sparse set holds only live entities;
//! - whoever borrows a value mutably touches the version of its column.

mod add_batch;
mod births;
#[cfg(feature = "serde")]
mod bulk;
pub(crate) mod bundle;
mod changes;
mod clock;
mod clone_row;
mod copy;
mod disabled;
mod entities;
mod explain;
mod fast_paths;
mod flags;
mod forwarding;
mod invariants;
mod matching;
mod moves;
mod query_versions;
mod reclaim;
mod rows;
mod scan;
mod sort;
mod sparse;
mod spawn;
mod store;
mod table;
mod tables;
pub(crate) mod typed;
mod version;

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::any::TypeId;

pub use add_batch::BatchRoom;
#[cfg(feature = "serde")]
pub use births::Branch;
pub use changes::{ChangeLog, Changes, WriteStamp};
pub use clock::ChangeTick;
pub use clone_row::LastTables;
pub use entities::{Entities, Location};
pub use flags::Flags;
pub use forwarding::Forwarding;
use hashbrown::HashMap;
pub(crate) use invariants::ensure;
pub use matching::{Chunk, Chunks, Matches};
pub use moves::Place;
pub use scan::Scan;
pub use sparse::SparseSet;
pub use spawn::SpawnPath;
use store::ComponentStore;
pub use table::{Table, TableId};
pub use version::{Version, VersionCell};

use crate::entity::Entity;
use crate::erased::{ValueMut, ValueRef};
use crate::support::{OnceMap, PerCopy, vec_bytes};
use crate::types::{ComponentInfo, TypeIndex};

type Info = &'static ComponentInfo;

/// All entities and components of a manager.
pub struct Storage {
    entities: Entities,
    tables: Vec<Table>,
    /// By type index.
    stores: PerCopy<Vec<ComponentStore>>,
    /// The union of the flags of the stores.
    flags: Flags,
    /// The registered components, in name order.
    components: Vec<Info>,
    /// Those of them that have a sparse set.
    sparse: Vec<Info>,
    /// The index of `Disabled`, once that is registered.
    disabled: Option<TypeIndex>,
    /// Every table that is not vacant, in iteration order.
    order: Vec<TableId>,
    /// The positions in `tables` that a new table can take.
    vacant: BTreeSet<TableId>,
    /// Tables by their *signature*: their sorted type indexes.
    by_signature: HashMap<Box<[TypeIndex]>, TableId>,
    /// The tables of each query so far, by the address of its description.
    matches: Box<OnceMap<usize, Matches, 256>>,
    /// By bundle type: how it is spawned, and where its values go. Emptied when
    /// flags change or tables are freed.
    bundles: Box<OnceMap<TypeId, spawn::BundleRoute, 64>>,
    reclaimer: reclaim::Reclaimer,
    /// Room to build a signature in.
    signature: Vec<TypeIndex>,
    copy_buffers: copy::CopyBuffers,
}

impl Storage {
    pub fn new(tag: u8) -> Self {
        Self {
            entities: Entities::new(tag),
            tables: alloc::vec![Table::new(&[], Flags::NONE)],
            stores: PerCopy::new(Vec::new()),
            flags: Flags::NONE,
            components: Vec::new(),
            sparse: Vec::new(),
            disabled: None,
            order: alloc::vec![TableId::EMPTY],
            vacant: BTreeSet::new(),
            by_signature: HashMap::from_iter([(Box::default(), TableId::EMPTY)]),
            matches: Box::new(OnceMap::new()),
            bundles: Box::new(OnceMap::new()),
            reclaimer: reclaim::Reclaimer::new(0),
            signature: Vec::new(),
            copy_buffers: copy::CopyBuffers::default(),
        }
    }

    /// Panics if another copy of the library made it.
    #[inline(always)]
    pub fn assert_own_copy(&self) {
        self.stores.assert_own_copy();
    }

    #[inline(always)]
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// Takes the first `count` ids that [`Entities::peek`] promised out of circulation.
    pub fn commit_ids(&mut self, count: usize) {
        self.entities.commit(count);
    }

    /// Starts the log that [`Entities::moves`] returns anew.
    pub fn restart_moves(&mut self, forwarding: Box<Forwarding>) {
        self.entities.restart_moves(forwarding);
    }

    /// Working memory for reading that log, which [`restart_moves`](Self::restart_moves) takes back.
    pub fn take_forwarding(&mut self) -> Box<Forwarding> {
        self.entities.take_forwarding()
    }

    /// Ends a committed id that was never spawned.
    pub fn release_id(&mut self, entity: Entity) {
        if self.entities.is_vacant(entity) {
            self.entities.release(entity);
        }
    }

    /// Gives a storage with no entities `slots` slots, none in use. The ids in `free` are handed
    /// out, last first; every other slot counts as committed.
    #[cfg(feature = "serde")]
    pub fn set_allocator(&mut self, slots: usize, free: Vec<Entity>) -> crate::error::Result<()> {
        self.entities.reset(slots, free)
    }

    /// The start of a component's column in each table, null where there is none.
    #[inline(always)]
    pub fn bases(&self, id: TypeIndex) -> &[*mut u8] {
        match self.stores.get(id.index()) {
            Some(store) => &store.bases,
            None => &[],
        }
    }

    /// The version of a component's column in each table that [`bases`](Self::bases) covers. That of
    /// a sparse set is the first.
    #[inline(always)]
    pub fn versions(&self, id: TypeIndex) -> &[VersionCell] {
        match self.stores.get(id.index()) {
            Some(store) => &store.versions,
            None => &[],
        }
    }

    #[inline(always)]
    pub fn set(&self, id: TypeIndex) -> Option<&SparseSet> {
        self.stores.get(id.index())?.set.as_ref()
    }

    /// The components that have a sparse set, in name order.
    pub fn sparse_components(&self) -> &[&'static ComponentInfo] {
        &self.sparse
    }

    #[inline(always)]
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// About how many bytes it has allocated beside the rows of its tables and sets.
    pub fn overhead_bytes(&self) -> usize {
        /// A column's record, its alignment, and its entries in the lists that go by table.
        const PER_COLUMN: usize = 192;
        let columns = self.tables.iter().map(|table| table.columns.len()).sum::<usize>();
        let sets = self.stores.iter().filter_map(|store| store.set.as_ref()).map(|set| vec_bytes(&set.rows));
        self.entities.heap_bytes()
            + vec_bytes(&self.tables)
            + vec_bytes(&self.stores)
            + size_of_val(&*self.matches)
            + size_of_val(&*self.bundles)
            + self.copy_buffers.heap_bytes()
            + PER_COLUMN * columns
            + sets.sum::<usize>()
    }

    /// The number of every table, in iteration order.
    pub fn table_order(&self) -> &[TableId] {
        &self.order
    }

    /// Every table, in iteration order.
    pub fn ordered_tables(&self) -> impl Iterator<Item = &Table> + Clone {
        self.order.iter().map(|id| &self.tables[id.index()])
    }

    /// Every table in iteration order, and then the dense part of each sparse set.
    pub fn tables_and_sets(&self) -> impl Iterator<Item = &Table> {
        let sets = self.sparse_components().iter().filter_map(|info| Some(self.set(info.id())?.dense()));
        self.ordered_tables().chain(sets)
    }

    /// The tables that have a component, or the dense part of its sparse set, in iteration order.
    pub fn tables_with(&self, id: TypeIndex) -> impl Iterator<Item = &Table> + Clone {
        self.numbered_tables_with(id).map(|(_, table)| table)
    }

    /// Each column of a component that has rows, with its table and its version, in iteration order.
    #[cfg(feature = "serde")]
    pub fn columns(
        &self,
        id: TypeIndex,
    ) -> impl Iterator<Item = (&Table, crate::erased::ValueSlice<'_>, Version)> {
        self.numbered_tables_with(id).filter(|(_, table)| table.len() > 0).map(move |(table_id, table)| {
            let first = table.value(table.position(id).expect("it has the component"), 0);
            // SAFETY: `first` points to the start of the column, whose rows below `len` are initialised.
            let values = unsafe { crate::erased::ValueSlice::new(first, table.len()) };
            (table, values, self.versions(id)[table_id.index()].get())
        })
    }

    fn numbered_tables_with(&self, id: TypeIndex) -> impl Iterator<Item = (TableId, &Table)> + Clone {
        let tables = self.stores.get(id.index()).map_or(&[][..], |store| &store.tables);
        let set = self.set(id).map(|set| (TableId::EMPTY, set.dense()));
        set.into_iter().chain(tables.iter().map(|&id| (id, &self.tables[id.index()])))
    }

    #[inline]
    fn table_has(&self, table: TableId, id: TypeIndex) -> bool {
        self.bases(id).get(table.index()).is_some_and(|base| !base.is_null())
    }

    #[inline]
    pub fn has(&self, entity: Entity, id: TypeIndex) -> bool {
        self.entities.locate(entity).is_some_and(|at| match self.set(id) {
            Some(set) => set.position(entity).is_some(),
            None => self.table_has(at.table, id),
        })
    }

    /// Where a component of a live entity is.
    fn cell(&self, entity: Entity, id: TypeIndex) -> Option<Cell<'_>> {
        let at = self.entities.locate(entity)?;
        let (table_id, table, row) = match self.set(id) {
            Some(set) => (TableId::EMPTY, set.dense(), set.position(entity)?),
            None => (at.table, &self.tables[at.table.index()], at.row),
        };
        let column = table.position(id)?;
        Some(Cell { table, column, row, version: &self.versions(id)[table_id.index()] })
    }

    /// Where every value of a component is, in iteration order.
    fn cells(&self, id: TypeIndex) -> impl Iterator<Item = (Entity, Cell<'_>)> {
        self.numbered_tables_with(id).flat_map(move |(table_id, table)| {
            let column = table.position(id).expect("it has the component");
            let version = &self.versions(id)[table_id.index()];
            let cell = move |row| Cell { table, column, row, version };
            table.entities().iter().enumerate().map(move |(row, &entity)| (entity, cell(row)))
        })
    }

    pub fn value(&self, entity: Entity, id: TypeIndex) -> Option<ValueRef<'_>> {
        self.cell(entity, id).map(Cell::get)
    }

    /// Marks the value as changed.
    pub fn value_mut(&mut self, entity: Entity, id: TypeIndex, now: ChangeTick) -> Option<ValueMut<'_>> {
        // SAFETY: the result keeps the entire storage borrowed mutably.
        self.cell(entity, id).map(|cell| unsafe { cell.get_mut(now) })
    }

    /// Every value of each component in turn, in iteration order.
    pub fn values(
        &self,
        components: impl IntoIterator<Item = Info>,
    ) -> impl Iterator<Item = (Entity, Info, ValueRef<'_>)> {
        components
            .into_iter()
            .flat_map(|info| self.cells(info.id()).map(move |(entity, cell)| (entity, info, cell.get())))
    }

    /// The same for distinct components; each value is marked as changed when it is yielded.
    pub fn values_mut(
        &mut self,
        components: Vec<Info>,
        now: ChangeTick,
    ) -> impl Iterator<Item = (Entity, Info, ValueMut<'_>)> {
        assert!(components.iter().enumerate().all(|(at, info)| !components[..at].contains(info)));
        let storage = &*self;
        components.into_iter().flat_map(move |info| {
            // SAFETY: the result keeps the entire storage borrowed mutably, and each cell comes once.
            storage.cells(info.id()).map(move |(entity, cell)| (entity, info, unsafe { cell.get_mut(now) }))
        })
    }

    /// The components of an entity: those of its table, then the sparse ones.
    pub fn components_of(&self, entity: Entity) -> impl Iterator<Item = &'static ComponentInfo> {
        self.entities.locate(entity).into_iter().flat_map(move |at| {
            let sparse = self.sparse.iter().copied().filter(move |info| self.has(entity, info.id()));
            self.tables[at.table.index()].components().chain(sparse)
        })
    }
}

/// One value in a table, or in the dense part of a sparse set.
#[derive(Clone, Copy)]
struct Cell<'w> {
    table: &'w Table,
    column: usize,
    row: usize,
    version: &'w VersionCell,
}

impl<'w> Cell<'w> {
    fn get(self) -> ValueRef<'w> {
        self.table.value(self.column, self.row)
    }

    /// Marks the value as changed.
    ///
    /// # Safety
    /// Nothing else uses the value during `'w`.
    unsafe fn get_mut(self, now: ChangeTick) -> ValueMut<'w> {
        self.version.touch();
        // SAFETY: nothing else uses the value, as this function requires.
        unsafe { self.table.value_mut(self.column, self.row, now) }
    }
}

/// Sets `list[index]`, first filling any gap before it.
#[inline]
pub fn set_growing<T: Clone>(list: &mut Vec<T>, index: usize, value: T, filler: T) {
    if list.len() <= index {
        list.resize(index + 1, filler);
    }
    list[index] = value;
}
