//! The links of one relation: a graph whose edges carry values.
#![deny(unsafe_code)]

mod graph;
mod loops;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

pub use graph::{Direction, Graph};
use loops::LoopCheck;

use crate::entity::Entity;
use crate::erased::{ValueList, ValueMut, Vtable};
use crate::error::{Error, Result};
use crate::types::{ByType, ComponentInfo, EntityMap, LinkRules, slot_for};

/// The links of `R`. An edge is in use exactly if it has a value.
pub struct Links<R> {
    graph: Graph,
    values: Vec<Option<R>>,
    loops: LoopCheck,
    vtable: &'static Vtable,
}

impl<R> Links<R> {
    pub fn new(rules: LinkRules, vtable: &'static Vtable) -> Self {
        Self { graph: Graph::new(rules), values: Vec::new(), loops: LoopCheck::default(), vtable }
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
        let replaced = self.check_new(from, to, relation)?;
        let old = replaced.and_then(|(edge, _)| self.remove(edge));
        *slot_for(&mut self.values, self.graph.link([from, to])) = Some(value);
        Ok(old)
    }

    /// Fails where [`relate`](Self::relate) would. Returns the target of the link that it would replace.
    pub fn check_relate(
        &mut self,
        from: Entity,
        to: Entity,
        relation: &'static str,
    ) -> Result<Option<Entity>> {
        if self.graph.find(from, to).is_some() {
            return Ok(Some(to));
        }
        Ok(self.check_new(from, to, relation)?.map(|(_, target)| target))
    }

    /// Checks a link that does not exist yet. Returns the edge that it would replace, with its target.
    #[inline]
    fn check_new(
        &mut self,
        from: Entity,
        to: Entity,
        relation: &'static str,
    ) -> Result<Option<(usize, Entity)>> {
        if self.graph.rules.acyclic && !self.loops.allows(&self.graph, from, to) {
            return Err(Error::RelationCycle { source: from, relation, target: to });
        }
        if !self.graph.has_room() {
            return Err(Error::Capacity { what: "that many links" });
        }
        Ok(self.graph.neighbours(from, Direction::ToTargets).next().filter(|_| self.graph.rules.single))
    }

    /// Adds a new link between live entities. The caller has checked the relation's rules.
    #[cfg(feature = "serde")]
    pub fn append(&mut self, ends: [Entity; 2], value: R) {
        self.loops = LoopCheck::default();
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
        let edges = self.graph.edges_by_age().into_iter();
        edges.filter_map(|(edge, [source, target])| Some((source, self.values[edge].as_ref()?, target)))
    }
}

/// The links of a manager, by relation.
pub type AllLinks = ByType<Box<dyn AnyLinks>>;

/// The links of a relation, whatever its type.
pub trait AnyLinks: Any + Send + Sync {
    fn graph(&self) -> &Graph;
    /// Removes every link of an entity. Values that need dropping go into `displaced`.
    fn isolate(&mut self, entity: Entity, displaced: &mut ValueList<()>);
    /// Gives the copies in `map` of `originals` the links that start at those, oldest first.
    /// `info` is the record of the relation.
    fn clone_links(
        &mut self,
        info: &'static ComponentInfo,
        originals: &[Entity],
        map: &mut EntityMap,
    ) -> Result<()>;
    /// Gives back the memory of the links that are gone.
    fn shrink_to_fit(&mut self);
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

    fn clone_links(
        &mut self,
        info: &'static ComponentInfo,
        originals: &[Entity],
        map: &mut EntityMap,
    ) -> Result<()> {
        for (edge, ends) in self.graph.edges_from(originals) {
            let copy = self.values[edge].as_ref().and_then(|value| self.vtable.clone_value(value));
            let Some(mut value) = copy else {
                return Err(Error::NotCloneable { name: info.name(), for_snapshot: false });
            };
            map.apply(info, ValueMut::of(&mut value, self.vtable))?;
            let [source, target] = ends.map(|end| map.get(end));
            self.relate(source, value, target, info.name())?;
        }
        Ok(())
    }

    fn shrink_to_fit(&mut self) {
        let mut old = core::mem::replace(self, Self::new(self.graph.rules, self.vtable));
        for (edge, ends) in old.graph.edges_by_age() {
            *slot_for(&mut self.values, self.graph.link(ends)) = old.values[edge].take();
        }
        self.graph.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    fn try_clone(&self) -> Option<Box<dyn AnyLinks>> {
        let clone =
            |value: &Option<R>| value.as_ref().map_or(Some(None), |v| self.vtable.clone_value(v).map(Some));
        let values = self.values.iter().map(clone).collect::<Option<_>>()?;
        Some(Box::new(Self {
            graph: self.graph.clone(),
            values,
            loops: LoopCheck::default(),
            vtable: self.vtable,
        }))
    }
}
