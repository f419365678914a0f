//! Each version of a system's loop, tiled or not, leaves what the baseline does.
//!
//! Only an optimised build vectorises, and transposes with vectors, so run this with `--release` too.

#[path = "../common/mod.rs"]
mod common;
mod scene;
mod systems;

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use common::{Dice, assert_blows_up, assert_mentions, blow_up};
use ecs::prelude::*;
use ecs::{InstructionSet, LoopVersion, Result, Tiling};
use glam::Vec3;
use scene::*;
use systems::{Follows, Sun};

#[derive(Resource, Clone, Default)]
struct Seen(Vec<Entity>);

#[derive(Resource, Clone)]
struct Fuse(Entity);

system!(
    fn see_changes(entity: Entity, _: Changed<Velocity>, mut seen: ResMut<Seen>) {
        seen.0.push(entity);
    }

    fn explode(
        entity: Entity,
        flat: &mut Flat,
        velocity: &mut Velocity,
        colour: &mut Colour,
        mass: &mut Mass,
        fuse: Res<Fuse>,
    ) {
        (flat.0.y, velocity.0[2], colour.0.w, mass.0) = (1.0, flat.0.x, 2.0, 3.0);
        if entity == fuse.0 {
            blow_up();
        }
        (flat.0.x, velocity.0[0], colour.0.x) = (4.0, 5.0, 6.0);
    }
);

/// The entities whose `Velocity` was marked since the last call.
fn changes(world: &mut EntityManager) -> Vec<Entity> {
    world.insert_resource(Seen::default());
    world.run(see_changes).unwrap();
    world.get_resource::<Seen>().unwrap().0.clone()
}

/// Asserts that `act` leaves the same values and change marks with each setting. Returns the baseline's manager.
#[track_caller]
fn assert_all_agree(
    world: &EntityManager,
    case: usize,
    mut act: impl FnMut(&mut EntityManager),
) -> EntityManager {
    let mut outcome = |setting: Setting| {
        let mut world = setting.copy(world);
        changes(&mut world);
        act(&mut world);
        (bits(&world), changes(&mut world), world)
    };
    let (expected_bits, expected_changes, baseline) = outcome(BASELINE);
    assert!(expected_bits != bits(world), "case {case} changes nothing");
    for setting in other_settings() {
        let (bits, changes, world) = outcome(setting);
        assert_same(&bits, &expected_bits, (case, setting));
        assert!(changes == expected_changes, "case {case} marks other rows with {setting:?}");
        assert_eq!(world.check_invariants(), Ok(()));
    }
    baseline
}

fn versions(schedule: &mut Schedule, world: &mut EntityManager) -> Vec<Option<LoopVersion>> {
    schedule.profiled().run(world).unwrap();
    let profile = schedule.profile().unwrap();
    let (_commands, systems) = profile.timings().split_last().unwrap();
    systems.iter().map(|timing| timing.version()).collect()
}

#[test]
fn every_version_agrees_at_every_length_round_a_tile() {
    let mut schedule = systems::schedule();
    for len in (LONG_RUN - 2..=LONG_RUN + TILE + 2).chain([TILE, 1023, 1024, 1025, 4097]) {
        assert_all_agree(&scene(len).0, len, |world| _ = schedule.run(world).unwrap());
    }
}

#[test]
fn each_of_those_systems_has_tiles() {
    let versions = versions(&mut systems::schedule(), &mut TILED.copy(&scene(LONG_RUN).0));
    assert_eq!(Vec::from_iter(versions.iter().map(|version| version.unwrap().is_tiled())), [has_tiles(); 13]);
}

#[test]
fn every_version_agrees_on_threads() {
    let (world, _) = scene(20_011);
    let mut schedule = Schedule::new();
    schedule.threads(3).add_system(systems::in_parallel);
    assert_all_agree(&world, 0, |world| (0..3).for_each(|_| _ = schedule.run(world).unwrap()));
}

