//! What one manager keeps for one component type.

use alloc::vec::Vec;

use super::{Flags, SparseSet, Storage, TableId, VersionCell};
use crate::types::{ComponentInfo, TypeIndex};

type Info = &'static ComponentInfo;

/// The record of a component in one manager: where its values are, and which rules name it.
///
/// The lists that go by table may be shorter than the list of tables.
#[derive(Default)]
pub struct ComponentStore {
    /// By table: the start of its column, or null.
    pub(super) bases: Vec<*mut u8>,
    /// The same, but null for the tables of disabled entities. A look-up through it needs no other test.
    pub(super) enabled_bases: Vec<*mut u8>,
    /// By table: the version of its column. It is as long as `bases`. That of a sparse set stands
    /// at [`TableId::EMPTY`], a table with no column.
    pub(super) versions: Vec<VersionCell>,
    /// By table: the table that differs from it in this component alone, where that is known.
    pub(super) edges: Vec<Option<TableId>>,
    pub(super) flags: Flags,
    pub(super) set: Option<SparseSet>,
    /// The tables that have it, in iteration order.
    pub(super) tables: Vec<TableId>,
    /// `None` until the type is registered.
    pub(super) info: Option<Info>,
    /// The components that require it, in name order.
    pub(crate) required_by: Vec<Info>,
    /// Those that it excludes and those that exclude it, in name order.
    pub(crate) excluded: Vec<Info>,
}

// SAFETY: the pointers lead into tables of the same `Storage`, whose values are `Send`.
unsafe impl Send for ComponentStore {}
// SAFETY: the pointers lead into tables of the same `Storage`, whose values are `Sync`.
unsafe impl Sync for ComponentStore {}

impl ComponentStore {
    pub(super) fn set_base(&mut self, table: TableId, base: *mut u8, disabled: bool) {
        if self.bases.len() <= table.index() {
            self.bases.resize(table.index() + 1, core::ptr::null_mut());
            self.enabled_bases.resize(table.index() + 1, core::ptr::null_mut());
            self.versions.resize_with(table.index() + 1, VersionCell::default);
        }
        self.bases[table.index()] = base;
        self.enabled_bases[table.index()] = if disabled { core::ptr::null_mut() } else { base };
    }

    /// Notes a write to the value of an entity in `table`.
    #[inline(always)]
    pub(super) fn touch(&self, table: TableId, sparse: bool) {
        if let Some(version) = self.versions.get(if sparse { TableId::EMPTY } else { table }.index()) {
            version.touch();
        }
    }
}

fn insert_in_order(list: &mut Vec<Info>, info: Info) {
    if let Err(at) = list.binary_search_by(|listed| listed.order(info)) {
        list.insert(at, info);
    }
}

impl Storage {
    /// Makes the store of a component. Returns `false` if it has one already.
    #[inline]
    pub fn register(&mut self, info: Info) -> bool {
        (info.linked_copy)().assert_current();
        let is_new = self.stores.get(info.id().index()).is_none_or(|store| store.info.is_none());
        if is_new {
            self.add_store(info);
        }
        is_new
    }

    #[cold]
    fn add_store(&mut self, info: Info) {
        let index = info.id().index();
        let len = self.stores.len().max(index + 1);
        self.stores.resize_with(len, ComponentStore::default);
        let store = &mut self.stores[index];
        (store.info, store.flags) = (Some(info), Flags::of(info));
        self.flags = self.flags | store.flags;
        insert_in_order(&mut self.components, info);
        if info.subject.is_disabled() {
            self.disabled = Some(info.id());
        }
        if info.is_sparse() {
            store.set = Some(SparseSet::new(info));
            store.set_base(TableId::EMPTY, core::ptr::null_mut(), false);
            insert_in_order(&mut self.sparse, info);
        }
    }

    /// The registered components, in name order.
    pub fn components(&self) -> &[Info] {
        &self.components
    }

    /// The store of a registered component.
    #[inline]
    pub fn store(&self, id: TypeIndex) -> &ComponentStore {
        &self.stores[id.index()]
    }

    /// The flags of a registered component.
    #[inline]
    pub fn flags(&self, id: TypeIndex) -> Flags {
        self.store(id).flags
    }

    /// The union of the flags of all components.
    #[inline]
    pub fn all_flags(&self) -> Flags {
        self.flags
    }

    /// Changes the flags of a registered component, at any time. The fast paths follow at once.
    pub fn set_flags(&mut self, id: TypeIndex, flags: Flags) {
        let store = &mut self.stores[id.index()];
        if core::mem::replace(&mut store.flags, flags) == flags {
            return;
        }
        for table in &self.stores[id.index()].tables {
            let table = &mut self.tables[table.index()];
            table.flags = table.components().map(|info| self.stores[info.id().index()].flags).collect();
        }
        self.flags = self.stores.iter().map(|store| store.flags).collect();
        self.bundles.clear();
    }

    /// Records that one registered component requires another.
    pub fn add_requirement(&mut self, owner: Info, required: Info) {
        insert_in_order(&mut self.stores[required.id().index()].required_by, owner);
        self.mark_ruled([owner, required]);
    }

    /// Records that two registered components exclude each other.
    pub fn add_exclusion(&mut self, one: Info, other: Info) {
        insert_in_order(&mut self.stores[one.id().index()].excluded, other);
        insert_in_order(&mut self.stores[other.id().index()].excluded, one);
        self.mark_ruled([one, other]);
    }

    fn mark_ruled(&mut self, components: [Info; 2]) {
        for info in components {
            self.set_flags(info.id(), self.flags(info.id()) | Flags::RULED);
        }
    }
}
