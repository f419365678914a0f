//! Saving a part, and moving a manager into another.

use std::collections::BTreeSet;

use ecs::prelude::*;
use ecs::{Error, Format, Saver, Selection};
use serde::{Deserialize, Serialize};

use crate::game::{self, *};
use crate::{FORMATS, assert_says, id, json, load, saved};

#[derive(Component)]
struct InCave;

/// It cannot be saved. Being generic keeps it out of `unsaveable_types` for the other tests.
#[derive(Component)]
struct Socket<T>(T);

#[test]
fn a_level_streams_out_and_in_and_what_crosses_its_edge_is_listed() -> ecs::Result<()> {
    for format in FORMATS {
        let mut world = game::empty(0);
        let hero = world.spawn((Name::new("hero"), Socket(1_u8), Burning(1)))?;
        let [cave, bat, egg] = [1, 2, 3].map(|seat| world.spawn((InCave, Seat(seat), Burning(2))).unwrap());
        world
            .add_component(bat, Plan::Steps(vec![Plan::Chase(hero), Plan::Chase(egg), Plan::Chase(hero)]))?;
        world.relate(egg, ChildOf, cave)?;
        world.relate(bat, ChildOf, cave)?;
        world.relate(hero, Likes(1.0), cave)?;
        world.relate(bat, Likes(-1.0), hero)?;
        world.relate(bat, Likes(0.5), egg)?;
        world.disable(egg)?;
        world.insert_resource(Turn { number: 1, player: hero });

        let mut bytes = Vec::new();
        let part = world.save_part(&Selection::new().filter::<With<InCave>>(), &mut bytes, format)?;
        assert_eq!(BTreeSet::from_iter(part.entities()), [&cave, &bat, &egg].into());
        let parts = |crossing: &ecs::Crossing| (crossing.source(), crossing.info().name(), crossing.target());
        let [cut, outside] =
            [part.cut_links(), part.outside_ids()].map(|list| Vec::from_iter(list.iter().map(parts)));
        assert_eq!(cut, [(Some(hero), "Likes", cave), (Some(bat), "Likes", hero)]);
        assert_eq!((outside, part.is_self_contained()), (vec![(Some(bat), "Plan", hero)], false));

        let mut level = load(&bytes)?;
        assert_eq!((level.len(), level.has_resource::<Turn>()), (3, false));
        assert!(level.create_entity()?.index() > egg.index(), "the hero's id stays dead");

        for by_value in [false, true] {
            let old_cave = world.find(&Seat(1)).next().unwrap();
            world.kill_entity(old_cave)?;
            let ids = if by_value { world.merge_from(load(&bytes)?) } else { world.merge(&bytes[..]) }?;
            let [cave, bat, egg] = [cave, bat, egg].map(|old| ids.get(old).unwrap());
            assert!(world.sources::<ChildOf>(cave).map(|link| link.0).eq([egg, bat]));
            assert!(world.targets(bat).eq([(egg, &Likes(0.5))]) && world.is_disabled(egg));
            let Plan::Steps(steps) = world.get_component::<Plan>(bat)? else { panic!("it has steps") };
            assert!(
                matches!(steps[..], [Plan::Chase(a), Plan::Chase(b), _] if !world.is_alive(a) && b == egg)
            );
            assert_eq!((world.len(), world.check_invariants()), (4, Ok(())));
        }
    }
    Ok(())
}

