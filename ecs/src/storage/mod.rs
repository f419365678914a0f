//! Where entities and their data live. This layer knows ids and vtables, and no rules.
//!
//! Invariants of [`Storage`]:
//! - a live entity's slot names a table and a row, and that row names the entity;
//! - a table has one column per component of its set, in name order, with a value in every row;
//! - a store's `bases` point to its column in each table that has one, and are null elsewhere;
//! - a sparse set holds only live entities.

#[cfg(feature = "serde")]
mod bulk;
pub(crate) mod bundle;
mod changes;
mod clock;
mod copy;
mod entities;
mod invariants;
mod matching;
mod rows;
mod scan;
mod shortcuts;
mod sparse;
mod table;
pub(crate) mod typed;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cmp::Ordering;

pub use changes::{ChangeLog, Changes, WriteStamp};
pub use clock::ChangeTick;
pub use entities::{Entities, Location};
use hashbrown::HashMap;
pub(crate) use invariants::ensure;
pub use matching::{Chunk, Chunks, Matches};
pub use scan::Scan;
pub use sparse::SparseSet;
pub use table::{Table, TableId};

use crate::entity::Entity;
use crate::erased::{Buffer, Cloned, ValueMut, ValueRef, Vtable};
use crate::error::{Error, Result};
use crate::support::OnceMap;
use crate::types::TypeIndex;

/// What storage knows of a type.
pub struct Stored {
    pub id: TypeIndex,
    pub vtable: &'static Vtable,
    pub name: &'static str,
    pub path: &'static str,
    /// The file, line, column and crate version of the definition.
    pub source: (&'static str, u32, u32, Option<&'static str>),
    pub sparse: bool,
    pub tracked: bool,
    pub transient: bool,
    /// Whether a hook, index or log must hear when it is added or removed.
    pub watched: bool,
}

impl Stored {
    /// The order of everything that lists types: the same in every process.
    pub fn order(&self, other: &Self) -> Ordering {
        if self.id == other.id {
            return Ordering::Equal;
        }
        (self.name, self.path, self.source, self.id).cmp(&(other.name, other.path, other.source, other.id))
    }
}

/// Where the values of one component are.
#[derive(Default)]
pub struct Store {
    /// By table. It may be shorter than the list of tables.
    bases: Vec<*mut u8>,
    /// By table: the table that differs from it in this component alone, where that is known.
    edges: Vec<Option<TableId>>,
    /// Whether adding and removing it needs no step but the move.
    plain: bool,
    set: Option<SparseSet>,
    /// The tables that have it, in iteration order.
    tables: Vec<TableId>,
    stored: Option<&'static Stored>,
}

// SAFETY: the pointers lead into tables of the same `Storage`, whose values are `Send + Sync`.
unsafe impl Send for Store {}
// SAFETY: as above.
unsafe impl Sync for Store {}

/// All entities and components of a manager.
pub struct Storage {
    entities: Entities,
    tables: Vec<Table>,
    /// By type number.
    stores: Vec<Store>,
    /// The components that have a sparse set, in name order.
    sparse: Vec<&'static Stored>,
    /// Every table, in iteration order.
    order: Vec<TableId>,
    /// Tables by their sorted type numbers.
    by_signature: HashMap<Box<[TypeIndex]>, TableId>,
    /// By the address of a query's description. Emptied when a table is added.
    matches: Box<OnceMap<usize, Matches, 256>>,
    signature: Vec<TypeIndex>,
    /// Memory that the next `prepare_copy` uses again.
    spare: (Vec<Buffer>, Vec<Cloned>, Vec<Option<TableId>>),
}

impl Storage {
    pub fn new(tag: u8) -> Self {
        Self {
            entities: Entities::new(tag),
            tables: alloc::vec![Table::new(&[])],
            stores: Vec::new(),
            sparse: Vec::new(),
            order: alloc::vec![TableId::EMPTY],
            by_signature: HashMap::from_iter([(Box::default(), TableId::EMPTY)]),
            matches: Box::new(OnceMap::new()),
            signature: Vec::new(),
            spare: Default::default(),
        }
    }

