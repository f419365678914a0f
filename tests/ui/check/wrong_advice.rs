//! Mistakes for which the usual advice, a derive or a closure, would not help.
#![allow(unused)]

use std::rc::Rc;

use ecs::prelude::*;

trait Talk: Send + Sync {}

#[derive(Component)]
struct Health(u32);

system!(
    //~
    fn relation_as_filter(health: &Health, _: With<ChildOf>) {}

    //~
    fn relation_in_a_query(children: Query<&Health, With<ChildOf>>) {}

    //~
    fn trait_object(talkers: Query<&dyn Talk>) {}
);

fn main() {
    let (mut schedule, shared) = (Schedule::new(), Rc::new(1));
    //~
    schedule.add_system(move |_: &mut EntityManager| drop(shared.clone()));
}

fn condition(schedule: &mut Schedule, other: Rc<u32>) {
    //~
    schedule.add_system((|_: &mut EntityManager| {}).run_if(move |_: &EntityManager| *other > 0));
}
