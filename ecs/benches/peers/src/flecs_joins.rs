//! flecs_ecs: joins and transforms. A pair is part of an entity's table, so there is a table for each target.

use flecs_ecs::prelude::*;

use crate::data::{Position, Velocity, hash_two};
use crate::harness::{Case, Entry, Kind, Workload};
use crate::joins::*;

pub const ENTRIES: &[Entry] = &[
    (Kind::JoinParent, "up", |w| up(w, |_| flecs::ChildOf::ID.into())),
    (Kind::JoinParent, "stored_id", stored_id),
    (Kind::JoinTarget, "up", |w| {
        up(w, |world| world.entity().add(flecs::Exclusive::ID).add(flecs::Traversable::ID).id())
    }),
    (Kind::JoinTarget, "stored_id", stored_id),
    (Kind::Propagate, "cascade", propagate),
];

#[derive(Component, Clone, Copy)]
struct Pos(Position);
#[derive(Component, Clone, Copy)]
struct Vel(Velocity);
#[derive(Component)]
struct Marker;
#[derive(Component, Clone, Copy)]
struct Stored(Entity);

/// A world, with the two calls in which the routes differ. The query in `aim` is dropped before the world.
struct Linked<A, L> {
    aim: A,
    link: L,
    world: World,
}

impl<A: Fn(&World) + 'static, L: Fn(EntityView, Entity) + 'static> Joined for Linked<A, L> {
    type Id = Entity;

    fn relink(&mut self, source: Entity, target: Entity) {
        (self.link)(self.world.entity_from_id(source), target);
    }

    fn mark(&mut self, entity: Entity, present: bool) {
        let entity = self.world.entity_from_id(entity);
        _ = if present { entity.add(Marker::id()) } else { entity.remove(Marker::id()) };
    }

    fn aim(&mut self) {
        (self.aim)(&self.world);
    }

    fn checksum(&mut self) -> u64 {
        let mut sum = 0;
        self.world.each::<(&Pos, &Vel)>(|(p, v)| sum += hash_two((&p.0, &v.0)));
        sum
    }
}

fn join(w: &Workload, world: World, link: impl Fn(EntityView, Entity) + 'static, aim: impl Fn(&World) + 'static) -> Case {
    let ids = spawn_linked(w, |(p, v), target| {
        let entity = world.entity().set(Pos(p));
        target.inspect(|&target| link(entity.set(Vel(v)), target));
        entity.id()
    });
    join_case(w, Linked { aim, link, world }, ids)
}

fn aim_tables(mut tables: TableIter) {
    while tables.next() {
        let other = tables.field::<Pos>(2)[0];
        let (positions, mut headings) = (tables.field::<Pos>(0), tables.field_mut::<Vel>(1));
        for (own, heading) in positions.as_slice().iter().zip(headings.as_mut_slice()) {
            aim(&own.0, &mut heading.0, &other.0);
        }
    }
}

fn up(w: &Workload, relation: fn(&World) -> Entity) -> Case {
    let world = World::new();
    let relation = relation(&world);
    let query = world.query::<(&Pos, &mut Vel, &Pos)>().term_at(2).up_id(relation).set_cached().build();
    let link = move |source: EntityView, target| _ = source.add((relation, target));
    join(w, world, link, move |_| query.run(aim_tables))
}

fn stored_id(w: &Workload) -> Case {
    let world = World::new();
    let query = world.query::<(&Pos, &mut Vel, &Stored)>().set_cached().build();
    let link = |source: EntityView, target| _ = source.set(Stored(target));
    join(w, world, link, move |world| {
        query.each(|(own, heading, target)| {
            world.entity_from_id(target.0).get::<&Pos>(|other| aim(&own.0, &mut heading.0, &other.0));
        });
    })
}

#[derive(Component, Clone, Copy)]
struct Offset(Pose);
#[derive(Component, Clone, Copy)]
struct Global(Pose);

type Tree = (Query<(&'static Offset, Option<&'static Global>, &'static mut Global)>, World);

fn propagate_tables(mut tables: TableIter) {
    while tables.next() {
        let parent = tables.get_field::<Global>(1).map_or(Pose::IDENTITY, |parent| parent[0].0);
        let (locals, mut globals) = (tables.field::<Offset>(0), tables.field_mut::<Global>(2));
        for (local, global) in locals.as_slice().iter().zip(globals.as_mut_slice()) {
            global.0 = parent.then(&local.0);
        }
    }
}

fn propagate(w: &Workload) -> Case {
    let world = World::new();
    let (root, links) = spawn_tree(w, |local| world.entity().set(Offset(local)).set(Global(Pose::IDENTITY)).id());
    links.into_iter().for_each(|(child, parent)| _ = world.entity_from_id(child).child_of(parent));
    let nodes = world.query().term_at(1).parent().cascade().set_cached().build();
    propagate_case(
        (nodes, world),
        |(nodes, _): &mut Tree| nodes.run(propagate_tables),
        move |(_, world), pose| _ = world.entity_from_id(root).set(Offset(pose)),
        |(_, world)| {
            let mut sum = 0;
            world.each::<&Global>(|global| sum += global.0.hash());
            sum
        },
    )
}
