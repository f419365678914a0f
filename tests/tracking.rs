//! `Added`, `Changed`, `Removed` and `Mut`. Most tests run for a table component and a sparse one.

mod common;

use std::collections::BTreeSet;

use common::{Dice, size, sorted};
use ecs::Result;
use ecs::prelude::*;

trait Value: Component + Clone {
    fn new(value: u32) -> Self;
    fn value(&mut self) -> &mut u32;
}

trait Bump {
    fn bump(&mut self);
}

impl<T: Value> Bump for T {
    fn bump(&mut self) {
        *self.value() += 1;
    }
}

#[derive(Component, Clone)]
#[component(track, implements(Bump))]
struct Dense(u32);

#[derive(Component, Clone)]
#[component(track, sparse, implements(Bump))]
struct Sparse(u32);

impl Value for Dense {
    fn new(value: u32) -> Self {
        Self(value)
    }

    fn value(&mut self) -> &mut u32 {
        &mut self.0
    }
}

impl Value for Sparse {
    fn new(value: u32) -> Self {
        Self(value)
    }

    fn value(&mut self) -> &mut u32 {
        &mut self.0
    }
}

#[derive(Component)]
struct Tag;

/// What a reader saw, by entity index.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
struct News {
    added: Vec<u32>,
    changed: Vec<u32>,
    removed: Vec<u32>,
}

fn changed(indexes: &[u32]) -> News {
    News { changed: indexes.into(), ..News::default() }
}

system!(
    fn watch<T: Value, const READER: u8>(
        added: Query<Entity, Added<T>>,
        changed: Query<Entity, Changed<T>>,
        mut removed: Removed<T>,
        mut news: ResMut<News>,
    ) {
        news.added = sorted(added.iter().map(Entity::index));
        news.changed = sorted(changed.iter().map(Entity::index));
        news.removed = removed.read().map(Entity::index).collect();
        assert_eq!(changed.count(), news.changed.len());
    }
);

fn news_of<T: Value, const READER: u8>(world: &mut EntityManager) -> News {
    world.insert_resource(News::default());
    world.run(watch::<T, READER>).unwrap();
    world.remove_resource().unwrap()
}

fn news<T: Value>(world: &mut EntityManager) -> News {
    news_of::<T, 0>(world)
}

/// Four entities with the values 0 to 3, which the first reader has seen.
fn seen_world<T: Value>() -> (EntityManager, [Entity; 4]) {
    let mut world = EntityManager::new();
    let entities = [0, 1, 2, 3].map(|value| world.spawn(T::new(value)).unwrap());
    news::<T>(&mut world);
    (world, entities)
}

