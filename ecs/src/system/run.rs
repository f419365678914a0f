//! The three phases of a step's run, which are the same for every kind of step.
//!
//! [`begin`](Step::begin) finds its state, [`call`](Step::call) runs the user's code, and
//! [`finish`](Step::finish) writes the state back. The first and last borrow the manager mutably.
//! `call` uses only what the step declares, so the calls of a wave can overlap. After a panic,
//! [`abandon`](Step::abandon) takes the place of `finish`.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use core::ptr::NonNull;

use super::function::RunResult;
use super::step::Action;
use super::{Step, SystemFn, TickCommands};
use crate::access::{Access, Facts, Target};
use crate::erased::Owned;
use crate::error::Error;
use crate::manager::{CommandQueue, EntityManager, Epoch, InProgressGuard, StateKey};
use crate::query::{RunContext, Workers};
use crate::storage::{ChangeTick, WriteStamp};

/// Where a step's state is while it runs. A position is in the manager's list of system states, and
/// holds while the manager has that epoch.
#[repr(u8)] // A plain tag is quicker to test than a niche.
pub(super) enum StateLocation {
    /// It keeps nothing between runs.
    None,
    /// The step has not been bound, so it may not have been verified, and cannot run.
    Unbound,
    /// It stays in the manager. Either the step cannot copy the manager, or it does not write its
    /// state, so that a snapshot which it takes can include that.
    InManager { epoch: Epoch, position: usize },
    /// It is moved into the step, which may copy, restore or replace the manager.
    MovedOut { epoch: Epoch, position: usize, key: StateKey },
}

/// A state that is out of the manager.
pub(super) struct MovedState {
    value: Owned,
    _running: InProgressGuard,
}

/// A run that has begun.
#[derive(Clone, Copy)]
pub(super) struct Begun {
    /// The tick that its writes are marked with.
    now: ChangeTick,
    last_run: ChangeTick,
    pub(super) state: *mut u8,
}

// SAFETY: `state` points to a value that is `Send`, and only the unsafe `Step::call` follows it.
unsafe impl Send for Begun {}

impl Begun {
    #[inline(always)]
    pub(super) fn context(
        self,
        function: &SystemFn,
        shares_logs: bool,
        world: NonNull<EntityManager>,
        commands: *mut CommandQueue,
        workers: &Workers,
    ) -> RunContext {
        RunContext {
            world,
            last_run: self.last_run,
            stamp: WriteStamp { now: self.now, shared: shares_logs },
            workers: workers.into(),
            commands,
            notice: core::ptr::null_mut(),
            name: function.name,
            hides_disabled: false,
            climbs: None,
        }
    }
}

/// An address that is aligned for any state that takes no room.
const NO_STATE: *mut u8 = core::ptr::without_provenance_mut(64);

impl Step {
    /// Finds or makes its state in a manager. It must be repeated when the manager's epoch changes.
    pub fn bind(&mut self, world: &mut EntityManager, key: StateKey) {
        assert!(self.verified, "a step is verified before it is bound");
        let Action::Function(function) = &self.action else {
            self.state = StateLocation::None;
            return;
        };
        if !self.facts.has(Facts::LOCAL.or(Facts::READS_EVENTS).or(Facts::TRACKS).or(Facts::WHOLE_MANAGER)) {
            drop((function.init)(world));
            self.state = StateLocation::None;
            self.is_plain = !self.is_condition && self.condition.is_none() && !self.facts.has(Facts::JOINS);
            return;
        }
        let position = world.state.systems.position(key);
        let state = world.state.systems.at(position);
        if state.value.is_none() && !state.running.is_held() {
            state.last_run = ChangeTick::NEVER;
            world.state.systems.at(position).value = Some((function.init)(world));
        }
        self.state = if self.is_barrier() && self.facts.has(Facts::MANAGER_MUT.or(Facts::LOCAL)) {
            StateLocation::MovedOut { epoch: world.epoch, position, key }
        } else {
            StateLocation::InManager { epoch: world.epoch, position }
        };
    }

