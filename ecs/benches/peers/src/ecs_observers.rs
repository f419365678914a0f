//! Observers that read a component of their entity, and add it to a resource.

use ::ecs::prelude::*;
use ::ecs::{On, OnAdd};

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload, case, fresh_case};

pub const ENTRIES: &[Entry] = &[(Kind::Trigger, "", trigger), (Kind::SpawnObserved, "", spawn_observed)];

#[derive(Event)]
struct Hit(u64);

#[derive(Resource)]
struct Total(u64);

system!(
    #[observer]
    fn count_hit(hit: On<Hit>, p: &Position, mut total: ResMut<Total>) {
        total.0 += read(p) + hit.0;
    }

    #[observer]
    fn count_added(_: OnAdd<Position>, p: &Position, mut total: ResMut<Total>) {
        total.0 += read(p);
    }
);

fn total(world: &EntityManager) -> u64 {
    world.get_resource::<Total>().unwrap().0
}

fn trigger(w: &Workload) -> Case {
    let mut world = EntityManager::new();
    world.insert_resource(Total(0));
    world.observe(count_hit).unwrap();
    let ids: Vec<_> = (0..w.n).map(|i| world.spawn(two(i)).unwrap()).collect();
    case(world, move |world| ids.iter().for_each(|&id| world.trigger(id, Hit(3)).unwrap()), |world| total(world))
}

fn spawn_observed(&Workload { n, .. }: &Workload) -> Case {
    let new = || {
        let mut world = EntityManager::new();
        world.insert_resource(Total(0));
        world.observe(count_added).unwrap();
        world
    };
    fresh_case(
        new,
        move |world| (0..n).for_each(|i| _ = world.spawn(two(i)).unwrap()),
        |world| world.query::<(&Position, &Velocity)>().iter().map(hash_two).sum::<u64>() + total(world),
    )
}
