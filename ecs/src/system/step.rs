//! One entry of a schedule, and how it is run.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::ptr::NonNull;
use core::time::Duration;

use super::function::RunResult;
use super::{System, SystemFn};
use crate::access::{Access, Facts};
use crate::error::{Error, Failure, Result};
use crate::manager::{CommandQueue, EntityManager, StateKey};
use crate::query::{MAX_PIECES, RunContext, Workers, verify};
use crate::storage::{ChangeTick, WriteStamp};
use crate::support::ScopeGuard;

/// The commands of a tick. The systems that queue any are ordered among themselves.
#[derive(Default)]
pub struct Outbox {
    pub(crate) queue: CommandQueue,
    /// One for each piece of the `#[parallel]` system that is running.
    pieces: Vec<CommandQueue>,
}

impl Outbox {
    pub(super) fn open_pieces(&mut self) -> *mut CommandQueue {
        self.pieces.resize_with(MAX_PIECES, CommandQueue::default);
        self.pieces.as_mut_ptr()
    }

    pub(super) fn merge_pieces(&mut self) {
        self.pieces.iter_mut().for_each(|piece| self.queue.append(piece));
    }

    pub(crate) fn discard(&mut self, world: &mut EntityManager) {
        self.merge_pieces();
        self.queue.discard(world);
    }
}

pub(super) enum Work {
    Function(SystemFn),
    Exclusive(Box<dyn System>),
    Check(Box<dyn FnMut(&EntityManager) -> bool + Send>),
    Flush,
}

/// The system that `before` or `after` names.
#[derive(Clone)]
pub struct Label {
    pub id: TypeId,
    pub name: Cow<'static, str>,
}

/// A system, a condition or a flush.
pub struct Step {
    pub(super) work: Work,
    pub label: Label,
    pub facts: Facts,
    pub is_condition: bool,
    /// The condition, among the same steps, that must have passed.
    pub guard: Option<usize>,
    pub before: Vec<Label>,
    pub after: Vec<Label>,
    pub pinned: bool,
    /// Whether it is left out while the manager is frozen.
    pub stops_when_frozen: bool,
    /// How long it took when it was last timed.
    pub cost: Duration,
    /// Where its state is in the manager that it is bound to, if it keeps any.
    state: Option<(StateKey, usize)>,
    verified: bool,
    /// Whether two of its queries could mark one change log from two threads.
    shares_logs: bool,
    pub(super) outcome: RunResult,
}

impl Step {
    pub(super) fn new(work: Work, id: TypeId, name: Cow<'static, str>, is_condition: bool) -> Self {
        let facts = match &work {
            Work::Function(function) => function.access.facts(),
            Work::Exclusive(_) | Work::Flush => Facts::MANAGER_MUT,
            Work::Check(_) => Facts::MANAGER,
        };
        Self {
            work,
            label: Label { id, name },
            facts,
            is_condition,
            guard: None,
            before: Vec::new(),
            after: Vec::new(),
            pinned: false,
            stops_when_frozen: facts.has(Facts::WRITES_COMPONENTS.or(Facts::QUEUES)),
            cost: Duration::ZERO,
            state: None,
            verified: false,
            // Only a sparse term can keep two queries apart within one table.
            shares_logs: facts.has(Facts::SPARSE) && facts.has(Facts::WRITES_IN_QUERY),
            outcome: RunResult::default(),
        }
    }

    pub fn flush() -> Self {
        Self::new(Work::Flush, TypeId::of::<Self>(), "flush".into(), false)
    }

    pub fn is_flush(&self) -> bool {
        matches!(self.work, Work::Flush)
    }

    /// Whether commands apply before it, and nothing runs beside it.
    #[inline]
    pub fn is_barrier(&self) -> bool {
        self.facts.has(Facts::WHOLE_MANAGER)
    }

