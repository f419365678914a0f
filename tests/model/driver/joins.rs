//! Joins, held against a search of the model's list of links.
//!
//! Systems keep what they have looked up, and mend it at their next run. So a step runs only some of them,
//! and any number of changes can come between two runs. Queries outside systems run at those steps too.

use std::collections::BTreeSet;

use ecs::prelude::*;
use ecs::{Above, Linked, RelationsMut, Relinked, Sources, Targets, Unlinked, Via};

use super::{Cast, Driver};
use crate::calls::LINKS;
use crate::compare::sorted;
use crate::model::{Model, Name};
use crate::steps::{Edit, Pick};
use crate::types::*;

/// What a join reached from one entity: other entities, each with a number.
type Reached = Vec<(Entity, u8)>;
type Rows = Vec<(Entity, Reached)>;

#[derive(Resource, Default)]
#[resource(transient)]
struct Found(Rows);

/// The model as queries see it, while some entities are disabled.
pub struct View<'a> {
    pub model: &'a Model,
    pub hidden: BTreeSet<Entity>,
}

impl View<'_> {
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.model.entities.keys().copied().filter(|entity| !self.hidden.contains(entity))
    }

    pub fn get(&self, entity: Entity, name: Name) -> Option<u8> {
        self.model.get(entity, name).ok().filter(|_| !self.hidden.contains(&entity))
    }

    fn with(&self, entity: Entity, name: Name) -> Option<(Entity, u8)> {
        Some((entity, self.get(entity, name)?))
    }

    fn targets(&self, link: Name, source: Entity) -> impl Iterator<Item = (Entity, u8)> {
        let edges = self.model.edges.iter().filter(move |edge| (edge.name, edge.from) == (link, source));
        edges.map(|edge| (edge.to, edge.value))
    }

    fn sources(&self, link: Name, target: Entity) -> impl Iterator<Item = (Entity, u8)> {
        let edges = self.model.edges.iter().filter(move |edge| (edge.name, edge.to) == (link, target));
        edges.map(|edge| (edge.from, edge.value))
    }

    fn target(&self, link: Name, source: Entity) -> Option<Entity> {
        self.targets(link, source).next().map(|(target, _)| target)
    }

    /// A link that leads round in a circle is followed until it has passed every entity.
    fn ancestors(&self, link: Name, entity: Entity) -> impl Iterator<Item = Entity> {
        let path = std::iter::successors(self.target(link, entity), move |&at| self.target(link, at));
        path.take_while(move |&at| at != entity).take(self.model.entities.len())
    }
}

/// One query: the ways to run it, and what it should yield for an entity.
struct Join {
    name: &'static str,
    outside_systems: fn(&EntityManager) -> Rows,
    run: fn(&mut EntityManager),
    expect: fn(&View, Entity) -> Option<Reached>,
}

macro_rules! joins {
    ($($name:ident($item:tt: $Data:ty, $Filter:ty) => $read:expr, $expect:expr;)*) => {
        $(mod $name {
            use super::*;

            pub fn read($item: ecs::QueryItem<'_, $Data>) -> Reached {
                $read
            }

            system!(
                pub fn per_entity(entity: Entity, item: $Data, _: $Filter, mut found: ResMut<Found>) {
                    let $item = item;
                    found.0.push((entity, $read));
                }

                pub fn by_id(all: Query<Entity>, query: Query<$Data, $Filter>, mut found: ResMut<Found>) {
                    found.0.extend(all.iter().filter_map(|entity| Some((entity, read(query.get(entity).ok()?)))));
                }
            );
        })*

        const JOINS: &[Join] = &[$(Join {
            name: stringify!($name),
            outside_systems: |world| {
                let query = world.query::<(Entity, $Data)>().filter::<$Filter>();
                query.iter().map(|(entity, item)| (entity, $name::read(item))).collect()
            },
            run: |world| {
                world.run($name::per_entity).unwrap();
                world.run($name::by_id).unwrap();
            },
            expect: $expect,
        }),*];
    };
}

