//! bevy_ecs with bevy_app: frames, observers and prefabs. The shared types are wrapped, so that the
//! derive can give them its cloning and its mapping of entities.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy_app::{App, FixedMain, FixedUpdate, Last, Main, MainScheduleOrder, MainSchedulePlugin};
use bevy_app::{PostUpdate, PreUpdate, RunFixedMainLoop, Update};
use bevy_ecs::entity::EntityCloner;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel, SingleThreadedExecutor};

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload, case, fresh_case};

pub const ENTRIES: &[Entry] = &[
    (Kind::Frame, "single_threaded", |w| frames(w, usual_app())),
    (Kind::Frame, "bare", |w| frames(w, bare_app())),
    (Kind::Trigger, "resource", |w| trigger(w, observe_hits)),
    (Kind::Trigger, "captured", |w| trigger(w, observe_hits_captured)),
    (Kind::SpawnObserved, "resource", |w| spawn_observed(w, observe_adds)),
    (Kind::SpawnObserved, "captured", |w| spawn_observed(w, observe_adds_captured)),
    (Kind::Prefab, "cloner_opt_out", |w| {
        cloned(w, |world| {
            let mut builder = EntityCloner::build_opt_out(world);
            builder.deny::<Disabled>().linked_cloning(true);
            builder.finish()
        })
    }),
    (Kind::Prefab, "cloner_opt_in", |w| {
        cloned(w, |world| {
            let mut builder = EntityCloner::build_opt_in(world);
            builder.allow::<(Pos, Vel, Rot, Aim, ChildOf, Children)>().linked_cloning(true);
            builder.finish()
        })
    }),
    (Kind::Prefab, "by_hand", |&Workload { n, .. }| {
        fresh_case(World::new, move |world| (0..n).for_each(|_| _ = spawn_parts(world)), sum_parts)
    }),
];

