//! Systems in order, run a tick at a time.

mod constraints;
mod describe;
mod dot;
mod executor;
mod explain;
mod flushes;
mod listing;
mod order;
mod profile;

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;

use executor::{Executor, MIN_PARALLEL_SAVING};
pub use explain::{Explanation, Verdict};
pub use listing::{Accessed, MatchCount, SystemRef};
use order::{Order, OrderRules};
pub use profile::{Profile, Timing};

#[cfg(doc)]
use crate::error::Error;
use crate::error::{Report, Result};
use crate::manager::{EntityManager, Epoch, StateKey};
use crate::query::{ThreadSettings, Workers};
use crate::support::Stopwatch;
use crate::system::{Groups, IntoSystem, Step, SystemConfig, SystemSets, TickCommands, Wave};

/// Reading the clock is a large part of a tick that is shorter than this, so after one, some go untimed.
const SHORT_TICK: Duration = Duration::from_micros(2);
const UNTIMED_TICKS: u8 = 7;

/// What is worked out once for a list of steps.
struct ExecutionPlan {
    layout: StepLayout,
    /// Empty unless there are threads, and steps that can run side by side.
    waves: Vec<Wave>,
    /// For each step of the wave that is running, whether it is due.
    due: Vec<bool>,
    /// The epoch of the manager that the steps are bound to.
    bound: Option<Epoch>,
}

/// The part of a plan that no tick changes.
struct StepLayout {
    /// The steps in serial order. An index past the last step is one of the groups, or else an inserted flush.
    order: Vec<usize>,
    groups: Groups,
    /// For each step, its position in that order without groups, and the key of its state.
    positions: Vec<usize>,
    keys: Vec<StateKey>,
}

impl ExecutionPlan {
    fn new(steps: &mut [Step], rules: &OrderRules, scope: u64, threaded: bool) -> Result<Self> {
        steps.iter_mut().try_for_each(Step::verify)?;
        let order = Order::of(steps, rules)?;
        let mut positions = alloc::vec![0; order.predecessors.len()];
        order.steps.iter().enumerate().for_each(|(position, &step)| positions[step] = position);
        let (mut groups, nodes) = order.fuse(steps);
        groups.check(steps)?;
        let waves = threaded.then(|| Wave::arrange(steps, &nodes, &groups, &order.predecessors));
        Ok(Self {
            waves: waves.filter(|waves| waves.len() < nodes.len()).unwrap_or_default(),
            layout: StepLayout { order: nodes, groups, positions, keys: order::state_keys(steps, scope) },
            due: alloc::vec![false; steps.len()],
            bound: None,
        })
    }
}

/// Systems in order. One [`run`](Self::run) is one tick.
///
/// Systems take effect in the order in which they were added, moved only by `before`, `after`,
/// `chain` and [`order_sets`](Self::order_sets).
/// A schedule holds no state of its systems, so one can serve many managers.
///
/// ```
/// # use ecs::prelude::*;
/// # system!(fn input() {} fn steer() {} fn movement() {} fn render() {} fn playing() -> bool { true });
/// let mut schedule = Schedule::new();
/// schedule
///     .add_system(input)
///     .add_system((steer, movement).run_if(playing))
///     .flush()
///     .add_system(render.after(movement));
/// let report = schedule.run(&mut EntityManager::new())?;
/// assert!(report.skipped().is_empty());
/// # Ok::<(), ecs::Error>(())
/// ```
#[doc(alias = "Workload", alias = "Dispatcher")]
pub struct Schedule {
    steps: Vec<Step>,
    plan: Option<ExecutionPlan>,
    pending: TickCommands,
    rules: OrderRules,
    /// See [`StateKey::scope`].
    scope: u64,
    threads: ThreadSettings,
    /// Those of `threads`, as of the last plan.
    workers: Workers,
    /// How long the last timed tick took, if there are waves.
    last_tick: Duration,
    /// How many more ticks go untimed.
    untimed: u8,
    /// If profiled: one for each step, and one for commands.
    timings: Vec<Timing>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self::new()
    }
}

impl Schedule {
    /// A schedule with no systems.
    #[must_use]
    pub fn new() -> Self {
        Self {
            steps: Vec::new(),
            plan: None,
            pending: TickCommands::default(),
            workers: Workers::Current,
            threads: ThreadSettings::default(),
            rules: OrderRules::default(),
            scope: 0,
            last_tick: Duration::MAX,
            untimed: 0,
            timings: Vec::new(),
        }
    }

