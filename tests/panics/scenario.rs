//! The types and systems of the scenario, and its steps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ecs::prelude::*;
use ecs::reflect::Ran;
use ecs::{Format, On, OnAdd, OnRelate, OnRemove, OnUnrelate};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::fused::run_fused;
use crate::mirroring::Remote;
use crate::reaching::{crowd, inherit};
use crate::tiled::run_tiled;
use crate::value::{Call, Value, enter, v};

macro_rules! wrappers {
    ($($(#[$attribute:meta])* $Name:ident;)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $Name(pub Value);
    )*};
}

wrappers! {
    #[derive(Component)] A;
    #[derive(Component)] B;
    #[derive(Component)] #[component(sparse)] Loose;
    #[derive(Component)] #[component(track)] Tracked;
    #[derive(Component)] #[component(index)] Hashed;
    #[derive(Component)] #[component(index(ordered, unique))] Sorted;
    #[derive(Component)] #[component(requires(Base, Loose))] Needy;
    #[derive(Component)] Base;
    #[derive(Component)] #[component(on_add = hook, on_remove = hook)] Hooked;
    #[derive(Component)] #[component(transient)] Glow;
    #[derive(Component)] #[component(transient, index, on_remove = release)] Handle;
    #[derive(Relation)] #[relation(single, cascade)] Part;
    #[derive(Resource)] Score;
    #[derive(Event)] Ping;
}

/// Its keys are absent from the level below, so a load or a merge reads it several times.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Grudges(pub BTreeMap<Entity, Value>);

pub const LEVEL: &str =
    r#"{"entities": [{"components": {"A": 1, "Grudges": {"5v1": 2, "4000000000v1": 3}}}]}"#;

/// A JSON save of it starts again in format 2.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Grid(pub BTreeMap<(u8, u8), Value>);

/// So large that a few fill a block of their queue.
#[derive(Event, Clone)]
#[event(keep = 1)]
struct Brief(Value, #[expect(dead_code, reason = "only its size counts")] [u8; 5_000]);

/// It spawns something, which for a number above 0 has a hook too.
fn hook(hooked: &Hooked, hook: &mut Hook) {
    match hooked.0.get() {
        0 => hook.commands().spawn(B(v(0))),
        number => hook.commands().spawn(Hooked(v(number - 1))),
    };
    enter(Call::Hook);
}

/// For a number above 0 it spawns another, which a rewind must release too.
fn release(handle: &Handle, hook: &mut Hook) {
    if let Some(number) = handle.0.get().checked_sub(1) {
        hook.commands().spawn(Handle(v(number)));
    }
    enter(Call::Hook);
}

system!(
    fn edit(entity: Entity, a: &mut A, mut calls: Local<Value>, mut commands: Commands) {
        let spawned = commands.spawn((B(v(1)), Hashed(v(a.0.get()))));
        commands.relate(spawned, Part(v(2)), entity);
        enter(Call::Body);
        commands.add_component(entity, Tracked(v(3)));
        commands.add_component(Entity::DEAD, Loose(v(4)));
        *calls.number += 1;
        a.0 = v(calls.get());
    }

    #[parallel]
    fn split(entity: Entity, _: With<Tracked>, mut commands: ParCommands) {
        commands.add_component(entity, Needy(v(5)));
        enter(Call::Body);
    }

    fn read(mut pings: EventReader<Ping>, mut changed: Query<&mut Tracked, Changed<Tracked>>) {
        pings.read().for_each(|_| enter(Call::Body));
        changed.for_each(|_| enter(Call::Body));
    }

    fn skim(mut briefs: EventReader<Brief>, mut commands: Commands) {
        briefs.read().for_each(|brief| _ = brief.0.get());
        commands.clear_events::<Ping>();
    }

    fn roll_back(world: &mut EntityManager, mut kept: Local<Value>) -> ecs::Result<()> {
        let snapshot = world.snapshot()?;
        enter(Call::Body);
        world.restore(&snapshot)?;
        *kept = v(kept.get() + 1);
        Ok(())
    }

    fn queue_closure(mut commands: Commands) {
        let value = v(6);
        commands.queue(move |world| {
            enter(Call::Body);
            world.spawn(A(value)).map(drop)
        });
        commands.spawn(Loose(v(7)));
    }
);

/// It queues a spawn, and changes its state, before it may panic.
fn react(commands: &mut Commands, calls: &mut Value) {
    commands.spawn(Base(v(calls.get())));
    *calls = v(calls.get() + 1);
    enter(Call::Observer);
}

#[derive(Event)]
#[event(bubbles = Part)]
struct Knock(Value);

system!(
    #[observer]
    fn on_add(_: OnAdd<B>, mut commands: Commands, mut calls: Local<Value>) {
        react(&mut commands, &mut calls);
    }

    #[observer]
    fn on_remove(_: OnRemove<B>, b: &mut B, mut commands: Commands) {
        react(&mut commands, &mut b.0);
    }

    #[observer]
    fn on_relate(on: OnRelate<Part>, mut commands: Commands) {
        commands.trigger(on.source(), Knock(v(18)));
        enter(Call::Observer);
    }

    #[observer]
    fn on_unrelate(_: OnUnrelate<Part>, mut commands: Commands, mut calls: Local<Value>) {
        react(&mut commands, &mut calls);
    }

    #[observer]
    fn on_knock(mut knock: On<Knock>, mut commands: Commands) {
        react(&mut commands, &mut knock.0);
    }
);

pub struct Scene {
    pub world: EntityManager,
    snapshot: Snapshot,
    schedule: Schedule,
    /// In JSON, and in binary.
    saves: [Vec<u8>; 2],
    pub remote: Remote,
}

impl Scene {
    pub fn new() -> Self {
        let mut schedule = Schedule::new();
        schedule.add_system((edit, split, read, roll_back, queue_closure)).threads(1);
        Self {
            world: EntityManager::new(),
            snapshot: Snapshot::default(),
            schedule,
            saves: Default::default(),
            remote: Remote::default(),
        }
    }

    /// The n-th entity by id, or a dead one.
    fn at(&self, n: usize) -> Entity {
        BTreeSet::from_iter(self.world.entities()).into_iter().nth(n).unwrap_or(Entity::DEAD)
    }

    fn on<T>(&mut self, n: usize, call: impl FnOnce(&mut EntityManager, Entity) -> T) {
        let entity = self.at(n);
        call(&mut self.world, entity);
    }

    fn relate(&mut self, from: usize, to: usize) {
        let (from, to) = (self.at(from), self.at(to));
        _ = self.world.relate(from, Part(v(9)), to);
    }

    fn place_child(&mut self, child: usize, parent: usize) {
        let (child, parent) = (self.at(child), self.at(parent));
        _ = self.world.relate_at(child, ChildOf, parent, 0);
    }

    /// Adds a bundle to each of the first few entities.
    fn add_batch<T: Bundle>(&mut self, new: fn(u32) -> T) {
        let entities = BTreeSet::from_iter(self.world.entities());
        _ = self.world.add_batch(entities.into_iter().zip(numbers(0..3).map(new)));
    }

    pub fn add_observers(&mut self) {
        let observers = [on_add(), on_remove(), on_relate(), on_unrelate(), on_knock()];
        observers.into_iter().for_each(|observer| _ = self.world.observe(observer).unwrap());
    }

    /// Every value, as text.
    pub fn state(&self) -> String {
        let world = &self.world;
        let entities =
            world.entities().map(|e| (world.meta_ref(e).unwrap(), Vec::from_iter(world.targets::<Part>(e))));
        format!("{:?} {:?}", Vec::from_iter(entities), world.get_resource::<Score>().ok())
    }
}

/// Counts up, with no size hint, so that a table grows halfway.
fn numbers(mut range: std::ops::Range<u32>) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        enter(Call::Iterator);
        range.next()
    })
}

