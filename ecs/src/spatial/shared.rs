//! The one index that a manager keeps for each kind of `Near`, and when it is rebuilt.
//!
//! It is working memory, not state: it is current if the versions of what it copies, and the space, are
//! those that it was built from. So a restore or a load needs to do nothing to it.
//!
//! Systems borrow it without counting. The manager's clock tells when they are done: it advances before
//! each system, wave or observer that takes a `Near`, which needs `&mut EntityManager`. So an index that
//! was lent at another tick is borrowed no more, and one that was lent at this tick is lent again as it is.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ptr::NonNull;

use super::grid::Buffers;
use super::{NearData, Space, Spatial, SpatialIndex};
use crate::access::Access;
use crate::entity::Entity;
use crate::manager::EntityManager;
use crate::query::{Param, QueryFilter, QueryRef};
use crate::storage::{ChangeTick, Version};
use crate::support::Lock;

type Index<P, D> = SpatialIndex<<P as Spatial>::Point, D>;
type Rows<P, D> = (Entity, &'static P, <D as NearData>::__Borrowed);

/// The query that an index is a copy of.
pub const fn source<P: Spatial, D: NearData, F: QueryFilter>() -> &'static Access {
    <(Rows<P, D>, F)>::ACCESS
}

pub struct Shared<P: Spatial, D> {
    index: Arc<Index<P, D>>,
    /// The space that `index` was built in, with `versions`. `None` while it is not complete.
    space: Option<Space<P::Point>>,
    versions: Vec<Version>,
    /// The index that systems may be borrowing, and the tick at which they got it.
    lent: Option<(ChangeTick, Arc<Index<P, D>>)>,
    present_versions: Vec<Version>,
    buffers: Buffers<P::Point>,
}

impl<P: Spatial, D: NearData> Shared<P, D> {
    fn with<F: QueryFilter + 'static, R>(world: &EntityManager, then: impl FnOnce(&mut Self) -> R) -> R {
        world.state.storage.assert_own_copy();
        let key = TypeId::of::<(P, D, F)>();
        let any = world.spatial_indexes.get(key).unwrap_or_else(|| {
            let shared = Self {
                index: Arc::new(SpatialIndex::new(world.instruction_set())),
                space: None,
                versions: Vec::new(),
                lent: None,
                present_versions: Vec::new(),
                buffers: Buffers::default(),
            };
            world.spatial_indexes.insert(key, Box::new(Lock::new(shared)))
        });
        any.downcast_ref::<Lock<Self>>().expect("the key names its type").with(|shared| {
            shared.lent.take_if(|(tick, _)| *tick != world.state.clock);
            then(shared)
        })
    }

    /// The index for a system or observer. It stays where it is, unchanged, until the manager is next
    /// borrowed mutably. Nothing may be writing what [`source`] reads.
    pub fn lend<F: QueryFilter + 'static>(world: &EntityManager) -> NonNull<Index<P, D>> {
        Self::with::<F, _>(world, |shared| {
            if shared.lent.is_none() {
                shared.refresh::<F>(world);
            }
            let (_, index) = shared.lent.get_or_insert_with(|| (world.state.clock, shared.index.clone()));
            NonNull::from(&**index)
        })
    }

    /// The index for any other code.
    pub fn share<F: QueryFilter + 'static>(world: &EntityManager) -> Arc<Index<P, D>> {
        Self::with::<F, _>(world, |shared| {
            shared.refresh::<F>(world);
            shared.index.clone()
        })
    }

    fn refresh<F: QueryFilter>(&mut self, world: &EntityManager) {
        let (space, storage, source) = (world.space::<P>(), &world.state.storage, source::<P, D, F>());
        self.present_versions.clear();
        let is_conclusive = storage.list_versions(source, &mut self.present_versions);
        let same_set = self.index.grid().instruction_set() == world.instruction_set();
        if is_conclusive && same_set && self.space == Some(space) && self.versions == self.present_versions {
            return;
        }
        self.space = None;
        if !same_set || Arc::get_mut(&mut self.index).is_none() {
            self.index = Arc::new(SpatialIndex::new(world.instruction_set()));
        }
        let rows = QueryRef::<Rows<P, D>, F>::unchecked(world);
        Arc::get_mut(&mut self.index).expect("it is not shared").rebuild(
            space,
            &mut self.buffers,
            rows.count(),
            rows.iter().map(|(_, place, _)| place.point()),
            rows.iter().map(|(entity, _, data)| (entity, D::__copy(data))),
        );
        core::mem::swap(&mut self.versions, &mut self.present_versions);
        self.space = Some(space);
    }
}
