//! Sorting the rows of tables by a key.

mod common;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use ecs::prelude::*;
use ecs::{Error, Format};
use serde::{Deserialize, Serialize};

use crate::common::{Census, Dice, Token, assert_blows_up, assert_fails, blow_up, dump, size, sorted};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Depth(usize);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Label(String);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
struct Flag;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(track)]
struct Health(usize);

fn by_depth(world: &mut EntityManager) {
    world.sort_by_key(|depth: &Depth| depth.0).unwrap();
    world.check_invariants().unwrap();
}

fn order(world: &EntityManager) -> Vec<Entity> {
    world.entities().collect()
}

fn labelled(depths: impl IntoIterator<Item = usize>) -> (EntityManager, Vec<Entity>) {
    let mut world = EntityManager::new();
    let bundles = depths.into_iter().enumerate().map(|(n, depth)| (Depth(depth), Label(n.to_string())));
    let ids = world.spawn_batch(bundles).unwrap();
    (world, ids)
}

#[test]
fn rows_are_sorted_stably_and_keep_their_values() {
    let (len, mut dice) = (size(3_000, 40), Dice(1));
    let shapes: [Vec<usize>; 6] = [
        vec![],
        (0..len).collect(),
        (0..len).rev().collect(),
        (0..len).map(|_| dice.below(9)).collect(),
        (0..len).map(|n| if dice.below(20) == 0 { dice.below(len) } else { n } / 3).collect(),
        (0..len).map(|n| (n + 1) % len).collect(),
    ];
    for depths in shapes {
        let (mut world, ids) = labelled(depths.clone());
        by_depth(&mut world);
        let expected = sorted(depths.iter().zip(0..)).into_iter().map(|(_, n): (_, usize)| ids[n]);
        assert_eq!(order(&world), Vec::from_iter(expected));
        for (n, &id) in ids.iter().enumerate() {
            assert_eq!(world.get_component::<Depth>(id).unwrap().0, depths[n]);
            assert_eq!(world.get_component::<Label>(id).unwrap().0, n.to_string());
        }
    }
}

#[test]
fn each_table_is_sorted_alone_and_others_are_left() {
    let mut world = EntityManager::new();
    let plain = world.spawn_batch([4, 0].map(Depth)).unwrap();
    let flagged = world.spawn_batch([3, 1].map(|n| (Depth(n), Flag))).unwrap();
    let others = world.spawn_batch([Flag; 2]).unwrap();
    let hidden = world.spawn_batch([9, 2].map(Depth)).unwrap();
    hidden.iter().for_each(|&id| world.disable(id).unwrap());
    let mut calls = 0;
    let key = |depth: &Depth| {
        calls += 1;
        depth.0
    };
    world.sort_by_key(key).unwrap();
    assert_eq!(calls, 6);
    let among = |ids: &[Entity]| Vec::from_iter(world.entities().filter(|id| ids.contains(id)));
    for ids in [plain, flagged, hidden] {
        assert_eq!(among(&ids), [ids[1], ids[0]]);
    }
    assert_eq!(among(&others), others);
}

#[test]
fn a_component_that_nobody_has_sorts_nothing() {
    #[derive(Component)]
    struct Unused(u8);

    let (mut world, ids) = labelled([2, 1]);
    world.sort_by_key(|unused: &Unused| unused.0).unwrap();
    assert_eq!(order(&world), ids);
}

#[test]
fn links_indexes_and_sparse_components_follow_their_entities() {
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
    #[component(index)]
    struct Team(usize);

    #[derive(Component, Debug)]
    #[component(sparse)]
    struct Stunned;

    let mut world = EntityManager::new();
    let ids = world.spawn_batch((0..4).map(Team)).unwrap();
    world.add_component(ids[0], Stunned).unwrap();
    ids[1..].iter().for_each(|&child| _ = world.relate(child, ChildOf, ids[0]).unwrap());
    let before = dump(&world);
    world.sort_by_key(|team: &Team| Reverse(team.0)).unwrap();
    assert_eq!(dump(&world), Vec::from_iter(before.into_iter().rev()));
    assert_eq!(Vec::from_iter(world.find(&Team(3))), [ids[3]]);
    assert_eq!(Vec::from_iter(world.descendants::<ChildOf>(ids[0])), ids[1..]);
}

#[derive(Resource, Default)]
struct News([Vec<Entity>; 2]);

system!(
    fn watch(
        added: Query<Entity, Added<Health>>,
        changed: Query<Entity, Changed<Health>>,
        mut news: ResMut<News>,
    ) {
        news.0 = [sorted(added), sorted(changed)];
    }
);

