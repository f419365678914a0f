//! The recent ticks, as snapshots within a budget of memory.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ecs::reflect::Tracer;
use ecs::{Entity, EntityManager, Snapshot};

use crate::footprint::Footprint;
use crate::trace::{Follower, Trace};

/// A minute at 60 ticks a second.
const MOST_TICKS: usize = 3_600;
/// While values own memory that cannot be estimated.
const MOST_UNCOUNTED_TICKS: usize = 600;
/// What `heap_bytes` leaves out of a snapshot: its short lists, and the state of each system.
const PER_TICK: usize = 2 << 10;
const PER_WRITER: usize = 64;
/// Up to so many entities, a copy in each tick is cheap enough to make unasked.
const SMALL_WORLD: usize = 20_000;

/// When recording starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Now,
    /// When a page opens on a small manager.
    WithPage,
    /// It has started so, and stops when the manager is no longer small.
    Unasked,
    OnRequest,
}

/// The state after one tick.
pub struct Moment {
    pub tick: u64,
    pub snapshot: Snapshot,
    /// What changed in that tick.
    pub trace: Trace,
    bytes: usize,
}

pub struct History {
    start: Start,
    budget: usize,
    /// Of consecutive ticks, oldest first.
    moments: VecDeque<Arc<Moment>>,
    bytes: usize,
    follower: Arc<Follower>,
    footprint: Footprint,
    /// What recording added to the last tick.
    cost: Duration,
    /// Why the last tick was not recorded.
    problem: Option<String>,
    /// Why the tick before the oldest was not, if that is why history starts there.
    gap: Option<String>,
}

