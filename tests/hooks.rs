//! `on_add` and `on_remove`: when they run, what they see, and what becomes of their commands.

mod common;

use std::cell::RefCell;

use common::{Census, Token, assert_blows_up, assert_fails, assert_mentions, blow_up, size};
use ecs::prelude::*;
use ecs::{Error, Result};

thread_local! {
    static CALLS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

fn calls() -> Vec<String> {
    CALLS.take()
}

/// Notes a call, and checks that the manager shows the very value that the hook is given.
fn note<T: Component + std::fmt::Debug>(sign: char, value: &T, hook: &Hook) {
    assert!(std::ptr::eq(hook.world().get_component::<T>(hook.entity()).unwrap(), value));
    CALLS.with_borrow_mut(|calls| calls.push(format!("{sign}{value:?} {:?}", hook.cause())));
}

fn added<T: Component + std::fmt::Debug>(value: &T, hook: &mut Hook) {
    note('+', value, hook);
}

fn removed<T: Component + std::fmt::Debug>(value: &T, hook: &mut Hook) {
    note('-', value, hook);
}

#[derive(Component, Clone, Debug, Default, PartialEq)]
#[component(on_add = added, on_remove = removed)]
struct Zebra(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse, on_add = added, on_remove = removed)]
struct Mole(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(on_add = added, on_remove = removed)]
struct Ant(u32);

#[derive(Component, Default)]
struct Tag;

#[test]
fn hooks_are_told_the_value_and_the_cause() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(Ant(1))?;
    assert_eq!(world.add_component(entity, Ant(2))?, Some(Ant(1)));
    assert_eq!(world.remove_component::<Ant>(entity)?, Ant(2));
    world.add_component(entity, Ant(3))?;
    world.kill_entity(entity)?;
    let expected = [
        "+Ant(1) Added",
        "-Ant(1) Replaced",
        "+Ant(2) Replaced",
        "-Ant(2) Removed",
        "+Ant(3) Added",
        "-Ant(3) Killed",
    ];
    assert_eq!(calls(), expected);
    Ok(())
}

#[test]
fn hooks_run_in_name_order() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn((Zebra(1), Mole(1), Ant(1)))?;
    assert_eq!(calls(), ["+Ant(1) Added", "+Mole(1) Added", "+Zebra(1) Added"]);
    world.remove_components::<(Zebra, Ant, Mole)>(entity)?;
    assert_eq!(calls(), ["-Ant(1) Removed", "-Mole(1) Removed", "-Zebra(1) Removed"]);
    world.add_components(entity, (Mole(2), Zebra(2), Ant(2)))?;
    assert_eq!(calls(), ["+Ant(2) Added", "+Mole(2) Added", "+Zebra(2) Added"]);
    world.kill_entity(entity)?;
    assert_eq!(calls(), ["-Ant(2) Killed", "-Mole(2) Killed", "-Zebra(2) Killed"]);
    Ok(())
}

#[test]
fn every_route_fires_hooks() -> Result<()> {
    #[derive(Component)]
    #[component(requires(Zebra))]
    struct Herd;
    system!(
        fn swap(entity: Entity, _: With<Tag>, mut commands: Commands) {
            commands.spawn(Mole(4));
            commands.add_component(entity, Mole(5));
            commands.remove_component::<Mole>(entity);
        }
    );
    let mut world = EntityManager::new();
    let [a, b] = world.spawn_batch([Ant(1), Ant(2)])?[..] else { panic!() };
    assert_eq!(calls(), ["+Ant(1) Added", "+Ant(2) Added"]);
    let boxed = world.remove_component_by_name(a, "Ant")?;
    world.add_boxed(a, boxed)?;
    world.meta(a)?.remove_all()?;
    assert_eq!(calls(), ["-Ant(1) Removed", "+Ant(1) Added", "-Ant(1) Removed"]);
    world.add_component(a, Tag)?;
    world.run(swap)?;
    assert_eq!(calls(), ["+Mole(4) Added", "+Mole(5) Added", "-Mole(5) Removed"]);
    world.relate(b, ChildOf, a)?;
    world.kill_all::<With<Tag>>()?;
    world.clear()?;
    assert_eq!(calls(), ["-Ant(2) Killed", "-Mole(4) Killed"]);
    world.spawn(Herd)?;
    assert_eq!(calls(), ["+Zebra(0) Added"]);
    Ok(())
}

