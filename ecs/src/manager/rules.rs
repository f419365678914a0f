//! The *validate* step of the pipeline: `requires`, `excludes` and `unique`.

use alloc::format;

use super::EntityManager;
use super::pipeline::{Addition, Scratch};
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::types::{ComponentInfo, PendingComponents};

type Info = &'static ComponentInfo;

pub(super) fn twice_in_bundle(info: Info) -> Error {
    Error::Conflict {
        message: format!("this bundle has `{}` twice, but an entity has at most one", info.name()),
    }
}

impl EntityManager {
    /// Completes the pending values with what they require, puts them in name order, and checks
    /// that they may go onto `entity`, or onto a new one. It lists each in `scratch.additions`.
    pub(super) fn validate_additions(&mut self, entity: Option<Entity>, scratch: &mut Scratch) -> Result<()> {
        let Scratch { pending, additions, touched, .. } = scratch;
        self.add_required(entity, pending)?;
        pending.0.sort_by(|a, b| a.order(b));

        let (storage, indexes) = (&self.state.storage, &mut self.state.indexes);
        let has = |info: Info| entity.is_some_and(|entity| storage.has(entity, info.id()));
        additions.clear();
        for (position, info) in pending.infos().enumerate() {
            let present = |&&other: &&Info| has(other) || pending.infos().any(|info| info == other);
            if let Some(other) = storage.store(info.id()).excluded.iter().find(present) {
                return Err(Error::Excluded { entity, component: info.name(), other: other.name() });
            }
            let mut addition = Addition { info, replaces: has(info), bucket: None };
            if let (Some(index), Some(value)) = (indexes.get_mut(info.id()), pending.0.get(position)) {
                touched.note(info.id());
                let bucket = index.bucket(value);
                let owner = index.buckets().entities(bucket).next();
                if let Some(owner) = owner.filter(|&owner| info.unique && Some(owner) != entity) {
                    return Err(Error::NotUnique { component: info.name(), owner: Some(owner) });
                }
                addition.bucket = Some(bucket);
            }
            additions.push(addition);
        }
        Ok(())
    }

    /// Registers the pending components, and adds a default for each required one that is missing.
    fn add_required(&mut self, entity: Option<Entity>, pending: &mut PendingComponents) -> Result<()> {
        let mut next = 0;
        while next < pending.0.len() {
            let info = *pending.0.tag(next);
            self.state.register_component(info);
            if pending.infos().take(next).any(|other| other == info) {
                return Err(twice_in_bundle(info));
            }
            for (required, push_default) in info.requires() {
                let has = entity.is_some_and(|entity| self.state.storage.has(entity, required.id()));
                if !has && pending.infos().all(|other| other != required) {
                    push_default(pending);
                }
            }
            next += 1;
        }
        Ok(())
    }

    /// Checks that nothing which stays on `entity` requires one of `leaving`.
    pub(super) fn validate_removals(&self, entity: Entity, leaving: &[Info]) -> Result<()> {
        for info in leaving {
            let stays =
                |other: &&Info| self.state.storage.has(entity, other.id()) && !leaving.contains(other);
            if let Some(other) = self.state.storage.store(info.id()).required_by.iter().find(stays) {
                return Err(Error::Required { entity, component: info.name(), required_by: other.name() });
            }
        }
        Ok(())
    }
}
