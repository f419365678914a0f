//! Finding entities by the value of a component.

mod common;

use std::ops::Bound;

use common::{Dice, assert_fails, assert_mentions, dump, size, sorted};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(index)]
struct Cell(usize, usize);

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(sparse, index(ordered))]
struct Level(usize);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Seat(usize);

#[derive(Component)]
struct Tag;

#[test]
fn find_gives_the_entities_with_a_value_in_id_order() -> Result<()> {
    let mut world = EntityManager::new();
    assert_eq!(world.find(&Cell(3, 4)).count(), 0);
    let e = world.spawn_batch([Cell(0, 0), Cell(3, 4), Cell(4, 3), Cell(3, 4)])?;
    world.add_components(e[0], (Cell(3, 4), Name::new("rock")))?;
    assert_eq!(Vec::from_iter(world.find(&Cell(3, 4))), [e[0], e[1], e[3]]);
    assert_eq!(world.find(&Cell(0, 0)).count(), 0);
    assert_eq!(Vec::from_iter(world.find(&Name::new("rock"))), [e[0]]);
    Ok(())
}

#[test]
fn a_range_comes_by_value_and_then_by_id() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch([5, 2, 4, 2, 1].map(Level))?;
    let find = |from, to| Vec::from_iter(world.find_range::<Level>((from, to)).map(Entity::index));
    assert_eq!(Vec::from_iter(world.find_range(Level(2)..Level(5)).map(Entity::index)), [1, 3, 2]);
    assert_eq!(find(Bound::Unbounded, Bound::Unbounded), [4, 1, 3, 2, 0]);
    assert_eq!(find(Bound::Excluded(Level(2)), Bound::Included(Level(5))), [2, 0]);
    assert_eq!(find(Bound::Included(Level(2)), Bound::Included(Level(2))), [1, 3]);
    assert!(find(Bound::Excluded(Level(2)), Bound::Excluded(Level(2))).is_empty());
    assert!(find(Bound::Included(Level(5)), Bound::Included(Level(2))).is_empty());
    Ok(())
}

#[test]
fn an_index_agrees_with_a_scan_after_every_change() -> Result<()> {
    let (mut world, mut dice) = (EntityManager::new(), Dice(3));
    for _ in 0..size(1_000, 30) {
        let entities = Vec::from_iter(world.entities().chain([Entity::DEAD]));
        let (entity, n) = (entities[dice.below(entities.len())], dice.below(3));
        // A call that fails must leave the index right too.
        _ = match dice.below(10) {
            0 => world.spawn((Cell(n, 0), Level(n))).map(drop),
            1 => world.spawn_batch((0..n).map(|n| (Cell(n, 0), Level(n), Seat(n)))).map(drop),
            2 => world.add_component(entity, Cell(n, 0)).map(drop),
            3 => world.add_boxed(entity, BoxedComponent::new(Level(n))).map(drop),
            4 => world.add_components(entity, (Cell(n, 0), Level(n), Seat(n), Tag)),
            5 => world.remove_component::<Level>(entity).map(drop),
            6 => world.remove_component_by_name(entity, "Cell").map(drop),
            7 => world.add_component(entity, Tag).map(drop),
            8 if n == 0 => world.kill_all::<With<Tag>>().map(drop),
            _ => world.kill_entity(entity),
        };
        for cell in (0..3).map(|n| Cell(n, 0)) {
            let scan = world.query::<(Entity, &Cell)>().iter().filter(|row| row.1 == &cell).map(|row| row.0);
            assert_eq!(Vec::from_iter(world.find(&cell)), sorted(scan));
        }
        let scan = sorted(world.query::<(&Level, Entity)>());
        assert!(world.find_range(Level(0)..).eq(scan.into_iter().map(|row| row.1)));
    }
    Ok(())
}

#[test]
fn a_second_taker_of_a_unique_value_is_refused_with_all_of_its_call() -> Result<()> {
    let mut world = EntityManager::new();
    let (owner, other) = (world.spawn(Seat(1))?, world.spawn((Seat(2), Cell(0, 0)))?);
    let (before, next_id) = (dump(&world), world.try_clone()?.create_entity()?);
    let message = assert_fails!(world.spawn(Seat(1)), Error::NotUnique { .. });
    assert_mentions(&message, &["Seat", &owner.to_string()]);
    assert_fails!(world.add_component(other, Seat(1)), Error::NotUnique { .. });
    assert_fails!(world.add_boxed(other, BoxedComponent::new(Seat(1))), Error::NotUnique { .. });
    assert_fails!(world.add_components(other, (Cell(1, 1), Seat(1), Tag)), Error::NotUnique { .. });
    assert_fails!(world.spawn_batch([3, 4, 1].map(Seat)), Error::NotUnique { owner: Some(_), .. });
    assert_fails!(world.spawn_batch([3, 4, 3].map(Seat)), Error::NotUnique { owner: None, .. });
    assert_eq!(dump(&world), before);
    assert_eq!(Vec::from_iter(world.find(&Seat(2)).chain(world.find(&Cell(0, 0)))), [other, other]);
    assert_eq!(world.spawn_batch([3, 4].map(Seat))?[0], next_id);
    Ok(())
}

#[test]
fn a_unique_value_can_be_set_again_by_its_owner_and_taken_once_free() -> Result<()> {
    let mut world = EntityManager::new();
    let [a, b] = world.spawn_batch([Seat(1), Seat(2)])?[..] else { panic!() };
    assert_eq!(world.add_component(a, Seat(1))?, Some(Seat(1)));
    world.add_component(a, Seat(3))?;
    world.add_component(b, Seat(1))?;
    world.kill_entity(b)?;
    let c = world.spawn(Seat(1))?;
    assert_eq!(Vec::from_iter(world.find(&Seat(1))), [c]);
    Ok(())
}

#[test]
fn a_system_looks_up_what_the_last_flush_left() -> Result<()> {
    #[derive(Resource, Default)]
    struct Counts(Vec<[usize; 2]>);
    system!(
        fn arrive(mut commands: Commands) {
            commands.spawn((Cell(1, 1), Level(3)));
        }
        fn look(cells: Lookup<Cell>, levels: Lookup<Level>, mut counts: ResMut<Counts>) {
            assert_eq!(cells.find_one(&Cell(1, 1)), cells.find(&Cell(1, 1)).next());
            counts.0.push([cells.find(&Cell(1, 1)).count(), levels.find_range(..Level(4)).count()]);
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Counts::default());
    Schedule::new().add_system((arrive, look)).flush().add_system(look).run(&mut world)?;
    assert_eq!(world.get_resource::<Counts>()?.0, [[0, 0], [1, 1]]);
    Ok(())
}

/// Quadratic work would take many minutes at this size.
#[test]
fn a_very_full_bucket_is_built_and_torn_down() -> Result<()> {
    let (mut world, count) = (EntityManager::new(), size(100_000, 40));
    let entities = world.spawn_batch((0..count).map(|_| Cell(0, 0)))?;
    entities[..count / 2].iter().try_for_each(|&entity| world.kill_entity(entity))?;
    assert!(world.find(&Cell(0, 0)).eq(entities[count / 2..].iter().copied()));
    world.clear()?;
    assert_eq!(world.find(&Cell(0, 0)).count(), 0);
    Ok(())
}

#[test]
fn an_iterator_can_go_to_another_thread() -> Result<()> {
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