joins! {
    parent(parent: Via<ChildOf, &Plain>, ()) => vec![(parent.entity(), parent.get())],
        |view, e| Some(vec![view.with(view.target("ChildOf", e)?, "Plain")?]);
    prey((own, prey): (&Plain, Via<Hunts, Entity>), Without<Marker>) => vec![(*prey, prey.link().get() + own.get())],
        |view, e| {
            let (prey, value) = view.targets("Hunts", e).find(|(prey, _)| !view.hidden.contains(prey))?;
            view.get(e, "Marker").is_none().then_some(vec![(prey, value + view.get(e, "Plain")?)])
        };
    sparse_prey(prey: Option<Via<Hunts, &Loose>>, ()) => Vec::from_iter(prey.map(|prey| (prey.entity(), prey.get()))),
        |view, e| Some(Vec::from_iter(view.target("Hunts", e).and_then(|prey| view.with(prey, "Loose"))));
    parent_of_prey(prey: Via<Hunts, Via<ChildOf, &Heap>>, ()) => vec![((*prey).entity(), prey.get())],
        |view, e| {
            let prey = view.target("Hunts", e).filter(|prey| !view.hidden.contains(prey))?;
            Some(vec![view.with(view.target("ChildOf", prey)?, "Heap")?])
        };
    ancestor(found: Above<ChildOf, &Tracked>, ()) => vec![(found.entity(), found.get())],
        |view, e| Some(vec![view.ancestors("ChildOf", e).find_map(|at| view.with(at, "Tracked"))?]);
    ancestor_in_a_circle(found: Above<Hunts, &Heap>, ()) => vec![(found.entity(), found.get())],
        |view, e| Some(vec![view.ancestors("Hunts", e).find_map(|at| view.with(at, "Heap"))?]);
    liked(liked: Targets<Likes, (Entity, &Plain)>, ()) =>
        liked.iter().map(|(link, (entity, plain))| (entity, link.get() + plain.get())).collect(),
        |view, e| Some(view.targets("Likes", e).filter_map(|(to, n)| Some((to, n + view.get(to, "Plain")?))).collect());
    children(children: Sources<ChildOf, Entity>, ()) => children.iter().map(|(_, child)| (child, 0)).collect(),
        |view, e| Some(view.sources("ChildOf", e).filter(|(child, _)| !view.hidden.contains(child)).collect());
    rivals(prey: Via<Hunts, Sources<Hunts, (Entity, &Plain)>>, ()) =>
        prey.iter().map(|(_, (rival, plain))| (rival, plain.get())).collect(),
        |view, e| {
            let prey = view.target("Hunts", e).filter(|prey| !view.hidden.contains(prey))?;
            Some(view.sources("Hunts", prey).filter_map(|(rival, _)| view.with(rival, "Plain")).collect())
        };
    prey_of_children(children: Sources<ChildOf, Via<Hunts, &Plain>>, ()) =>
        children.iter().map(|(_, prey)| (prey.entity(), prey.get())).collect(),
        |view, e| {
            let children = view.sources("ChildOf", e).filter(|(child, _)| !view.hidden.contains(child));
            Some(children.filter_map(|(child, _)| view.with(view.target("Hunts", child)?, "Plain")).collect())
        };
    fed_roots(_: Entity, (Unlinked<ChildOf>, Linked<Feeds, With<Plain>>)) => vec![],
        |view, e| {
            let feeds = view.targets("Feeds", e).any(|(to, _)| view.get(to, "Plain").is_some());
            (feeds && view.target("ChildOf", e).is_none()).then(Vec::new)
        };
    either(_: Entity, Or<(With<Marker>, Linked<Hunts, Linked<ChildOf>>)>) => vec![],
        |view, e| {
            let seen = |link, from| view.target(link, from).filter(|to| !view.hidden.contains(to));
            let linked = seen("Hunts", e).and_then(|prey| seen("ChildOf", prey)).is_some();
            (linked || view.get(e, "Marker").is_some()).then(Vec::new)
        };
}

system!(
    fn relinked(entity: Entity, _: Relinked<Hunts>, mut found: ResMut<Found>) {
        found.0.push((entity, vec![]));
    }

    #[top_down(ChildOf)]
    fn inherit<T: Component + Payload>(
        entity: Entity,
        own: &mut T,
        parent: Option<Via<ChildOf, &T>>,
        mut found: ResMut<Found>,
    ) {
        own.set(inherited(own.get(), parent.map(|parent| parent.get())));
        found.0.push((entity, vec![]));
    }
);

fn inherited(own: u8, parent: Option<u8>) -> u8 {
    (own % 7 + parent.map_or(1, |parent| parent % 7 * 2)) % 7
}

/// A component, and the call that hands it down.
pub struct Inheritance(Name, fn(&mut EntityManager));

const fn inheritance<T: Component + Payload>() -> Inheritance {
    Inheritance(T::NAME, |world| _ = world.run(inherit::<T>()).unwrap())
}

pub const INHERITANCES: [Inheritance; 3] =
    [inheritance::<Plain>(), inheritance::<Tracked>(), inheritance::<Loose>()];

