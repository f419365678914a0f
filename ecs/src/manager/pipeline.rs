//! The one way in which entities gain and lose components:
//!
//! frozen? → validate → remove observers and hooks → move → indexes and logs → add hooks and
//! observers → drop what was displaced → apply their commands.
//!
//! Everything that can fail comes before the move. No user code runs from the move until the add
//! hooks, so a panic anywhere finds the manager consistent.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{EntityManager, HookFn, Reactions};
use crate::access::TriggerKind;
use crate::entity::Entity;
use crate::erased::ValueList;
use crate::error::{Error, Result};
use crate::index::store::BucketId;
use crate::manager::{Cause, CommandError, CommandQueue, Hook};
use crate::relation::store::Direction;
use crate::storage::Flags;
use crate::support::ScopeGuard;
use crate::types::{ComponentInfo, PendingComponents, TypeIndex};

type Info = &'static ComponentInfo;

/// The indexes that a change has used.
#[derive(Default)]
pub struct Touched(Vec<TypeIndex>);

impl Touched {
    pub fn note(&mut self, id: TypeIndex) {
        if !self.0.contains(&id) {
            self.0.push(id);
        }
    }
}

/// A validated component on its way to an entity.
#[derive(Clone, Copy)]
pub struct Addition {
    pub info: Info,
    /// Whether the entity has the component already.
    pub replaces: bool,
    /// Its place in its index, if it has one.
    pub bucket: Option<BucketId>,
}

impl Addition {
    fn with_cause(&self) -> (Info, Cause) {
        (self.info, if self.replaces { Cause::Replaced } else { Cause::Added })
    }
}

/// The working memory of one change, kept for the next.
#[derive(Default)]
pub struct Scratch {
    pub pending: PendingComponents,
    /// What validation found out about each of `pending`.
    pub(super) additions: Vec<Addition>,
    /// Values that were replaced or removed.
    pub displaced: ValueList<()>,
    /// The components to remove, or to run hooks for.
    pub listed: Vec<Info>,
    /// The entities to kill.
    pub to_kill: Vec<Entity>,
    pub touched: Touched,
    /// By entity index; all clear between uses.
    marks: Vec<u64>,
    /// The links to run observers for, each with its relation.
    pub(super) links: Vec<(TypeIndex, [Entity; 2])>,
    pub(super) reactions: Reactions,
}

impl EntityManager {
    /// Runs the first and last steps of the pipeline around `steps`.
    pub(crate) fn change<T>(
        &mut self,
        steps: impl FnOnce(&mut Self, &mut Scratch) -> Result<T>,
    ) -> Result<T> {
        self.state.storage.assert_own_copy();
        self.check_unfrozen()?;
        self.state.storage.reclaim_if_due();
        let scratch = self.scratch.pop().unwrap_or_default();
        let mut change = ScopeGuard::new((self, Some(scratch)), Self::abandon);
        let (world, scratch) = &mut change.value;
        let result = steps(world, scratch.as_mut().expect("just made"));
        let settled = world.finish(scratch);
        result.and_then(|value| settled.map(|()| value))
    }

    /// The same around `observe`, which runs observers and changes no structure.
    #[inline(always)]
    pub(super) fn react(&mut self, observe: impl FnOnce(&mut Self, &mut Reactions)) -> Result<()> {
        let scratch = self.scratch.pop().unwrap_or_else(Self::new_scratch);
        let mut change = ScopeGuard::new((self, Some(scratch)), Self::abandon);
        let (world, slot) = &mut change.value;
        let reactions = &mut slot.as_mut().expect("just made").reactions;
        observe(world, reactions);
        if reactions.commands.is_empty() && reactions.failure.is_none() {
            if let Some(scratch) = slot.take() {
                world.scratch.push(scratch);
            }
            return Ok(());
        }
        world.finish(slot)
    }

    #[cold]
    fn new_scratch() -> Box<Scratch> {
        Box::default()
    }

    /// After a panic: the hooks' commands are discarded, and the values go with the scratch.
    #[inline]
    fn abandon((world, scratch): &mut (&mut Self, Option<Box<Scratch>>)) {
        if let Some(scratch) = scratch {
            scratch.reactions.commands.discard(world);
        }
    }

