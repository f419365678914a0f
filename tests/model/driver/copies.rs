//! The steps that copy the manager: snapshots, clones and saves.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::{Digest, Format};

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

    pub(super) fn rewind(&mut self) {
        let Some(kept) = self.snapshot.take() else { return };
        let found = self.world.rewind(&kept.0);
        let found = found
            .map(|rewound| [rewound.vanished(), rewound.revived()].map(|ids| compare::sorted(ids.to_vec())));
        self.agree(found, |model| {
            let lists = [[&*model, &kept.1], [&kept.1, &*model]].map(|[own, other]| {
                let is_shared = |id| other.entities.contains_key(id) && own.issued[id] == other.issued[id];
                own.entities.keys().filter(|id| !is_shared(id)).copied().collect()
            });
            model.restore(&kept.1).map(|()| lists)
        });
        self.snapshot = Some(kept);
    }

    pub(super) fn compare_with_snapshot(&self) {
        let (world, mut bytes) = (&self.world, Vec::new());
        let digest = world.digest().unwrap();
        world.save(&mut bytes, Format::Binary).unwrap();
        assert_eq!(
            digest,
            EntityManager::load(&bytes[..]).unwrap().digest().unwrap(),
            "no stale hash is used"
        );

        let Some(Kept(snapshot, old, _)) = &self.snapshot else { return };
        let past = snapshot.world();
        let (differences, parts) = (world.diff(past).unwrap(), digest.differing(&past.digest().unwrap()));
        let is_equal = world.checksum().unwrap() == past.checksum().unwrap();
        assert_eq!([differences.is_empty(), parts.is_empty()], [is_equal; 2]);
        assert!(differences.iter().all(|difference| parts.iter().any(|part| part == difference.type_name())));

        let of_components = differences.iter().filter(|found| found.target().is_none());
        let found =
            BTreeSet::from_iter(of_components.filter_map(|found| Some((found.entity()?, found.type_name()))));
        let [now, then] = [&self.model, old].map(|model| {
            let values = model.entities.iter().flat_map(|(&id, held)| {
                let saved = held.iter().filter(|(name, _)| !UNSAVED.contains(name));
                saved.map(move |(&name, held)| (id, name, held.value)).chain([(id, Digest::ENTITIES, 0)])
            });
            BTreeSet::from_iter(values)
        });
        assert_eq!(found, now.symmetric_difference(&then).map(|&(id, name, _)| (id, name)).collect());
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
            Step::Merge | Step::MergeFrom => {
                let found = match step {
                    Step::Merge => self.world.merge(&bytes[..]),
                    _ => self.world.merge_from(EntityManager::load(&bytes[..]).unwrap()),
                };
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
