//! Optional bundles, `take`, `add_batch`, `add_if_absent`, and the option `deref`.

mod common;

use common::*;
use ecs::Error;
use ecs::prelude::*;

#[derive(Component, Clone, Debug, Default, PartialEq)]
struct A(u32);

#[derive(Component, Clone, Debug, PartialEq)]
struct B(String);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse)]
struct Loose(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(requires(A))]
struct Needy;

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Seat(u32);

#[derive(Component, Debug, PartialEq)]
struct Boxed<T: Send + Sync + 'static>(T);

#[derive(Bundle, Debug, PartialEq)]
struct Kit {
    a: A,
    extra: Option<(B, Loose)>,
}

fn b(text: &str) -> B {
    B(text.into())
}

fn kit(n: u32) -> Kit {
    Kit { a: A(n), extra: (n % 2 == 1).then(|| (b("odd"), Loose(n))) }
}

#[test]
fn optional_part_is_added_only_where_it_is_some() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.reserve::<(A, Option<B>)>(10)?;
    // Several times, since a fast path is found only after the first spawn.
    for n in 0..6 {
        let entity = world.spawn((Some(b("x")).filter(|_| n % 2 == 1), A(n)))?;
        assert_eq!((world.has_component::<B>(entity), world.get_component(entity)?), (n % 2 == 1, &A(n)));
    }
    let batch = world.spawn_batch((0..6).map(|n| (A(n), (n < 2).then(|| b("y")))))?;
    assert_eq!(batch.iter().filter(|&&entity| world.has_component::<B>(entity)).count(), 2);

    world.add_components(batch[0], (None::<B>, Some(A(9))))?;
    assert_eq!((world.get_component(batch[0])?, world.get_component(batch[0])?), (&A(9), &b("y")));
    world.remove_components::<Option<(B, Loose)>>(batch[0])?;
    assert!(!world.has_component::<B>(batch[0]));
    world.check_invariants().unwrap();
    Ok(())
}

#[test]
fn large_optional_part_of_a_packed_bundle_moves_once() -> ecs::Result<()> {
    #[derive(Component)]
    struct Large(#[expect(dead_code, reason = "it is counted")] Token, [u64; 300]);
    #[derive(Component)]
    struct Byte(#[expect(dead_code, reason = "it misaligns the next field")] u8);
    #[derive(Bundle)]
    #[repr(C, packed)]
    struct Packed(Byte, Option<Large>);

    let (mut world, census) = (EntityManager::new(), Census::default());
    let with = world.spawn(Packed(Byte(1), Some(Large(census.token(), [7; 300]))))?;
    let without = world.spawn(Packed(Byte(1), None))?;
    assert_eq!((census.alive(), world.has_component::<Large>(without)), (1, false));
    assert_eq!(world.take::<Large>(with)?.1, [7; 300]);
    assert_eq!(census.alive(), 0);
    Ok(())
}

#[test]
fn take_returns_all_or_changes_nothing() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let (odd, even) = (world.spawn(kit(1))?, world.spawn((kit(2), Needy))?);
    world.add_component(even, b("alone"))?;
    let before = dump(&world);
    let text = assert_fails!(world.take::<(B, Loose)>(even), Error::MissingComponent { .. });
    assert_mentions(&text, &["Loose"]);
    assert_fails!(world.take::<Kit>(even), Error::Required { .. });
    assert_fails!(world.take::<Option<A>>(Entity::DEAD), Error::NoSuchEntity { .. });
    assert_fails!(world.take::<(Boxed<u8>, Option<Boxed<u8>>)>(even), Error::Conflict { .. });
    assert_eq!(dump(&world), before);

    assert_eq!(world.take::<Kit>(odd)?, kit(1));
    assert_eq!(world.get_all_components_on_entity(odd)?.count(), 0);
    assert_eq!(world.take::<(Needy, Kit)>(even)?, (Needy, kit(2)));
    assert_eq!(world.get_component::<B>(even)?, &b("alone"));
    Ok(())
}

#[test]
fn add_if_absent_keeps_what_is_there() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(A(1))?;
    assert!(world.add_if_absent(entity, (A(2), b("new")))?);
    assert!(!world.add_if_absent(entity, (A(3), b("newer")))?);
    assert_eq!(world.take::<(A, B)>(entity)?, (A(1), b("new")));
    Ok(())
}

#[test]
fn add_batch_equals_a_loop() -> ecs::Result<()> {
    fn compare<T: Bundle>(new: impl Fn(u32) -> T) -> ecs::Result<()> {
        let mut world = EntityManager::new();
        let shapes =
            (0..size(300, 20) as u32).map(|n| ((n % 7 < 3).then_some(A(n)), (n % 5 == 0).then(|| b("old"))));
        let mut entities = world.spawn_batch(shapes)?;
        entities.rotate_left(11);
        let mut looped = world.try_clone()?;
        world.add_batch(entities.iter().zip(0..).map(|(&entity, n)| (entity, new(n))))?;
        entities.iter().zip(0..).try_for_each(|(&entity, n)| looped.add_components(entity, new(n)))?;
        assert_eq!(dump(&world), dump(&looped));
        Ok(())
    }
    compare(|n| B(n.to_string()))?;
    compare(|n| (B(n.to_string()), Name::new("named"), Seat(n), Needy))?;
    compare(kit)
}

#[test]
fn refused_batch_changes_nothing() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let (x, y) = (world.spawn(A(1))?, world.spawn(A(2))?);
    world.spawn(Seat(0))?;
    let before = dump(&world);
    assert_fails!(world.add_batch([(x, b("")), (Entity::DEAD, b(""))]), Error::NoSuchEntity { .. });
    assert_fails!(world.add_batch([(x, b("")), (y, b("")), (x, b(""))]), Error::RepeatedEntity { .. });
    assert_fails!(world.add_batch([(x, Seat(1)), (y, Seat(1))]), Error::NotUnique { owner: None, .. });
    assert_fails!(world.add_batch([(x, Seat(1)), (y, Seat(0))]), Error::NotUnique { owner: Some(_), .. });
    assert_fails!(world.add_batch([(x, (Boxed(1), Boxed(2)))]), Error::Conflict { .. });
    assert_eq!(dump(&world), before);
    Ok(())
}

#[test]
fn snapshot_sees_what_a_batch_replaced() -> ecs::Result<()> {
    #[derive(Component, Clone, Copy)]
    struct Plain(u32);

    let mut world = EntityManager::new();
    let entity = world.spawn(Plain(1))?;
    let snapshot = world.snapshot()?;
    world.add_batch([(entity, Plain(2))])?;
    world.restore(&snapshot)?;
    assert_eq!(world.get_component::<Plain>(entity)?.0, 1);
    Ok(())
}

#[test]
fn deref_wraps_a_foreign_type() -> ecs::Result<()> {
    #[derive(Component)]
    #[component(deref)]
    struct Path(Vec<u8>);
    #[derive(Resource)]
    #[resource(deref)]
    struct Latest<T> {
        value: T,
    }

    let mut world = EntityManager::new();
    let entity = world.spawn(Path::from(vec![1]))?;
    world.get_component_mut::<Path>(entity)?.push(2);
    assert_eq!(**world.get_component::<Path>(entity)?, [1, 2]);
    world.insert_resource(Latest::<&str>::from("text"));
    assert_eq!(world.get_resource::<Latest<&str>>()?.len(), 4);
    Ok(())
}
