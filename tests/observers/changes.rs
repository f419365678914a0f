//! `OnAdd`, `OnRemove`, `OnRelate` and `OnUnrelate`. The model test has the remaining paths.

use ecs::prelude::*;
use ecs::{Disabled, Error, Format, OnAdd, OnRelate, OnRemove, OnUnrelate, Result};

use crate::common::{Log, assert_fails, logging_world, take_log};
use crate::counting::cost;
use crate::{Armour, Health, Ping, health};

system!(
    #[observer]
    fn added<T: Component>(on: OnAdd<T>, _: With<T>, mut log: ResMut<Log>) {
        log.note(format!("+{} {:?}", T::NAME, on.cause()));
    }

    #[observer]
    fn removed<T: Component>(on: OnRemove<T>, _: With<T>, mut log: ResMut<Log>) {
        log.note(format!("-{} {:?}", T::NAME, on.cause()));
    }

    #[observer]
    fn adopted(on: OnRelate<ChildOf>, links: Relations<ChildOf>, mut log: ResMut<Log>) {
        assert!(links.contains(on.source(), on.target()));
        log.note(format!("{} joins {} {:?}", on.entity(), on.target(), on.cause()));
    }

    #[observer]
    fn orphaned(on: OnUnrelate<ChildOf>, links: Relations<ChildOf>, mut log: ResMut<Log>) {
        assert!(links.contains(on.source(), on.target()));
        log.note(format!("{} leaves {} {:?}", on.entity(), on.target(), on.cause()));
    }
);

#[test]
fn observers_run_in_the_order_added_and_outside_the_hooks() -> Result<()> {
    #[derive(Component)]
    #[component(on_add = Self::note, on_remove = Self::note)]
    struct Hooked;
    impl Hooked {
        fn note(&self, hook: &mut Hook) {
            let seen = hook.world().get_resource::<Log>().unwrap().0.len();
            hook.commands().queue(move |world| world.get_resource_mut::<Log>().map(|log| log.note(seen)));
        }
    }
    let mut world = logging_world();
    for observer in [added::<Health>(), added::<Armour>(), added::<Health>(), removed::<Health>()] {
        world.observe(observer)?;
    }
    let expected = ["+Health Added", "+Armour Added", "+Health Added"];
    // The first spawn of a bundle takes the pipeline, and later ones the fast path.
    for _ in 0..3 {
        world.spawn((Armour(1), Health(1)))?;
        assert_eq!(take_log(&mut world), expected);
    }
    let entity = world.spawn((Armour(1), Health(1), Hooked))?;
    assert_eq!(take_log(&mut world), [&expected[..], &["0"]].concat());
    world.kill_entity(entity)?;
    assert_eq!(take_log(&mut world), ["-Health Killed", "1"]);
    Ok(())
}

#[test]
fn required_components_and_other_crates_types_are_observed() -> Result<()> {
    #[derive(Component, Default)]
    struct Mass;
    #[derive(Component)]
    #[component(requires(Mass))]
    struct Body;
    let mut world = logging_world();
    world.observe(added::<Mass>)?;
    world.observe(added::<Name>)?;
    world.spawn((Name::new("rock"), Body))?;
    assert_eq!(take_log(&mut world), ["+Mass Added", "+Name Added"]);
    Ok(())
}

#[test]
fn a_remove_observer_alone_sees_every_replacement() -> Result<()> {
    let mut world = logging_world();
    world.observe(removed::<Health>)?;
    let orc = world.spawn(Health(1))?;
    world.add_component(orc, Health(2))?;
    world.add_batch([(orc, Health(3))])?;
    assert_eq!(take_log(&mut world), ["-Health Replaced"; 2]);
    Ok(())
}

#[test]
fn what_a_remove_observer_writes_is_returned() -> Result<()> {
    system!(
        #[observer]
        fn drain(_: OnRemove<Health>, health: &mut Health) {
            health.0 /= 2;
        }
    );
    let mut world = EntityManager::new();
    world.observe(drain)?;
    let orc = world.spawn(Health(10))?;
    assert_eq!(world.add_component(orc, Health(8))?, Some(Health(5)));
    assert_eq!(world.take::<Health>(orc)?, Health(4));
    Ok(())
}

