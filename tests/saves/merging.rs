//! A merge adds entities under new ids, or changes nothing.

use ecs::prelude::*;
use ecs::{Error, Format};
use serde::{Deserialize, Serialize};

use crate::game::{self, *};
use crate::{FORMATS, assert_says, id, level, load, saved};

/// A manager whose ids are those of the game's, and more.
fn crowded(tag: u8) -> ecs::Result<EntityManager> {
    let mut world = game::empty(tag);
    let all = world.spawn_batch((0..10).map(|_| Wall))?;
    world.kill_entity(all[7]).map(|()| world)
}

#[test]
fn every_id_in_values_and_links_is_remapped_and_resources_are_ignored() -> ecs::Result<()> {
    for (format, tag) in FORMATS.into_iter().flat_map(|format| [(format, 0), (format, 9)]) {
        let mut world = crowded(tag)?;
        let ids = world.merge(&saved(&game::world(0)?, format)[..])?;
        let [dog, rock, hero, tiles] = ["2v2", "3v1", "4v1", "5v1"].map(|old| ids.get(id(old)).unwrap());
        assert_eq!((ids.len(), ids.iter().count(), world.len(), ids.get(id("0v1"))), (4, 4, 13, None));
        assert_eq!(world.get_component::<Follows>(dog)?.0, hero);
        let pack = world.get_component::<Pack>(hero)?;
        assert_eq!(pack.items["bone"], Loose::Owner { owner: dog });
        assert_eq!(pack.grudges, [(rock, true), (tiles, false)].into());
        assert!(world.sources(hero).eq([(rock, &Likes(0.25)), (dog, &Likes(1.0))]));
        assert_eq!(world.target::<ChildOf>(dog), Some(hero));
        assert!(!world.has_resource::<Turn>());
        assert_eq!(world.check_invariants(), Ok(()));
    }
    Ok(())
}

#[test]
fn a_reference_to_an_absent_entity_is_dead_and_only_in_a_merge() -> ecs::Result<()> {
    let mut world = crowded(0)?;
    for absent in ["3v1", "0v2", "0v1@1"] {
        let text = level(&format!(r#""Follows": "{absent}""#));
        let new = world.merge(text.as_bytes())?.entities()[0];
        assert_eq!(world.get_component::<Follows>(new)?.0, Entity::DEAD);
        assert_eq!(load(text)?.get_component::<Follows>(id("0v1"))?.0, id(absent));
    }
    Ok(())
}

#[test]
fn a_prefab_without_ids_merges_again_and_again() -> ecs::Result<()> {
    let prefab =
        br#"{"resources": {"Unheard": 1}, "entities": [{"components": {"Speed": 2}}, {"components": {}}]}"#;
    let mut world = EntityManager::new();
    let (first, second) = (world.merge(&prefab[..])?, world.merge(&prefab[..])?);
    assert_eq!([first.entities(), second.entities()].concat(), ["0v1", "1v1", "2v1", "3v1"].map(id));
    assert_eq!(world.get_component::<Position>(id("2v1"))?, &Position::default(), "it is required");
    Ok(())
}

#[test]
fn a_merge_that_breaks_a_rule_midway_changes_nothing() -> ecs::Result<()> {
    for format in FORMATS {
        let mut world = crowded(0)?;
        world.spawn(Seat(-1))?;
        world.kill_entity(id("2v1"))?;
        let before = saved(&world, Format::Binary);
        let error = world.merge(&saved(&game::world(0)?, format)[..]).unwrap_err();
        assert_says(&error, &["`Seat` of entity 4v1", "unique"]);
        assert!(
            matches!(error, Error::Load { error, .. } if matches!(error.cause(), Error::NotUnique { .. }))
        );
        assert_eq!((saved(&world, Format::Binary), world.check_invariants()), (before, Ok(())));
    }
    Ok(())
}

#[derive(Component, Serialize, Deserialize)]
#[component(on_add = greet)]
struct Greets(Entity);

fn greet(&Greets(other): &Greets, hook: &mut Hook<'_>) {
    assert_eq!(hook.world().target::<ChildOf>(hook.entity()), Some(other));
    hook.commands().add_component(other, Burning(1));
}

#[test]
fn on_add_fires_in_a_merge_once_all_is_in_place_and_never_in_a_load() -> ecs::Result<()> {
    let text = r#"{"relations": {"ChildOf": [{"from": "0v1", "to": "1v1"}]},
        "entities": [{"id": "0v1", "components": {"Greets": "1v1"}}, {"id": "1v1", "components": {}}]}"#;
    assert!(!load(text)?.has_component::<Burning>(id("1v1")));
    let mut world = crowded(0)?;
    let ids = world.merge(text.as_bytes())?;
    assert!(world.has_component::<Burning>(ids.entities()[1]));
    Ok(())
}

#[derive(Component, Serialize)]
struct Explodes(u8);

impl<'de> Deserialize<'de> for Explodes {
    fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        std::panic::resume_unwind(Box::new(()))
    }
}

#[test]
fn a_panic_in_deserialize_changes_nothing_and_ends_the_remapping() -> ecs::Result<()> {
    let mut world = crowded(0)?;
    let (before, text) = (world.checksum()?, level(r#""Name": "lost", "Explodes": 1"#));
    let merge = std::panic::AssertUnwindSafe(|| world.merge(text.as_bytes()));
    assert!(std::panic::catch_unwind(merge).is_err());
    assert_eq!(world.checksum()?, before);
    assert_eq!(serde_json::from_str::<Entity>(r#""5v1""#).unwrap(), id("5v1"));
    Ok(())
}
