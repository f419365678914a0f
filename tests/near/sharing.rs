//! When the copy is rebuilt.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ecs::app::prelude::*;

use crate::{Mass, Prey};

thread_local!(static POINTS: Cell<usize> = const { Cell::new(0) });

#[derive(Component, Clone, Copy)]
struct Counted(f32);

impl Spatial for Counted {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        POINTS.set(POINTS.get() + 1);
        [self.0, 0.0]
    }
}

#[derive(Component, Clone, Copy)]
#[component(sparse)]
struct Charge(u32);

#[derive(Component)]
#[component(sparse)]
struct Asleep;

#[derive(Component, Clone, Copy)]
struct Other(u32);

type Data = (Mass, Charge);
type Filter = (With<Prey>, Without<Asleep>);

system!(
    fn look(_: Near<Counted, Data, Filter>) {}
    fn look_again(_: Near<Counted, Data, Filter>) {}
);

/// Whether the copy had to be rebuilt. It must equal the query either way.
fn rebuilds(world: &mut EntityManager) -> bool {
    POINTS.set(0);
    world.run(look).unwrap();
    let points = POINTS.get();
    world.run(look_again).unwrap();
    let index = world.near::<Counted, Data, Filter>();
    assert_eq!(POINTS.get(), points, "the copy is shared");

    let held =
        index.within([0.0; 2], 1e9).map(|at| (at.entity, at.point[0] as u32, at.data.0.0, at.data.1.0));
    let rows = world.query::<(Entity, &Counted, &Mass, &Charge)>().filter::<Filter>().iter();
    let expected = rows.map(|(entity, at, mass, charge)| (entity, at.0 as u32, mass.0, charge.0));
    assert_eq!(std::collections::BTreeSet::from_iter(held), expected.collect());
    points > 0
}

#[test]
fn it_is_rebuilt_after_each_change_to_what_it_copies_and_after_no_other() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let animal = |x| (Counted(x), Mass(1), Charge(1), Other(0), Prey);
    let [one, two, _] = [3.0, 2.0, 1.0].map(|x| world.spawn(animal(x)).unwrap());
    let rock = world.spawn((Counted(0.0), Mass(9)))?;
    assert!(rebuilds(&mut world));
    let snapshot = world.snapshot()?;

    type Change<'a> = &'a dyn Fn(&mut EntityManager) -> ecs::Result<()>;
    let harmless: [Change; 5] = [
        &|_| Ok(()),
        &|world| world.run(system!(|other: &mut Other| other.0 += 1)).map(drop),
        &|world| world.get_component_mut::<Counted>(rock).map(|at| at.0 = 5.0),
        &|world| world.spawn(Mass(0)).map(drop),
        &|world| world.restore(&snapshot),
    ];
    for (number, change) in harmless.into_iter().enumerate() {
        change(&mut world)?;
        assert!(!rebuilds(&mut world), "{number}");
    }
    let changes: [Change; 14] = [
        &|world| world.get_component_mut::<Counted>(one).map(|at| at.0 = 8.0),
        &|world| world.run(system!(|mass: &mut Mass| mass.0 += 1)).map(drop),
        &|world| world.get_component_mut::<Charge>(two).map(|charge| charge.0 = 4),
        &|world| world.add_component(two, Mass(7)).map(drop),
        &|world| world.add_component(one, Asleep).map(drop),
        &|world| world.remove_component::<Asleep>(one).map(drop),
        &|world| world.sort_by_key(|at: &Counted| at.0 as u32),
        &|world| world.disable(one).map(drop),
        &|world| world.enable(one).map(drop),
        &|world| world.remove_component::<Charge>(one).map(drop),
        &|world| world.kill_entity(two).map(drop),
        &|world| world.restore(&snapshot),
        &|world| world.set_space::<Counted>(Space::new(2.0)),
        &|world| world.spawn(animal(4.0)).map(drop),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        change(&mut world)?;
        assert!(rebuilds(&mut world), "{number}");
        assert!(!rebuilds(&mut world), "{number}");
    }
    Ok(())
}

#[test]
fn a_component_that_can_change_through_a_shared_borrow_is_read_on_each_run() -> ecs::Result<()> {
    #[derive(Component)]
    struct Shifty(AtomicU32);

    impl Spatial for Shifty {
        type Point = [f32; 2];

        fn point(&self) -> [f32; 2] {
            [self.0.load(Relaxed) as f32, 0.0]
        }
    }
    system!(
        fn shift(at: &Shifty, near: Near<Shifty>, same: Near<Shifty>) {
            assert_eq!(near.within(at.point(), 0.0).chain(same.within(at.point(), 0.0)).count(), 2);
            at.0.fetch_add(1, Relaxed);
        }
    );
    let mut world = EntityManager::new();
    world.spawn(Shifty(AtomicU32::new(0)))?;
    (0..3).try_for_each(|_| world.run(shift).map(drop))?;
    assert!(world.near::<Shifty, (), ()>().nearest([3.0, 0.0], 0.0).is_some());
    Ok(())
}

#[test]
fn an_index_that_is_held_stays_as_it_was_and_shrinking_drops_the_copies() -> ecs::Result<()> {
    #[derive(Component, Clone)]
    struct Handle(Arc<()>);

    let (mut world, handle) = (EntityManager::new(), Handle(Arc::new(())));
    let entity = world.spawn((Counted(0.0), handle.clone()))?;
    world.run(system!(|_: Near<Counted, Handle>| {}))?;
    let held = world.near::<Counted, Handle, ()>();
    world.kill_entity(entity)?;
    assert!(world.near::<Counted, Handle, ()>().is_empty());
    assert_eq!(held.nearest([0.0; 2], 0.0).map(|found| found.entity), Some(entity));
    drop(held);
    world.shrink_to_fit();
    assert_eq!(Arc::strong_count(&handle.0), 1);
    Ok(())
}

#[test]
fn a_filter_on_links_follows_the_links() -> ecs::Result<()> {
    let mut world = EntityManager::new();
    let [parent, child] = [0.0, 1.0].map(|x| world.spawn(Counted(x)).unwrap());
    let counts = |world: &EntityManager| {
        let linked = world.near::<Counted, (), Linked<ChildOf, With<Prey>>>();
        (linked.len(), world.near::<Counted, (), Unlinked<ChildOf>>().len())
    };
    assert_eq!(counts(&world), (0, 2));
    world.relate(child, ChildOf, parent)?;
    assert_eq!(counts(&world), (0, 1));
    world.add_component(parent, Prey)?;
    assert_eq!(counts(&world), (1, 1));
    Ok(())
}
