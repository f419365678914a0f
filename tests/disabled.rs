//! A disabled entity is hidden from every query that does not name `Disabled`.

mod common;

use common::{Dice, dump, size, sorted};
use ecs::prelude::*;
use ecs::{Disabled, Error, Format, QueryItem, ReadOnlyData, Result};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(track)]
struct Health(u32);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[component(sparse, track)]
struct Burning(u32);

#[derive(Component, Clone, Copy)]
#[component(excludes(Disabled))]
struct AlwaysOn;

#[derive(Component, Clone, Copy)]
#[component(requires(Disabled))]
struct Template;

#[derive(Resource, Clone, Default)]
#[resource(no_save)]
struct Seen(Vec<Entity>);

system!(
    #[parallel]
    fn burn(burning: &mut Burning) {
        burning.0 += 1;
    }

    #[parallel]
    fn heal(health: &mut Health) {
        health.0 += 1;
    }

    fn watch(entity: Entity, _: Changed<Burning>, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }
);

/// Every way to ask a query agrees with `matches`.
fn assert_matches<D: ReadOnlyData, F: QueryFilter>(world: &EntityManager, matches: impl Fn(Entity) -> bool) {
    let expected = sorted(world.entities().filter(|&entity| matches(entity)));
    let (query, bare) = (world.query::<(Entity, D)>().filter::<F>(), world.query::<D>().filter::<F>());
    let id = |(entity, _): QueryItem<'_, (Entity, D)>| entity;
    let mut visited = Vec::new();
    query.for_each(|item| visited.push(id(item)));
    assert_eq!(sorted(visited), expected);
    assert_eq!(sorted(query.iter().map(id)), expected);
    assert_eq!(sorted(world.entities().filter(|&entity| bare.get(entity).is_ok())), expected);
    assert_eq!((bare.count(), bare.is_empty()), (expected.len(), expected.is_empty()));
}

fn assert_hidden(world: &EntityManager) {
    let on = |entity| !world.has_component::<Disabled>(entity);
    let (health, burning) = (|e| world.has_component::<Health>(e), |e| world.has_component::<Burning>(e));
    assert_matches::<Entity, ()>(world, on);
    assert_matches::<&Health, ()>(world, |e| on(e) && health(e));
    assert_matches::<&Burning, ()>(world, |e| on(e) && burning(e));
    assert_matches::<(&Health, &Burning), ()>(world, |e| on(e) && health(e) && burning(e));
    assert_matches::<Option<&Health>, Without<Burning>>(world, |e| on(e) && !burning(e));
    assert_matches::<Entity, Without<Health>>(world, |e| on(e) && !health(e));
    assert_matches::<Entity, Or<(With<Health>, With<Burning>)>>(world, |e| {
        on(e) && (health(e) || burning(e))
    });
    assert_matches::<&Health, With<Disabled>>(world, |e| !on(e) && health(e));
    assert_matches::<&Burning, Without<Disabled>>(world, |e| on(e) && burning(e));
    assert_matches::<(&Burning, Has<Disabled>), ()>(world, burning);
    assert_matches::<(&Health, Option<&Disabled>), ()>(world, health);
    assert_eq!(world.check_invariants(), Ok(()));
}

#[test]
fn queries_agree_with_the_components_through_changes_restores_and_loads() -> Result<()> {
    let (mut world, mut dice) = (EntityManager::new(), Dice(9));
    let mut snapshot = world.snapshot()?;
    for _ in 0..size(600, 40) {
        let entities = Vec::from_iter(world.entities());
        let mut any = || entities.get(dice.below(entities.len().max(1))).copied().unwrap_or(Entity::DEAD);
        let (entity, other) = (any(), any());
        // A call that fails changes nothing, which is as good a move as any.
        _ = match dice.below(24) {
            0..3 => world.spawn(Health(0)).map(drop),
            3..6 => world.spawn((Health(0), Burning(0))).map(drop),
            6 => world.spawn((Burning(0), Disabled)).map(drop),
            7..10 => world.disable(entity),
            10..13 => world.enable(entity),
            13..16 => world.relate(entity, ChildOf, other).map(drop),
            16 => world.kill_entity(entity),
            17 => world.remove_components::<Health>(entity),
            18 | 19 => world.snapshot_into(&mut snapshot),
            20 => world.restore(&snapshot),
            21 => {
                world.shrink_to_fit();
                Ok(())
            }
            _ => {
                let mut bytes = Vec::new();
                world.save(&mut bytes, Format::Json)?;
                world.load_from(&bytes[..]).map(|()| assert_eq!(world.len(), entities.len()))
            }
        };
        assert_hidden(&world);
    }
    Ok(())
}

