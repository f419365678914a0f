//! Ids, and the manager's calls on entities, components and resources.

mod common;

use std::collections::HashSet;

use common::{assert_blows_up, assert_fails, assert_mentions, blow_up, dump, sorted};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Clone, Debug, PartialEq)]
struct Health(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct Position {
    x: i32,
}

#[derive(Component)]
struct Asleep;

#[derive(Resource, Debug, PartialEq)]
struct Score(u32);

#[test]
fn an_id_takes_eight_bytes_even_when_optional() {
    assert_eq!((size_of::<Entity>(), size_of::<Option<Entity>>()), (8, 8));
}

#[test]
fn an_id_goes_through_text_and_bits_unchanged() -> Result<()> {
    for (tag, text) in [(0, "12v1"), (3, "12v1@3"), (255, "12v1@255")] {
        let entity = EntityManager::with_tag(tag).spawn_batch([(); 13])?[12];
        assert_eq!((entity.to_string(), entity.index()), (text.into(), 12));
        assert_eq!(text.parse::<Entity>()?, entity);
        assert_eq!(Entity::from_bits(entity.to_bits()), Some(entity));
    }
    assert_eq!(Entity::from_bits(0), None);
    Ok(())
}

#[test]
fn text_that_is_no_id_is_refused() {
    for text in [
        "",
        "12",
        "v1",
        "12v",
        "12v0",
        "-1v1",
        "+1v1",
        " 1v1",
        "1v1@",
        "1v1@256",
        "4294967296v1",
        "1v1v1",
        "1v1@1@1",
        "1v1 ",
        "1v16777216",
    ] {
        assert_fails!(text.parse::<Entity>(), Error::InvalidId { .. });
    }
}

#[test]
fn a_manager_can_be_shared_between_threads() -> Result<()> {
    let mut world = EntityManager::default();
    let entity = std::thread::scope(|scope| scope.spawn(|| world.spawn(Health(3))).join()).unwrap()?;
    let health = std::thread::scope(|scope| scope.spawn(|| world.get_component(entity)).join()).unwrap();
    assert_eq!(health.ok(), Some(&Health(3)));
    assert_mentions(&format!("{world:?}"), &["Health"]);
    Ok(())
}

#[test]
fn spawning_and_killing_are_counted() -> Result<()> {
    let mut world = EntityManager::new();
    assert!(world.is_empty());
    let (bare, full) = (world.create_entity()?, world.spawn(Health(1))?);
    assert_eq!((world.len(), sorted(world.entities())), (2, vec![bare, full]));
    assert_eq!(world.get_all_components_on_entity(bare)?.count(), 0);
    world.kill_entity(bare)?;
    assert_eq!((world.len(), world.is_alive(bare), world.is_alive(full)), (1, false, true));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many generations")]
fn a_killed_id_never_comes_alive_and_a_worn_out_slot_is_retired() -> Result<()> {
    let mut world = EntityManager::new();
    let first = world.create_entity()?;
    let mut last = first;
    while last.index() == first.index() {
        world.kill_entity(last)?;
        let next = world.create_entity()?;
        assert!(next > last && !world.is_alive(first) && !world.is_alive(last));
        last = next;
    }
    world.clear()?;
    assert!(world.spawn_batch([(); 4])?.iter().all(|entity| entity.index() != first.index()));
    Ok(())
}

fn assert_every_call_fails(world: &mut EntityManager, entity: Entity, expected: fn(&Error) -> bool) {
    let (before, other) = (dump(world), world.entities().next().unwrap());
    let results = [
        world.kill_entity(entity),
        world.add_component(entity, Health(9)).map(drop),
        world.add_components(entity, (Health(9), Asleep)),
        world.add_boxed(entity, BoxedComponent::new(Asleep)).map(drop),
        world.remove_component::<Health>(entity).map(drop),
        world.remove_components::<(Health, Asleep)>(entity),
        world.remove_component_by_name(entity, "Health").map(drop),
        world.get_component::<Health>(entity).map(drop),
        world.get_component_mut::<Health>(entity).map(drop),
        world.get_component_by_name(entity, "Health").map(drop),
        world.get_component_by_name_mut(entity, "Health").map(drop),
        world.get_all_components_on_entity(entity).map(drop),
        world.query::<&Health>().get(entity).map(drop),
        world.meta(entity).map(drop),
        world.meta_ref(entity).map(drop),
        world.relate(entity, ChildOf, other).map(drop),
        world.relate(other, ChildOf, entity).map(drop),
        world.unrelate::<ChildOf>(entity, other).map(drop),
    ];
    for (number, result) in results.into_iter().enumerate() {
        let error = result.unwrap_err();
        assert!(expected(&error), "call {number}: {error}");
        assert_mentions(&error.to_string(), &[&entity.to_string()]);
    }
    assert!(!world.is_alive(entity) && !world.has_component::<Health>(entity));
    assert_eq!(dump(world), before);
}

#[test]
fn a_dead_or_invented_id_is_no_such_entity() -> Result<()> {
    let mut world = EntityManager::new();
    let [reused, vacant] = world.spawn_batch([Health(1), Health(2)])?[..] else { panic!() };
    world.kill_entity(reused)?;
    world.spawn(Health(3))?;
    world.kill_entity(vacant)?;
    for entity in [reused, vacant, "1v2".parse()?, "4000000000v1".parse()?] {
        assert_every_call_fails(&mut world, entity, |error| matches!(error, Error::NoSuchEntity { .. }));
    }
    Ok(())
}

#[test]
fn an_id_with_another_tag_is_of_the_wrong_manager() -> Result<()> {
    for (own, other) in [(0, 1), (1, 0), (1, 2)] {
        let mut world = EntityManager::with_tag(own);
        world.spawn(Health(1))?;
        let stranger = EntityManager::with_tag(other).spawn(Health(2))?;
        assert_every_call_fails(&mut world, stranger, |error| matches!(error, Error::WrongManager { .. }));
    }
    Ok(())
}

#[test]
fn adding_replaces_and_removing_returns() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(Position { x: 4 })?;
    assert_eq!(world.add_component(entity, Health(1))?, None);
    assert_eq!(world.add_component(entity, Health(2))?, Some(Health(1)));
    world.get_component_mut::<Health>(entity)?.0 += 1;
    assert_eq!(world.remove_component::<Health>(entity)?, Health(3));
    let message = assert_fails!(world.remove_component::<Health>(entity), Error::MissingComponent { .. });
    assert_mentions(&message, &["Health", "0v1"]);
    assert_fails!(world.get_component::<Health>(entity), Error::MissingComponent { .. });
    assert_fails!(world.get_component_mut::<Asleep>(entity), Error::MissingComponent { .. });
    assert_eq!(world.get_component::<Position>(entity)?.x, 4);
    Ok(())
}

#[test]
fn a_bundle_is_a_component_a_nested_tuple_or_a_derived_struct() -> Result<()> {
    #[derive(Bundle)]
    struct Body {
        position: Position,
        rest: (Health, (Asleep,)),
    }
    let mut world = EntityManager::new();
    let entity =
        world.spawn((Body { position: Position { x: 1 }, rest: (Health(2), (Asleep,)) }, Name::new("ox")))?;
    assert_eq!(dump(&world), [r#"ox (0v1) [Asleep, Health(2), Name("ox"), Position { x: 1 }]"#]);
    world.remove_component::<Health>(entity)?;
    world.remove_components::<Body>(entity)?;
    world.add_components(entity, (Name::new("yak"), Health(5)))?;
    assert_eq!(dump(&world), [r#"yak (0v1) [Health(5), Name("yak")]"#]);
    Ok(())
}

#[derive(Component, Debug, PartialEq)]
struct Slot<const N: usize>(usize);

#[test]
fn bundles_and_queries_take_sixteen_parts() -> Result<()> {
    macro_rules! sixteen {
        ($($n:tt)*) => {{
            let mut world = EntityManager::new();
            world.spawn(($(Slot::<$n>($n),)*))?;
            world.query_mut::<($(&mut Slot<$n>,)*)>()?.for_each(|slots| { $(slots.$n.0 += 100;)* });
            let slots = world.query::<($(&Slot<$n>,)*)>().single()?;
            [$(slots.$n.0),*]
        }};
    }
    assert_eq!(sixteen!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15), std::array::from_fn(|n| n + 100));
    Ok(())
}

#[test]
fn a_bundle_with_one_generic_component_twice_is_a_conflict() -> Result<()> {
    #[derive(Component)]
    struct Wrapper<T>(T);
    let mut world = EntityManager::new();
    let (entity, twice) = (world.create_entity()?, || (Wrapper(1_u8), Wrapper(2_u8)));
    assert_fails!(world.spawn(twice()), Error::Conflict { .. });
    assert_fails!(world.spawn_batch([twice()]), Error::Conflict { .. });
    assert_fails!(world.add_components(entity, twice()), Error::Conflict { .. });
    assert_eq!(dump(&world), ["0v1 []"]);
    Ok(())
}

#[test]
fn a_batch_gets_the_ids_and_order_of_single_spawns() -> Result<()> {
    let mut batched = EntityManager::new();
    for entity in batched.spawn_batch([(); 3])? {
        batched.kill_entity(entity)?;
    }
    let mut single = batched.try_clone()?;
    let ids = (0..6).map(|n| single.spawn(Health(n))).collect::<Result<Vec<_>>>()?;
    assert_eq!(batched.spawn_batch((0..6).map(Health))?, ids);
    assert_eq!(dump(&batched), dump(&single));
    Ok(())
}

#[test]
fn bulk_kills_take_what_matches_and_leave_resources() -> Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Score(1));
    let mut ids = world.spawn_batch((0..3).map(Health))?;
    ids.extend(world.spawn_batch([(Health(9), Asleep), (Health(9), Asleep)])?);
    assert_eq!(world.kill_all::<(With<Health>, Without<Asleep>)>()?, 3);
    assert_eq!(world.kill_all::<With<Position>>()?, 0);
    assert_eq!(sorted(world.entities()), ids[3..]);
    world.clear()?;
    assert!(world.is_empty() && world.get_resource::<Score>().is_ok());
    ids.extend(world.spawn_batch([(); 5])?);
    assert_eq!(HashSet::<_>::from_iter(ids).len(), 10);
    Ok(())
}

#[test]
fn all_components_of_a_type_are_reached_across_tables() -> Result<()> {
    let mut world = EntityManager::new();
    let owners = [world.spawn(Health(1))?, world.spawn((Health(2), Asleep))?];
    world.spawn(Asleep)?;
    world.get_all_components_of_type_mut::<Health>()?.for_each(|health| health.0 *= 10);
    assert_eq!(sorted(world.get_all_components_of_type::<Health>().map(|health| health.0)), [10, 20]);
    assert_eq!(sorted(world.get_all_entities_possessing_component::<Health>()), owners);
    assert_eq!(world.get_all_components_of_type::<Position>().count(), 0);
    Ok(())
}

#[test]
fn a_meta_entity_does_what_the_manager_does() -> Result<()> {
    let mut world = EntityManager::new();
    let mut meta = world.create_meta()?;
    meta.add(Health(1))?.add_all((Position { x: 2 }, Name::new("rock")))?.add(Health(3))?;
    meta.get_mut::<Health>()?.0 += 1;
    meta.get_by_name_mut("Position")?.downcast_mut::<Position>().unwrap().x += 1;
    assert_eq!((meta.get::<Health>()?, meta.has::<Asleep>()), (&Health(4), false));
    assert_mentions(&format!("{meta}"), &["rock", "Health(4)", "Position { x: 3 }"]);
    assert_mentions(&format!("{meta:?}"), &["rock", "Health(4)", "Position { x: 3 }"]);
    assert_eq!(meta.remove::<Health>()?, Health(4));
    assert_fails!(meta.get_by_name("Health"), Error::MissingComponent { .. });
    let id = meta.id();

    let view = world.meta_ref(id)?;
    let copy = view;
    assert_eq!(Vec::from_iter(view.get_all()?.map(|component| component.name())), ["Name", "Position"]);
    assert_eq!((copy.id(), copy.get::<Position>()?.x), (id, 3));

    world.meta(id)?.remove_all()?;
    assert_eq!(world.meta(id)?.get_all()?.count(), 0);
    world.meta(id)?.kill()?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_printed_entity_names_each_component() -> Result<()> {
    #[derive(Component, Debug)]
    enum Mood {
        Moody,
    }

    #[derive(Component, Debug)]
    #[component(name = "Dialog")]
    struct Lines;

    #[derive(Component, Debug)]
    struct Rock;

    let mut world = EntityManager::new();
    let rock = world.spawn((Mood::Moody, Lines, Rock))?;
    assert_eq!(world.meta_ref(rock)?.to_string(), "0v1 [Dialog: Lines, Mood: Moody, Rock]");
    Ok(())
}

#[test]
fn a_name_compares_with_text_and_a_type_record_is_a_key() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(index(unique))]
    struct Crown;

    let name = Name::new("rock");
    assert!(name == "rock" && name != *"Rock");
    let infos = [ComponentInfo::of::<Name>(), ComponentInfo::of::<Crown>(), ComponentInfo::of::<Name>()];
    assert_eq!(HashSet::from(infos).len(), 2);
}

#[test]
fn a_manager_holds_one_resource_of_each_type() -> Result<()> {
    let mut world = EntityManager::new();
    assert_mentions(&assert_fails!(world.get_resource::<Score>(), Error::MissingResource { .. }), &["Score"]);
    assert_eq!(world.insert_resource(Score(1)), None);
    assert_eq!(world.insert_resource(Score(2)), Some(Score(1)));
    world.get_resource_mut::<Score>()?.0 += 1;
    assert_eq!(world.remove_resource(), Some(Score(3)));
    assert_eq!(world.remove_resource::<Score>(), None);
    assert_fails!(world.with_resource(|_, _: &mut Score| ()), Error::MissingResource { .. });
    Ok(())
}

#[test]
fn a_resource_is_made_on_demand_only_once() {
    let mut world = EntityManager::new();
    world.get_resource_or_insert_with(|| Score(1)).0 += 1;
    assert_eq!(world.get_resource_or_insert_with(|| Score(9)), &Score(2));
}

#[test]
fn a_resource_is_made_only_if_there_is_none() -> Result<()> {
    let mut world = EntityManager::new();
    world.get_resource_or_insert_with(|| Score(1)).0 += 1;
    world.get_resource_or_insert_with(|| Score(50)).0 += 1;
    assert_eq!(world.get_resource::<Score>()?.0, 3);
    Ok(())
}

#[test]
fn with_resource_lends_both_and_puts_it_back_even_after_a_panic() -> Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Score(1));
    let entity = world.with_resource(|world, score: &mut Score| {
        score.0 += 1;
        assert_fails!(world.get_resource::<Score>(), Error::ResourceLent { .. });
        world.spawn(Health(score.0))
    })??;
    assert_blows_up(|| world.with_resource(|_, _: &mut Score| blow_up()));
    assert_eq!((world.get_resource()?, world.get_component(entity)?), (&Score(2), &Health(2)));
    Ok(())
}

#[test]
fn an_impossible_reservation_is_an_error() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(Health(1))?;
    for count in [usize::MAX, usize::MAX / 2, u32::MAX as usize] {
        assert_fails!(world.reserve::<Health>(count), Error::Capacity { .. });
        assert_fails!(world.reserve::<()>(count), Error::Capacity { .. });
    }
    world.reserve::<Health>(100)?;
    assert_eq!((world.len(), world.get_component(entity)?), (1, &Health(1)));
    Ok(())
}

#[test]
fn debug_prints_an_errors_sentence_and_other_wraps_a_users_own() {
    let error = EntityManager::new().kill_entity(Entity::DEAD).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
    let wrapped: Box<dyn core::error::Error + Send + Sync> = Error::other(std::fmt::Error).into();
    assert_eq!(wrapped.to_string(), std::fmt::Error.to_string());
}
