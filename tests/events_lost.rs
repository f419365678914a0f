//! No event is lost without a word: to readers that peek or idle, in a panic, or across restores.

mod common;

use common::{assert_blows_up, assert_mentions, blow_up};
use ecs::Result;
use ecs::prelude::*;

const KEPT: usize = 16_384;

#[derive(Event, Clone, Copy, Debug, PartialEq)]
struct Ping(usize);

#[derive(Component)]
#[component(track)]
struct Tracked;

#[derive(Resource, Clone, Default)]
struct Count(usize);

system!(
    fn count(mut pings: EventReader<Ping>, mut gone: Removed<Tracked>, mut count: ResMut<Count>) {
        if pings.is_empty() && gone.is_empty() {
            return;
        }
        count.0 += pings.read().count() + gone.read().count();
    }
);

fn counting_world() -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Count::default());
    world
}

fn send(world: &mut EntityManager, numbers: std::ops::Range<usize>) {
    numbers.for_each(|n| world.send(Ping(n)));
}

fn flood(world: &mut EntityManager, events: usize) -> Result<()> {
    send(world, 0..events);
    world.spawn_batch((0..events).map(|_| Tracked))?;
    world.clear()
}

fn idle(world: &mut EntityManager, ticks: usize) -> Result<()> {
    let mut schedule = Schedule::new();
    (0..ticks).try_for_each(|_| schedule.run(world).map(drop))
}

