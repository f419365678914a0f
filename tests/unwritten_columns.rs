//! A snapshot skips the columns that nothing wrote, so it must see every route to a write.

use ecs::Result;
use ecs::prelude::*;

trait Bump {
    fn bump(&mut self);
    fn value(&self) -> u32;
}

macro_rules! counters {
    ($($Counter:ident [$($option:ident),*];)*) => {$(
        #[derive(Component, Clone, Copy, Default)]
        #[component(implements(Bump) $(, $option)*)]
        struct $Counter(u32);

        impl Bump for $Counter {
            fn bump(&mut self) {
                self.0 += 1;
            }

            fn value(&self) -> u32 {
                self.0
            }
        }
    )*};
}

counters! {
    InTable [];
    Tracked [track];
    Sparse [sparse];
    SparseTracked [sparse, track];
}

trait Counter: Component + Bump + Copy + Default {}
impl<T: Component + Bump + Copy + Default> Counter for T {}

#[derive(Component, Clone, Copy)]
struct Other;

#[derive(QueryData)]
struct Grouped<'a, T: Component> {
    counter: &'a mut T,
}

system!(
    fn per_entity<T: Counter>(counter: &mut T) {
        counter.bump();
    }

    #[parallel]
    fn in_parallel<T: Counter>(counter: &mut T) {
        counter.bump();
    }

    fn through_mut<T: Counter>(mut counter: Mut<T>) {
        counter.bump();
    }

    fn through_option<T: Counter>(_: Entity, counter: Option<&mut T>) {
        counter.into_iter().for_each(T::bump);
    }

    fn through_struct<T: Counter>(grouped: Grouped<T>) {
        grouped.counter.bump();
    }

    fn through_set<T: Counter>(mut set: QuerySet<(Query<&T>, Query<&mut T>)>) {
        set.q1().for_each(T::bump);
    }
);

fn bumped<T: Counter>(world: &EntityManager, entity: Entity) -> Result<T> {
    let mut counter = *world.get_component::<T>(entity)?;
    counter.bump();
    Ok(counter)
}

type Route = fn(&mut EntityManager, Entity) -> Result<()>;

/// Each adds one to the entity's `T`.
fn routes<T: Counter>() -> Vec<Route> {
    vec![
        |world, entity| world.get_component_mut(entity).map(T::bump),
        |world, entity| world.meta(entity)?.into_mut().map(T::bump),
        |world, entity| world.add_component(entity, bumped::<T>(world, entity)?).map(drop),
        |world, entity| world.add_components(entity, (bumped::<T>(world, entity)?, Other)),
        |world, entity| world.add_boxed(entity, bumped::<T>(world, entity)?.into()).map(drop),
        |world, entity| {
            world.get_component_by_name_mut(entity, T::NAME).map(|c| c.downcast_mut::<T>().unwrap().bump())
        },
        |world, _| {
            world
                .get_all_by_name_mut(T::NAME)
                .map(|all| all.for_each(|c| c.1.downcast_mut::<T>().unwrap().bump()))
        },
        |world, _| world.get_all_implementing_mut::<dyn Bump>().map(|all| all.for_each(|c| c.1.bump())),
        |world, entity| world.query_mut::<&mut T>()?.get_mut(entity).map(T::bump),
        |world, entity| world.query_mut::<&mut T>()?.get_disjoint_mut([entity]).map(|[one]| one.bump()),
        |world, _| world.query_mut::<&mut T>()?.single_mut().map(T::bump),
        |world, _| world.query_mut::<&mut T>().map(|query| query.iter_mut().for_each(T::bump)),
        |world, _| world.query_mut::<&mut T>().map(|query| query.iter_mut().next().unwrap().bump()),
        |world, _| world.query_mut::<&mut T>().map(|query| query.par_for_each(T::bump)),
        |world, _| world.run(per_entity::<T>).map(drop),
        |world, _| world.run(in_parallel::<T>).map(drop),
        |world, _| world.run(through_mut::<T>).map(drop),
        |world, _| world.run(through_option::<T>).map(drop),
        |world, _| world.run(through_struct::<T>).map(drop),
        |world, _| world.run(through_set::<T>).map(drop),
    ]
}

fn check<T: Counter>(routes: Vec<Route>) -> Result<()> {
    for (number, route) in routes.into_iter().enumerate() {
        let mut world = EntityManager::new();
        let entity = world.spawn((T::default(), Other))?;
        let value = |world: &EntityManager| world.get_component::<T>(entity).map(T::value);
        let (before, mut after) = (world.snapshot()?, world.snapshot()?);
        route(&mut world, entity)?;
        world.snapshot_into(&mut after)?;
        world.restore(&before)?;
        assert_eq!(value(&world)?, 0, "a restore missed route {number} to `{}`", T::NAME);
        world.restore(&after)?;
        assert_eq!(value(&world)?, 1, "a snapshot missed route {number} to `{}`", T::NAME);
    }
    Ok(())
}

#[test]
fn every_write_reaches_a_snapshot_and_is_rolled_back() -> Result<()> {
    check::<InTable>(routes::<InTable>())?;
    check::<Tracked>(routes::<Tracked>())?;
    check::<Sparse>(routes::<Sparse>())?;
    check::<SparseTracked>(routes::<SparseTracked>())?;
    check::<InTable>(vec![|world, _| {
        world.query_mut::<&mut InTable>().map(|query| query.slices_mut().flatten().for_each(Bump::bump))
    }])
}

#[test]
fn histories_with_the_same_number_of_writes_are_told_apart() -> Result<()> {
    let mut world = EntityManager::new();
    let entity = world.spawn(InTable(0))?;
    let start = world.snapshot()?;
    world.add_component(entity, InTable(1))?;
    let one = world.snapshot()?;
    world.restore(&start)?;
    world.add_component(entity, InTable(2))?;
    let two = world.snapshot()?;
    for (snapshot, value) in [(&one, 1), (&two, 2), (&start, 0), (&two, 2)] {
        world.restore(snapshot)?;
        assert_eq!(world.get_component::<InTable>(entity)?.0, value);
    }
    Ok(())
}