    fn finish(&mut self, slot: &mut Option<Box<Scratch>>) -> Result<()> {
        let Some(scratch) = slot else { return Ok(()) };
        while let Some(id) = scratch.touched.0.pop() {
            self.state.indexes.get_mut(id).into_iter().for_each(|index| index.sweep());
        }
        scratch.pending.0.clear();
        scratch.displaced.clear();
        scratch.listed.clear();
        scratch.to_kill.clear();
        let result = if scratch.reactions.commands.is_empty() {
            Ok(())
        } else {
            self.apply_hook_commands(&mut scratch.reactions.commands)
        };
        let failure = scratch.reactions.failure.take();
        self.scratch.extend(slot.take());
        failure.map_or(result, Err)
    }

    /// Applies the commands of hooks and observers, a generation at a time, so that nothing recurses.
    fn apply_hook_commands(&mut self, generation: &mut CommandQueue) -> Result<()> {
        if self.applying_hook_commands.is_held() {
            self.state.hook_commands.append(generation);
            return Ok(());
        }
        let _applying = self.applying_hook_commands.hold();
        let world = ScopeGuard::new(self, |world| {
            if !world.state.hook_commands.is_empty() {
                core::mem::take(&mut world.state.hook_commands).discard(world);
            }
        });
        let (mut budget, mut failed) = (Hook::MAX_COMMANDS + 17 * generation.len(), None);
        for depth in 0.. {
            let Some(origin) = generation.first_origin() else { break };
            if depth == Hook::MAX_DEPTH || generation.len() > budget {
                generation.discard(world.value);
                let by_observer = world.value.observers.is_origin(origin);
                return Err(Error::HookLimit { component: origin.into(), by_observer });
            }
            budget -= generation.len();
            generation.apply(world.value, false, &mut |error| {
                if let CommandError::Failed(failure) = error {
                    failed.get_or_insert(failure);
                }
            });
            core::mem::swap(generation, &mut world.value.state.hook_commands);
        }
        failed.map_or(Ok(()), |failure| {
            let by_observer = world.value.observers.is_origin(&failure.system);
            Err(Error::HookFailed { component: failure.system, by_observer, error: failure.error.into() })
        })
    }

    pub(super) fn run_hook(
        &mut self,
        queue: &mut CommandQueue,
        entity: Entity,
        info: Info,
        adding: bool,
        cause: Cause,
    ) {
        let hook = if adding { info.on_add } else { info.on_remove }.get::<HookFn>();
        if let Some(hook) = hook
            && let Some(value) = self.state.storage.value(entity, info.id())
        {
            hook.call(value, &mut Hook { world: self, queue, component: &info.name, entity, cause });
            queue.commit_ids(self);
        }
    }

    /// Lists, in name order, the components of `entity` that a hook, index or log is about.
    fn list_watched(&self, entity: Entity, infos: &mut Vec<Info>) {
        infos.clear();
        let storage = &self.state.storage;
        infos.extend(
            storage.components_of(entity).filter(|info| storage.flags(info.id()).intersects(Flags::WATCHED)),
        );
        infos.sort_unstable_by(|a, b| a.order(b));
    }

    /// Spawns the pending values, under a committed id or a new one. It fires no hook: that is
    /// left to [`run_spawn_hooks`](Self::run_spawn_hooks). `id` is taken once the entity exists.
    pub(crate) fn spawn_pending(&mut self, id: &mut Option<Entity>, scratch: &mut Scratch) -> Result<Entity> {
        self.validate_additions(None, scratch)?;
        if id.is_some_and(|id| !self.state.storage.entities().is_vacant(id)) {
            return Err(Error::Capacity { what: "that many entities" });
        }
        self.state.storage.reserve_for_spawn(scratch.pending.infos(), 1)?;
        let entity = self.state.storage.create(id.take());
        self.move_pending(entity, scratch);
        scratch.pending.0.clear();
        Ok(entity)
    }

    /// Undoes [`spawn_pending`](Self::spawn_pending) for the latest entities, which were made under new ids when
    /// there were `slots` slots.
    pub(crate) fn undo_spawns(&mut self, entities: &[Entity], slots: usize, scratch: &mut Scratch) {
        for &entity in entities.iter().rev() {
            self.list_watched(entity, &mut scratch.listed);
            scratch.listed.iter().for_each(|info| self.unindex(entity, info, &mut scratch.touched));
            self.state.storage.unspawn(entity, slots, &mut scratch.displaced);
        }
    }

    /// Fires the add hooks and the `OnAdd` observers of a new entity.
    pub(crate) fn run_spawn_hooks(&mut self, entity: Entity, scratch: &mut Scratch) {
        self.list_watched(entity, &mut scratch.listed);
        scratch.listed.iter().for_each(|info| {
            self.run_hook(&mut scratch.reactions.commands, entity, info, true, Cause::Added)
        });
        self.notify_entity(TriggerKind::Add, entity, Cause::Added, &mut scratch.reactions);
    }