#[test]
fn change_marks_move_with_their_rows() {
    let (mut world, mut dice, len) = (EntityManager::new(), Dice(2), size(9_000, 130));
    world.insert_resource(News::default());
    let mut schedule = Schedule::new();
    schedule.add_system(watch);
    let mut news = |world: &mut EntityManager| {
        schedule.run(world).unwrap();
        std::mem::take(&mut world.get_resource_mut::<News>().unwrap().0)
    };
    let ids = world.spawn_batch((0..len).map(|n| (Depth(dice.below(len)), Health(n)))).unwrap();
    news(&mut world);

    let hurt = [ids[3], ids[len / 2]];
    hurt.iter().for_each(|&id| world.get_component_mut::<Health>(id).unwrap().0 = 0);
    let new = world.spawn((Depth(0), Health(1))).unwrap();
    by_depth(&mut world);
    assert_eq!(news(&mut world), [vec![new], vec![hurt[0], hurt[1], new]]);

    world.sort_by_key(|health: &Health| health.0).unwrap();
    assert_eq!(news(&mut world), [vec![], vec![]]);
}

#[test]
fn a_frozen_manager_refuses() {
    let (mut world, ids) = labelled([2, 1]);
    world.freeze();
    assert_fails!(world.sort_by_key(|depth: &Depth| depth.0), Error::Frozen);
    assert_eq!(order(&world), ids);
}

#[test]
fn a_key_that_panics_in_the_last_table_moves_nothing() {
    let (mut world, _) = labelled([2, 1]);
    world.spawn_batch([5, 4, 3].map(Depth)).unwrap();
    let (before, mut calls) = (dump(&world), 0);
    assert_blows_up(|| {
        world.sort_by_key(|depth: &Depth| {
            calls += 1;
            if calls == 5 { blow_up() } else { depth.0 }
        })
    });
    assert_eq!(dump(&world), before);
}

#[test]
fn an_inconsistent_order_loses_no_value() {
    #[derive(Component)]
    struct Held(#[expect(dead_code, reason = "it is only dropped")] Token);

    #[derive(PartialEq, Eq)]
    struct Fickle;

    impl Ord for Fickle {
        fn cmp(&self, _: &Self) -> std::cmp::Ordering {
            static CALLS: AtomicUsize = AtomicUsize::new(0);
            Dice(CALLS.fetch_add(1, Ordering::Relaxed) as u64).below(3).cmp(&1)
        }
    }

    impl PartialOrd for Fickle {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }

    let (mut world, census) = (EntityManager::new(), Census::default());
    // The standard library's sort may panic at such an order, though not on so few values.
    let ids = world.spawn_batch((0..16).map(|_| Held(census.token()))).unwrap();
    for _ in 0..size(200, 3) {
        world.sort_by_key(|_: &Held| Fickle).unwrap();
        world.check_invariants().unwrap();
    }
    assert_ne!(order(&world), ids);
    assert_eq!((sorted(order(&world)), census.alive()), (ids, 16));
    drop(world);
    assert_eq!(census.alive(), 0);
}

#[test]
fn the_order_rolls_back_and_is_saved() {
    let (mut world, _) = labelled([3, 1, 2, 0]);
    let (unsorted, mut reused) = (dump(&world), world.snapshot().unwrap());
    let before = world.snapshot().unwrap();
    by_depth(&mut world);
    let after = dump(&world);
    assert_ne!(after, unsorted);
    // No value was written, so only the rows tell this snapshot that its columns are stale.
    world.snapshot_into(&mut reused).unwrap();
    world.restore(&before).unwrap();
    assert_eq!(dump(&world), unsorted);
    world.restore(&reused).unwrap();
    assert_eq!(dump(&world), after);
    for format in [Format::Json, Format::Binary] {
        let mut bytes = Vec::new();
        world.save(&mut bytes, format).unwrap();
        assert_eq!(dump(&EntityManager::load(&bytes[..]).unwrap()), after);
    }
}

#[test]
fn a_command_sorts_what_earlier_commands_spawned() {
    system!(
        #[parallel]
        fn flip(depth: &mut Depth) {
            depth.0 = 100_000 - depth.0;
        }

        fn tidy(mut commands: Commands) {
            commands.spawn(Depth(0));
            commands.sort_by_key(|depth: &Depth| depth.0);
        }
    );

    let len = size(20_000, 20);
    for threads in [1, 4] {
        let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
        let ids = world.spawn_batch((0..len).map(Depth)).unwrap();
        schedule.add_system((flip, tidy)).threads(threads);
        schedule.run(&mut world).unwrap();
        let found = order(&world);
        assert_eq!(world.get_component::<Depth>(found[0]).unwrap().0, 0);
        assert!(found[1..].iter().eq(ids.iter().rev()));
    }
}
