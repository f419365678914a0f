//! Sorting rows, held against a stable sort of each run of entities that share a table.

use ecs::prelude::*;

use super::Driver;
use crate::model::Name;
use crate::types::*;

/// The components that are in no table.
const SPARSE: [Name; 7] = ["Ghost", "Loose", "Flicker", "Rank", "Base", "Glow", "Memo"];

type Key = fn(u8) -> u8;

/// A component, and the call that sorts by a function of its value.
pub struct Sort(Name, fn(&mut EntityManager, Key) -> ecs::Result<()>);

const fn by<T: Component + Payload>() -> Sort {
    Sort(T::NAME, |world, key| world.sort_by_key(|value: &T| key(value.get())))
}

pub const SORTS: [Sort; 5] = [by::<Plain>(), by::<Heap>(), by::<Wide>(), by::<Tracked>(), by::<Spot>()];

impl Driver {
    pub(super) fn sort(&mut self, way: usize, descending: bool) {
        let Sort(name, call) = SORTS[way];
        let key: Key = if descending { |value| !value } else { |value| value / 2 };
        let mut expected = Vec::from_iter(self.world.entities());
        let found = call(&mut self.world, key).map(|()| Vec::from_iter(self.world.entities()));
        self.agree(found, |model| {
            model.unfrozen()?;
            let table = |entity| model.entities[&entity].keys().filter(|name| !SPARSE.contains(name));
            for rows in expected.chunk_by_mut(|&a, &b| table(a).eq(table(b))) {
                rows.sort_by_key(|&entity| model.get(entity, name).ok().map(key));
            }
            Ok(expected)
        });
    }
}
