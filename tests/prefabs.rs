//! `clone_tree` copies an entity with its descendants and links, and points the copy into itself.

mod common;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use common::{Census, Token, assert_blows_up, assert_mentions, blow_up, dump, size};
use ecs::prelude::*;
use ecs::{Disabled, EntityMap, Error, RemapEntities, Result};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(track)]
struct Hull(u32);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse)]
struct Aim(Entity);

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[derive(Relation, Clone, Debug, PartialEq)]
struct Guards {
    from: Entity,
}

/// A ship, its two turrets, and a barrel on the first.
fn ship(world: &mut EntityManager) -> Result<[Entity; 4]> {
    let ids @ [ship, left, right, barrel] = [0, 1, 2, 3].map(|n| world.spawn(Hull(n)).unwrap());
    // The later entity is the older child.
    world.relate(right, ChildOf, ship)?;
    world.relate(left, ChildOf, ship)?;
    world.relate(barrel, ChildOf, left)?;
    Ok(ids)
}

fn tree(world: &EntityManager, root: Entity) -> Vec<Entity> {
    [root].into_iter().chain(world.descendants::<ChildOf>(root)).collect()
}

#[test]
fn a_copy_is_enabled_and_has_the_shape_values_and_links_of_the_tree() -> Result<()> {
    let mut world = EntityManager::new();
    let [prefab, left, right, barrel] = ship(&mut world)?;
    let (fleet, enemy) = (world.create_entity()?, world.create_entity()?);
    world.relate(prefab, ChildOf, fleet)?;
    world.add_components(left, (Aim(barrel), Sprite, Name::new("left")))?;
    world.add_components(right, (Aim(enemy), Sprite))?;
    world.add_component(barrel, Sprite)?;
    world.relate(barrel, Guards { from: enemy }, prefab)?;
    world.relate(right, Guards { from: left }, prefab)?;
    world.relate(prefab, Guards { from: enemy }, fleet)?;
    world.relate(enemy, Guards { from: fleet }, prefab)?;
    world.disable(prefab)?;

    let copy = world.clone_tree(prefab)?;
    let ids @ [_, new_right, new_left, new_barrel] = <[_; 4]>::try_from(tree(&world, copy)).unwrap();
    assert_eq!(ids.map(|id| world.query::<&Hull>().get(id).unwrap().0), [0, 2, 1, 3]);
    assert_eq!(world.query::<&Hull>().count(), 4);
    assert_eq!(world.target::<ChildOf>(copy), Some(fleet));
    assert_eq!(
        [world.get_component::<Aim>(new_left)?, world.get_component::<Aim>(new_right)?],
        [&Aim(new_barrel), &Aim(enemy)]
    );
    assert!(!ids.iter().any(|&id| world.has_component::<Sprite>(id)));
    assert!(world.find(&Name::new("left")).eq([left, new_left]));
    assert!(
        world
            .sources(copy)
            .eq([(new_barrel, &Guards { from: enemy }), (new_right, &Guards { from: new_left })])
    );
    assert!(world.has_relation::<Guards>(copy, fleet));
    assert_eq!(world.get_component::<Aim>(left)?, &Aim(barrel));
    assert_eq!(world.check_invariants(), Ok(()));
    Ok(())
}

/// Clones an entity whose component names itself, and compares the copy with one that names the copy.
fn assert_remaps<T: Component + PartialEq + std::fmt::Debug>(
    make: impl Fn(Entity, Entity) -> T,
) -> Result<()> {
    let mut world = EntityManager::new();
    let (outside, original) = (world.create_entity()?, world.create_entity()?);
    world.add_component(original, make(original, outside))?;
    let copy = world.clone_tree(original)?;
    assert_eq!(world.get_component::<T>(copy)?, &make(copy, outside));
    assert_eq!(world.get_component::<T>(original)?, &make(original, outside));
    Ok(())
}

