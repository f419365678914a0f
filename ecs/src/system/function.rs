//! What `system!` builds: a body and its parameters, behind a type that names neither.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;
use core::marker::PhantomData;

use super::Outbox;
use crate::access::{Access, Facts, Role, Site};
use crate::entity::Entity;
use crate::erased::{Cloner, Debugger, Owned, Vtable};
use crate::error::{BoxError, Error, Failure};
use crate::manager::EntityManager;
use crate::query::{AssertSync, Context, Param, Place, RawQuery};
use crate::storage::TableId;

/// What came of one run.
#[derive(Default)]
pub struct Outcome {
    /// The first few errors.
    pub(super) errors: Vec<(Option<Entity>, Error)>,
    pub(super) more_errors: usize,
    /// What a condition answered.
    pub(super) passed: bool,
    /// Whether the body was reached.
    pub(super) ran: bool,
}

impl Outcome {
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
    fn record(self, entity: impl FnOnce() -> Option<Entity>, outcome: &mut Outcome);
}

#[diagnostic::do_not_recommend]
impl SystemOutput for () {
    #[inline(always)]
    fn record(self, _: impl FnOnce() -> Option<Entity>, _: &mut Outcome) {}
}

#[diagnostic::do_not_recommend]
impl<E: Into<BoxError>> SystemOutput for Result<(), E> {
    #[inline(always)]
    fn record(self, entity: impl FnOnce() -> Option<Entity>, outcome: &mut Outcome) {
        if let Err(error) = self {
            outcome.fail(entity(), error);
        }
    }
}

/// What a condition returns.
struct Verdict(bool);

#[diagnostic::do_not_recommend]
impl SystemOutput for Verdict {
    fn record(self, _: impl FnOnce() -> Option<Entity>, outcome: &mut Outcome) {
        outcome.passed = self.0;
    }
}

pub(super) trait Body: Send + Sync {
    /// Returns `false`, without running, if a resource is missing.
    ///
    /// # Safety
    /// The system's site has been verified, and `cx` grants its access; `outbox` too, if it queues
    /// commands. `state` is from its `init` on that manager, or dangles if it keeps none.
    unsafe fn run(&self, cx: &Context, state: *mut u8, outbox: *mut Outbox, outcome: &mut Outcome) -> bool;
}

struct Serial<P, F>(F, PhantomData<fn(P) -> P>);

impl<P: Param, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + Send + Sync> Body for Serial<P, F> {
    unsafe fn run(&self, cx: &Context, state: *mut u8, _: *mut Outbox, outcome: &mut Outcome) -> bool {
        // SAFETY: the caller's promise. The body takes its items for any lifetime, so none outlives
        // its call. A parameter that belongs to no entity does not look at the place.
        unsafe {
            let Some(fetch) = P::fetch(cx, state.cast()) else { return false };
            if const { P::ACCESS.facts().has(Facts::PER_ENTITY) } {
                let matches = RawQuery::<P, ()>::matches(cx.storage());
                RawQuery::<P, ()>::visit(
                    cx,
                    &(fetch, ()),
                    matches,
                    RawQuery::<P, ()>::runs(cx.storage(), matches),
                    #[inline(always)]
                    |item, entity| (self.0)(P::declare(item)).record(|| Some(*entity), outcome),
                );
            } else if let Some(cursor) =
                P::cursor(cx, &fetch, Place { table: TableId::EMPTY, row: 0, entity: &Entity::DEAD })
            {
                (self.0)(P::declare(P::item(&cursor, 0))).record(|| None, outcome);
            }
        }
        true
    }
}

struct Parallel<P, F>(F, PhantomData<fn(P) -> P>);

