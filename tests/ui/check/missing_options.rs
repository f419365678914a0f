#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[component(index)]
struct Cell(u8, u8);

#[derive(Component)]
#[component(immutable)]
struct Species(u8);

system!(
    //~
    fn redraw(health: &Health, _: Changed<Health>) {}
    //~
    fn greet(new: Query<Entity, Added<Health>>) {}
    //~
    fn mourn(gone: Removed<Health>) {}
    //~
    fn walk(cell: &mut Cell) {}
    //~
    fn evolve(all: Query<Mut<Species>>) {}
);

fn search(world: &EntityManager) {
    //~
    world.find_range(Cell(0, 0)..);
}

fn main() {}