#[test]
fn every_version_agrees_with_joins_and_singles() -> Result<()> {
    let (mut world, ids) = scene(1000);
    world.spawn(Sun(Vec3::splat(3.0)))?;
    // The gaps cut the table into a short run and two long ones, which start in mid-tile.
    for (row, &source) in ids.iter().enumerate().filter(|(row, _)| ![10, 11, 401].contains(row)) {
        world.relate(source, Follows, ids[(row * 7 + 1) % ids.len()])?;
    }
    let mut schedule = Schedule::new();
    schedule.add_system((systems::toward_the_sun, systems::follow));
    assert_all_agree(&world, 0, |world| _ = schedule.run(world).unwrap());
    let versions = versions(&mut schedule, &mut TILED.copy(&world));
    assert!(versions.iter().all(|version| version.unwrap().is_tiled() == has_tiles()));
    Ok(())
}

#[test]
fn a_panic_keeps_the_earlier_rows_and_what_its_own_row_wrote() -> Result<()> {
    let (mut world, ids) = scene(LONG_RUN + TILE + 5);
    for row in (TILE - 1..=2 * TILE + 1).chain([0, 1, ids.len() - 6, ids.len() - 5, ids.len() - 1]) {
        world.insert_resource(Fuse(ids[row]));
        let after = assert_all_agree(&world, row, |world| assert_blows_up(|| world.run(explode)));
        for (at, &id) in ids.iter().enumerate() {
            let (old, new) = (world.get_component::<Flat>(id)?.0, after.get_component::<Flat>(id)?.0);
            let expected = [if at < row { 4.0 } else { old.x }, if at <= row { 1.0 } else { old.y }];
            assert_eq!(new.to_array(), expected, "row {at}, with a panic in {row}");
        }
    }
    let versions = versions(Schedule::new().add_system(explode), &mut {
        world.insert_resource(Fuse(Entity::DEAD));
        TILED.copy(&world)
    });
    assert_eq!(versions[0].unwrap().is_tiled(), has_tiles());
    Ok(())
}

/// Tables grow and shrink past the length at which tiles begin, and the manager is rolled back now and then.
#[test]
fn every_version_agrees_through_changes_and_rollback() {
    let mut schedule = systems::schedule();
    for seed in 0..3 {
        let (world, ids) = scene(900);
        assert_all_agree(&world, seed, |world| {
            let (mut dice, mut snapshot) = (Dice(seed as u64), world.snapshot().unwrap());
            for _ in 0..12 {
                let (choice, some) = (dice.below(6), &ids[dice.below(600)..][..dice.below(300)]);
                // A call on a dead entity fails, and changes nothing.
                match choice {
                    0 => some.iter().step_by(3).for_each(|&id| _ = world.kill_entity(id)),
                    1 => some.iter().for_each(|&id| _ = world.remove_component::<Flat>(id)),
                    2 => some.iter().for_each(|&id| _ = world.add_component(id, Absent([1.0, 2.0].into()))),
                    3 => some.iter().for_each(|&id| _ = world.remove_component::<Marker>(id)),
                    4 => snapshot = world.snapshot().unwrap(),
                    _ => world.restore(&snapshot).unwrap(),
                }
                schedule.run(world).unwrap();
            }
        });
    }
}

#[test]
fn only_a_plain_component_is_borrowed_as_a_copy() -> Result<()> {
    let (mut world, ids) = scene(LONG_RUN);
    let addresses: Arc<[AtomicUsize; 4]> = Arc::default();
    for (setting, is_copied) in [(TILED, has_tiles()), (Setting(None, Tiling::Never), false)] {
        let noted = addresses.clone();
        setting.apply(&mut world);
        world.run(system!(move |flat: &mut Flat, colour: &Colour, mass: &Mass, visits: &Visits| {
            noted[0].store(ptr::from_mut(flat).addr(), Relaxed);
            noted[1].store(ptr::from_ref(colour).addr(), Relaxed);
            noted[2].store(ptr::from_ref(mass).addr(), Relaxed);
            noted[3].store(ptr::from_ref(visits).addr(), Relaxed);
        }))?;
        let last = world.query::<(&Flat, &Colour, &Mass, &Visits)>().get(ids[LONG_RUN - 1])?;
        let stored: [*const (); 4] = [
            ptr::from_ref(last.0).cast(),
            ptr::from_ref(last.1).cast(),
            ptr::from_ref(last.2).cast(),
            ptr::from_ref(last.3).cast(),
        ];
        let moved = [0, 1, 2, 3].map(|at| addresses[at].load(Relaxed) != stored[at].addr());
        assert_eq!(moved, [is_copied, is_copied, false, false]);
    }
    Ok(())
}

