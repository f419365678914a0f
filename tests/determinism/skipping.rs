//! Snapshots and digests skip what is equal already. They must not skip anything else.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ecs::prelude::*;
use ecs::{RelationsMut, Result, Via};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::{Deserialize, Serialize};

use crate::common::size;
use crate::{Burning, Enemy, Health, ORIGIN, Owes, reloaded, scene};

#[derive(Component)]
#[component(transient)]
struct Sprite;

system!(
    fn raise_debts(debtor: Entity, _: With<Enemy>, mut debts: RelationsMut<Owes>) {
        debts.targets_mut(debtor).for_each(|(_, debt)| debt.0 += 1);
    }

    fn raise_one(debtor: Entity, _: With<Enemy>, mut debts: RelationsMut<Owes>) {
        let creditor = debts.read_only().targets(debtor).next().map(|link| link.0);
        creditor.into_iter().for_each(|creditor| debts.get_mut(debtor, creditor).unwrap().0 += 1);
    }

    fn inherit(burning: &mut Burning, health: Via<ChildOf, &Health>) {
        burning.0 = health.0 as u8;
    }
);

type Edit = fn(&mut EntityManager, Entity, Entity) -> Result<()>;
type Route = fn(&mut EntityManager, [Entity; 3]) -> Result<()>;

/// Each is given two of the entities that are not ballast. It may fail.
const EDITS: &[Edit] = &[
    |world, _, _| world.spawn((Health(world.len() as u32), Enemy, Sprite)).map(drop),
    |world, a, _| world.spawn_child(a, (Health(2), Burning(0), Sprite)).map(drop),
    |world, a, _| world.kill_entity(a).map(drop),
    |world, a, _| world.get_component_mut::<Health>(a).map(|health| health.0 += 1),
    |world, a, _| world.add_component(a, Enemy).map(drop),
    |world, a, _| world.remove_component::<Enemy>(a).map(drop),
    |world, a, _| world.add_component(a, Burning(7)).map(drop),
    |world, a, _| world.remove_component::<Burning>(a).map(drop),
    |world, a, b| world.add_component(a, Name::new(b.to_string())).map(drop),
    |world, a, _| world.remove_component::<Name>(a).map(drop),
    |world, a, b| world.relate(a, Owes(world.len() as u32), b).map(drop),
    |world, a, b| world.unrelate::<Owes>(a, b).map(drop),
    |world, a, b| world.get_relation_mut::<Owes>(a, b).map(|debt| debt.0 += 1),
    |world, a, b| world.relate_at(a, ChildOf, b, 0).map(drop),
    |world, _, _| world.run(raise_debts).map(drop),
    |world, _, _| world.run(raise_one).map(drop),
    |world, _, _| world.run(inherit).map(drop),
    |world, _, _| world.sort_by_key(|health: &Health| u32::MAX - health.0),
    |world, _, _| {
        world.shrink_to_fit();
        Ok(())
    },
];

fn with_sprites(world: &EntityManager) -> BTreeSet<Entity> {
    world.query::<Entity>().filter::<With<Sprite>>().iter().collect()
}

/// A large table that nothing writes makes every copy a partial one.
fn play(steps: Vec<(usize, usize, usize)>) -> Result<()> {
    let (mut world, _) = scene()?;
    world.spawn_batch((0..size(400, 100)).map(|_| ORIGIN))?;
    let mut history = [(); 3].map(|()| (world.snapshot().unwrap(), world.checksum().unwrap()));
    for (step, a, b) in steps {
        let (snapshot, checksum) = &mut history[a % 3];
        match step.checked_sub(EDITS.len()) {
            None => {
                let cast = Vec::from_iter(world.query::<Entity>().filter::<With<Health>>().iter());
                let pick = |at: usize| cast.get(at % cast.len().max(1)).copied().unwrap_or(Entity::DEAD);
                _ = EDITS[step](&mut world, pick(a), pick(b));
                world.digest()?;
                continue;
            }
            Some(0..4) => {
                world.snapshot_into(snapshot)?;
                *checksum = world.checksum()?;
            }
            Some(_) => {
                // A new copy of either side is a full one, so the two ways of copying must agree on who is who.
                let expected = world.try_clone()?.rewind(&snapshot.clone())?;
                let kept = &with_sprites(&world) - &expected.vanished().iter().copied().collect();
                assert_eq!(world.rewind(snapshot)?, expected);
                assert_eq!(with_sprites(&world), kept);
            }
        }
        let digest = reloaded(&world)?.digest()?;
        for copy in [&world, snapshot.world()] {
            assert_eq!((copy.checksum()?, &copy.digest()?), (*checksum, &digest));
            assert_eq!(copy.check_invariants(), Ok(()));
        }
    }
    Ok(())
}