#[test]
fn moves_writes_misses_failures_and_restores_fire_none() -> Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(index(unique))]
    struct Seat(u32);
    let mut world = EntityManager::new();
    let empty = world.snapshot()?;
    let entity = world.spawn(Ant(1))?;
    calls();
    world.spawn(Seat(1))?;
    world.add_component(entity, Tag)?;
    world.get_component_mut::<Ant>(entity)?.0 = 2;
    world.remove_components::<(Zebra, Mole)>(entity)?;
    assert!(world.add_components(entity, (Ant(3), Seat(1))).is_err());
    assert!(world.spawn_batch([(Ant(4), Seat(2)), (Ant(5), Seat(1))]).is_err());
    let full = world.snapshot()?;
    world.restore(&empty)?;
    world.restore(&full)?;
    assert_eq!(calls(), [""; 0]);
    Ok(())
}

#[test]
fn a_hook_sees_the_whole_entity_its_index_and_its_links() -> Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(index, on_add = look, on_remove = look)]
    struct Badge(u32);
    fn look(badge: &Badge, hook: &mut Hook) {
        let (world, entity) = (hook.world(), hook.entity());
        assert_eq!(Vec::from_iter(world.find(badge)), [entity]);
        let view = (world.has_component::<Tag>(entity), world.target::<ChildOf>(entity).is_some());
        CALLS.with_borrow_mut(|calls| calls.push(format!("{view:?}")));
    }
    let mut world = EntityManager::new();
    let (parent, child) = (world.create_entity()?, world.spawn((Badge(1), Tag))?);
    world.relate(child, ChildOf, parent)?;
    world.kill_entity(parent)?;
    assert_eq!(calls(), ["(true, false)", "(true, true)"]);
    Ok(())
}

/// Does something with commands when it is added.
#[derive(Component)]
#[component(on_add = on_add)]
struct OnAdd(fn(Entity, &mut Commands));

fn on_add(this: &OnAdd, hook: &mut Hook) {
    (this.0)(hook.entity(), &mut hook.commands());
}

/// The same when it is removed.
#[derive(Component)]
#[component(on_remove = on_remove)]
struct OnRemove(fn(Entity, &mut Commands));

fn on_remove(this: &OnRemove, hook: &mut Hook) {
    (this.0)(hook.entity(), &mut hook.commands());
}

#[test]
fn commands_of_hooks_apply_before_the_call_returns() -> Result<()> {
    let mut world = EntityManager::new();
    let parent = world.spawn(OnAdd(|parent, commands| {
        let child = commands.spawn(OnAdd(|child, commands| commands.add_component(child, Tag)));
        commands.relate(child, ChildOf, parent);
    }))?;
    let child = world.query::<Entity>().filter::<With<Tag>>().single()?;
    assert_eq!(world.target::<ChildOf>(child), Some(parent));
    Ok(())
}

#[test]
fn ids_promised_by_hooks_and_by_systems_do_not_collide() -> Result<()> {
    system!(
        fn litter(mut commands: Commands) {
            for _ in 0..3 {
                let id = commands.spawn(OnAdd(|_, commands| _ = commands.spawn(Ant(0))));
                commands.add_component(id, Tag);
            }
        }
    );
    let mut world = EntityManager::new();
    world.run(litter)?;
    assert_eq!(world.query::<&Tag>().filter::<With<OnAdd>>().count(), 3);
    assert_eq!(world.query::<&Ant>().filter::<Without<Tag>>().count(), 3);
    Ok(())
}