#[test]
fn ids_are_found_in_fields_collections_and_nested_types() -> Result<()> {
    type Alias = Entity;

    #[derive(Component, Clone, Debug, PartialEq)]
    struct Many {
        list: Vec<(Alias, f32)>,
        map: BTreeMap<Entity, Option<Box<Entity>>>,
        set: HashSet<Entity>,
        pair: [Entity; 2],
    }

    #[derive(Component, Clone, Debug, PartialEq)]
    enum Order {
        #[expect(dead_code, reason = "a variant with no field")]
        Idle,
        Escort {
            who: Entity,
            past: Entity,
        },
    }

    #[derive(Clone, Debug, PartialEq, RemapEntities)]
    struct Seat<T>(T, Option<Entity>);

    #[derive(Component, Clone, Debug, PartialEq)]
    struct Cabin(Vec<Seat<Entity>>);

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Waypoint(Entity, Entity);

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Route(Entity, Vec<Waypoint>);

    #[derive(Component, Clone, Debug, PartialEq)]
    struct Shared(Arc<Entity>);

    impl RemapEntities for Shared {
        fn remap_entities(&mut self, map: &mut EntityMap) {
            self.0 = Arc::new(map.get(*self.0));
        }
    }

    #[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    #[repr(C, packed)]
    struct Packed(u8, Entity);

    assert_remaps(|own, other| Many {
        list: vec![(own, 1.0), (other, 2.0)],
        map: [(own, Some(Box::new(other))), (other, Some(Box::new(own)))].into(),
        set: [own, other].into(),
        pair: [other, own],
    })?;
    assert_remaps(|who, past| Order::Escort { who, past })?;
    assert_remaps(|own, other| Cabin(vec![Seat(own, Some(other)), Seat(other, Some(own))]))?;
    assert_remaps(|own, other| Route(own, vec![Waypoint(own, other), Waypoint(Entity::DEAD, own)]))?;
    assert_remaps(|own, _| Shared(Arc::new(own)))?;
    assert_remaps(|own, _| Packed(1, own))
}

