//! Shorthands on resources, relations, names and failures.

use std::collections::HashSet;

use ecs::prelude::*;

#[derive(Resource)]
struct Score(u32);

#[derive(Relation, Debug, PartialEq)]
struct Likes(u8);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Crown;

#[test]
fn a_resource_is_made_only_if_there_is_none() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.get_resource_or_insert_with(|| Score(1)).0 += 1;
    world.get_resource_or_insert_with(|| Score(50)).0 += 1;
    assert_eq!(world.get_resource::<Score>()?.0, 3);
    Ok(())
}

#[test]
fn all_links_are_listed_oldest_first() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let (a, b) = (world.create_entity()?, world.create_entity()?);
    assert_eq!(world.relations::<Likes>().iter().count(), 0);
    world.relate(a, Likes(1), a)?;
    world.relate(b, Likes(2), a)?;
    world.unrelate::<Likes>(a, a)?;
    world.relate(a, Likes(3), b)?;
    assert!(world.relations().iter().eq([(b, &Likes(2), a), (a, &Likes(3), b)]));
    assert_eq!(world.meta_ref(a)?.target::<Likes>(), Some(b));
    assert_eq!(world.meta(b)?.target::<Likes>(), Some(a));
    Ok(())
}

#[test]
fn a_name_compares_with_text_and_a_type_record_is_a_key() {
    let name = Name::new("rock");
    assert!(name == "rock" && name != *"Rock");
    let infos = [ComponentInfo::of::<Name>(), ComponentInfo::of::<Crown>(), ComponentInfo::of::<Name>()];
    assert_eq!(HashSet::from(infos).len(), 2);
}

system!(
    fn usurp(mut commands: Commands) {
        commands.spawn(Crown);
    }

    fn complain() -> Result<(), &'static str> {
        Err("no")
    }
);

#[test]
fn a_failure_tells_a_command_from_a_body() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn(Crown)?;
    let error = world.run((complain, usurp)).unwrap_err();
    let failures = error.report().unwrap().failures().iter();
    assert!(failures.map(|f| (f.system(), f.is_from_command())).eq([("complain", false), ("usurp", true)]));
    Ok(())
}

#[test]
fn a_printed_entity_names_each_component() -> ecs::Result<()> {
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
fn an_iterator_can_go_to_another_thread() -> ecs::Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
    #[component(index(ordered))]
    struct Floor(u32);

    let mut world = EntityManager::new();
    let ids = world.spawn_batch([2, 1].map(Floor))?;
    let (floors, sorted) = (world.query::<&Floor>().iter(), world.find_range::<Floor>(..));
    let sum = std::thread::scope(|scope| scope.spawn(|| floors.map(|floor| floor.0).sum::<u32>()).join());
    assert_eq!((sum.unwrap(), sorted.collect()), (3, vec![ids[1], ids[0]]));
    Ok(())
}
