//! A system that writes one column in tiles and another in place, against the model.

use ecs::prelude::*;
use ecs::{InstructionSet, Tiling};

use super::Driver;
use crate::types::{Lanes, Payload, Tracked};

fn traded(lanes: u8, tracked: u8) -> [u8; 2] {
    [tracked % 7, (lanes % 7 + 2) % 7]
}

system!(
    fn trade(lanes: &mut Lanes, tracked: &mut Tracked) {
        let values = traded(lanes.get(), tracked.get());
        lanes.set(values[0]);
        tracked.set(values[1]);
    }
);

impl Driver {
    pub(super) fn run_tiled(&mut self, tiling: Tiling) {
        self.world.set_tiling(tiling);
        let mut schedule = Schedule::new();
        let report = schedule.add_system(trade).profiled().run(&mut self.world).unwrap();
        assert_eq!(report.skipped().len(), usize::from(self.model.frozen));
        if self.model.frozen {
            return;
        }
        if tiling == Tiling::Always {
            let version = schedule.profile().unwrap().timings()[0].version().unwrap();
            assert_eq!(version.is_tiled(), InstructionSet::Avx2.is_available());
        }
        for (entity, lanes) in self.model.all("Lanes") {
            if let Ok(tracked) = self.model.get(entity, "Tracked") {
                for (name, value) in ["Lanes", "Tracked"].into_iter().zip(traded(lanes, tracked)) {
                    self.model.write(entity, name, value).unwrap();
                }
            }
        }
    }
}