impl<P: Param, F: for<'w> Fn(P::Declared<'w>) + Send + Sync> Body for Parallel<P, F> {
    unsafe fn run(&self, cx: &Context, state: *mut u8, outbox: *mut Outbox, _: &mut Outcome) -> bool {
        let queues = const { P::ACCESS.facts().has(Facts::QUEUES) };
        // SAFETY: as for `Serial`. The analysis of a parallel system leaves its pieces nothing to
        // write but their own rows, which are distinct, and their own queues.
        unsafe {
            if P::fetch(cx, state.cast()).is_none() {
                return false;
            }
            let matches = RawQuery::<P, ()>::matches(cx.storage());
            let runs = RawQuery::<P, ()>::runs(cx.storage(), matches);
            let shared = AssertSync::new((
                *cx,
                state,
                if queues { (*outbox).open_pieces() } else { core::ptr::null_mut() },
            ));
            cx.workers.as_ref().split(runs.rows(), &|piece, rows| {
                let (mut cx, state, pieces) = *shared.get();
                (cx.commands, cx.marker.shared) = (pieces.wrapping_add(piece), true);
                let Some(fetch) = P::fetch(&cx, state.cast()) else { return };
                RawQuery::<P, ()>::visit(
                    &cx,
                    &(fetch, ()),
                    matches,
                    runs.clone().clip(rows),
                    #[inline(always)]
                    |item, _| (self.0)(P::declare(item)),
                );
            });
            if queues {
                (*outbox).merge_pieces();
            }
        }
        true
    }
}

/// A system made by [`system!`](crate::system!). The function that the macro emits returns one,
/// and is the system's handle: pass `movement`, not `movement()`.
#[must_use = "a system does nothing until a schedule runs it"]
pub struct SystemFn {
    pub(super) name: &'static &'static str,
    pub(super) role: Role,
    names: &'static [&'static str],
    pub(super) access: &'static Access,
    pub(super) type_id: TypeId,
    pub(super) init: fn(&mut EntityManager) -> Owned,
    pub(super) body: Box<dyn Body>,
}

/// A condition made by [`system!`](crate::system!): a system that returns `bool`.
#[derive(Debug)]
#[must_use = "a condition does nothing until it guards a system"]
pub struct ConditionFn(pub(super) SystemFn);

/// A condition's body, with the opposite answer.
struct Negated(Box<dyn Body>);

impl Body for Negated {
    unsafe fn run(&self, cx: &Context, state: *mut u8, outbox: *mut Outbox, outcome: &mut Outcome) -> bool {
        // SAFETY: the caller's promise.
        let ran = unsafe { self.0.run(cx, state, outbox, outcome) };
        outcome.passed = ran && !outcome.passed;
        ran
    }
}

impl ConditionFn {
    pub(super) fn negated(self) -> SystemFn {
        SystemFn { body: Box::new(Negated(self.0.body)), ..self.0 }
    }
}

impl SystemFn {
    fn new<P: Param, B: Body + 'static>(
        role: Role,
        name: &'static &'static str,
        names: &'static [&'static str],
        body: B,
    ) -> Self {
        let init = |world: &mut EntityManager| {
            Owned::new(P::init(world), const { &Vtable::new::<P::State>(Cloner::CLONE, Debugger::NONE) })
        };
        Self { name, role, names, access: P::ACCESS, type_id: TypeId::of::<B>(), init, body: Box::new(body) }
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

/// The three constructors that `system!` calls, and what the derives build with.
pub mod build {
    pub use super::super::derived::*;
    use super::super::probe::Slots;
    pub use super::super::probe::{Checked, untie};
    use super::{ConditionFn, Parallel, Param, PhantomData, Role, Serial, SystemFn, SystemOutput, Verdict};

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
        SystemFn::new::<S::Params, _>(Role::System, name, names, Serial::<S::Params, _>(body, PhantomData))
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
            Parallel::<S::Params, _>(body, PhantomData),
        )
    }

    /// A condition.
    pub fn condition<S: Slots<Params: 'static>>(
        name: Name,
        names: Names,
        _: S,
        body: impl for<'w> Fn(Args<'w, S>) -> bool + Send + Sync + 'static,
    ) -> ConditionFn {
        fn verdict<P: Param>(
            body: impl for<'w> Fn(P::Declared<'w>) -> bool + Send + Sync + 'static,
        ) -> impl for<'w> Fn(P::Declared<'w>) -> Verdict + Send + Sync + 'static {
            move |args| Verdict(body(args))
        }
        let body = Serial::<S::Params, _>(verdict::<S::Params>(body), PhantomData);
        ConditionFn(SystemFn::new::<S::Params, _>(Role::Condition, name, names, body))
    }
}
