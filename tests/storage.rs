//! Values in storage: where they lie, and that each is dropped exactly once.

mod common;

use std::sync::atomic::{AtomicUsize, Ordering};

use common::{Census, Token, assert_blows_up, blow_up, dump, size};
use ecs::Result;
use ecs::prelude::*;

#[derive(Component, Clone, Debug, PartialEq)]
struct Number(usize);

#[derive(Component, Clone, Debug, PartialEq)]
struct Text(String);

#[derive(Component)]
struct Tag;

#[derive(Component, Clone, Debug)]
struct Held(#[expect(dead_code, reason = "it counts by existing")] Token);

#[derive(Component, Clone, Debug)]
#[component(sparse)]
struct Loose(#[expect(dead_code, reason = "it counts by existing")] Token);

fn row(n: usize) -> (Number, Text) {
    (Number(n), Text(n.to_string()))
}

#[test]
fn the_others_keep_their_values_when_any_row_is_killed_or_moved() -> Result<()> {
    type Change = fn(&mut EntityManager, Entity) -> Result<()>;
    let changes: [Change; 3] = [
        EntityManager::kill_entity,
        |world, entity| world.add_components(entity, Tag),
        |world, entity| world.remove_component::<Number>(entity).map(drop),
    ];
    for (change, at) in changes.into_iter().flat_map(|change| [0, 2, 4].map(|at| (change, at))) {
        let mut world = EntityManager::new();
        let entities = world.spawn_batch((0..5).map(row))?;
        change(&mut world, entities[at])?;
        for (n, &entity) in entities.iter().enumerate().filter(|(_, entity)| world.is_alive(**entity)) {
            assert_eq!(world.get_component::<Text>(entity)?, &row(n).1);
            assert!(n == at || world.get_component::<Number>(entity)? == &row(n).0);
        }
        assert!(world.len() >= 4);
    }
    Ok(())
}

#[test]
fn values_survive_growing_and_shrinking() -> Result<()> {
    let (mut world, mut kept) = (EntityManager::new(), Vec::new());
    for n in 0..size(3_000, 70) {
        let entity = world.spawn(row(n))?;
        if n % 3 == 0 { kept.push((entity, n)) } else { world.add_components(entity, Tag)? }
    }
    world.kill_all::<With<Tag>>()?;
    world.shrink_to_fit();
    kept.push((world.spawn((row(7), Tag))?, 7));
    kept.push((world.spawn(row(8))?, 8));
    for (entity, n) in kept {
        assert_eq!(world.query::<(&Number, &Text)>().get(entity)?, (&row(n).0, &row(n).1));
    }
    Ok(())
}

#[test]
fn a_drop_that_panics_reaches_the_caller_and_leaves_the_manager_whole() -> Result<()> {
    type Change = fn(&mut EntityManager, Entity, &Census) -> Result<()>;
    // Each change, with the number of entities and of tokens that it leaves.
    let changes: [(Change, usize, usize); 8] = [
        (|w, e, census| w.add_components(e, (Held(census.token()), Loose(census.token()))), 3, 6),
        (|w, e, _| w.remove_components::<(Held, Loose)>(e), 3, 4),
        (|w, e, _| w.meta(e)?.remove_all(), 3, 4),
        (|w, e, _| w.kill_entity(e), 2, 4),
        (|w, _, _| w.kill_all::<With<Held>>().map(drop), 0, 0),
        (|w, _, _| w.clear(), 0, 0),
        (|w, _, _| w.restore(&Snapshot::default()), 0, 0),
        (|w, _, _| Ok(_ = std::mem::take(w)), 0, 0),
    ];
    for (number, (change, entities, tokens)) in changes.into_iter().enumerate() {
        for bomb in 0..2 {
            let (mut world, census) = (EntityManager::new(), Census::default());
            let token = |explodes| if explodes { census.bomb() } else { census.token() };
            let bundle = |n| (row(n), Held(token(n == 1 && bomb == 0)), Loose(token(n == 1 && bomb == 1)));
            let victim = world.spawn_batch((0..3).map(bundle))?[1];
            assert_blows_up(|| change(&mut world, victim, &census));
            assert_eq!((world.len(), census.alive()), (entities, tokens), "change {number}, bomb {bomb}");
            assert_eq!(world.query::<&Held>().count() + world.query::<&Loose>().count(), tokens);
            assert!(world.query::<(Entity, &Text)>().iter().all(|(e, text)| text.0 == e.index().to_string()));
            world.spawn(bundle(5))?;
            world.check_invariants().unwrap();
            drop(world);
            assert_eq!(census.alive(), 0);
        }
    }
    Ok(())
}

#[test]
fn a_drop_that_panics_while_a_plain_row_is_killed_leaves_the_manager_whole() -> Result<()> {
    let (mut world, census) = (EntityManager::new(), Census::default());
    let tokens = [census.bomb(), census.token()];
    let entities = world.spawn_batch(tokens.into_iter().zip(0..).map(|(token, n)| (Held(token), row(n))))?;
    assert_blows_up(|| world.kill_entity(entities[0]));
    assert_eq!((world.is_alive(entities[0]), census.alive()), (false, 1));
    assert_eq!(world.get_component::<Text>(entities[1])?.0, "1");
    Ok(())
}

#[test]
fn the_value_given_to_a_failing_call_is_dropped() {
    let (mut world, census) = (EntityManager::new(), Census::default());
    assert!(world.add_component(Entity::DEAD, Held(census.token())).is_err());
    assert!(world.add_components(Entity::DEAD, (Held(census.token()), Loose(census.token()))).is_err());
    assert!(world.add_boxed(Entity::DEAD, BoxedComponent::new(Held(census.token()))).is_err());
    assert_eq!(census.alive(), 0);
}

#[test]
fn a_batch_whose_iterator_panics_leaves_no_trace() -> Result<()> {
    let (mut world, census) = (EntityManager::new(), Census::default());
    let dead = world.spawn_batch((0..2).map(|n| (row(n), Held(census.token()))))?[0];
    world.kill_entity(dead)?;
    let (before, next_ids) = (dump(&world), world.try_clone()?.spawn_batch([(); 3])?);
    let rows = || (0..100).map(|n| if n == 50 { blow_up() } else { (row(n), Held(census.token())) });
    assert_blows_up(|| world.spawn_batch(rows()));
    assert_blows_up(|| world.spawn_batch(rows().map(|row| (row, Loose(census.token())))));
    assert_eq!((dump(&world), census.alive()), (before, 1));
    assert_eq!(world.spawn_batch([(); 3])?, next_ids);
    Ok(())
}

#[test]
fn a_batch_does_not_trust_size_hint() -> Result<()> {
    struct Liar(std::ops::Range<usize>, usize);
    impl Iterator for Liar {
        type Item = (Number, Text);

        fn next(&mut self) -> Option<Self::Item> {
            self.0.next().map(row)
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    for claim in [0, 1, 39, 41, 1_000] {
        let mut world = EntityManager::new();
        let entities = world.spawn_batch(Liar(0..40, claim))?;
        assert_eq!((entities.len(), world.query::<&Text>().count()), (40, 40));
        for (n, entity) in entities.into_iter().enumerate() {
            assert_eq!(world.get_component::<Text>(entity)?, &row(n).1);
        }
    }
    let mut world = EntityManager::new();
    let spawned = world.spawn_batch(Liar(0..40, usize::MAX)).map_or(0, |entities| entities.len());
    assert_eq!(world.query::<&Text>().count(), spawned);
    Ok(())
}

#[test]
fn references_are_aligned_on_every_route() -> Result<()> {
    #[derive(Component, Clone)]
    #[repr(align(64))]
    struct Nothing;
    #[derive(Component, Clone)]
    #[repr(align(4096))]
    struct Page(u8);
    #[derive(Component, Clone)]
    #[component(sparse)]
    #[repr(align(4096))]
    struct LoosePage(u8);
    fn aligned<T>(value: &T) -> bool {
        std::hint::black_box(std::ptr::from_ref(value)).is_aligned()
    }
    system!(
        fn by_command(mut commands: Commands) {
            let entity = commands.spawn((Number(0), Page(7)));
            commands.add_component(entity, Nothing);
            commands.add_component(entity, LoosePage(7));
        }
        fn check(nothing: &mut Nothing, page: &mut Page, loose: &LoosePage) {
            assert!(aligned(nothing) && aligned(page) && aligned(loose));
            assert_eq!((page.0, loose.0), (7, 7));
        }
    );
    let mut world = EntityManager::new();
    let first = world.spawn_batch((0..3).map(|_| (Nothing, Page(7), LoosePage(7))))?[0];
    world.run((by_command, by_command))?;
    let boxed = world.remove_component_by_name(first, "Page")?;
    assert!(aligned(boxed.as_ref().downcast::<Page>().unwrap()));
    world.add_boxed(first, boxed)?;
    world.shrink_to_fit();
    for mut world in [world.try_clone()?, world] {
        assert_eq!(world.query::<(&Nothing, &Page, &LoosePage)>().count(), 5);
        assert!(
            aligned(world.get_component::<Nothing>(first)?) && aligned(world.get_component::<Page>(first)?)
        );
        world.run(check)?;
    }
    Ok(())
}

#[test]
fn a_column_starts_on_a_cache_line() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..3).map(row))?;
    let (numbers, texts) = world.query::<(&Number, &Text)>().slices().next().unwrap();
    assert_eq!((numbers.as_ptr().addr() % 64, texts.as_ptr().addr() % 64), (0, 0));
    Ok(())
}

#[test]
fn a_zero_sized_component_is_dropped_once() -> Result<()> {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component)]
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Ordering::Relaxed);
        }
    }
    system!(
        fn by_command(mut commands: Commands) {
            commands.spawn(Guard);
            commands.add_component(Entity::DEAD, Guard);
        }
    );
    let (mut world, drops) = (EntityManager::new(), || DROPS.swap(0, Ordering::Relaxed));
    let entities = world.spawn_batch((0..5).map(|_| Guard))?;
    world.add_component(entities[0], Tag)?;
    assert_eq!(drops(), 0);
    world.add_component(entities[0], Guard)?;
    world.remove_component::<Guard>(entities[1])?;
    world.kill_entity(entities[2])?;
    assert_eq!(drops(), 3);
    world.run(by_command)?;
    assert_eq!(drops(), 1);
    drop(world);
    assert_eq!(drops(), 4);
    Ok(())
}

#[test]
fn large_batch_after_reused_ids_finds_each_entity_at_its_row() -> Result<()> {
    let mut world = EntityManager::new();
    let first = world.spawn_batch((0..7).map(Number))?;
    first[2..5].iter().try_for_each(|&entity| world.kill_entity(entity))?;
    // A slot depends on the top bits of the index, which change at each multiple of 16,384.
    let ids = world.spawn_batch((0..size(40_000, 50)).map(Number))?;
    for (n, &entity) in ids.iter().enumerate() {
        assert_eq!(world.get_component::<Number>(entity)?, &Number(n));
    }
    assert_eq!(world.check_invariants(), Ok(()));
    Ok(())
}
