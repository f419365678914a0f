//! Events: each reader sees each one once and in order, within stated limits.

mod common;

use common::{Census, Token, size};
use ecs::Result;
use ecs::prelude::*;

/// How many events are always kept, as the documentation of `Event` says.
const KEPT: usize = 16_384;

#[derive(Event, Clone, Debug, PartialEq)]
struct Ping(usize);

#[derive(Resource, Clone, Default)]
struct Inbox {
    pings: Vec<usize>,
    missed: u64,
}

system!(
    fn receive<const READER: u8>(mut pings: EventReader<Ping>, mut inbox: ResMut<Inbox>) {
        inbox.missed += pings.missed();
        inbox.pings.extend(pings.read().map(|ping| ping.0));
    }

    fn count_up(mut pings: EventWriter<Ping>, mut next: Local<usize>) {
        pings.send(Ping(*next));
        *next += 1;
    }
);

fn world_with_inbox() -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Inbox::default());
    world
}

fn received<const READER: u8>(world: &mut EntityManager) -> Inbox {
    world.run(receive::<READER>).unwrap();
    world.insert_resource(Inbox::default()).unwrap()
}

fn read(world: &EntityManager, cursor: &mut EventCursor<Ping>) -> Vec<usize> {
    world.read_events(cursor).map(|ping| ping.0).collect()
}

#[test]
fn each_cursor_sees_each_event_once_in_order() {
    let mut world = EntityManager::new();
    let (mut early, mut late) = (EventCursor::default(), EventCursor::default());
    assert!(read(&world, &mut early).is_empty());
    world.send(Ping(1));
    world.send(Ping(2));
    assert_eq!(read(&world, &mut early), [1, 2]);
    world.send(Ping(3));
    assert_eq!(read(&world, &mut early), [3]);
    assert!(read(&world, &mut early).is_empty());
    assert_eq!(read(&world, &mut late), [1, 2, 3]);
    assert_eq!((early.missed(), late.missed()), (0, 0));
}

#[test]
fn a_reader_sees_what_was_sent_before_its_first_run() -> Result<()> {
    let mut world = world_with_inbox();
    for _ in 0..50 {
        world.run(count_up)?;
    }
    assert_eq!(received::<0>(&mut world).pings, Vec::from_iter(0..50));
    assert!(received::<0>(&mut world).pings.is_empty());
    assert_eq!(received::<1>(&mut world).pings, Vec::from_iter(0..50));
    Ok(())
}

#[test]
fn a_reader_after_the_writer_sees_an_event_in_its_tick_and_one_before_it_in_the_next() -> Result<()> {
    let (mut world, mut schedule) = (world_with_inbox(), Schedule::new());
    schedule.add_system((receive::<0>, count_up, receive::<0>));
    for _ in 0..3 {
        schedule.run(&mut world)?;
    }
    assert_eq!(world.get_resource::<Inbox>()?.pings, [0, 0, 1, 1, 2]);
    Ok(())
}

#[test]
fn events_that_an_iterator_did_not_reach_stay_unread() -> Result<()> {
    system!(
        fn take_two(mut pings: EventReader<Ping>, mut inbox: ResMut<Inbox>) {
            inbox.pings.push(pings.len() * 100);
            pings.read().take(2).for_each(|ping| inbox.pings.push(ping.0));
        }
    );
    let (mut world, mut cursor) = (world_with_inbox(), EventCursor::default());
    (0..3).for_each(|n| world.send(Ping(n)));
    assert_eq!(world.read_events(&mut cursor).next(), Some(&Ping(0)));
    assert_eq!(read(&world, &mut cursor), [1, 2]);
    world.run(take_two)?;
    world.run(take_two)?;
    assert_eq!(world.get_resource::<Inbox>()?.pings, [300, 0, 1, 100, 2]);
    Ok(())
}