    /// Adds a system, or a tuple of them, after those that are there.
    #[doc(alias = "add_systems", alias = "with_system")]
    pub fn add_system<M>(&mut self, system: impl IntoSystem<M>) -> &mut Self {
        self.add_config(system.into_config())
    }

    /// Not generic, so that it is compiled once.
    #[inline(never)]
    fn add_config(&mut self, config: SystemConfig) -> &mut Self {
        config.append_to(&mut self.steps);
        self.changed()
    }

    /// Applies the commands queued so far at this point. They are also applied before a system or
    /// condition that takes the whole manager, and at the end of the tick.
    ///
    /// What is added after the flush sees the commands of what was added before it, unless `before`
    /// and `after` force the opposite order. If that takes a flush at a second point, there is one.
    #[doc(alias = "apply_deferred", alias = "barrier")]
    pub fn flush(&mut self) -> &mut Self {
        self.steps.push(Step::flush());
        self.changed()
    }

    /// Makes each system see the commands of those that it is ordered after by `before`, `after`, `chain`
    /// or [`order_sets`](Self::order_sets). So does a condition that is evaluated just before it.
    ///
    /// A flush is inserted only where such commands could still be queued, and applies all commands so far.
    pub fn auto_flush(&mut self) -> &mut Self {
        self.rules.auto_flush = true;
        self.changed()
    }

    /// Runs the members of each set in the tuple before those of the later ones, moving them up if they
    /// were added later. It holds for systems that join afterwards too.
    #[doc(alias = "configure_sets")]
    pub fn order_sets(&mut self, sets: impl SystemSets) -> &mut Self {
        let sets: Vec<_> = sets.into_targets().sets().collect();
        self.rules.set_pairs.extend(sets.windows(2).map(|pair| [pair[0], pair[1]]));
        self.changed()
    }

    /// Keeps the `Local`s, event cursors and change ticks of this schedule's systems apart from those of
    /// schedules with another scope, or with none. Only the name counts, so an equal schedule that is
    /// built again finds the same state, in a manager and in its snapshots.
    pub fn state_scope(&mut self, name: impl Into<Cow<'static, str>>) -> &mut Self {
        // FNV-1a, whose start value also keeps the empty name apart from no scope.
        let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        self.scope = name.into().bytes().fold(0xcbf2_9ce4_8422_2325, mix);
        self.changed()
    }

