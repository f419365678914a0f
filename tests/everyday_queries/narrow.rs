use ecs::{Disabled, ReadOnlyData};

use super::*;

/// Every combination of components, in stretches of uneven length. Position `n` is that of the `n`-th id.
fn mixed(count: u32) -> (EntityManager, Vec<Entity>) {
    let mut world = new_world();
    let ids: Vec<_> = (0..count).map(|n| world.spawn(Position(n)).unwrap()).collect();
    for (n, &id) in (0..count).zip(&ids).rev() {
        if n % 3 != 0 {
            world.add_component(id, Speed(n)).unwrap();
        }
        if n % 7 < 4 {
            world.add_component(id, Burning(n)).unwrap();
        }
        if n % 5 == 0 {
            world.add_component(id, Player).unwrap();
        }
        if n % 11 == 0 {
            world.disable(id).unwrap();
        }
    }
    (world, ids)
}

/// Checks that every method of `query` finds `expected`, and no other of `ids`.
fn check<D: ReadOnlyData<ReadOnly = D>>(
    mut query: Query<D>,
    id: impl Fn(ecs::QueryItem<D>) -> Entity + Sync,
    expected: &[Entity],
    ids: &[Entity],
) {
    let mut found = Vec::new();
    for item in &query {
        found.push(id(item));
    }
    assert_eq!(found, expected);
    found.clear();
    query.iter().for_each(|item| found.push(id(item)));
    query.for_each(|item| found.push(id(item)));
    assert_eq!(found, expected.repeat(2));
    let shared = std::sync::Mutex::new(Vec::new());
    query.par_for_each(|item| shared.lock().unwrap().push(id(item)));
    assert_eq!(shared.into_inner().unwrap().len(), expected.len());
    let (least, most) = query.iter().size_hint();
    assert!(least <= expected.len() && Some(expected.len()) <= most);
    assert_eq!((query.count(), query.is_empty()), (expected.len(), expected.is_empty()));
    assert_eq!(query.single().is_ok(), expected.len() == 1);
    for &entity in ids {
        assert_eq!(query.get(entity).ok().map(&id), expected.contains(&entity).then_some(entity));
    }
    assert_eq!(query.iter_many(ids).count(), expected.len());
}

/// Narrows a query with `Entity`, `Position` and an optional `Burning` to data of each shape.
macro_rules! check_narrowings {
    ($query:expr, $ids:expr) => {{
        let expected: Vec<_> = $query.iter().map(|item| item.0).collect();
        assert!(!expected.is_empty() && expected.len() < $ids.len());
        check($query.narrow::<Entity>(), |id| id, &expected, $ids);
        check($query.narrow::<&Position>(), |position| $ids[position.0 as usize], &expected, $ids);
        let both = |(position, fire): (&Position, Option<&Burning>)| {
            assert_eq!(fire.map(|fire| fire.0), (position.0 % 7 < 4).then_some(position.0));
            $ids[position.0 as usize]
        };
        check($query.narrow::<(&Position, Option<&Burning>)>(), both, &expected, $ids);
        check($query.narrow::<(Entity, &Position)>().narrow::<Entity>(), |id| id, &expected, $ids);
        let sliced = $query
            .narrow::<(Entity, &Position)>()
            .slices()
            .flat_map(|(ids, _)| ids.to_vec())
            .collect::<Vec<_>>();
        assert_eq!(sliced, expected);
        expected
    }};
}

#[test]
fn the_dropped_terms_and_the_filter_still_apply() {
    let (world, ids) = mixed(700);
    let all = world.query::<(Entity, &Position, Option<&Burning>)>();
    check_narrowings!(all, &ids);
    check_narrowings!(all.filter::<(With<Speed>, Without<Player>)>(), &ids);
    check_narrowings!(all.filter::<Without<Burning>>(), &ids);
    check_narrowings!(all.filter::<Or<(With<Player>, With<Burning>)>>(), &ids);
    check_narrowings!(all.filter::<With<Disabled>>(), &ids);
    let burning = world.query::<(Entity, &Position, &Burning, &Speed)>();
    let expected = check_narrowings!(burning, &ids);
    check(burning.narrow::<&Burning>(), |fire| ids[fire.0 as usize], &expected, &ids);
}