    /// Adds the pending values to an entity.
    pub(crate) fn add_pending(&mut self, entity: Entity, scratch: &mut Scratch) -> Result<()> {
        self.check_alive(entity)?;
        self.validate_additions(Some(entity), scratch)?;
        self.state.storage.reserve_for_add(entity, scratch.pending.infos())?;
        self.add_validated(entity, scratch);
        Ok(())
    }

    /// The steps of [`add_pending`](Self::add_pending) that follow validating and making room.
    pub(super) fn add_validated(&mut self, entity: Entity, scratch: &mut Scratch) {
        let replaced = scratch.additions.iter().filter(|addition| addition.replaces);
        let components = replaced.clone().map(Addition::with_cause);
        self.notify_components(TriggerKind::Remove, entity, components, &mut scratch.reactions);
        for addition in replaced {
            self.run_hook(&mut scratch.reactions.commands, entity, addition.info, false, Cause::Replaced);
        }
        self.move_pending(entity, scratch);
        let added = scratch.additions.iter().map(Addition::with_cause);
        for (info, cause) in added.clone() {
            self.run_hook(&mut scratch.reactions.commands, entity, info, true, cause);
        }
        self.notify_components(TriggerKind::Add, entity, added, &mut scratch.reactions);
    }

    fn move_pending(&mut self, entity: Entity, scratch: &mut Scratch) {
        self.state.storage.add(entity, &mut scratch.pending, &mut scratch.displaced, self.state.clock);
        for addition in scratch.additions.iter().filter(|addition| addition.bucket.is_some()) {
            if let Some(index) = self.state.indexes.get_mut(addition.info.id()) {
                index.buckets().assign(entity, addition.bucket);
            }
        }
    }

    /// Removes those of `scratch.listed` that the entity has.
    pub(crate) fn remove_listed(&mut self, entity: Entity, scratch: &mut Scratch) -> Result<()> {
        self.check_alive(entity)?;
        scratch.listed.retain(|info| self.state.storage.has(entity, info.id()));
        scratch.listed.sort_unstable_by(|a, b| a.order(b));
        scratch.listed.dedup();
        self.validate_removals(entity, &scratch.listed)?;
        let leaving = scratch.listed.iter().copied();
        self.state.storage.reserve_for_remove(entity, leaving.clone())?;
        let components = leaving.clone().map(|info| (info, Cause::Removed));
        self.notify_components(TriggerKind::Remove, entity, components, &mut scratch.reactions);
        scratch.listed.iter().for_each(|info| {
            self.run_hook(&mut scratch.reactions.commands, entity, info, false, Cause::Removed)
        });
        self.state.storage.remove(entity, leaving, &mut scratch.displaced);
        scratch.listed.iter().for_each(|info| self.note_removal(entity, info, &mut scratch.touched));
        Ok(())
    }

    /// Removes one component, whose value is then the only one displaced.
    pub(crate) fn remove_one_listed(
        &mut self,
        entity: Entity,
        info: Info,
        scratch: &mut Scratch,
    ) -> Result<()> {
        if !self.state.storage.has(entity, info.id()) {
            return Err(self.missing(entity, info));
        }
        scratch.listed.push(info);
        self.remove_listed(entity, scratch)
    }

    /// Removes transient components as a kill of their entities would, and leaves those alive. The list is
    /// sorted by entity. The commands apply before this returns, even if a hook's command has called it.
    pub(crate) fn remove_as_killed(&mut self, components: &[(Entity, Info)]) -> Result<()> {
        let outer = core::mem::take(&mut self.applying_hook_commands);
        let world = ScopeGuard::new(self, |world| world.applying_hook_commands = outer.clone());
        world.value.change(|world, Scratch { reactions, touched, displaced, .. }| {
            for own in components.chunk_by(|a, b| a.0 == b.0) {
                let (entity, own) = (own[0].0, own.iter().map(|&(_, info)| (info, Cause::Killed)));
                world.notify_components(TriggerKind::Remove, entity, own.clone(), reactions);
                own.for_each(|(info, cause)| {
                    world.run_hook(&mut reactions.commands, entity, info, false, cause)
                });
            }
            for &(entity, info) in components {
                world.state.storage.remove(entity, core::iter::once(info), displaced);
                world.note_removal(entity, info, touched);
            }
            Ok(())
        })
    }

