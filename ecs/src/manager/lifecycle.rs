//! Spawning and killing.

use alloc::vec::Vec;

use super::rules::twice_in_bundle;
use super::{EntityManager, Scratch};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::storage::SpawnPath;
use crate::storage::bundle::{self, AnyBundle, Bundle, BundleType, is_bulky};
use crate::support::ScopeGuard;
use crate::types::PendingComponents;

/// Spawning and killing.
impl EntityManager {
    /// Makes an entity with no components.
    ///
    /// # Errors
    /// As for [`spawn`](Self::spawn).
    #[doc(alias = "spawn_empty", alias = "new_entity")]
    pub fn create_entity(&mut self) -> Result<Entity> {
        self.spawn(())
    }

    /// Makes an entity with the components of a bundle, and those that they require.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen), [`Excluded`](crate::Error::Excluded),
    /// [`NotUnique`](crate::Error::NotUnique) or [`Capacity`](crate::Error::Capacity).
    #[doc(alias = "add_entity", alias = "push", alias = "create")]
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        const { bundle::assert_distinct::<B>() };
        if const { is_bulky::<B>() } {
            return self.spawn_bundle(None, BundleType::of::<B>(), &mut Some(bundle));
        }
        self.spawn_as(None, bundle)
    }

    /// Spawns under a committed id, which dies if this fails, or under a new one.
    #[inline(always)]
    pub(crate) fn spawn_as<B: Bundle>(&mut self, id: Option<Entity>, bundle: B) -> Result<Entity> {
        let tried =
            if self.frozen { Err(bundle) } else { self.state.storage.try_spawn::<B, false>(id, bundle) };
        match tried {
            Ok(entity) => Ok(entity),
            Err(bundle) => self.spawn_slow(id, bundle),
        }
    }

    #[inline(never)]
    fn spawn_slow<B: Bundle>(&mut self, id: Option<Entity>, bundle: B) -> Result<Entity> {
        let tried =
            if self.frozen { Err(bundle) } else { self.state.storage.try_spawn::<B, true>(id, bundle) };
        match tried {
            Ok(entity) => self.notify_one_spawned(entity),
            Err(bundle) => self.spawn_bundle(id, BundleType::of::<B>(), &mut Some(bundle)),
        }
    }

    #[inline(never)]
    fn notify_one_spawned(&mut self, entity: Entity) -> Result<Entity> {
        self.notify_spawned(&[entity]).map(|()| entity)
    }

    #[inline(never)]
    pub(super) fn spawn_bundle(
        &mut self,
        id: Option<Entity>,
        kind: BundleType,
        values: &mut dyn AnyBundle,
    ) -> Result<Entity> {
        if !self.frozen {
            // If there is no room for a table, the pipeline says so.
            _ = self.spawn_path(kind);
        }
        self.spawn_erased(id, &mut |pending| values.move_to(pending))
    }

    pub(crate) fn spawn_erased(
        &mut self,
        id: Option<Entity>,
        fill: &mut dyn FnMut(&mut PendingComponents),
    ) -> Result<Entity> {
        let mut unspawned = ScopeGuard::new((self, id), |(world, id)| {
            _ = id.inspect(|&id| world.state.storage.release_id(id))
        });
        let (world, id) = &mut unspawned.value;
        world.change(|world, scratch| {
            fill(&mut scratch.pending);
            let entity = world.spawn_pending(id, scratch)?;
            world.run_spawn_hooks(entity, scratch);
            Ok(entity)
        })
    }

    fn spawn_path(&mut self, bundle: BundleType) -> Result<SpawnPath> {
        if let Some(path) = self.state.storage.spawn_path(bundle) {
            return Ok(path);
        }
        self.register_bundle(bundle);
        self.state.storage.reclaim_if_due();
        self.state.storage.add_bundle(bundle)
    }

    pub(super) fn register_bundle(&mut self, bundle: BundleType) {
        bundle.infos().into_iter().for_each(|info| self.state.register_component(info));
    }

    /// Makes an entity for each bundle, and returns their ids in order.
    ///
    /// It is all or nothing: after an error, or a panic in the iterator, none of them exists.
    ///
    /// # Errors
    /// As for [`spawn`](Self::spawn).
    #[doc(alias = "extend", alias = "bulk_add_entity")]
    pub fn spawn_batch<B: Bundle>(&mut self, bundles: impl IntoIterator<Item = B>) -> Result<Vec<Entity>> {
        const { bundle::assert_distinct::<B>() };
        self.spawn_each(bundles.into_iter())
    }

    /// The same, for a caller that has made the compile-time check.
    pub(crate) fn spawn_each<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
    ) -> Result<Vec<Entity>> {
        self.check_unfrozen()?;
        let path = self.spawn_path(BundleType::of::<B>())?;
        if path != SpawnPath::Slow && const { !is_bulky::<B>() } {
            let entities = self.state.storage.spawn_batch(bundles)?;
            if path == SpawnPath::Observed {
                self.notify_spawned(&entities)?;
            }
            return Ok(entities);
        }
        self.spawn_batch_slow(&mut |pending| {
            let mut next = bundles.next();
            let is_some = next.is_some();
            next.move_to(pending);
            Ok(is_some)
        })
    }

    fn spawn_batch_slow(
        &mut self,
        next: &mut dyn FnMut(&mut PendingComponents) -> Result<bool>,
    ) -> Result<Vec<Entity>> {
        self.change(|world, scratch| {
            let entities = world.spawn_all_pending(scratch, next)?;
            entities.iter().for_each(|&entity| world.run_spawn_hooks(entity, scratch));
            Ok(entities)
        })
    }

    /// Spawns an entity each time that `next` fills in its values and returns `true`. After an
    /// error or a panic, the manager is as it was.
    pub(crate) fn spawn_all_pending(
        &mut self,
        scratch: &mut Scratch,
        next: &mut dyn FnMut(&mut PendingComponents) -> Result<bool>,
    ) -> Result<Vec<Entity>> {
        let slots = self.state.storage.entities().slot_count();
        let mut batch = ScopeGuard::new((self, scratch, Vec::new()), |(world, scratch, spawned)| {
            world.undo_spawns(spawned, slots, scratch)
        });
        let (world, scratch, spawned) = &mut batch.value;
        while next(&mut scratch.pending)? {
            let entity = world.spawn_pending(&mut None, scratch).map_err(|mut error| {
                // An entity of this batch is about to vanish, and its id will be another's.
                if let Error::NotUnique { owner, .. } = &mut error {
                    owner.take_if(|owner| spawned.contains(owner));
                }
                error
            })?;
            spawned.push(entity);
        }
        Ok(core::mem::take(spawned))
    }

    /// Makes room for `additional` entities with the components of `B`.
    ///
    /// # Errors
    /// [`Capacity`](crate::Error::Capacity) if that many cannot exist or do not fit in memory, or
    /// [`Conflict`](crate::Error::Conflict) if `B` has a component twice.
    pub fn reserve<B: Bundle>(&mut self, additional: usize) -> Result<()> {
        self.reserve_bundle(BundleType::of::<B>(), additional)
    }

    fn reserve_bundle(&mut self, bundle: BundleType, additional: usize) -> Result<()> {
        let mut infos = bundle.infos();
        if let Some((_, info)) = infos.iter().enumerate().find(|&(at, info)| infos[..at].contains(info)) {
            return Err(twice_in_bundle(info));
        }
        let mut next = 0;
        while let Some(&info) = infos.get(next) {
            self.state.register_component(info);
            for (required, _) in info.requires() {
                if !infos.contains(&required) {
                    infos.push(required);
                }
            }
            next += 1;
        }
        self.state.storage.reclaim_if_due();
        let table = self.state.storage.reserve_for_spawn(infos.into_iter(), additional)?;
        self.state.storage.keep_table(table);
        Ok(())
    }

    /// Kills an entity, with its components and links, and the sources of its cascading relations.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen) or [`NoSuchEntity`](crate::Error::NoSuchEntity).
    #[doc(alias = "despawn", alias = "destroy", alias = "delete_entity", alias = "remove_entity")]
    #[inline]
    pub fn kill_entity(&mut self, entity: Entity) -> Result<()> {
        let linked = !self.state.links.types().is_empty() && self.is_linked(entity);
        if !self.frozen && !linked && self.state.storage.try_kill(entity) {
            Ok(())
        } else {
            self.kill_slow(entity)
        }
    }

    #[inline(never)]
    fn is_linked(&self, entity: Entity) -> bool {
        self.state.links.iter().any(|(_, links)| links.graph().is_linked(entity))
    }

    #[inline(never)]
    fn kill_slow(&mut self, entity: Entity) -> Result<()> {
        self.kill_listed(&mut |world, to_kill| world.check_alive(entity).map(|()| to_kill.push(entity)))
            .map(drop)
    }

    /// Kills the distinct live entities that `list` names, and returns how many died.
    pub(crate) fn kill_listed(
        &mut self,
        list: &mut dyn FnMut(&Self, &mut Vec<Entity>) -> Result<()>,
    ) -> Result<usize> {
        self.change(|world, scratch| {
            list(world, &mut scratch.to_kill)?;
            world.kill_with_dependants(scratch);
            Ok(scratch.to_kill.len())
        })
    }

    /// Kills every entity. Resources stay, and the dead ids stay dead.
    ///
    /// # Errors
    /// [`Frozen`](crate::Error::Frozen).
    #[doc(alias = "clear_entities")]
    pub fn clear(&mut self) -> Result<()> {
        let all = &mut |world: &Self, to_kill: &mut Vec<Entity>| {
            to_kill.extend(world.entities());
            Ok(())
        };
        self.kill_listed(all).map(drop)
    }
}
