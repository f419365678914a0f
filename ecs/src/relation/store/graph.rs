//! Which entities a relation links.
//!
//! Each edge is in two doubly linked lists, oldest first: that of its source and that of its
//! target. So linking and unlinking take constant time, whatever the size of a family.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::above::Memos;
use super::resolved::Resolved;
use crate::entity::Entity;
use crate::storage::{ChangeTick, Entities, VersionCell, set_growing};
use crate::support::{prefetch, vec_bytes};
use crate::types::{LinkRules, Subject};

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

const NEVER_RELINKED: (Entity, ChangeTick) = (Entity::DEAD, ChangeTick::NEVER);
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
    /// For a tracked relation, by entity index: whose targets last changed, and when.
    relinked: Option<Vec<(Entity, ChangeTick)>>,
    /// That of all the above, and of the values of the links.
    pub version: VersionCell,
    pub(super) caches: Caches,
}

/// What only speeds joins up. It shows in no result, so a copy starts without it.
#[derive(Default)]
pub(super) struct Caches {
    pub resolved: Option<Box<Resolved>>,
    pub above: Memos,
}

impl Clone for Caches {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Graph {
    pub(super) fn new(relation: &Subject) -> Self {
        Self {
            rules: relation.link_rules,
            nodes: Vec::new(),
            edges: Vec::new(),
            unused: Vec::new(),
            pairs: HashMap::new(),
            made: 0,
            relinked: relation.tracked.then(Vec::new),
            version: VersionCell::default(),
            caches: Caches::default(),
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

    /// The first target of an entity.
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        let edge = self.edges.get(self.nodes.get(source.index() as usize)?.first[0] as usize)?;
        // The slot may have passed to another entity, so check whose list this is.
        (edge.ends[0] == source).then_some(edge.ends[1])
    }

    /// Starts to load the slots of some entities, their first link in each direction, and the slot at its far end.
    pub(super) fn prefetch_links(&self, batch: impl Iterator<Item = Entity> + Clone, entities: &Entities) {
        let prefetch_slot = entities.slot_prefetcher();
        for entity in batch.clone() {
            prefetch_slot(entity);
            prefetch(self.nodes.as_ptr().wrapping_add(entity.index() as usize).cast());
        }
        let nodes = batch.filter_map(|entity| self.nodes.get(entity.index() as usize));
        let edges = nodes
            .flat_map(|node| [0, 1].map(|side| Some((self.edges.get(node.first[side] as usize)?, side))))
            .flatten();
        edges.clone().for_each(|(edge, _)| prefetch(core::ptr::from_ref(edge).cast()));
        edges.for_each(|(edge, side)| prefetch_slot(edge.ends[1 - side]));
    }

    /// Whether an entity that is known to be alive has a target.
    #[inline]
    pub fn has_target(&self, source: Entity) -> bool {
        self.nodes.get(source.index() as usize).is_some_and(|node| node.first[0] != NIL)
    }

    /// When the targets of `source` last changed, if the relation is tracked.
    #[inline]
    pub fn relinked_at(&self, source: Entity) -> ChangeTick {
        match self.relinked.as_ref().and_then(|marks| marks.get(source.index() as usize)) {
            Some(&(entity, tick)) if entity == source => tick,
            _ => ChangeTick::NEVER,
        }
    }

    #[inline]
    fn note_relinked(&mut self, source: Entity, now: ChangeTick) {
        self.version.touch();
        if let Some(marks) = &mut self.relinked {
            set_growing(marks, source.index() as usize, (source, now), NEVER_RELINKED);
        }
        if let Some(resolved) = &mut self.caches.resolved {
            resolved.note_relinked(source, self.edges.len());
        }
    }

    /// For an id that may be handed out again, as that of a spawn which is undone.
    pub(super) fn forget_relinked(&mut self, entity: Entity) {
        if let Some(mark) = self.relinked.as_mut().and_then(|marks| marks.get_mut(entity.index() as usize))
            && core::mem::replace(mark, NEVER_RELINKED) != NEVER_RELINKED
        {
            self.version.touch();
        }
    }

    /// For a graph that stays while the rows of its entities are replaced.
    pub fn drop_caches(&mut self) {
        self.caches = Caches::default();
    }

    /// No linked entity has an index as high as this. It changes seldom, and [`Memos`] is then emptied.
    pub(super) fn index_limit(&self) -> usize {
        self.nodes.capacity()
    }

    /// About how many bytes it has allocated, without its caches.
    pub(super) fn heap_bytes(&self) -> usize {
        let marks = self.relinked.as_ref().map_or(0, vec_bytes);
        vec_bytes(&self.nodes)
            + vec_bytes(&self.edges)
            + vec_bytes(&self.unused)
            + self.pairs.allocation_size()
            + marks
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
    pub fn edges(&self) -> impl Iterator<Item = (usize, [Entity; 2])> {
        self.edges.iter().enumerate().filter(|(_, edge)| edge.age != UNUSED).map(|(id, edge)| (id, edge.ends))
    }

    /// The same, oldest first.
    pub fn edges_by_age(&self) -> Vec<(usize, [Entity; 2])> {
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

    /// For a graph that was given the links of `old`: takes its marks, and gives back spare room.
    pub(super) fn finish_rebuilding(&mut self, old: Self) {
        self.relinked = old.relinked;
        self.nodes.shrink_to_fit();
        self.edges.shrink_to_fit();
    }

    pub fn find(&self, source: Entity, target: Entity) -> Option<usize> {
        if self.rules.single {
            self.neighbours(source, Direction::ToTargets).find(|link| link.1 == target).map(|link| link.0)
        } else {
            self.pairs.get(&[source, target]).map(|&edge| edge as usize)
        }
    }

    pub(super) fn link(&mut self, ends: [Entity; 2], now: ChangeTick) -> usize {
        self.note_relinked(ends[0], now);
        let id = self.unused.pop().unwrap_or(self.edges.len() as u32);
        let mut edge = Edge { ends, previous: [NIL; 2], next: [NIL; 2], age: self.made };
        self.made += 1;
        for (side, entity) in ends.into_iter().enumerate() {
            if self.nodes.len() <= entity.index() as usize {
                if self.nodes.capacity() <= entity.index() as usize {
                    self.caches.above.clear();
                }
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

    pub(super) fn unlink(&mut self, id: usize, now: ChangeTick) {
        let edge = self.edges[id];
        self.note_relinked(edge.ends[0], now);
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

    /// Orders the edges in use: an older one has a lower number.
    #[cfg(feature = "serde")]
    pub fn age(&self, edge: usize) -> u64 {
        self.edges[edge].age
    }

    /// Makes an edge that is in use the youngest, and so the last in both of its lists.
    #[cfg(feature = "serde")]
    pub fn make_youngest(&mut self, id: usize) {
        // Nobody's targets change, so the marks stay as they are. The edge gets its own number again.
        let (relinked, ends) = (self.relinked.take(), self.edges[id].ends);
        self.unlink(id, ChangeTick::NEVER);
        self.link(ends, ChangeTick::NEVER);
        self.relinked = relinked;
    }

    /// Makes `source` number `index` among the sources of `target`, or the last. The relation is `single`,
    /// and the two are linked. The links swap ages, so that a save keeps their order.
    pub fn move_among_sources(&mut self, source: Entity, target: Entity, index: usize) {
        self.version.touch();
        let mut list = Vec::from_iter(self.neighbours(target, Direction::ToSources).map(|(id, _)| id as u32));
        let ages = Vec::from_iter(list.iter().map(|&id| self.edges[id as usize].age));
        let own = self.first(source, Direction::ToTargets);
        list.retain(|&id| id != own);
        list.insert(index.min(list.len()), own);
        for (at, (&id, age)) in list.iter().zip(ages).enumerate() {
            let edge = &mut self.edges[id as usize];
            let neighbour = |at: usize| list.get(at).copied().unwrap_or(NIL);
            (edge.previous[1], edge.next[1], edge.age) =
                (neighbour(at.wrapping_sub(1)), neighbour(at + 1), age);
        }
        let node = &mut self.nodes[target.index() as usize];
        (node.first[1], node.last[1]) = (list[0], list[list.len() - 1]);
    }
}
