//! Queries, inside systems and outside: their terms, their methods and their order.

mod common;

use common::{assert_fails, assert_mentions, dump, sorted};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Debug, PartialEq)]
struct A(u32);

#[derive(Component, Debug, PartialEq)]
struct B(u32);

#[derive(Component, Debug, PartialEq)]
struct C(u32);

#[derive(Component)]
struct Unused;

/// Entity `n` has `A(n)` if its bit 0 is set, `B(n)` if bit 1 is, and `C(n)` if bit 2 is.
fn every_combination() -> (EntityManager, Vec<Entity>) {
    let mut world = EntityManager::new();
    let spawn = |n: u32| {
        let parts = [BoxedComponent::new(A(n)), BoxedComponent::new(B(n)), BoxedComponent::new(C(n))];
        world.spawn_boxed(parts.into_iter().zip(0..).filter(|(_, bit)| n >> bit & 1 == 1).map(|part| part.0))
    };
    let entities = (0..8).map(spawn).collect::<Result<_>>().unwrap();
    (world, entities)
}

fn passing<F: QueryFilter>(world: &EntityManager) -> Vec<u32> {
    let query = world.query::<Entity>().filter::<F>();
    let found = sorted(query.iter().map(Entity::index));
    assert_eq!((query.count(), query.is_empty()), (found.len(), found.is_empty()));
    assert!(world.entities().all(|entity| query.contains(entity) == found.contains(&entity.index())));
    found
}

