//! The links of one relation: a graph whose edges carry values.
#![deny(unsafe_code)]

mod above;
#[cfg(feature = "serde")]
mod cycles;
mod graph;
mod loops;
mod resolved;
mod target_rows;
mod top_down;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::panic::RefUnwindSafe;

pub use above::{Climbs, Search};
#[cfg(feature = "serde")]
pub use cycles::edge_in_loop;
pub use graph::{Direction, Graph};
use loops::LoopCheck;
pub use target_rows::TargetRows;

use crate::entity::Entity;
#[cfg(feature = "serde")]
use crate::erased::Owned;
use crate::erased::{ValueList, ValueMut, ValueRef};
use crate::error::{Error, Result};
use crate::storage::ChangeTick;
use crate::support::{SyncCell, vec_bytes};
use crate::types::{ByType, ComponentInfo, EntityMap, slot_for};

/// The links of `R`. An edge is in use exactly if it has a value.
pub struct Links<R> {
    pub(super) graph: Graph,
    /// By edge. `RelationsMut` writes them while the manager is shared. Whoever writes one
    /// touches the version of the graph.
    pub(super) values: SyncCell<Vec<Option<R>>>,
    loops: LoopCheck,
    info: &'static ComponentInfo,
}

// The cell is written only through `RelationsMut`, which is not unwind safe itself.
impl<R: RefUnwindSafe> RefUnwindSafe for Links<R> {}

impl<R> Links<R> {
    pub fn new(info: &'static ComponentInfo) -> Self {
        let (graph, values) = (Graph::new(info.subject), SyncCell::new(Vec::new()));
        Self { graph, values, loops: LoopCheck::default(), info }
    }

    /// Links two live entities, and returns the value of the link that this replaces.
    pub fn relate(&mut self, from: Entity, value: R, to: Entity, now: ChangeTick) -> Result<Option<R>> {
        if let Some(edge) = self.graph.find(from, to) {
            self.graph.version.touch();
            return Ok(self.values.get_mut()[edge].replace(value));
        }
        let replaced = self.check_new(from, to)?;
        let old = replaced.and_then(|(edge, _)| self.remove(edge, now));
        *slot_for(self.values.get_mut(), self.graph.link([from, to], now)) = Some(value);
        Ok(old)
    }

    /// Fails where [`relate`](Self::relate) would. Returns the target of the link that it would replace.
    pub fn check_relate(&mut self, from: Entity, to: Entity) -> Result<Option<Entity>> {
        if self.graph.find(from, to).is_some() {
            return Ok(Some(to));
        }
        Ok(self.check_new(from, to)?.map(|(_, target)| target))
    }

    /// Checks a link that does not exist yet. Returns the edge that it would replace, with its target.
    #[inline]
    fn check_new(&mut self, from: Entity, to: Entity) -> Result<Option<(usize, Entity)>> {
        if self.graph.rules.acyclic && !self.loops.allows(&self.graph, from, to) {
            return Err(Error::RelationCycle { source: from, relation: self.info.name(), target: to });
        }
        if !self.graph.has_room() {
            return Err(Error::Capacity { what: "that many links" });
        }
        Ok(self.graph.neighbours(from, Direction::ToTargets).next().filter(|_| self.graph.rules.single))
    }

    /// Adds a new link between live entities. The caller has checked the relation's rules.
    #[cfg(feature = "serde")]
    pub fn append(&mut self, ends: [Entity; 2], value: R, now: ChangeTick) {
        self.loops = LoopCheck::default();
        *slot_for(self.values.get_mut(), self.graph.link(ends, now)) = Some(value);
    }

    fn remove(&mut self, edge: usize, now: ChangeTick) -> Option<R> {
        self.graph.unlink(edge, now);
        self.values.get_mut()[edge].take()
    }

    pub fn unrelate(&mut self, source: Entity, target: Entity, now: ChangeTick) -> Option<R> {
        self.remove(self.graph.find(source, target)?, now)
    }

    pub fn get(&self, source: Entity, target: Entity) -> Option<&R> {
        self.values.get()[self.graph.find(source, target)?].as_ref()
    }

    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        self.graph.version.touch();
        self.values.get_mut()[self.graph.find(source, target)?].as_mut()
    }

    #[inline]
    pub fn neighbours(&self, entity: Entity, direction: Direction) -> impl Iterator<Item = (Entity, &R)> {
        self.graph
            .neighbours(entity, direction)
            .filter_map(|(edge, other)| Some((other, self.values.get()[edge].as_ref()?)))
    }

    pub fn walk(&self, start: Entity, direction: Direction) -> impl Iterator<Item = Entity> {
        self.graph.walk(start, direction)
    }

    /// Every link as source, value and target, oldest first.
    pub fn all(&self) -> impl Iterator<Item = (Entity, &R, Entity)> {
        let edges = self.graph.edges_by_age().into_iter();
        edges.filter_map(|(edge, [source, target])| Some((source, self.values.get()[edge].as_ref()?, target)))
    }
}

/// The links of a manager, by relation.
pub type AllLinks = ByType<Box<dyn AnyLinks>>;

