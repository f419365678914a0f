//! Rewinding a manager whose transient components hold handles.

use std::collections::BTreeSet;

use ecs::prelude::*;
use ecs::{Error, OnRemove, Result};

use crate::common::{assert_blows_up, assert_fails, blow_up};
use crate::{Health, Score};

/// Stands for an engine outside the manager.
#[derive(Resource, Default)]
#[resource(transient)]
struct Physics {
    bodies: BTreeSet<u32>,
    log: Vec<String>,
}

#[derive(Component)]
#[component(transient, on_add = create, on_remove = destroy)]
struct Body(u32);

fn create(&Body(handle): &Body, hook: &mut Hook) {
    hook.commands().queue(move |world| {
        world.get_resource_mut::<Score>()?.0 += 1;
        world.get_resource_mut::<Physics>().map(|physics| assert!(physics.bodies.insert(handle)))
    });
}

fn destroy(&Body(handle): &Body, hook: &mut Hook) {
    let entry = format!(
        "hook {handle} {:?} {:?}",
        hook.cause(),
        hook.world().get_component::<Health>(hook.entity()).ok()
    );
    hook.commands().queue(move |world| {
        world.get_resource_mut::<Score>()?.0 -= 1;
        let physics = world.get_resource_mut::<Physics>()?;
        assert!(physics.bodies.remove(&handle));
        physics.log.push(entry);
        Ok::<_, Error>(())
    });
}

/// Does whatever it is given when it is removed.
#[derive(Component)]
#[component(transient, on_remove = |trap: &Trap, hook: &mut Hook| (trap.0)(hook))]
struct Trap(fn(&mut Hook));

fn start() -> Result<(EntityManager, Entity, Snapshot)> {
    let mut world = EntityManager::new();
    world.insert_resource(Physics::default());
    world.insert_resource(Score(0));
    let old = world.spawn((Health(1), Body(1)))?;
    let snapshot = world.snapshot()?;
    Ok((world, old, snapshot))
}

fn bodies(world: &EntityManager) -> Vec<u32> {
    world.get_resource::<Physics>().unwrap().bodies.iter().copied().collect()
}

#[test]
fn dropped_components_get_their_observers_and_hooks_and_the_state_is_the_snapshots() -> Result<()> {
    system!(
        #[observer]
        fn on_body(_: OnRemove<Body>, body: &Body, mut physics: ResMut<Physics>) {
            physics.log.push(format!("observer {}", body.0));
        }

        #[observer]
        fn on_health(_: OnRemove<Health>, mut physics: ResMut<Physics>) {
            physics.log.push("health".into());
        }
    );
    let (mut world, old, snapshot) = start()?;
    world.observe(on_body())?;
    world.observe(on_health())?;
    let (new, plain) = (world.spawn((Health(2), Body(2)))?, world.spawn(Health(3))?);
    let rewound = world.rewind(&snapshot)?;
    assert_eq!((rewound.vanished(), rewound.revived()), (&[new, plain][..], &[][..]));
    assert_eq!(world.get_resource::<Physics>()?.log, ["observer 2", "hook 2 Killed Some(Health(2))"]);
    assert_eq!((bodies(&world), world.get_component::<Body>(old)?.0), (vec![1], 1));
    assert_eq!(world.diff(snapshot.world())?, []);
    assert_eq!(world.rewind(&snapshot)?, ecs::Rewound::default());
    Ok(())
}

#[test]
fn a_revived_entity_has_no_transient_component() -> Result<()> {
    let (mut world, old, snapshot) = start()?;
    world.kill_entity(old)?;
    let heir = world.spawn(Body(2))?;
    let rewound = world.rewind(&snapshot)?;
    assert_eq!((rewound.vanished(), rewound.revived()), (&[heir][..], &[old][..]));
    assert!(bodies(&world).is_empty() && world.get_component::<Body>(old).is_err());
    Ok(())
}

#[test]
fn an_id_of_two_histories_vanishes_and_is_revived() -> Result<()> {
    let (mut world, _, fork) = start()?;
    let rocket = world.spawn(Health(2))?;
    let with_rocket = world.snapshot()?;
    world.rewind(&fork)?;
    assert_eq!(world.spawn((Health(2), Body(2)))?, rocket);
    let rewound = world.rewind(&with_rocket)?;
    assert_eq!([rewound.vanished(), rewound.revived()], [[rocket], [rocket]]);
    assert_eq!(bodies(&world), [1]);
    Ok(())
}

#[test]
fn what_the_commands_of_hooks_spawn_and_kill_is_released_too() -> Result<()> {
    let (mut world, old, snapshot) = start()?;
    let trap = world.spawn(Trap(|hook| {
        let oldest = hook.world().entities().min().unwrap();
        hook.commands().spawn(Body(7));
        hook.commands().kill_entity(oldest);
    }))?;
    let rewound = world.rewind(&snapshot)?;
    assert_eq!((rewound.vanished(), rewound.revived()), (&[trap][..], &[old][..]));
    assert_eq!((bodies(&world), world.get_resource::<Physics>()?.log.len()), (vec![], 2));
    assert_eq!(world.diff(snapshot.world())?, []);
    Ok(())
}

#[test]
fn a_rewind_by_the_command_of_a_hook_releases_too() -> Result<()> {
    #[derive(Resource)]
    #[resource(transient)]
    struct Kept(Snapshot);

    let (mut world, _, snapshot) = start()?;
    world.insert_resource(Kept(snapshot));
    world.spawn(Body(2))?;
    let trap = world.spawn(Trap(|hook| {
        hook.commands()
            .queue(|world| world.with_resource(|world, kept: &mut Kept| world.rewind(&kept.0))?.map(drop));
    }))?;
    world.kill_entity(trap)?;
    assert_eq!((bodies(&world), world.len()), (vec![1], 1));
    Ok(())
}

#[test]
fn the_errors_of_hooks_come_after_the_restore() -> Result<()> {
    fn again(hook: &mut Hook) {
        hook.commands().spawn(Trap(again));
    }
    let (mut world, _, snapshot) = start()?;
    world.spawn((Body(2), Trap(|hook| hook.commands().queue(|_| Err::<(), _>(Error::Frozen)))))?;
    assert_fails!(world.rewind(&snapshot), Error::HookFailed { .. });
    assert_eq!((bodies(&world), world.diff(snapshot.world())?), (vec![1], vec![]));
    world.spawn(Trap(again))?;
    assert_fails!(world.rewind(&snapshot), Error::HookLimit { .. });
    assert_eq!(world.diff(snapshot.world())?, []);
    Ok(())
}

#[test]
fn a_refused_rewind_fires_no_hook() -> Result<()> {
    let (mut world, _, snapshot) = start()?;
    world.spawn(Trap(|_| blow_up()))?;
    assert_fails!(world.rewind(&EntityManager::with_tag(1).snapshot()?), Error::WrongManager { .. });
    world.with_resource(|world, _: &mut Score| {
        assert_fails!(world.rewind(&snapshot), Error::ResourceLent { .. })
    })?;
    world.freeze();
    assert_fails!(world.rewind(&snapshot), Error::Frozen);
    world.unfreeze();
    assert_blows_up(|| world.rewind(&snapshot));
    assert_eq!((world.len(), world.check_invariants()), (2, Ok(())));
    Ok(())
}
