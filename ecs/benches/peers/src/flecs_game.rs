//! flecs_ecs: frames, observers and prefabs. Its component trait can only be derived, so the shared
//! types are wrapped.

use std::cell::Cell;
use std::rc::Rc;

use flecs_ecs::prelude::*;

use crate::data::{self, *};
use crate::harness::{Case, Entry, Kind, Workload, case, fresh_case};

pub const ENTRIES: &[Entry] = &[
    (Kind::Frame, "progress", |w| frames(w, |world, _| _ = world.progress_time(1.0))),
    (Kind::Frame, "run_pipeline", |w| frames(w, |world, pipeline| world.run_pipeline_time(pipeline, 1.0))),
    (Kind::Trigger, "", trigger),
    (Kind::SpawnObserved, "set", |w| spawn_observed(w, |world, p, v| _ = world.entity().set(p).set(v))),
    (Kind::SpawnObserved, "bulk_of_one", |w| {
        spawn_observed(w, |world, p, v| _ = world.entity_bulk(1).set(&[p]).set(&[v]).build())
    }),
    (Kind::Prefab, "is_a", |w| prefab(w, |_| {})),
    (Kind::Prefab, "is_a_inherited", |w| {
        prefab(w, |world| {
            world.component::<Pos>().add_trait::<(flecs::OnInstantiate, flecs::Inherit)>();
            world.component::<Vel>().add_trait::<(flecs::OnInstantiate, flecs::Inherit)>();
            world.component::<Rot>().add_trait::<(flecs::OnInstantiate, flecs::Inherit)>();
        })
    }),
];

#[derive(Component, Clone, Copy, Default)]
struct Pos(Position);
#[derive(Component, Clone, Copy, Default)]
struct Vel(Velocity);
#[derive(Component, Clone, Copy, Default)]
struct Rot(Rotation);
#[derive(Component, Clone, Copy, Default)]
struct Aim(u64);
/// Generic over a type, because the derive gives all values of a const parameter the same id.
#[derive(Component)]
struct Count<T: Send + Sync + 'static>(T);
#[derive(Component)]
struct Hit(u64);

fn add_systems(world: &World) {
    use flecs::pipeline::{OnStore, OnUpdate, PostLoad, PostUpdate, PreUpdate};
    /// flecs has no phase for a fixed step, so an ordinary one stands for it.
    const PHASES: [u64; 5] = [PostLoad::ID, PreUpdate::ID, OnUpdate::ID, PostUpdate::ID, OnStore::ID];
    #[inline(never)]
    fn add<const N: usize>(world: &World) {
        (0..ENTITIES_PER_SYSTEM).for_each(|_| _ = world.entity().set(Count(Counter::<N>(N as f32))));
        world.system::<&mut Count<Counter<N>>>().kind(PHASES[N % 5]).each(|c| c.0.0 += 1.0);
    }
    repeat_100!(N => add::<N>(world));
}

fn frames(w: &Workload, frame: fn(&World, Entity)) -> Case {
    #[inline(never)]
    fn sum<const N: usize>(world: &World, total: &mut u64) {
        world.each::<&Count<Counter<N>>>(|c| *total += hash(&[c.0.0]));
    }
    let (world, is_empty) = (World::new(), w.n == 0);
    let pipeline = world.get_pipeline().id();
    if !is_empty {
        add_systems(&world);
    }
    case(
        world,
        move |world| frame(world, pipeline),
        move |world| {
            if is_empty {
                add_systems(world);
                frame(world, pipeline);
            }
            let mut total = 0;
            repeat_100!(N => sum::<N>(world, &mut total));
            total
        },
    )
}

fn trigger(w: &Workload) -> Case {
    let (world, total) = (World::new(), Rc::new(Cell::new(0)));
    let written = total.clone();
    world.observer::<Hit, &Pos>().each_iter(move |it, _, p| written.set(written.get() + read(&p.0) + it.param().0));
    let ids: Vec<_> = (0..w.n).map(two).map(|(p, v)| world.entity().set(Pos(p)).set(Vel(v)).id()).collect();
    let position = world.component_id::<Pos>();
    case(
        world,
        move |world| ids.iter().for_each(|&id| world.event().add(position).entity(id).emit(&Hit(3))),
        move |_| total.get(),
    )
}

/// The observer is for `OnSet`, since `OnAdd` comes before the value does.
fn spawn_observed(&Workload { n, .. }: &Workload, spawn: fn(&World, Pos, Vel)) -> Case {
    let new = || {
        let (world, total) = (World::new(), Rc::new(Cell::new(0)));
        let written = total.clone();
        world.component::<Vel>();
        world.observer::<flecs::OnSet, &Pos>().each(move |p| written.set(written.get() + read(&p.0)));
        (world, total)
    };
    fresh_case(
        new,
        move |(world, _)| (0..n).map(two).for_each(|(p, v)| spawn(world, Pos(p), Vel(v))),
        |(world, total)| {
            let mut sum = total.get();
            world.each::<(&Pos, &Vel)>(|(p, v)| sum += hash_two((&p.0, &v.0)));
            sum
        },
    )
}

/// flecs does not remap an id inside a value: an instance's `Aim` still points into the prefab.
fn prefab(&Workload { n, .. }: &Workload, configure: fn(&World)) -> Case {
    let new = move || {
        let world = World::new();
        configure(&world);
        let mut ids: Vec<Entity> = Vec::new();
        for i in 0..PARTS {
            let (p, v, r) = data::part(i);
            let part = world.prefab().set(Pos(p)).set(Vel(v)).set(Rot(r));
            if i > 0 {
                part.child_of(ids[parent_of_part(i)]);
            }
            ids.push(part.id());
        }
        world.entity_from_id(ids[PARTS - 1]).set(Aim(*ids[0]));
        (world, ids[0])
    };
    fresh_case(
        new,
        move |(world, prefab)| (0..n).for_each(|_| _ = world.entity().is_a(*prefab)),
        |(world, _)| {
            let at = |entity: EntityView| entity.cloned::<&Pos>().0;
            let mut sum = 0;
            world.each_entity::<(&Pos, &Vel, &Rot, Option<&Aim>)>(|entity, (p, v, r, aim)| {
                let aim = aim.map(|aim| at(world.entity_from_id(aim.0)));
                sum += hash_part((&p.0, &v.0, &r.0), entity.parent().map(at), aim);
            });
            sum
        },
    )
}
