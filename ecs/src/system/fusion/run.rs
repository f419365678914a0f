//! The three phases of a group's run, which are those of [a step](super::super::run) for all members at once.
//!
//! Commands keep the order of the members: each that queues any gets queues of its own, which are merged at the end.

use core::ops::Range;
use core::ptr::NonNull;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::blocks::{for_each_turn, merge};
use super::{Group, MAX_MEMBERS};
use crate::access::Facts;
use crate::manager::{CommandQueue, EntityManager};
use crate::query::{AssertSync, MAX_PIECES, RunContext, Workers};
use crate::support::Stopwatch;
use crate::system::body::PreparedRun;
use crate::system::function::RunResult;
use crate::system::run::record_missing_resource;
use crate::system::step::Action;
use crate::system::{Step, TickCommands};

/// A member whose run is prepared, in a list on the stack.
struct Member<'a> {
    run: &'a dyn PreparedRun,
    /// For a parallel member that queues commands, its queue is the first of [`MAX_PIECES`].
    cx: &'a RunContext,
    result: *mut RunResult,
    /// The nanoseconds that it has taken, on all threads.
    nanos: &'a AtomicU64,
    previous: Option<&'a Member<'a>>,
}

/// What a group's run measures. It leaves the times as the costs of the members.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timed {
    No,
    /// The costs add up to the group's time, but say nothing about each member.
    Group,
    /// Each cost is that member's share of the group's time.
    Members,
}

/// What one call of a group works with.
struct Call<'a> {
    group: &'a Group,
    steps: *mut Step,
    world: NonNull<EntityManager>,
    workers: &'a Workers,
    /// For each member, its first queue.
    queues: [*mut CommandQueue; MAX_MEMBERS],
    /// Whether each member is timed.
    is_profiled: bool,
    nanos: [AtomicU64; MAX_MEMBERS],
}

impl Group {
    /// Runs the members at whose places in the group `due` holds, with nothing beside them. They are bound to `world`.
    pub fn run(
        &self,
        steps: &mut [Step],
        due: impl Fn(usize) -> bool,
        world: &mut EntityManager,
        commands: &mut TickCommands,
        workers: &Workers,
        timed: Timed,
    ) {
        self.begin(steps, due, world);
        // SAFETY: the members were just begun. They, the manager and the commands are borrowed mutably, so
        // nothing else uses them.
        unsafe { self.call(steps.as_mut_ptr(), world.into(), commands, workers, timed) };
        self.finish(steps, world);
    }

    /// Gives each member at whose place `due` holds the tick that it would have had in turn.
    pub(in crate::system) fn begin(
        &self,
        steps: &mut [Step],
        due: impl Fn(usize) -> bool,
        world: &mut EntityManager,
    ) {
        assert!(self.verified, "a group is checked before it runs");
        for (place, &member) in self.members.iter().enumerate() {
            let step = &mut steps[member];
            step.begun = if due(place) { step.begin(world) } else { None };
            world.state.clock = world.state.clock.plus(step.begun.is_some().into());
        }
    }

    pub(in crate::system) fn finish(&self, steps: &mut [Step], world: &mut EntityManager) {
        for &member in &self.members {
            if let Some(begun) = steps[member].begun.take() {
                steps[member].finish(begun, world);
            }
        }
    }

    /// Calls the members that have begun.
    ///
    /// # Safety
    /// `steps` are those that the group was checked with, and begun with on `world`. Nothing else uses the
    /// group or its members during the call, and each member meets the conditions of [`Step::call`] but for the others.
    pub(in crate::system) unsafe fn call(
        &self,
        steps: *mut Step,
        world: NonNull<EntityManager>,
        commands: *mut TickCommands,
        workers: &Workers,
        timed: Timed,
    ) {
        let stopwatch = (timed != Timed::No).then(Stopwatch::start);
        let (queues, is_profiled) = ([core::ptr::null_mut(); MAX_MEMBERS], timed == Timed::Members);
        let mut call =
            Call { group: self, steps, world, workers, queues, is_profiled, nanos: Default::default() };
        // SAFETY: `begin` indexed `steps` with every member, and nothing else uses those. The commands are
        // touched only if a member queues some, and the group then has them to itself.
        unsafe {
            let queues_any = call.open_queues(commands);
            call.prepare_from(0, None);
            if queues_any {
                (*commands).merge_pieces();
            }
        }
        if let Some(stopwatch) = stopwatch {
            let mut nanos = call.nanos.map(AtomicU64::into_inner);
            // If no member was timed, the first gets all.
            nanos[0] += 1;
            let (elapsed, total) = (stopwatch.elapsed(), nanos.iter().sum::<u64>());
            for (&member, nanos) in self.members.iter().zip(nanos) {
                // SAFETY: nothing else uses the members, and their runs have ended.
                unsafe { (*steps.add(member)).cost = elapsed.mul_f64(nanos as f64 / total as f64) };
            }
        }
    }
}

