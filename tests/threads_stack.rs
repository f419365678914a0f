//! The stacks of worker threads. A stack that is too small aborts the test.
#![cfg(all(feature = "parallel", not(miri)))]

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ThreadId};
use std::time::Duration;

use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component)]
struct Row;

/// Goes deep into the stack of any thread but the test's own, and counts how often.
#[derive(Resource)]
struct Diver {
    mebibytes: usize,
    caller: ThreadId,
    dives: AtomicUsize,
}

#[inline(never)]
fn use_stack(mebibytes: usize) {
    let mut frame = [0_u8; 1 << 20];
    if mebibytes > 1 {
        use_stack(mebibytes - 1);
    }
    black_box(&mut frame);
}

impl Diver {
    fn new(mebibytes: usize) -> Self {
        Self { mebibytes, caller: thread::current().id(), dives: AtomicUsize::new(0) }
    }

    fn dive(&self) {
        // Only slow work goes to other threads.
        thread::sleep(Duration::from_millis(1));
        if thread::current().id() != self.caller {
            use_stack(self.mebibytes);
            self.dives.fetch_add(1, Ordering::Relaxed);
        }
    }
}

system!(
    fn deep(diver: Res<Diver>) {
        diver.dive();
    }

    #[parallel]
    fn deep_rows(_: &Row, diver: Res<Diver>) {
        diver.dive();
    }
);

/// How often two ticks dived on a worker.
fn dives(schedule: &mut Schedule, mebibytes: usize) -> Result<usize> {
    let mut world = EntityManager::new();
    world.insert_resource(Diver::new(mebibytes));
    world.spawn_batch((0..16).map(|_| Row))?;
    schedule.run(&mut world)?;
    schedule.run(&mut world)?;
    Ok(world.get_resource::<Diver>()?.dives.load(Ordering::Relaxed))
}

/// Whether rayon chooses more than one thread. Asking its global pool would start that.
fn has_several_cores() -> bool {
    rayon_core::ThreadPoolBuilder::new().build().unwrap().current_num_threads() > 1
}

#[test]
fn a_schedules_threads_have_a_main_threads_stack() -> Result<()> {
    assert!(dives(Schedule::new().add_system((deep, deep)).threads(2), 7)? > 0);
    assert!(dives(Schedule::new().add_system(deep_rows).threads(2), 7)? > 0);
    Ok(())
}

#[test]
fn so_has_the_global_pool_if_a_parallel_loop_starts_it() -> Result<()> {
    assert_eq!(dives(Schedule::new().add_system(deep_rows), 7)? > 0, has_several_cores());
    let (mut world, diver) = (EntityManager::new(), Diver::new(7));
    world.spawn_batch((0..16).map(|_| Row))?;
    world.query::<&Row>().par_for_each(|_| diver.dive());
    assert_eq!(diver.dives.into_inner() > 0, has_several_cores());
    Ok(())
}

#[test]
fn the_stack_can_be_set_before_or_after_the_threads_have_started() -> Result<()> {
    assert!(dives(Schedule::new().add_system((deep, deep)).stack_size(24 << 20).threads(2), 20)? > 0);
    let mut schedule = Schedule::new();
    dives(schedule.add_system((deep, deep)).threads(2), 1)?;
    assert!(dives(schedule.stack_size(24 << 20), 20)? > 0);
    Ok(())
}

#[test]
fn a_stack_size_alone_serves_parallel_loops_and_moves_no_system() -> Result<()> {
    assert_eq!(
        dives(Schedule::new().add_system(deep_rows).stack_size(24 << 20), 20)? > 0,
        has_several_cores()
    );
    assert_eq!(dives(Schedule::new().add_system((deep, deep)).stack_size(24 << 20), 20)?, 0);
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_stack_that_cannot_be_had_is_an_error_until_it_is_changed() -> Result<()> {
    let mut schedule = Schedule::new();
    schedule.add_system((deep, deep)).threads(2).stack_size(1 << 60);
    assert!(matches!(dives(&mut schedule, 1), Err(Error::Unsupported { .. })));
    assert!(dives(schedule.stack_size(4 << 20), 1)? > 0);
    Ok(())
}