    pub fn access(&self) -> &'static Access {
        match &self.work {
            Work::Function(function) => function.access,
            Work::Exclusive(_) => &Access::ManagerMut,
            Work::Check(_) => &Access::Manager,
            Work::Flush => Access::NONE,
        }
    }

    /// Chunks the analysis on real types. A step that has not passed it does not run.
    pub fn verify(&mut self) -> Result<()> {
        if let Work::Function(function) = &self.work {
            verify(function.access, &function.site())?;
        }
        self.verified = true;
        Ok(())
    }

    /// Finds or makes its state in a manager. It is due whenever the manager's epoch changes.
    pub fn bind(&mut self, world: &mut EntityManager, key: StateKey) {
        let Work::Function(function) = &self.work else { return };
        if !self.facts.has(Facts::LOCAL.or(Facts::READS_EVENTS).or(Facts::TRACKS).or(Facts::WHOLE_MANAGER)) {
            return drop((function.init)(world));
        }
        let position = world.state.systems.position(key);
        let state = world.state.systems.at(position);
        if state.value.is_none() && !state.running.is_held() {
            state.last_run = ChangeTick::NEVER;
            world.state.systems.at(position).value = Some((function.init)(world));
        }
        self.state = Some((key, position));
    }

    /// Whether it is a condition that passed in this tick.
    #[inline]
    pub fn passed(&self) -> bool {
        self.outcome.passed
    }

    /// Forgets its last run.
    #[inline]
    pub fn reset(&mut self) {
        self.outcome.passed = false;
        self.outcome.more_errors = 0;
        self.outcome.errors.clear();
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        !self.outcome.errors.is_empty()
    }

    /// The errors of its last run.
    pub fn take_failures(&mut self) -> impl Iterator<Item = Failure> {
        let (last, more) = (self.outcome.errors.len(), self.outcome.more_errors);
        let name = &self.label.name;
        self.outcome.errors.drain(..).zip(1..).map(move |((entity, error), n)| Failure {
            count: if n == last { 1 + more } else { 1 },
            ..Failure::new(name, entity, error)
        })
    }

    /// Chunks it on this thread. It is bound to `world`.
    #[inline]
    pub fn run(&mut self, world: &mut EntityManager, outbox: &mut Outbox, workers: &Workers) {
        if self.is_barrier() {
            self.run_alone(world, outbox, workers);
        } else {
            self.run_in_place(world, outbox, workers);
        }
    }

    /// Chunks it if it is a system that needs no condition and only part of the manager.
    #[inline(always)]
    pub fn run_if_plain(
        &mut self,
        world: &mut EntityManager,
        outbox: &mut Outbox,
        workers: &Workers,
    ) -> bool {
        let plain = self.guard.is_none() && !self.is_condition && !self.is_barrier();
        if plain {
            self.run_in_place(world, outbox, workers);
        }
        plain
    }

    /// Chunks a function whose state can stay in the manager.
    #[inline(always)]
    fn run_in_place(&mut self, world: &mut EntityManager, outbox: &mut Outbox, workers: &Workers) {
        let (now, start) = (world.state.clock, self.start(world));
        world.state.clock = now.plus(1);
        // SAFETY: everything is borrowed mutably, and `start` is this step's.
        unsafe { self.call(world.into(), now, start, outbox, workers) };
        self.finish(world, now);
    }

    /// Its last run and its state, for [`call`](Self::call).
    #[inline]
    pub(super) fn start(&self, world: &mut EntityManager) -> (ChangeTick, *mut u8) {
        let (Some((key, position)), Work::Function(_)) = (self.state, &self.work) else {
            // Aligned for any state that takes no room.
            return (ChangeTick::NEVER, core::ptr::without_provenance_mut(64));
        };
        let state = world.state.systems.at(position);
        assert!(state.key == key, "a step is bound before it runs");
        (state.last_run, state.value.as_ref().expect("binding makes the state").as_ptr())
    }

    /// A run that could not start has seen nothing.
    #[inline]
    pub(super) fn finish(&self, world: &mut EntityManager, now: ChangeTick) {
        if let Some((_, position)) = self.state.filter(|_| self.outcome.ran) {
            world.state.systems.at(position).last_run = now;
        }
    }

    /// # Safety
    /// For the length of the call this step has what it accesses in `world`, its state, and
    /// `outbox` if it queues commands.
    #[inline(always)]
    pub(super) unsafe fn call(
        &mut self,
        world: NonNull<EntityManager>,
        now: ChangeTick,
        (since, state): (ChangeTick, *mut u8),
        outbox: *mut Outbox,
        workers: &Workers,
    ) {
        let (Work::Function(function), true) = (&self.work, self.verified) else { return };
        // SAFETY: the caller's promise, and the step is verified.
        unsafe {
            let (marker, commands) = (WriteStamp { now, shared: self.shares_logs }, &raw mut (*outbox).queue);
            let cx = RunContext {
                world,
                last_run: since,
                stamp: marker,
                workers: workers.into(),
                commands,
                name: function.name,
            };
            self.outcome.ran = function.body.run(&cx, state, outbox, &mut self.outcome);
            if !self.outcome.ran {
                note_missing_resource(function, world.as_ref(), &mut self.outcome);
            }
        }
    }

    fn run_alone(&mut self, world: &mut EntityManager, outbox: &mut Outbox, workers: &Workers) {
        match &mut self.work {
            Work::Exclusive(system) => {
                system.run(world).unwrap_or_else(|error| self.outcome.fail(None, error))
            }
            Work::Check(check) => self.outcome.passed = check(world),
            Work::Flush => {}
            Work::Function(_) if self.facts.has(Facts::MANAGER_MUT.or(Facts::LOCAL)) => {
                self.run_with_manager(world, outbox, workers);
            }
            // Nothing writes its state, so a snapshot that it takes can include that.
            Work::Function(_) => self.run_in_place(world, outbox, workers),
        }
    }

    /// The body may copy, restore or replace the manager, so its state is moved out meanwhile.
    fn run_with_manager(&mut self, world: &mut EntityManager, outbox: &mut Outbox, workers: &Workers) {
        let Some((key, _)) = self.state else { return };
        self.bind(world, key);
        let position = world.state.systems.position(key);
        let (now, state) = (world.state.clock, world.state.systems.at(position));
        let Some(value) = state.value.take_if(|_| !state.running.is_held()) else {
            return self.outcome.fail(None, Error::AlreadyRunning { system: self.label.name.clone().into() });
        };
        let (start, _running) = ((state.last_run, value.as_ptr()), state.running.hold());
        world.state.clock = now.plus(1);
        let loan = ScopeGuard::new((world, Some(value)), |(world, value)| {
            let position = world.state.systems.position(key);
            world.state.systems.at(position).value = value.take();
        });
        // SAFETY: everything is borrowed mutably, and the state is ours until the guard returns it.
        unsafe { self.call(NonNull::from(&mut *loan.value.0), now, start, outbox, workers) };
        if self.facts.has(Facts::TRACKS) {
            self.finish(loan.value.0, now);
        }
    }
}

#[cold]
fn note_missing_resource(function: &SystemFn, world: &EntityManager, outcome: &mut RunResult) {
    outcome.errors.extend(missing_resource(function.access, world, function.name).map(|error| (None, error)));
}

fn missing_resource(access: &Access, world: &EntityManager, system: &'static str) -> Option<Error> {
    let mut first = None;
    access.for_each_required_resource(&mut |subject| {
        let error = match world.state.resources.get(subject.index()) {
            Some(slot) if slot.value.is_some() => return,
            Some(slot) if slot.lent => Error::ResourceLent { resource: subject.name },
            Some(_) | None => Error::MissingResource { resource: subject.name, system: Some(system) },
        };
        first.get_or_insert(error);
    });
    first
}
