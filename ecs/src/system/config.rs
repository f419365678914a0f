//! What can be added to a schedule, and the settings that travel with it.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::fmt;

use super::function::RunResult;
use super::step::Action;
use super::{ConditionFn, OrderTarget, Step, System, SystemFn, SystemOutput};
use crate::error::BoxError;
use crate::manager::EntityManager;

/// Systems with their conditions and ordering, ready for a schedule.
#[must_use = "a system does nothing until a schedule runs it"]
pub struct SystemConfig {
    pub(crate) steps: Vec<Step>,
    /// The condition of the last `run_if` on this very value.
    last_condition: Option<usize>,
    /// If it was made from a tuple: where the steps of each element end.
    pub(super) part_ends: Vec<usize>,
}

impl SystemConfig {
    fn of(step: Step) -> Self {
        Self { steps: alloc::vec![step], last_condition: None, part_ends: Vec::new() }
    }

    /// Moves its steps to the end of `steps`.
    pub(crate) fn append_to(self, steps: &mut Vec<Step>) {
        let offset = steps.len();
        if offset == 0 {
            // Nothing is copied, so a group that is built up as `(group, system)` grows in linear time.
            *steps = self.steps;
            return;
        }
        steps.extend(self.steps);
        steps[offset..]
            .iter_mut()
            .filter_map(|step| step.condition.as_mut())
            .for_each(|index| *index += offset);
    }

    fn guarded_by(mut self, ConditionStep(mut condition): ConditionStep) -> Self {
        let new = self.steps.len();
        condition.condition = self.last_condition.replace(new);
        // While frozen, a condition must not consume events for systems that will not run.
        condition.stops_when_frozen = self.steps.iter().all(|step| step.stops_when_frozen);
        self.steps
            .iter_mut()
            .filter(|step| step.condition == condition.condition)
            .for_each(|step| step.condition = Some(new));
        self.steps.push(condition);
        self
    }

    pub(super) fn each_system(mut self, change: impl FnMut(&mut Step)) -> Self {
        self.steps.iter_mut().filter(|step| !step.is_condition).for_each(change);
        self
    }
}

impl fmt::Debug for SystemConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps.iter().map(|step| &step.label.name)).finish()
    }
}

/// Types that tell the implementations apart.
mod marker {
    pub struct Handle;
    pub struct Value;
    pub struct Closure<R = ()>(R);
    pub struct Built;
    pub struct Group<Markers>(Markers);
}

/// What a schedule can run: the handle of a [`system!`](crate::system!), a [`System`], a closure
/// over `&mut EntityManager`, any of these once configured, or a tuple of up to 16.
///
/// `Marker` only tells the implementations apart; leave it to inference.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    label = "not a system",
    note = "put the function or closure inside `system!( … )`, or pass a closure `|world: &mut EntityManager| …`",
    note = "a closure must be `Send + 'static`: `move` what it uses into it, with `Arc` for `Rc` and `Mutex` for `RefCell`",
    note = "a function that returns `bool` is a condition, for `run_if`; an `#[observer]` is for `observe`"
)]
pub trait IntoSystem<Marker>: Sized {
    /// As a value of one type, to keep in a list or return from a function.
    fn into_config(self) -> SystemConfig;

    /// Runs only in the ticks in which `condition` holds. For a tuple it is evaluated once, before the
    /// first system. Of several conditions, each is evaluated only if those before it hold.
    fn run_if<M>(self, condition: impl IntoCondition<M>) -> SystemConfig {
        self.into_config().guarded_by(condition.into_step(true))
    }

    /// Runs only in the ticks in which `condition` returns `false`. If it cannot be evaluated, as when
    /// its resource is missing, the system does not run.
    #[doc(alias = "not")]
    fn run_unless<M>(self, condition: impl IntoCondition<M>) -> SystemConfig {
        self.into_config().guarded_by(condition.into_step(false))
    }

    /// Runs before every use of the system `other` in the schedule, or every member of the set, moving up
    /// if it was added later.
    fn before<M>(self, other: impl OrderTarget<M>) -> SystemConfig {
        let targets = other.into_targets().0;
        self.into_config().each_system(|step| step.before.extend_from_slice(&targets))
    }

    /// Runs after every use of the system `other` in the schedule, or every member of the set, moving down
    /// if it was added earlier.
    fn after<M>(self, other: impl OrderTarget<M>) -> SystemConfig {
        let targets = other.into_targets().0;
        self.into_config().each_system(|step| step.after.extend_from_slice(&targets))
    }

    /// Stays on the thread that calls `run`, also when the schedule has threads.
    fn on_calling_thread(self) -> SystemConfig {
        let mut config = self.into_config();
        config.steps.iter_mut().for_each(|step| step.pinned = true);
        config
    }
}

/// A function is named after itself, and a closure after the function that it is in.
fn closure_name<F>() -> String {
    let path = type_name::<F>().split('<').next().unwrap_or_default();
    let function = path.trim_end_matches("::{{closure}}");
    let name = function.rsplit("::").next().unwrap_or_default();
    if function == path { name.into() } else { alloc::format!("closure in {name}") }
}

