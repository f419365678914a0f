//! What allocates and what does not, by a counting allocator.

mod common;
#[path = "common/counting.rs"]
mod counting;

use common::size;
use counting::cost;
use ecs::prelude::*;
use ecs::{Error, Result};

#[derive(Component, Clone, Copy)]
struct Position([f32; 3]);

#[derive(Component, Clone, Copy)]
struct Velocity([f32; 3]);

#[derive(Component, Clone, Copy)]
#[component(track)]
struct Age(u32);

#[derive(Component)]
#[component(sparse)]
struct Burning;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(index)]
struct Serial(usize);

#[derive(Resource, Default)]
struct Tally(usize);

#[derive(Event)]
struct Died;

fn body() -> (Position, Velocity) {
    (Position([0.0; 3]), Velocity([1.0; 3]))
}

system!(
    fn movement(position: &mut Position, velocity: &Velocity) {
        position.0[0] += velocity.0[0];
    }

    fn ageing(entity: Entity, age: &mut Age, mut commands: Commands, mut deaths: EventWriter<Died>) {
        age.0 += 1;
        match age.0 {
            2 => commands.add_component(entity, Burning),
            3 => commands.remove_component::<Velocity>(entity),
            4 => {
                commands.kill_entity(entity);
                commands.spawn((body(), Age(0)));
                deaths.send(Died);
            }
            _ => {}
        }
    }

    fn census(
        new: Query<&Position, Added<Age>>,
        burning: Query<&Age, With<Burning>>,
        mut gone: Removed<Age>,
        mut deaths: EventReader<Died>,
        mut tally: ResMut<Tally>,
    ) {
        tally.0 += new.iter().count() + burning.count() + gone.read().count() + deaths.read().count();
    }

    fn inspect(world: &mut EntityManager, mut runs: Local<usize>) -> Result<()> {
        *runs += world.query_mut::<&mut Position>()?.count();
        Ok(())
    }

    fn always(_: Res<Tally>) -> bool {
        true
    }
);

#[test]
fn the_allocator_counts() {
    assert_eq!(cost(|| Ok(_ = std::hint::black_box(vec![0_u8; 10]))), (1, 0));
}

