//! bevy_ecs: joins and transforms. Every route bypasses change detection.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;

use crate::data::*;
use crate::harness::{Case, Entry, Kind, Workload};
use crate::joins::*;

pub const ENTRIES: &[Entry] = &[
    (Kind::JoinParent, "relationship", join::<ChildOf>),
    (Kind::JoinParent, "stored_id", join::<Stored>),
    (Kind::JoinTarget, "relationship", join::<Hunts>),
    (Kind::JoinTarget, "stored_id", join::<Stored>),
    (Kind::Propagate, "depth_first", |w| propagate(w, |tree| tree.walk(VecDeque::pop_back))),
    (Kind::Propagate, "breadth_first", |w| propagate(w, |tree| tree.walk(VecDeque::pop_front))),
    (Kind::Propagate, "recursive", |w| propagate(w, Tree::recurse)),
];

#[derive(Component)]
struct Pos(Position);
#[derive(Component)]
struct Vel(Velocity);
#[derive(Component)]
struct Marker;

#[derive(Component)]
#[relationship(relationship_target = HuntedBy)]
struct Hunts(Entity);
#[derive(Component)]
#[relationship_target(relationship = Hunts)]
struct HuntedBy(Vec<Entity>);

/// An id in a plain component: the target does not know of it, and nothing clears it when the target dies.
#[derive(Component)]
struct Stored(Entity);

trait Link: Component + Sized {
    fn to(target: Entity) -> Self;
    fn target(&self) -> Entity;
    fn relink(world: &mut World, source: Entity, target: Entity) {
        world.entity_mut(source).insert(Self::to(target));
    }
}

impl Link for ChildOf {
    fn to(target: Entity) -> Self {
        Self(target)
    }

    fn target(&self) -> Entity {
        self.0
    }
}

impl Link for Hunts {
    fn to(target: Entity) -> Self {
        Self(target)
    }

    fn target(&self) -> Entity {
        self.0
    }
}

impl Link for Stored {
    fn to(target: Entity) -> Self {
        Self(target)
    }

    fn target(&self) -> Entity {
        self.0
    }

    fn relink(world: &mut World, source: Entity, target: Entity) {
        world.get_mut::<Self>(source).unwrap().bypass_change_detection().0 = target;
    }
}

type Sources<L> = Query<'static, 'static, (&'static Pos, &'static mut Vel, &'static L)>;

struct Linked<L: Link>(World, SystemState<(Sources<L>, Query<'static, 'static, &'static Pos>)>);

impl<L: Link> Joined for Linked<L> {
    type Id = Entity;

    fn relink(&mut self, source: Entity, target: Entity) {
        L::relink(&mut self.0, source, target);
    }

    fn mark(&mut self, entity: Entity, present: bool) {
        let mut entity = self.0.entity_mut(entity);
        _ = if present { entity.insert(Marker) } else { entity.remove::<Marker>() };
    }

    fn aim(&mut self) {
        let (mut sources, positions) = self.1.get_mut(&mut self.0).unwrap();
        sources.iter_mut().for_each(|(own, mut heading, link)| {
            if let Ok(other) = positions.get(link.target()) {
                aim(&own.0, &mut heading.bypass_change_detection().0, &other.0);
            }
        });
    }

    fn checksum(&mut self) -> u64 {
        self.0.query::<(&Pos, &Vel)>().iter(&self.0).map(|(p, v)| hash_two((&p.0, &v.0))).sum()
    }
}

fn join<L: Link>(w: &Workload) -> Case {
    let mut world = World::new();
    let ids = spawn_linked(w, |(p, v), target| match target {
        Some(target) => world.spawn((Pos(p), Vel(v), L::to(target))).id(),
        None => world.spawn(Pos(p)).id(),
    });
    let queries = SystemState::new(&mut world);
    join_case(w, Linked::<L>(world, queries), ids)
}

#[derive(Component)]
struct Offset(Pose);
#[derive(Component)]
struct Global(Pose);

type Nodes<'w, 's> = Query<'w, 's, (&'static Offset, &'static mut Global, Option<&'static Children>)>;
type Poses<'w, 's> = Query<'w, 's, (&'static Offset, &'static mut Global, Has<Children>)>;
type Families<'w, 's> = Query<'w, 's, &'static Children>;

struct Tree {
    world: World,
    root: Entity,
    nodes: SystemState<Nodes<'static, 'static>>,
    apart: SystemState<(Poses<'static, 'static>, Families<'static, 'static>)>,
    /// Nodes to visit, each with its parent's pose.
    waiting: VecDeque<(Entity, Pose)>,
}

impl Tree {
    /// One look-up for each node.
    fn walk(&mut self, next: impl Fn(&mut VecDeque<(Entity, Pose)>) -> Option<(Entity, Pose)>) {
        let mut nodes = self.nodes.get_mut(&mut self.world).unwrap();
        self.waiting.push_back((self.root, Pose::IDENTITY));
        while let Some((node, parent)) = next(&mut self.waiting) {
            let (local, mut global, children) = nodes.get_mut(node).unwrap();
            let pose = parent.then(&local.0);
            global.bypass_change_detection().0 = pose;
            if let Some(children) = children {
                self.waiting.extend(children.iter().map(|child| (child, pose)));
            }
        }
    }

    /// No queue, but a second look-up for each node that has children.
    fn recurse(&mut self) {
        fn visit(nodes: &[Entity], parent: &Pose, poses: &mut Poses, families: &Families) {
            for &node in nodes {
                let (local, mut global, has_children) = poses.get_mut(node).unwrap();
                let pose = parent.then(&local.0);
                global.bypass_change_detection().0 = pose;
                if has_children {
                    visit(families.get(node).unwrap(), &pose, poses, families);
                }
            }
        }
        let (mut poses, families) = self.apart.get_mut(&mut self.world).unwrap();
        visit(&[self.root], &Pose::IDENTITY, &mut poses, &families);
    }
}

fn propagate(w: &Workload, step: fn(&mut Tree)) -> Case {
    let mut world = World::new();
    let (root, links) = spawn_tree(w, |local| world.spawn((Offset(local), Global(Pose::IDENTITY))).id());
    links.into_iter().for_each(|(child, parent)| _ = world.entity_mut(child).insert(ChildOf(parent)));
    let (nodes, apart) = (SystemState::new(&mut world), SystemState::new(&mut world));
    propagate_case(
        Tree { world, root, nodes, apart, waiting: VecDeque::new() },
        step,
        |tree, pose| _ = tree.world.entity_mut(tree.root).insert(Offset(pose)),
        |Tree { world, .. }| world.query::<&Global>().iter(world).map(|global| global.0.hash()).sum(),
    )
}