#[derive(Component, Clone)]
struct Pos(Position);
#[derive(Component, Clone)]
struct Vel(Velocity);
#[derive(Component, Clone)]
struct Rot(Rotation);
#[derive(Component, Clone)]
struct Aim(#[entities] Entity);
#[derive(Component)]
struct Count<const N: usize>(f32);

#[derive(Resource)]
struct Total(u64);

#[derive(EntityEvent)]
struct Hit {
    entity: Entity,
    damage: u64,
}

/// `Last` stands for `Render`.
fn phases() -> [InternedScheduleLabel; 5] {
    [PreUpdate.intern(), FixedUpdate.intern(), Update.intern(), PostUpdate.intern(), Last.intern()]
}

/// Runs one fixed step in each frame, where bevy_time would.
fn usual_app() -> App {
    let mut app = App::new();
    app.add_systems(RunFixedMainLoop, |world: &mut World| world.run_schedule(FixedMain));
    app
}

/// Runs the five phases and nothing else.
fn bare_app() -> App {
    let mut app = App::empty();
    app.add_plugins(MainSchedulePlugin).main_mut().update_schedule = Some(Main.intern());
    app.world_mut().resource_mut::<MainScheduleOrder>().labels = phases().into();
    app
}

/// Small systems are many times slower on the default executor: see `tick_100_systems_default`.
fn use_one_thread(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

fn add_systems(app: &mut App) {
    #[inline(never)]
    fn add<const N: usize>(app: &mut App) {
        (0..ENTITIES_PER_SYSTEM).for_each(|_| _ = app.world_mut().spawn(Count::<N>(N as f32)));
        app.add_systems(phases()[N % 5], |mut counts: Query<&mut Count<N>>| {
            counts.iter_mut().for_each(|mut count| count.bypass_change_detection().0 += 1.0);
        });
    }
    repeat_100!(N => add::<N>(app));
}

fn frames(w: &Workload, mut app: App) -> Case {
    #[inline(never)]
    fn sum<const N: usize>(world: &mut World) -> u64 {
        let id = world.component_id::<Count<N>>().unwrap();
        let entities = world.archetypes().iter().filter(|a| a.contains(id)).flat_map(|a| a.entities());
        entities.map(|entity| hash(&[world.get::<Count<N>>(entity.id()).unwrap().0])).sum()
    }
    let is_empty = w.n == 0;
    if !is_empty {
        add_systems(&mut app);
    }
    use_one_thread(&mut app);
    case(app, App::update, move |app| {
        if is_empty {
            add_systems(app);
            use_one_thread(app);
            app.update();
        }
        let mut total = 0;
        repeat_100!(N => total += sum::<N>(app.world_mut()));
        total
    })
}

/// Returns what the observer has added up.
type ReadTotal = Box<dyn Fn(&World) -> u64>;

fn total_in_resource(world: &mut World) -> ReadTotal {
    world.insert_resource(Total(0));
    Box::new(|world| world.resource::<Total>().0)
}

/// A total that spares the observer a parameter. One thread writes it, so it needs no atomic addition.
fn captured_total() -> (impl Fn(u64) + Send + Sync, ReadTotal) {
    let total = Arc::new(AtomicU64::new(0));
    let written = total.clone();
    (move |more| written.store(written.load(Relaxed) + more, Relaxed), Box::new(move |_| total.load(Relaxed)))
}

fn observe_hits(world: &mut World) -> ReadTotal {
    world.add_observer(|hit: On<Hit>, positions: Query<&Pos>, mut total: ResMut<Total>| {
        total.0 += read(&positions.get(hit.entity).unwrap().0) + hit.damage;
    });
    total_in_resource(world)
}

fn observe_hits_captured(world: &mut World) -> ReadTotal {
    let (add, total) = captured_total();
    world.add_observer(move |hit: On<Hit>, positions: Query<&Pos>| {
        add(read(&positions.get(hit.entity).unwrap().0) + hit.damage);
    });
    total
}

fn observe_adds(world: &mut World) -> ReadTotal {
    world.add_observer(|added: On<Add<Pos>>, positions: Query<&Pos>, mut total: ResMut<Total>| {
        total.0 += read(&positions.get(added.entity).unwrap().0);
    });
    total_in_resource(world)
}

fn observe_adds_captured(world: &mut World) -> ReadTotal {
    let (add, total) = captured_total();
    world.add_observer(move |added: On<Add<Pos>>, positions: Query<&Pos>| {
        add(read(&positions.get(added.entity).unwrap().0));
    });
    total
}

fn observed(observe: fn(&mut World) -> ReadTotal) -> (World, ReadTotal) {
    let mut world = World::new();
    let total = observe(&mut world);
    world.flush();
    (world, total)
}

fn spawn_two(world: &mut World, i: usize) -> Entity {
    let (p, v) = two(i);
    world.spawn((Pos(p), Vel(v))).id()
}

fn trigger(w: &Workload, observe: fn(&mut World) -> ReadTotal) -> Case {
    let (mut world, total) = observed(observe);
    let ids: Vec<_> = (0..w.n).map(|i| spawn_two(&mut world, i)).collect();
    case(
        world,
        move |world| ids.iter().for_each(|&entity| world.trigger(Hit { entity, damage: 3 })),
        move |world| total(world),
    )
}

fn spawn_observed(&Workload { n, .. }: &Workload, observe: fn(&mut World) -> ReadTotal) -> Case {
    fresh_case(
        move || observed(observe),
        move |(world, _)| (0..n).for_each(|i| _ = spawn_two(world, i)),
        |(world, total)| {
            let stored = world.query::<(&Pos, &Vel)>().iter(world).map(|(p, v)| hash_two((&p.0, &v.0))).sum::<u64>();
            stored + total(world)
        },
    )
}

fn spawn_parts(world: &mut World) -> [Entity; PARTS] {
    let mut ids = [Entity::PLACEHOLDER; PARTS];
    for i in 0..PARTS {
        let (p, v, r) = part(i);
        let values = (Pos(p), Vel(v), Rot(r));
        ids[i] = if i == 0 {
            world.spawn(values).id()
        } else if i < PARTS - 1 {
            world.spawn((values, ChildOf(ids[parent_of_part(i)]))).id()
        } else {
            world.spawn((values, ChildOf(ids[parent_of_part(i)]), Aim(ids[0]))).id()
        };
    }
    ids
}

/// One cloner serves all instances.
fn cloned(&Workload { n, .. }: &Workload, cloner: fn(&mut World) -> EntityCloner) -> Case {
    let new = move || {
        let mut world = World::new();
        let parts = spawn_parts(&mut world);
        parts.iter().for_each(|&id| _ = world.entity_mut(id).insert(Disabled));
        let cloner = cloner(&mut world);
        (world, cloner, parts[0])
    };
    fresh_case(
        new,
        move |(world, cloner, prefab)| (0..n).for_each(|_| _ = cloner.spawn_clone(world, *prefab)),
        |(world, ..)| sum_parts(world),
    )
}

/// Queries skip the prefab, so an id that still points into it fails here.
fn sum_parts(world: &mut World) -> u64 {
    let mut positions = world.query::<&Pos>();
    let mut parts = world.query::<(&Pos, &Vel, &Rot, Option<&ChildOf>, Option<&Aim>)>();
    let mut at = |id| positions.get(world, id).unwrap().0;
    let hashes = parts.iter(world).map(|(p, v, r, parent, aim)| {
        hash_part((&p.0, &v.0, &r.0), parent.map(|parent| at(parent.0)), aim.map(|aim| at(aim.0)))
    });
    hashes.sum()
}
