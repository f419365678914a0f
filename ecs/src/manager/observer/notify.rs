//! Calling the observers that a change or an event concerns.
//!
//! An observer is called only while the manager is consistent. It can write values, but changes
//! structure only through commands, which wait with those of the hooks.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::access::{Facts, TriggerKind};
use crate::entity::Entity;
use crate::erased::ValueMut;
use crate::error::{Error, Result};
use crate::manager::{Cause, CommandQueue, EntityManager, Scratch};
use crate::relation::store::Direction;
use crate::types::{ComponentInfo, TypeIndex};

/// What an observer is told.
pub struct Notice<'e> {
    /// The entity that its parameters are fetched from.
    pub entity: Entity,
    /// The origin of an event, or the target of a link.
    pub other: Entity,
    pub cause: Cause,
    pub event: Option<ValueMut<'e>>,
    /// Whether an observer has ended the bubbling.
    pub stopped: bool,
}

impl Notice<'_> {
    #[inline(always)]
    fn new(entity: Entity, other: Entity, cause: Cause) -> Self {
        Self { entity, other, cause, event: None, stopped: false }
    }
}

/// What the hooks and observers of one call leave for its end.
#[derive(Default)]
pub struct Reactions {
    pub commands: CommandQueue,
    /// The first observer's error.
    pub(in crate::manager) failure: Option<Error>,
    /// The positions of the observers that one entity's change concerns.
    due: Vec<(usize, Cause)>,
}

impl Reactions {
    #[cold]
    pub fn fail(&mut self, observer: &'static str, entity: Entity, error: Error) {
        self.failure.get_or_insert_with(|| Error::ObserverFailed {
            observer,
            entity,
            error: Box::new(error),
        });
    }
}

impl EntityManager {
    #[inline(always)]
    fn run_observer(&mut self, position: usize, notice: &mut Notice<'_>, reactions: &mut Reactions) {
        let observer = self.observers.at(position);
        let run = observer.code.run;
        if observer.bound != Some(self.epoch) {
            self.bind_observer(position);
        }
        run(self, position, notice, reactions);
    }

    /// Runs the observers of one type.
    #[inline(always)]
    fn notify(
        &mut self,
        kind: TriggerKind,
        id: TypeIndex,
        notice: &mut Notice<'_>,
        reactions: &mut Reactions,
    ) {
        // The first is looked up along with the count, which spares a single observer a second look-up.
        let [first, ref rest @ ..] = *self.observers.of(kind, id) else { return };
        let more = rest.len();
        self.run_observer(first, notice, reactions);
        for next in 1..more + 1 {
            self.run_observer(self.observers.of(kind, id)[next], notice, reactions);
        }
    }

    #[inline(always)]
    fn list_due(&self, kind: TriggerKind, id: TypeIndex, cause: Cause, reactions: &mut Reactions) {
        self.observers.of(kind, id).iter().for_each(|&position| reactions.due.push((position, cause)));
    }

    #[inline(always)]
    fn run_due(&mut self, entity: Entity, reactions: &mut Reactions) {
        if reactions.due.len() > 1 {
            reactions.due.sort_unstable_by_key(|&(position, _)| core::cmp::Reverse(position));
        }
        while let Some((position, cause)) = reactions.due.pop() {
            self.run_observer(position, &mut Notice::new(entity, entity, cause), reactions);
        }
    }

