//! `Near` among a system's parameters, and in a schedule.

use ecs::app::prelude::*;

use crate::{Mass, Position, Prey, scattered};

system!(
    /// The result depends on the order of the neighbours.
    #[parallel]
    pub fn drift(at: &mut Position, mass: &mut Mass, near: Near<Position, Mass>) {
        for other in near.within(at.point(), 1.5) {
            mass.0 = mass.0.wrapping_mul(31).wrapping_add(other.data.0);
            at.0 = [at.0[0] + other.offset[1] * 0.1, at.0[1] - other.offset[0] * 0.05];
        }
    }
);

#[derive(Resource, Clone, Default)]
struct Seen(Vec<u32>);

#[test]
fn a_system_sees_the_values_from_its_start_while_it_writes_them() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch([1, 10, 100].map(|mass| (Position([0.0; 2]), Mass(mass))))?;
    world.run(system!(|at: &mut Position, mass: &mut Mass, near: Near<Position, Mass>| {
        mass.0 = near.within(at.point(), 0.0).map(|other| other.data.0).sum();
        at.0 = [9.0; 2];
    }))?;
    assert!(world.query::<&Mass>().iter().all(|mass| mass.0 == 111));
    Ok(())
}

#[test]
fn data_and_filter_decide_who_is_found() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let at = Position([0.0; 2]);
    world.spawn((at, Prey))?;
    world.spawn((at, Mass(1), Name::new("wolf")))?;
    world.spawn((at, Mass(2), Prey))?;
    let hidden = world.spawn((at, Mass(3), Prey))?;
    world.disable(hidden)?;
    world.insert_resource(Seen::default());

    #[derive(SystemParam)]
    struct Senses<'w> {
        prey: Near<'w, Position, Mass, With<Prey>>,
        hidden: Near<'w, Position, Mass, With<Disabled>>,
    }
    world.run(system!(|senses: Senses,
                        all: Near<Position, (Mass, Option<Name>)>,
                        mut seen: ResMut<Seen>| {
        seen.0.extend(senses.prey.within([0.0; 2], 1.0).map(|other| other.data.0));
        seen.0.extend(senses.hidden.within([0.0; 2], 1.0).map(|other| other.data.0));
        seen.0.extend(all.k_nearest([0.0; 2], 1.0, 9).map(|other| u32::from(other.data.1.is_some())));
    }))?;
    assert_eq!(world.get_resource::<Seen>()?.0, [2, 3, 1, 0]);
    Ok(())
}

#[test]
fn the_result_is_the_same_on_any_number_of_threads() -> ecs::Result<()> {
    #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    struct Tally<const N: usize>(usize);

    system!(
        #[parallel]
        fn tally<const N: usize>(at: &Position, tally: &mut Tally<N>, near: Near<Position, Mass>) {
            tally.0 += near.within(at.point(), N as f32).count();
        }
    );
    let run = |threads: usize| -> ecs::Result<u64> {
        let mut world = scattered(2_000, 40.0);
        for entity in Vec::from_iter(world.entities()) {
            world.add_components(entity, (Tally::<1>(0), Tally::<2>(0)))?;
        }
        let mut schedule = Schedule::new();
        schedule.add_system((tally::<1>, tally::<2>, drift)).threads(threads);
        (0..4).try_for_each(|_| schedule.run(&mut world).map(drop))?;
        world.checksum()
    };
    assert_eq!(run(1)?, run(4)?);
    Ok(())
}

#[test]
fn to_other_systems_it_reads_what_it_copies() {
    system!(
        fn look(_: Near<Position, Mass, With<Prey>>) {}
        fn grow(_: &mut Mass) {}
    );
    let mut schedule = Schedule::new();
    schedule.add_system((look, grow));
    let listing = schedule.to_string();
    let line = listing.lines().find(|line| line.contains("look")).unwrap();
    assert!(line.contains("Mass") && line.contains("Position"), "{listing}");
}

/// A `Single` marks its column when it is fetched, before a `Near` reads the column's version.
#[test]
fn a_write_through_a_single_beside_it_is_seen_by_the_next_near_and_by_snapshots() -> ecs::Result<()> {
    system!(
        fn step(
            _: Near<Position>,
            mut at: Single<&mut Position>,
            again: Near<Position>,
            other: Near<Position, Mass>,
        ) {
            assert_eq!(again.within(at.0, 0.0).count() + other.within(at.0, 0.0).count(), 2);
            at.0[0] += 1.0;
        }
    );
    let mut world = EntityManager::new();
    world.spawn((Position([0.0; 2]), Mass(0)))?;
    let mut snapshot = world.snapshot()?;
    for _ in 0..3 {
        world.run(step)?;
        world.snapshot_into(&mut snapshot)?;
    }
    world.run(step)?;
    world.restore(&snapshot)?;
    assert_eq!(world.query::<&Position>().single()?.0, [3.0, 0.0]);
    Ok(())
}

#[test]
fn an_observer_sees_each_change_before_it() -> ecs::Result<()> {
    system!(
        #[observer]
        fn arrive(_: OnAdd<Position>, at: &Position, near: Near<Position>, mut seen: ResMut<Seen>) {
            seen.0.push(near.within(at.point(), 1.0).count() as u32);
        }
    );
    let mut world = EntityManager::new();
    world.insert_resource(Seen::default());
    world.observe(arrive)?;
    for x in [0.0, 0.5, 7.0, 1.0] {
        world.spawn(Position([x, 0.0]))?;
    }
    assert_eq!(world.get_resource::<Seen>()?.0, [1, 2, 1, 3]);
    Ok(())
}

#[test]
fn sorting_by_space_brings_neighbours_together_and_keeps_every_value() -> ecs::Result<()> {
    let mut world = scattered(4_000, 60.0);
    let values = |world: &EntityManager| {
        let rows = world.query::<(Entity, &Position, &Mass)>().iter();
        std::collections::BTreeMap::from_iter(rows.map(|(entity, at, mass)| (entity, (*at, *mass))))
    };
    let path = |world: &EntityManager| {
        let points = Vec::from_iter(world.query::<&Position>().iter().map(Position::point));
        points.windows(2).map(|pair| (pair[0][0] - pair[1][0]).hypot(pair[0][1] - pair[1][1])).sum::<f32>()
    };
    let (before, length) = (values(&world), path(&world));
    let mut deferred = world.try_clone()?;
    world.sort_by_space::<Position>()?;
    assert!(path(&world) < length / 10.0);
    assert_eq!(values(&world), before);

    deferred.run(system!(|mut commands: Commands| commands.sort_by_space::<Position>()))?;
    assert!(deferred.entities().eq(world.entities()));
    world.freeze();
    assert!(matches!(world.sort_by_space::<Position>(), Err(ecs::Error::Frozen)));
    Ok(())
}

mod own_names {
    use ecs::prelude::*;

    use self::game::*;

    mod game {
        pub struct Near(pub u8);
        pub struct Space(pub u8);
        pub struct Spatial(pub u8);
    }

    #[test]
    fn the_released_prelude_leaves_these_names_to_the_game() {
        assert_eq!(usize::from(Near(1).0 + Space(1).0 + Spatial(1).0), 3 + EntityManager::new().len());
    }
}
