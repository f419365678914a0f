//! Moving the entities and links of one manager into another.

use alloc::vec::Vec;

use super::save::{IdMap, register_relation, remap_through_serde};
use crate::entity::Entity;
use crate::erased::ValueList;
use crate::error::{Error, Result};
use crate::manager::{EntityManager, Refusal, Transaction};
use crate::types::EntityMap;

impl EntityManager {
    /// Moves the entities and links of `other` here, under new ids, and drops the rest of it: resources,
    /// events and observers. It needs the `serde` feature.
    ///
    /// It is [`merge`](Self::merge) without the parsing, so a level can be loaded or built on another
    /// thread. Values are moved, so they need neither `Clone` nor serde's traits. The ids in them are
    /// reached as [`clone_tree`](Self::clone_tree) reaches them, and each that is not alive in `other`
    /// becomes a dead id of its own. The `on_add` hooks fire once all are in place.
    ///
    /// ```
    /// use ecs::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Opens(Entity);
    ///
    /// let mut level = EntityManager::new();
    /// let door = level.spawn(Name::new("door"))?;
    /// level.spawn(Opens(door))?;
    ///
    /// let mut world = EntityManager::new();
    /// world.spawn(Name::new("hero"))?;
    /// let ids = world.merge_from(level)?;
    /// assert_eq!(Some(world.query::<&Opens>().single()?.0), ids.get(door));
    /// # Ok::<(), ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NotRemappable`], and as for [`spawn`](Self::spawn). `other` is then dropped.
    #[doc(alias = "move_from", alias = "append", alias = "absorb")]
    pub fn merge_from(&mut self, mut other: Self) -> Result<IdMap> {
        other.state.storage.assert_own_copy();
        let old = Vec::from_iter(other.entities());
        let new = Vec::from_iter((0..old.len()).map(|skip| self.state.storage.entities().peek(skip)));
        let mut transaction = Transaction::default();
        let merged = self.change(|world, scratch| {
            other.move_into(&mut transaction, world, &old, &new)?;
            transaction.check(world, scratch, |_| false).map_err(|Refusal(error, _)| error)?;
            core::mem::take(&mut transaction).run(world, scratch, |_, _| {});
            Ok(())
        });
        // Rust leaks a function's return value if one of its locals panics in `Drop`.
        drop((transaction, other));
        merged.map(|()| IdMap::new(&Vec::from_iter(old.into_iter().map(Some)), new))
    }

    /// Takes every value out. The manager is then fit only to be dropped.
    fn move_into(
        &mut self,
        transaction: &mut Transaction,
        world: &mut Self,
        old: &[Entity],
        new: &[Entity],
    ) -> Result<()> {
        let mut map =
            EntityMap::closed(old.iter().copied().zip(new.iter().copied()).collect(), remap_through_serde);
        let (storage, now) = (&mut self.state.storage, self.state.clock);
        let (mut infos, mut taken) = (Vec::new(), ValueList::default());
        for (&old, &new) in old.iter().zip(new) {
            infos.clear();
            infos.extend(storage.components_of(old));
            storage.reserve_for_remove(old, infos.iter().copied())?;
            // The values come out in the order of `components_of`.
            storage.remove(old, infos.iter().copied(), &mut taken);
            for (position, &info) in infos.iter().enumerate() {
                let mut value = taken.take_owned(position).expect("it was just removed");
                map.apply_closed(info, value.as_mut())?;
                transaction.values.push_owned(info, value);
            }
            taken.clear();
            transaction.edit(world, new, &[]);
        }
        for info in self.state.links.types().to_vec() {
            let Some(links) = self.state.links.get_mut(info.id()) else { continue };
            register_relation(world, info).ok_or(Error::NotSaveable { name: info.name() })?;
            for (_, ends) in links.graph().edges_by_age() {
                let mut value = links.exchange(ends, None, now).expect("it was just listed");
                map.apply_closed(info, value.as_mut())?;
                transaction.link(info, ends.map(|end| map.get(end)), value);
            }
        }
        Ok(())
    }
}