macro_rules! for_both_storages {
    ($($test:ident),* $(,)?) => {
        mod in_tables {
            $(#[test] fn $test() -> ecs::Result<()> { super::$test::<super::Dense>() })*
        }
        mod in_sparse_sets {
            $(#[test] fn $test() -> ecs::Result<()> { super::$test::<super::Sparse>() })*
        }
    };
}

for_both_storages!(
    everything_is_new_on_the_first_run_and_nothing_on_the_second,
    every_route_to_a_mutable_borrow_marks_what_it_lends,
    reading_marks_nothing,
    a_plain_borrow_marks_what_it_visits_and_mut_only_what_is_written,
    a_loop_that_stops_early_marks_exactly_what_it_visited,
    a_system_does_not_see_its_own_changes,
    replacing_is_a_change_and_adding_again_an_addition,
    moves_are_no_changes_and_lose_none,
    every_way_of_losing_a_component_is_a_removal,
    removing_what_is_not_there_notifies_nobody,
    a_rare_reader_sees_each_change_once,
    a_restore_rolls_back_what_was_seen,
    readers_at_any_pace_see_exactly_what_changed,
);

fn everything_is_new_on_the_first_run_and_nothing_on_the_second<T: Value>() -> Result<()> {
    let (mut world, _) = seen_world::<T>();
    world.spawn_batch([T::new(4)])?;
    let all = vec![0, 1, 2, 3, 4];
    assert_eq!(news_of::<T, 1>(&mut world), News { added: all.clone(), changed: all, removed: vec![] });
    assert_eq!(news_of::<T, 1>(&mut world), News::default());
    assert_eq!(news::<T>(&mut world), News { added: vec![4], changed: vec![4], removed: vec![] });
    Ok(())
}

fn every_route_to_a_mutable_borrow_marks_what_it_lends<T: Value>() -> Result<()> {
    type Route = fn(&mut EntityManager, [Entity; 4]) -> Result<()>;
    let all = &[0, 1, 2, 3];
    let routes: [(Route, &[u32]); 13] = [
        (|w, e| w.get_component_mut::<T>(e[1]).map(drop), &[1]),
        (|w, e| w.get_component_by_name_mut(e[2], T::NAME).map(drop), &[2]),
        (|w, e| w.meta(e[3])?.get_mut::<T>().map(drop), &[3]),
        (|w, e| w.meta(e[0])?.get_by_name_mut(T::NAME).map(drop), &[0]),
        (|w, e| w.query_mut::<&mut T>()?.get_mut(e[1]).map(drop), &[1]),
        (|w, e| w.query_mut::<&mut T>()?.get_disjoint_mut([e[3], e[0]]).map(drop), &[0, 3]),
        (|w, _| w.get_all_components_of_type_mut::<T>().map(|all| all.for_each(drop)), all),
        (|w, _| w.get_all_by_name_mut(T::NAME).map(|all| all.for_each(drop)), all),
        (|w, _| w.get_all_implementing_mut::<dyn Bump>().map(|all| all.for_each(|one| one.1.bump())), all),
        (|w, _| w.query_mut::<&mut T>().map(|query| query.for_each(|_| {})), all),
        (|w, _| w.query_mut::<Option<&mut T>>().map(|query| query.for_each(|_| {})), all),
        (|w, _| w.query_mut::<&mut T>().map(|query| query.par_for_each(|_| {})), all),
        (|w, _| w.query_mut::<&mut T>().map(|query| query.for_each_pair_mut(|_, _| {})), all),
    ];
    let (mut world, entities) = seen_world::<T>();
    for (number, (route, expected)) in routes.into_iter().enumerate() {
        route(&mut world, entities)?;
        assert_eq!(news::<T>(&mut world), changed(expected), "route {number}");
    }
    let (first, _) = world.query_mut::<(Entity, &mut T)>()?.iter_mut().next().unwrap();
    assert_eq!(news::<T>(&mut world), changed(&[first.index()]));
    Ok(())
}

fn reading_marks_nothing<T: Value>() -> Result<()> {
    let (mut world, [a, ..]) = seen_world::<T>();
    world.query::<&T>().for_each(|_| {});
    world.query_mut::<&mut T>()?.iter().for_each(drop);
    world.query_mut::<&mut T>()?.get(a)?;
    assert_eq!(world.query_mut::<&mut T>()?.count(), 4);
    assert!(world.query_mut::<&mut T>()?.contains(a));
    assert!(world.query_mut::<&mut T>()?.single_mut().is_err());
    assert!(world.query_mut::<&mut T>()?.get_disjoint_mut([a, a]).is_err());
    assert_eq!(news::<T>(&mut world), News::default());
    Ok(())
}

fn a_plain_borrow_marks_what_it_visits_and_mut_only_what_is_written<T: Value>() -> Result<()> {
    system!(
        fn visit<T: Value>(_: &mut T, _: With<Tag>) {}
        fn write_the_odd<T: Value>(mut value: Mut<T>) {
            if *T::clone(&value).value() % 2 == 1 {
                value.bump();
            }
        }
    );
    let (mut world, [_, _, c, _]) = seen_world::<T>();
    world.add_component(c, Tag)?;
    world.run(visit::<T>)?;
    assert_eq!(news::<T>(&mut world), changed(&[2]));
    world.run(write_the_odd::<T>)?;
    assert_eq!(news::<T>(&mut world), changed(&[1, 3]));
    Ok(())
}

fn a_loop_that_stops_early_marks_exactly_what_it_visited<T: Value>() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..300).map(T::new))?;
    world.spawn_batch((0..size(5000, 300) as u32).map(|n| (T::new(n), Tag)))?;
    news::<T>(&mut world);
    let all = world.len();
    for count in [0, 1, 2, 63, 64, 65, 255, 256, 257, 300, 301, all - 1, all] {
        let mut rows = world.query_mut::<(Entity, Option<&mut T>)>()?.into_iter();
        let visited = (0..count).map(|_| rows.next().unwrap().0.index());
        let expected = changed(&sorted(visited));
        assert_eq!(news::<T>(&mut world), expected, "after {count} rows");

        // The rest goes through `fold`, which has a loop of its own.
        let mut rows = world.query_mut::<&mut T>()?.into_iter();
        (0..count).for_each(|_| _ = rows.next());
        rows.for_each(Bump::bump);
        assert_eq!(news::<T>(&mut world).changed.len(), all, "after {count} rows and the rest");
    }
    Ok(())
}

