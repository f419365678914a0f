//! Ids that a value holds, and that the save does not define.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::{Error, Loader};
use serde::{Deserialize, Serialize};

use crate::game::{self, Follows, Turn};
use crate::{FORMATS, id, level, load, saved};

#[derive(Component, Serialize, Deserialize)]
struct Threat(BTreeMap<Entity, u32>);

#[derive(Relation, Serialize, Deserialize)]
struct Witnesses(BTreeSet<Entity>);

#[derive(Component, Serialize, Deserialize)]
struct Queue(Vec<Entity>);

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[component(index(unique))]
struct GraveOf(Entity);

fn killed<const N: usize>(world: &mut EntityManager) -> [Entity; N] {
    let ids = [(); N].map(|()| world.create_entity().unwrap());
    ids.iter().for_each(|&id| world.kill_entity(id).unwrap());
    ids
}

#[test]
fn dead_keys_stay_distinct_and_dead_in_a_merge() -> ecs::Result<()> {
    for (format, tag) in FORMATS.into_iter().flat_map(|format| [(format, 0), (format, 9)]) {
        let mut source = EntityManager::new();
        let [a, b, c, d, lone] = killed(&mut source);
        let threat = Threat([(a, 1), (b, 2), (Entity::DEAD, 3)].into());
        let boss = source.spawn((threat, Follows(b), Queue(vec![lone, a])))?;
        source.relate(boss, Witnesses([c, d, boss].into()), boss)?;

        // The second round merges the dead ids that the first one made.
        for _ in 0..2 {
            let mut world = EntityManager::with_tag(tag);
            let boss = world.merge(&saved(&source, format)[..])?.entities()[0];
            world.spawn_batch((0..10).map(|_| game::Wall))?;
            let threat = world.get_component::<Threat>(boss)?.0.clone();
            assert!(threat.values().eq(&[3, 1, 2]));
            assert_eq!(threat[&Entity::DEAD], 3);
            assert_eq!(threat[&world.get_component::<Follows>(boss)?.0], 2);
            let queue = &world.get_component::<Queue>(boss)?.0;
            assert_eq!((queue[0], threat[&queue[1]]), (Entity::DEAD, 1));
            let witnesses = &world.sources::<Witnesses>(boss).next().unwrap().1.0;
            assert_eq!((witnesses.len(), witnesses.contains(&boss)), (3, true));
            for &key in threat.keys() {
                assert!(matches!(world.kill_entity(key), Err(Error::NoSuchEntity { .. })));
            }
            source = world;
        }
    }
    Ok(())
}

#[test]
fn absent_ids_all_become_dead_where_that_loses_nothing() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let text = level(r#""Queue": ["1v1", "2v1"], "Threat": {"3v1": 7}, "GraveOf": "4v1""#);
    let new = world.merge(text.as_bytes())?.entities()[0];
    assert_eq!(world.get_component::<Queue>(new)?.0, [Entity::DEAD; 2]);
    assert_eq!(world.get_component::<Threat>(new)?.0, [(Entity::DEAD, 7)].into());
    assert_eq!(world.get_component::<GraveOf>(new)?.0, Entity::DEAD);
    Ok(())
}

#[test]
fn unique_components_that_hold_dead_ids_merge() -> ecs::Result<()> {
    let mut source = EntityManager::new();
    let dead: [_; 2] = killed(&mut source);
    source.spawn_batch(dead.map(GraveOf))?;
    for format in FORMATS {
        assert_eq!(EntityManager::new().merge(&saved(&source, format)[..])?.len(), 2);
    }
    Ok(())
}

#[track_caller]
fn assert_stays_dead(mut world: EntityManager, absent: Entity) {
    for _ in 0..3 {
        let all = world.spawn_batch((0..20).map(|_| game::Wall)).unwrap();
        assert!(!world.is_alive(absent));
        all.iter().for_each(|&id| world.kill_entity(id).unwrap());
        world = load(saved(&world, ecs::Format::Binary)).unwrap();
    }
    assert_eq!(world.check_invariants(), Ok(()));
}

#[test]
fn an_id_that_a_level_does_not_define_stays_dead() -> ecs::Result<()> {
    for absent in ["1v1", "1v2", "7v1"] {
        let follower = format!(r#"{{"id": "0v1", "components": {{"Follows": "{absent}"}}}}"#);
        for text in [
            format!(r#"{{"entities": [{follower}]}}"#),
            format!(r#"{{"entities": [{follower}, {{"components": {{}}}}]}}"#),
            format!(r#"{{"entities": [{follower}], "allocator": {{"tag": 0, "free": ["1v1"]}}}}"#),
        ] {
            let world = load(text)?;
            assert_eq!(world.get_component::<Follows>(id("0v1"))?.0, id(absent));
            assert_stays_dead(world, id(absent));
        }
    }
    let in_resource = r#"{"entities": [], "resources": {"Turn": {"number": 1, "player": "0v1"}}}"#;
    assert_stays_dead(load(in_resource)?, id("0v1"));
    Ok(())
}

#[test]
fn an_undefined_id_past_the_gap_limit_is_replaced_by_a_dead_one() -> ecs::Result<()> {
    let text = level(r#""Queue": ["0v1", "3v1", "4v1", "4000000000v1"]"#);
    let mut world = Loader::new().max_id_gap(3).load(text.as_bytes())?;
    let queue = world.get_component::<Queue>(id("0v1"))?.0.clone();
    assert_eq!(queue, ["0v1", "3v1", "4294967295v2", "4294967295v3"].map(id));
    assert_eq!(world.create_entity()?, id("4v1"));
    Ok(())
}

#[test]
fn a_save_keeps_its_next_ids_though_a_value_holds_one_from_before_a_rollback() -> ecs::Result<()> {
    for (format, earlier) in FORMATS.into_iter().flat_map(|format| [(format, 0), (format, 2)]) {
        let mut world = game::empty(0);
        world.spawn_batch((0..earlier).map(|_| game::Wall))?;
        let snapshot = world.snapshot()?;
        let player = world.create_entity()?;
        world.restore(&snapshot)?;
        world.insert_resource(Turn { number: 1, player });

        let mut loaded = load(saved(&world, format))?;
        assert_eq!(loaded.checksum()?, world.checksum()?);
        assert_eq!((loaded.create_entity()?, world.create_entity()?), (player, player));
    }
    Ok(())
}

/// Its `Serialize` panics, which a merge calls to find out what equal ids would lose.
#[derive(Component, Deserialize)]
struct Unwritable(#[expect(dead_code)] Vec<Entity>);

impl Serialize for Unwritable {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        std::panic::resume_unwind(Box::new(()))
    }
}

#[test]
fn a_panic_while_absent_ids_are_compared_changes_nothing() -> ecs::Result<()> {
    let mut world = game::world(0)?;
    let (before, text) = (world.checksum()?, level(r#""Name": "lost", "Unwritable": ["1v1", "2v1"]"#));
    let merge = std::panic::AssertUnwindSafe(|| world.merge(text.as_bytes()));
    assert!(std::panic::catch_unwind(merge).is_err());
    assert_eq!((world.checksum()?, world.check_invariants()), (before, Ok(())));
    Ok(())
}