#[test]
fn a_part_of_everything_is_a_save_and_types_can_be_left_out() -> ecs::Result<()> {
    let world = game::world(0)?;
    for format in FORMATS {
        let mut bytes = Vec::new();
        assert!(
            world.save_part(&Selection::new().resource::<Turn>(), &mut bytes, format)?.is_self_contained()
        );
        assert_eq!(bytes, saved(&world, format));

        bytes.clear();
        let selection = Selection::new().only::<(Seat, Burning)>().only_relation::<ChildOf>();
        assert_eq!(world.save_part(&selection, &mut bytes, format)?.entities().len(), 4);
        let text = json(&load(&bytes)?);
        assert_says(&text, &[r#"{"id": "4v1", "components": {"Burning": 2, "Seat": -1}}"#, "ChildOf"]);
        assert!(!text.contains("Likes"));
    }
    Ok(())
}

#[test]
fn a_part_is_refused_for_its_own_types_and_past_the_limits() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..9_u8).map(Socket))?;
    world.spawn(InCave)?;
    let (mut bytes, cave) = (Vec::new(), Selection::new().filter::<With<InCave>>());
    let error = world.save_part(&Selection::new(), &mut bytes, Format::Json).unwrap_err();
    assert!(matches!(error, Error::NotSaveable { name: "Socket<u8>", .. }));
    let error = Saver::new().max_id_gap(8).save_part(&world, &cave, &mut bytes, Format::Json).unwrap_err();
    assert_says(error, &["`Loader::max_id_gap` to at least 9"]);
    assert!(bytes.is_empty());

    let path =
        std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("part-{}.json", std::process::id()));
    assert_eq!(world.save_part_file(&cave, &path)?.entities(), [id("9v1")]);
    assert!(EntityManager::load_file(&path)?.has_component::<InCave>(id("9v1")));
    std::fs::remove_file(path).unwrap();
    Ok(())
}

#[test]
fn moving_a_manager_gives_what_merging_its_save_does() -> ecs::Result<()> {
    let mut level = game::world(3)?;
    // Where a merge has `Entity::DEAD`, a move has another dead id.
    level.remove_component::<Plan>(id("4v1@3"))?;
    let bytes = saved(&level, Format::Binary);
    let [mut merged, mut moved] = [(); 2].map(|()| game::empty(0));
    for world in [&mut merged, &mut moved] {
        let all = world.spawn_batch([(); 6])?;
        world.kill_entity(all[4])?;
    }
    let ids = std::thread::scope(|scope| scope.spawn(|| moved.merge_from(level)).join().unwrap())?;
    assert_eq!(ids, merged.merge(&bytes[..])?);
    assert_eq!((json(&moved), moved.check_invariants()), (json(&merged), Ok(())));
    assert!(moved.has_component::<Highlight>(ids.get(id("2v2@3")).unwrap()), "no save has it");
    Ok(())
}

#[derive(Serialize, Deserialize)]
struct Hidden(Entity);

/// Its derive reaches one of its ids, and only serde the other.
#[derive(Component, Serialize, Deserialize)]
struct Pair(Entity, Hidden);

#[derive(Component)]
#[component(no_save)]
struct Keys(BTreeSet<Entity>);

#[derive(Relation)]
#[relation(no_save)]
struct Through(Entity);

#[test]
fn moved_values_need_no_traits_and_each_id_is_remapped_once() -> ecs::Result<()> {
    let (mut world, mut level) = (EntityManager::new(), EntityManager::new());
    world.create_entity()?;
    let [a, b, c, gone, lost] = [(); 5].map(|()| level.create_entity().unwrap());
    level.add_components(c, (Pair(a, Hidden(b)), Keys([a, gone, lost].into()), Socket(7_u8)))?;
    level.relate(a, Through(b), c)?;
    [gone, lost].into_iter().try_for_each(|entity| level.kill_entity(entity))?;

    let ids = world.merge_from(level)?;
    let [a, b, c] = [a, b, c].map(|old| ids.get(old).unwrap());
    let (pair, keys, socket) = world.query::<(&Pair, &Keys, &Socket<u8>)>().single()?;
    assert_eq!((pair.0, pair.1.0, socket.0, world.get_relation::<Through>(a, c)?.0), (a, b, 7, b));
    assert_eq!(Vec::from_iter(keys.0.iter().map(|&key| world.is_alive(key))), [true, false, false]);
    Ok(())
}

#[test]
fn a_move_that_is_refused_changes_nothing() -> ecs::Result<()> {
    #[derive(Component)]
    #[component(no_save)]
    struct Unreachable(std::sync::Mutex<Entity>);

    let mut world = game::world(0)?;
    let before = saved(&world, Format::Binary);
    assert!(matches!(world.merge_from(game::world(0)?), Err(Error::NotUnique { .. })));
    let mut level = EntityManager::new();
    level.spawn(Unreachable(Entity::DEAD.into()))?;
    assert!(matches!(world.merge_from(level), Err(Error::NotRemappable { .. })));
    world.freeze();
    assert!(matches!(world.merge_from(EntityManager::new()), Err(Error::Frozen)));
    assert_eq!((saved(&world, Format::Binary), world.check_invariants()), (before, Ok(())));
    Ok(())
}
