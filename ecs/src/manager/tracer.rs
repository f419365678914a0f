//! Looking at a manager between the systems of a tick.

use alloc::sync::Arc;
use core::fmt;

use super::EntityManager;
use crate::access::{Access, Mode, Target};
use crate::types::ComponentInfo;

/// What has just run: a system, the commands that one has queued, a restore, or an app's change of state.
#[derive(Clone, Copy)]
pub struct Ran<'a> {
    pub(crate) name: &'a str,
    pub(crate) access: &'static Access,
    pub(crate) queued_by: Option<&'static str>,
}

impl Ran<'_> {
    pub(crate) fn commands_of(system: &'static str) -> Self {
        Self { name: "(commands)", access: &Access::ManagerMut, queued_by: Some(system) }
    }

    /// The system's name, or `(commands)`, `(restore)` or `(state changes)`.
    #[must_use]
    pub fn name(&self) -> &str {
        self.name
    }

    /// For commands, the system that queued them.
    #[must_use]
    pub fn queued_by(&self) -> Option<&str> {
        self.queued_by
    }

    /// Whether it can have changed, added or removed a value of this type.
    #[must_use]
    pub fn may_write(&self, info: &ComponentInfo) -> bool {
        let mut writes = false;
        self.access.for_each_use(&mut |target, mode| {
            writes |= mode == Mode::Write
                && match target {
                    Target::Type(subject) => subject.identity() == info.subject.identity(),
                    Target::Manager => true,
                    Target::Commands => false,
                };
        });
        writes
    }
}

impl fmt::Debug for Ran<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Ran").field(&self.name).finish()
    }
}

/// Sees the manager after each system, to find out which one changes a value. A closure is one.
pub trait Tracer: Send + Sync + 'static {
    /// Called on the thread that runs the schedule, after `ran`.
    fn after(&self, ran: Ran<'_>, world: &EntityManager);
}

impl<F: Fn(Ran<'_>, &EntityManager) + Send + Sync + 'static> Tracer for F {
    fn after(&self, ran: Ran<'_>, world: &EntityManager) {
        self(ran, world);
    }
}

/// Tracing.
impl EntityManager {
    /// Sets or removes the tracer of every schedule that runs on this manager, and returns the old one.
    ///
    /// With one, systems run one after another and unfused, which gives the same results. It is a setting: a restore
    /// or load keeps it, and a copy does not have it.
    pub fn set_tracer(&mut self, tracer: Option<Arc<dyn Tracer>>) -> Option<Arc<dyn Tracer>> {
        core::mem::replace(&mut self.tracer, tracer)
    }

    /// Tells the tracer of a change that no system made, so that the next one is not blamed for it.
    pub(crate) fn trace_change(&self, name: &str) {
        if let Some(tracer) = &self.tracer {
            tracer.after(Ran { name, access: &Access::ManagerMut, queued_by: None }, self);
        }
    }
}
