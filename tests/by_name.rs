//! Names, the registry, and components whose type is known only at run time.

mod common;

use common::{assert_fails, assert_mentions, sorted};
use ecs::prelude::*;
use ecs::{Error, Result, registry};

trait Talk {
    fn talk(&self) -> String;
    fn hush(&mut self);
}

#[derive(Component, Debug, PartialEq)]
#[component(name = "Dialog", alias = "Speech", implements(Talk))]
struct Lines(String);

impl Talk for Lines {
    fn talk(&self) -> String {
        self.0.clone()
    }

    fn hush(&mut self) {
        self.0.clear();
    }
}

#[derive(Component)]
#[component(sparse, implements(Talk))]
struct Bark(usize);

impl Talk for Bark {
    fn talk(&self) -> String {
        "woof".repeat(self.0)
    }

    fn hush(&mut self) {
        self.0 = 0;
    }
}

#[derive(Component, Debug, PartialEq)]
struct Collision {
    radius: u32,
    solid: bool,
}

#[derive(Component, Debug)]
enum Mood {
    Calm,
}

#[derive(Component, Debug)]
#[component(debug)]
struct Wrapper<T>(T);

mod land {
    #[derive(ecs::Component)]
    pub struct Speed(pub u8);
}

mod sea {
    #[derive(ecs::Component)]
    pub struct Speed(pub u8);
}

fn lines(text: &str) -> Lines {
    Lines(text.into())
}

#[test]
fn a_type_is_known_before_any_manager_has_seen_it() -> Result<()> {
    let info = registry::find("Collision")?;
    assert_eq!((info.name(), info.module_path()), ("Collision", "by_name"));
    assert_eq!((info.size(), info.field_names()), (size_of::<Collision>(), &["radius", "solid"][..]));
    assert_eq!((Lines::NAME, Mood::NAME), ("Dialog", "Mood"));
    let names = Vec::from_iter(registry::components().map(ComponentInfo::name));
    assert_eq!(names, ["Bark", "Collision", "Dialog", "Mood", "Name", "Speed", "Speed"]);
    Ok(())
}

#[test]
fn a_component_is_reached_by_name_alias_or_path() -> Result<()> {
    let mut world = EntityManager::new();
    let rock = world.spawn(lines("hello"))?;
    for name in ["Dialog", "Speech", registry::find("Dialog")?.path()] {
        let found = world.get_component_by_name(rock, name)?;
        assert_eq!((found.name(), found.downcast()), ("Dialog", Some(&lines("hello"))));
        assert!(found.downcast::<Collision>().is_none() && world.has_component_by_name(rock, name)?);
    }
    assert!(!world.has_component_by_name(rock, "Collision")?);
    assert_fails!(world.get_component_by_name(rock, "Collision"), Error::MissingComponent { .. });
    world.get_component_by_name_mut(rock, "Dialog")?.downcast_mut::<Lines>().unwrap().0.push('!');
    assert!(world.get_component_by_name_mut(rock, "Dialog")?.downcast_mut::<Bark>().is_none());
    assert_eq!(world.get_component::<Lines>(rock)?, &lines("hello!"));
    Ok(())
}

#[test]
fn every_component_of_a_name_comes_with_its_entity() -> Result<()> {
    let mut world = EntityManager::new();
    assert_eq!(world.get_all_by_name("Collision")?.count(), 0);
    let collision = |radius| Collision { radius, solid: true };
    let (a, b) = (world.spawn(collision(1))?, world.spawn((collision(2), Mood::Calm))?);
    for (_, component) in world.get_all_by_name_mut("Collision")? {
        component.downcast_mut::<Collision>().unwrap().radius *= 10;
    }
    let all = world.get_all_by_name("Collision")?;
    assert_eq!(
        sorted(all.map(|(e, found)| (e, found.downcast::<Collision>().unwrap().radius))),
        [(a, 10), (b, 20)]
    );
    Ok(())
}

#[test]
fn components_are_reached_as_the_traits_that_they_declare() -> Result<()> {
    let mut world = EntityManager::new();
    let (rock, dog) = (world.spawn((lines("hello"), Mood::Calm))?, world.spawn((Bark(2), lines("hi")))?);
    assert_eq!(world.get_component_by_name(dog, "Bark")?.as_dyn::<dyn Talk>().unwrap().talk(), "woofwoof");
    assert!(world.get_component_by_name(rock, "Mood")?.as_dyn::<dyn Talk>().is_none());
    assert!(world.get_component_by_name(rock, "Dialog")?.as_dyn::<dyn std::fmt::Display>().is_none());
    let heard = |world: &EntityManager| {
        sorted(world.get_all_implementing::<dyn Talk>().map(|(e, one)| (e, one.talk())))
    };
    world.get_component_by_name_mut(rock, "Dialog")?.as_dyn_mut::<dyn Talk>().unwrap().hush();
    assert_eq!(heard(&world), [(rock, "".into()), (dog, "hi".into()), (dog, "woofwoof".into())]);
    world.get_all_implementing_mut::<dyn Talk>()?.for_each(|(_, one)| one.hush());
    assert_eq!(heard(&world), [rock, dog, dog].map(|entity| (entity, String::new())));
    Ok(())
}

