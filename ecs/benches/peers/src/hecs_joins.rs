//! hecs: joins. It has no relations, so a source stores its target's id, and looks it up in a view.

use hecs::{Entity, PreparedQuery, World};

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload};
use crate::joins::*;

pub const ENTRIES: &[Entry] = &[
    (Kind::JoinParent, "view", join::<false>),
    (Kind::JoinParent, "prepared_view", join::<true>),
    (Kind::JoinTarget, "view", join::<false>),
    (Kind::JoinTarget, "prepared_view", join::<true>),
];

struct Stored(Entity);
struct Marker;

struct Linked<const PREPARED: bool>(World, PreparedQuery<&'static Position>);

fn aim_all<'w>(world: &World, position: impl Fn(Entity) -> Option<&'w Position>) {
    world.query::<(&Position, &mut Velocity, &Stored)>().iter().for_each(|(own, heading, target)| {
        if let Some(other) = position(target.0) {
            aim(own, heading, other);
        }
    });
}

impl<const PREPARED: bool> Joined for Linked<PREPARED> {
    type Id = Entity;

    fn relink(&mut self, source: Entity, target: Entity) {
        self.0.query_one_mut::<&mut Stored>(source).unwrap().0 = target;
    }

    fn mark(&mut self, entity: Entity, present: bool) {
        match present {
            true => self.0.insert_one(entity, Marker).unwrap(),
            false => _ = self.0.remove_one::<Marker>(entity).unwrap(),
        }
    }

    fn aim(&mut self) {
        if PREPARED {
            let mut positions = self.1.query(&self.0);
            let view = positions.view();
            aim_all(&self.0, |id| view.get(id));
        } else {
            let view = self.0.view::<&Position>();
            aim_all(&self.0, |id| view.get(id));
        }
    }

    fn checksum(&mut self) -> u64 {
        self.0.query_mut::<(&Position, &Velocity)>().into_iter().map(hash_two).sum()
    }
}

fn join<const PREPARED: bool>(w: &Workload) -> Case {
    let mut world = World::new();
    let ids = spawn_linked(w, |(p, v), target| match target {
        Some(target) => world.spawn((p, v, Stored(target))),
        None => world.spawn((p,)),
    });
    join_case(w, Linked::<PREPARED>(world, PreparedQuery::new()), ids)
}
