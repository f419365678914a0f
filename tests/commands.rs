//! Commands: when they apply, in what order, and what becomes of those that cannot.

mod common;

use common::{Census, Log, Token, assert_blows_up, blow_up, logging_world, sorted, take_log};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Debug, Clone, PartialEq)]
struct Health(u32);

#[derive(Component)]
struct Alive;

#[derive(Component)]
#[component(excludes(Alive))]
struct Ghost;

#[derive(Component)]
struct Held(#[expect(dead_code, reason = "it counts by existing")] Token);

/// The ids that commands were given.
#[derive(Resource, Clone, Default)]
struct Promised(Vec<Entity>);

#[derive(Resource)]
struct Counter(Census);

fn promising_world() -> EntityManager {
    let mut world = logging_world();
    world.insert_resource(Promised::default());
    world
}

fn promised(world: &EntityManager) -> Vec<Entity> {
    world.get_resource::<Promised>().unwrap().0.clone()
}

system!(
    fn spawn_one(mut commands: Commands, mut ids: ResMut<Promised>) {
        let health = Health(ids.0.len() as u32);
        ids.0.push(commands.spawn(health));
    }

    fn count(all: Query<&Health>, mut log: ResMut<Log>) {
        log.note(all.count());
    }

    fn kill(entity: Entity, _: With<Health>, mut commands: Commands) {
        commands.kill_entity(entity);
    }
);

#[test]
fn commands_wait_for_a_flush_or_the_end_of_the_tick() -> Result<()> {
    let (mut world, mut schedule) = (promising_world(), Schedule::new());
    schedule.add_system((spawn_one, count)).flush().add_system((count, spawn_one, count)).run(&mut world)?;
    assert_eq!(take_log(&mut world), ["0", "1", "1"]);
    assert_eq!(world.len(), 2);
    Ok(())
}

#[test]
fn commands_apply_before_whatever_takes_the_whole_manager() -> Result<()> {
    system!(
        fn look(_: &EntityManager) {}
    );
    let mut world = promising_world();
    world.run((spawn_one, look, count, spawn_one, |_: &mut EntityManager| {}, count))?;
    world.run((spawn_one, count.run_if(|world: &EntityManager| world.len() == 3)))?;
    assert_eq!(take_log(&mut world), ["1", "2", "3"]);
    Ok(())
}

#[test]
fn spawn_returns_the_id_that_a_direct_spawn_would_get() -> Result<()> {
    let mut world = promising_world();
    for entity in world.spawn_batch([Alive, Alive])? {
        world.kill_entity(entity)?;
    }
    let direct = world.try_clone()?.spawn_batch((0..3).map(Health))?;
    world.run((spawn_one, spawn_one, spawn_one))?;
    assert_eq!(promised(&world), direct);
    for (entity, health) in direct.into_iter().zip(0..) {
        assert_eq!(world.get_component::<Health>(entity)?, &Health(health));
    }
    Ok(())
}

#[test]
fn a_new_id_serves_later_commands_at_once() -> Result<()> {
    system!(
        fn family(mut commands: Commands, mut ids: ResMut<Promised>) {
            let [parent, child, stray] = [(); 3].map(|()| commands.spawn(()));
            commands.add_components(child, (Health(2), Alive, Name::new("child")));
            commands.remove_components::<(Alive, Ghost)>(child);
            commands.relate(child, ChildOf, parent);
            commands.relate(stray, ChildOf, parent);
            commands.unrelate::<ChildOf>(stray, parent);
            ids.0 = vec![parent, child];
        }
    );
    let mut world = promising_world();
    assert!(world.run(family)?.rejected().is_empty());
    let [parent, child] = promised(&world)[..] else { panic!() };
    assert_eq!(Vec::from_iter(world.descendants::<ChildOf>(parent)), [child]);
    let names = Vec::from_iter(world.get_all_components_on_entity(child)?.map(|c| c.name()));
    assert_eq!(names, ["Health", "Name"]);
    Ok(())
}

#[test]
fn add_remove_add_apply_in_that_order() -> Result<()> {
    system!(
        fn waver(entity: Entity, _: With<Alive>, mut commands: Commands) {
            commands.add_component(entity, Health(1));
            commands.remove_component::<Health>(entity);
            commands.queue(move |world| assert!(!world.has_component::<Health>(entity)));
            commands.add_component(entity, Health(2));
        }
    );
    let mut world = EntityManager::new();
    let entity = world.spawn(Alive)?;
    assert!(world.run(waver)?.rejected().is_empty());
    assert_eq!(world.get_component::<Health>(entity)?, &Health(2));
    Ok(())
}

#[test]
fn spawn_then_kill_leaves_a_dead_id_that_no_later_spawn_repeats() -> Result<()> {
    system!(
        fn mayfly(mut commands: Commands, mut ids: ResMut<Promised>) {
            ids.0.push(commands.spawn(Alive));
            commands.kill_entity(ids.0[0]);
        }
    );
    let mut world = promising_world();
    assert!(world.run((mayfly, spawn_one))?.rejected().is_empty());
    let [dead, alive] = promised(&world)[..] else { panic!() };
    assert_eq!(Vec::from_iter(world.entities()), [alive]);
    assert_ne!(world.create_entity()?, dead);
    Ok(())
}

#[test]
fn a_closure_that_spawns_does_not_take_a_promised_id() -> Result<()> {
    system!(
        fn jump_the_queue(mut commands: Commands) {
            commands.queue(|world| world.spawn(Alive).map(drop));
        }
    );
    let mut world = promising_world();
    world.run((jump_the_queue, spawn_one))?;
    assert_eq!(world.len(), 2);
    assert_eq!(world.query::<(Entity, &Health)>().single()?.0, promised(&world)[0]);
    Ok(())
}

#[test]
fn commands_on_what_is_gone_are_rejected_quietly() -> Result<()> {
    system!(
        fn heal(entity: Entity, _: With<Health>, mut commands: Commands) {
            commands.add_component(entity, Health(9));
        }
        fn strip(entity: Entity, _: With<Health>, mut commands: Commands) {
            commands.remove_component::<Alive>(entity);
            commands.unrelate::<ChildOf>(entity, entity);
        }
    );
    let mut world = EntityManager::new();
    let victim = world.spawn(Health(1))?;
    let report = world.run((strip, kill, kill, heal))?;
    let rejected = Vec::from_iter(report.rejected().iter().map(|left| (left.system(), left.entity())));
    assert_eq!(rejected, ["strip", "strip", "kill", "heal"].map(|system| (system, Some(victim))));
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_command_that_breaks_a_constraint_is_a_failure_and_the_rest_apply() -> Result<()> {
    system!(
        fn haunt(entity: Entity, _: With<Alive>, mut commands: Commands, mut ids: ResMut<Promised>) {
            commands.add_component(entity, Ghost);
            commands.relate(entity, ChildOf, entity);
            commands.add_component(entity, Health(3));
            ids.0.push(commands.spawn(()));
        }
    );
    let mut world = promising_world();
    let entity = world.spawn(Alive)?;
    let error = world.run(haunt).unwrap_err();
    let [first, second] = error.report().unwrap().failures() else { panic!("{error}") };
    assert!(first.is_from_command() && matches!(first.error(), Error::Excluded { .. }));
    assert!(matches!(second.error(), Error::RelationCycle { .. }));
    assert_eq!((first.system(), first.entity()), ("haunt", Some(entity)));
    assert!(world.has_component::<Health>(entity) && world.is_alive(promised(&world)[0]));
    Ok(())
}

#[test]
fn a_failure_tells_a_command_from_a_body() -> Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(index(unique))]
    struct Crown;

    system!(
        fn usurp(mut commands: Commands) {
            commands.spawn(Crown);
        }

        fn complain() -> Result<(), &'static str> {
            Err("no")
        }
    );

    let mut world = EntityManager::new();
    world.spawn(Crown)?;
    let error = world.run((complain, usurp)).unwrap_err();
    let failures = error.report().unwrap().failures().iter();
    assert!(failures.map(|f| (f.system(), f.is_from_command())).eq([("complain", false), ("usurp", true)]));
    Ok(())
}

