//! Systems: their parameters, what `system!` builds, and how one is run, alone or beside others.

mod body;
mod closure;
mod config;
mod derived;
mod function;
mod fusion;
mod negated;
mod observer;
mod params;
mod probe;
mod run;
mod set;
mod step;
mod tick_commands;
mod tuned;
mod waves;

pub use config::{IntoCondition, IntoSystem, SystemConfig};
pub use function::{ConditionFn, SystemFn, SystemOutput, build};
pub(crate) use fusion::{Group, Groups, Timed};
pub use observer::{IntoObserver, ObserverFn, On, OnAdd, OnRelate, OnRemove, OnUnrelate};
pub use params::Local;
pub use probe::{NotAParam, Probe};
pub use set::{ConfigureSystems, OrderTarget, SetMarker, SystemSet, SystemSets, Targets};
pub(crate) use set::{SetId, Target};
pub(crate) use step::Step;
pub(crate) use tick_commands::TickCommands;
pub(crate) use waves::Wave;

use crate::error::BoxError;
use crate::manager::EntityManager;

/// A system with fields of its own. It gets the whole manager, and runs alone.
///
/// Snapshots do not include its fields.
///
/// ```
/// # use ecs::prelude::*;
/// struct Census(Vec<usize>);
///
/// impl System for Census {
///     fn run(&mut self, world: &mut EntityManager) -> Result<(), ecs::BoxError> {
///         self.0.push(world.len());
///         Ok(())
///     }
/// }
///
/// Schedule::new().add_system(Census(Vec::new())).run(&mut EntityManager::new())?;
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "SubSystem")]
pub trait System: Send + 'static {
    /// Runs once.
    ///
    /// # Errors
    /// Whatever the system likes: it goes into the tick's report. [`Error::Frozen`](crate::Error::Frozen)
    /// counts as skipped.
    fn run(&mut self, world: &mut EntityManager) -> Result<(), BoxError>;

    /// The name in reports and errors: the type's, without its path or arguments.
    fn name(&self) -> &str {
        let full = core::any::type_name::<Self>();
        let path = full.split('<').next().unwrap_or(full);
        path.rsplit("::").next().unwrap_or(path)
    }
}

impl System for alloc::boxed::Box<dyn System> {
    fn run(&mut self, world: &mut EntityManager) -> Result<(), BoxError> {
        (**self).run(world)
    }

    fn name(&self) -> &str {
        (**self).name()
    }
}
