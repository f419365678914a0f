//! The links of one relation: a graph whose edges carry values.
//!
//! Each edge is in two doubly linked lists, oldest first: that of its source and that of its
//! target. So linking and unlinking take constant time, whatever the size of a family.
#![deny(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::any::Any;

use hashbrown::{HashMap, HashSet};

use crate::entity::Entity;
use crate::erased::{ValueList, Vtable};
use crate::error::{Error, Result};
use crate::storage::set_growing;
use crate::types::{ByType, LinkRules, slot_for};

/// No edge: the end of a list.
const NIL: u32 = u32::MAX;

/// Which way to follow links from an entity.
#[derive(Clone, Copy)]
pub enum Direction {
    ToTargets = 0,
    ToSources = 1,
}

/// One link. Each array is indexed by [`Direction`], and so has an element for each of its two lists.
#[derive(Clone, Copy)]
struct Edge {
    /// The source and the target, which own those lists.
    ends: [Entity; 2],
    previous: [u32; 2],
    next: [u32; 2],
    /// How many links were created before this one.
    age: u64,
}

/// The ends of an entity's two lists of edges, indexed by [`Direction`].
#[derive(Clone, Copy)]
struct Node {
    first: [u32; 2],
    last: [u32; 2],
}

const UNLINKED: Node = Node { first: [NIL; 2], last: [NIL; 2] };

/// The half of a relation that does not depend on its type. It holds only live entities.
#[derive(Clone)]
pub struct Graph {
    pub rules: LinkRules,
    /// By entity index.
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// Edges that were unlinked, and can be reused.
    unused: Vec<u32>,
    /// Edges by source and target. Empty for a `single` relation, where the source's list is enough.
    pairs: HashMap<[Entity; 2], u32>,
    /// How many links have ever been created.
    made: u64,
}

impl Graph {
    #[inline]
    fn first(&self, entity: Entity, direction: Direction) -> u32 {
        // The slot may have passed to another entity, so check whose list this is.
        let first =
            self.nodes.get(entity.index() as usize).map_or(NIL, |node| node.first[direction as usize]);
        self.edges
            .get(first as usize)
            .filter(|edge| edge.ends[direction as usize] == entity)
            .map_or(NIL, |_| first)
    }

    /// Returns the edge `at` and the entity at its far end, and advances `at` along its list.
    #[inline]
    fn step(&self, at: &mut u32, direction: Direction) -> Option<(usize, Entity)> {
        let edge = self.edges.get(*at as usize)?;
        Some((
            core::mem::replace(at, edge.next[direction as usize]) as usize,
            edge.ends[1 - direction as usize],
        ))
    }

    #[inline]
    pub fn neighbours(&self, entity: Entity, direction: Direction) -> impl Iterator<Item = (usize, Entity)> {
        let mut at = self.first(entity, direction);
        core::iter::from_fn(move || self.step(&mut at, direction))
    }

    #[inline]
    pub fn is_linked(&self, entity: Entity) -> bool {
        self.nodes.get(entity.index() as usize).is_some_and(|node| node.first != [NIL; 2])
    }

    pub fn is_empty(&self) -> bool {
        self.edges.len() == self.unused.len()
    }

    /// Every entity that can be reached from `start`, nearest first, each once and `start` never.
    pub fn walk(&self, start: Entity, direction: Direction) -> impl Iterator<Item = Entity> {
        // A `single`, `acyclic` relation is a forest. No entity is reached twice, so no set is needed.
        let mut seen = (!self.rules.single || !self.rules.acyclic).then(HashSet::<Entity>::new);
        let (mut at, mut lists) = (self.first(start, direction), VecDeque::new());
        core::iter::from_fn(move || {
            loop {
                let Some((_, entity)) = self.step(&mut at, direction) else {
                    at = lists.pop_front()?;
                    continue;
                };
                if entity != start && seen.as_mut().is_none_or(|seen| seen.insert(entity)) {
                    match self.first(entity, direction) {
                        NIL => {}
                        list if at == NIL && lists.is_empty() => at = list,
                        list => lists.push_back(list),
                    }
                    return Some(entity);
                }
            }
        })
    }

    /// Whether a link from `source` to `target` would close a cycle. It searches from both ends in
    /// turn, so the cost is that of the smaller side.
    fn would_loop(&self, source: Entity, target: Entity) -> bool {
        let both_linked = self.first(source, Direction::ToSources) != NIL
            && self.first(target, Direction::ToTargets) != NIL;
        source == target
            || both_linked
                && (self.walk(source, Direction::ToSources).zip(self.walk(target, Direction::ToTargets)))
                    .any(|(below, above)| below == target || above == source)
    }

    fn find(&self, source: Entity, target: Entity) -> Option<usize> {
        if self.rules.single {
            self.neighbours(source, Direction::ToTargets).find(|link| link.1 == target).map(|link| link.0)
        } else {
            self.pairs.get(&[source, target]).map(|&edge| edge as usize)
        }
    }

    fn link(&mut self, ends: [Entity; 2]) -> usize {
        let id = self.unused.pop().unwrap_or(self.edges.len() as u32);
        let mut edge = Edge { ends, previous: [NIL; 2], next: [NIL; 2], age: self.made };
        self.made += 1;
        for (side, entity) in ends.into_iter().enumerate() {
            if self.nodes.len() <= entity.index() as usize {
                self.nodes.resize(entity.index() as usize + 1, UNLINKED);
            }
            let node = &mut self.nodes[entity.index() as usize];
            edge.previous[side] = core::mem::replace(&mut node.last[side], id);
            match edge.previous[side] {
                NIL => node.first[side] = id,
                previous => self.edges[previous as usize].next[side] = id,
            }
        }
        set_growing(&mut self.edges, id as usize, edge, edge);
        if !self.rules.single {
            self.pairs.insert(ends, id);
        }
        id as usize
    }

