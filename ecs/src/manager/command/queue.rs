//! Changes that wait to be applied.
//!
//! A queued spawn is *promised* the id that the allocator would give next, without touching it.
//! That holds because one queue is open at a time, and is committed before anything else can
//! allocate: before it is applied or discarded, and after each hook.

use alloc::collections::BTreeSet;

use crate::entity::Entity;
use crate::erased::ValueList;
use crate::error::{Error, Failure, Result};
use crate::manager::{EntityManager, Ran};
use crate::storage::bundle::Bundle;
use crate::support::{ScopeGuard, SyncWrapper};

/// In a manager of more entities, a command waits for memory unless its entity is prefetched.
const ENTITIES_IN_CACHE: usize = 16_384;

/// What a command is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CommandTarget {
    /// It spawns this id, and releases it if that fails.
    New(Entity),
    /// It changes this entity, and is left out if something that it names is gone.
    Existing(Entity),
    /// The same for the link between two entities.
    Link(Entity, Entity),
    /// It changes many entities, and leaves out those that are gone.
    Batch,
    None,
}

/// Applies the command before `next`. It may go on to later ones that cannot fail, below `end`, and then
/// advances `next`.
type Apply = fn(&mut ValueList<Head>, next: &mut usize, end: usize, &mut EntityManager) -> Result<()>;

/// The value of a command that spawns under a promised id.
struct Spawn<B>(B);

