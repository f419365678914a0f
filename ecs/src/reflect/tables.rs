//! Where a manager's memory goes.

use core::fmt;

use crate::entity::Entity;
use crate::index::store::BYTES_PER_MEMBER;
use crate::manager::{EntityManager, ManagerState};
use crate::storage::Table;
use crate::types::ComponentInfo;

/// A table, which holds the entities that have one set of components; or the values of one sparse component.
#[derive(Clone, Copy)]
pub struct TableRef<'w>(&'w Table);

impl<'w> TableRef<'w> {
    /// Its components, sorted by name.
    pub fn components(&self) -> impl Iterator<Item = &'static ComponentInfo> + use<'w> {
        self.0.components()
    }

    /// The entity in each row.
    #[must_use]
    pub fn entities(&self) -> &'w [Entity] {
        self.0.entities()
    }

    /// How many rows it has room for.
    #[must_use]
    pub fn capacity(&self) -> usize {
        self.0.capacity()
    }

    /// The bytes of those rows, with their ids and change marks, but without what the values own.
    #[must_use]
    pub fn heap_bytes(&self) -> usize {
        // Two ticks for a tracked value, and their summaries.
        let cell = |info: &ComponentInfo| info.size() + if info.is_tracked() { 17 } else { 0 };
        self.capacity() * (size_of::<Entity>() + self.components().map(cell).sum::<usize>())
    }
}

impl fmt::Debug for TableRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows of ", self.entities().len())?;
        f.debug_set().entries(self.components().map(ComponentInfo::name)).finish()
    }
}

/// Tables and memory.
impl EntityManager {
    /// Every table in iteration order, and then the set of each sparse component.
    pub fn tables(&self) -> impl Iterator<Item = TableRef<'_>> {
        self.state.storage.tables_and_sets().map(TableRef)
    }

    /// About how many bytes the manager's state takes, and so a snapshot of it. It leaves out what values
    /// own, such as the contents of a `Vec` in a component, and caches such as that of a `Near`.
    #[must_use]
    pub fn heap_bytes(&self) -> usize {
        let ManagerState {
            storage,
            indexes,
            links,
            resources,
            events,
            removals,
            systems: _,
            clock: _,
            hook_commands: _,
        } = &self.state;
        let members = |table: TableRef<'_>| {
            table.entities().len() * table.components().filter(|info| info.is_indexed()).count()
        };
        size_of::<Self>()
            + storage.overhead_bytes()
            + self.tables().map(|table| table.heap_bytes() + members(table) * BYTES_PER_MEMBER).sum::<usize>()
            + indexes.iter().map(|(_, index)| index.heap_bytes()).sum::<usize>()
            + links.iter().map(|(_, links)| links.heap_bytes()).sum::<usize>()
            + resources.iter().map(|(info, _)| info.size()).sum::<usize>()
            + events.iter().chain(removals.iter()).map(|(_, queue)| queue.get().heap_bytes()).sum::<usize>()
    }
}
