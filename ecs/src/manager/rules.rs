//! The component types that a manager has met, and the *validate* step of the pipeline:
//! `requires`, `excludes` and `unique`.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use super::EntityManager;
use super::pipeline::Scratch;
use crate::entity::Entity;
use crate::error::{Error, Result};
use crate::index::store::Index;
use crate::types::{ComponentInfo, TypeIndex};

type Info = &'static ComponentInfo;

/// What a manager keeps for a component type. The lists are in name order.
pub struct Known {
    pub info: Info,
    required_by: Vec<Info>,
    /// Those that it excludes, and those that exclude it.
    excluded: Vec<Info>,
    pub index: Option<Box<dyn Index>>,
}

impl EntityManager {
    /// Makes a component type known, with every type that its rules name.
    #[inline]
    pub(crate) fn register_component(&mut self, info: Info) {
        if self.state.components.get(info.id()).is_none() {
            self.meet_new(info);
        }
    }

    #[cold]
    fn meet_new(&mut self, info: Info) {
        let descriptor = info.descriptor;
        let index = descriptor.new_index.map(|new| new());
        self.state.components.get_or_insert(info, || Known {
            info,
            required_by: Vec::new(),
            excluded: Vec::new(),
            index,
        });
        self.state.storage.register(&info.stored);
        self.watches |= info.stored.watched;
        for required in descriptor.requires.iter().map(|requirement| (requirement.descriptor)().get()) {
            self.register_component(required);
            self.note_rule(required, info, |known| &mut known.required_by);
        }
        for excluded in descriptor.excludes.iter().map(|descriptor| descriptor().get()) {
            self.register_component(excluded);
            self.note_rule(excluded, info, |known| &mut known.excluded);
            self.note_rule(info, excluded, |known| &mut known.excluded);
        }
    }

    fn note_rule(&mut self, on: Info, other: Info, list: fn(&mut Known) -> &mut Vec<Info>) {
        let list = list(self.state.components.get_mut(on.id()).expect("it was just met"));
        if let Err(at) = list.binary_search_by(|listed| listed.order(other)) {
            list.insert(at, other);
        }
        self.state.storage.mark_ruled(on.id());
        self.state.storage.mark_ruled(other.id());
        self.plans.clear();
    }

    pub(crate) fn known(&self, id: TypeIndex) -> &Known {
        self.state.components.get(id).expect("a component is met before it is stored")
    }

    pub(crate) fn index_mut(&mut self, id: TypeIndex) -> Option<&mut Box<dyn Index>> {
        self.state.components.get_mut(id)?.index.as_mut()
    }

    /// Completes the incoming values with what they require, puts them in name order, and checks
    /// that they may go onto `entity`, or onto a new one.
    pub(super) fn validate_arrivals(&mut self, entity: Option<Entity>, scratch: &mut Scratch) -> Result<()> {
        let incoming = &mut scratch.incoming;
        let has = |world: &Self, info: Info| {
            entity.is_some_and(|entity| world.state.storage.has(entity, info.id()))
        };
        let mut next = 0;
        while next < incoming.0.len() {
            let info = incoming.0.tag(next).info;
            self.register_component(info);
            if incoming.infos().take(next).any(|other| other == info) {
                let message =
                    format!("this bundle has `{}` twice, but an entity has at most one", info.name());
                return Err(Error::Conflict { message });
            }
            for requirement in info.descriptor.requires {
                let required = (requirement.descriptor)().get();
                if !has(self, required) && incoming.infos().all(|other| other != required) {
                    (requirement.add_default)(incoming);
                }
            }
            next += 1;
        }
        incoming.0.sort_by(|a, b| a.info.order(b.info));

        for position in 0..incoming.0.len() {
            let info = incoming.0.tag(position).info;
            let present = |&&other: &&Info| has(self, other) || incoming.infos().any(|info| info == other);
            if let Some(other) = self.known(info.id()).excluded.iter().find(present) {
                return Err(Error::Excluded { entity, component: info.name(), other: other.name() });
            }
            incoming.0.tag_mut(position).replaces = has(self, info);
            if let (Some(index), Some(value)) = (self.index_mut(info.id()), incoming.0.get(position)) {
                scratch.touched.note(info.id());
                let bucket = index.bucket(value);
                let owner = index.buckets().entities(bucket).next();
                if let Some(owner) = owner.filter(|&owner| info.descriptor.unique && Some(owner) != entity) {
                    return Err(Error::NotUnique { component: info.name(), owner: Some(owner) });
                }
                incoming.0.tag_mut(position).bucket = Some(bucket);
            }
        }
        Ok(())
    }

    /// Checks that nothing which stays on `entity` requires one of `leaving`.
    pub(super) fn validate_departures(&self, entity: Entity, leaving: &[Info]) -> Result<()> {
        for info in leaving {
            let stays =
                |other: &&Info| self.state.storage.has(entity, other.id()) && !leaving.contains(other);
            if let Some(other) = self.known(info.id()).required_by.iter().find(stays) {
                return Err(Error::Required { entity, component: info.name(), required_by: other.name() });
            }
        }
        Ok(())
    }
}
