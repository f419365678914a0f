#![allow(unused)]

use ecs::prelude::*;

#[derive(Component)]
struct Slot<const N: usize>;

type Four<T> = (T, T, T, T);
type Sixteen<T> = Four<Four<T>>;
type In<const N: usize> = With<Slot<N>>;
type Out<const N: usize> = Without<Slot<N>>;

// Sixteen free choices, and then four that cannot all be made: nothing shows it before the end.
type Free<const A: usize, const B: usize, const C: usize, const D: usize> =
    (Or<(In<A>, Out<A>)>, Or<(In<B>, Out<B>)>, Or<(In<C>, Out<C>)>, Or<(In<D>, Out<D>)>);
type Knot = (Or<(In<0>, In<1>)>, Or<(In<0>, Out<1>)>, Or<(Out<0>, In<1>)>, Or<(Out<0>, Out<1>)>);
type Maze = (Free<2, 3, 4, 5>, Free<6, 7, 8, 9>, Free<10, 11, 12, 13>, Free<14, 15, 16, 17>, Knot);

system!(
    //~
    fn too_many_queries(all: Sixteen<(Four<Query<Entity>>, Four<Query<Entity>>)>) {}
    //~
    fn too_many_terms(all: Four<Query<(Sixteen<Sixteen<&Slot<0>>>, Sixteen<Sixteen<&Slot<1>>>)>>) {}
    //~
    fn too_many_branches(all: Query<Entity, Maze>) {}
);

fn main() {}