#[test]
fn a_hook_can_kill_the_entity_being_spawned() -> Result<()> {
    let mut world = EntityManager::new();
    let doomed = || (OnAdd(|entity, commands| commands.kill_entity(entity)), Zebra(1));
    let entity = world.spawn(doomed())?;
    assert!(!world.is_alive(entity));
    assert_eq!(calls(), ["+Zebra(1) Added", "-Zebra(1) Killed"]);
    assert_eq!(world.spawn_batch([doomed(), doomed()])?.len(), 2);
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_command_on_the_entity_being_killed_is_left_out_quietly() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(OnRemove(|entity, commands| {
        commands.add_component(entity, Ant(1));
        commands.kill_entity(entity);
        commands.spawn(Tag);
    }))?;
    world.kill_entity(entity)?;
    assert_eq!((world.len(), world.query::<&Tag>().count()), (1, 1));
    Ok(())
}

#[test]
fn a_failing_command_of_a_hook_is_an_error_that_says_the_call_was_applied() -> Result<()> {
    let mut world = EntityManager::new();
    let call = world.spawn(OnAdd(|entity, commands| {
        commands.relate(entity, ChildOf, entity);
        commands.add_component(entity, Tag);
    }));
    assert_mentions(&assert_fails!(call, Error::HookFailed { .. }), &["applied", "OnAdd", "ChildOf"]);
    assert_eq!(world.query::<(&OnAdd, &Tag)>().count(), 1);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "the limit is too far")]
fn hooks_that_undo_each_other_for_ever_end_in_an_error() -> Result<()> {
    #[derive(Component)]
    #[component(on_add = leave, on_remove = come_back)]
    struct Restless;
    fn leave(_: &Restless, hook: &mut Hook) {
        let entity = hook.entity();
        hook.commands().remove_component::<Restless>(entity);
    }
    fn come_back(_: &Restless, hook: &mut Hook) {
        let entity = hook.entity();
        hook.commands().add_component(entity, Restless);
    }
    let mut world = EntityManager::new();
    assert_mentions(&assert_fails!(world.spawn(Restless), Error::HookLimit { .. }), &["Restless"]);
    world.clear()?;
    let next = world.spawn(OnAdd(|entity, commands| commands.add_component(entity, Tag)))?;
    assert!(world.has_component::<Tag>(next));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "the limit is too far")]
fn hooks_that_each_spawn_two_more_end_in_an_error() {
    fn split(_: Entity, commands: &mut Commands) {
        commands.spawn(OnAdd(split));
        commands.spawn(OnAdd(split));
    }
    let mut world = EntityManager::new();
    assert_fails!(world.spawn(OnAdd(split)), Error::HookLimit { .. });
    assert!(world.len() < 2 * Hook::MAX_COMMANDS);
    assert_eq!(world.entities().count(), world.len());
}

#[test]
fn a_large_batch_whose_hooks_each_queue_a_command_is_within_the_limit() -> Result<()> {
    let (mut world, count) = (EntityManager::new(), size(Hook::MAX_COMMANDS + 1, 10));
    world.spawn_batch((0..count).map(|_| OnAdd(|entity, commands| commands.add_component(entity, Tag))))?;
    assert_eq!(world.query::<&Tag>().count(), count);
    Ok(())
}

#[test]
fn a_panic_in_a_hook_leaves_the_manager_whole() -> Result<()> {
    #[derive(Component)]
    struct Held(#[expect(dead_code, reason = "it counts by existing")] Token);
    fn explode(_: Entity, commands: &mut Commands) {
        commands.spawn(Tag);
        blow_up();
    }
    let (mut world, census) = (EntityManager::new(), Census::default());
    assert_blows_up(|| world.spawn((OnAdd(explode), Held(census.token()))));
    let survivor = world.spawn((OnRemove(explode), Held(census.token())))?;
    assert_blows_up(|| world.kill_entity(survivor));
    assert_blows_up(|| world.add_components(survivor, (OnRemove(|_, _| {}), Held(census.token()))));
    world.spawn(OnAdd(|_, commands| _ = commands.spawn(())))?;
    assert_eq!((world.query::<&Held>().count(), census.alive()), (2, 2));
    assert_eq!((world.len(), world.query::<&Tag>().count()), (4, 0));
    drop(world);
    assert_eq!(census.alive(), 0);
    Ok(())
}