    /// Whether it has no systems.
    #[must_use]
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.steps.iter().all(Step::is_flush)
    }

    /// Gives the schedule `count` threads of its own, or with 0 one for each core, unless the
    /// environment variable `RAYON_NUM_THREADS` gives another number.
    ///
    /// Systems that do not conflict then run side by side when they are heavy enough to gain, and
    /// `#[parallel]` systems and `par_for_each` use these threads. The result is always that of the
    /// serial order. With 1, or without the `parallel` feature, all stays on the calling thread.
    pub fn threads(&mut self, count: usize) -> &mut Self {
        self.threads = self.threads.with_count(count);
        self.changed()
    }

    /// Sets the stack of each of the schedule's threads. The default is 8 MiB, or the environment
    /// variable `RUST_MIN_STACK` if that is more. The calling thread keeps the stack that it has.
    ///
    /// Without [`threads`](Self::threads), systems stay on the calling thread, but `#[parallel]` systems
    /// and `par_for_each` get threads with this stack, as many as `threads(0)` gives, in place of the
    /// current rayon pool.
    pub fn stack_size(&mut self, bytes: usize) -> &mut Self {
        self.threads = self.threads.with_stack_size(bytes);
        self.changed()
    }

    /// Takes over the [`threads`](Self::threads) and [`stack_size`](Self::stack_size) that `other` has
    /// now, and uses the same pool. The first of them to run starts it, and it ends with the last.
    /// A later call of either setter gives that schedule a pool of its own.
    pub fn share_threads(&mut self, other: &Self) -> &mut Self {
        self.threads = other.threads.clone();
        self.changed()
    }

    /// Records the time that each system takes from now on: see [`profile`](Self::profile).
    /// Without the `std` feature there is no clock, and only runs are counted.
    pub fn profiled(&mut self) -> &mut Self {
        self.timings = alloc::vec![Timing::new("(commands)".into())];
        self.changed()
    }

    /// What has been recorded since [`profiled`](Self::profiled) was called, if it was.
    #[must_use]
    pub fn profile(&self) -> Option<Profile> {
        let commands = self.timings.last()?;
        let systems = self.listed_systems().map(|step| &self.timings[step]);
        Some(Profile(systems.chain([commands]).cloned().collect()))
    }

    /// The systems and conditions in the order in which they run, or as they were added if there is none.
    fn listed_systems(&self) -> impl Iterator<Item = usize> {
        let order = Order::of(&self.steps, &self.rules)
            .map_or_else(|_| (0..self.steps.len()).collect(), |order| order.steps);
        order.into_iter().filter(|&index| self.steps.get(index).is_some_and(|step| !step.is_flush()))
    }

    fn changed(&mut self) -> &mut Self {
        (self.plan, self.last_tick, self.untimed) = (None, Duration::MAX, 0);
        if let Some(commands) = self.timings.pop() {
            let new =
                self.steps[self.timings.len()..].iter().map(|step| Timing::new(step.label.name.clone()));
            self.timings.extend(new.chain([commands]));
        }
        self
    }

    /// Does what [`run`](Self::run) does before the first system: checks the systems, works out their order
    /// and starts the threads. It does nothing if the schedule has not changed since that last succeeded.
    ///
    /// # Errors
    /// Those that `run` returns before anything runs.
    #[inline]
    pub fn check(&mut self) -> Result<()> {
        if self.plan.is_some() { Ok(()) } else { self.make_plan() }
    }

    #[cold]
    fn make_plan(&mut self) -> Result<()> {
        self.workers = self.threads.workers()?;
        let threaded = self.workers.has_pool() && self.threads.has_count();
        self.plan = Some(ExecutionPlan::new(&mut self.steps, &self.rules, self.scope, threaded)?);
        Ok(())
    }

    /// Runs one tick. A failing system does not stop it.
    ///
    /// # Errors
    /// [`Error::TickFailed`] once the tick has ended, if systems or commands failed. Before anything
    /// runs: [`Error::Conflict`], [`Error::ScheduleCycle`], [`Error::UnknownSystem`], [`Error::CannotFuse`], or
    /// [`Error::Unsupported`] if its threads cannot be started.
    ///
    /// # Panics
    /// If a system does, on whichever thread. Systems running beside it finish first. Pending commands
    /// are then discarded; the manager is consistent, and the schedule can run again.
    #[doc(alias = "execute", alias = "tick", alias = "progress")]
    pub fn run(&mut self, world: &mut EntityManager) -> Result<Report> {
        let plan = match &mut self.plan {
            Some(plan) => plan,
            None => {
                self.check()?;
                self.plan.as_mut().expect("a check that passes leaves a plan")
            }
        };
        let timed = !plan.waves.is_empty() && self.untimed == 0;
        self.untimed = self.untimed.saturating_sub(1);
        // Timing each system would cost more than a light tick itself, so first the tick is timed.
        let in_waves = timed
            && self.last_tick > MIN_PARALLEL_SAVING + Duration::from_nanos(500) * self.steps.len() as u32;
        let stopwatch = timed.then(Stopwatch::start);
        let ExecutionPlan { layout, waves, due, bound } = plan;
        let executor = Executor::new(
            &mut self.steps,
            layout,
            bound,
            &mut self.pending,
            &self.workers,
            &mut self.timings,
            world,
        );
        let report = executor.run(in_waves.then_some((waves, due)));
        if let Some(stopwatch) = stopwatch {
            self.last_tick = stopwatch.elapsed();
            self.untimed = if self.last_tick < SHORT_TICK { UNTIMED_TICKS } else { 0 };
        }
        report.into_result()
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule ")?;
        f.debug_list().entries(self.steps.iter().map(|step| &step.label.name)).finish()
    }
}

/// Running systems.
impl EntityManager {
    /// Runs a system, or a tuple of them, as a schedule of its own would: one tick.
    ///
    /// # Errors
    /// As for [`Schedule::run`].
    #[doc(alias = "run_system", alias = "run_system_once")]
    pub fn run<M>(&mut self, system: impl IntoSystem<M>) -> Result<Report> {
        let mut schedule = Schedule::new();
        let result = schedule.add_system(system).run(self);
        // A closure with captures ends here, so nothing can use its state again.
        let keys = schedule.plan.iter().flat_map(|plan| &plan.layout.keys);
        keys.filter(|key| key.instance != 0).for_each(|&key| self.state.systems.release(key));
        result
    }
}