    #[inline(always)]
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// Takes the first `count` ids that [`Entities::peek`] promised out of circulation.
    pub fn commit_ids(&mut self, count: usize) {
        self.entities.commit(count);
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
    pub fn set_allocator(&mut self, slots: usize, free: Vec<Entity>) -> Result<()> {
        self.entities.reset(slots, free)
    }

    pub fn register(&mut self, stored: &'static Stored) {
        if self.stores.len() <= stored.id.index() {
            self.stores.resize_with(stored.id.index() + 1, Store::default);
        }
        let store = &mut self.stores[stored.id.index()];
        if store.stored.is_some() {
            return;
        }
        (store.stored, store.plain) = (Some(stored), !stored.watched);
        if stored.sparse {
            store.set = Some(SparseSet::new(stored));
            let at = self.sparse.partition_point(|other| other.order(stored).is_lt());
            self.sparse.insert(at, stored);
        }
    }

    /// Turns off the shortcuts for a registered component, because a rule names it.
    pub fn mark_ruled(&mut self, id: TypeIndex) {
        self.stores[id.index()].plain = false;
    }

    pub fn is_plain(&self, id: TypeIndex) -> bool {
        self.stores.get(id.index()).is_some_and(|store| store.plain)
    }

    /// The start of a component's column in each table, null where there is none.
    #[inline(always)]
    pub fn bases(&self, id: TypeIndex) -> &[*mut u8] {
        match self.stores.get(id.index()) {
            Some(store) => &store.bases,
            None => &[],
        }
    }

    #[inline(always)]
    pub fn set(&self, id: TypeIndex) -> Option<&SparseSet> {
        self.stores.get(id.index())?.set.as_ref()
    }

    /// The components that have a sparse set, in name order.
    pub fn sparse_components(&self) -> &[&'static Stored] {
        &self.sparse
    }

    #[inline(always)]
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// Every table, in iteration order.
    pub fn ordered_tables(&self) -> impl Iterator<Item = &Table> + Clone {
        self.order.iter().map(|id| &self.tables[id.index()])
    }

    /// The tables that have a component, or the dense part of its sparse set, in iteration order.
    pub fn tables_with(&self, id: TypeIndex) -> impl Iterator<Item = &Table> + Clone {
        let tables = self.stores.get(id.index()).map_or(&[][..], |store| &store.tables);
        self.set(id).map(SparseSet::dense).into_iter().chain(tables.iter().map(|id| &self.tables[id.index()]))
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

    /// The table and row that would hold a component of a live entity.
    fn holder(&self, entity: Entity, id: TypeIndex) -> Option<(&Table, usize)> {
        let at = self.entities.locate(entity)?;
        match self.set(id) {
            Some(set) => Some((set.dense(), set.position(entity)?)),
            None => Some((&self.tables[at.table.index()], at.row)),
        }
    }

    pub fn value(&self, entity: Entity, id: TypeIndex) -> Option<ValueRef<'_>> {
        let (table, row) = self.holder(entity, id)?;
        Some(table.value(table.position(id)?, row))
    }

    /// Marks the value as changed.
    pub fn value_mut(&mut self, entity: Entity, id: TypeIndex, now: ChangeTick) -> Option<ValueMut<'_>> {
        let (table, row) = self.holder(entity, id)?;
        // SAFETY: the whole storage is borrowed mutably.
        Some(unsafe { table.value_mut(table.position(id)?, row, now) })
    }

    /// Every value of each component in turn, in iteration order.
    pub fn values(
        &self,
        ids: impl IntoIterator<Item = TypeIndex>,
    ) -> impl Iterator<Item = (Entity, TypeIndex, ValueRef<'_>)> {
        ids.into_iter().flat_map(|id| {
            self.cells(id).map(move |(e, table, column, row)| (e, id, table.value(column, row)))
        })
    }

    /// The same for distinct components; each value is marked as changed when it is yielded.
    pub fn values_mut(
        &mut self,
        ids: Vec<TypeIndex>,
        now: ChangeTick,
    ) -> impl Iterator<Item = (Entity, TypeIndex, ValueMut<'_>)> {
        assert!(ids.iter().enumerate().all(|(at, id)| !ids[..at].contains(id)));
        let storage = &*self;
        ids.into_iter().flat_map(move |id| {
            // SAFETY: the whole storage is borrowed mutably, and each cell comes once.
            storage
                .cells(id)
                .map(move |(e, table, column, row)| (e, id, unsafe { table.value_mut(column, row, now) }))
        })
    }

