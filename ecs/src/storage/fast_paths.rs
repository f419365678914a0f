//! Typed look-up, add, remove and kill, for components whose [`Flags`] call for no hook, observer, index,
//! log or rule. They only move values, and skip the rest of the manager's pipeline.
//!
//! A fast path never fails. It declines whenever there is anything to look up, allocate or report.
//! The caller then takes the full pipeline, which leaves behind what the fast path needs next time.

use core::ptr::NonNull;

use super::{Flags, Storage, TableId};
use crate::entity::Entity;
use crate::types::TypeIndex;

impl Storage {
    /// Where a component of an entity is. If `WRITES`, its column counts as written.
    ///
    /// # Safety
    /// As for [`try_add`](Self::try_add).
    #[inline(always)]
    pub unsafe fn find<T, const WRITES: bool>(
        &self,
        entity: Entity,
        id: TypeIndex,
        sparse: bool,
    ) -> Option<NonNull<T>> {
        let store = self.stores.get(id.index())?;
        let at =
            self.entities.locate_among(entity, if sparse { TableId::LIMIT } else { store.bases.len() })?;
        let (base, row) = if sparse {
            let set = store.set.as_ref()?;
            (set.base(), set.position(entity)?)
        } else {
            (*store.bases.get(at.table.index())?, at.row)
        };
        if WRITES {
            store.touch(at.table, sparse);
        }
        // SAFETY: the row is inside the column, whose type the caller names.
        NonNull::new(base).map(|base| unsafe { base.cast::<T>().add(row) })
    }

    /// Returns the value that was replaced, or `Err(value)` if it declines.
    ///
    /// # Safety
    /// `id` is the index of `T`, and `sparse` says whether `T` is kept in a sparse set.
    #[inline(always)]
    pub unsafe fn try_add<T>(
        &mut self,
        entity: Entity,
        id: TypeIndex,
        sparse: bool,
        value: T,
    ) -> Result<Option<T>, T> {
        let (Some(at), Some(store)) = (self.entities.locate(entity), self.stores.get_mut(id.index())) else {
            return Err(value);
        };
        if store.flags.intersects(Flags::SLOW_CHANGE) {
            return Err(value);
        }
        // SAFETY: the cells are of type `T`. One is replaced only where it is live, and a new row
        // is taken only where there is room, and is written at once.
        unsafe {
            if sparse {
                let Some(set) = &mut store.set else { return Err(value) };
                let base = set.base().cast::<T>();
                match set.position(entity) {
                    Some(row) => {
                        store.touch(at.table, true);
                        return Ok(Some(base.add(row).replace(value)));
                    }
                    None if set.dense.spare() == 0 => return Err(value),
                    None => base.add(set.push(entity)).write(value),
                }
                return Ok(None);
            }
            if let Some(base) = store.bases.get(at.table.index()).filter(|base| !base.is_null()) {
                store.touch(at.table, false);
                return Ok(Some(base.cast::<T>().add(at.row).replace(value)));
            }
            match store.edges.get(at.table.index()) {
                Some(&Some(to)) if self.tables[to.index()].spare() > 0 => {
                    let base = store.bases[to.index()].cast::<T>();
                    base.add(self.move_row::<true>(entity, at, to)).write(value);
                    Ok(None)
                }
                _ => Err(value),
            }
        }
    }

    /// # Safety
    /// As for [`try_add`](Self::try_add).
    #[inline(always)]
    pub unsafe fn try_remove<T>(&mut self, entity: Entity, id: TypeIndex, sparse: bool) -> Option<T> {
        let at = self.entities.locate(entity)?;
        let store =
            self.stores.get_mut(id.index()).filter(|store| !store.flags.intersects(Flags::SLOW_REMOVE))?;
        // SAFETY: the cells are of type `T`, and the value is read just before its row goes. By its
        // flags, the component has no ticks to move with it.
        unsafe {
            if sparse {
                let set = store.set.as_mut()?;
                let (base, row) = (set.base().cast::<T>(), set.position(entity)?);
                let entities = set.dense.entities_mut();
                let last = entities.pop()?;
                let value = base.add(row).read();
                let moved = entities.get_mut(row).map(|hole| {
                    *hole = last;
                    last
                });
                base.add(row).copy_from(base.add(set.dense.len()), 1);
                set.forget(entity, moved, row);
                return Some(value);
            }
            let base = store.bases.get(at.table.index()).filter(|base| !base.is_null())?.cast::<T>();
            let to =
                (*store.edges.get(at.table.index())?).filter(|to| self.tables[to.index()].spare() > 0)?;
            let value = base.add(at.row).read();
            self.move_row::<false>(entity, at, to);
            Some(value)
        }
    }

    #[inline]
    pub fn try_kill(&mut self, entity: Entity) -> bool {
        let Some(at) = self.entities.locate(entity) else { return false };
        let in_a_set =
            |info: &super::Info| self.set(info.id()).is_some_and(|set| set.position(entity).is_some());
        if self.tables[at.table.index()].flags.intersects(Flags::SLOW_KILL)
            || self.sparse.iter().any(in_a_set)
        {
            return false;
        }
        // SAFETY: the row is live, and by its flags the table has nothing to drop and no ticks.
        unsafe { self.close_gap(at) };
        self.entities.vacate(entity);
        self.entities.release(entity);
        true
    }
}
