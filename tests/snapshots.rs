//! Snapshots, restores and clones of a manager.

mod common;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use common::{
    Census, Dice, Token, assert_blows_up, assert_fails, assert_mentions, blow_up, dump, size, sorted,
};
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Position(usize);

#[derive(Component, Clone, Debug, PartialEq)]
struct Label(String);

#[derive(Component, Clone, Debug, PartialEq)]
#[component(sparse)]
struct Burning(usize);

#[derive(Component, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[component(index(ordered))]
struct Level(usize);

#[derive(Component)]
struct Tag;

#[derive(Component, Debug, PartialEq)]
#[component(transient)]
struct Texture(u32);

#[derive(Component, Clone)]
struct Held(#[expect(dead_code, reason = "it counts by existing")] Token);

#[derive(Relation, Clone, Debug, PartialEq)]
struct Likes(usize);

#[derive(Resource, Clone, Debug, PartialEq)]
struct Score(usize);

#[derive(Resource, Debug, PartialEq)]
#[resource(transient)]
struct Window(u32);

/// Makes some changes that depend only on the seed and on the manager's state.
fn play(world: &mut EntityManager, seed: u64) {
    let mut dice = Dice(seed);
    for _ in 0..size(120, 15) {
        let entities =
            Vec::from_iter(world.entities().chain(world.get_all_entities_possessing_component::<Burning>()));
        let mut any = || entities.get(dice.below(entities.len().max(1))).copied().unwrap_or(Entity::DEAD);
        let (entity, other, n) = (any(), any(), dice.below(5));
        // A call that fails changes nothing, which is as good a move as any.
        _ = match dice.below(14) {
            0 => world.spawn(Position(n)).map(drop),
            1 => world.spawn((Label(n.to_string()), Burning(n))).map(drop),
            2 => world.spawn_batch((0..n).map(|n| (Level(n), Tag))).map(drop),
            3 => world.add_components(entity, Position(n)),
            4 => world.add_components(entity, Label(n.to_string())),
            5 => world.add_components(entity, Burning(n)),
            6 => world.add_components(entity, Level(n)),
            7 => world.remove_components::<(Tag, Burning)>(entity),
            8 => world.remove_components::<(Position, Level)>(entity),
            9 => world.relate(entity, Likes(n), other).map(drop),
            10 => world.relate(entity, ChildOf, other).map(drop),
            11 => world.kill_entity(entity),
            12 => Ok(_ = world.insert_resource(Score(n))),
            _ => Ok(_ = world.remove_resource::<Score>()),
        };
    }
}

/// All that can be observed, in the order in which it comes.
fn state(world: &EntityManager) -> Vec<String> {
    let mut state = dump(world);
    state.extend(world.query::<(Entity, &Burning)>().iter().map(|row| format!("{row:?}")));
    state.extend(world.query::<(Entity, &Burning, &Position)>().iter().map(|row| format!("{row:?}")));
    state.extend(world.find_range(Level(0)..).map(|entity| entity.to_string()));
    for entity in world.entities() {
        state.extend(
            world.targets::<Likes>(entity).chain(world.sources(entity)).map(|link| format!("{link:?}")),
        );
        state.extend(world.descendants::<ChildOf>(entity).map(|entity| entity.to_string()));
    }
    state.push(format!("{:?}", world.get_resource::<Score>()));
    state
}

#[test]
fn a_manager_that_mispredicted_goes_on_like_one_that_never_did() -> Result<()> {
    for seed in 0..size(12, 1) as u64 {
        let (mut straight, mut rolled_back) = (EntityManager::new(), EntityManager::new());
        let mut snapshot = Snapshot::default();
        for frame in (0..4).map(|frame| seed * 10 + frame) {
            rolled_back.snapshot_into(&mut snapshot)?;
            play(&mut rolled_back, !frame);
            rolled_back.restore(&snapshot)?;
            assert_eq!(state(&rolled_back), state(&straight), "before frame {frame}");
            play(&mut straight, frame);
            play(&mut rolled_back, frame);
            assert_eq!(state(&rolled_back), state(&straight), "after frame {frame}");
        }
    }
    Ok(())
}

#[test]
fn a_clone_and_a_manager_with_another_past_go_on_like_the_original() -> Result<()> {
    for seed in 0..size(12, 1) as u64 {
        let (mut original, mut stranger) = (EntityManager::new(), EntityManager::new());
        play(&mut original, seed);
        play(&mut stranger, !seed);
        let mut reused = stranger.snapshot()?;
        original.snapshot_into(&mut reused)?;
        stranger.restore(&reused.clone())?;
        let mut clone = original.try_clone()?;
        for world in [&mut original, &mut clone, &mut stranger] {
            play(world, seed + 100);
        }
        assert_eq!(state(&clone), state(&original));
        assert_eq!(state(&stranger), state(&original));
    }
    Ok(())
}

#[test]
fn snapshots_can_be_restored_in_any_order_and_more_than_once() -> Result<()> {
    let (mut world, mut history) = (EntityManager::new(), Vec::new());
    for seed in 0..3 {
        history.push((world.snapshot()?, state(&world)));
        play(&mut world, seed);
    }
    for at in [1, 0, 2, 2, 0, 1] {
        world.restore(&history[at].0)?;
        assert_eq!(state(&world), history[at].1);
        world.shrink_to_fit();
    }
    Ok(())
}

#[test]
fn ids_made_after_the_snapshot_are_made_again() -> Result<()> {
    let mut world = EntityManager::new();
    let [dead, revived] = world.spawn_batch([Tag, Tag])?[..] else { panic!() };
    world.kill_entity(dead)?;
    let snapshot = world.snapshot()?;
    let later = world.spawn_batch([Tag, Tag])?;
    world.kill_entity(revived)?;
    world.restore(&snapshot)?;
    assert_eq!(Vec::from_iter(world.entities()), [revived]);
    assert!(!world.is_alive(dead) && !later.iter().any(|&entity| world.is_alive(entity)));
    assert_eq!(world.spawn_batch([Tag, Tag])?, later);
    Ok(())
}

#[test]
fn system_state_is_rolled_back_and_cloned() -> Result<()> {
    system!(
        fn count(mut runs: Local<usize>, mut score: ResMut<Score>) {
            *runs += 1;
            score.0 = *runs;
        }
    );
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_resource(Score(0));
    schedule.add_system(count);
    let mut tick =
        |world: &mut EntityManager| schedule.run(world).map(|_| world.get_resource::<Score>().unwrap().0);
    let fresh = world.snapshot()?;
    tick(&mut world)?;
    let after_one = world.snapshot()?;
    assert_eq!(tick(&mut world)?, 2);
    assert_eq!(tick(&mut world.try_clone()?)?, 3);
    world.restore(&after_one)?;
    assert_eq!(tick(&mut world)?, 2);
    world.restore(&fresh)?;
    assert_eq!(tick(&mut world)?, 1);
    Ok(())
}

#[test]
fn each_side_of_a_copy_owns_its_values() -> Result<()> {
    let (mut world, census) = (EntityManager::new(), Census::default());
    let entities = world.spawn_batch((0..3).map(|n| (Held(census.token()), Label(n.to_string()))))?;
    let (mut clone, mut snapshot) = (world.try_clone()?, world.snapshot()?);
    assert_eq!(census.alive(), 9);
    world.get_component_mut::<Label>(entities[0])?.0.push('!');
    world.kill_entity(entities[1])?;
    world.snapshot_into(&mut snapshot)?;
    drop(world);
    assert_eq!((clone.get_component::<Label>(entities[0])?.0.as_str(), census.alive()), ("0", 5));
    clone.restore(&snapshot)?;
    drop(snapshot);
    assert_eq!((clone.get_component::<Label>(entities[0])?.0.as_str(), census.alive()), ("0!", 2));
    drop(clone);
    assert_eq!(census.alive(), 0);
    Ok(())
}

#[test]
fn a_clone_that_panics_leaves_both_sides_whole() -> Result<()> {
    #[derive(Component)]
    struct Touchy(Arc<AtomicBool>);
    impl Clone for Touchy {
        fn clone(&self) -> Self {
            if self.0.load(Ordering::Relaxed) {
                blow_up();
            }
            Self(self.0.clone())
        }
    }
    let (mut world, census, armed) = (EntityManager::new(), Census::default(), Arc::<AtomicBool>::default());
    world.spawn((Held(census.token()), Touchy(Arc::default()), Position(1)))?;
    world.spawn((Held(census.token()), Touchy(armed.clone()), Position(2)))?;
    let (mut snapshot, then) = (world.snapshot()?, state(&world));
    world.spawn((Held(census.token()), Level(3)))?;
    let now = state(&world);
    armed.store(true, Ordering::Relaxed);
    assert_blows_up(|| world.snapshot());
    assert_blows_up(|| world.snapshot_into(&mut snapshot));
    assert_blows_up(|| world.restore(&snapshot));
    assert_eq!((state(&world), census.alive()), (now, 5));
    armed.store(false, Ordering::Relaxed);
    world.restore(&snapshot)?;
    assert_eq!((state(&world), census.alive()), (then, 4));
    Ok(())
}

#[test]
fn whatever_cannot_be_cloned_fails_the_call_by_name() -> Result<()> {
    #[derive(Component)]
    struct Socket(#[expect(dead_code, reason = "a unit struct could be copied")] u8);
    #[derive(Component)]
    #[component(no_save)]
    struct Cache(#[expect(dead_code, reason = "a unit struct could be copied")] u8);
    #[derive(Resource)]
    struct Device(#[expect(dead_code, reason = "a unit struct could be copied")] u8);
    #[derive(Event)]
    struct Signal(#[expect(dead_code, reason = "a unit struct could be copied")] u8);
    #[derive(Relation)]
    struct Wire(#[expect(dead_code, reason = "a unit struct could be copied")] u8);
    type Spoil = fn(&mut EntityManager, Entity);
    let cases: [(&str, Spoil); 5] = [
        ("Socket", |world, entity| world.add_components(entity, Socket(0)).unwrap()),
        ("Cache", |world, entity| world.add_components(entity, Cache(0)).unwrap()),
        ("Device", |world, _| _ = world.insert_resource(Device(0))),
        ("Signal", |world, _| world.send(Signal(0))),
        ("Wire", |world, entity| _ = world.relate(entity, Wire(0), entity).unwrap()),
    ];
    for (name, spoil) in cases {
        let mut world = EntityManager::new();
        assert!(world.uncloneable_types().iter().any(|info| info.name() == name));
        let entity = world.spawn(Position(1))?;
        let (mut snapshot, before) = (world.snapshot()?, state(&world));
        spoil(&mut world, entity);
        assert_mentions(&assert_fails!(world.try_clone(), Error::NotCloneable { .. }), &[name]);
        assert_fails!(world.snapshot_into(&mut snapshot), Error::NotCloneable { .. });
        world.restore(&snapshot)?;
        assert_eq!(state(&world), before);
        world.snapshot()?;
    }
    let listed = EntityManager::new().uncloneable_types();
    assert!(listed.iter().all(|info| !["Tag", "Texture", "Window", "Label"].contains(&info.name())));
    Ok(())
}

#[test]
fn a_generic_component_is_cloned_if_it_says_so() -> Result<()> {
    #[derive(Component, Clone)]
    #[component(clone)]
    struct Stock<T>(T);
    let mut world = EntityManager::new();
    let entity = world.spawn(Stock(vec![1, 2]))?;
    assert_eq!(world.try_clone()?.get_component::<Stock<Vec<i32>>>(entity)?.0, [1, 2]);
    Ok(())
}

#[test]
fn a_lent_resource_fails_the_call_by_name() -> Result<()> {
    let mut world = EntityManager::new();
    world.insert_resource(Score(1));
    let snapshot = world.snapshot()?;
    world.with_resource(|world, _: &mut Score| {
        assert_mentions(&assert_fails!(world.snapshot(), Error::ResourceLent { .. }), &["Score"]);
        assert_fails!(world.restore(&snapshot), Error::ResourceLent { .. });
    })
}

#[test]
fn transient_values_stay_through_a_restore_where_their_owner_does() -> Result<()> {
    let mut world = EntityManager::new();
    let [kept, revived, stripped] = [1, 2, 3].map(|n| world.spawn(Texture(n)).unwrap());
    world.insert_resource(Window(1));
    let snapshot = world.snapshot()?;
    let copy = world.try_clone()?;
    assert!(copy.query::<&Texture>().is_empty() && copy.get_resource::<Window>().is_err());

    world.add_component(kept, Texture(10))?;
    world.remove_component::<Texture>(stripped)?;
    world.kill_entity(revived)?;
    world.spawn_batch([Texture(20), Texture(30)])?;
    world.insert_resource(Window(2));
    world.restore(&snapshot)?;
    world.spawn_batch([Tag, Tag])?;
    assert_eq!(Vec::from_iter(world.query::<(Entity, &Texture)>()), [(kept, &Texture(10))]);
    assert!(world.is_alive(revived) && !world.has_component::<Texture>(revived));
    assert_eq!(world.get_resource::<Window>()?, &Window(2));
    Ok(())
}

#[test]
fn a_transient_index_follows_its_components_through_a_restore() -> Result<()> {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(transient, index(unique))]
    struct Handle(u32);
    let mut world = EntityManager::new();
    let old = world.create_entity()?;
    let snapshot = world.snapshot()?;
    world.add_component(old, Handle(1))?;
    world.spawn(Handle(2))?;
    world.restore(&snapshot)?;
    assert_eq!((sorted(world.find(&Handle(1))), world.find(&Handle(2)).count()), (vec![old], 0));
    world.spawn(Handle(2)).map(drop)
}

#[test]
fn a_no_save_component_is_in_snapshots() -> Result<()> {
    #[derive(Component, Clone)]
    #[component(no_save)]
    struct Path(u32);
    let mut world = EntityManager::new();
    let entity = world.spawn(Path(1))?;
    let snapshot = world.snapshot()?;
    world.add_component(entity, Path(2))?;
    world.restore(&snapshot)?;
    assert_eq!(world.get_component::<Path>(entity)?.0, 1);
    Ok(())
}

#[test]
fn the_frozen_flag_is_not_state() -> Result<()> {
    let mut world = EntityManager::new();
    world.freeze();
    let snapshot = world.snapshot()?;
    assert!(!world.try_clone()?.is_frozen());
    world.unfreeze();
    world.restore(&snapshot)?;
    assert!(!world.is_frozen());
    Ok(())
}

#[test]
fn a_snapshot_keeps_its_tag() -> Result<()> {
    let (mut world, mut snapshot) = (EntityManager::with_tag(3), Snapshot::default());
    let entity = world.spawn(Tag)?;
    world.snapshot_into(&mut snapshot)?;
    assert_fails!(EntityManager::new().restore(&snapshot), Error::WrongManager { .. });
    world.clear()?;
    world.restore(&snapshot)?;
    assert!(world.is_alive(entity) && world.try_clone()?.is_alive(entity));
    Ok(())
}

#[test]
fn a_snapshot_taken_by_a_reader_leaves_its_place_out_of_other_managers() -> Result<()> {
    #[derive(Event, Clone)]
    struct Ping;

    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Shelf(std::sync::Mutex<(Option<Snapshot>, usize)>);

    system!(
        fn autosave(world: &EntityManager, _: Local<u32>, mut pings: EventReader<Ping>, shelf: Res<Shelf>) {
            *shelf.0.lock().unwrap() = (world.snapshot().ok(), pings.read().count());
        }
        fn bystander(mut pings: EventReader<Ping>) {
            pings.clear();
        }
    );
    let take = |world: &EntityManager| {
        std::mem::take(&mut *world.get_resource::<Shelf>().unwrap().0.lock().unwrap())
    };
    let [mut first, mut second] = [(); 2].map(|()| EntityManager::new());
    first.insert_resource(Shelf::default());
    first.run(autosave)?;
    let snapshot = take(&first).0.unwrap();

    // Here the system is the second reader of its queue, and in the snapshot the only one.
    second.insert_resource(Shelf::default());
    second.run((bystander, autosave))?;
    second.restore(&snapshot)?;
    second.send(Ping);
    second.run((bystander, autosave))?;
    assert_eq!(take(&second).1, 1);
    Ok(())
}
