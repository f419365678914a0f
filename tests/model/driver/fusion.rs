//! A fused group, whose members match different tables, against the model running them in turn.

use ecs::ConfigureSystems;
use ecs::prelude::*;

use super::Driver;
use crate::types::{Heap, Payload, Plain, Tracked};

fn blended(own: u8, other: u8) -> u8 {
    (own % 7 * 3 + other % 7 + 1) % 7
}

system!(
    fn blend<T: Component + Payload, U: Component + Payload>(own: &mut T, other: &U) {
        own.set(blended(own.get(), other.get()));
    }
);

impl Driver {
    pub(super) fn run_fused(&mut self) {
        let group =
            (blend::<Tracked, Plain>, blend::<Plain, Heap>, blend::<Heap, Tracked>, blend::<Tracked, Heap>);
        let report = self.world.run(group.fused()).unwrap();
        assert_eq!(report.skipped().len(), if self.model.frozen { 4 } else { 0 });
        if self.model.frozen {
            return;
        }
        for (own, other) in
            [("Tracked", "Plain"), ("Plain", "Heap"), ("Heap", "Tracked"), ("Tracked", "Heap")]
        {
            for (entity, value) in self.model.all(own) {
                if let Ok(other) = self.model.get(entity, other) {
                    self.model.write(entity, own, blended(value, other)).unwrap();
                }
            }
        }
    }
}