    /// Runs it on this thread, with nothing beside it. It is bound to `world`. `BARRIER` is what
    /// [`is_barrier`](Self::is_barrier) returns.
    #[inline(always)]
    pub fn run<const BARRIER: bool>(
        &mut self,
        world: &mut EntityManager,
        commands: &mut TickCommands,
        workers: &Workers,
    ) {
        let Some(begun) = self.begin(world) else { return };
        // Only a barrier can be no function. It then writes through the manager's calls, which mark
        // with the clock as it stands.
        if !BARRIER || matches!(self.action, Action::Function(_)) {
            world.state.clock = begun.now.plus(1);
        }
        // SAFETY: `begun` was just made for this step and manager. The manager and the commands are
        // borrowed mutably, so nothing else uses them.
        unsafe { self.call(begun, world.into(), commands, workers) };
        self.finish(begun, world);
    }

    /// Does what [`run`](Self::run) does for each step of `order`, for as long as they are plain and have
    /// nothing to report: such a step is always due, and has nothing to begin or finish. Returns how many ran.
    /// The manager is not frozen.
    #[inline(always)]
    pub fn run_plain(
        steps: &mut [Self],
        order: &[usize],
        world: &mut EntityManager,
        commands: &mut TickCommands,
        workers: &Workers,
    ) -> usize {
        let (world, commands) = (NonNull::from(world), &raw mut *commands);
        // SAFETY: both pointers are from mutable borrows that last for this call, so nothing else uses the
        // manager or the commands. `bind` makes a step plain only if it is verified, keeps no state, and is no barrier.
        unsafe {
            let mut cx = RunContext {
                world,
                workers: workers.into(),
                commands: &raw mut (*commands).queue,
                ..RunContext::outside(world.as_ref())
            };
            for (done, &index) in order.iter().enumerate() {
                let Some(Self {
                    is_plain: true,
                    action: Action::Function(function),
                    result,
                    shares_logs,
                    ..
                }) = steps.get_mut(index)
                else {
                    return done;
                };
                let clock = &mut (*world.as_ptr()).state.clock;
                (cx.name, cx.stamp) = (function.name, WriteStamp { now: *clock, shared: *shares_logs });
                *clock = clock.plus(1);
                if !function.body.run(&cx, NO_STATE, commands, result) {
                    record_missing_resource(function, world.as_ref(), result);
                    return done + 1;
                } else if !result.errors.is_empty() {
                    return done + 1;
                }
            }
        }
        order.len()
    }

    /// Returns `None`, and records the error, if the system is running further up the stack. The
    /// caller advances the clock before [`call`](Self::call).
    #[inline(always)]
    pub(super) fn begin(&mut self, world: &mut EntityManager) -> Option<Begun> {
        if self.facts.has(Facts::JOINS) {
            world.state.prepare_joins(self.access());
        }
        let (last_run, state) = match self.state {
            StateLocation::None => (ChangeTick::NEVER, NO_STATE),
            StateLocation::InManager { epoch, position } => {
                assert!(world.epoch == epoch, "a step is bound before it runs");
                let state = world.state.systems.at(position);
                (state.last_run, state.value.as_ref().expect("binding makes the state").as_ptr())
            }
            StateLocation::MovedOut { .. } | StateLocation::Unbound => {
                let (last_run, state) = self.move_state_out(world)?;
                (last_run, state.as_ptr())
            }
        };
        Some(Begun { now: world.state.clock, last_run, state })
    }

    /// # Safety
    /// `begun` is from this step's [`begin`](Self::begin) on `world`, whose system states have not
    /// changed since. During the call nothing else writes what the step reads in `world`, or uses
    /// what it writes, or uses `commands` if it queues any. For a barrier, `world` is from a
    /// mutable borrow.
    #[inline(always)]
    pub(super) unsafe fn call(
        &mut self,
        begun: Begun,
        mut world: NonNull<EntityManager>,
        commands: *mut TickCommands,
        workers: &Workers,
    ) {
        let Action::Function(function) = &self.action else {
            // SAFETY: every other action is a barrier, for which `world` is a mutable borrow.
            return self.call_with_manager(unsafe { world.as_mut() });
        };
        // SAFETY: only a bound step begins, and `bind` asserts that its site is verified. `begun.state`
        // is from the function's `init` on this manager, or it keeps none.
        // This method's conditions give the body its access and the commands.
        unsafe {
            let cx = begun.context(function, self.shares_logs, world, &raw mut (*commands).queue, workers);
            self.result.ran = function.body.run(&cx, begun.state, commands, &mut self.result);
            if !self.result.ran {
                record_missing_resource(function, world.as_ref(), &mut self.result);
            }
        }
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, begun: Begun, world: &mut EntityManager) {
        // A system whose body was not reached has seen no changes, so its last run stays.
        match self.state {
            StateLocation::None | StateLocation::Unbound => {}
            StateLocation::InManager { position, .. } => {
                if self.result.ran {
                    world.state.systems.at(position).last_run = begun.now;
                }
            }
            StateLocation::MovedOut { .. } => {
                let saw_changes = self.result.ran && self.facts.has(Facts::TRACKS);
                self.move_state_back(world, saw_changes.then_some(begun.now));
            }
        }
    }