    /// Runs the `OnAdd` or `OnRemove` observers of some components of an entity, in the order of adding.
    #[inline]
    pub(in crate::manager) fn notify_components(
        &mut self,
        kind: TriggerKind,
        entity: Entity,
        components: impl Iterator<Item = (&'static ComponentInfo, Cause)>,
        reactions: &mut Reactions,
    ) {
        if self.observers.has_any(kind) {
            components.for_each(|(info, cause)| self.list_due(kind, info.id(), cause, reactions));
            self.run_due(entity, reactions);
        }
    }

    /// The same for all its components.
    #[inline]
    pub(in crate::manager) fn notify_entity(
        &mut self,
        kind: TriggerKind,
        entity: Entity,
        cause: Cause,
        reactions: &mut Reactions,
    ) {
        if self.observers.has_any(kind) {
            let components = self.state.storage.components_of(entity);
            components.for_each(|info| self.list_due(kind, info.id(), cause, reactions));
            self.run_due(entity, reactions);
        }
    }

    /// Runs the `OnAdd` observers of entities that a fast path has spawned, and applies their commands.
    /// Such entities have no sparse component.
    #[inline(never)]
    pub(in crate::manager) fn notify_spawned(&mut self, entities: &[Entity]) -> Result<()> {
        self.react(|world, reactions| {
            for &entity in entities {
                let storage = &world.state.storage;
                let Some(at) = storage.entities().locate(entity) else { continue };
                for info in storage.tables()[at.table.index()].components() {
                    world.list_due(TriggerKind::Add, info.id(), Cause::Added, reactions);
                }
                world.run_due(entity, reactions);
            }
        })
    }

    /// Runs the `OnRelate` or `OnUnrelate` observers of a link, which exists.
    pub(crate) fn notify_link(
        &mut self,
        kind: TriggerKind,
        relation: TypeIndex,
        [source, target]: [Entity; 2],
        cause: Cause,
        scratch: &mut Scratch,
    ) {
        self.notify(kind, relation, &mut Notice::new(source, target, cause), &mut scratch.reactions);
    }

    /// Fires `OnRelate` for every link that starts at one of these new entities.
    pub(crate) fn run_link_observers(&mut self, entities: &[Entity], scratch: &mut Scratch) {
        if self.observers.has_any(TriggerKind::Relate) {
            for &entity in entities {
                self.notify_links_of(entity, TriggerKind::Relate, Cause::Added, |_| false, scratch);
            }
        }
    }

    /// Notifies the links that start at `entity`, and those that end there and whose source is `wanted`:
    /// relation by relation in name order, oldest first.
    pub(in crate::manager) fn notify_links_of(
        &mut self,
        entity: Entity,
        kind: TriggerKind,
        cause: Cause,
        wanted: impl Fn(Entity) -> bool,
        scratch: &mut Scratch,
    ) {
        scratch.links.clear();
        let all = self.state.links.iter();
        for (info, links) in all.filter(|(info, _)| !self.observers.of(kind, info.id()).is_empty()) {
            let others = |direction| links.graph().neighbours(entity, direction).map(|(_, other)| other);
            let outgoing = others(Direction::ToTargets).map(|target| [entity, target]);
            let sources = others(Direction::ToSources).filter(|&source| wanted(source));
            let ends = outgoing.chain(sources.map(|source| [source, entity]));
            scratch.links.extend(ends.map(|ends| (info.id(), ends)));
        }
        for next in 0..scratch.links.len() {
            let (relation, ends) = scratch.links[next];
            self.notify_link(kind, relation, ends, cause, scratch);
        }
    }

    /// Runs the observers of an event at `origin`, and then at its ancestors by the relation `bubbles`.
    #[inline]
    pub(crate) fn notify_event(
        &mut self,
        origin: Entity,
        id: TypeIndex,
        event: ValueMut<'_>,
        bubbles: Option<TypeIndex>,
    ) -> Result<()> {
        if self.frozen {
            self.check_may_run_frozen(id)?;
        }
        self.check_alive(origin)?;
        if self.observers.of(TriggerKind::Event, id).is_empty() {
            return Ok(());
        }
        let mut notice = Notice { event: Some(event), ..Notice::new(origin, origin, Cause::Added) };
        self.react(|world, reactions| {
            world.notify(TriggerKind::Event, id, &mut notice, reactions);
            if let Some(relation) = bubbles.filter(|_| !notice.stopped) {
                world.bubble(id, relation, &mut notice, reactions);
            }
        })
    }

    #[cold]
    fn check_may_run_frozen(&self, event: TypeIndex) -> Result<()> {
        let changes = |&position: &usize| {
            self.observers.at(position).code.facts.has(Facts::WRITES_COMPONENTS.or(Facts::QUEUES))
        };
        if self.observers.of(TriggerKind::Event, event).iter().any(changes) {
            Err(Error::Frozen)
        } else {
            Ok(())
        }
    }

    fn bubble(
        &mut self,
        id: TypeIndex,
        relation: TypeIndex,
        notice: &mut Notice<'_>,
        reactions: &mut Reactions,
    ) {
        let Some(graph) = self.state.links.get(relation).map(|links| links.graph()) else { return };
        // Only a forest can be climbed with no record of where the event has been.
        let mut listed = (!graph.rules.single || !graph.rules.acyclic)
            .then(|| Vec::from_iter(graph.walk(notice.entity, Direction::ToTargets)).into_iter());
        while !notice.stopped {
            let next = match &mut listed {
                Some(ancestors) => ancestors.next(),
                None => self.state.links.get(relation).and_then(|links| {
                    links.graph().neighbours(notice.entity, Direction::ToTargets).next().map(|link| link.1)
                }),
            };
            let Some(next) = next else { break };
            notice.entity = next;
            self.notify(TriggerKind::Event, id, notice, reactions);
        }
    }
}
