//! The scenario's tiled system.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ecs::prelude::*;
use ecs::{InstructionSet, Tiling};

use crate::value::{Call, enter, v};

/// A row's number, and how far the body has come with it.
#[derive(Component, Clone, Copy)]
struct Progress(u32, u32);

/// Four tiles, and a rest.
const ROWS: u32 = 260;

system!(
    fn advance(progress: &mut Progress) {
        progress.1 = 1;
        // The start, the middle and the end of a tile, and the rest.
        if [0, 100, 191, 258].contains(&progress.0) {
            let _held = v(progress.0);
            enter(Call::Body);
        }
        progress.1 = 2;
    }
);

/// After a panic, each row holds what the body wrote to its copy up to then.
pub fn run_tiled(world: &mut EntityManager) {
    world.set_tiling(Tiling::Always);
    world.spawn_batch((0..ROWS).map(|row| Progress(row, 0))).unwrap();
    let mut schedule = Schedule::new();
    schedule.add_system(advance).profiled();
    let outcome = catch_unwind(AssertUnwindSafe(|| _ = schedule.run(world)));
    let stages = Vec::from_iter(world.query::<&Progress>().iter().map(|progress| progress.1));
    let count = |stage| stages.iter().filter(|&&own| own == stage).count();
    assert!(stages.is_sorted_by(|a, b| a >= b), "{stages:?}");
    assert_eq!(count(1), usize::from(count(2) < ROWS as usize), "{stages:?}");
    world.kill_all::<With<Progress>>().unwrap();
    outcome.unwrap_or_else(|payload| resume_unwind(payload));
    assert_eq!(count(2), ROWS as usize);
    let version = schedule.profile().unwrap().timings()[0].version().unwrap();
    assert_eq!(version.is_tiled(), InstructionSet::Avx2.is_available());
}
