//! The steps that copy the manager: snapshots, clones and saves.

use std::collections::BTreeMap;

use ecs::Format;
use ecs::prelude::*;

use super::{Driver, Kept};
use crate::calls::SHAPES;
use crate::compare;
use crate::model::UNSAVED;
use crate::steps::Step;
use crate::types::*;

impl Driver {
    pub(super) fn take_snapshot(&mut self, reuse: bool) {
        let snapshot = match self.snapshot.take().filter(|_| reuse) {
            Some(Kept(mut old, ..)) => self.world.snapshot_into(&mut old).map(|()| old),
            None => self.world.snapshot(),
        };
        self.snapshot = Some(Kept(
            snapshot.unwrap(),
            self.model.without(&["Glow"]),
            compare::order(&self.world, &["Glow"]),
        ));
    }

    pub(super) fn restore(&mut self) {
        let Some(kept) = self.snapshot.take() else { return };
        let found = self.world.restore(&kept.0);
        if found.is_ok() {
            assert_eq!(compare::order(&self.world, &["Glow"]), kept.2);
        }
        self.agree(found, |model| model.restore(&kept.1));
        self.snapshot = Some(kept);
    }

    pub(super) fn transplant(&mut self, shapes: &[usize]) {
        let mut other = EntityManager::new();
        for (&shape, value) in shapes.iter().zip(0..) {
            (SHAPES[shape].spawn)(&mut other, value).unwrap();
        }
        other.kill_all::<With<Glow>>().unwrap();
        HOOK_CALLS.take();
        other.restore(&self.world.snapshot().unwrap()).unwrap();
        self.go_on_with(other);
    }

    pub(super) fn write_save(&mut self, format: Format) {
        let (mut bytes, mut again) = (Vec::new(), Vec::new());
        self.world.save(&mut bytes, format).unwrap();
        EntityManager::load(&bytes[..]).unwrap().save(&mut again, format).unwrap();
        assert!(bytes == again, "save, load, save gives the same bytes");
        let order = compare::order(&self.world, &UNSAVED);
        self.save = Some(Kept((bytes, self.world.checksum().unwrap()), self.model.loaded(), order));
    }

    pub(super) fn read_save(
        &mut self,
        step: &Step,
        Kept((bytes, checksum), saved, order): &Kept<(Vec<u8>, u64)>,
    ) {
        match step {
            Step::Merge => {
                let found = self.world.merge(&bytes[..]);
                let ids = BTreeMap::from_iter(found.iter().flat_map(|ids| ids.iter()));
                return self.agree(found.map(drop), |model| model.merge(saved, |old| ids[&old]));
            }
            Step::LoadFrom => {
                let found = self.world.load_from(&bytes[..]);
                self.agree(found, |model| model.unfrozen());
                if self.model.frozen {
                    return;
                }
            }
            _ => self.world = EntityManager::load(&bytes[..]).unwrap(),
        }
        self.model = saved.clone();
        self.model.issued.values_mut().for_each(|birth| *birth = crate::model::next_birth());
        assert_eq!(&compare::order(&self.world, &UNSAVED), order);
        assert_eq!(self.world.checksum().unwrap(), *checksum);
    }

    pub(super) fn go_on_with(&mut self, copy: EntityManager) {
        assert_eq!(copy.checksum().unwrap(), self.world.checksum().unwrap());
        assert_eq!(compare::order(&copy, &["Glow"]), compare::order(&self.world, &["Glow"]));
        (self.world, self.model) = (copy, self.model.without(&["Glow"]));
    }
}