#[test]
fn systems_skip_disabled_entities_on_any_number_of_threads() -> Result<()> {
    for threads in [1, 3] {
        let mut world = EntityManager::new();
        world.insert_resource(Seen::default());
        let ids = world.spawn_batch((0..size(140_000, 50)).map(|_| (Health(0), Burning(0))))?;
        let is_off = |entity: Entity| entity.index() % 1000 < 2 || entity.index() == 7;
        ids.iter().filter(|&&entity| is_off(entity)).try_for_each(|&entity| world.disable(entity))?;
        Schedule::new().threads(threads).add_system((burn, heal, watch)).run(&mut world)?;
        for &entity in &ids {
            let values =
                (world.get_component::<Health>(entity)?.0, world.get_component::<Burning>(entity)?.0);
            assert_eq!(values, if is_off(entity) { (0, 0) } else { (1, 1) });
        }
        assert!(world.get_resource::<Seen>()?.0.iter().eq(ids.iter().filter(|&&entity| !is_off(entity))));
    }
    Ok(())
}

fn family(world: &mut EntityManager) -> Result<[Entity; 3]> {
    let [root, child, grandchild] = [(); 3].map(|()| world.spawn(Health(1)).unwrap());
    world.relate(child, ChildOf, root)?;
    world.relate(grandchild, ChildOf, child)?;
    Ok([root, child, grandchild])
}

#[test]
fn descendants_go_along_and_ancestors_do_not() -> Result<()> {
    let mut world = EntityManager::new();
    let ids @ [root, child, _] = family(&mut world)?;
    world.disable(child)?;
    world.disable(child)?;
    assert_eq!(ids.map(|id| world.is_disabled(id)), [false, true, true]);
    assert!(matches!(world.query::<&Health>().get(child), Err(Error::NoMatch { .. })));
    world.enable(root)?;
    assert_eq!(ids.map(|id| world.is_disabled(id)), [false; 3]);
    Ok(())
}

#[test]
fn a_refusal_anywhere_in_the_tree_changes_nothing() -> Result<()> {
    let mut world = EntityManager::new();
    let [root, _, grandchild] = family(&mut world)?;
    world.add_component(grandchild, AlwaysOn)?;
    let before = dump(&world);
    assert!(matches!(world.disable(root), Err(Error::Excluded { .. })));
    assert_eq!(dump(&world), before);

    world.remove_component::<AlwaysOn>(grandchild)?;
    world.add_component(grandchild, Template)?;
    world.disable(root)?;
    let before = dump(&world);
    assert!(matches!(world.enable(root), Err(Error::Required { .. })));
    assert!(matches!(world.enable(Entity::DEAD), Err(Error::NoSuchEntity { .. })));
    world.freeze();
    assert!(matches!(world.enable(root), Err(Error::Frozen)));
    assert_eq!(dump(&world), before);
    Ok(())
}

#[test]
fn commands_disable_and_enable() -> Result<()> {
    system!(
        fn flip(entity: Entity, disabled: Has<Disabled>, mut commands: Commands) {
            if *disabled { commands.enable(entity) } else { commands.disable(entity) }
        }
    );
    let mut world = EntityManager::new();
    let ids = [world.spawn(Disabled)?, world.create_entity()?];
    world.run(flip)?;
    assert_eq!(ids.map(|id| world.is_disabled(id)), [false, true]);
    Ok(())
}
