//! Sixteen parameters with the most queries that a system can have, all of which write the same
//! component; and sixteen queries that each write the same sixteen. Any two are kept apart.
#![deny(warnings)]

use ecs::prelude::*;

#[derive(Component)]
struct Slot<const N: usize>;

#[derive(Component)]
struct Bit<const N: usize>;

type Writes<'a, const A: usize, const B: usize, const C: usize, const D: usize> =
    (&'a mut Slot<A>, &'a mut Slot<B>, &'a mut Slot<C>, &'a mut Slot<D>);
type Wide<'a> = (Writes<'a, 0, 1, 2, 3>, Writes<'a, 4, 5, 6, 7>, Writes<'a, 8, 9, 10, 11>, Writes<'a, 12, 13, 14, 15>);

type One<'a, F> = Query<'a, &'a mut Slot<0>, F>;
type Seven<'a, F> = QuerySet<'a, (One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>)>;
type Eight<'a, F> =
    QuerySet<'a, (One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>, One<'a, F>)>;

macro_rules! systems {
    ($(($Set:ident $A:ident $B:ident $C:ident $D:ident))*) => {
        system!(
            fn most_queries($(_: $Set<($A<Bit<0>>, $B<Bit<1>>, $C<Bit<2>>, $D<Bit<3>>)>),*) {}
            fn most_writes($(_: Query<Wide, ($A<Bit<0>>, $B<Bit<1>>, $C<Bit<2>>, $D<Bit<3>>)>),*) {}
        );
    };
}

use {With as I, Without as O};
systems! {
    (Seven O O O O) (Eight O O O I) (Eight O O I O) (Eight O O I I)
    (Eight O I O O) (Eight O I O I) (Eight O I I O) (Eight O I I I)
    (Eight I O O O) (Eight I O O I) (Eight I O I O) (Eight I O I I)
    (Eight I I O O) (Eight I I O I) (Eight I I I O) (Eight I I I I)
}

fn main() -> ecs::Result<()> {
    EntityManager::new().run((most_queries, most_writes)).map(drop)
}
