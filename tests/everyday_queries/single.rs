use ecs::Single;

use super::*;

#[derive(Event, Clone)]
struct Ping(u32);

system!(
    fn walk(mut player: Single<&mut Position, With<Player>>) {
        player.0 += 1;
    }
);

#[test]
fn a_system_is_skipped_unless_exactly_one_matches() -> ecs::Result<()> {
    let mut world = new_world();
    let mut schedule = Schedule::new();
    schedule.add_system(walk);
    world.spawn(Position(50))?;
    assert_eq!(schedule.run(&mut world)?.skipped(), ["walk"]);
    let player = world.spawn((Position(0), Player))?;
    assert!(schedule.run(&mut world)?.skipped().is_empty());
    let second = world.spawn((Position(7), Player, Speed(0)))?;
    assert_eq!(schedule.run(&mut world)?.skipped(), ["walk"]);
    world.disable(second)?;
    assert!(schedule.run(&mut world)?.skipped().is_empty());
    assert_eq!(world.get_component::<Position>(player)?.0, 2);
    Ok(())
}

#[test]
fn an_optional_single_is_none_instead() -> ecs::Result<()> {
    system!(
        fn look(one: Option<Single<(&Position, Has<Player>)>>, mut seen: ResMut<Seen>) {
            seen.0.push(one.map(Single::into_inner).map_or(99, |(position, is)| position.0 + u32::from(*is)));
        }
    );
    let mut world = new_world();
    for _ in 0..3 {
        assert!(world.run(look)?.skipped().is_empty());
        world.spawn((Position(4), Player))?;
    }
    assert_eq!(take_seen(&mut world), [99, 5, 99]);
    Ok(())
}

#[test]
fn a_skipped_system_has_seen_neither_changes_nor_events_also_after_a_rollback() -> ecs::Result<()> {
    system!(
        fn read(
            _: Single<&Player>,
            mut pings: EventReader<Ping>,
            moved: Query<&Position, Changed<Position>>,
            mut seen: ResMut<Seen>,
        ) {
            seen.0.extend(pings.read().map(|ping| ping.0).chain(moved.iter().map(|position| position.0)));
        }
    );
    let mut world = new_world();
    world.spawn(Position(2))?;
    world.send(Ping(1));
    assert_eq!(world.run(read)?.skipped(), ["read"]);
    let snapshot = world.snapshot()?;
    for _ in 0..2 {
        world.spawn(Player)?;
        world.run(read)?;
        world.run(read)?;
        assert_eq!(take_seen(&mut world), [1, 2]);
        world.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn a_condition_without_its_match_does_not_pass_either_way() -> ecs::Result<()> {
    system!(
        fn is_far(player: Single<&Position>) -> bool {
            player.0 > 5
        }
        fn note<const N: u32>(mut seen: ResMut<Seen>) {
            seen.0.push(N);
        }
    );
    let mut world = new_world();
    let mut schedule = Schedule::new();
    schedule.add_system((note::<1>.run_if(is_far), note::<2>.run_unless(is_far)));
    assert!(schedule.run(&mut world)?.skipped().is_empty());
    assert!(take_seen(&mut world).is_empty());
    world.spawn(Position(3))?;
    schedule.run(&mut world)?;
    assert_eq!(take_seen(&mut world), [2]);
    Ok(())
}

#[test]
fn a_missing_resource_is_still_a_failure() {
    system!(
        fn both(_: Single<&Player>, _: Res<Seen>) {}
    );
    assert!(EntityManager::new().run(both).unwrap_err().to_string().contains("Seen"));
}

#[test]
fn it_serves_each_entity_on_any_number_of_threads() -> ecs::Result<()> {
    system!(
        #[parallel]
        fn follow(speed: &mut Speed, player: Single<&Position, With<Player>>) {
            speed.0 += player.0;
        }
        fn total(speed: &Speed, mut fire: Single<&mut Burning>) {
            fire.0 += speed.0;
        }
    );
    for threads in [1, 3] {
        let mut world = new_world();
        let mut schedule = Schedule::new();
        schedule.threads(threads).add_system((walk, follow, total));
        world.spawn_batch((0..140_000).map(|_| Speed(1)))?;
        assert_eq!(schedule.run(&mut world)?.skipped(), ["walk", "follow", "total"]);
        let player = world.spawn((Position(1), Player, Burning(0)))?;
        schedule.run(&mut world)?;
        assert_eq!(world.get_component::<Burning>(player)?.0, 3 * 140_000);
    }
    Ok(())
}
