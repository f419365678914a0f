//! A loaded manager continues as the saved one would.

use ecs::prelude::*;
use ecs::{Error, Format};
use serde::{Deserialize, Serialize};

use crate::game::{self, *};
use crate::{FORMATS, assert_says, id, json, level, load, saved};

fn order<T: Component>(world: &EntityManager) -> Vec<Entity> {
    world.get_all_entities_possessing_component::<T>().collect()
}

#[test]
fn save_load_save_gives_the_same_bytes_through_either_format() -> ecs::Result<()> {
    let world = game::world(0)?;
    for through in FORMATS {
        let loaded = load(saved(&world, through))?;
        assert_eq!(loaded.check_invariants(), Ok(()));
        assert_eq!(loaded.checksum()?, world.checksum()?);
        assert!(FORMATS.iter().all(|&format| saved(&loaded, format) == saved(&world, format)));
    }
    Ok(())
}

#[test]
fn an_empty_manager_loads_as_one() -> ecs::Result<()> {
    for format in FORMATS {
        let mut loaded = EntityManager::load(&saved(&EntityManager::new(), format)[..])?;
        assert_eq!(loaded.create_entity()?, id("0v1"));
    }
    Ok(())
}

#[test]
fn rows_sparse_sets_and_links_keep_their_order() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let all = world.spawn_batch((0..200_u8).map(|n| (Position { x: n.into(), y: 0.0 }, map::Tile(n))))?;
    for step in 0..120 {
        let entity = all[step * 37 % 200];
        world.add_component(entity, Burning(step as u8))?;
        world.relate(entity, Likes(step as f32), all[0])?;
        match step % 7 {
            1 => world.kill_entity(entity)?,
            2 => _ = world.remove_component::<Position>(entity)?,
            3 => _ = world.unrelate::<Likes>(all[(step - 1) * 37 % 200], all[0])?,
            _ => {}
        }
    }
    for format in FORMATS {
        let loaded = load(saved(&world, format))?;
        assert!(loaded.entities().eq(world.entities()));
        assert_eq!(order::<Burning>(&loaded), order::<Burning>(&world));
        assert!(loaded.query::<(Entity, &Burning)>().iter().eq(world.query::<(Entity, &Burning)>().iter()));
        assert!(loaded.query::<(Entity, &Position)>().iter().eq(world.query::<(Entity, &Position)>().iter()));
        assert!(loaded.sources::<Likes>(all[0]).eq(world.sources::<Likes>(all[0])));
    }
    Ok(())
}

#[test]
fn the_dead_stay_dead_and_both_hand_out_the_same_ids() -> ecs::Result<()> {
    for format in FORMATS {
        let mut world = EntityManager::new();
        let all = world.spawn_batch((0..6).map(Seat))?;
        [4, 0, 5].into_iter().try_for_each(|index| world.kill_entity(all[index]))?;
        let mut loaded = load(saved(&world, format))?;
        for _ in 0..5 {
            assert_eq!(loaded.create_entity()?, world.create_entity()?);
        }
        assert!([4, 0, 5].into_iter().all(|index| !loaded.is_alive(all[index])));
    }
    Ok(())
}

#[test]
fn indexes_and_rules_work_after_a_load() -> ecs::Result<()> {
    for format in FORMATS {
        let mut loaded = load(saved(&game::world(0)?, format))?;
        let hero = loaded.find(&Name::new("hero")).next().unwrap();
        assert_eq!(loaded.find_range(Seat(-5)..Seat(0)).collect::<Vec<_>>(), [hero]);
        assert!(matches!(loaded.spawn(Seat(2)), Err(Error::NotUnique { .. })));
        assert!(matches!(loaded.add_component(hero, Wall), Err(Error::Excluded { .. })));
        loaded.kill_entity(hero)?;
        assert!(order::<Follows>(&loaded).is_empty(), "the child dies with its parent");
    }
    Ok(())
}

