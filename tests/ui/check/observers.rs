#![allow(unused)]

use ecs::prelude::*;
use ecs::{On, OnAdd, OnRelate};

#[derive(Component)]
struct Health(u32);

#[derive(Event)]
struct Damage(u32);

#[derive(Event)]
//~
#[event(bubbles = Health)]
struct Lost;

system!(
    #[observer]
    //~
    fn deaf(health: &mut Health) {}
    #[observer]
    //~
    fn twice(hit: On<Damage>, added: OnAdd<Health>) {}
    //~
    fn unmarked(hit: On<Damage>, health: &mut Health) {}
    #[observer]
    //~
    fn greedy(hit: On<Damage>, health: &Health, world: &mut EntityManager) {}
    #[observer]
    //~
    fn reader(added: OnAdd<Health>, hits: EventReader<Damage>) {}
    #[observer]
    //~
    fn overlap(hit: On<Damage>, own: &mut Health, others: Query<&Health>) {}
    #[observer]
    //~
    fn not_a_relation(link: OnRelate<Health>) {}
    #[parallel]
    //~
    #[observer]
    fn threaded(hit: On<Damage>, health: &mut Health) {}
    //~
    #[observer]
    fn verdict(hit: On<Damage>) -> bool { true }
    //~
    #[observer(Damage)]
    fn with_options(hit: On<Damage>) {}

    #[observer]
    fn hurt(hit: On<Damage>, health: &mut Health) {}
    fn heal(health: &mut Health) {}
);

fn main() {
    //~
    Schedule::new().add_system(hurt);
    //~
    EntityManager::new().observe(heal);
    fn plain(hit: On<Damage>) {}
    //~
    EntityManager::new().observe(plain);
}
