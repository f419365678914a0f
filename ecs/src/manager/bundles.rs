//! Calls on bundles beyond adding and removing one: taking it by value, adding it where it is absent,
//! and adding one to each of many entities.

use alloc::vec::Vec;
use core::mem::take;

use hashbrown::HashSet;

use super::rules::twice_in_bundle;
use super::{EntityManager, Scratch};
use crate::access::Access;
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::storage::BatchRoom;
use crate::storage::bundle::{self, AnyBundle, Bundle, BundleType, Taken, is_bulky};
use crate::types::{ComponentInfo, PendingComponents};

type Info = &'static ComponentInfo;

/// Bundles.
impl EntityManager {
    /// Takes a bundle's components off an entity, in one move, and returns them: all of them, or none.
    ///
    /// A part that is an `Option` is taken if the entity has all of it. Otherwise it is `None`, and
    /// its components stay.
    ///
    /// # Errors
    /// As for [`remove_component`](Self::remove_component).
    pub fn take<B: Bundle>(&mut self, entity: Entity) -> Result<B> {
        const { bundle::assert_distinct::<B>() };
        let mut taken = None;
        self.take_erased(entity, BundleType::of::<B>(), &mut |values| {
            taken = B::__take(values);
        })?;
        Ok(taken.expect("its components were just removed"))
    }

    fn take_erased(
        &mut self,
        entity: Entity,
        bundle: BundleType,
        assemble: &mut dyn FnMut(&mut Taken<'_>),
    ) -> Result<()> {
        self.change(|world, scratch| {
            let infos = bundle.infos();
            if let Some((_, info)) = infos.iter().enumerate().find(|&(at, info)| infos[..at].contains(info)) {
                return Err(twice_in_bundle(info));
            }
            if let Some(info) =
                world.list_to_take(entity, bundle.access, &mut infos.iter(), &mut scratch.listed)
            {
                return Err(world.missing(entity, info));
            }
            world.remove_listed(entity, scratch)?;
            assemble(&mut Taken(&mut scratch.displaced));
            Ok(())
        })
    }

    /// Lists the components to take for one part of a bundle, whose records are the next in `infos`.
    /// Returns the first that it needs and the entity lacks.
    fn list_to_take(
        &self,
        entity: Entity,
        part: &Access,
        infos: &mut core::slice::Iter<'_, Info>,
        listed: &mut Vec<Info>,
    ) -> Option<Info> {
        match *part {
            Access::All(parts) => parts
                .iter()
                .fold(None, |missing, part| missing.or(self.list_to_take(entity, part, infos, listed))),
            Access::Optional(inner) => {
                let before = listed.len();
                if self.list_to_take(entity, inner, infos, listed).is_some() {
                    listed.truncate(before);
                }
                None
            }
            _ => {
                let info = *infos.next().expect("a bundle lists each of its components");
                listed.push(info);
                (!self.state.storage.has(entity, info.id())).then_some(info)
            }
        }
    }

    /// Adds those of a bundle's components that the entity lacks, and drops the other values.
    /// Returns whether it added any.
    ///
    /// # Errors
    /// As for [`add_component`](Self::add_component).
    #[doc(alias = "insert_if_new", alias = "try_insert")]
    pub fn add_if_absent<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<bool> {
        const { bundle::assert_distinct::<B>() };
        self.add_absent(entity, &mut Some(bundle))
    }

    pub(super) fn add_absent(&mut self, entity: Entity, values: &mut dyn AnyBundle) -> Result<bool> {
        self.change(|world, scratch| {
            values.move_to(&mut scratch.pending);
            let storage = &world.state.storage;
            scratch.pending.0.move_where(|info| storage.has(entity, info.id()), &mut scratch.displaced);
            let adds = !scratch.pending.0.is_empty();
            world.add_pending(entity, scratch).map(|()| adds)
        })
    }

    /// Adds or replaces a bundle on each of many entities.
    ///
    /// It is all or nothing: after an error, or a panic in the iterator, no entity has changed. Hooks
    /// run entity by entity, and their commands apply after the last.
    ///
    /// # Errors
    /// [`Error::RepeatedEntity`], and as for [`add_component`](Self::add_component). A `unique` value
    /// must be free before the call, even if the batch replaces it on its owner.
    #[doc(alias = "insert_batch")]
    pub fn add_batch<B: Bundle>(&mut self, batch: impl IntoIterator<Item = (Entity, B)>) -> Result<()> {
        const { bundle::assert_distinct::<B>() };
        self.check_unfrozen()?;
        self.add_each(batch.into_iter().collect())
    }

    /// The same, for a caller that has made the compile-time check.
    pub(super) fn add_each<B: Bundle>(&mut self, mut batch: Vec<(Entity, B)>) -> Result<()> {
        self.change(|world, scratch| {
            world.check_distinct_and_alive(batch.iter().map(|pair| pair.0))?;
            world.register_bundle(BundleType::of::<B>());
            if const { !is_bulky::<B>() }
                && world.state.storage.try_add_batch(&mut batch, &mut scratch.displaced)?
            {
                return Ok(());
            }
            let mut rest = batch.drain(..);
            world.add_all_pending(scratch, &mut |pending| {
                let (entity, bundle) = rest.next()?;
                Some(bundle).move_to(pending);
                Some(entity)
            })
        })
    }

    fn check_distinct_and_alive(&self, entities: impl Iterator<Item = Entity> + Clone) -> Result<()> {
        entities.clone().try_for_each(|entity| self.check_alive(entity))?;
        // Ids often come in the order of their slots, which spares the copy.
        if entities.clone().is_sorted_by(|a, b| a.index() < b.index()) {
            return Ok(());
        }
        let mut sorted: Vec<_> = entities.collect();
        sorted.sort_unstable_by_key(|entity| entity.index());
        let repeated = sorted.windows(2).find(|pair| pair[0] == pair[1]);
        repeated.map_or(Ok(()), |pair| Err(Error::RepeatedEntity { entity: pair[0] }))
    }

    /// Adds the values that `next` fills in to the entity that it returns, until that is `None`. The
    /// entities are distinct and alive. All are validated, and have room, before the first changes.
    fn add_all_pending(
        &mut self,
        scratch: &mut Scratch,
        next: &mut dyn FnMut(&mut PendingComponents) -> Option<Entity>,
    ) -> Result<()> {
        let (mut validated, mut room, mut claimed) = (Vec::new(), BatchRoom::default(), HashSet::new());
        while let Some(entity) = next(&mut scratch.pending) {
            self.validate_additions(Some(entity), scratch)?;
            for addition in scratch.additions.iter().filter(|addition| addition.info.unique) {
                if !claimed.insert((addition.info.id(), addition.bucket)) {
                    return Err(Error::NotUnique { component: addition.info.name(), owner: None });
                }
            }
            self.state.storage.reserve_in_batch(&mut room, entity, scratch.pending.infos())?;
            validated.push((entity, take(&mut scratch.pending), take(&mut scratch.additions)));
        }
        for (entity, pending, additions) in validated {
            (scratch.pending, scratch.additions) = (pending, additions);
            self.add_validated(entity, scratch);
        }
        Ok(())
    }
}