    fn unlink(&mut self, id: usize) {
        let edge = self.edges[id];
        for side in 0..2 {
            let (node, previous, next) =
                (&mut self.nodes[edge.ends[side].index() as usize], edge.previous[side], edge.next[side]);
            *self
                .edges
                .get_mut(previous as usize)
                .map_or(&mut node.first[side], |edge| &mut edge.next[side]) = next;
            *self
                .edges
                .get_mut(next as usize)
                .map_or(&mut node.last[side], |edge| &mut edge.previous[side]) = previous;
        }
        if !self.rules.single {
            self.pairs.remove(&edge.ends);
        }
        self.unused.push(id as u32);
    }
}

/// The links of `R`. An edge is in use exactly if it has a value.
pub struct Links<R> {
    graph: Graph,
    values: Vec<Option<R>>,
    vtable: &'static Vtable,
}

impl<R> Links<R> {
    pub fn new(rules: LinkRules, vtable: &'static Vtable) -> Self {
        let graph = Graph {
            rules,
            nodes: Vec::new(),
            edges: Vec::new(),
            unused: Vec::new(),
            pairs: HashMap::new(),
            made: 0,
        };
        Self { graph, values: Vec::new(), vtable }
    }

    /// Links two live entities, and returns the value of the link that this replaces.
    pub fn relate(
        &mut self,
        from: Entity,
        value: R,
        to: Entity,
        relation: &'static str,
    ) -> Result<Option<R>> {
        if let Some(edge) = self.graph.find(from, to) {
            return Ok(self.values[edge].replace(value));
        }
        if self.graph.rules.acyclic && self.graph.would_loop(from, to) {
            return Err(Error::RelationCycle { source: from, relation, target: to });
        }
        if self.graph.edges.len() == NIL as usize {
            return Err(Error::Capacity { what: "that many links" });
        }
        let replaced =
            self.graph.neighbours(from, Direction::ToTargets).next().filter(|_| self.graph.rules.single);
        let old = replaced.and_then(|(edge, _)| self.remove(edge));
        *slot_for(&mut self.values, self.graph.link([from, to])) = Some(value);
        Ok(old)
    }

    /// Adds a new link between live entities. The caller has checked the relation's rules.
    #[cfg(feature = "serde")]
    pub fn append(&mut self, ends: [Entity; 2], value: R) {
        *slot_for(&mut self.values, self.graph.link(ends)) = Some(value);
    }

    fn remove(&mut self, edge: usize) -> Option<R> {
        self.graph.unlink(edge);
        self.values[edge].take()
    }

    pub fn unrelate(&mut self, source: Entity, target: Entity) -> Option<R> {
        self.remove(self.graph.find(source, target)?)
    }

    pub fn get(&self, source: Entity, target: Entity) -> Option<&R> {
        self.values[self.graph.find(source, target)?].as_ref()
    }

    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        self.values[self.graph.find(source, target)?].as_mut()
    }

    #[inline]
    pub fn neighbours(&self, entity: Entity, direction: Direction) -> impl Iterator<Item = (Entity, &R)> {
        self.graph
            .neighbours(entity, direction)
            .filter_map(|(edge, other)| Some((other, self.values[edge].as_ref()?)))
    }

    pub fn walk(&self, start: Entity, direction: Direction) -> impl Iterator<Item = Entity> {
        self.graph.walk(start, direction)
    }

    /// Every link as source, value and target, oldest first.
    pub fn all(&self) -> impl Iterator<Item = (Entity, &R, Entity)> {
        let used = self
            .graph
            .edges
            .iter()
            .zip(&self.values)
            .filter_map(|(edge, value)| Some((edge, value.as_ref()?)));
        let mut links: Vec<_> = used.collect();
        links.sort_unstable_by_key(|(edge, _)| edge.age);
        links.into_iter().map(|(edge, value)| (edge.ends[0], value, edge.ends[1]))
    }
}

/// The links of a manager, by relation.
pub type AllLinks = ByType<Box<dyn AnyLinks>>;

/// The links of a relation, whatever its type.
pub trait AnyLinks: Any + Send + Sync {
    fn graph(&self) -> &Graph;
    /// Removes every link of an entity. Values that need dropping go into `displaced`.
    fn isolate(&mut self, entity: Entity, displaced: &mut ValueList<()>);
    /// `None` if there is a value and it cannot be cloned.
    fn try_clone(&self) -> Option<Box<dyn AnyLinks>>;
}

impl<R: Send + Sync + 'static> AnyLinks for Links<R> {
    #[inline]
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn isolate(&mut self, entity: Entity, displaced: &mut ValueList<()>) {
        for direction in [Direction::ToTargets, Direction::ToSources] {
            while let Some((edge, _)) = self.graph.step(&mut self.graph.first(entity, direction), direction) {
                if let Some(value) = self.remove(edge).filter(|_| core::mem::needs_drop::<R>()) {
                    displaced.push(value, ());
                }
            }
        }
    }

    fn try_clone(&self) -> Option<Box<dyn AnyLinks>> {
        let clone =
            |value: &Option<R>| value.as_ref().map_or(Some(None), |v| self.vtable.clone_value(v).map(Some));
        let values = self.values.iter().map(clone).collect::<Option<_>>()?;
        Some(Box::new(Self { graph: self.graph.clone(), values, vtable: self.vtable }))
    }
}