/// What a step has done when it panics.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Nothing; or everything, if the panic came while it dropped what it had displaced.
    AllOrNothing,
    /// It runs hooks, commands or bodies, and those before the panic stay done.
    InParts,
}
use Extent::{AllOrNothing, InParts};

pub type Step = (Extent, fn(&mut Scene));

/// A step may fail because of an earlier panic, so its result is not looked at.
pub const SCENARIO: &[Step] = &[
    (AllOrNothing, |s| _ = s.world.spawn_batch(numbers(0..6).map(|n| (A(v(n)), B(v(n)))))),
    (AllOrNothing, |s| {
        _ = s.world.spawn_batch(numbers(0..3).map(|n| (Sorted(v(n)), Hashed(v(n / 2)), Needy(v(n)))))
    }),
    // The last of these is not unique.
    (AllOrNothing, |s| _ = s.world.spawn_batch(numbers(0..3).map(|n| (Sorted(v(4 - n)), Loose(v(n)))))),
    (AllOrNothing, |s| _ = s.world.spawn_boxed(numbers(0..1).map(|n| BoxedComponent::new(Tracked(v(n)))))),
    (AllOrNothing, |s| s.on(0, |world, e| world.add_component(e, A(v(10))))),
    (AllOrNothing, |s| s.on(0, |world, e| world.add_components(e, (A(v(11)), B(v(11)), Needy(v(11)))))),
    (AllOrNothing, |s| s.on(6, |world, e| world.add_components(e, (Sorted(v(12)), Hashed(v(12)))))),
    (AllOrNothing, |s| s.on(8, |world, e| world.add_component(e, Sorted(v(13))))),
    (AllOrNothing, |s| s.on(1, |world, e| world.add_boxed(e, BoxedComponent::new(Sorted(v(12)))))),
    (AllOrNothing, |s| s.on(7, |world, e| world.remove_component::<Sorted>(e))),
    (AllOrNothing, |s| s.on(8, |world, e| world.remove_component_by_name(e, "Hashed"))),
    (AllOrNothing, |s| s.on(2, |world, e| world.remove_components::<(A, B)>(e))),
    (AllOrNothing, |s| _ = s.world.sort_by_key(|a: &A| Reverse(a.clone()))),
    (AllOrNothing, |s| s.relate(3, 4)),
    (AllOrNothing, |s| s.relate(3, 6)),
    (AllOrNothing, |s| s.relate(5, 3)),
    (AllOrNothing, |s| _ = s.world.insert_resource(Score(v(14)))),
    (AllOrNothing, |s| s.world.send(Ping(v(15)))),
    (AllOrNothing, |s| _ = s.world.with_resource(|_, _: &mut Score| enter(Call::Body))),
    (AllOrNothing, |s| _ = s.world.snapshot_into(&mut s.snapshot)),
    (AllOrNothing, |s| _ = s.world.spawn((Glow(v(16)), Loose(v(16)), Sorted(v(16))))),
    (AllOrNothing, |s| s.on(6, EntityManager::kill_entity)),
    (AllOrNothing, |s| _ = s.world.restore(&s.snapshot)),
    (AllOrNothing, |s| _ = s.world.kill_all::<(With<A>, Without<Needy>)>()),
    (AllOrNothing, |s| _ = s.world.snapshot_into(&mut s.snapshot)),
    (AllOrNothing, |s| s.relate(1, 0)),
    (AllOrNothing, |s| _ = s.world.save(&mut s.saves[0], Format::Json)),
    (AllOrNothing, |s| _ = s.world.save(&mut s.saves[1], Format::Binary)),
    (AllOrNothing, |s| _ = s.world.checksum()),
    (AllOrNothing, |s| _ = s.world.digest()),
    (AllOrNothing, |s| _ = s.world.diff(s.snapshot.world())),
    // Refused: the values of `Sorted` are taken.
    (AllOrNothing, |s| _ = s.world.merge(&s.saves[1][..])),
    (AllOrNothing, |s| _ = s.world.kill_all::<With<Sorted>>()),
    (AllOrNothing, |s| _ = s.world.merge(&s.saves[0][..])),
    (AllOrNothing, |s| _ = s.world.load_from(&s.saves[1][..])),
    (AllOrNothing, |s| _ = EntityManager::load(&s.saves[0][..])),
    (InParts, |s| _ = s.world.spawn_batch(numbers(0..2).map(|n| Hooked(v(n))))),
    (InParts, |s| s.on(0, |world, e| world.add_component(e, Hooked(v(0))))),
    (InParts, |s| s.on(0, |world, e| world.add_component(e, Hooked(v(1))))),
    (InParts, |s| s.on(0, |world, e| world.remove_component::<Hooked>(e))),
    (InParts, |s| _ = s.schedule.run(&mut s.world)),
    (InParts, |s| _ = s.world.kill_all::<With<Hooked>>()),
    (InParts, |s| _ = s.schedule.run(&mut s.world)),
    (AllOrNothing, |s| _ = s.world.try_clone()),
    (InParts, |s| _ = s.world.clear()),
    (AllOrNothing, |s| _ = s.world.restore(&s.snapshot)),
    // More than a block of events, so that the snapshot shares some, and the reader clones them.
    (InParts, |s| (0..7).for_each(|n| s.world.send(Brief(v(n), [0; _])))),
    (AllOrNothing, |s| _ = s.world.snapshot_into(&mut s.snapshot)),
    (InParts, |s| _ = s.world.run(skim)),
    (InParts, |s| _ = s.world.run(skim)),
    (AllOrNothing, |s| _ = s.world.restore(&s.snapshot)),
    (AllOrNothing, |s| s.snapshot = Snapshot::default()),
    (AllOrNothing, |s| s.world.clear_events::<Brief>()),
    (AllOrNothing, |s| s.world.shrink_to_fit()),
    (AllOrNothing, |s| s.add_batch(|n| (A(v(n)), B(v(n))))),
    (AllOrNothing, |s| s.add_batch(|n| (Sorted(v(40 + n)), Needy(v(n)), (n == 1).then(|| Hashed(v(n)))))),
    (AllOrNothing, |s| s.on(0, |world, e| world.add_if_absent(e, (A(v(18)), Tracked(v(18)))))),
    (AllOrNothing, |s| s.on(0, |world, e| world.take::<(B, Option<Sorted>)>(e))),
    (AllOrNothing, |s| s.on(0, |world, e| world.spawn_child(e, (Needy(v(19)), Hashed(v(19)))))),
    (InParts, |s| s.add_batch(|_| Hooked(v(0)))),
    (InParts, |s| _ = s.world.load_from(r#"{"entities": []}"#.as_bytes())),
    (AllOrNothing, |s| _ = s.world.spawn((A(v(22)), B(v(22))))),
    (AllOrNothing, |s| s.on(0, |world, e| world.spawn_child(e, (Hashed(v(23)), Loose(v(23)), Glow(v(23)))))),
    (AllOrNothing, |s| s.on(0, |world, e| world.spawn_child(e, Grudges([(e, v(24))].into())))),
    (AllOrNothing, |s| s.relate(0, 1)),
    (AllOrNothing, |s| s.on(0, EntityManager::clone_tree)),
    (AllOrNothing, |s| s.on(0, EntityManager::disable)),
    (AllOrNothing, |s| s.on(0, EntityManager::clone_tree)),
    (AllOrNothing, |s| s.on(0, EntityManager::enable)),
    (AllOrNothing, |s| _ = s.world.query::<&A>().iter_sorted_by_key(|&a| a.clone())),
    (AllOrNothing, |s| s.on(0, |world, e| world.spawn_child(e, Sorted(v(25))))),
    // Refused at the last entity of the tree, whose value is unique.
    (AllOrNothing, |s| s.on(0, EntityManager::clone_tree)),
    (AllOrNothing, |s| _ = s.world.load_from(LEVEL.as_bytes())),
    (AllOrNothing, |s| _ = s.world.merge(LEVEL.as_bytes())),
    (AllOrNothing, |s| _ = s.world.spawn(Grid([((0, 1), v(17))].into()))),
    (AllOrNothing, |s| s.saves[0].clear()),
    (AllOrNothing, |s| _ = s.world.save(&mut s.saves[0], Format::Json)),
    (AllOrNothing, |s| _ = s.world.merge(&s.saves[0][..])),
    (InParts, |s| _ = s.world.clear()),
    (AllOrNothing, |s| _ = s.world.spawn_batch((0..3).map(|n| (A(v(2 - n)), B(v(n)))))),
    (AllOrNothing, |s| s.relate(0, 1)),
    (AllOrNothing, |s| s.place_child(1, 2)),
    (InParts, |s| _ = s.world.run((inherit, crowd))),
    (AllOrNothing, |s| _ = s.world.sort_by_space::<A>()),
    (AllOrNothing, |s| s.place_child(0, 2)),
    (InParts, |s| _ = s.world.run((inherit, crowd))),
    (InParts, |s| run_fused(&mut s.world)),
    (InParts, |s| run_tiled(&mut s.world)),
    (AllOrNothing, |s| _ = s.world.insert_resource_by_name("Score", json!(26))),
    (AllOrNothing, |s| _ = s.world.get_resource_by_name("Score").map(serde_json::to_value)),
    (AllOrNothing, |s| _ = s.world.remove_resource_by_name("Score")),
    (AllOrNothing, |s| s.on(1, |world, e| world.relate_by_name(e, "Part", json!(27), e))),
    (AllOrNothing, |s| s.on(1, |world, e| world.unrelate_by_name(e, "Part", e))),
    (AllOrNothing, |s| s.on(0, |world, e| world.add_all_boxed(e, [A(v(28)).into(), Hashed(v(28)).into()]))),
    (AllOrNothing, |s| _ = s.world.find_by_value(BoxedComponent::new(Hashed(v(28))).as_ref())),
    (AllOrNothing, |s| s.on(0, |world, e| world.remove_components_by_name(e, ["B", "Hashed"]))),
    (AllOrNothing, |s| {
        _ = s.world.set_tracer(Some(Arc::new(|_: Ran<'_>, _: &EntityManager| enter(Call::Body))))
    }),
    (InParts, |s| run_fused(&mut s.world)),
    (AllOrNothing, |s| _ = s.world.set_tracer(None)),
    (InParts, |s| _ = s.world.clear()),
    (AllOrNothing, Scene::add_observers),
    (InParts, |s| _ = s.world.spawn_batch(numbers(0..3).map(|n| B(v(n))))),
    (InParts, |s| _ = s.world.spawn(B(v(19)))),
    (InParts, |s| s.on(0, |world, e| world.add_components(e, (B(v(20)), Loose(v(20)))))),
    (InParts, |s| s.relate(0, 1)),
    (InParts, |s| s.relate(0, 2)),
    (InParts, |s| s.on(0, |world, e| world.trigger(e, Knock(v(21))))),
    (AllOrNothing, |s| _ = s.world.snapshot_into(&mut s.snapshot)),
    (InParts, |s| s.on(2, EntityManager::kill_entity)),
    (AllOrNothing, |s| _ = s.world.restore(&s.snapshot)),
    (InParts, |s| _ = s.world.spawn((Handle(v(1)), Glow(v(29))))),
    (InParts, |s| _ = s.world.rewind(&s.snapshot)),
    (InParts, |s| _ = s.world.kill_all::<With<B>>()),
];
