//! Calls on a manager that either copy of `ecs` can make.

use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};

use ecs::prelude::*;
use ecs::{BoxedComponent, Snapshot};
use serde::{Deserialize, Serialize};

/// The type that the manager holds, as each kind.
#[derive(Component, Resource, Event, Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

/// A type that the other copy can give the same index.
#[derive(Component, Resource, Event, Relation, Clone, Serialize, Deserialize)]
pub struct Gold(pub u32);

/// A manager, and what can be passed along with it.
pub struct Shared {
    /// It has one entity.
    pub world: EntityManager,
    /// That entity.
    pub entity: Entity,
    snapshot: Snapshot,
    boxed: Option<BoxedComponent>,
    save: Vec<u8>,
}

impl Default for Shared {
    fn default() -> Self {
        let mut world = EntityManager::new();
        let entity = world.spawn(Health(7)).unwrap();
        world.insert_resource(Health(8));
        world.send(Health(9));
        world.relate(entity, Health(10), entity).unwrap();
        let (snapshot, mut save) = (world.snapshot().unwrap(), Vec::new());
        world.save(&mut save, ecs::Format::Binary).unwrap();
        Self { world, entity, snapshot, boxed: Some(BoxedComponent::new(Health(11))), save }
    }
}

system!(
    fn spend(gold: &mut Gold) {
        gold.0 = 0;
    }
);

/// A name, and a call.
pub type Route = (&'static str, fn(&mut Shared));

/// Every way to reach what depends on a copy's statics.
pub const ROUTES: &[Route] = &[
    ("get", |s| _ = s.world.get_component::<Gold>(s.entity)),
    ("get_mut", |s| _ = s.world.get_component_mut::<Gold>(s.entity)),
    ("has", |s| _ = s.world.has_component::<Gold>(s.entity)),
    ("add", |s| _ = s.world.add_component(s.entity, Gold(1))),
    ("remove", |s| _ = s.world.remove_component::<Gold>(s.entity)),
    ("spawn", |s| _ = s.world.spawn(Gold(1))),
    ("spawn_batch", |s| _ = s.world.spawn_batch([Gold(1)])),
    ("reserve", |s| _ = s.world.reserve::<Gold>(1)),
    ("query", |s| _ = s.world.query::<&Gold>().iter().count()),
    ("filter", |s| _ = s.world.query::<Entity>().filter::<Without<Gold>>().iter().count()),
    ("system", |s| _ = s.world.run(spend)),
    ("by name", |s| _ = s.world.get_component_by_name(s.entity, "Gold")),
    ("resource", |s| _ = s.world.has_resource::<Gold>()),
    ("insert_resource", |s| _ = s.world.insert_resource(Gold(1))),
    ("remove_resource", |s| _ = s.world.remove_resource::<Gold>()),
    ("send", |s| s.world.send(Gold(1))),
    ("relate", |s| _ = s.world.relate(s.entity, Gold(1), s.entity)),
    ("targets", |s| _ = s.world.targets::<Gold>(s.entity).count()),
    ("snapshot", |s| _ = s.world.snapshot()),
    ("restore", |s| _ = s.world.restore(&s.snapshot)),
    ("checksum", |s| _ = s.world.checksum()),
    ("load", |s| _ = s.world.load_from(&s.save[..])),
    ("merge", |s| _ = s.world.merge(&s.save[..])),
    ("a snapshot alone", |s| _ = EntityManager::new().restore(&s.snapshot)),
    ("a boxed component alone", |s| _ = EntityManager::new().spawn_boxed(s.boxed.take())),
];

/// Takes a route, and returns the message of its panic. A panic must not unwind out of a `cdylib`.
#[unsafe(no_mangle)]
pub fn take_route(route: usize, shared: &mut Shared) -> Option<&'static str> {
    // In a copy that has used no type yet, `Gold` now gets the first index of each kind.
    let mut own = EntityManager::new();
    let entity = own.spawn(Gold(0)).unwrap();
    own.insert_resource(Gold(0));
    own.send(Gold(0));
    own.relate(entity, Gold(0), entity).unwrap();

    // The test harness cannot capture what another copy of `std` prints.
    let printer = take_hook();
    set_hook(Box::new(|_| {}));
    let result = catch_unwind(AssertUnwindSafe(|| ROUTES[route].1(shared)));
    set_hook(printer);
    Some(result.err()?.downcast_ref().copied().unwrap_or("another panic"))
}
