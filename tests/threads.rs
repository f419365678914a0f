//! Threads: whatever their number, the result is that of the serial order.
//!
//! Work goes to other threads only if it is slow, so these systems sleep. No result depends on how
//! long they take.
//!
//! To test the build without threads, pass `-p ecs-workspace` with `--no-default-features`: the
//! other members of the workspace would turn `parallel` on again.

mod common;

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

use common::{Dice, assert_blows_up, blow_up, dump, mix, size, sorted};
use ecs::prelude::*;
use ecs::{Result, SystemConfig};

const PARALLEL: bool = cfg!(feature = "parallel");

#[derive(Component, Clone, Debug)]
struct A(u64);

#[derive(Component, Clone, Debug)]
#[component(track)]
struct B(u64);

#[derive(Component, Clone, Debug)]
#[component(sparse, track)]
struct C(u64);

#[derive(Resource, Debug, Default)]
struct Sum<const N: usize>(u64);

impl<const N: usize> Sum<N> {
    /// Depends on the order of the calls.
    fn add(&mut self, value: u64) {
        self.0 = mix(self.0 ^ value);
    }
}

#[derive(Event)]
struct Ping(u64);

/// The threads that ran something.
#[derive(Resource, Default)]
struct Seen(Mutex<HashSet<ThreadId>>);

impl Seen {
    fn note(&self) {
        self.0.lock().unwrap().insert(thread::current().id());
    }

    fn toil(&self) {
        self.note();
        thread::sleep(Duration::from_micros(150));
    }

    /// Makes a loop over entities slow.
    fn toil_for(&self, entity: Entity) {
        if entity.index().is_multiple_of(64) {
            self.toil();
        }
    }
}

fn workers(world: &EntityManager) -> usize {
    let seen = world.get_resource::<Seen>().unwrap().0.lock().unwrap();
    seen.iter().filter(|&&id| id != thread::current().id()).count()
}

fn populated(count: usize) -> EntityManager {
    let mut world = EntityManager::new();
    world.insert_resource(Seen::default());
    world.insert_resource(Sum::<0>(0));
    world.insert_resource(Sum::<1>(0));
    world.insert_resource(Sum::<2>(0));
    for n in 0..count as u64 {
        match n % 5 {
            0 => world.spawn(A(n)),
            1 => world.spawn((A(n), B(n), C(n))),
            2 => world.spawn((B(n), C(n))),
            _ => world.spawn((A(n), B(n))),
        }
        .unwrap();
    }
    world
}

system!(
    fn stir_a(mut all: Query<&mut A>, sum: Res<Sum<0>>, seen: Res<Seen>) {
        seen.toil();
        all.for_each(|a| a.0 = mix(a.0 ^ sum.0));
    }

    fn stir_b(mut all: Query<(Mut<B>, Option<&A>)>, seen: Res<Seen>) {
        seen.toil();
        for (mut b, a) in &mut all {
            if mix(b.0 ^ a.map_or(0, |a| a.0)).is_multiple_of(3) {
                b.0 = mix(b.0);
            }
        }
    }

    fn stir_c(mut all: Query<(Entity, &mut C)>, sum: Res<Sum<1>>, seen: Res<Seen>) {
        all.par_for_each(|(entity, c)| {
            seen.toil_for(entity);
            c.0 = mix(c.0 ^ sum.0);
        });
    }

    fn sum_a<const N: usize>(all: Query<&A>, mut sum: ResMut<Sum<N>>, seen: Res<Seen>) {
        seen.toil();
        all.iter().for_each(|a| sum.add(a.0));
    }

    fn sum_changes<T: Component, const N: usize>(
        changed: Query<Entity, Changed<T>>,
        mut removed: Removed<T>,
        mut sum: ResMut<Sum<N>>,
        seen: Res<Seen>,
    ) {
        seen.toil();
        changed.iter().chain(removed.read()).for_each(|entity| sum.add(entity.to_bits()));
    }

    fn send<const N: usize>(mut pings: EventWriter<Ping>, sum: Res<Sum<N>>, seen: Res<Seen>) {
        seen.toil();
        pings.send(Ping(sum.0));
    }

    fn receive<const N: usize>(mut pings: EventReader<Ping>, mut sum: ResMut<Sum<N>>, seen: Res<Seen>) {
        seen.toil();
        pings.read().for_each(|ping| sum.add(ping.0));
    }

    fn breed<const N: usize>(mut commands: Commands, mut sum: ResMut<Sum<N>>, seen: Res<Seen>) {
        seen.toil();
        let id = commands.spawn((A(sum.0), B(N as u64)));
        sum.add(id.to_bits());
    }

    #[parallel]
    fn churn(entity: Entity, mut b: Mut<B>, mut commands: ParCommands, seen: Res<Seen>) {
        seen.toil_for(entity);
        match mix(b.0) % 32 {
            0 => commands.kill_entity(entity),
            1 => commands.spawn((A(b.0), B(mix(b.0)))),
            2 => commands.add_component(entity, C(b.0)),
            3 => commands.remove_component::<C>(entity),
            4..12 => b.0 += 1,
            _ => {}
        }
    }

    fn complain(a: &A) -> Result<(), String> {
        if a.0.is_multiple_of(97) { Err(a.0.to_string()) } else { Ok(()) }
    }

    fn even<const N: usize>(sum: Res<Sum<N>>, mut asked: Local<u64>) -> bool {
        *asked += 1;
        (sum.0 ^ *asked).is_multiple_of(2)
    }

    fn idle(seen: Res<Seen>) {
        seen.toil();
    }
);