    pub(crate) fn unindex(&mut self, entity: Entity, info: Info, touched: &mut Touched) {
        if let Some(index) = self.state.indexes.get_mut(info.id()) {
            index.buckets().assign(entity, None);
            touched.note(info.id());
        }
    }

    pub(super) fn note_removal(&mut self, entity: Entity, info: Info, touched: &mut Touched) {
        self.unindex(entity, info, touched);
        if info.is_tracked() {
            self.state.removals.queue_mut(info).send(entity);
        }
    }

    /// Kills `scratch.to_kill`, which are alive and distinct, and whoever depends on them.
    pub(crate) fn kill_with_dependants(&mut self, scratch: &mut Scratch) {
        self.add_dependants(scratch, |_| false);
        self.announce_kills(scratch);
        self.kill_announced(scratch);
    }

    /// Fires the observers and hooks of what `scratch.to_kill` are about to lose.
    #[inline]
    pub(super) fn announce_kills(&mut self, scratch: &mut Scratch) {
        let watched = self.state.storage.all_flags().intersects(Flags::WATCHED);
        if self.observers.has_any(TriggerKind::Unrelate) {
            self.notify_lost_links(scratch);
        }
        let observed = self.observers.has_any(TriggerKind::Remove);
        for &entity in scratch.to_kill.iter().filter(|_| watched || observed) {
            self.notify_entity(TriggerKind::Remove, entity, Cause::Killed, &mut scratch.reactions);
            self.list_watched(entity, &mut scratch.listed);
            scratch.listed.iter().for_each(|info| {
                self.run_hook(&mut scratch.reactions.commands, entity, info, false, Cause::Killed)
            });
        }
    }

    #[inline]
    pub(super) fn kill_announced(&mut self, scratch: &mut Scratch) {
        let watched = self.state.storage.all_flags().intersects(Flags::WATCHED);
        for &entity in &scratch.to_kill {
            if watched {
                self.list_watched(entity, &mut scratch.listed);
                scratch.listed.iter().for_each(|info| self.note_removal(entity, info, &mut scratch.touched));
            }
            self.state
                .links
                .for_each_mut(|_, links| links.isolate(entity, self.state.clock, &mut scratch.displaced));
            self.state.storage.kill(entity, &mut scratch.displaced);
        }
    }

    /// Fires `OnUnrelate` once for each link that the entities to kill have, at either end.
    fn notify_lost_links(&mut self, scratch: &mut Scratch) {
        let mut dying = core::mem::take(&mut scratch.marks);
        dying.resize(dying.len().max(self.state.storage.entities().slot_count().div_ceil(64)), 0);
        let (word, bit) =
            (|entity: Entity| entity.index() as usize / 64, |entity: Entity| 1 << (entity.index() % 64));
        scratch.to_kill.iter().for_each(|&entity| dying[word(entity)] |= bit(entity));
        for next in 0..scratch.to_kill.len() {
            let survives = |source| dying[word(source)] & bit(source) == 0;
            self.notify_links_of(
                scratch.to_kill[next],
                TriggerKind::Unrelate,
                Cause::Killed,
                survives,
                scratch,
            );
        }
        scratch.to_kill.iter().for_each(|&entity| dying[word(entity)] = 0);
        scratch.marks = dying;
    }

    /// Extends the entities to kill along cascading relations, breadth first, but not to those that are `spared`.
    pub(super) fn add_dependants(
        &self,
        Scratch { to_kill, marks, .. }: &mut Scratch,
        spared: impl Fn(Entity) -> bool,
    ) {
        let graphs = self.state.links.iter().map(|(_, links)| links.graph());
        let cascading = graphs.filter(|graph| graph.rules.cascade && !graph.is_empty());
        if cascading.clone().next().is_none() {
            return;
        }
        marks.resize(marks.len().max(self.state.storage.entities().slot_count().div_ceil(64)), 0);
        let mut mark = |entity: Entity| {
            let (word, bit) = (&mut marks[entity.index() as usize / 64], 1 << (entity.index() % 64));
            core::mem::replace(word, *word | bit) & bit == 0
        };
        to_kill.iter().for_each(|&entity| _ = mark(entity));
        let mut next = 0;
        while let Some(&entity) = to_kill.get(next) {
            for graph in cascading.clone() {
                to_kill.extend(
                    graph
                        .neighbours(entity, Direction::ToSources)
                        .map(|link| link.1)
                        .filter(|&e| !spared(e) && mark(e)),
                );
            }
            next += 1;
        }
        to_kill.iter().for_each(|entity| marks[entity.index() as usize / 64] = 0);
    }
}
