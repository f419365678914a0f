//! How an observer's function is called: a run of one row, with the manager to itself.

use alloc::sync::Arc;
use core::any::TypeId;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;

use super::ObserverFn;
use crate::access::{Access, Facts};
use crate::entity::Entity;
use crate::erased::{Cloner, Debugger, Owned, Vtable};
use crate::manager::{EntityManager, Notice, Observer, ObserverCode, Reactions};
use crate::query::{EntityRow, Fetch, OncePerRun, Param, RunContext, StateOf};
use crate::storage::{ChangeTick, WriteStamp};
use crate::support::ScopeGuard;
use crate::system::function::{RunResult, SystemOutput};
use crate::system::probe::Slots;
use crate::system::run::{missing_resource, wrong_thread};

/// An `#[observer]`.
pub fn observer<R: SystemOutput, S: Slots<Params: 'static>>(
    name: &'static &'static str,
    names: &'static [&'static str],
    _: S,
    body: impl for<'w> Fn(<S::Params as Param>::Declared<'w>) -> R + Send + Sync + 'static,
) -> ObserverFn {
    erase::<S::Params, R, _>(name, names, body)
}

fn erase<P: Param + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + Send + Sync + 'static>(
    name: &'static &'static str,
    names: &'static [&'static str],
    function: F,
) -> ObserverFn {
    let code = ObserverCode {
        name,
        facts: P::ACCESS.facts(),
        type_id: TypeId::of::<F>(),
        function: Arc::new(Owned::new(function, const { &Vtable::new::<F>(Cloner::NONE, Debugger::NONE) })),
        init: |world| {
            Owned::new(
                P::Once::init(world),
                const { &Vtable::new::<StateOf<P>>(Cloner::CLONE, Debugger::NONE) },
            )
        },
        run: run::<P, R, F>,
    };
    ObserverFn { names, access: P::ACCESS, code }
}

/// It is reached only through an [`ObserverFn`] that `observe` has verified, once that is bound.
fn run<P: Param + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + 'static>(
    world: &mut EntityManager,
    position: usize,
    notice: &mut Notice<'_>,
    reactions: &mut Reactions,
) {
    if const { P::ACCESS.facts().has(Facts::COPIES) } {
        // A `Near` takes a new tick as the sign of a new run.
        world.state.clock = world.state.clock.plus(1);
    }
    if const { Observer::keeps_state(P::ACCESS.facts()) } {
        let at = world.observers.at(position).state;
        // The state is out of the manager, where an observer that reads all of it could clone it.
        let state = world.state.systems.at(at);
        let (value, last_run) = (state.value.take(), state.last_run);
        let mut moved = ScopeGuard::new((&mut *world, value), |(world, value)| {
            world.state.systems.at(at).value = value.take()
        });
        let (world, value) = &mut moved.value;
        let state =
            value.as_mut().and_then(|value| value.as_mut().downcast()).expect("binding makes the state");
        // SAFETY: `observe` verified the site, the manager is borrowed mutably, and binding took the
        // state from this observer's `init`.
        let ran = unsafe { call::<P, R, F>(world, position, state, last_run, notice, reactions) };
        if ran && const { P::ACCESS.facts().has(Facts::TRACKS) } {
            world.state.systems.at(at).last_run = world.state.clock;
            world.state.clock = world.state.clock.plus(1);
        }
    } else {
        let state = NonNull::<StateOf<P>>::dangling().as_ptr();
        // SAFETY: `observe` verified the site, and the manager is borrowed mutably. An observer has no
        // reader, so with no `Local` its state takes no room.
        unsafe { call::<P, R, F>(world, position, &mut *state, ChangeTick::NEVER, notice, reactions) };
    }
    if const { P::ACCESS.facts().has(Facts::QUEUES) } {
        reactions.commands.commit_ids(world);
    }
}

/// Returns whether the function was called.
///
/// # Safety
/// `P` has been verified as the parameters of an observer, and nothing else uses the manager during
/// the call. `state` is from their `init` on that manager, or takes no room.
#[inline(always)]
unsafe fn call<P: Param + 'static, R: SystemOutput, F: for<'w> Fn(P::Declared<'w>) -> R + 'static>(
    world: &EntityManager,
    position: usize,
    state: &mut StateOf<P>,
    last_run: ChangeTick,
    notice: &mut Notice<'_>,
    reactions: &mut Reactions,
) -> bool {
    let (entity, storage) = (notice.entity, &world.state.storage);
    let Some(at) = storage.entities().locate(entity) else { return false };
    if const { P::ACCESS.facts().has(Facts::PER_ENTITY) && !P::ACCESS.names_disabled() }
        && storage.tables()[at.table.index()].is_disabled()
        && !observes_disabled(P::ACCESS)
    {
        return false;
    }
    let row = EntityRow { table: at.table, row: at.row, entity: &raw const entity };
    let code = &world.observers.at(position).code;
    let function: &F = if const { size_of::<F>() == 0 } {
        // SAFETY: an `F` takes no room, and one exists for as long as `code` does.
        unsafe { NonNull::dangling().as_ref() }
    } else {
        code.function.as_ref().as_ref().downcast().expect("it is this observer's function")
    };
    let shared =
        const { P::ACCESS.facts().has(Facts::SPARSE) && P::ACCESS.facts().has(Facts::WRITES_IN_QUERY) };
    let cx = RunContext {
        last_run,
        stamp: WriteStamp { now: world.state.clock, shared },
        commands: &raw mut reactions.commands,
        name: code.name,
        notice: core::ptr::from_mut(notice).cast(),
        ..RunContext::outside(world)
    };
    // An `Option` would take a value of another thread for a missing one.
    let is_refused =
        const { P::ACCESS.facts().has(Facts::NON_SEND) } && wrong_thread(P::ACCESS, world).is_some();
    // SAFETY: the run has the manager, the queue and the notice to itself, and the check has refused
    // `&mut EntityManager`, so no row moves. `row` is the entity's own. The function takes its arguments
    // for any lifetime, so none outlives its call.
    let output = unsafe {
        let Some(fetched) = P::Once::fetch(&cx, state).filter(|_| !is_refused) else {
            if P::Rows::cursor(&cx, &P::Rows::columns(&cx), row).is_some() {
                report_missing(P::ACCESS, world, code.name, entity, reactions);
            }
            return false;
        };
        if const { P::ACCESS.writes_beside_copy() } {
            storage.touch_writable(P::ACCESS);
        }
        let Some(cursor) = P::Rows::cursor(&cx, &P::needed_columns(&cx, &fetched), row) else { return false };
        function(P::declare(P::join(&cx, &cursor, 0, &fetched)))
    };
    // It owns memory only if it has an error. Dropping it otherwise would cost a call.
    let mut result = ManuallyDrop::new(RunResult::default());
    output.record(|| None, &mut result);
    if !result.errors.is_empty() {
        let errors = ManuallyDrop::into_inner(result).errors;
        errors.into_iter().for_each(|(_, error)| reactions.fail(code.name, entity, error));
    }
    true
}

/// `OnAdd<Disabled>` and `OnRemove<Disabled>` name it too, and run only for disabled entities.
#[cold]
fn observes_disabled(access: &Access) -> bool {
    access.trigger().is_some_and(|(_, observed)| observed.subject.is_disabled())
}

#[cold]
fn report_missing(
    access: &Access,
    world: &EntityManager,
    name: &'static str,
    entity: Entity,
    reactions: &mut Reactions,
) {
    if let Some(error) = missing_resource(access, world, Some(name)) {
        reactions.fail(name, entity, error);
    }
}