#[test]
fn the_id_of_a_spawn_that_fails_dies() -> Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(index(unique))]
    struct Seat(u32);
    system!(
        fn sit(mut commands: Commands, mut ids: ResMut<Promised>) {
            ids.0.push(commands.spawn(Seat(1)));
            commands.add_component(ids.0[0], Alive);
        }
    );
    let mut world = promising_world();
    world.spawn(Seat(1))?;
    let error = world.run(sit).unwrap_err();
    let report = error.report().unwrap();
    assert_eq!((report.failures().len(), report.rejected().len()), (1, 1));
    world.spawn_batch((0..5).map(Health))?;
    assert!(!world.is_alive(promised(&world)[0]));
    Ok(())
}

#[test]
fn an_error_from_a_queued_closure_is_a_failure() {
    system!(
        fn wish(mut commands: Commands) {
            commands.queue(|_| Err(Error::other("no luck")));
        }
    );
    let error = EntityManager::new().run(wish).unwrap_err();
    let [failure] = error.report().unwrap().failures() else { panic!("{error}") };
    assert_eq!((failure.system(), &*failure.error().to_string()), ("wish", "no luck"));
}

#[test]
fn a_panic_discards_pending_commands_and_their_ids_die() -> Result<()> {
    system!(
        fn hold(mut commands: Commands, mut ids: ResMut<Promised>, counter: Res<Counter>) {
            ids.0.push(commands.spawn(Held(counter.0.token())));
        }
        fn fail_once(mut runs: Local<u32>) {
            *runs += 1;
            if *runs == 1 {
                blow_up();
            }
        }
    );
    let (mut world, mut schedule, census) = (promising_world(), Schedule::new(), Census::default());
    world.insert_resource(Counter(census.clone()));
    schedule.add_system((hold, fail_once));
    assert_blows_up(|| schedule.run(&mut world));
    assert_eq!((world.len(), census.alive()), (0, 0));
    schedule.run(&mut world)?;
    let [dead, alive] = promised(&world)[..] else { panic!() };
    assert_ne!(dead, alive);
    assert_eq!(Vec::from_iter(world.entities()), [alive]);
    Ok(())
}