#[test]
fn filters_select_by_presence() {
    let (world, _) = every_combination();
    assert_eq!(passing::<()>(&world), [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(passing::<With<A>>(&world), [1, 3, 5, 7]);
    assert_eq!(passing::<Without<A>>(&world), [0, 2, 4, 6]);
    assert_eq!(passing::<(With<A>, (Without<B>, With<C>))>(&world), [5]);
    assert_eq!(passing::<Or<(With<A>, With<B>)>>(&world), [1, 2, 3, 5, 6, 7]);
    assert_eq!(passing::<Or<((With<A>, With<B>), Without<C>)>>(&world), [0, 1, 2, 3, 7]);
    assert_eq!(passing::<(With<C>, Or<(Without<A>, Or<(With<B>, With<Unused>)>)>)>(&world), [4, 6, 7]);
    assert!(passing::<With<Unused>>(&world).is_empty());
    assert_eq!(passing::<Without<Unused>>(&world).len(), 8);
}

#[test]
fn optional_data_is_there_only_if_all_of_it_is() {
    let (world, _) = every_combination();
    let rows = world.query::<(&A, (Option<(&B, &C)>, Has<B>), Option<&Unused>)>().iter();
    let rows =
        sorted(rows.map(|(a, (both, has_b), no)| (a.0, both.map(|(b, c)| b.0 + c.0), has_b, no.is_some())));
    assert_eq!(
        rows,
        [
            (1, None, false, false),
            (3, None, true, false),
            (5, None, false, false),
            (7, Some(14), true, false)
        ]
    );
}

#[test]
fn a_derived_struct_is_query_data() -> Result<()> {
    #[derive(QueryData)]
    struct Row<'a> {
        id: Entity,
        a: &'a mut A,
        b: Option<&'a B>,
    }
    let (mut world, _) = every_combination();
    for row in world.query_mut::<Row>()? {
        row.a.0 = row.id.index() * 100 + row.b.map_or(0, |b| b.0);
    }
    assert_eq!(sorted(world.query::<&A>().iter().map(|a| a.0)), [100, 303, 500, 707]);
    Ok(())
}

#[test]
fn every_way_of_looping_has_one_order() -> Result<()> {
    let (mut world, _) = every_combination();
    world.spawn_batch((8..12).map(A))?;
    let expected = Vec::from_iter(world.entities().filter(|&entity| world.has_component::<A>(entity)));
    let query = world.query::<Entity>().filter::<With<A>>();
    let mut visited = Vec::new();
    query.for_each(|entity| visited.push(entity));
    assert_eq!(visited, expected);
    assert_eq!(query.slices().flatten().copied().collect::<Vec<_>>(), expected);
    for taken in 0..=expected.len() {
        let mut iter = query.iter();
        let mut seen = Vec::from_iter((0..taken).map(|_| iter.next().unwrap()));
        let (least, most) = iter.size_hint();
        assert!((least..=most.unwrap_or(usize::MAX)).contains(&(expected.len() - taken)));
        assert_eq!(Vec::from_iter(iter.clone()), expected[taken..]);
        iter.for_each(|entity| seen.push(entity));
        assert_eq!(seen, expected);
    }
    Ok(())
}

#[test]
fn order_does_not_depend_on_which_table_came_first() -> Result<()> {
    let values = |world: &EntityManager| Vec::from_iter(world.query::<&A>().iter().map(|a| a.0));
    let (mut first, mut second) = (EntityManager::new(), EntityManager::new());
    first.spawn(A(1))?;
    first.spawn((A(2), B(0)))?;
    first.spawn((A(3), C(0)))?;
    second.spawn((C(0), A(3)))?;
    values(&second);
    second.spawn((B(0), A(2)))?;
    values(&second);
    second.spawn(A(1))?;
    assert_eq!(values(&first), values(&second));
    Ok(())
}

#[test]
fn order_does_not_depend_on_which_type_the_process_met_first() {
    macro_rules! order_after_meeting {
        ($($Type:ident),*) => {{
            #[derive(Component)]
            struct Left;
            #[derive(Component)]
            struct Right;
            let mut world = EntityManager::new();
            $(EntityManager::new().spawn($Type).unwrap();)*
            world.spawn((A(1), Left)).unwrap();
            world.spawn((A(2), Right)).unwrap();
            Vec::from_iter(world.query::<&A>().iter().map(|a| a.0))
        }};
    }
    assert_eq!(order_after_meeting!(Left, Right), order_after_meeting!(Right, Left));
}

#[test]
fn get_and_single_say_why_they_fail() -> Result<()> {
    let (mut world, e) = every_combination();
    world.kill_entity(e[7])?;
    let query = world.query::<&A>().filter::<Without<B>>();
    assert_eq!(query.get(e[5])?, &A(5));
    assert_mentions(&assert_fails!(query.get(e[3]), Error::NoMatch { .. }), &["3v1", "Without<B>"]);
    assert_fails!(query.get(e[0]), Error::NoMatch { .. });
    assert_fails!(query.get(e[7]), Error::NoSuchEntity { .. });
    assert_fails!(query.single(), Error::NotSingle { count: 2, .. });
    assert_fails!(query.filter::<With<Unused>>().single(), Error::NotSingle { count: 0, .. });
    assert_eq!(query.filter::<With<C>>().single()?, &A(5));
    Ok(())
}

#[test]
fn several_entities_are_lent_at_once_only_if_distinct() -> Result<()> {
    let (mut world, e) = every_combination();
    let mut query = world.query_mut::<&mut A>()?;
    let [x, y] = query.reborrow().get_disjoint_mut([e[7], e[1]])?;
    std::mem::swap(x, y);
    assert_fails!(query.reborrow().get_disjoint_mut([e[1], e[1]]), Error::RepeatedEntity { .. });
    assert_fails!(query.reborrow().get_disjoint_mut([e[1], e[3], e[1]]), Error::RepeatedEntity { .. });
    assert_fails!(query.reborrow().get_disjoint_mut([e[1], e[2]]), Error::NoMatch { .. });
    assert_eq!((world.get_component(e[1])?, world.get_component(e[7])?), (&A(7), &A(1)));
    Ok(())
}

#[test]
fn each_unordered_pair_comes_once() -> Result<()> {
    let (mut world, _) = every_combination();
    world.spawn(A(9))?;
    let mut pairs = Vec::new();
    world.query_mut::<&mut A>()?.for_each_pair_mut(|x, y| pairs.push((x.0.min(y.0), x.0.max(y.0))));
    assert_eq!(
        sorted(pairs),
        [(1, 3), (1, 5), (1, 7), (1, 9), (3, 5), (3, 7), (3, 9), (5, 7), (5, 9), (7, 9)]
    );
    Ok(())
}

#[test]
fn slices_are_the_columns_of_each_table() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((1..4).map(|n| (A(0), B(n))))?;
    world.spawn((A(0), B(4), C(0)))?;
    world.spawn(A(9))?;
    let mut lengths = Vec::new();
    for (a, b) in world.query_mut::<(&mut A, &B)>()?.slices_mut() {
        lengths.push((a.len(), b.len()));
        a.iter_mut().zip(b).for_each(|(a, b)| a.0 = b.0);
    }
    assert_eq!(sorted(lengths), [(1, 1), (3, 3)]);
    assert_eq!(sorted(world.query::<&A>().slices().flatten().map(|a| a.0)), [1, 2, 3, 4, 9]);
    Ok(())
}

