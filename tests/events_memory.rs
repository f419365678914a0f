//! What event queues hold on to: `keep`, `clear_events`, snapshots, and spare room.

mod common;
#[path = "common/counting.rs"]
mod counting;

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use common::{Census, Token, assert_blows_up};
use counting::cost;
use ecs::Result;
use ecs::prelude::*;

const KEPT: usize = 16_384;

#[derive(Event, Clone)]
#[event(keep = 3)]
struct Parcel(#[expect(dead_code, reason = "it counts by existing")] Token);

#[derive(Event, Clone, Copy)]
struct Ping(u64);

thread_local! {
    static CLONES: Cell<usize> = const { Cell::new(0) };
}

/// An event that can change through `&`, and counts its clones.
#[derive(Event)]
struct Ballot(Box<AtomicU32>);

impl Clone for Ballot {
    fn clone(&self) -> Self {
        CLONES.set(CLONES.get() + 1);
        Self(Box::new(self.0.load(Relaxed).into()))
    }
}

system!(
    fn drain<E: Event>(mut events: EventReader<E>) {
        assert_eq!(events.missed(), 0);
        events.read().for_each(drop);
    }
);

fn ticks<E: Event>(world: &mut EntityManager, count: usize) -> Result<()> {
    (0..count).try_for_each(|_| world.run(drain::<E>).map(drop))
}

#[test]
fn keep_sets_how_many_read_events_stay() -> Result<()> {
    let (mut world, census) = (EntityManager::new(), Census::default());
    (0..200).for_each(|_| world.send(Parcel(census.token())));
    (0..3).try_for_each(|_| Schedule::new().run(&mut world).map(drop))?;
    assert_eq!(census.alive(), 200, "nobody has read them");
    ticks::<Parcel>(&mut world, 1)?;
    assert_eq!(census.alive(), 3);
    let mut late = EventCursor::<Parcel>::new();
    assert_eq!((world.read_events(&mut late).count(), late.missed()), (3, 197));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn keep_can_be_above_the_default_and_on_a_generic_type() -> Result<()> {
    #[derive(Event)]
    #[event(keep = 40_000)]
    struct Entry<T>(T);
    let mut world = EntityManager::new();
    (0..50_000).for_each(|n| world.send(Entry::<u32>(n)));
    (0..3).try_for_each(|_| Schedule::new().run(&mut world).map(drop))?;
    assert!(world.read_events(&mut EventCursor::<Entry<u32>>::new()).map(|entry| entry.0).eq(10_000..50_000));
    Ok(())
}

#[test]
fn clear_events_drops_all_and_nobody_misses_them() -> Result<()> {
    system!(
        fn clear(mut commands: Commands) {
            commands.clear_events::<Parcel>();
        }
    );
    let (mut world, census, mut cursor) =
        (EntityManager::new(), Census::default(), EventCursor::<Parcel>::new());
    ticks::<Parcel>(&mut world, 1)?;
    (0..200).for_each(|_| world.send(Parcel(census.token())));
    let snapshot = world.snapshot()?;
    world.run(clear)?;
    world.send(Parcel(census.token()));
    assert_eq!((world.read_events(&mut cursor).count(), cursor.missed()), (1, 0));
    ticks::<Parcel>(&mut world, 1)?;
    world.restore(&snapshot)?;
    assert_eq!(world.read_events(&mut EventCursor::<Parcel>::new()).count(), 200);
    drop(snapshot);
    world.clear_events::<Parcel>();
    assert_eq!(census.alive(), 0);
    Ok(())
}

#[test]
fn a_panic_in_a_drop_still_clears_the_queue() -> Result<()> {
    let (mut world, census) = (EntityManager::new(), Census::default());
    (0..200).for_each(|n| world.send(Parcel(if n == 70 { census.bomb() } else { census.token() })));
    assert_blows_up(|| world.clear_events::<Parcel>());
    assert_eq!(world.read_events(&mut EventCursor::<Parcel>::new()).count(), 0);
    ticks::<Parcel>(&mut world, 1)?;
    assert_eq!(census.alive(), 0);
    Ok(())
}

fn world_with_ballots(count: usize) -> EntityManager {
    let mut world = EntityManager::new();
    (0..count).for_each(|_| world.send(Ballot(Box::default())));
    world
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn snapshots_and_restores_do_not_clone_old_events() -> Result<()> {
    let mut world = world_with_ballots(KEPT);
    for _ in 0..100 {
        world.send(Ballot(Box::default()));
        ticks::<Ballot>(&mut world, 1)?;
        world.restore(&world.snapshot()?)?;
        assert!(CLONES.take() <= 2 * 64);
    }
    Ok(())
}

#[test]
fn a_change_through_a_reference_stays_out_of_snapshots() -> Result<()> {
    let vote = |world: &EntityManager| -> u32 {
        world
            .read_events(&mut EventCursor::<Ballot>::new())
            .map(|ballot| ballot.0.fetch_add(1, Relaxed))
            .sum()
    };
    let mut world = world_with_ballots(200);
    let unread = world.snapshot()?;
    let held = Vec::from_iter(world.read_events(&mut EventCursor::<Ballot>::new()));
    let borrowed = world.snapshot()?;
    held.iter().for_each(|ballot| ballot.0.store(1, Relaxed));
    ticks::<Ballot>(&mut world, 1)?;
    let changed = world.snapshot()?;
    assert_eq!(vote(&world), 200);
    for (snapshot, votes) in [(&unread, 0), (&borrowed, 0), (&changed, 200), (&unread, 0), (&changed, 200)] {
        world.restore(snapshot)?;
        assert_eq!((vote(&world), vote(&world)), (votes, votes + 200));
    }
    Ok(())
}

#[test]
fn threads_that_read_shared_events_change_the_same_ones() -> Result<()> {
    for _ in 0..common::size(20, 1) {
        let world = world_with_ballots(common::size(1_000, 70));
        let ballots = || world.read_events(&mut EventCursor::<Ballot>::new()).collect::<Vec<_>>();
        std::thread::scope(|scope| {
            scope.spawn(|| world.snapshot().unwrap());
            for _ in 0..2 {
                scope.spawn(|| ballots().iter().for_each(|ballot| _ = ballot.0.fetch_add(1, Relaxed)));
            }
        });
        assert!(ballots().iter().all(|ballot| ballot.0.load(Relaxed) == 2));
    }
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn the_room_of_a_burst_is_given_back() {
    #[derive(Component)]
    #[component(track)]
    struct Tracked;
    let burst = |world: &mut EntityManager, ticks_after| {
        (0..500_000).for_each(|n| world.send(Ping(n)));
        ticks::<Ping>(world, ticks_after)
    };
    let [mut waits, mut shrinks, mut removes] = [(); 3].map(|()| EntityManager::new());
    assert!(cost(|| burst(&mut waits, 130)).1 < 300_000);
    assert!(cost(|| burst(&mut shrinks, 2).map(|()| shrinks.shrink_to_fit())).1 < 200_000);
    let churn = || {
        for _ in 0..100_000 {
            let entity = removes.spawn(Tracked)?;
            removes.kill_entity(entity)?;
        }
        ticks::<Ping>(&mut removes, 2).map(|()| removes.shrink_to_fit())
    };
    assert!(cost(churn).1 < 200_000);
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn sending_and_reading_with_no_schedule_is_bounded() {
    let (mut world, mut cursor) = (EntityManager::new(), EventCursor::<Ping>::new());
    let mut rounds = |count| {
        for _ in 0..count {
            (0..1_000).for_each(|n| world.send(Ping(n)));
            let sum: u64 = world.read_events(&mut cursor).map(|ping| ping.0).sum();
            assert_eq!((sum, cursor.missed()), (499_500, 0));
        }
        Ok(())
    };
    assert!(cost(|| rounds(2_200)).1 < 18_000_000);
    assert!(cost(|| rounds(2_200)).1 < 100_000);
}