#[diagnostic::do_not_recommend]
impl IntoSystem<marker::Built> for SystemConfig {
    fn into_config(self) -> SystemConfig {
        self
    }
}

#[diagnostic::do_not_recommend]
impl IntoSystem<marker::Built> for SystemFn {
    #[inline(never)]
    fn into_config(self) -> SystemConfig {
        let (id, name) = (self.type_id, self.shown_name());
        SystemConfig::of(Step::new(Action::Function(self), id, name, false))
    }
}

#[diagnostic::do_not_recommend]
impl<F: FnOnce() -> SystemFn> IntoSystem<marker::Handle> for F {
    fn into_config(self) -> SystemConfig {
        self().into_config()
    }
}

#[diagnostic::do_not_recommend]
impl<S: System> IntoSystem<marker::Value> for S {
    fn into_config(self) -> SystemConfig {
        let name = String::from(self.name());
        SystemConfig::of(Step::new(Action::Exclusive(Box::new(self)), TypeId::of::<S>(), name.into(), false))
    }
}

struct ClosureSystem<F>(F, String);

impl<R: SystemOutput, F: FnMut(&mut EntityManager) -> R + Send + 'static> System for ClosureSystem<F> {
    fn run(&mut self, world: &mut EntityManager) -> Result<(), BoxError> {
        let mut result = RunResult::default();
        (self.0)(world).record(|| None, &mut result);
        result.errors.pop().map_or(Ok(()), |(_, error)| Err(error.into()))
    }

    fn name(&self) -> &str {
        &self.1
    }
}

#[diagnostic::do_not_recommend]
impl<R: SystemOutput, F: FnMut(&mut EntityManager) -> R + Send + 'static> IntoSystem<marker::Closure<R>>
    for F
{
    fn into_config(self) -> SystemConfig {
        IntoSystem::<marker::Value>::into_config(ClosureSystem(self, closure_name::<F>()))
    }
}

macro_rules! tuple_group {
    () => {};
    ($($S:ident $n:tt),+) => {
        tuple_group!(@pair [] [$($S $n)+] [M0 M1 M2 M3 M4 M5 M6 M7 M8 M9 M10 M11 M12 M13 M14 M15]);
    };
    (@pair [$($done:tt)*] [$S:ident $n:tt $($rest:tt)*] [$M:ident $($markers:tt)*]) => {
        tuple_group!(@pair [$($done)* $S $M $n] [$($rest)*] [$($markers)*]);
    };
    (@pair [$($S:ident $M:ident $n:tt)+] [] [$($markers:tt)*]) => {
        #[diagnostic::do_not_recommend]
        impl<$($M, $S: IntoSystem<$M>),+> IntoSystem<marker::Group<($($M,)+)>> for ($($S,)+) {
            fn into_config(self) -> SystemConfig {
                let mut steps = Vec::new();
                let part_ends = alloc::vec![$({
                    self.$n.into_config().append_to(&mut steps);
                    steps.len()
                }),+];
                SystemConfig { steps, last_condition: None, part_ends }
            }
        }
    };
}
for_tuples!(tuple_group);

/// A condition, ready to guard something.
pub struct ConditionStep(Step);

/// What [`run_if`](IntoSystem::run_if) takes: the handle of a [`system!`](crate::system!) that
/// returns `bool`, or a closure from `&EntityManager` to `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a condition",
    label = "not a condition",
    note = "a condition is a `system!` function or closure that only reads and returns `bool`, or a plain closure \
            `|world: &EntityManager| -> bool`",
    note = "a closure must be `Send + 'static`: `move` what it uses into it, with `Arc` for `Rc` and `Mutex` for `RefCell`"
)]
pub trait IntoCondition<Marker> {
    /// The step that passes when the condition returns `wanted`.
    #[doc(hidden)]
    fn into_step(self, wanted: bool) -> ConditionStep;
}

impl ConditionStep {
    fn new(action: Action, id: TypeId, name: &str, wanted: bool) -> Self {
        let name = if wanted { name.into() } else { alloc::format!("not {name}") };
        Self(Step::new(action, id, name.into(), true))
    }
}

#[diagnostic::do_not_recommend]
impl<F: FnOnce() -> ConditionFn> IntoCondition<marker::Handle> for F {
    fn into_step(self, wanted: bool) -> ConditionStep {
        self().into_step(wanted)
    }
}

#[diagnostic::do_not_recommend]
impl IntoCondition<marker::Built> for ConditionFn {
    fn into_step(self, wanted: bool) -> ConditionStep {
        let function = if wanted { self.0 } else { self.negated() };
        let (id, name) = (function.type_id, function.shown_name());
        ConditionStep::new(Action::Function(function), id, &name, wanted)
    }
}

#[diagnostic::do_not_recommend]
impl<F: FnMut(&EntityManager) -> bool + Send + 'static> IntoCondition<marker::Closure> for F {
    fn into_step(mut self, wanted: bool) -> ConditionStep {
        let check = Box::new(move |world: &EntityManager| self(world) == wanted);
        ConditionStep::new(Action::ClosureCondition(check), TypeId::of::<F>(), &closure_name::<F>(), wanted)
    }
}