fn a_system_does_not_see_its_own_changes<T: Value>() -> Result<()> {
    system!(
        fn react<T: Value>(value: &mut T, _: Changed<T>) {
            *value.value() += 10;
        }
    );
    let (mut world, entities) = seen_world::<T>();
    world.run(react::<T>)?;
    world.run(react::<T>)?;
    world.get_component_mut::<T>(entities[2])?.bump();
    world.run(react::<T>)?;
    world.run(react::<T>)?;
    assert_eq!(
        entities.map(|entity| *world.get_component_mut::<T>(entity).unwrap().value()),
        [10, 11, 23, 13]
    );
    Ok(())
}

fn replacing_is_a_change_and_adding_again_an_addition<T: Value>() -> Result<()> {
    let (mut world, [a, b, c, _]) = seen_world::<T>();
    world.add_component(a, T::new(9))?;
    world.add_components(c, (T::new(9), Tag))?;
    let value = world.remove_component::<T>(b)?;
    world.add_component(b, value)?;
    assert_eq!(news::<T>(&mut world), News { added: vec![1], changed: vec![0, 1, 2], removed: vec![1] });
    Ok(())
}

fn moves_are_no_changes_and_lose_none<T: Value>() -> Result<()> {
    let (mut world, [a, b, _, d]) = seen_world::<T>();
    world.add_component(a, Tag)?;
    assert_eq!(news::<T>(&mut world), News::default());
    world.get_component_mut::<T>(a)?.bump();
    world.get_component_mut::<T>(d)?.bump();
    world.remove_component::<Tag>(a)?;
    world.kill_entity(b)?;
    world.shrink_to_fit();
    assert_eq!(news::<T>(&mut world), News { added: vec![], changed: vec![0, 3], removed: vec![1] });
    Ok(())
}

fn every_way_of_losing_a_component_is_a_removal<T: Value>() -> Result<()> {
    let mut world = EntityManager::new();
    let e = world.spawn_batch((0..9).map(T::new))?;
    world.remove_component::<T>(e[0])?;
    world.remove_components::<(T, Tag)>(e[1])?;
    world.remove_component_by_name(e[2], T::NAME)?;
    world.meta(e[3])?.remove_all()?;
    world.kill_entity(e[4])?;
    world.meta(e[5])?.add(Tag)?;
    world.kill_all::<With<Tag>>()?;
    world.relate(e[6], ChildOf, e[0])?;
    world.kill_entity(e[0])?;
    world.kill_entity(e[7])?;
    world.clear()?;
    assert_eq!(news::<T>(&mut world), News { removed: (0..9).collect(), ..News::default() });
    assert_eq!(news::<T>(&mut world), News::default());
    Ok(())
}

fn removing_what_is_not_there_notifies_nobody<T: Value>() -> Result<()> {
    let (mut world, _) = seen_world::<T>();
    let bare = world.spawn(Tag)?;
    assert!(world.remove_component::<T>(bare).is_err());
    world.remove_components::<(T, Tag)>(bare)?;
    world.kill_entity(bare)?;
    assert_eq!(news::<T>(&mut world), News::default());
    Ok(())
}

fn a_rare_reader_sees_each_change_once<T: Value>() -> Result<()> {
    let (mut world, [a, b, ..]) = seen_world::<T>();
    world.get_component_mut::<T>(a)?.bump();
    world.kill_entity(b)?;
    for _ in 0..size(3_000, 10) {
        news_of::<T, 1>(&mut world);
    }
    assert_eq!(news::<T>(&mut world), News { added: vec![], changed: vec![0], removed: vec![1] });
    assert_eq!(news::<T>(&mut world), News::default());
    Ok(())
}

fn a_restore_rolls_back_what_was_seen<T: Value>() -> Result<()> {
    let (mut world, [a, b, c, d]) = seen_world::<T>();
    world.get_component_mut::<T>(a)?.bump();
    world.remove_component::<T>(b)?;
    let snapshot = world.snapshot()?;
    for _ in 0..2 {
        world.get_component_mut::<T>(c)?.bump();
        news::<T>(&mut world);
        world.kill_entity(c)?;
        world.restore(&snapshot)?;
        world.get_component_mut::<T>(d)?.bump();
        let expected = News { added: vec![], changed: vec![0, 3], removed: vec![1] };
        assert_eq!(news::<T>(&mut world.try_clone()?), expected);
        assert_eq!(news::<T>(&mut world), expected);
    }
    Ok(())
}

