//! Empty tables are freed, and nothing shows it.

mod common;

use std::collections::BTreeMap;

use common::{Dice, size};
use ecs::prelude::*;
use ecs::{Format, Result};

#[derive(Component, Clone, Copy, serde::Serialize, serde::Deserialize)]
#[component(serde, clone)]
struct Bit<const N: usize>(u32);

type Toggle = fn(&mut EntityManager, Entity, bool) -> Result<()>;

fn toggle<const N: usize>(world: &mut EntityManager, entity: Entity, on: bool) -> Result<()> {
    if on {
        world.add_component(entity, Bit::<N>(entity.index())).map(drop)
    } else {
        world.remove_components::<Bit<N>>(entity)
    }
}

const TOGGLES: [Toggle; 12] = [
    toggle::<0>,
    toggle::<1>,
    toggle::<2>,
    toggle::<3>,
    toggle::<4>,
    toggle::<5>,
    toggle::<6>,
    toggle::<7>,
    toggle::<8>,
    toggle::<9>,
    toggle::<10>,
    toggle::<11>,
];

/// The set of components of each entity, as bits.
type Model = BTreeMap<Entity, u32>;

fn churn(world: &mut EntityManager, model: &mut Model, dice: &mut Dice, toggles: usize) -> Result<()> {
    for _ in 0..toggles {
        let (position, bit) = (dice.below(model.len()), dice.below(TOGGLES.len()));
        let (&entity, bits) = model.iter_mut().nth(position).unwrap();
        *bits ^= 1 << bit;
        TOGGLES[bit](world, entity, *bits >> bit & 1 == 1)?;
    }
    Ok(())
}

fn populate(world: &mut EntityManager) -> Result<Model> {
    (0..20).map(|_| Ok((world.create_entity()?, 0))).collect()
}

fn assert_agrees(world: &EntityManager, model: &Model) {
    assert_eq!(world.check_invariants(), Ok(()));
    let query = world.query::<(Entity, &Bit<3>)>().filter::<Without<Bit<7>>>();
    let mut found = Vec::from_iter(query.iter().map(|(entity, bit)| (entity, bit.0)));
    found.sort();
    let expected = model.iter().filter(|(_, bits)| **bits & (1 << 3 | 1 << 7) == 1 << 3);
    assert_eq!(found, Vec::from_iter(expected.map(|(&entity, _)| (entity, entity.index()))));
}

fn saved(world: &EntityManager) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    world.save(&mut bytes, Format::Binary).map(|()| bytes)
}

#[test]
fn when_tables_are_freed_shows_in_no_order_id_or_save() -> Result<()> {
    let mut worlds = [EntityManager::new(), EntityManager::new()];
    let mut models = [populate(&mut worlds[0])?, populate(&mut worlds[1])?];
    for round in 0..size(40, 3) {
        for (world, model) in worlds.iter_mut().zip(&mut models) {
            churn(world, model, &mut Dice(round as u64), 100)?;
            model.insert(world.spawn(Bit::<0>(0))?, 1);
            assert_agrees(world, model);
        }
        worlds[1].shrink_to_fit();
        assert!(worlds[0].entities().eq(worlds[1].entities()));
        assert_eq!(saved(&worlds[0])?, saved(&worlds[1])?);
    }
    Ok(())
}

#[test]
fn a_snapshot_outlives_the_tables_that_it_was_taken_from() -> Result<()> {
    let (mut world, mut dice) = (EntityManager::new(), Dice(5));
    let mut model = populate(&mut world)?;
    let mut reused = Snapshot::default();
    for _ in 0..size(4, 1) {
        churn(&mut world, &mut model, &mut dice, 300)?;
        world.snapshot_into(&mut reused)?;
        let bytes = saved(&world)?;
        churn(&mut world, &mut model.clone(), &mut dice, size(1500, 50))?;
        world.restore(&reused)?;
        assert_agrees(&world, &model);
        assert_eq!(saved(&world)?, bytes);
    }
    Ok(())
}