#[test]
fn a_query_of_one_sparse_set_narrows() {
    let (world, ids) = mixed(300);
    let query = world.query::<(Entity, &Burning)>();
    let expected: Vec<_> = query.iter().map(|item| item.0).collect();
    check(query.narrow::<&Burning>(), |fire| ids[fire.0 as usize], &expected, &ids);
    check(query.narrow::<Entity>(), |id| id, &expected, &ids);
    let with_player = |(id, is): (Entity, bool)| {
        assert_eq!(is, world.get_component::<Player>(id).is_ok());
        id
    };
    check(query.narrow::<(Entity, Has<Player>)>(), with_player, &expected, &ids);
    check(query.narrow::<(Entity, Has<Disabled>)>(), |item| item.0, &expected, &ids);
}

#[test]
fn changed_still_applies_also_after_a_rollback() -> ecs::Result<()> {
    #[derive(Resource, Clone)]
    struct Ids(Vec<Entity>);
    type Data<'a> = (Entity, &'a Position, Option<&'a Burning>);
    system!(
        fn look(
            mut moved: Query<Data, Changed<Position>>,
            mut burning: Query<(Entity, &Position, &Burning), Changed<Position>>,
            ids: Res<Ids>,
            mut seen: ResMut<Seen>,
        ) {
            let ids = &ids.0;
            seen.0.push(check_narrowings!(moved, ids).len() as u32);
            let expected = check_narrowings!(burning, ids);
            check(burning.narrow::<&Burning>(), |fire| ids[fire.0 as usize], &expected, ids);
        }
    );
    let (mut world, ids) = mixed(700);
    world.insert_resource(Ids(ids.clone()));
    world.run(look)?;
    take_seen(&mut world);
    world.query_mut::<&mut Position>()?.for_each_many_mut(&ids[1..11], |_| {});
    let snapshot = world.snapshot()?;
    for _ in 0..2 {
        world.run(look)?;
        assert_eq!(take_seen(&mut world), [10]);
        world.restore(&snapshot)?;
    }
    Ok(())
}

#[test]
fn queries_that_a_sparse_term_keeps_apart_stay_apart_and_mark_only_their_own() -> ecs::Result<()> {
    fn shift(mut query: Query<&mut Position>) {
        query.par_for_each(|position| position.0 += 1_000_000);
        query.iter_mut().for_each(|position| position.0 += 1_000_000);
    }
    system!(
        fn both(
            mut cold: Query<&mut Position, Without<Burning>>,
            hot: Query<(Entity, &Position), With<Burning>>,
        ) {
            let (id, held) = hot.single().unwrap();
            assert!(matches!(cold.narrow::<&mut Position>().get_mut(id), Err(ecs::Error::NoMatch { .. })));
            shift(cold.narrow());
            assert_eq!(held.0, 500);
        }
    );
    let mut world = new_world();
    world.spawn_batch((0..140_000).map(Position))?;
    let hot = world.query::<Entity>().iter().nth(500).unwrap();
    world.add_component(hot, Burning(0))?;
    changed(&mut world);
    Schedule::new().threads(3).add_system(both).run(&mut world)?;
    assert!(changed(&mut world).into_iter().eq((2_000_000..2_140_000).filter(|&n| n != 2_000_500)));
    Ok(())
}

#[test]
fn one_helper_serves_every_kind_of_query() -> ecs::Result<()> {
    fn sum(query: Query<&Position>) -> u32 {
        query.into_iter().map(|position| position.0).sum()
    }
    system!(
        fn sums(
            mut set: QuerySet<(Query<&mut Position, With<Player>>, Query<(Mut<Position>, &Speed)>)>,
            mut seen: ResMut<Seen>,
        ) {
            seen.0 = vec![sum(set.q0().narrow()), sum(set.q1().narrow())];
        }
    );
    let mut world = new_world();
    world.spawn((Position(1), Player))?;
    world.spawn((Position(2), Speed(0)))?;
    changed(&mut world);
    world.run(sums)?;
    assert_eq!(take_seen(&mut world), [1, 2]);
    assert_eq!(sum(world.query::<(&Position, &Player)>().narrow()), 1);
    assert_eq!(sum(world.query_mut::<(&mut Position, &mut Speed)>()?.narrow()), 2);
    assert!(changed(&mut world).is_empty());
    Ok(())
}

#[derive(Component)]
struct Slot<T: Send + Sync + 'static>(T);

#[test]
#[should_panic(expected = "`narrow` asks for `Slot")]
fn another_instance_of_a_generic_component_is_refused() {
    EntityManager::new().query::<&Slot<u8>>().narrow::<&Slot<u16>>();
}

#[test]
#[should_panic(expected = "twice")]
fn a_generic_component_cannot_be_written_twice() {
    EntityManager::new().query_mut::<&mut Slot<u8>>().unwrap().narrow::<(&mut Slot<u8>, &mut Slot<u8>)>();
}
