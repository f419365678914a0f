//! A schedule's own threads: how many there are, and what they finish after a panic.
#![cfg(all(feature = "parallel", not(miri)))]

mod common;

use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};
use std::{env, thread};

use common::{assert_blows_up, blow_up};
use ecs::Result;
use ecs::prelude::*;

/// Only slow work goes to other threads.
fn toil() {
    thread::sleep(Duration::from_millis(1));
}

#[test]
fn rayon_num_threads_counts_only_where_the_schedule_gives_no_number() -> Result<()> {
    const NAME: &str = "rayon_num_threads_counts_only_where_the_schedule_gives_no_number";
    let wanted = thread::available_parallelism().unwrap().get() + 3;
    // The variable cannot be set safely in a process that has other threads.
    if env::var("RAYON_NUM_THREADS") != Ok(wanted.to_string()) {
        let mut again = Command::new(env::current_exe().unwrap());
        let output = again.args(["--exact", NAME]).env("RAYON_NUM_THREADS", wanted.to_string()).output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(printed.contains(" 1 passed"), "{printed}");
        return Ok(());
    }

    #[derive(Resource, Default)]
    struct PoolSize(AtomicUsize);

    system!(
        fn measure(size: Res<PoolSize>) {
            toil();
            if rayon_core::current_thread_index().is_some() {
                size.0.store(rayon_core::current_num_threads(), SeqCst);
            }
        }
    );
    for (threads, expected) in [(0, wanted), (2, 2)] {
        let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
        world.insert_resource(PoolSize::default());
        schedule.add_system((measure, measure)).threads(threads);
        schedule.run(&mut world)?;
        schedule.run(&mut world)?;
        assert_eq!(world.get_resource::<PoolSize>()?.0.load(SeqCst), expected);
    }
    Ok(())
}

#[test]
fn a_later_system_that_runs_beside_a_panic_finishes() -> Result<()> {
    #[derive(Resource, Default)]
    struct Race {
        steady_began: AtomicBool,
        fragile_failed: AtomicBool,
    }

    #[derive(Resource)]
    struct Finished(u32);

    fn wait_for(flag: &AtomicBool) {
        let start = Instant::now();
        while !flag.load(SeqCst) {
            assert!(start.elapsed() < Duration::from_secs(60), "the systems do not run side by side");
            toil();
        }
    }

    system!(
        fn fragile(race: Option<Res<Race>>) {
            toil();
            if let Some(race) = race {
                wait_for(&race.steady_began);
                race.fragile_failed.store(true, SeqCst);
                blow_up();
            }
        }

        fn steady(race: Option<Res<Race>>, mut finished: ResMut<Finished>, mut commands: Commands) {
            if let Some(race) = race {
                race.steady_began.store(true, SeqCst);
                wait_for(&race.fragile_failed);
            }
            toil();
            finished.0 += 1;
            commands.spawn(());
        }
    );
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_resource(Finished(0));
    schedule.add_system((fragile, steady)).threads(2).run(&mut world)?;
    world.insert_resource(Race::default());
    assert_blows_up(|| schedule.run(&mut world));
    // Its write stays, and its command is discarded.
    assert_eq!((world.get_resource::<Finished>()?.0, world.len()), (2, 1));
    Ok(())
}