/// Spawns one bundle. If bundles of its type follow, and need only their rows written, it spawns them too.
fn apply_spawns<B: Bundle>(
    commands: &mut ValueList<Head>,
    next: &mut usize,
    end: usize,
    world: &mut EntityManager,
) -> Result<()> {
    let id_of = |head: &Head| if let CommandTarget::New(id) = head.target { id } else { Entity::DEAD };
    let (epoch, id) = (world.epoch, id_of(commands.tag(*next - 1)));
    let Some(Spawn(first)) = commands.take::<Spawn<B>>(*next - 1) else { return Ok(()) };
    world.spawn_as(Some(id), first)?;
    let is_alike = |&index: &usize| commands.get(index).is_some_and(|value| value.vtable().is::<Spawn<B>>());
    // Where the bundle takes the full pipeline, counting the rest each time would take quadratic time.
    if *next < end
        && is_alike(next)
        && !world.is_frozen()
        && world.epoch == epoch
        && world.state.storage.spawns_fast::<B>()
    {
        let count = (*next..end).take_while(is_alike).count();
        world.state.storage.spawn_committed(count, |entities| {
            let id = Some(id_of(commands.tag(*next))).filter(|&id| entities.is_vacant(id))?;
            let Spawn::<B>(bundle) = commands.take(*next)?;
            *next += 1;
            Some((id, bundle))
        });
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Head {
    apply: Apply,
    target: CommandTarget,
    /// The system, or the component of the hook, that queued it.
    origin: &'static &'static str,
}

/// A command that was not applied.
pub enum CommandError {
    Rejected(Failure),
    Failed(Failure),
}

/// Commands in order.
#[derive(Default)]
pub struct CommandQueue {
    commands: ValueList<Head>,
    /// How many ids are promised and not yet committed.
    promised: usize,
}

impl CommandQueue {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.commands.len()
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub(crate) fn first_origin(&self) -> Option<&'static str> {
        self.commands.tags().next().map(|head| *head.origin)
    }

    #[inline]
    pub(crate) fn promise_id(&mut self, world: &EntityManager) -> Entity {
        self.promised += 1;
        world.state.storage.entities().peek(self.promised - 1)
    }

    pub(crate) fn commit_ids(&mut self, world: &mut EntityManager) {
        world.state.storage.commit_ids(core::mem::take(&mut self.promised));
    }

    #[inline]
    pub(crate) fn push<F>(&mut self, origin: &'static &'static str, target: CommandTarget, command: F)
    where
        F: FnOnce(&mut EntityManager) -> Result<()> + Send + 'static,
    {
        let apply = |commands: &mut ValueList<Head>, next: &mut usize, _, world: &mut EntityManager| {
            commands.take::<SyncWrapper<F>>(*next - 1).map_or(Ok(()), |command| command.into_inner()(world))
        };
        self.commands.push(SyncWrapper::new(command), Head { apply, target, origin });
    }

    /// Queues a spawn under a promised id.
    #[inline]
    pub(crate) fn push_spawn<B: Bundle>(&mut self, origin: &'static &'static str, id: Entity, bundle: B) {
        self.commands
            .push(Spawn(bundle), Head { apply: apply_spawns::<B>, target: CommandTarget::New(id), origin });
    }

    /// Becomes the queue that promises ids, in place of `other`. At most one of the two has promised any.
    pub(crate) fn take_promises(&mut self, other: &mut Self) {
        debug_assert!(self.promised == 0 || other.promised == 0);
        self.promised += core::mem::take(&mut other.promised);
    }

    /// Takes over the commands of another queue, and its promises.
    pub(crate) fn append(&mut self, other: &mut Self) {
        self.take_promises(other);
        self.commands.append(&mut other.commands);
    }

    /// Drops the commands. The ids that they were promised die.
    pub(crate) fn discard(&mut self, world: &mut EntityManager) {
        self.commit_ids(world);
        self.discard_from(0, world);
    }

    fn discard_from(&mut self, first: usize, world: &mut EntityManager) {
        for head in self.commands.tags().skip(first) {
            if let CommandTarget::New(id) = head.target {
                world.state.storage.release_id(id);
            }
        }
        self.commands.clear();
    }

    /// Starts to load what later commands will need: the slot for one, and the row for a nearer one.
    #[inline(never)]
    fn prefetch_after(&self, index: usize, world: &EntityManager) {
        let entity_at =
            |ahead| match (index + ahead < self.len()).then(|| self.commands.tag(index + ahead))?.target {
                CommandTarget::Existing(entity) => Some(entity),
                _ => None,
            };
        entity_at(8).into_iter().for_each(world.state.storage.entities().slot_prefetcher());
        entity_at(4).into_iter().for_each(|entity| world.state.storage.prefetch_row(entity));
    }

    /// Calls the tracer if the command before `next` is the last in a row from its system.
    #[cold]
    fn trace(&self, next: usize, world: &EntityManager) {
        let origin = *self.commands.tag(next - 1).origin;
        if let Some(tracer) = &world.tracer
            && (next == self.len() || *self.commands.tag(next).origin != origin)
        {
            tracer.after(Ran::commands_of(origin), world);
        }
    }

    /// Applies every command, and leaves the queue empty; after a panic too. If `traced`, the manager's tracer is
    /// called after those of each system.
    pub(crate) fn apply(
        &mut self,
        world: &mut EntityManager,
        traced: bool,
        report: &mut dyn FnMut(CommandError),
    ) {
        self.commit_ids(world);
        // A command may restore or replace the manager. The ids promised before are then void.
        let (epoch, mut void) = (world.epoch, BTreeSet::new());
        let mut rest = ScopeGuard::new((self, world, 0), |(queue, world, next)| {
            queue.discard_from(if world.epoch == epoch { *next } else { usize::MAX }, world);
        });
        let (queue, world, next) = &mut rest.value;
        while *next < queue.len() {
            if world.len() > ENTITIES_IN_CACHE {
                queue.prefetch_after(*next, world);
            }
            let head = *queue.commands.tag(*next);
            *next += 1;
            let (entity, is_void) = match head.target {
                CommandTarget::New(id) => (Some(id), world.epoch != epoch && void.insert(id)),
                CommandTarget::Existing(id) => (Some(id), world.epoch != epoch && void.contains(&id)),
                CommandTarget::Link(from, to) => (Some(from), void.contains(&from) || void.contains(&to)),
                CommandTarget::Batch | CommandTarget::None => (None, false),
            };
            let result = match entity {
                Some(entity) if is_void => Err(Error::NoSuchEntity { entity }),
                _ => {
                    let end = if world.epoch == epoch && !traced { queue.len() } else { *next };
                    (head.apply)(&mut queue.commands, next, end, world)
                }
            };
            if let Err(error) = result {
                let entity = match (head.target, &error) {
                    (CommandTarget::Batch, &Error::NoSuchEntity { entity }) => Some(entity),
                    _ => entity,
                };
                let gone = matches!(
                    error,
                    Error::NoSuchEntity { .. }
                        | Error::MissingComponent { .. }
                        | Error::MissingRelation { .. }
                );
                let failure = Failure { from_command: true, ..Failure::new(head.origin, entity, error) };
                report(if gone && entity.is_some() {
                    CommandError::Rejected(failure)
                } else {
                    CommandError::Failed(failure)
                });
            }
            if traced {
                queue.trace(*next, world);
            }
        }
    }
}