/// The links of a relation, whatever its type.
pub trait AnyLinks: Any + Send + Sync {
    fn graph(&self) -> &Graph;
    fn graph_mut(&mut self) -> &mut Graph;
    /// The value of an edge, if that is in use.
    fn value(&self, edge: usize) -> Option<ValueRef<'_>>;
    /// Removes an edge that is in use. A value that needs dropping goes into `displaced`.
    fn discard(&mut self, edge: usize, now: ChangeTick, displaced: &mut ValueList<()>);
    /// Stores the value of a link between live entities, or with `None` removes the link. Returns the
    /// value that it had. The caller has checked the relation's rules.
    #[cfg(feature = "serde")]
    fn exchange(&mut self, ends: [Entity; 2], value: Option<Owned>, now: ChangeTick) -> Option<Owned>;
    /// About how many bytes it has allocated.
    fn heap_bytes(&self) -> usize;
    /// Removes every link of an entity. Values that need dropping go into `displaced`.
    fn isolate(&mut self, entity: Entity, now: ChangeTick, displaced: &mut ValueList<()>);
    /// Gives the copies in `map` of `originals` the links that start at those, oldest first.
    fn clone_links(&mut self, originals: &[Entity], map: &mut EntityMap, now: ChangeTick) -> Result<()>;
    /// Gives back the memory of the links that are gone.
    fn shrink_to_fit(&mut self);
    /// The same relation with no links.
    fn empty(&self) -> Box<dyn AnyLinks>;
    /// `None` if there is a value and it cannot be cloned.
    fn try_clone(&self) -> Option<Box<dyn AnyLinks>>;
}

impl<R: Send + Sync + 'static> AnyLinks for Links<R> {
    #[inline]
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn graph_mut(&mut self) -> &mut Graph {
        &mut self.graph
    }

    fn value(&self, edge: usize) -> Option<ValueRef<'_>> {
        Some(ValueRef::of(self.values.get()[edge].as_ref()?, &self.info.vtable))
    }

    #[inline]
    fn discard(&mut self, edge: usize, now: ChangeTick, displaced: &mut ValueList<()>) {
        if let Some(value) = self.remove(edge, now).filter(|_| core::mem::needs_drop::<R>()) {
            displaced.push(value, ());
        }
    }

    #[cfg(feature = "serde")]
    fn exchange(&mut self, ends: [Entity; 2], value: Option<Owned>, now: ChangeTick) -> Option<Owned> {
        let value = value.map(|value| value.downcast().ok().expect("a relation is given its own values"));
        let old = match (self.graph.find(ends[0], ends[1]), value) {
            (Some(edge), Some(value)) => {
                self.graph.version.touch();
                self.values.get_mut()[edge].replace(value)
            }
            (Some(edge), None) => self.remove(edge, now),
            (None, value) => {
                self.append(ends, value?, now);
                None
            }
        };
        old.map(|old| Owned::new(old, &self.info.vtable))
    }

    fn heap_bytes(&self) -> usize {
        self.graph.heap_bytes() + vec_bytes(self.values.get())
    }

    fn isolate(&mut self, entity: Entity, now: ChangeTick, displaced: &mut ValueList<()>) {
        for direction in [Direction::ToTargets, Direction::ToSources] {
            while let Some((edge, _)) = self.graph.step(&mut self.graph.first(entity, direction), direction) {
                self.discard(edge, now, displaced);
            }
        }
        self.graph.forget_relinked(entity);
    }

    fn clone_links(&mut self, originals: &[Entity], map: &mut EntityMap, now: ChangeTick) -> Result<()> {
        let info = self.info;
        for (edge, ends) in self.graph.edges_from(originals) {
            let copy = self.values.get()[edge].as_ref().and_then(|value| self.info.vtable.clone_value(value));
            let Some(mut value) = copy else {
                return Err(Error::NotCloneable { name: info.name(), for_snapshot: false });
            };
            map.apply(info, ValueMut::of(&mut value, &info.vtable))?;
            let [source, target] = ends.map(|end| map.get(end));
            self.relate(source, value, target, now)?;
        }
        Ok(())
    }

    fn shrink_to_fit(&mut self) {
        let mut old = core::mem::replace(self, Self::new(self.info));
        for (edge, ends) in old.graph.edges_by_age() {
            *slot_for(self.values.get_mut(), self.graph.link(ends, ChangeTick::NEVER)) =
                old.values.get_mut()[edge].take();
        }
        self.graph.finish_rebuilding(old.graph);
        self.values.get_mut().shrink_to_fit();
    }

    fn empty(&self) -> Box<dyn AnyLinks> {
        Box::new(Self::new(self.info))
    }

    fn try_clone(&self) -> Option<Box<dyn AnyLinks>> {
        let clone = |value: &Option<R>| {
            value.as_ref().map_or(Some(None), |v| self.info.vtable.clone_value(v).map(Some))
        };
        let values = SyncCell::new(self.values.get().iter().map(clone).collect::<Option<_>>()?);
        Some(Box::new(Self {
            graph: self.graph.clone(),
            values,
            loops: LoopCheck::default(),
            info: self.info,
        }))
    }
}