impl Call<'_> {
    /// Gives queues to the members that take commands, and returns whether there are any.
    ///
    /// # Safety
    /// As for [`Group::call`].
    unsafe fn open_queues(&mut self, commands: *mut TickCommands) -> bool {
        // SAFETY: nothing else uses the members.
        let facts = self.group.members.iter().map(|&member| unsafe { (*self.steps.add(member)).facts });
        let queuing = facts.enumerate().filter(|(_, facts)| facts.has(Facts::QUEUES));
        let count = queuing.clone().count();
        if count == 0 {
            return false;
        }
        // SAFETY: a group with a member that queues commands has `commands` to itself. Each offset is below
        // the number of queues that were opened, and those are apart from the main one.
        unsafe {
            let opened =
                (*commands).open_queues(if self.group.is_parallel { count * MAX_PIECES } else { count - 1 });
            let main = &raw mut (*commands).queue;
            for (number, (member, facts)) in queuing.enumerate() {
                self.queues[member] = match number {
                    _ if self.group.is_parallel => opened.add(number * MAX_PIECES),
                    0 => main,
                    _ => opened.add(number - 1),
                };
                // Only one member takes `Commands`, so its ids follow those that were promised before the group.
                if facts.has(Facts::COMMANDS) && number > 0 {
                    (*self.queues[member]).take_promises(&mut *main);
                }
            }
        }
        true
    }

    /// Prepares the members from number `next` on, each inside the one before, and then runs all that are prepared.
    ///
    /// # Safety
    /// As for [`Group::call`]. `previous` lists the earlier members that are prepared.
    unsafe fn prepare_from(&self, next: usize, previous: Option<&Member<'_>>) {
        // SAFETY: `Groups::check` found that no member writes what another uses, except the components of the entity
        // that it is called for, which are borrowed only during a call, and what a `Near` has copied by then.
        // Each begun member is verified, and its state is from its `init`. Each step is borrowed once.
        unsafe {
            let Some(&member) = self.group.members.get(next) else { return self.run_prepared(previous) };
            let step = &mut *self.steps.add(member);
            if let (Some(begun), Action::Function(function)) = (step.begun, &step.action) {
                let cx =
                    begun.context(function, step.shares_logs, self.world, self.queues[next], self.workers);
                let (result, nanos) = (&raw mut step.result, &self.nanos[next]);
                let stopwatch = self.is_profiled.then(Stopwatch::start);
                (*result).ran = function.body.prepare(&cx, begun.state, &mut |run| {
                    add_time(nanos, stopwatch);
                    self.prepare_from(next + 1, Some(&Member { run, cx: &cx, result, nanos, previous }));
                });
                if (*result).ran {
                    return;
                }
                record_missing_resource(function, self.world.as_ref(), &mut *result);
            }
            self.prepare_from(next + 1, previous);
        }
    }

    /// # Safety
    /// As for [`Group::call`]. `last` lists the members that are prepared.
    unsafe fn run_prepared(&self, last: Option<&Member<'_>>) {
        let Some(last) = last else { return };
        let (mut members, mut count) = ([last; MAX_MEMBERS], 0);
        for member in core::iter::successors(Some(last), |member| member.previous) {
            (members[count], count) = (member, count + 1);
        }
        members[..count].reverse();
        let members = &members[..count];
        let candidates =
            members.iter().map(|member| member.run.candidates().expect("a member is per-entity"));
        let mut tables = self.group.tables.take();
        let rows = merge(candidates, &mut tables);
        let Group { is_parallel, shares_logs, .. } = *self.group;
        let is_profiled = self.is_profiled;
        // SAFETY: a block is part of a table among the member's candidates. One thread has a block for all
        // its turns, and the ranges of `split` give distinct blocks. Only `#[parallel]` members are run on several
        // threads, each with the queue of its piece, a shared stamp, and nothing to record.
        unsafe {
            let shared = AssertSync::new((members, &tables[..]));
            let run_piece = |piece: usize, rows: Range<usize>| {
                let (members, tables) = *shared.get();
                let mut nothing = RunResult::default();
                for_each_turn(members[0].cx.storage(), tables, rows, shares_logs, |member, chunk| {
                    let (member, stopwatch) = (members[member], is_profiled.then(Stopwatch::start));
                    if is_parallel {
                        let mut cx = *member.cx;
                        (cx.commands, cx.stamp.shared) = (cx.commands.wrapping_add(piece), true);
                        member.run.run_rows(&cx, Some(chunk), &mut nothing);
                    } else {
                        member.run.run_rows(member.cx, Some(chunk), &mut *member.result);
                    }
                    add_time(member.nanos, stopwatch);
                });
            };
            if is_parallel { self.workers.split(rows, &run_piece) } else { run_piece(0, 0..rows) }
        }
        self.group.tables.set(tables);
    }
}

#[inline]
fn add_time(nanos: &AtomicU64, stopwatch: Option<Stopwatch>) {
    if let Some(stopwatch) = stopwatch {
        nanos.fetch_add(stopwatch.elapsed().as_nanos() as u64, Relaxed);
    }
}