#[test]
fn partial_copies_equal_full_ones_in_any_history() {
    let config = Config {
        cases: size(16, 1) as u32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let steps = prop::collection::vec((0..EDITS.len() + 7, 0..60_usize, 0..60_usize), 0..size(150, 30));
    let outcome = TestRunner::new(config).run(&steps, |steps| Ok(play(steps)?));
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn every_write_to_a_link_is_seen() -> Result<()> {
    let routes: [Route; 6] = [
        |world, [hero, orc, _]| world.relate(orc, Owes(6), hero).map(drop),
        |world, [hero, orc, _]| world.get_relation_mut::<Owes>(orc, hero).map(|debt| debt.0 += 1),
        |world, [hero, orc, _]| world.relate_by_name(orc, "Owes", serde_json::json!(6), hero).map(drop),
        |world, [hero, _, troll]| world.relate_at(troll, ChildOf, hero, 0).map(drop),
        |world, _| world.run(raise_debts).map(drop),
        |world, _| world.run(raise_one).map(drop),
    ];
    for (number, route) in routes.into_iter().enumerate() {
        let (mut world, entities @ [hero, orc, troll]) = scene()?;
        world.relate(orc, ChildOf, hero).and(world.relate(troll, ChildOf, hero))?;
        let (digest, snapshot) = (world.digest()?, world.snapshot()?);
        route(&mut world, entities)?;
        assert_ne!(world.digest()?, digest, "route {number}");
        world.restore(&snapshot)?;
        assert_eq!(world.diff(snapshot.world())?, [], "route {number}");
    }
    Ok(())
}

#[test]
fn only_values_that_cannot_change_through_a_shared_borrow_are_skipped() -> Result<()> {
    static CLONES: AtomicUsize = AtomicUsize::new(0);

    /// Whether a second snapshot of an unwritten `T` clones it.
    fn is_cloned_again<T: Component>(value: T) -> Result<bool> {
        let mut world = EntityManager::new();
        world.spawn(value)?;
        let (mut snapshot, before) = (world.snapshot()?, CLONES.load(Relaxed));
        world.snapshot_into(&mut snapshot)?;
        Ok(CLONES.load(Relaxed) > before)
    }

    macro_rules! case {
        ($cloned:literal, $Field:ty $(, $Drop:ident)?) => {{
            #[derive(Component, Default)]
            enum Probe {
                #[default]
                Empty,
                #[allow(dead_code, reason = "only its type counts")]
                Full(u8, $Field),
            }

            impl Clone for Probe {
                fn clone(&self) -> Self {
                    CLONES.fetch_add(1, Relaxed);
                    Self::Empty
                }
            }

            $(impl $Drop for Probe {
                fn drop(&mut self) {}
            })?
            assert_eq!(is_cloned_again(Probe::default())?, $cloned, stringify!($Field));
        }};
    }
    case!(false, String);
    case!(false, glam::Vec3);
    case!(false, Option<Vec<Entity>>);
    case!(true, u32, Drop);
    case!(true, AtomicUsize);
    case!(true, Vec<Mutex<u8>>);
    case!(true, Health);
    Ok(())
}

#[test]
fn a_link_that_changes_through_a_shared_borrow_is_rolled_back() -> Result<()> {
    #[derive(Relation, Serialize, Deserialize)]
    struct Trust(AtomicUsize);

    impl Clone for Trust {
        fn clone(&self) -> Self {
            Self(self.0.load(Relaxed).into())
        }
    }

    let (mut world, [hero, orc, _]) = scene()?;
    world.relate(orc, Trust(1.into()), hero)?;
    let (digest, snapshot) = (world.digest()?, world.snapshot()?);
    world.get_relation::<Trust>(orc, hero)?.0.store(2, Relaxed);
    assert_eq!(world.digest()?.differing(&digest), ["Trust"]);
    world.restore(&snapshot)?;
    assert_eq!(world.digest()?, digest);
    Ok(())
}