#[test]
fn a_value_that_is_reached_in_two_ways_has_one_address() -> Result<()> {
    system!(
        fn by_query(entity: Entity, own: &Position, flat: &mut Flat, all: Query<&Position>) {
            flat.0.x = f32::from(ptr::eq(own, all.get(entity).unwrap()));
        }

        fn by_manager(entity: Entity, own: &Position, world: &EntityManager) {
            assert!(ptr::eq(own, world.get_component(entity).unwrap()));
        }
    );
    let mut world = TILED.copy(&scene(LONG_RUN).0);
    let versions = versions(Schedule::new().add_system((by_query, by_manager)), &mut world);
    assert_eq!([0, 1].map(|at| versions[at].unwrap().is_tiled()), [has_tiles(), false]);
    assert!(world.query::<&Flat>().iter().all(|flat| flat.0.x == 1.0));
    Ok(())
}

#[test]
fn a_system_that_could_keep_an_address_or_gain_nothing_has_no_tiles() {
    system!(
        fn with_a_resource(_: &mut Flat, _: ResMut<Delta>) {}
        fn with_a_local(_: &mut Flat, _: Local<usize>) {}
        fn with_commands(_: &mut Flat, _: Commands) {}
        fn reading(_: &Flat) {}
        fn on_scalars(_: &mut Mass) {}
        fn not_copy(_: &mut Visits) {}
        fn fallible(_: &mut Flat) -> Result<()> {
            Ok(())
        }
    );
    let mut schedule = Schedule::new();
    schedule.add_system((
        with_a_resource,
        with_a_local,
        with_commands,
        reading,
        on_scalars,
        not_copy,
        fallible,
    ));
    let versions = versions(&mut schedule, &mut TILED.copy(&scene(LONG_RUN).0));
    assert_eq!(Vec::from_iter(versions.iter().map(|version| version.unwrap().is_tiled())), [false; 7]);
}

#[test]
fn an_error_names_its_entity_however_the_run_is_divided() {
    let (world, ids) = scene(5000);
    let failing = [ids[3], ids[2048], ids[4999]];
    for setting in other_settings() {
        let system = system!(move |entity: Entity, _: &mut Flat| -> Result<(), &'static str> {
            if failing.contains(&entity) { Err("planned") } else { Ok(()) }
        });
        let error = setting.copy(&world).run(system).unwrap_err().to_string();
        assert_mentions(&error, &failing.map(|entity| entity.to_string()).each_ref().map(String::as_str));
    }
}

#[test]
fn a_profile_says_which_version_each_system_uses() {
    system!(
        fn per_entity(flat: &mut Flat) {
            flat.0.x += 1.0;
        }
        fn once(_: Res<Delta>) {}
        fn one_by_one(_: &mut Flat, _: Changed<Velocity>) {}
    );
    let (world, _) = scene(5000);
    let mut schedule = Schedule::new();
    schedule.add_system((per_entity, once, one_by_one));
    for set in InstructionSet::available() {
        for tiling in [Tiling::Never, Tiling::Timed, Tiling::Always] {
            // A copy of a manager keeps its setting.
            let mut world = Setting(Some(set), tiling).copy(&world).try_clone().unwrap();
            let [Some(version), None, None] = versions(&mut schedule, &mut world)[..] else { panic!() };
            assert_eq!(version.instruction_set(), set);
            if tiling != Tiling::Timed {
                assert_eq!(version.is_tiled(), tiling == Tiling::Always && set == InstructionSet::Avx2);
            }
            let name = format!("{set}{}", if version.is_tiled() { ", tiled" } else { "" });
            let table = schedule.profile().unwrap().to_string();
            assert!(table.lines().nth(1).unwrap().ends_with(&format!("%  {name}")), "{table}");
        }
    }
}