fn any_system(dice: &mut Dice) -> SystemConfig {
    let system = match dice.below(19) {
        0 => stir_a.into_config(),
        1 => stir_b.into_config(),
        2 => stir_c.into_config(),
        3 => sum_a::<0>.into_config(),
        4 => sum_a::<1>.into_config(),
        5 => sum_changes::<B, 0>.into_config(),
        6 => sum_changes::<B, 2>.into_config(),
        7 => sum_changes::<C, 1>.into_config(),
        8 => send::<0>.into_config(),
        9 => send::<1>.into_config(),
        10 => receive::<1>.into_config(),
        11 => receive::<2>.into_config(),
        12 => breed::<0>.into_config(),
        13 => breed::<2>.into_config(),
        14 | 15 => churn.into_config(),
        16 => complain.into_config(),
        17 => (any_system(dice), any_system(dice)).into_config(),
        _ => (|world: &mut EntityManager| world.spawn(C(world.len() as u64)).map(drop)).into_config(),
    };
    match dice.below(12) {
        0 => system.run_if(even::<0>),
        1 => system.run_if(even::<2>),
        2 => system.on_calling_thread(),
        3 if dice.below(2) == 0 => system.after(idle),
        _ => system,
    }
}

/// Everything that a generated schedule did, and how many workers had a part in it.
fn play(seed: u64, threads: usize) -> (Vec<String>, usize) {
    let (mut dice, mut schedule, mut world) = (Dice(seed), Schedule::new(), populated(size(400, 20)));
    let length = 6 + dice.below(8);
    let idle_at = dice.below(length);
    for position in 0..length {
        schedule.add_system(any_system(&mut dice));
        if position == idle_at {
            schedule.add_system(idle);
        }
        if dice.below(8) == 0 {
            schedule.flush();
        }
    }
    schedule.threads(threads);
    let mut story = Vec::from_iter((0..4).map(|_| match schedule.run(&mut world) {
        Ok(report) => format!("{report:?}"),
        Err(error) => format!("{:?}", error.report().unwrap()),
    }));
    story.extend(dump(&world));
    story.extend(world.query::<(Entity, &C)>().iter().map(|row| format!("{row:?}")));
    let sums =
        (world.get_resource::<Sum<0>>(), world.get_resource::<Sum<1>>(), world.get_resource::<Sum<2>>());
    story.push(format!("{sums:?}"));
    story.push(world.create_entity().unwrap().to_string());
    (story, workers(&world))
}

#[test]
fn generated_schedules_give_the_serial_result_on_any_number_of_threads() {
    let mut all_workers = 0;
    for seed in 0..size(24, 1) as u64 {
        let (serial, workers) = play(seed, 1);
        assert_eq!(workers, 0);
        for threads in [2, 3, 8] {
            let (story, workers) = play(seed, threads);
            assert_eq!(story, serial, "seed {seed} on {threads} threads");
            all_workers += workers;
        }
    }
    assert_eq!(all_workers > 0, PARALLEL);
}

