//! `snapshot_into` and `restore` after a write to 1% of the entities, beside a full copy.

use std::time::Duration;

use ecs::prelude::*;

use crate::harness::{best, row, row_beside};
use crate::scene::{self, Awake};

type Build = fn() -> ecs::Result<EntityManager>;
type Change = fn(&mut EntityManager) -> ecs::Result<()>;

/// Writes the small table, and spawns and kills in it.
fn churn(world: &mut EntityManager) -> ecs::Result<()> {
    let entity = world.spawn((scene::body(7), Awake))?;
    world.spawn((scene::body(8), Awake))?;
    world.kill_entity(entity)?;
    let oldest = world.query::<Entity>().filter::<(With<Awake>, Without<Name>)>().iter().next();
    world.kill_entity(oldest.expect("one was just spawned"))?;
    scene::write::<With<Awake>>(world)
}

/// Copies between two managers that were built apart, so that nothing can be skipped. No memory is new.
fn full_copy(build: Build) -> ecs::Result<Duration> {
    let mut state = ([build()?, build()?], Snapshot::default());
    Ok(best(
        &mut state,
        |(worlds, _)| worlds.swap(0, 1),
        |(worlds, into)| worlds[0].snapshot_into(into).unwrap(),
    ))
}

/// The times of `snapshot_into` and of `restore`, each after `change`.
fn after(build: Build, change: Change) -> ecs::Result<[Duration; 2]> {
    let mut state = (build()?, Snapshot::default());
    let prepare = |(world, _): &mut (EntityManager, Snapshot)| change(world).unwrap();
    let taking = best(&mut state, prepare, |(world, snapshot)| world.snapshot_into(snapshot).unwrap());
    let expected = state.0.checksum()?;
    let restoring = best(&mut state, prepare, |(world, snapshot)| world.restore(snapshot).unwrap());
    assert_eq!(state.0.checksum()?, expected);
    Ok([taking, restoring])
}

pub fn run() -> ecs::Result<()> {
    for (scene, build) in [("plain", scene::plain as Build), ("mixed", scene::mixed)] {
        let full = full_copy(build)?;
        for (name, change) in [("1%_written", scene::write::<With<Awake>> as Change), ("1%_churned", churn)] {
            for (call, time) in ["snapshot", "restore"].into_iter().zip(after(build, change)?) {
                row_beside(&format!("{call}_{scene}_{name}"), time, "full copy", full);
            }
        }
        for (call, time) in ["snapshot", "restore"].into_iter().zip(after(build, scene::write::<()>)?) {
            row(&format!("{call}_{scene}_all_written"), time);
        }
    }
    Ok(())
}