#[test]
fn a_boxed_component_moves_between_entities_and_managers() -> Result<()> {
    let (mut world, mut other) = (EntityManager::new(), EntityManager::new());
    let (rock, tree) = (world.spawn(lines("hello"))?, other.create_entity()?);
    assert!(other.add_boxed(tree, world.remove_component_by_name(rock, "Dialog")?)?.is_none());
    assert!(!world.has_component::<Lines>(rock));
    let old = other.add_boxed(tree, BoxedComponent::new(lines("rustle")))?.unwrap();
    let old = old.downcast::<Mood>().unwrap_err();
    assert_eq!((old.downcast().ok(), other.get_component(tree)?), (Some(lines("hello")), &lines("rustle")));
    Ok(())
}

#[test]
fn the_components_of_an_entity_are_sorted_by_name_and_print_their_values() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn((Mood::Calm, Wrapper(3), lines("hi"), Bark(1)))?;
    let printed = Vec::from_iter(world.get_all_components_on_entity(entity)?.map(|c| format!("{c:?}")));
    assert_eq!(printed, ["Bark { .. }", r#"Lines("hi")"#, "Calm", "Wrapper(3)"]);
    Ok(())
}

#[test]
fn an_unknown_name_is_an_error_that_suggests_the_nearest() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.create_entity()?;
    let results = [
        registry::find("Colision").map(drop),
        world.get_component_by_name(entity, "Colision").map(drop),
        world.get_component_by_name_mut(entity, "Colision").map(drop),
        world.has_component_by_name(entity, "Colision").map(drop),
        world.get_all_by_name("Colision").map(drop),
        world.get_all_by_name_mut("Colision").map(drop),
        world.remove_component_by_name(entity, "Colision").map(drop),
    ];
    for result in results {
        assert_mentions(&assert_fails!(result, Error::UnknownComponent { .. }), &["Colision", "Collision"]);
    }
    assert_fails!(registry::find("dialog"), Error::UnknownComponent { suggestion: Some("Dialog"), .. });
    for name in ["", "Weather", "衝突"] {
        assert_fails!(registry::find(name), Error::UnknownComponent { suggestion: None, .. });
    }
    Ok(())
}

#[test]
fn a_shared_short_name_is_ambiguous_and_the_paths_are_not() -> Result<()> {
    let mut world = EntityManager::new();
    let frog = world.spawn((sea::Speed(2), land::Speed(1)))?;
    let message = assert_fails!(world.get_component_by_name(frog, "Speed"), Error::AmbiguousName { .. });
    assert_mentions(&message, &["by_name::land::Speed", "by_name::sea::Speed"]);
    assert_eq!(
        world.get_component_by_name(frog, "by_name::sea::Speed")?.downcast::<sea::Speed>().unwrap().0,
        2
    );
    world.query_mut::<(&mut land::Speed, &sea::Speed)>()?.for_each(|(land, sea)| land.0 += sea.0);
    assert_eq!(world.get_component::<land::Speed>(frog)?.0, 3);
    Ok(())
}

#[test]
fn a_generic_type_is_known_to_a_manager_that_registered_or_used_it() -> Result<()> {
    let (mut registered, mut used) = (EntityManager::new(), EntityManager::new());
    registered.register::<Wrapper<u32>>();
    let entity = used.spawn((Wrapper(1_u32), Wrapper(2_u8)))?;
    assert_eq!(registered.get_all_by_name("Wrapper<u32>")?.count(), 0);
    assert_eq!(used.get_component_by_name(entity, "Wrapper<u8>")?.downcast::<Wrapper<u8>>().unwrap().0, 2);
    assert_fails!(registered.get_all_by_name("Wrapper<u8>"), Error::UnknownComponent { .. });
    Ok(())
}

#[test]
fn an_immutable_component_is_not_lent_mutably_by_name() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(Name::new("rock"))?;
    assert_fails!(world.get_component_by_name_mut(entity, "Name"), Error::Immutable { .. });
    assert_fails!(world.get_all_by_name_mut("Name"), Error::Immutable { .. });
    Ok(())
}

#[test]
fn a_meta_entity_goes_by_name_too() -> Result<()> {
    let mut world = EntityManager::new();
    let mut rock = world.create_meta()?;
    rock.add_boxed(lines("hello").into())?.add_boxed(Bark(1).into())?;
    assert_eq!(rock.remove_by_name("Dialog")?.downcast().ok(), Some(lines("hello")));
    assert_eq!((rock.has_by_name("Dialog")?, rock.as_ref().has_by_name("Bark")?), (false, true));
    let rock = rock.id();
    let bark = world.meta(rock)?.into_mut::<Bark>()?;
    bark.0 = 3;
    assert_eq!(world.get_component::<Bark>(rock)?.0, 3);
    Ok(())
}

#[test]
fn cloned_components_make_a_twin_in_any_manager() -> Result<()> {
    let (mut world, mut other) = (EntityManager::new(), EntityManager::new());
    let template = world.spawn(Name::new("orc"))?;
    let twin = other.spawn_boxed(world.clone_components(template)?)?;
    assert_eq!((other.find_one(&Name::new("orc")), other.find_one(&Name::new("elf"))), (Some(twin), None));
    world.add_component(template, Bark(1))?;
    assert_fails!(world.clone_components(template), Error::NotCloneable { name: "Bark", .. });
    Ok(())
}

#[test]
fn a_record_can_be_used_inside_catch_unwind() {
    let info = ecs::ComponentInfo::of::<ecs::Name>();
    assert_eq!(std::panic::catch_unwind(|| info.name()).unwrap(), "Name");
}