    fn cells(&self, id: TypeIndex) -> impl Iterator<Item = (Entity, &Table, usize, usize)> {
        self.tables_with(id).filter_map(move |table| Some((table, table.position(id)?))).flat_map(
            |(table, column)| {
                table.entities().iter().enumerate().map(move |(row, &e)| (e, table, column, row))
            },
        )
    }

    /// The components of an entity: those of its table, then the sparse ones.
    pub fn components_of(&self, entity: Entity) -> impl Iterator<Item = &'static Stored> {
        self.entities.locate(entity).into_iter().flat_map(move |at| {
            let sparse = self.sparse.iter().copied().filter(move |stored| self.has(entity, stored.id));
            self.tables[at.table.index()].components().chain(sparse)
        })
    }

    /// The table that differs from `from` by having, or by lacking, the registered `components`.
    fn table_beside(
        &mut self,
        from: TableId,
        components: impl Iterator<Item = &'static Stored>,
        present: bool,
    ) -> Result<TableId> {
        let mut signature = core::mem::take(&mut self.signature);
        signature.clear();
        signature.extend(
            components.filter(|c| !c.sparse && self.table_has(from, c.id) != present).map(|stored| stored.id),
        );
        let single = if let [only] = signature[..] { Some(only.index()) } else { None };
        let known = single.and_then(|id| *self.stores[id].edges.get(from.index())?);
        if signature.is_empty() || known.is_some() {
            self.signature = signature;
            return Ok(known.unwrap_or(from));
        }
        let changed = signature.len();
        for stored in self.tables[from.index()].components() {
            if !signature[..changed].contains(&stored.id) {
                signature.push(stored.id);
            }
        }
        if !present {
            signature.drain(..changed);
        }
        signature.sort_unstable();
        signature.dedup();
        let found = self.by_signature.get(&signature[..]).copied();
        let to = found.map_or_else(|| self.add_table(&signature), Ok);
        self.signature = signature;
        let to = to?;
        if let Some(id) = single {
            set_growing(&mut self.stores[id].edges, from.index(), Some(to), None);
            set_growing(&mut self.stores[id].edges, to.index(), Some(from), None);
        }
        Ok(to)
    }

    #[cold]
    fn add_table(&mut self, signature: &[TypeIndex]) -> Result<TableId> {
        let id = TableId::new(self.tables.len())
            .ok_or(Error::Capacity { what: "more than 262,144 combinations of table components" })?;
        let stored =
            |id: &TypeIndex| self.stores[id.index()].stored.expect("components are registered first");
        let mut components: Vec<_> = signature.iter().map(stored).collect();
        components.sort_unstable_by(|a, b| a.order(b));
        self.tables.push(Table::new(&components));
        let tables = &self.tables;
        let insert = |list: &mut Vec<TableId>| {
            let at = list.partition_point(|other| tables[other.index()].order(&tables[id.index()]).is_lt());
            list.insert(at, id);
        };
        insert(&mut self.order);
        signature.iter().for_each(|component| insert(&mut self.stores[component.index()].tables));
        self.by_signature.insert(signature.into(), id);
        self.refresh_bases(id);
        self.matches.clear();
        Ok(id)
    }

    fn refresh_bases(&mut self, table: TableId) {
        for (id, base) in self.tables[table.index()].bases() {
            set_growing(&mut self.stores[id.index()].bases, table.index(), base, core::ptr::null_mut());
        }
    }

    #[inline]
    fn reserve_rows(&mut self, table: TableId, additional: usize) -> Result<()> {
        if self.tables[table.index()].spare() < additional {
            self.tables[table.index()].grow(additional)?;
            self.refresh_bases(table);
        }
        Ok(())
    }

    pub fn shrink_to_fit(&mut self) {
        for position in 0..self.order.len() {
            let table = self.order[position];
            self.tables[table.index()].shrink_to_fit();
            self.refresh_bases(table);
        }
        self.stores.iter_mut().filter_map(|store| store.set.as_mut()).for_each(SparseSet::shrink_to_fit);
        self.entities.shrink_to_fit();
        self.spare = Default::default();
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