#[test]
fn links_are_observed_unless_the_call_fails() -> Result<()> {
    let mut world = logging_world();
    world.observe(adopted)?;
    world.observe(orphaned)?;
    let (child, old, new) = (world.spawn(())?, world.spawn(())?, world.spawn(())?);
    world.relate(child, ChildOf, old)?;
    assert_eq!(take_log(&mut world), [format!("{child} joins {old} Added")]);
    assert_fails!(world.relate(child, ChildOf, child), Error::RelationCycle { .. });
    assert_fails!(world.unrelate::<ChildOf>(child, new), Error::MissingRelation { .. });
    world.relate(child, ChildOf, new)?;
    let expected = [format!("{child} leaves {old} Replaced"), format!("{child} joins {new} Replaced")];
    assert_eq!(take_log(&mut world), expected);
    world.kill_entity(new)?;
    assert_eq!(take_log(&mut world), [format!("{child} leaves {new} Killed")]);
    Ok(())
}

#[test]
fn a_merge_fires_for_components_and_links() -> Result<()> {
    let mut level = EntityManager::new();
    let (parent, child) = (level.spawn(())?, level.spawn(Health(1))?);
    level.relate(child, ChildOf, parent)?;
    let mut world = logging_world();
    world.observe(adopted)?;
    world.observe(added::<Health>)?;
    let mut save = Vec::new();
    level.save(&mut save, Format::Json)?;
    world.merge(&save[..])?;
    let child = world.query::<Entity>().filter::<With<Health>>().single()?;
    let parent = world.target::<ChildOf>(child).unwrap();
    assert_eq!(take_log(&mut world), ["+Health Added".into(), format!("{child} joins {parent} Added")]);
    Ok(())
}

#[test]
fn commands_of_an_observer_apply_before_the_call_returns() -> Result<()> {
    system!(
        #[observer]
        fn equip(on: OnAdd<Health>, mut commands: Commands) {
            let shield = commands.spawn(Armour(1));
            commands.relate(shield, ChildOf, on.entity());
        }
    );
    let mut world = EntityManager::new();
    world.observe(equip)?;
    let mut all = world.spawn_batch([Health(1); 3])?;
    all.push(world.spawn(Health(1))?);
    assert!(all.iter().all(|&entity| world.sources::<ChildOf>(entity).count() == 1));
    assert_eq!(world.len(), 8);
    world.check_invariants().unwrap();
    Ok(())
}

#[test]
fn triggers_and_observed_spawns_do_not_allocate() -> Result<()> {
    system!(
        #[observer]
        fn greet(on: OnAdd<Health>, mut commands: Commands) {
            commands.trigger(on.entity(), Ping);
        }
        #[observer]
        fn grow(_: ecs::On<Ping>, health: &mut Health, mut calls: Local<u32>) {
            *calls += 1;
            health.0 = *calls;
        }
    );
    let mut world = EntityManager::new();
    world.observe(greet)?;
    world.observe(grow)?;
    world.reserve::<Health>(200)?;
    let mut last = Entity::DEAD;
    let mut spawn = || (0..50).try_for_each(|_| world.spawn(Health(0)).map(|entity| last = entity));
    spawn()?;
    assert_eq!(cost(spawn), (0, 0));
    assert_eq!(health(&world, last), 100);
    Ok(())
}

#[test]
fn an_observer_of_disabled_takes_the_components_of_the_disabled_entity() -> Result<()> {
    system!(
        #[observer]
        fn sleep(_: OnAdd<Disabled>, health: &mut Health) {
            health.0 += 1;
        }

        #[observer]
        fn wake(_: OnRemove<Disabled>, health: &mut Health) {
            health.0 += 10;
        }
    );
    let mut world = EntityManager::new();
    world.observe(sleep)?;
    world.observe(wake)?;
    let orc = world.spawn(Health(0))?;
    world.disable(orc)?;
    assert_eq!(health(&world, orc), 1);
    world.enable(orc)?;
    assert_eq!(health(&world, orc), 11);
    Ok(())
}
