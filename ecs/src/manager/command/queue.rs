//! Changes that wait to be applied.
//!
//! A queued spawn is *promised* the id that the allocator would give next, without touching it.
//! That holds because one queue is open at a time, and is committed before anything else can
//! allocate: before it is applied or discarded, and after each hook.

use alloc::collections::BTreeSet;

use crate::entity::Entity;
use crate::erased::ValueList;
use crate::error::{Error, Failure, Result};
use crate::manager::EntityManager;
use crate::support::{ScopeGuard, SyncWrapper};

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

#[derive(Clone, Copy)]
struct Head {
    apply: fn(&mut ValueList<Head>, usize, &mut EntityManager) -> Result<()>,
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
        let apply = |commands: &mut ValueList<Head>, index, world: &mut EntityManager| {
            commands.take::<SyncWrapper<F>>(index).map_or(Ok(()), |command| command.into_inner()(world))
        };
        self.commands.push(SyncWrapper::new(command), Head { apply, target, origin });
    }

    /// Takes over the commands of a queue that has no uncommitted ids.
    pub(crate) fn append(&mut self, other: &mut Self) {
        debug_assert_eq!(other.promised, 0);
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

    /// Applies every command, and leaves the queue empty; after a panic too.
    pub(crate) fn apply(&mut self, world: &mut EntityManager, report: &mut dyn FnMut(CommandError)) {
        self.commit_ids(world);
        // A command may restore or replace the manager. The ids promised before are then void.
        let (epoch, mut void) = (world.epoch, BTreeSet::new());
        let mut rest = ScopeGuard::new((self, world, 0), |(queue, world, next)| {
            queue.discard_from(if world.epoch == epoch { *next } else { usize::MAX }, world);
        });
        let (queue, world, next) = &mut rest.value;
        while *next < queue.len() {
            let (index, head) = (*next, *queue.commands.tag(*next));
            *next += 1;
            let (entity, is_void) = match head.target {
                CommandTarget::New(id) => (Some(id), world.epoch != epoch && void.insert(id)),
                CommandTarget::Existing(id) => (Some(id), world.epoch != epoch && void.contains(&id)),
                CommandTarget::Link(from, to) => (Some(from), void.contains(&from) || void.contains(&to)),
                CommandTarget::Batch | CommandTarget::None => (None, false),
            };
            let result = match entity {
                Some(entity) if is_void => Err(Error::NoSuchEntity { entity }),
                _ => (head.apply)(&mut queue.commands, index, world),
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
        }
    }
}
