//! The new ids of a merge, and the remapping of each `Entity` inside a merged value.
//!
//! The map is a thread-local that `Entity`'s `Deserialize` consults. A wrapper around the
//! deserializer would miss the ids in untagged enums and flattened structs, which serde buffers.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;

use crate::entity::Entity;
use crate::support::ScopeGuard;

/// The entities that a [`merge`](crate::EntityManager::merge) made, and the ids that they had in
/// the save.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdMap {
    /// Pairs of an old and a new id, sorted by the old one.
    pairs: Vec<(Entity, Entity)>,
    entities: Vec<Entity>,
}

impl IdMap {
    pub(in crate::persist) fn new(old: &[Option<Entity>], entities: Vec<Entity>) -> Self {
        let mut pairs: Vec<_> =
            old.iter().zip(&entities).filter_map(|(&old, &new)| Some((old?, new))).collect();
        pairs.sort_unstable();
        Self { pairs, entities }
    }

    /// The new id of the entity that had the id `old` in the save.
    #[must_use]
    pub fn get(&self, old: Entity) -> Option<Entity> {
        self.pairs.binary_search_by_key(&old, |pair| pair.0).ok().map(|at| self.pairs[at].1)
    }

    /// The old and the new id of each entity that had one in the save, by old id.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> + Clone {
        self.pairs.iter().copied()
    }

    /// Every new entity, in the order of the save.
    #[must_use]
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The number of new entities.
    #[must_use]
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether the save had no entity.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }
}

/// What becomes of each id that is deserialized.
pub struct Remap {
    /// The new ids of a merge, in which any other id becomes [`Entity::DEAD`]. A load has none.
    new_ids: Option<Rc<IdMap>>,
    /// The ids that each become a dead id of their own, sorted.
    distinct_dead: Vec<Entity>,
    /// The ids that were read and have no new id, with repeats.
    unmapped: RefCell<Vec<Entity>>,
}

impl Remap {
    pub fn new(new_ids: Option<Rc<IdMap>>, distinct_dead: Vec<Entity>) -> Rc<Self> {
        Rc::new(Self { new_ids, distinct_dead, unmapped: RefCell::default() })
    }

    pub fn take_unmapped(&self) -> Vec<Entity> {
        self.unmapped.take()
    }

    fn apply(&self, id: Entity) -> Entity {
        if let Some(new) = self.new_ids.as_ref().and_then(|new_ids| new_ids.get(id)) {
            return new;
        }
        self.unmapped.borrow_mut().push(id);
        match self.distinct_dead.binary_search(&id) {
            Ok(number) => Entity::distinct_dead(number),
            Err(_) if self.new_ids.is_some() => Entity::DEAD,
            Err(_) => id,
        }
    }
}

std::thread_local! {
    static CURRENT: RefCell<Option<Rc<Remap>>> = const { RefCell::new(None) };
    static WRITTEN: RefCell<Option<Vec<Entity>>> = const { RefCell::new(None) };
}

/// Calls `read`. Meanwhile, each `Entity` that this thread deserializes is remapped by `map`, if any.
pub fn remapping<T>(map: Option<Rc<Remap>>, read: impl FnOnce() -> T) -> T {
    let outer = CURRENT.try_with(|current| current.replace(map)).unwrap_or_default();
    let _restore =
        ScopeGuard::new(outer, |outer| _ = CURRENT.try_with(|current| current.replace(outer.take())));
    read()
}

/// Returns the new id for one that was just deserialized. Outside a load or merge that is the same id.
pub fn remap(id: Entity) -> Entity {
    let mapped = CURRENT.try_with(|map| map.borrow().as_ref().map(|map| map.apply(id)));
    mapped.unwrap_or_default().unwrap_or(id)
}

/// Calls `write`, and returns each `Entity` that this thread serialized meanwhile.
pub fn written_by(write: impl FnOnce()) -> Vec<Entity> {
    let outer = WRITTEN.try_with(|written| written.replace(Some(Vec::new()))).unwrap_or_default();
    let _restore =
        ScopeGuard::new(outer, |outer| _ = WRITTEN.try_with(|written| written.replace(outer.take())));
    write();
    WRITTEN.try_with(RefCell::take).unwrap_or_default().unwrap_or_default()
}

/// Records an id that is being serialized, for [`written_by`].
#[inline]
pub fn note_written(id: Entity) {
    _ = WRITTEN.try_with(|written| written.borrow_mut().as_mut().map(|written| written.push(id)));
}
