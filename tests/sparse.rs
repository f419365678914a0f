//! Sparse components behave as table components do, in every call and every form of query.

mod common;

use common::{Dice, dump, size, sorted};
use ecs::Result;
use ecs::prelude::*;

#[derive(Component, Debug, PartialEq)]
struct Body(u32);

#[derive(Component, Debug, PartialEq)]
#[component(sparse)]
struct Fire(u32);

#[derive(Component, Debug, PartialEq)]
#[component(sparse)]
struct Ice(u32);

#[test]
fn the_managers_calls_work_on_them() -> Result<()> {
    let mut world = EntityManager::new();
    let (a, b) = (world.spawn((Body(1), Fire(1)))?, world.spawn(Fire(2))?);
    assert_eq!(world.add_component(a, Fire(3))?, Some(Fire(1)));
    assert_eq!(world.add_component(a, Ice(4))?, None);
    world.get_component_mut::<Fire>(b)?.0 += 10;
    assert_eq!(sorted(dump(&world)), ["0v1 [Body(1), Fire(3), Ice(4)]", "1v1 [Fire(12)]"]);
    assert_eq!(world.remove_component::<Fire>(a)?, Fire(3));
    assert!(world.remove_component::<Fire>(a).is_err());
    assert_eq!(Vec::from_iter(world.get_all_entities_possessing_component::<Fire>()), [b]);
    assert_eq!(world.kill_all::<With<Ice>>()?, 1);
    assert_eq!(dump(&world), ["1v1 [Fire(12)]"]);
    Ok(())
}

#[test]
fn the_next_entity_in_a_slot_inherits_nothing() -> Result<()> {
    let mut world = EntityManager::new();
    let old = world.spawn(Body(0))?;
    world.add_component(old, Fire(1))?;
    world.kill_entity(old)?;
    let new = world.spawn(Body(0))?;
    assert_eq!(new.index(), old.index());
    assert!(!world.has_component::<Fire>(new) && world.query::<&Fire>().is_empty());
    world.add_component(new, Fire(2))?;
    assert!(world.get_component::<Fire>(old).is_err() && world.remove_component::<Fire>(old).is_err());
    assert!(!world.query::<&Fire>().contains(old));
    Ok(())
}

#[test]
fn adding_and_removing_one_does_not_move_the_entity() -> Result<()> {
    let mut world = EntityManager::new();
    let entities = world.spawn_batch((0..4).map(Body))?;
    world.add_component(entities[0], Fire(0))?;
    world.add_component(entities[1], Fire(0))?;
    world.remove_component::<Fire>(entities[1])?;
    assert_eq!(Vec::from_iter(world.query::<&Body>().slices().map(<[_]>::len)), [4]);
    assert_eq!(Vec::from_iter(world.entities()), entities);
    Ok(())
}

/// Entities whose components all hold their index, each present in about so many of ten.
fn scattered(shares: [usize; 3]) -> Result<EntityManager> {
    let (mut world, mut dice) = (EntityManager::new(), Dice(1));
    for entity in world.spawn_batch(vec![(); size(200, 12)])? {
        let n = entity.index();
        world.add_components(entity, (Body(n), Fire(n), Ice(n)))?;
        for (name, share) in ["Body", "Fire", "Ice"].into_iter().zip(shares) {
            if dice.below(10) >= share {
                world.remove_component_by_name(entity, name)?;
            }
        }
    }
    Ok(world)
}

/// Which of the three is rarest decides where a query starts.
const SHARES: [[usize; 3]; 4] = [[9, 1, 5], [1, 9, 5], [5, 9, 1], [5, 0, 10]];

#[track_caller]
fn check<F: QueryFilter>(world: &EntityManager, passes: fn(bool, bool, bool) -> bool) {
    let has = |e| {
        passes(world.has_component::<Body>(e), world.has_component::<Fire>(e), world.has_component::<Ice>(e))
    };
    let expected = sorted(world.entities().filter(|&entity| has(entity)));
    let (query, mut visited) = (world.query::<Entity>().filter::<F>(), Vec::new());
    query.for_each(|entity| visited.push(entity));
    assert_eq!(visited, Vec::from_iter(query));
    assert_eq!((query.count(), query.is_empty()), (expected.len(), expected.is_empty()));
    assert_eq!(sorted(visited), expected);
    assert!(world.entities().all(|entity| query.contains(entity) == has(entity)));
}

#[test]
fn every_filter_agrees_with_has_component() -> Result<()> {
    for shares in SHARES {
        let world = &scattered(shares)?;
        check::<With<Fire>>(world, |_, fire, _| fire);
        check::<Without<Fire>>(world, |_, fire, _| !fire);
        check::<(With<Fire>, With<Ice>)>(world, |_, fire, ice| fire && ice);
        check::<(With<Body>, With<Fire>)>(world, |body, fire, _| body && fire);
        check::<(With<Fire>, Without<Body>)>(world, |body, fire, _| fire && !body);
        check::<(With<Fire>, Without<Ice>)>(world, |_, fire, ice| fire && !ice);
        check::<(With<Body>, Without<Ice>)>(world, |body, _, ice| body && !ice);
        check::<Or<(With<Fire>, With<Ice>)>>(world, |_, fire, ice| fire || ice);
        check::<Or<(With<Body>, Without<Fire>)>>(world, |body, fire, _| body || !fire);
        check::<(With<Ice>, Or<(With<Body>, With<Fire>)>)>(world, |body, fire, ice| ice && (body || fire));
    }
    Ok(())
}

#[test]
fn each_row_holds_the_values_of_one_entity() -> Result<()> {
    for shares in SHARES {
        let world = scattered(shares)?;
        world.query::<(Entity, &Fire)>().for_each(|(e, fire)| assert_eq!(fire.0, e.index()));
        for (e, body, fire, ice) in world.query::<(Entity, &Body, &Fire, &Ice)>() {
            assert_eq!([body.0, fire.0, ice.0], [e.index(); 3]);
        }
        for (e, _, body, has_ice) in world.query::<(Entity, &Fire, Option<&Body>, Has<Ice>)>() {
            assert_eq!((body, has_ice), (world.get_component(e).ok(), world.has_component::<Ice>(e)));
        }
        world.query::<(Entity, &Body, Option<(&Fire, &Ice)>)>().for_each(|(e, _, both)| {
            assert_eq!(both, world.get_component(e).ok().zip(world.get_component(e).ok()));
        });
    }
    Ok(())
}

#[test]
fn systems_write_through_them() -> Result<()> {
    system!(
        fn alone(fire: &mut Fire) {
            fire.0 += 1_000;
        }
        fn mixed(body: &mut Body, fire: &Fire, _: Without<Ice>) {
            body.0 += fire.0;
        }
        fn pairs(mut all: Query<&mut Ice, With<Body>>) {
            all.for_each_pair_mut(|x, y| (x.0, y.0) = (x.0 + 1, y.0 + 1));
        }
    );
    for shares in SHARES {
        let mut world = scattered(shares)?;
        world.run((alone, mixed, pairs))?;
        let frozen_bodies = world.query::<(&Body, &Ice)>().count() as u32;
        for (e, body, fire, ice) in world.query::<(Entity, &Body, Has<Fire>, Option<&Ice>)>() {
            let n = e.index();
            assert_eq!(body.0, if fire && ice.is_none() { 2 * n + 1_000 } else { n });
            assert!(ice.is_none_or(|ice| ice.0 == n + frozen_bodies - 1));
        }
    }
    Ok(())
}
