//! Which entities a relation links.
//!
//! Each edge is in two doubly linked lists, oldest first: that of its source and that of its
//! target. So linking and unlinking take constant time, whatever the size of a family.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use crate::entity::Entity;
use crate::storage::set_growing;
use crate::types::LinkRules;

/// No edge: the end of a list.
const NIL: u32 = u32::MAX;
/// The age of an edge that was unlinked.
const UNUSED: u64 = u64::MAX;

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
    pub(super) fn new(rules: LinkRules) -> Self {
        Self {
            rules,
            nodes: Vec::new(),
            edges: Vec::new(),
            unused: Vec::new(),
            pairs: HashMap::new(),
            made: 0,
        }
    }

    #[inline]
    pub(super) fn first(&self, entity: Entity, direction: Direction) -> u32 {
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
    pub(super) fn step(&self, at: &mut u32, direction: Direction) -> Option<(usize, Entity)> {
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

    /// Whether there is a number for one more edge.
    pub fn has_room(&self) -> bool {
        self.edges.len() < NIL as usize
    }

    /// The length of its lists, and so the cost of going through all of it.
    pub(super) fn size(&self) -> usize {
        self.nodes.len() + self.edges.len()
    }

    /// The edges in use, in no particular order, each with its source and target.
    pub(super) fn edges(&self) -> impl Iterator<Item = (usize, [Entity; 2])> {
        self.edges.iter().enumerate().filter(|(_, edge)| edge.age != UNUSED).map(|(id, edge)| (id, edge.ends))
    }

    /// The same, oldest first.
    pub(super) fn edges_by_age(&self) -> Vec<(usize, [Entity; 2])> {
        let mut edges = Vec::from_iter(self.edges());
        edges.sort_unstable_by_key(|&(id, _)| self.edges[id].age);
        edges
    }

    /// The same for those that start at one of `sources`.
    pub(super) fn edges_from(&self, sources: &[Entity]) -> Vec<(usize, [Entity; 2])> {
        let mut edges = Vec::new();
        for &source in sources {
            for (edge, target) in self.neighbours(source, Direction::ToTargets) {
                if edges.is_empty() {
                    edges.reserve(sources.len());
                }
                edges.push((edge, [source, target]));
            }
        }
        edges.sort_unstable_by_key(|&(id, _)| self.edges[id].age);
        edges
    }

    /// Gives back spare room. Edges keep their numbers.
    pub(super) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
        self.edges.shrink_to_fit();
    }

    pub(super) fn find(&self, source: Entity, target: Entity) -> Option<usize> {
        if self.rules.single {
            self.neighbours(source, Direction::ToTargets).find(|link| link.1 == target).map(|link| link.0)
        } else {
            self.pairs.get(&[source, target]).map(|&edge| edge as usize)
        }
    }

    pub(super) fn link(&mut self, ends: [Entity; 2]) -> usize {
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

    pub(super) fn unlink(&mut self, id: usize) {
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
        self.edges[id].age = UNUSED;
        self.unused.push(id as u32);
    }
}