    /// After a panic in the tick: forgets its result, and returns its state if that is out.
    #[cold]
    pub fn abandon(&mut self, world: &mut EntityManager) {
        self.move_state_back(world, None);
        self.result = RunResult::default();
    }

    #[inline(never)]
    fn call_with_manager(&mut self, world: &mut EntityManager) {
        match &mut self.action {
            Action::Exclusive(system) => {
                system.run(world).unwrap_or_else(|error| self.result.fail(None, error))
            }
            Action::ClosureCondition(condition) => self.result.passed = condition(world),
            Action::Flush => {}
            Action::Function(_) => unreachable!("`call` runs a function itself"),
        }
    }

    /// Returns the tick of its last run and the address of its state.
    #[inline(never)]
    fn move_state_out(&mut self, world: &mut EntityManager) -> Option<(ChangeTick, NonNull<u8>)> {
        let StateLocation::MovedOut { epoch, position, key } = self.state else {
            panic!("a step is bound before it runs")
        };
        assert!(world.epoch == epoch, "a step is bound before it runs");
        // An earlier run may have swapped the manager, and returned the state to the other one.
        if world.state.systems.at(position).value.is_none() {
            self.bind(world, key);
        }
        let state = world.state.systems.at(position);
        let Some(value) = state.value.take_if(|_| !state.running.is_held()) else {
            self.result.fail(None, Error::AlreadyRunning { system: self.label.name.clone().into() });
            return None;
        };
        let moved = MovedState { value, _running: state.running.hold() };
        let address = NonNull::new(self.moved_state.insert(moved).value.as_ptr());
        Some((state.last_run, address.expect("a value has an address")))
    }

    #[inline(never)]
    fn move_state_back(&mut self, world: &mut EntityManager, last_run: Option<ChangeTick>) {
        let (&StateLocation::MovedOut { epoch, position, key }, Some(moved)) =
            (&self.state, self.moved_state.take())
        else {
            return;
        };
        let position = if world.epoch == epoch { position } else { world.state.systems.position(key) };
        let state = world.state.systems.at(position);
        state.value = Some(moved.value);
        state.last_run = last_run.unwrap_or(state.last_run);
    }
}

/// Records why a function did not run. If it has its resources, a `Single` has no single match.
#[cold]
pub(super) fn record_missing_resource(function: &SystemFn, world: &EntityManager, result: &mut RunResult) {
    // A given name is not static, so only the failure around the error has it.
    let system = function.given_name.is_none().then_some(*function.name);
    result.errors.extend(missing_resource(function.access, world, system).map(|error| (None, error)));
    result.skipped = result.errors.is_empty();
}

/// The error for the first non-`Send` value in `access` that another thread inserted.
pub(super) fn wrong_thread(access: &Access, world: &EntityManager) -> Option<Error> {
    let mut first = None;
    access.for_each_use(&mut |target, _| {
        if first.is_none()
            && let Target::Type(subject) = target
            && let Some(check) = subject.non_send
            && let Some(holder) =
                world.state.resources.get(subject.index()).and_then(|slot| slot.value.as_ref())
        {
            first = check(Some(holder.as_ref())).err();
        }
    });
    first
}

pub(super) fn missing_resource(
    access: &Access,
    world: &EntityManager,
    system: Option<&'static str>,
) -> Option<Error> {
    let mut first = wrong_thread(access, world);
    access.for_each_required_resource(&mut |subject| {
        let error = match world.state.resources.get(subject.index()) {
            Some(slot) if slot.value.is_some() => return,
            Some(slot) if slot.lent => Error::ResourceLent { resource: subject.name },
            Some(_) | None => {
                // A named instance, such as `State<Mode>`, is listed with its arguments.
                let named =
                    crate::types::registry::all(subject.kind).find(|info| info.id() == subject.index());
                Error::MissingResource { resource: named.map_or(subject.name, |info| info.name()), system }
            }
        };
        first.get_or_insert(subject.non_send.and_then(|check| check(None).err()).unwrap_or(error));
    });
    first
}
