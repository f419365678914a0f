//! Telling apart two entities that got one id in histories which have diverged.
//!
//! A restore rolls the id allocator back, so the same id can go to a rocket in one history and to a
//! goblin in another. Each restore therefore starts a new *branch*, and an entity born after one
//! records it. A manager that was never restored records nothing.

use alloc::vec::Vec;
use core::num::NonZeroU32;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use super::set_growing;
use crate::entity::Entity;

/// A stretch of history in which no id is handed out twice. It is only ever compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Branch(NonZeroU32);

impl Branch {
    /// A number comes again only after four billion others.
    fn new() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NonZeroU32::MIN.saturating_add(NEXT.fetch_add(1, Relaxed)))
    }
}

pub struct Births {
    /// The branch that began when the first manager of this history was made.
    first: Branch,
    /// The branch since the last restore, if there was one.
    current: Option<Branch>,
    /// By slot: the branch of its latest entity, unless that is the first.
    by_slot: Vec<Option<Branch>>,
}

impl Births {
    pub fn new() -> Self {
        Self { first: Branch::new(), current: None, by_slot: Vec::new() }
    }

    #[inline(always)]
    pub fn record(&mut self, entities: &[Entity]) {
        if self.current.is_some() {
            self.record_in_branch(entities);
        }
    }

    #[inline(never)]
    fn record_in_branch(&mut self, entities: &[Entity]) {
        for entity in entities {
            set_growing(&mut self.by_slot, entity.index() as usize, self.current, None);
        }
    }

    /// The branch in which a live entity was born.
    pub fn branch_of(&self, entity: Entity) -> Branch {
        self.by_slot.get(entity.index() as usize).copied().flatten().unwrap_or(self.first)
    }

    /// Starts a new branch of the history of `source`. The births of its entities are copied separately.
    pub fn branch_from(&mut self, source: &Self) {
        (self.first, self.current) = (source.first, Some(Branch::new()));
    }

    pub fn copy_all(&mut self, source: &Self) {
        self.by_slot.clone_from(&source.by_slot);
    }

    /// For a copy in which the other live entities are equal already. The entry of a vacant slot is never read.
    pub fn copy_some(&mut self, source: &Self, entities: &[Entity]) {
        self.by_slot.resize(source.by_slot.len(), None);
        for index in entities.iter().map(|entity| entity.index() as usize) {
            if let Some(&branch) = source.by_slot.get(index) {
                self.by_slot[index] = branch;
            }
        }
    }

    pub fn heap_bytes(&self) -> usize {
        crate::support::vec_bytes(&self.by_slot)
    }

    pub fn shrink_to_fit(&mut self) {
        self.by_slot.shrink_to_fit();
    }
}