#[test]
fn a_per_entity_system_sends_in_iteration_order() -> Result<()> {
    system!(
        fn announce(entity: Entity, mut pings: EventWriter<Ping>) {
            pings.send(Ping(entity.index() as usize));
        }
    );
    let mut world = world_with_inbox();
    world.spawn(Name::new("first"))?;
    world.spawn_batch([(); 3])?;
    world.run(announce)?;
    let expected = Vec::from_iter(world.entities().map(|entity| entity.index() as usize));
    assert_eq!(received::<0>(&mut world).pings, expected);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_reader_that_runs_every_thousandth_tick_misses_nothing() -> Result<()> {
    system!(
        fn rarely(mut ticks: Local<u32>) -> bool {
            *ticks += 1;
            ticks.is_multiple_of(1_000)
        }
    );
    let (mut world, mut schedule) = (world_with_inbox(), Schedule::new());
    schedule.add_system(receive::<0>.run_if(rarely));
    for tick in 0..3_000 {
        (0..40).for_each(|n| world.send(Ping(tick * 40 + n)));
        schedule.run(&mut world)?;
    }
    let inbox = world.get_resource::<Inbox>()?;
    assert!(inbox.pings.iter().copied().eq(0..120_000) && inbox.missed == 0);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_flood_costs_nothing_to_readers_that_run_every_tick() -> Result<()> {
    system!(
        fn flood(mut pings: EventWriter<Ping>, mut next: Local<usize>) {
            (*next..*next + 3 * KEPT).for_each(|n| pings.send(Ping(n)));
            *next += 3 * KEPT;
        }
    );
    let (mut world, mut schedule, mut cursor) = (world_with_inbox(), Schedule::new(), EventCursor::default());
    schedule.add_system((receive::<0>, flood));
    let mut outside = Vec::new();
    for _ in 0..4 {
        schedule.run(&mut world)?;
        // The ticks of other schedules come between.
        world.run(|_: &mut EntityManager| {})?;
        outside.extend(read(&world, &mut cursor));
    }
    assert_eq!(outside.len(), 12 * KEPT);
    assert!(outside.into_iter().eq(0..12 * KEPT));
    assert!(world.get_resource::<Inbox>()?.pings.iter().copied().eq(0..9 * KEPT));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn unread_events_are_bounded_and_missed_says_what_was_lost() -> Result<()> {
    const SENT: usize = 100_000;
    let (mut world, mut idle) = (world_with_inbox(), Schedule::new());
    for n in 0..SENT {
        world.send(Ping(n));
        if n % 1_000 == 999 {
            idle.run(&mut world)?;
        }
    }
    let mut cursor = EventCursor::default();
    assert!(read(&world, &mut cursor).into_iter().eq(SENT - KEPT..SENT));
    assert_eq!(cursor.missed(), (SENT - KEPT) as u64);
    let inbox = received::<0>(&mut world);
    assert_eq!((inbox.pings.len(), inbox.missed), (KEPT, (SENT - KEPT) as u64));
    assert_eq!(received::<0>(&mut world).missed, 0);
    Ok(())
}

#[derive(Event)]
struct Parcel(#[expect(dead_code, reason = "it counts by existing")] Token);

#[test]
#[cfg_attr(miri, ignore = "too many events")]
fn a_reader_that_has_stopped_does_not_hold_events_for_ever() -> Result<()> {
    system!(
        fn open(mut parcels: EventReader<Parcel>) {
            parcels.read().for_each(drop);
        }
    );
    let (mut world, mut idle, census) = (EntityManager::new(), Schedule::new(), Census::default());
    world.run(open)?;
    for _ in 0..2_000 {
        (0..50).for_each(|_| world.send(Parcel(census.token())));
        idle.run(&mut world)?;
    }
    assert_eq!(census.alive(), KEPT);
    Ok(())
}

#[test]
fn pending_events_are_dropped_with_the_manager() {
    let (mut world, census) = (EntityManager::new(), Census::default());
    (0..size(100, 5)).for_each(|_| world.send(Parcel(census.token())));
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_restore_brings_back_the_events_and_how_far_each_system_had_read() -> Result<()> {
    let mut world = world_with_inbox();
    world.send(Ping(1));
    received::<0>(&mut world);
    world.send(Ping(2));
    let snapshot = world.snapshot()?;
    world.send(Ping(3));
    received::<0>(&mut world);
    received::<1>(&mut world);
    world.restore(&snapshot)?;
    world.send(Ping(4));
    assert_eq!(received::<0>(&mut world).pings, [2, 4]);
    assert_eq!(received::<1>(&mut world).pings, [1, 2, 4]);
    Ok(())
}

#[test]
fn a_cursor_sees_what_is_sent_after_a_restore() -> Result<()> {
    let (mut world, mut cursor) = (EntityManager::new(), EventCursor::new());
    let before_any = world.snapshot()?;
    world.send(Ping(0));
    for snapshot in [world.snapshot()?, before_any] {
        (1..5).for_each(|n| world.send(Ping(n)));
        read(&world, &mut cursor);
        world.restore(&snapshot)?;
        world.send(Ping(9));
        assert_eq!(read(&world, &mut cursor), [9]);
        assert_eq!((read(&world, &mut cursor), cursor.missed()), (vec![], 0));
    }
    Ok(())
}

#[test]
fn transient_events_are_left_out_of_a_snapshot() -> Result<()> {
    #[derive(Event)]
    #[event(transient)]
    struct Sound(usize);
    system!(
        fn listen(mut sounds: EventReader<Sound>, mut inbox: ResMut<Inbox>) {
            inbox.missed += sounds.missed();
            inbox.pings.extend(sounds.read().map(|sound| sound.0));
        }
    );
    let mut world = world_with_inbox();
    world.run(listen)?;
    world.send(Sound(1));
    let mut copy = world.try_clone()?;
    copy.send(Sound(2));
    copy.run(listen)?;
    let inbox = copy.get_resource::<Inbox>()?;
    assert_eq!((&inbox.pings[..], inbox.missed), (&[2][..], 0));
    Ok(())
}

#[test]
fn events_sent_by_command_arrive_at_the_flush() -> Result<()> {
    system!(
        fn later(mut commands: Commands) {
            commands.send(Ping(3));
        }
        #[parallel]
        fn later_still(_: Entity, mut commands: ParCommands) {
            commands.send(Ping(4));
        }
        fn now(mut pings: EventWriter<Ping>) {
            pings.send_batch([Ping(1), Ping(2)]);
        }
    );
    let mut world = world_with_inbox();
    world.create_entity()?;
    world.run((later, later_still, now))?;
    assert_eq!(received::<0>(&mut world).pings, [1, 2, 3, 4]);
    Ok(())
}

#[test]
fn clearing_counts_as_reading_for_that_reader_alone() -> Result<()> {
    #[derive(Component)]
    #[component(track)]
    struct Tracked;
    system!(
        fn skim(mut pings: EventReader<Ping>, mut removed: Removed<Tracked>, mut inbox: ResMut<Inbox>) {
            inbox.pings.extend([pings.len(), removed.len()]);
            pings.clear();
            removed.clear();
        }
    );
    let mut world = world_with_inbox();
    world.spawn(Tracked)?;
    world.clear()?;
    world.send(Ping(7));
    world.send(Ping(8));
    world.run(skim)?;
    world.run(skim)?;
    assert_eq!(received::<0>(&mut world).pings, [2, 1, 0, 0, 7, 8]);
    Ok(())
}

#[test]
fn a_copy_made_by_a_reader_remembers_what_it_has_read() -> Result<()> {
    #[derive(Resource)]
    #[resource(transient)]
    struct Copies(std::sync::mpsc::Sender<EntityManager>);
    system!(
        fn copy_on_request(world: &EntityManager, mut pings: EventReader<Ping>) {
            if pings.read().count() > 0 {
                world.get_resource::<Copies>().unwrap().0.send(world.try_clone().unwrap()).unwrap();
            }
        }
    );
    let (mut world, (sender, copies)) = (EntityManager::new(), std::sync::mpsc::channel());
    world.insert_resource(Copies(sender.clone()));
    world.send(Ping(0));
    world.run(copy_on_request)?;
    let mut copy = copies.try_recv().unwrap();
    copy.insert_resource(Copies(sender));
    copy.run(copy_on_request)?;
    assert!(copies.try_recv().is_err());
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "large")]
fn runs_inside_a_tick_cost_its_readers_nothing() -> Result<()> {
    let busy = |world: &mut EntityManager| {
        (0..2 * KEPT).for_each(|n| world.send(Ping(n)));
        (0..2000).try_for_each(|_| world.run(|_: &mut EntityManager| {}).map(drop))
    };
    let mut world = world_with_inbox();
    world.run((busy, receive::<0>))?;
    let inbox = world.get_resource::<Inbox>()?;
    assert_eq!((inbox.pings.len(), inbox.missed), (2 * KEPT, 0));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "large")]
fn a_main_loop_inside_a_system_drops_what_has_been_read() -> Result<()> {
    let mut world = world_with_inbox();
    world.run(|world: &mut EntityManager| {
        for _ in 0..3 {
            (0..KEPT).for_each(|n| world.send(Ping(n)));
            assert_eq!(received::<0>(world).pings.len(), KEPT);
        }
        assert_eq!(read(world, &mut EventCursor::default()).len(), KEPT);
    })?;
    Ok(())
}

#[test]
fn readers_and_writers_go_to_other_threads_under_the_released_bounds() -> ecs::Result<()> {
    #[derive(Event)]
    struct Knock;

    #[derive(Resource)]
    struct Heard(usize);

    fn send_elsewhere<E: Send>(mut writer: EventWriter<E>, event: E) {
        std::thread::scope(|scope| _ = scope.spawn(move || writer.send(event)));
    }

    fn count_elsewhere<E: Sync>(mut reader: EventReader<E>) -> usize {
        std::thread::scope(|scope| scope.spawn(move || reader.read().count()).join().unwrap())
    }

    system!(
        fn knock(knocks: EventWriter<Knock>) {
            send_elsewhere(knocks, Knock);
        }

        fn listen(knocks: EventReader<Knock>, mut heard: ResMut<Heard>) {
            heard.0 += count_elsewhere(knocks);
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Heard(0));
    Schedule::new().add_system((knock, listen)).run(&mut world)?;
    assert_eq!(world.get_resource::<Heard>()?.0, 1);
    Ok(())
}
