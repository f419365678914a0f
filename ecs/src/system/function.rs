//! What `system!` builds: a body and its parameters, behind a type that names neither.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;

use super::body::{Body, Parallel, Serial};
use super::negated::Negated;
use crate::access::{Access, Role, Site};
use crate::entity::Entity;
use crate::erased::{Cloner, Debugger, Owned, Vtable};
use crate::error::{BoxError, Error, Failure};
use crate::manager::EntityManager;
use crate::query::{OncePerRun, Param, StateOf};

/// What came of one run.
#[derive(Default)]
pub struct RunResult {
    /// The first few errors.
    pub(super) errors: Vec<(Option<Entity>, Error)>,
    pub(super) more_errors: usize,
    /// What a condition returned.
    pub(super) passed: bool,
    /// Whether the body was reached.
    pub(super) ran: bool,
    /// Whether it was not reached, and that is no failure.
    pub(super) skipped: bool,
}

impl RunResult {
    #[cold]
    pub(super) fn fail(&mut self, entity: Option<Entity>, error: impl Into<BoxError>) {
        if self.errors.len() < Failure::KEPT {
            self.errors.push((entity, Error::other(error)));
        } else {
            self.more_errors += 1;
        }
    }
}

/// What a system can return: `()`, or `Result<(), E>` with `E: Into<BoxError>`.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    label = "not a system's return type",
    note = "a system returns `()` or `Result<(), E>` with `E: Into<ecs::BoxError>`; a condition is written `-> bool`"
)]
pub trait SystemOutput {
    /// Notes the result of one call of the body.
    fn record(self, entity: impl FnOnce() -> Option<Entity>, result: &mut RunResult);
}

#[diagnostic::do_not_recommend]
impl SystemOutput for () {
    #[inline(always)]
    fn record(self, _: impl FnOnce() -> Option<Entity>, _: &mut RunResult) {}
}

#[diagnostic::do_not_recommend]
impl<E: Into<BoxError>> SystemOutput for Result<(), E> {
    #[inline(always)]
    fn record(self, entity: impl FnOnce() -> Option<Entity>, result: &mut RunResult) {
        if let Err(error) = self {
            result.fail(entity(), error);
        }
    }
}

/// What a condition returns.
struct ConditionOutput(bool);

#[diagnostic::do_not_recommend]
impl SystemOutput for ConditionOutput {
    fn record(self, _: impl FnOnce() -> Option<Entity>, result: &mut RunResult) {
        result.passed = self.0;
    }
}

/// A system made by [`system!`](crate::system!). The function that the macro emits returns one,
/// and is the system's handle: pass `movement`, not `movement()`. Around a closure, the macro is one.
#[must_use = "a system does nothing until a schedule runs it"]
#[repr(C)] // What a run reads comes first: see `Step`.
pub struct SystemFn {
    pub(super) body: Box<dyn Body>,
    pub(super) name: &'static &'static str,
    /// What `named` has put in place of `name`.
    pub(super) given_name: Option<Cow<'static, str>>,
    pub(super) role: Role,
    names: &'static [&'static str],
    pub(super) access: &'static Access,
    pub(super) type_id: TypeId,
    /// Tells apart the closures with captures that one expression makes. It is 0 for any other system.
    pub(super) instance: u64,
    pub(super) init: fn(&mut EntityManager) -> Owned,
}

/// A condition made by [`system!`](crate::system!): a system that returns `bool`.
#[derive(Debug)]
#[must_use = "a condition does nothing until it guards a system"]
pub struct ConditionFn(pub(super) SystemFn);

impl ConditionFn {
    /// As [`SystemFn::named`].
    pub fn named(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self(self.0.named(name))
    }

    pub(super) fn negated(self) -> SystemFn {
        SystemFn { body: Box::new(Negated(self.0.body)), ..self.0 }
    }
}

impl SystemFn {
    /// Sets the name that listings, profiles and reports show. A closure is otherwise named after its line.
    pub fn named(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { given_name: Some(name.into()), ..self }
    }

    pub(super) fn shown_name(&self) -> Cow<'static, str> {
        self.given_name.clone().unwrap_or(Cow::Borrowed(self.name))
    }

    fn new<P: Param + 'static, B: Body + 'static>(
        role: Role,
        name: &'static &'static str,
        names: &'static [&'static str],
        body: B,
    ) -> Self {
        let init = |world: &mut EntityManager| {
            Owned::new(
                P::Once::init(world),
                const { &Vtable::new::<StateOf<P>>(Cloner::CLONE, Debugger::NONE) },
            )
        };
        Self::from_parts(role, name, names, P::ACCESS, TypeId::of::<B>(), init, Box::new(body))
    }

    /// Not generic, so that it is compiled once.
    #[inline(never)]
    fn from_parts(
        role: Role,
        name: &'static &'static str,
        names: &'static [&'static str],
        access: &'static Access,
        type_id: TypeId,
        init: fn(&mut EntityManager) -> Owned,
        body: Box<dyn Body>,
    ) -> Self {
        Self { name, given_name: None, role, names, access, type_id, instance: 0, init, body }
    }

    /// The parameters come from the type, so that the analysis is of what really runs.
    pub(super) fn site(&self) -> Site {
        let Access::All(params) = *self.access else { unreachable!("slots are a tuple") };
        Site { role: self.role, name: self.name, names: self.names, params }
    }
}

impl fmt::Debug for SystemFn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SystemFn").field(self.name).finish()
    }
}

/// The constructors that `system!` calls, and what the derives build with.
pub mod build {
    pub use super::super::closure::{SerialClosure, SharedClosure, from_closure};
    pub use super::super::derived::*;
    pub use super::super::observer::observer;
    use super::super::probe::Slots;
    pub use super::super::probe::{Checked, If, cast_lifetimes};
    use super::{ConditionFn, ConditionOutput, Parallel, Param, Role, Serial, SystemFn, SystemOutput};

    type Name = &'static &'static str;
    type Names = &'static [&'static str];
    type Args<'w, S> = <<S as Slots>::Params as Param>::Declared<'w>;

    /// An ordinary system.
    pub fn system<R: SystemOutput, S: Slots<Params: 'static>>(
        name: Name,
        names: Names,
        _: S,
        body: impl for<'w> Fn(Args<'w, S>) -> R + Send + Sync + 'static,
    ) -> SystemFn {
        SystemFn::new::<S::Params, _>(Role::System, name, names, Serial::<S::Params, _>::new(body))
    }

    /// A `#[parallel]` system.
    pub fn parallel<S: Slots<Params: 'static>>(
        name: Name,
        names: Names,
        _: S,
        body: impl for<'w> Fn(Args<'w, S>) + Send + Sync + 'static,
    ) -> SystemFn {
        SystemFn::new::<S::Params, _>(
            Role::Parallel,
            name,
            names,
            Parallel(Serial::<S::Params, _>::new(body)),
        )
    }

    /// A condition.
    pub fn condition<S: Slots<Params: 'static>>(
        name: Name,
        names: Names,
        _: S,
        body: impl for<'w> Fn(Args<'w, S>) -> bool + Send + Sync + 'static,
    ) -> ConditionFn {
        fn wrap<P: Param>(
            body: impl for<'w> Fn(P::Declared<'w>) -> bool + Send + Sync + 'static,
        ) -> impl for<'w> Fn(P::Declared<'w>) -> ConditionOutput + Send + Sync + 'static {
            move |args| ConditionOutput(body(args))
        }
        let body = Serial::<S::Params, _>::new(wrap::<S::Params>(body));
        ConditionFn(SystemFn::new::<S::Params, _>(Role::Condition, name, names, body))
    }
}
