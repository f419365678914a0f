//! One entry of a schedule: what it does, its settings, and the result of its last run.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::time::Duration;

use super::function::RunResult;
use super::fusion::FusionId;
use super::run::{Begun, MovedState, StateLocation};
use super::{SetId, System, SystemFn, Target};
use crate::access::{Access, Facts};
use crate::error::{Failure, Result};
use crate::manager::EntityManager;
use crate::query::verify;
use crate::support::LoopVersion;

/// What a step does when it runs.
#[repr(u8)] // The tag comes first: see `Step`.
pub(super) enum Action {
    /// A system or condition made by `system!`.
    Function(SystemFn),
    /// A [`System`], or a closure over `&mut EntityManager`.
    Exclusive(Box<dyn System>),
    ClosureCondition(Box<dyn FnMut(&EntityManager) -> bool + Send>),
    /// Nothing. It is a barrier, so commands are applied before it.
    Flush,
}

/// The system that `before` or `after` names.
#[derive(Clone)]
pub struct Label {
    pub id: TypeId,
    pub name: Cow<'static, str>,
}

/// A system, a condition or a flush.
///
/// What a plain step's run uses comes first, so that a tick of small systems stays in the cache.
#[repr(C)]
pub struct Step {
    /// Whether it is bound, and is a system with no state and no condition that is not a barrier.
    pub(super) is_plain: bool,
    /// Whether two of its queries could mark one change log from two threads.
    pub(super) shares_logs: bool,
    pub(super) result: RunResult,
    pub(super) action: Action,
    pub label: Label,
    pub facts: Facts,
    pub is_condition: bool,
    /// The condition, among the same steps, that must have passed.
    pub condition: Option<usize>,
    pub before: Vec<Target>,
    pub after: Vec<Target>,
    pub sets: Vec<SetId>,
    /// Whether it must run on the thread that runs the schedule.
    pub pinned: bool,
    /// Whether it is left out while the manager is frozen.
    pub stops_when_frozen: bool,
    /// How long it took when it was last timed.
    pub cost: Duration,
    /// Where its state is, in the manager that it is bound to.
    pub(super) state: StateLocation,
    /// `Some` only during a run with [`StateLocation::MovedOut`].
    pub(super) moved_state: Option<MovedState>,
    pub(super) verified: bool,
    /// The call of `fused()` that it was part of.
    pub(super) fusion: Option<FusionId>,
    /// While its group runs: its own run, if it is due.
    pub(super) begun: Option<Begun>,
}

impl Step {
    pub(super) fn new(action: Action, id: TypeId, name: Cow<'static, str>, is_condition: bool) -> Self {
        let facts = match &action {
            Action::Function(function) => function.access.facts(),
            Action::Exclusive(_) | Action::Flush => Facts::MANAGER_MUT,
            Action::ClosureCondition(_) => Facts::MANAGER,
        };
        Self {
            is_plain: false,
            action,
            label: Label { id, name },
            facts,
            is_condition,
            condition: None,
            before: Vec::new(),
            after: Vec::new(),
            sets: Vec::new(),
            pinned: facts.has(Facts::NON_SEND),
            stops_when_frozen: facts.has(Facts::WRITES_COMPONENTS.or(Facts::QUEUES)),
            cost: Duration::ZERO,
            state: StateLocation::Unbound,
            moved_state: None,
            verified: false,
            fusion: None,
            begun: None,
            // Only a sparse term can keep two queries apart within one table.
            shares_logs: facts.has(Facts::SPARSE) && facts.has(Facts::WRITES_IN_QUERY),
            result: RunResult::default(),
        }
    }

    pub fn flush() -> Self {
        Self::new(Action::Flush, TypeId::of::<Self>(), "flush".into(), false)
    }

    /// The number of a closure with captures, or else 0.
    pub fn instance(&self) -> u64 {
        if let Action::Function(function) = &self.action { function.instance } else { 0 }
    }

    /// The version of the tuned loop that it uses in `world`, if it has such a loop.
    pub fn loop_version(&self, world: &EntityManager) -> Option<LoopVersion> {
        let Action::Function(function) = &self.action else { return None };
        Some(function.body.versions()?.current(world.loop_settings))
    }

    pub fn is_flush(&self) -> bool {
        matches!(self.action, Action::Flush)
    }

    /// Whether commands apply before it, and nothing runs beside it.
    #[inline]
    pub fn is_barrier(&self) -> bool {
        self.facts.has(Facts::WHOLE_MANAGER)
    }

    pub fn access(&self) -> &'static Access {
        match &self.action {
            Action::Function(function) => function.access,
            Action::Exclusive(_) => &Access::ManagerMut,
            Action::ClosureCondition(_) => &Access::Manager,
            Action::Flush => Access::NONE,
        }
    }

    /// The name and access of each parameter of a `system!` function.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, &'static Access)> {
        let site = if let Action::Function(function) = &self.action { Some(function.site()) } else { None };
        site.into_iter().flat_map(|site| site.names.iter().copied().zip(site.params.iter().copied()))
    }

    /// Runs the analysis on real types. A step that has not passed it does not run.
    pub fn verify(&mut self) -> Result<()> {
        if let Action::Function(function) = &self.action {
            verify(function.access, &function.site())?;
        }
        self.verified = true;
        Ok(())
    }

    /// Whether it is a condition that passed in this tick.
    #[inline]
    pub fn passed(&self) -> bool {
        self.result.passed
    }

    /// Starts its tick: a condition has not passed until it runs.
    #[inline]
    pub fn clear_passed(&mut self) {
        self.result.passed = false;
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        !self.result.errors.is_empty()
    }

    /// Whether its last run was skipped for want of a `Single`. It returns `true` once for each such run.
    #[inline]
    pub fn take_skipped(&mut self) -> bool {
        self.result.skipped && core::mem::take(&mut self.result.skipped)
    }

    /// Removes the errors of its last run. It must be called after each run that failed.
    pub fn take_failures(&mut self) -> impl Iterator<Item = Failure> {
        let (last, more) = (self.result.errors.len(), core::mem::take(&mut self.result.more_errors));
        let name = &self.label.name;
        self.result.errors.drain(..).zip(1..).map(move |((entity, error), n)| Failure {
            count: if n == last { 1 + more } else { 1 },
            ..Failure::new(name, entity, error)
        })
    }
}
