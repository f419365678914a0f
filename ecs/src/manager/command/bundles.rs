//! Commands that add a bundle where it is absent, or to many entities.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{CommandTarget, Commands, ParCommands};
use crate::entity::Entity;
use crate::error::Error;
use crate::storage::bundle::{self, Bundle, is_bulky};

impl Commands<'_> {
    /// Adds those of a bundle's components that the entity lacks when the command applies.
    #[doc(alias = "insert_if_new")]
    pub fn add_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        const { bundle::assert_distinct::<B>() };
        self.push_add_absent(entity, bundle);
    }

    /// The same, for a caller that has made the compile-time check.
    pub(crate) fn push_add_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        let target = CommandTarget::Existing(entity);
        if const { is_bulky::<B>() } {
            let mut bundle = Box::new(Some(bundle));
            return self.push(target, move |world| world.add_absent(entity, &mut *bundle).map(drop));
        }
        self.push(target, move |world| world.add_absent(entity, &mut Some(bundle)).map(drop));
    }

    /// As [`EntityManager::add_batch`](crate::EntityManager::add_batch), for those of the entities that
    /// are alive when it applies. If any is gone, the first such is listed as rejected.
    #[doc(alias = "insert_batch")]
    pub fn add_batch<B: Bundle>(&mut self, batch: impl IntoIterator<Item = (Entity, B)>) {
        const { bundle::assert_distinct::<B>() };
        let mut batch: Vec<_> = batch.into_iter().collect();
        let ids = batch.iter().map(|pair| pair.0);
        let mut promised: Vec<_> = ids.filter(|&entity| !self.world.is_alive(entity)).collect();
        promised.sort_unstable();
        let epoch = self.world.epoch;
        self.push(CommandTarget::Batch, move |world| {
            // After a restore, an id that was promised may be another entity's.
            let is_void = |entity| world.epoch != epoch && promised.binary_search(&entity).is_ok();
            let is_gone = |entity| !world.is_alive(entity) || is_void(entity);
            let first_gone = batch.iter().map(|pair| pair.0).find(|&entity| is_gone(entity));
            if first_gone.is_some() {
                batch.retain(|pair| !is_gone(pair.0));
            }
            world.add_each(batch)?;
            first_gone.map_or(Ok(()), |entity| Err(Error::NoSuchEntity { entity }))
        });
    }
}

impl ParCommands<'_> {
    /// As [`Commands::add_if_absent`].
    pub fn add_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) {
        const { bundle::assert_distinct::<B>() };
        self.0.push_add_absent(entity, bundle);
    }
}