#[test]
fn what_a_view_yields_borrows_the_manager_not_the_view() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn((A(1), B(2)))?;
    let a = world.query_mut::<&mut A>()?.single_mut()?;
    a.0 += 10;
    world.query_mut::<(&mut A, &B)>()?.for_each(|(a, b)| a.0 *= b.0);
    for (a, b) in world.query_mut::<(&A, &mut B)>()?.filter::<Without<C>>() {
        b.0 += a.0;
    }
    let (a, b) = (world.query::<&A>().single()?, world.query::<&B>().iter().next().unwrap());
    assert_eq!((a, b), (&A(22), &B(24)));
    Ok(())
}

#[test]
fn a_query_in_a_system_has_every_method() -> Result<()> {
    system!(
        fn exercise(
            mut all: Query<(Entity, &mut A), With<B>>,
            mut one: Query<&mut C, (With<A>, With<B>)>,
        ) -> Result<()> {
            let [low, high] = sorted(all.iter().map(|row| row.0))[..] else { panic!() };
            assert!(all.count() == 2 && !all.is_empty() && all.contains(low) && !one.contains(low));
            all.iter_mut().for_each(|(_, a)| a.0 += 10);
            all.for_each(|(_, a)| a.0 += 10);
            all.par_for_each(|(_, a)| a.0 += 10);
            all.slices_mut().flat_map(|(_, column)| column).for_each(|a| a.0 += 10);
            all.for_each_pair_mut(|x, y| std::mem::swap(x.1, y.1));
            all.get_mut(low)?.1.0 += 100;
            let [(_, x), (_, y)] = all.get_disjoint_mut([low, high])?;
            y.0 += x.0;
            one.single_mut()?.0 = all.get(high)?.1.0 + one.single()?.0;
            assert_eq!((&all).into_iter().count(), all.slices().map(|(ids, _)| ids.len()).sum::<usize>());
            Ok(())
        }
    );
    let (mut world, e) = every_combination();
    world.run(exercise)?;
    assert_eq!(world.query::<(&A, &C)>().get(e[7])?, (&A(190), &C(197)));
    assert_eq!((world.get_component(e[3])?, world.get_component(e[5])?), (&A(147), &A(5)));
    Ok(())
}

#[test]
fn borrowing_one_generic_component_twice_is_a_conflict() -> Result<()> {
    #[derive(Component, Debug)]
    #[component(debug)]
    struct Wrapper<T>(T);
    let mut world = EntityManager::new();
    world.spawn((Wrapper(1_u8), Wrapper(2_u16)))?;
    assert_fails!(world.query_mut::<(&mut Wrapper<u8>, &Wrapper<u8>)>(), Error::Conflict { .. });
    world
        .query_mut::<(&mut Wrapper<u16>, &Wrapper<u8>)>()?
        .for_each(|(wide, narrow)| wide.0 += u16::from(narrow.0));
    assert_eq!(dump(&world), ["0v1 [Wrapper(3), Wrapper(1)]"]);
    Ok(())
}