#[test]
fn a_panic_in_a_command_keeps_the_earlier_ones_and_discards_the_later() -> Result<()> {
    system!(
        fn trap(mut commands: Commands) {
            commands.queue(|_| -> () { blow_up() });
        }
    );
    let mut world = promising_world();
    assert_blows_up(|| world.run((spawn_one, trap, spawn_one)));
    world.run(spawn_one)?;
    let [before, after, next] = promised(&world)[..] else { panic!() };
    assert_ne!(after, next);
    assert_eq!(sorted(world.entities()), sorted([before, next]));
    Ok(())
}

#[test]
fn a_drop_that_panics_in_a_rejected_command_drops_everything_once() -> Result<()> {
    system!(
        fn burden(entity: Entity, _: With<Health>, mut commands: Commands, counter: Res<Counter>) {
            commands.add_component(entity, Held(counter.0.bomb()));
            commands.spawn(Held(counter.0.token()));
        }
    );
    let (mut world, census) = (promising_world(), Census::default());
    world.insert_resource(Counter(census.clone()));
    world.spawn(Health(1))?;
    assert_blows_up(|| world.run((kill, burden)));
    assert_eq!((world.len(), census.alive()), (0, 0));
    world.run(spawn_one)?;
    assert_eq!(world.len(), 1);
    Ok(())
}

#[test]
fn a_command_that_restores_before_a_promised_id_is_spawned_leaves_no_id_alive_twice() -> Result<()> {
    #[derive(Resource)]
    #[resource(transient)]
    struct Saved(Snapshot);
    system!(
        fn rewind(mut commands: Commands) {
            commands
                .queue(|world| world.with_resource(|world, saved: &mut Saved| world.restore(&saved.0))?);
            let id = commands.spawn(Alive);
            commands.add_component(id, Health(99));
        }
    );
    let mut world = EntityManager::new();
    let empty = world.snapshot()?;
    let survivor = world.spawn(Health(1))?;
    let saved = world.snapshot()?;
    world.restore(&empty)?;
    world.insert_resource(Saved(saved));
    world.run(rewind)?;
    assert_eq!(world.get_component::<Health>(survivor)?, &Health(1));
    world.spawn_batch([Alive, Alive])?;
    let mut ids = sorted(world.entities().map(Entity::index));
    ids.dedup();
    assert_eq!(ids.len(), world.len());
    Ok(())
}

#[test]
fn a_command_can_replace_the_manager() -> Result<()> {
    system!(
        fn start_over(mut commands: Commands) {
            commands.queue(|world| *world = promising_world());
        }
    );
    let (mut world, mut schedule) = (promising_world(), Schedule::new());
    world.spawn_batch((0..10).map(Health))?;
    schedule.add_system((start_over, spawn_one)).flush().add_system(spawn_one).run(&mut world)?;
    assert_eq!(Vec::from_iter(world.entities()), promised(&world));
    Ok(())
}

#[test]
fn commands_make_entities_in_bulk_and_change_resources() -> Result<()> {
    system!(
        fn set_up(mut commands: Commands) {
            commands.spawn_batch((0..3).map(Health));
            let bare = commands.create_entity();
            commands.insert_resource(Promised(vec![bare]));
            commands.remove_resource::<Log>();
            commands.remove_resource::<Counter>();
        }
    );
    let mut world = logging_world();
    world.run(set_up)?;
    assert_eq!(sorted(world.query::<&Health>().iter().map(|health| health.0)), [0, 1, 2]);
    assert_eq!(world.get_all_components_on_entity(promised(&world)[0])?.count(), 0);
    assert!(!world.has_resource::<Log>());
    Ok(())
}