#[test]
fn without_threads_every_system_runs_on_the_calling_thread() -> Result<()> {
    let (mut world, mut schedule) = (populated(10), Schedule::new());
    schedule.add_system((idle, idle, stir_a, stir_b));
    for _ in 0..3 {
        schedule.run(&mut world)?;
    }
    assert_eq!(workers(&world), 0);
    Ok(())
}

#[cfg(feature = "parallel")]
#[test]
fn heavy_systems_that_do_not_conflict_run_at_the_same_time() -> Result<()> {
    use std::sync::Condvar;

    /// How many systems are inside, and whether two ever were.
    #[derive(Resource, Default)]
    struct Room(Mutex<(u32, bool)>, Condvar);
    system!(
        fn visit(room: Res<Room>) {
            let mut state = room.0.lock().unwrap();
            *state = (state.0 + 1, state.1 || state.0 > 0);
            room.1.notify_all();
            let wait = room.1.wait_timeout_while(state, Duration::from_millis(50), |state| !state.1);
            wait.unwrap().0.0 -= 1;
        }
    );
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    world.insert_resource(Room::default());
    schedule.add_system((visit, visit)).threads(2);
    for _ in 0..200 {
        schedule.run(&mut world)?;
        if world.get_resource::<Room>()?.0.lock().unwrap().1 {
            return Ok(());
        }
    }
    panic!("the two never met");
}

#[test]
fn pinned_systems_and_those_that_take_the_manager_stay_on_the_calling_thread() -> Result<()> {
    #[derive(Resource)]
    struct Home(ThreadId);
    system!(
        fn draw(home: Res<Home>, seen: Res<Seen>) {
            seen.toil();
            assert_eq!(thread::current().id(), home.0);
        }
        fn inspect(world: &EntityManager) {
            assert_eq!(thread::current().id(), world.get_resource::<Home>().unwrap().0);
        }
    );
    let (mut world, mut schedule) = (populated(0), Schedule::new());
    world.insert_resource(Home(thread::current().id()));
    schedule.add_system((idle, draw.on_calling_thread(), idle, inspect, idle, idle)).threads(3);
    for _ in 0..5 {
        schedule.run(&mut world)?;
    }
    assert_eq!(workers(&world) > 0, PARALLEL);
    Ok(())
}

system!(
    #[parallel]
    fn increment(entity: Entity, a: &mut A, seen: Res<Seen>) {
        seen.toil_for(entity);
        a.0 += 1;
    }
);

#[test]
fn a_parallel_system_visits_each_entity_once_on_the_schedules_threads() -> Result<()> {
    for threads in [1, 2, 5] {
        let mut world = populated(size(3_000, 300));
        Schedule::new().add_system(increment).threads(threads).run(&mut world)?;
        assert!(world.query::<(Entity, &A)>().iter().all(|(e, a)| a.0 == u64::from(e.index()) + 1));
        assert_eq!(workers(&world) > 0, PARALLEL && threads > 1);
        assert!(workers(&world) <= threads);
    }
    Ok(())
}

#[test]
#[cfg_attr(miri, ignore = "too many rows")]
fn a_large_light_loop_visits_each_entity_once() -> Result<()> {
    let mut world = EntityManager::new();
    world.spawn_batch((0..100_003).map(A))?;
    world.spawn_batch((100_003..200_001).map(|n| (A(n), B(n))))?;
    world.query_mut::<&mut A>()?.par_for_each(|a| a.0 += 1);
    assert!(world.query::<(Entity, &A)>().iter().all(|(e, a)| a.0 == u64::from(e.index()) + 1));
    Ok(())
}

#[test]
fn parallel_loops_use_the_current_pool() -> Result<()> {
    system!(
        #[parallel]
        fn in_pool(entity: Entity, _: &A, seen: Res<Seen>) {
            seen.toil_for(entity);
            assert_eq!(thread::current().name(), Some("mine"));
        }
    );
    let pool = rayon_core::ThreadPoolBuilder::new().num_threads(3).thread_name(|_| "mine".into());
    let (mut world, seen) = (populated(size(3_000, 300)), Seen::default());
    pool.build().unwrap().install(|| {
        world.query::<Entity>().par_for_each(|entity| {
            seen.toil_for(entity);
            assert_eq!(thread::current().name(), Some("mine"));
        });
        world.run(in_pool).map(drop)
    })
}