#[test]
fn the_tag_is_saved_and_must_match_for_load_from() -> ecs::Result<()> {
    let mut world = EntityManager::with_tag(3);
    let wall = world.spawn(Wall)?;
    for format in FORMATS {
        let loaded = EntityManager::load(&saved(&world, format)[..])?;
        assert!(loaded.tag() == 3 && loaded.is_alive(wall));
        assert!(matches!(
            load(saved(&world, format)),
            Err(Error::WrongManager { expected: 0, found: 3, .. })
        ));
    }
    world.load_from(&br#"{"entities": [{"components": {}}]}"#[..])?;
    assert!(world.entities().eq([id("0v1@3")]));
    Ok(())
}

#[test]
fn the_checksum_follows_every_part_of_the_state() -> ecs::Result<()> {
    let changes: [fn(&mut EntityManager, Entity) -> ecs::Result<()>; 7] = [
        |_, _| Ok(()),
        |world, hero| world.get_component_mut::<Position>(hero).map(|position| position.x = 1.0),
        |world, _| world.get_resource_mut::<Turn>().map(|turn| turn.number = 0),
        |world, hero| world.relate(hero, Likes(0.0), hero).map(drop),
        |world, _| world.create_entity().and_then(|entity| world.kill_entity(entity)),
        |world, hero| {
            world.remove_component::<Burning>(hero).and_then(|b| world.add_component(hero, b)).map(drop)
        },
        |world, hero| {
            world.unrelate(id("3v1"), hero).and_then(|l: Likes| world.relate(id("3v1"), l, hero)).map(drop)
        },
    ];
    let mut sums = std::collections::HashSet::new();
    for change in changes {
        let mut world = game::world(0)?;
        change(&mut world, id("4v1"))?;
        assert!(sums.insert(world.checksum()?));
    }
    Ok(())
}

#[derive(Resource, Debug, PartialEq)]
#[resource(no_save)]
struct Window(u8);

#[derive(Resource, Debug, PartialEq)]
#[resource(transient)]
struct Socket(u8);

#[derive(Component)]
#[component(transient)]
struct Sprite(#[expect(dead_code)] u8);

#[derive(Relation)]
#[relation(no_save)]
struct Sees;

#[derive(Event, Clone)]
struct Ping;

#[test]
fn what_is_not_state_changes_neither_save_nor_checksum() -> ecs::Result<()> {
    let (plain, mut world, hero) = (game::world(0)?, game::world(0)?, id("4v1"));
    world.add_components(hero, (Sprite(1), Highlight))?;
    world.relate(hero, Sees, hero)?;
    world.insert_resource(Window(1));
    world.register::<(Handle, Tagged<i64>)>();
    world.send(Ping);
    world.freeze();
    assert_eq!(world.checksum()?, plain.checksum()?);
    assert!(FORMATS.iter().all(|&format| saved(&world, format) == saved(&plain, format)));
    Ok(())
}

#[test]
fn load_from_keeps_unsaved_resources_and_nothing_else() -> ecs::Result<()> {
    let mut world = game::world(0)?;
    world.insert_resource(Window(1));
    world.insert_resource(Socket(2));
    world.send(Ping);
    world.with_resource(|world, _: &mut Socket| world.load_from(level(r#""Wall": null"#).as_bytes()))??;
    assert_eq!((world.get_resource()?, world.get_resource()?), (&Window(1), &Socket(2)));
    assert!(!world.has_resource::<Turn>() && order::<Highlight>(&world).is_empty());
    assert_eq!(world.read_events::<Ping>(&mut EventCursor::default()).count(), 0);
    assert_eq!((world.len(), world.check_invariants()), (1, Ok(())));
    world.spawn((Name::new("röck"), Position::default(), Wall))?;
    assert_eq!(world.check_invariants(), Ok(()));
    Ok(())
}

#[derive(Resource, Default)]
#[resource(no_save)]
struct Log(Vec<(u32, usize)>);

system!(
    fn count(mut runs: Local<u32>, added: Query<Entity, Added<Speed>>, mut log: ResMut<Log>) {
        *runs += 1;
        log.0.push((*runs, added.count()));
    }
);

#[test]
fn system_state_starts_afresh_also_when_a_system_loads() -> ecs::Result<()> {
    let mut world = game::world(0)?;
    world.insert_resource(Log::default());
    let (bytes, mut tick) = (saved(&world, Format::Binary), 0);
    let mut schedule = Schedule::new();
    schedule.add_system(move |world: &mut EntityManager| {
        tick += 1;
        if tick == 3 { world.load_from(&bytes[..]) } else { Ok(()) }
    });
    schedule.add_system(count);
    (0..4).try_for_each(|_| schedule.run(&mut world).map(drop))?;
    assert_eq!(world.get_resource::<Log>()?.0, [(1, 1), (2, 0), (1, 1), (2, 0)]);
    Ok(())
}

#[test]
fn a_frozen_manager_saves_but_does_not_load_or_merge() -> ecs::Result<()> {
    let mut world = game::world(0)?;
    world.freeze();
    let text = json(&world);
    assert!(matches!(world.load_from(text.as_bytes()), Err(Error::Frozen)));
    assert!(matches!(world.merge(text.as_bytes()), Err(Error::Frozen)));
    assert!(!load(text)?.is_frozen());
    Ok(())
}

#[test]
fn a_lent_resource_fails_by_name() -> ecs::Result<()> {
    game::world(0)?.with_resource(|world, _: &mut Turn| {
        let results = [
            world.save(Vec::new(), Format::Json),
            world.checksum().map(drop),
            world.load_from(level("").as_bytes()),
        ];
        assert!(
            results.iter().all(|result| matches!(result, Err(Error::ResourceLent { resource: "Turn", .. })))
        );
    })
}

#[derive(Component)]
struct Handle(#[expect(dead_code)] usize);

#[derive(Component, Serialize, Deserialize)]
struct Unmarked<T>(T);

#[test]
fn a_type_without_serde_fails_by_name_and_is_listed_beforehand() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.register::<Unmarked<u8>>();
    let names: Vec<_> = world.unsaveable_types().iter().map(|info| info.name()).collect();
    assert_eq!(names, ["Handle", "Unmarked<u8>", "Volume"]);
    let entity = world.spawn(Handle(1))?;
    assert!(matches!(world.checksum(), Err(Error::NotSaveable { name: "Handle", .. })));
    assert_says(world.save(Vec::new(), Format::Json).unwrap_err(), &["`Handle`", "Serialize", "no_save"]);
    assert_says(load(level(r#""Handle": 1"#)).unwrap_err(), &["`Handle`", "Deserialize"]);
    world.kill_entity(entity)?;
    world.checksum().map(drop)
}

#[derive(Resource, Debug, PartialEq, Serialize, Deserialize)]
#[resource(serde)]
struct Setting<T>(T);

#[derive(Relation, Debug, PartialEq, Serialize, Deserialize)]
#[relation(serde)]
struct Owes<T>(T);

#[test]
fn generic_types_load_once_they_are_registered() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn((Tagged(1_u8), Tagged(String::from("one"))))?;
    world.relate(entity, Owes(2_i8), entity)?;
    world.insert_resource(Setting(true));
    for format in FORMATS {
        let (bytes, mut loaded) = (saved(&world, format), EntityManager::new());
        assert_says(loaded.load_from(&bytes[..]).unwrap_err(), &["register"]);
        loaded.register::<(Tagged<u8>, Tagged<String>)>();
        loaded.register_resource::<Setting<bool>>();
        assert_says(loaded.load_from(&bytes[..]).unwrap_err(), &["`Owes<i8>`", "register_relation"]);
        loaded.register_relation::<Owes<i8>>();
        loaded.load_from(level("").as_bytes())?;
        loaded.load_from(&bytes[..])?;
        assert_eq!(loaded.get_component::<Tagged<String>>(entity)?.0, "one");
        assert_eq!(
            (loaded.get_resource()?, loaded.get_relation(entity, entity)?),
            (&Setting(true), &Owes(2_i8))
        );
    }
    Ok(())
}

#[test]
fn a_long_chain_of_links_loads_without_recursion() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let all = world.spawn_batch((0..30_000).map(|_| Wall))?;
    all.windows(2).try_for_each(|pair| world.relate(pair[0], ChildOf, pair[1]).map(drop))?;
    assert_eq!(load(saved(&world, Format::Binary))?.ancestors::<ChildOf>(all[0]).count(), all.len() - 1);
    Ok(())
}

#[test]
fn a_load_keeps_a_resource_that_no_save_could_hold() -> ecs::Result<()> {
    #[derive(Resource)]
    struct Volume(u8);

    let mut world = EntityManager::new();
    world.insert_resource(Volume(7));
    world.load_from(&br#"{"entities": []}"#[..])?;
    assert_eq!(world.get_resource::<Volume>()?.0, 7);
    Ok(())
}