fn read(world: &EntityManager, cursor: &mut EventCursor<Ping>) -> Vec<usize> {
    world.read_events(cursor).map(|ping| ping.0).collect()
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_reader_that_only_peeks_while_it_is_quiet_gets_the_whole_flood() -> Result<()> {
    let mut world = counting_world();
    for _ in 0..600 {
        idle(&mut world, 1)?;
        world.run(count)?;
    }
    flood(&mut world, 50_000)?;
    idle(&mut world, 3)?;
    assert!(world.run(count)?.missed().is_empty());
    assert_eq!(world.get_resource::<Count>()?.0, 100_000);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_reader_that_never_reads_holds_a_bounded_backlog() -> Result<()> {
    system!(
        fn peek(pings: EventReader<Ping>, mut count: ResMut<Count>) {
            count.0 = pings.len();
        }
    );
    let mut world = counting_world();
    send(&mut world, 0..1_100_000);
    let mut missed = 0;
    for tick in 0..1_030 {
        missed += world.run(peek)?.missed().iter().map(|missed| missed.count()).sum::<u64>();
        assert!(tick > 1_000 || missed == 0);
    }
    assert_eq!((world.get_resource::<Count>()?.0, missed), (1 << 20, 1_100_000 - (1 << 20)));
    Ok(())
}

/// A world in which `count` has missed 7 events and 7 removals.
fn world_with_losses() -> Result<EntityManager> {
    let mut world = counting_world();
    world.run(count)?;
    flood(&mut world, KEPT + 7)?;
    idle(&mut world, 1_030)?;
    Ok(world)
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn the_report_says_once_what_an_idle_reader_missed() -> Result<()> {
    for threads in [1, 2] {
        let (mut world, mut schedule) = (world_with_losses()?, Schedule::new());
        let report = schedule.add_system(count).threads(threads).run(&mut world)?;
        let missed = report.missed().iter().map(|missed| (missed.system(), missed.event(), missed.count()));
        assert_eq!(Vec::from_iter(missed), [("count", "Ping", 7), ("count", "Tracked", 7)]);
        let lines = ["system `count` missed 7 `Ping` events", "system `count` missed 7 `Tracked` removals"];
        assert_mentions(&report.to_string(), &lines);
        assert!(schedule.run(&mut world)?.missed().is_empty());
    }
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_loss_is_in_the_report_of_the_run_that_has_the_reader() -> Result<()> {
    let other = |world: &mut EntityManager| assert!(Schedule::new().run(world).unwrap().missed().is_empty());
    assert_eq!(world_with_losses()?.run((count, other))?.missed().len(), 2);
    let inner = |world: &mut EntityManager| assert_eq!(world.run(count).unwrap().missed().len(), 2);
    assert!(world_with_losses()?.run(inner)?.missed().is_empty());
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_panic_in_any_adaptor_leaves_the_rest_unread() -> Result<()> {
    #[derive(Resource)]
    struct Plan(usize, usize);

    fn consume<T>(adaptor: usize, at: usize, events: impl Iterator<Item = T>) {
        let mut steps = 1..;
        let mut visit = move || if steps.next() == Some(at) { blow_up() } else { 0_usize };
        match adaptor {
            0 => events.for_each(|_| _ = visit()),
            1 => _ = events.fold(0, |sum, _| sum + visit()),
            2 => _ = events.map(|_| visit()).sum::<usize>(),
            3 => _ = events.filter(|_| visit() == 0).count(),
            4 => _ = events.filter(|_| visit() == 0).last(),
            5 => _ = events.max_by_key(|_| visit()),
            6 => _ = events.map(|_| visit()).collect::<Vec<_>>(),
            _ => _ = events.enumerate().position(|_| visit() == 1),
        }
    }
    system!(
        fn fragile(mut pings: EventReader<Ping>, plan: Res<Plan>, mut count: ResMut<Count>) {
            count.0 = pings.len();
            consume(plan.0, plan.1, pings.read());
        }
        fn fragile_removals(mut gone: Removed<Tracked>, plan: Res<Plan>, mut count: ResMut<Count>) {
            count.0 = gone.len();
            consume(plan.0, plan.1, gone.read());
        }
    );
    for (adaptor, (at, sent)) in (0..8).flat_map(|adaptor| [(adaptor, (3, 100)), (adaptor, (2_500, 5_000))]) {
        let (mut world, mut cursor) = (counting_world(), EventCursor::<Ping>::new());
        flood(&mut world, sent)?;
        world.insert_resource(Plan(adaptor, at));
        assert_blows_up(|| world.run(fragile));
        assert_blows_up(|| world.run(fragile_removals));
        assert_blows_up(|| consume(adaptor, at, world.read_events(&mut cursor)));
        world.insert_resource(Plan(adaptor, 0));
        world.run(fragile)?;
        assert_eq!(world.get_resource::<Count>()?.0, sent - at);
        world.run(fragile_removals)?;
        assert_eq!(world.get_resource::<Count>()?.0, sent - at);
        assert_eq!(read(&world, &mut cursor), Vec::from_iter(at..sent));
    }
    Ok(())
}

#[test]
fn a_cursor_sees_what_was_sent_between_two_restores() -> Result<()> {
    let (mut world, mut cursor) = (EntityManager::new(), EventCursor::new());
    send(&mut world, 0..1);
    let early = world.snapshot()?;
    send(&mut world, 1..9);
    read(&world, &mut cursor);
    world.restore(&early)?;
    send(&mut world, 10..13);
    world.restore(&world.snapshot()?)?;
    assert_eq!((read(&world, &mut cursor), cursor.missed()), (vec![10, 11, 12], 0));
    Ok(())
}

#[test]
fn a_cursor_goes_on_from_where_two_histories_diverge() -> Result<()> {
    let (mut world, mut cursor) = (EntityManager::new(), EventCursor::new());
    send(&mut world, 0..2);
    let fork = world.snapshot()?;
    send(&mut world, 10..13);
    let left = world.snapshot()?;
    world.restore(&fork)?;
    send(&mut world, 20..25);
    read(&world, &mut cursor);
    world.restore(&left)?;
    assert_eq!(read(&world, &mut cursor), [10, 11, 12]);

    let mut unrelated = EntityManager::new();
    send(&mut unrelated, 30..32);
    world.restore(&unrelated.snapshot()?)?;
    assert_eq!(read(&world, &mut cursor), [30, 31]);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many restores")]
fn a_cursor_reads_nothing_twice_after_very_many_restores() -> Result<()> {
    let (mut world, mut cursor) = (EntityManager::new(), EventCursor::new());
    send(&mut world, 0..5);
    let start = world.snapshot()?;
    read(&world, &mut cursor);
    for round in 0..600 {
        world.clear_events::<Ping>();
        world.restore(&world.snapshot()?)?;
        world.send(Ping(round));
        assert_eq!(read(&world, &mut cursor), [round]);
    }
    world.restore(&start)?;
    world.send(Ping(7));
    assert_eq!(read(&world, &mut cursor), [7]);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_cursor_loses_nothing_of_a_huge_tick_that_a_system_has_read() -> Result<()> {
    const SENT: usize = 2_200_000;
    let (mut world, mut cursor) = (counting_world(), EventCursor::<Ping>::new());
    world.send(Ping(0));
    read(&world, &mut cursor);
    let burst = |world: &mut EntityManager| send(world, 0..SENT / 2);
    world.run((burst, count, burst))?;
    assert_eq!((world.read_events(&mut cursor).count(), cursor.missed()), (SENT, 0));
    Ok(())
}