#[test]
fn what_a_parallel_body_queues_applies_in_iteration_order() -> Result<()> {
    #[derive(Resource, Default)]
    struct Order(Vec<Entity>);
    #[derive(Component)]
    struct Shadow(Entity);
    system!(
        #[parallel]
        fn announce(entity: Entity, _: With<A>, mut commands: ParCommands, seen: Res<Seen>) {
            seen.toil_for(entity);
            commands.queue(move |world| world.get_resource_mut::<Order>().map(|order| order.0.push(entity)));
            commands.spawn(Shadow(entity));
        }
    );
    let mut world = populated(size(3_000, 300));
    world.insert_resource(Order::default());
    let expected = Vec::from_iter(world.get_all_entities_possessing_component::<A>());
    Schedule::new().add_system(announce).threads(4).run(&mut world)?;
    assert_eq!(world.get_resource::<Order>()?.0, expected);
    let by_id = sorted(world.query::<(Entity, &Shadow)>().iter().map(|(id, shadow)| (id, shadow.0)));
    assert_eq!(Vec::from_iter(by_id.into_iter().map(|pair| pair.1)), expected);
    assert_eq!(workers(&world) > 0, PARALLEL);
    Ok(())
}

#[test]
fn parallel_writes_are_tracked_row_by_row() -> Result<()> {
    #[derive(Resource, Default)]
    struct Found(Vec<Entity>, Vec<Entity>);
    system!(
        #[parallel]
        fn touch(entity: Entity, mut b: Mut<B>, c: Option<Mut<C>>, seen: Res<Seen>) {
            seen.toil_for(entity);
            if entity.index().is_multiple_of(7) {
                b.0 += 1;
            } else if let Some(mut c) = c {
                c.0 += 1;
            }
        }
        fn watch(b: Query<Entity, Changed<B>>, c: Query<Entity, Changed<C>>, mut found: ResMut<Found>) {
            *found = Found(sorted(&b), sorted(&c));
        }
    );
    let (mut world, mut schedule) = (populated(size(9_000, 300)), Schedule::new());
    world.insert_resource(Found::default());
    schedule.add_system((touch, watch)).threads(4).run(&mut world)?;
    schedule.run(&mut world)?;
    let seventh = |entity: &Entity| entity.index().is_multiple_of(7);
    let found = world.get_resource::<Found>()?;
    assert_eq!(found.0, sorted(world.get_all_entities_possessing_component::<B>().filter(seventh)));
    assert_eq!(found.1, sorted(world.get_all_entities_possessing_component::<C>().filter(|e| !seventh(e))));
    assert_eq!(workers(&world) > 0, PARALLEL);
    Ok(())
}

#[derive(Resource)]
struct Armed;

#[test]
fn a_panic_beside_other_systems_reaches_the_caller_and_the_schedule_runs_again() -> Result<()> {
    system!(
        fn fragile(armed: Option<Res<Armed>>, seen: Res<Seen>) {
            seen.toil();
            if armed.is_some() {
                blow_up();
            }
        }
    );
    let (mut world, mut schedule) = (populated(0), Schedule::new());
    schedule.add_system((breed::<0>, fragile, idle)).threads(3);
    schedule.run(&mut world)?;
    schedule.run(&mut world)?;
    world.insert_resource(Armed);
    assert_blows_up(|| schedule.run(&mut world));
    assert_eq!(world.len(), 2);
    world.remove_resource::<Armed>();
    schedule.run(&mut world)?;
    assert_eq!(world.len(), 3);
    assert_eq!(workers(&world) > 0, PARALLEL);
    Ok(())
}

#[test]
fn a_panic_in_a_parallel_body_discards_the_commands_of_every_thread() -> Result<()> {
    const COUNT: usize = size(2_000, 300);
    system!(
        #[parallel]
        fn fragile(entity: Entity, armed: Option<Res<Armed>>, mut commands: ParCommands, seen: Res<Seen>) {
            seen.toil_for(entity);
            commands.spawn(());
            if armed.is_some() && entity.index() as usize == COUNT - 1 {
                blow_up();
            }
        }
    );
    let (mut world, mut schedule) = (populated(COUNT), Schedule::new());
    schedule.add_system(fragile).threads(3);
    world.insert_resource(Armed);
    assert_blows_up(|| schedule.run(&mut world));
    assert_eq!(world.len(), COUNT);
    world.remove_resource::<Armed>();
    schedule.run(&mut world)?;
    assert_eq!(world.len(), 2 * COUNT);
    Ok(())
}