/// There are enough rows for every level of summary that lets a reader skip the unchanged ones.
fn readers_at_any_pace_see_exactly_what_changed<T: Value>() -> Result<()> {
    let (mut world, mut dice) = (EntityManager::new(), Dice(7));
    let mut entities = world.spawn_batch((0..size(9_000, 130) as u32).map(T::new))?;
    let readers = [news_of::<T, 0>, news_of::<T, 1>, news_of::<T, 2>];
    let mut unseen = [(); 3].map(|()| BTreeSet::from_iter(entities.iter().map(|entity| entity.index())));
    let mut saved = (world.snapshot()?, entities.clone(), unseen.clone());
    for step in 0..size(2_000, 40) {
        // Rows near the end are the ones that get swapped about.
        let at =
            if dice.below(2) == 0 { dice.below(entities.len()) } else { entities.len() - 1 - dice.below(70) };
        let entity = entities[at];
        match dice.below(100) {
            0 => saved = (world.snapshot()?, entities.clone(), unseen.clone()),
            1 => {
                world.restore(&saved.0)?;
                (entities, unseen) = (saved.1.clone(), saved.2.clone());
            }
            2 => world.shrink_to_fit(),
            3..35 => {
                world.get_component_mut::<T>(entity)?.bump();
                unseen.iter_mut().for_each(|set| _ = set.insert(entity.index()));
            }
            35..55 => world.add_components(entity, Tag)?,
            55..60 => world.remove_components::<Tag>(entity)?,
            60..70 => {
                world.kill_entity(entities.swap_remove(at))?;
                unseen.iter_mut().for_each(|set| _ = set.remove(&entity.index()));
            }
            70..80 => {
                let new = world.spawn(T::new(0))?;
                entities.push(new);
                unseen.iter_mut().for_each(|set| _ = set.insert(new.index()));
            }
            roll => {
                let reader = usize::from(roll > 92) + usize::from(roll > 98);
                let expected = Vec::from_iter(std::mem::take(&mut unseen[reader]));
                assert_eq!(readers[reader](&mut world).changed, expected, "step {step}");
            }
        }
    }
    Ok(())
}

#[test]
fn mutable_slices_mark_their_whole_table() -> Result<()> {
    let (mut world, [a, b, ..]) = seen_world::<Dense>();
    world.add_component(a, Tag)?;
    world.add_component(b, Tag)?;
    world.query_mut::<&mut Dense>()?.slices().for_each(drop);
    world.query_mut::<&mut Dense>()?.filter::<With<Tag>>().slices_mut().for_each(drop);
    assert_eq!(news::<Dense>(&mut world), changed(&[0, 1]));
    Ok(())
}

#[test]
fn change_filters_combine() -> Result<()> {
    system!(
        fn combine(
            either: Query<Entity, Or<(Changed<Dense>, Changed<Sparse>)>>,
            both: Query<Entity, (Changed<Dense>, Changed<Sparse>)>,
            or_tagged: Query<Entity, Or<(Added<Dense>, With<Tag>)>>,
            mut news: ResMut<News>,
        ) {
            news.changed = sorted(either.iter().map(Entity::index));
            news.added = sorted(both.iter().map(Entity::index));
            news.removed = sorted(or_tagged.iter().map(Entity::index));
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(News::default());
    let e = world.spawn_batch((0..4).map(|n| (Dense(n), Sparse(n))))?;
    world.spawn(Tag)?;
    world.run(combine)?;
    world.get_component_mut::<Dense>(e[0])?.bump();
    world.get_component_mut::<Sparse>(e[1])?.bump();
    world.add_components(e[2], (Dense(0), Sparse(0)))?;
    world.spawn(Sparse(0))?;
    world.spawn(Dense(0))?;
    world.run(combine)?;
    let news = world.get_resource::<News>()?;
    assert_eq!([&news.changed[..], &news.added, &news.removed], [&[0, 1, 2, 5, 6][..], &[2], &[4, 6]]);
    Ok(())
}

#[test]
fn what_a_system_adds_by_command_is_new_on_its_next_run() -> Result<()> {
    system!(
        fn successor(value: &Dense, _: Added<Dense>, mut commands: Commands) {
            commands.spawn(Dense(value.0 + 1));
        }
    );
    let mut world = EntityManager::new();
    world.spawn(Dense(0))?;
    for _ in 0..3 {
        world.run(successor)?;
    }
    assert_eq!(sorted(world.query::<&Dense>().iter().map(|value| value.0)), [0, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_run_that_lacked_a_resource_has_seen_nothing() -> Result<()> {
    let (mut world, [a, ..]) = seen_world::<Dense>();
    world.get_component_mut::<Dense>(a)?.bump();
    assert!(world.run(watch::<Dense, 0>).is_err());
    assert_eq!(news::<Dense>(&mut world), changed(&[0]));
    Ok(())
}