#[derive(Component, Clone)]
struct Held(#[expect(dead_code, reason = "it counts by existing")] Token);

#[derive(Component)]
struct Unique(#[expect(dead_code, reason = "it only lacks `Clone`")] u8);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(index(unique))]
struct Serial(u8);

#[derive(Component, Clone)]
struct Hidden(Arc<Entity>);

#[derive(Relation)]
struct Tether(#[expect(dead_code, reason = "it only lacks `Clone`")] u8);

#[derive(Component, Relation)]
struct Volatile(#[expect(dead_code, reason = "it is no unit struct")] u8);

impl Clone for Volatile {
    fn clone(&self) -> Self {
        blow_up()
    }
}

#[test]
fn a_clone_that_fails_or_panics_changes_nothing() -> Result<()> {
    type Spoil = fn(&mut EntityManager, Entity) -> Result<()>;
    let cases: [(Spoil, &[&str]); 6] = [
        (|world, e| world.add_components(e, Unique(0)), &["`Unique`", "Clone"]),
        (|world, e| world.add_components(e, Serial(0)), &["`Serial`", "unique"]),
        (|world, e| world.add_components(e, Hidden(Arc::new(e))), &["`Hidden`", "RemapEntities"]),
        (|world, e| world.relate(e, Tether(0), e).map(drop), &["`Tether`", "Clone"]),
        (|world, e| world.add_components(e, Volatile(0)), &[]),
        (|world, e| world.relate(e, Volatile(0), e).map(drop), &[]),
    ];
    for (spoil, words) in cases {
        let (mut world, census) = (EntityManager::new(), Census::default());
        let dead = world.create_entity()?;
        let ids @ [root, .., barrel] = ship(&mut world)?;
        ids.iter().try_for_each(|&id| world.add_components(id, Held(census.token())))?;
        world.kill_entity(dead)?;
        spoil(&mut world, barrel)?;
        let before = dump(&world);
        if words.is_empty() {
            assert_blows_up(|| world.clone_tree(root));
        } else {
            assert_mentions(&world.clone_tree(root).unwrap_err().to_string(), words);
        }
        assert_eq!((dump(&world), census.alive(), world.check_invariants()), (before, 4, Ok(())));
        assert_eq!(world.relations::<ChildOf>().iter().count(), 3);
        assert_eq!([world.create_entity()?, world.create_entity()?].map(|id| id.to_string()), ["0v2", "5v1"]);
    }
    Ok(())
}

#[derive(Resource, Clone)]
struct Yard {
    prefab: Entity,
    built: Vec<Entity>,
}

system!(
    fn build(mut yard: ResMut<Yard>, mut commands: Commands) {
        let ship = commands.clone_tree(yard.prefab);
        commands.add_component(ship, Hull(9));
        yard.built.extend([ship, commands.spawn(())]);
    }

    #[parallel]
    fn split(entity: Entity, hull: &Hull, _: Added<Hull>, mut commands: ParCommands) {
        if hull.0 == 9 {
            commands.clone_tree(entity);
        }
    }
);

#[test]
fn commands_clone_alike_on_any_number_of_threads_and_after_a_restore() -> Result<()> {
    let mut world = EntityManager::new();
    let [prefab, ..] = ship(&mut world)?;
    world.disable(prefab)?;
    world.insert_resource(Yard { prefab, built: Vec::new() });
    let start = world.snapshot()?;
    let ends = [1, 3].map(|threads| {
        let mut schedule = Schedule::new();
        schedule.threads(threads).add_system((build, split));
        world.restore(&start).unwrap();
        (0..3).for_each(|_| drop(schedule.run(&mut world).unwrap()));
        dump(&world)
    });
    assert_eq!(ends[0], ends[1]);
    // Three are built, and the one, then two, that are new in a tick split.
    assert_eq!(world.query::<&Hull>().count(), 4 * (3 + 1 + 2));
    assert_eq!(tree(&world, world.get_resource::<Yard>()?.built[0]).len(), 4);
    Ok(())
}

#[test]
fn the_id_of_a_failed_command_stays_dead() -> Result<()> {
    let mut world = EntityManager::new();
    let [prefab, .., barrel] = ship(&mut world)?;
    world.insert_resource(Yard { prefab, built: Vec::new() });
    world.add_component(barrel, Unique(0))?;
    assert!(matches!(world.run(build), Err(Error::TickFailed { .. })));
    world.kill_entity(prefab)?;
    assert_eq!(world.run(build)?.rejected().len(), 2);
    world.spawn_batch((0..20).map(|_| ()))?;
    let built = &world.get_resource::<Yard>()?.built;
    assert!(built.iter().map(|&id| world.is_alive(id)).eq([false, true, false, true]));
    assert_eq!(world.check_invariants(), Ok(()));
    Ok(())
}

#[test]
fn hooks_run_once_the_copy_is_linked() -> Result<()> {
    #[derive(Component, Clone)]
    #[component(on_add = note_parent)]
    struct Mounted;

    fn note_parent(_: &Mounted, hook: &mut Hook) {
        let entity = hook.entity();
        if let Some(parent) = hook.world().target::<ChildOf>(entity) {
            hook.commands().add_component(entity, Aim(parent));
        }
    }

    let mut world = EntityManager::new();
    let (root, child) = (world.spawn(Disabled)?, world.spawn(Mounted)?);
    world.relate(child, ChildOf, root)?;
    let copy = world.clone_tree(root)?;
    assert_eq!(world.query::<&Aim>().single()?, &Aim(copy));
    Ok(())
}

#[test]
fn a_deep_tree_is_cloned_without_recursion() -> Result<()> {
    let mut world = EntityManager::new();
    let ids = world.spawn_batch((0..size(50_000, 50) as u32).map(Hull))?;
    ids.windows(2).try_for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).map(drop))?;
    let copy = world.clone_tree(ids[0])?;
    assert_eq!(tree(&world, copy).len(), ids.len());
    Ok(())
}

#[test]
fn observers_see_each_component_and_link_of_the_copy() -> Result<()> {
    #[derive(Resource, Default)]
    struct Counts([u32; 2]);

    system!(
        #[observer]
        fn count_hulls(_: ecs::OnAdd<Hull>, _: &Hull, mut counts: ResMut<Counts>) {
            counts.0[0] += 1;
        }

        #[observer]
        fn count_links(_: ecs::OnRelate<ChildOf>, mut counts: ResMut<Counts>) {
            counts.0[1] += 1;
        }
    );

    let mut world = EntityManager::new();
    let [prefab, ..] = ship(&mut world)?;
    world.disable(prefab)?;
    world.insert_resource(Counts::default());
    world.observe(count_hulls)?;
    world.observe(count_links)?;
    world.clone_tree(prefab)?;
    assert_eq!(world.get_resource::<Counts>()?.0, [4, 3]);
    Ok(())
}
