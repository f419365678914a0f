//! Random calls on an observed manager. The observers keep a mirror of every component and link, which
//! must equal the manager after each call: so no path skips an observer, or runs one twice.

use std::collections::{BTreeMap, BTreeSet};

use ecs::prelude::*;
use ecs::{
    BoxedComponent, Format, ObserverFn, ObserverId, On, OnAdd, OnRelate, OnRemove, OnUnrelate, Result,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde::{Deserialize, Serialize};

use crate::setting;

trait Numbered: Component {
    fn number(&self) -> u32;
}

macro_rules! numbered {
    ($($(#[$attribute:meta])* $Name:ident;)*) => {$(
        #[derive(Component, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        $(#[$attribute])*
        struct $Name(u32);

        impl Numbered for $Name {
            fn number(&self) -> u32 {
                self.0
            }
        }
    )*};
}

numbered! {
    Bare;
    Second;
    #[component(sparse)] Scattered;
    #[component(track, index)] Keyed;
    #[component(requires(Second))] Dependent;
}

#[derive(Relation, Clone, Serialize, Deserialize)]
struct Follows;

#[derive(Event)]
#[event(bubbles = ChildOf)]
struct Climb;

#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Mirror {
    values: BTreeMap<(Entity, String), u32>,
    links: BTreeSet<(Entity, String, Entity)>,
}

#[derive(Resource, Default)]
#[resource(transient)]
struct Path(Vec<Entity>);

system!(
    #[observer]
    fn gained<T: Numbered>(on: OnAdd<T>, value: &T, _: Has<ecs::Disabled>, mut mirror: ResMut<Mirror>) {
        assert_eq!(mirror.values.insert((on.entity(), T::NAME.into()), value.number()), None);
    }

    #[observer]
    fn lost<T: Numbered>(on: OnRemove<T>, value: &T, _: Has<ecs::Disabled>, mut mirror: ResMut<Mirror>) {
        assert_eq!(mirror.values.remove(&(on.entity(), T::NAME.into())), Some(value.number()));
    }

    #[observer]
    fn linked<R: Relation>(on: OnRelate<R>, links: Relations<R>, mut mirror: ResMut<Mirror>) {
        assert!(links.contains(on.source(), on.target()));
        assert!(mirror.links.insert((on.source(), R::NAME.into(), on.target())));
    }

    #[observer]
    fn unlinked<R: Relation>(on: OnUnrelate<R>, links: Relations<R>, mut mirror: ResMut<Mirror>) {
        assert!(links.contains(on.source(), on.target()));
        assert!(mirror.links.remove(&(on.source(), R::NAME.into(), on.target())));
    }

    /// Its commands cause more of everything.
    #[observer]
    fn escort(on: OnAdd<Dependent>, mut commands: Commands) {
        let escort = commands.spawn((Bare(1), Second(2)));
        commands.relate(escort, ChildOf, on.entity());
    }

    #[observer]
    fn climb(mut on: On<Climb>, _: Has<ecs::Disabled>, is_top: Has<Keyed>, mut path: ResMut<Path>) {
        path.0.push(on.entity());
        if is_top.get() {
            on.stop();
        }
    }

    fn churn(entity: Entity, bare: &Bare, mut commands: Commands) {
        match bare.0 % 4 {
            0 => commands.kill_entity(entity),
            1 => commands.add_component(entity, Bare(bare.0 + 1)),
            2 => commands.remove_component::<Bare>(entity),
            _ => _ = commands.spawn(Second(bare.0)),
        }
    }
);

fn observe_all(world: &mut EntityManager) -> Vec<ObserverId> {
    fn both<T: Numbered>() -> [ObserverFn; 2] {
        [gained::<T>(), lost::<T>()]
    }
    let observers = [
        both::<Bare>(),
        both::<Second>(),
        both::<Scattered>(),
        both::<Keyed>(),
        both::<Dependent>(),
        [linked::<ChildOf>(), unlinked::<ChildOf>()],
        [linked::<Follows>(), unlinked::<Follows>()],
        [escort(), climb()],
    ];
    observers.into_iter().flatten().map(|observer| world.observe(observer).unwrap()).collect()
}

/// What the mirror should be, read from the manager itself.
fn truth(world: &EntityManager) -> Mirror {
    fn read<T: Numbered>(world: &EntityManager, entity: Entity) -> Option<((Entity, String), u32)> {
        Some(((entity, T::NAME.into()), world.get_component::<T>(entity).ok()?.number()))
    }
    let mut mirror = Mirror::default();
    for entity in world.entities() {
        let readers = [read::<Bare>, read::<Second>, read::<Scattered>, read::<Keyed>, read::<Dependent>];
        mirror.values.extend(readers.iter().filter_map(|read| read(world, entity)));
        mirror.links.extend(world.target::<ChildOf>(entity).map(|parent| (entity, "ChildOf".into(), parent)));
        mirror
            .links
            .extend(world.targets::<Follows>(entity).map(|(other, _)| (entity, "Follows".into(), other)));
    }
    mirror
}

struct Scene {
    world: EntityManager,
    ids: Vec<ObserverId>,
    snapshot: Snapshot,
    save: Vec<u8>,
}

impl Scene {
    fn new() -> Self {
        let (mut world, mut save) = (EntityManager::new(), Vec::new());
        world.insert_resource(Mirror::default());
        world.save(&mut save, Format::Binary).unwrap();
        Self { ids: observe_all(&mut world), snapshot: world.snapshot().unwrap(), save, world }
    }
}

/// It is given two entities, perhaps dead or the same, and a number.
type Call = fn(&mut Scene, [Entity; 2], u32) -> Result<()>;

const CALLS: &[Call] = &[
    |s, _, n| s.world.spawn((Bare(n), Second(n))).map(drop),
    |s, _, n| s.world.spawn(Bare(n)).map(drop),
    |s, _, n| s.world.spawn((Scattered(n), Keyed(n))).map(drop),
    |s, _, n| s.world.spawn((Dependent(n), (n % 2 == 0).then_some(Bare(n)))).map(drop),
    |s, _, n| s.world.spawn_batch((0..3).map(|k| (Bare(n + k), Second(k)))).map(drop),
    |s, _, n| s.world.spawn_batch((0..2).map(|k| (Bare(n + k), Scattered(k)))).map(drop),
    |s, _, n| s.world.spawn_boxed([BoxedComponent::new(Bare(n))]).map(drop),
    |s, [a, _], n| s.world.add_component(a, Bare(n)).map(drop),
    |s, [a, _], n| s.world.add_component(a, Scattered(n)).map(drop),
    |s, [a, _], n| s.world.add_components(a, (Keyed(n), Dependent(n), Bare(n))),
    |s, [a, _], n| s.world.add_if_absent(a, (Bare(n), Second(n))).map(drop),
    |s, [a, b], n| s.world.add_batch([(a, Bare(n)), (b, Bare(n + 1))]),
    |s, [a, _], n| s.world.add_component_by_name(a, "Second", serde_json::json!(n)).map(drop),
    |s, [a, _], _| s.world.remove_component::<Bare>(a).map(drop),
    |s, [a, _], _| s.world.remove_component::<Second>(a).map(drop),
    |s, [a, _], _| s.world.remove_components::<(Scattered, Dependent)>(a),
    |s, [a, _], _| s.world.remove_component_by_name(a, "Keyed").map(drop),
    |s, [a, _], _| s.world.take::<(Bare, Second)>(a).map(drop),
    |s, [a, b], _| s.world.relate(a, ChildOf, b).map(drop),
    |s, [a, b], _| s.world.relate(b, ChildOf, a).and_then(|_| s.world.relate(b, ChildOf, a)).map(drop),
    |s, [a, b], _| s.world.relate(a, Follows, b).map(drop),
    |s, [a, b], _| s.world.relate(a, Follows, b).and_then(|_| s.world.relate(b, Follows, a)).map(drop),
    |s, [a, b], _| s.world.unrelate::<ChildOf>(a, s.world.target::<ChildOf>(a).unwrap_or(b)).map(drop),
    |s, [a, b], _| s.world.unrelate::<Follows>(a, s.world.target::<Follows>(a).unwrap_or(b)).map(drop),
    |s, [a, _], _| s.world.kill_entity(a),
    |s, _, n| if n < 4 { s.world.clear() } else { s.world.kill_all::<With<Scattered>>().map(drop) },
    |s, [a, _], n| if n % 2 == 0 { s.world.disable(a) } else { s.world.enable(a) },
    |s, _, _| s.world.run(churn).map(drop),
    |s, _, _| s.world.snapshot_into(&mut s.snapshot),
    |s, _, _| s.world.restore(&s.snapshot),
    |s, _, _| {
        s.save.clear();
        s.world.save(&mut s.save, Format::Binary)
    },
    |s, _, _| s.world.load_from(&s.save[..]),
    |s, _, _| if s.world.len() < 30 { s.world.merge(&s.save[..]).map(drop) } else { Ok(()) },
    |s, _, _| s.world.try_clone().map(|copy| s.world = copy),
    // The fast paths come back, and are left again.
    |s, [a, _], n| {
        s.ids.drain(..).for_each(|id| s.world.unobserve(id).unwrap());
        let before = s.world.get_resource::<Mirror>()?.clone();
        s.world.spawn((Bare(n), Second(n)))?;
        _ = s.world.kill_entity(a);
        assert_eq!(s.world.insert_resource(truth(&s.world)), Some(before));
        s.ids = observe_all(&mut s.world);
        Ok(())
    },
    |s, [a, _], _| {
        s.world.insert_resource(Path::default());
        s.world.trigger(a, Climb)?;
        let mut path: Vec<_> = [a].into_iter().chain(s.world.ancestors::<ChildOf>(a)).collect();
        let top = path.iter().position(|&entity| s.world.has_component::<Keyed>(entity));
        path.truncate(top.map_or(usize::MAX, |top| top + 1));
        assert_eq!(s.world.get_resource::<Path>()?.0, path);
        Ok(())
    },
];

#[test]
fn observers_see_every_change_once() {
    let cases = setting("ECS_MODEL_CASES", if cfg!(miri) { 1 } else { 64 });
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(setting("ECS_MODEL_SEED", 1)),
        failure_persistence: None,
        ..Config::default()
    });
    let succeeded = std::cell::RefCell::new(BTreeSet::new());
    let steps = prop::collection::vec((0..CALLS.len(), [0..64_usize, 0..64_usize], 0..16_u32), 1..100);
    let outcome = runner.run(&steps, |steps| {
        let mut scene = Scene::new();
        for (call, picks, number) in steps {
            let mut all = Vec::from_iter(scene.world.entities());
            all.push(Entity::DEAD);
            match CALLS[call](&mut scene, picks.map(|pick| all[pick % all.len()]), number) {
                Ok(()) => _ = succeeded.borrow_mut().insert(call),
                Err(error) => assert!(!error.to_string().contains("observer"), "{error}"),
            }
            assert_eq!(scene.world.check_invariants(), Ok(()));
            assert_eq!(scene.world.get_resource::<Mirror>().unwrap(), &truth(&scene.world));
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    if cases >= 64 {
        assert_eq!(succeeded.take(), BTreeSet::from_iter(0..CALLS.len()), "each call succeeds at times");
    }
}
