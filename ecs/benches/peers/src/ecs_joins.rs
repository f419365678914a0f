//! Joins and transforms. `stored_id` is the same work without relations.

use std::marker::PhantomData;

use ::ecs::Via;
use ::ecs::prelude::*;

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload};
use crate::joins::*;

pub const ENTRIES: &[Entry] = &[
    (Kind::JoinParent, "", |w| join::<ChildOf>(w, |schedule| _ = schedule.add_system(follow))),
    (Kind::JoinParent, "stored_id", |w| join::<Stored>(w, |schedule| _ = schedule.add_system(look_up))),
    (Kind::JoinTarget, "", |w| join::<Hunts>(w, |schedule| _ = schedule.add_system(hunt))),
    (Kind::JoinTarget, "stored_id", |w| join::<Stored>(w, |schedule| _ = schedule.add_system(look_up))),
    (Kind::Propagate, "", propagate),
];

#[derive(Relation)]
#[relation(single)]
struct Hunts;
#[derive(Component)]
struct Stored(Entity);
#[derive(Component)]
struct Marker;
#[derive(Component)]
struct Offset(Pose);
#[derive(Component)]
struct Global(Pose);

system!(
    fn follow(own: &Position, heading: &mut Velocity, parent: Via<ChildOf, &Position>) {
        aim(own, heading, &parent);
    }

    fn hunt(own: &Position, heading: &mut Velocity, target: Via<Hunts, &Position>) {
        aim(own, heading, &target);
    }

    fn look_up(own: &Position, heading: &mut Velocity, target: &Stored, positions: Query<&Position>) {
        if let Ok(other) = positions.get(target.0) {
            aim(own, heading, other);
        }
    }

    #[top_down(ChildOf)]
    fn place(local: &Offset, global: &mut Global, parent: Option<Via<ChildOf, &Global>>) {
        global.0 = parent.map_or(Pose::IDENTITY, |parent| parent.0).then(&local.0);
    }
);

trait Link: 'static {
    fn link(world: &mut EntityManager, source: Entity, target: Entity);
}

impl Link for ChildOf {
    fn link(world: &mut EntityManager, source: Entity, target: Entity) {
        world.relate(source, Self, target).unwrap();
    }
}

impl Link for Hunts {
    fn link(world: &mut EntityManager, source: Entity, target: Entity) {
        world.relate(source, Self, target).unwrap();
    }
}

impl Link for Stored {
    fn link(world: &mut EntityManager, source: Entity, target: Entity) {
        world.add_component(source, Self(target)).unwrap();
    }
}

struct World<L>(EntityManager, Schedule, PhantomData<L>);

impl<L: Link> Joined for World<L> {
    type Id = Entity;

    fn relink(&mut self, source: Entity, target: Entity) {
        L::link(&mut self.0, source, target);
    }

    fn mark(&mut self, entity: Entity, present: bool) {
        match present {
            true => _ = self.0.add_component(entity, Marker).unwrap(),
            false => _ = self.0.remove_component::<Marker>(entity).unwrap(),
        }
    }

    fn aim(&mut self) {
        self.1.run(&mut self.0).unwrap();
    }

    fn checksum(&mut self) -> u64 {
        self.0.query::<(&Position, &Velocity)>().iter().map(hash_two).sum()
    }
}

fn join<L: Link>(w: &Workload, add_system: fn(&mut Schedule)) -> Case {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    add_system(&mut schedule);
    let ids = spawn_linked(w, |(p, v), target| {
        let Some(target) = target else { return world.spawn(p).unwrap() };
        let source = world.spawn((p, v)).unwrap();
        L::link(&mut world, source, target);
        source
    });
    join_case(w, World::<L>(world, schedule, PhantomData), ids)
}

fn propagate(w: &Workload) -> Case {
    let (mut world, mut schedule) = (EntityManager::new(), Schedule::new());
    schedule.add_system(place);
    let (root, links) = spawn_tree(w, |local| world.spawn((Offset(local), Global(Pose::IDENTITY))).unwrap());
    links.into_iter().for_each(|(child, parent)| ChildOf::link(&mut world, child, parent));
    propagate_case(
        (world, schedule),
        |(world, schedule)| _ = schedule.run(world).unwrap(),
        move |(world, _), pose| _ = world.add_component(root, Offset(pose)).unwrap(),
        |(world, _)| world.query::<&Global>().iter().map(|global| global.0.hash()).sum(),
    )
}