#[test]
fn a_steady_tick_allocates_nothing() -> Result<()> {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_resource(Tally::default());
    world.spawn_batch((0..size(40, 4) as u32).map(|n| (body(), Age(n % 4))))?;
    schedule.add_system((movement, ageing).run_if(always)).flush().add_system((census, inspect));
    schedule.add_system(|_: &mut EntityManager| {});
    let mut ticks = |count| (0..count).try_for_each(|_| schedule.run(&mut world).map(drop));
    ticks(10)?;
    // Long enough for the queues of events to reach their limit.
    assert_eq!(cost(|| ticks(size(4_000, 10))), (0, 0));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many rounds")]
fn memory_is_flat_under_endless_spawning_and_killing() -> Result<()> {
    let (mut world, mut idle, mut serials) = (EntityManager::new(), Schedule::new(), 0..);
    let mut rounds = |count| {
        (0..count).try_for_each(|_| {
            let parent = world.spawn(body())?;
            for serial in serials.by_ref().take(20) {
                let child = world.spawn((Age(0), Burning, Serial(serial)))?;
                world.relate(child, ChildOf, parent)?;
                world.send(Died);
            }
            world.kill_entity(parent)?;
            idle.run(&mut world).map(drop)
        })
    };
    rounds(1_000)?;
    // A hash table may grow once more, by a little, as its seed decides.
    let growth = cost(|| rounds(2_000)).1;
    assert!(growth < 8_000, "{growth} bytes for 42,000 entities");
    Ok(())
}

#[test]
fn a_miss_allocates_nothing() -> Result<()> {
    let mut world = EntityManager::new();
    let (alive, dead) = (world.spawn(body())?, world.spawn(Age(0))?);
    world.kill_entity(dead)?;
    let huge = Entity::from_bits(alive.to_bits() + 4_000_000_000).unwrap();
    let stranger = EntityManager::with_tag(1).create_entity()?;
    let mut miss = || {
        for entity in [alive, dead, huge, stranger] {
            assert!(world.get_component::<Age>(entity).is_err());
            assert!(world.get_component_mut::<Age>(entity).is_err());
            assert!(world.get_component_by_name(entity, "Age").is_err());
            assert!(world.remove_component::<Age>(entity).is_err());
            assert!(world.remove_component::<Burning>(entity).is_err());
            assert!(world.query::<(&Position, &Age)>().get(entity).is_err());
            assert!(world.get_relation::<ChildOf>(entity, alive).is_err());
        }
        assert!(matches!(world.kill_entity(huge), Err(Error::NoSuchEntity { .. })));
        assert!(world.add_component(huge, Burning).is_err());
        assert!(world.query::<&Age>().single().is_err());
        assert!(world.get_resource::<Tally>().is_err());
        assert_eq!(world.find(&Serial(1)).count(), 0);
        Ok(())
    };
    // The first use of each type and query is looked up and remembered.
    assert!(cost(&mut miss).1 < 100_000);
    assert_eq!(cost(miss), (0, 0));
    Ok(())
}

#[test]
fn spawning_into_reserved_room_allocates_nothing() -> Result<()> {
    let (mut world, count) = (EntityManager::new(), size(1_000, 20));
    world.spawn(body())?;
    world.reserve::<(Position, Velocity)>(count)?;
    assert_eq!(cost(|| (0..count).try_for_each(|_| world.spawn(body()).map(drop))), (0, 0));
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many rows")]
fn an_entity_costs_its_components_and_sixteen_bytes() -> Result<()> {
    const COUNT: isize = 65_536;
    let mut world = EntityManager::new();
    let grown = cost(|| world.spawn_batch((0..COUNT).map(|_| body())).map(drop)).1;
    assert_eq!(grown / COUNT, size_of_val(&body()) as isize + 16);
    world.clear()?;
    let freed = -cost(|| {
        world.shrink_to_fit();
        Ok(())
    })
    .1;
    assert!(freed / COUNT >= size_of_val(&body()) as isize);
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many rows")]
fn rolling_back_plain_data_reuses_its_memory() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..10_000).map(|_| body()))?;
    let mut snapshot = world.snapshot()?;
    let mut roll = || world.snapshot_into(&mut snapshot).and_then(|()| world.restore(&snapshot));
    roll()?;
    assert_eq!(cost(roll), (0, 0));
    Ok(())
}

#[derive(Component)]
struct Bit<const N: usize>;

/// Leads one entity through sets of components, each one toggle from the last.
fn wander(world: &mut EntityManager, entity: Entity, steps: std::ops::Range<u32>) -> Result<()> {
    fn toggle<const N: usize>(world: &mut EntityManager, entity: Entity) -> Result<()> {
        world
            .remove_component::<Bit<N>>(entity)
            .map(drop)
            .or_else(|_| world.add_component(entity, Bit::<N>).map(drop))
    }
    let toggles = [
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
        toggle::<12>,
    ];
    steps.into_iter().try_for_each(|step| toggles[step.trailing_zeros() as usize](world, entity))
}

#[test]
#[cfg_attr(miri, ignore = "makes thousands of tables")]
fn memory_follows_the_tables_in_use_but_reserved_room_stays() -> Result<()> {
    let mut world = EntityManager::new();
    world.reserve::<Position>(1000)?;
    let entity = world.create_entity()?;
    let (_, first) = cost(|| wander(&mut world, entity, 1..1024));
    let (_, later) = cost(|| wander(&mut world, entity, 1024..8192));
    assert!(later < first, "{first} bytes for the first 1,024 tables, and {later} more for the next 7,168");

    world.spawn(Position([0.0; 3]))?;
    assert_eq!(cost(|| (1..900).try_for_each(|_| world.spawn(Position([0.0; 3])).map(drop))).0, 0);
    Ok(())
}