fn found_by(world: &mut EntityManager, run: impl FnOnce(&mut EntityManager)) -> Rows {
    world.insert_resource(Found::default());
    run(world);
    world.remove_resource::<Found>().unwrap().0
}

impl Join {
    fn expected(&self, view: &View) -> Rows {
        view.entities().filter_map(|entity| Some((entity, (self.expect)(view, entity)?))).collect()
    }
}

pub fn compare_outside_systems(world: &EntityManager, view: &View) {
    for join in JOINS {
        assert_eq!(sorted((join.outside_systems)(world)), join.expected(view), "{}", join.name);
    }
}

impl Driver {
    /// Calls `check` while the tree of `root`, if it can be, is disabled.
    pub(super) fn while_disabled(
        &mut self,
        root: Option<Entity>,
        check: impl FnOnce(&mut EntityManager, &View),
    ) {
        let root = root.filter(|&root| self.world.disable(root).is_ok());
        check(
            &mut self.world,
            &View { model: &self.model, hidden: self.model.with_sources(root, &["ChildOf"]) },
        );
        root.inspect(|&root| self.world.enable(root).unwrap());
    }

    /// Runs the systems of the joins that have a bit in `chosen`.
    pub(super) fn join(&mut self, chosen: u16, disabled: Option<Entity>) {
        if chosen.is_multiple_of(3) {
            self.write_links();
        }
        self.while_disabled(disabled, |world, view| {
            for (join, _) in JOINS.iter().zip(0..).filter(|(_, bit)| chosen >> bit & 1 == 1) {
                let twice = join.expected(view).into_iter().flat_map(|row| [row.clone(), row]);
                assert_eq!(sorted(found_by(world, join.run)), Vec::from_iter(twice), "{}", join.name);
            }
            compare_outside_systems(world, view);
        });
    }

    /// Changes the value of each `Hunts` link in a system, which relinks nothing.
    fn write_links(&mut self) {
        let flip = system!(|entity: Entity, mut hunts: RelationsMut<Hunts>| {
            hunts.sources_mut(entity).for_each(|(_, hunts)| hunts.0 ^= 1);
        });
        self.world.run(flip).unwrap();
        if !self.model.frozen {
            self.model.edges.iter_mut().filter(|edge| edge.name == "Hunts").for_each(|edge| edge.value ^= 1);
        }
    }

    pub(super) fn watch_links(&mut self) {
        let found = found_by(&mut self.world, |world| _ = world.run(relinked).unwrap());
        let expected = std::mem::take(&mut self.model.relinked).into_iter();
        let expected = expected.filter(|entity| self.model.entities.contains_key(entity));
        assert_eq!(sorted(found.into_iter().map(|row| row.0)), Vec::from_iter(expected));
    }

    pub(super) fn hand_down(&mut self, way: usize) {
        let Inheritance(name, run) = INHERITANCES[way];
        let order = |world: &mut _| Vec::from_iter(found_by(world, run).into_iter().map(|row| row.0));
        let mut copy = self.world.try_clone().unwrap();
        let visited = order(&mut self.world);
        if self.model.frozen {
            return assert_eq!(visited, []);
        }
        assert_eq!(order(&mut copy), visited, "the order does not depend on what was looked up before");
        assert_eq!(sorted(visited.clone()), Vec::from_iter(self.model.all(name).iter().map(|held| held.0)));
        for (position, &entity) in visited.iter().enumerate() {
            let view = View { model: &self.model, hidden: BTreeSet::new() };
            assert!(view.ancestors("ChildOf", entity).all(|above| !visited[position..].contains(&above)));
            let parent = view.target("ChildOf", entity).and_then(|parent| view.get(parent, name));
            let value = inherited(view.get(entity, name).unwrap(), parent);
            self.model.write(entity, name, value).unwrap();
        }
    }

    /// Links each of up to 40 entities to the one that is `stride` further round. Some strides make a long chain.
    pub(super) fn weave(&mut self, link: usize, stride: usize, cast: &Cast) {
        for n in 0..cast.live.len().min(40) {
            let edit = Edit::Relate(link, Pick::Live(n), (n % 5) as u8, Pick::Live(n + stride));
            let (from, to) = (cast.get(Pick::Live(n)), cast.get(Pick::Live(n + stride)));
            let found = (LINKS[link].relate)(&mut self.world, from, (n % 5) as u8, to);
            self.agree(found, |model| super::edit_model(model, &edit, cast, Entity::DEAD));
        }
    }
}