impl History {
    pub fn new(budget: usize, start: Start) -> Self {
        Self {
            start,
            budget,
            moments: VecDeque::new(),
            bytes: 0,
            follower: Arc::default(),
            footprint: Footprint::default(),
            cost: Duration::ZERO,
            problem: None,
            gap: None,
        }
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.start, Start::Now | Start::Unasked)
    }

    /// Stopping forgets what was recorded.
    pub fn set_recording(&mut self, on: bool, tick: u64, world: &EntityManager) {
        if on {
            self.start = Start::Now;
            self.record_first(tick, world);
        } else {
            *self = Self::new(self.budget, Start::OnRequest);
        }
    }

    pub fn page_opened(&mut self, tick: u64, world: &EntityManager) {
        if self.start == Start::WithPage && world.len() <= SMALL_WORLD {
            self.start = Start::Unasked;
            self.record_first(tick, world);
        }
    }

    /// From now on, notes exactly which system changes the entity.
    pub fn follow(&self, entity: Entity) {
        self.follower.follow(entity);
    }

    fn record_first(&mut self, tick: u64, world: &EntityManager) {
        if self.moments.is_empty() && self.problem.is_none() {
            self.record(tick, world, Trace::default());
            self.follower.start_from(world);
        }
    }

    /// Before the tick that follows `tick`. Returns the tracer to run it with, unless the last could not be recorded.
    pub fn begin(&mut self, tick: u64, world: &EntityManager) -> Option<Arc<dyn Tracer>> {
        self.record_first(tick, world);
        self.follower.begin(world, self.problem.is_none());
        self.problem.is_none().then(|| self.follower.clone() as _)
    }

    pub fn end(&mut self, tick: u64, world: &EntityManager) {
        if self.start == Start::Unasked && world.len() > SMALL_WORLD {
            return self.set_recording(false, tick, world);
        }
        let ((trace, tracing), start) = (self.follower.end(world), Instant::now());
        self.record(tick, world, trace);
        self.cost = tracing + start.elapsed();
    }

    fn record(&mut self, tick: u64, world: &EntityManager, trace: Trace) {
        // A tick that panicked leaves a gap.
        if self.moments.back().is_some_and(|last| last.tick + 1 != tick) {
            self.forget_from(0);
            self.gap = Some("a system panicked".into());
        }
        let recorded = catch_unwind(AssertUnwindSafe(|| self.try_record(tick, world, trace)));
        self.problem = recorded.unwrap_or_else(|_| Err("a `Clone` of the game's panicked".into())).err();
        if self.problem.is_some() {
            self.forget_from(0);
            self.gap.clone_from(&self.problem);
        }
    }

    fn try_record(&mut self, tick: u64, world: &EntityManager, trace: Trace) -> Result<(), String> {
        let small_parts = PER_TICK + PER_WRITER * trace.writers.len();
        let beside = self.footprint.update(world) + trace.heap_bytes() + small_parts;
        let mut snapshot = self.make_room(world.heap_bytes() + beside)?.unwrap_or_default();
        world.snapshot_into(&mut snapshot).map_err(|error| error.to_string())?;
        // A snapshot that is used again keeps the room that it had.
        if snapshot.world().heap_bytes() + beside > self.budget {
            snapshot = world.snapshot().map_err(|error| error.to_string())?;
        }
        let bytes = snapshot.world().heap_bytes() + beside;
        self.make_room(bytes)?;
        self.bytes += bytes;
        self.moments.push_back(Arc::new(Moment { tick, snapshot, trace, bytes }));
        Ok(())
    }

    /// Forgets the oldest ticks until `bytes` more fit. Returns a snapshot whose memory can be used again.
    fn make_room(&mut self, bytes: usize) -> Result<Option<Snapshot>, String> {
        if bytes > self.budget {
            let mebibytes = |bytes| bytes as f64 / f64::from(1 << 20);
            return Err(format!(
                "one tick takes {:.1} MiB, and the budget is {:.1} MiB; raise it with `Inspector::history`",
                mebibytes(bytes),
                mebibytes(self.budget)
            ));
        }
        let most = if self.footprint.uncounted.is_empty() { MOST_TICKS } else { MOST_UNCOUNTED_TICKS };
        let mut spare = None;
        while (self.bytes + bytes > self.budget || self.moments.len() >= most)
            && let Some(oldest) = self.moments.pop_front()
        {
            self.bytes -= oldest.bytes;
            self.gap = None;
            spare = Arc::into_inner(oldest).map(|moment| moment.snapshot);
        }
        Ok(spare)
    }

    /// After the manager has been put back to `tick`.
    pub fn rewind(&mut self, tick: u64, world: &EntityManager) {
        self.forget_from(tick + 1);
        self.follower.start_from(world);
    }

    /// Forgets `tick` and those after it.
    fn forget_from(&mut self, tick: u64) {
        while let Some(last) = self.moments.pop_back_if(|last| last.tick >= tick) {
            self.bytes -= last.bytes;
        }
        self.follower.forget_values();
    }

    pub fn get(&self, tick: u64) -> Option<&Arc<Moment>> {
        self.moments.get(usize::try_from(tick.checked_sub(self.moments.front()?.tick)?).ok()?)
    }

    pub fn moments(&self) -> impl Iterator<Item = &Arc<Moment>> {
        self.moments.iter()
    }

    pub fn summary(&self) -> Summary {
        Summary {
            recording: self.is_recording(),
            first: self.moments.front().map(|moment| moment.tick),
            last: self.moments.back().map(|moment| moment.tick),
            bytes: self.bytes,
            budget: self.budget,
            micros: self.cost.as_secs_f64() * 1e6,
            problem: self.problem.clone(),
            gap: self.gap.clone().filter(|_| self.problem.is_none()),
            uncounted: self.footprint.uncounted.clone(),
        }
    }
}

#[derive(serde::Serialize)]
pub struct Summary {
    recording: bool,
    first: Option<u64>,
    last: Option<u64>,
    bytes: usize,
    budget: usize,
    micros: f64,
    problem: Option<String>,
    gap: Option<String>,
    /// The types whose values own memory that `bytes` leaves out.
    uncounted: Vec<&'static str>,
}
