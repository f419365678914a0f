//! What a request works on: the game, and what the inspector remembers of it.

use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Instant;

use ecs::app::{Advance, App};
use ecs::reflect::{Ran, Tracer};
use ecs::{EntityManager, Report, Schedule};

use crate::history::History;

pub enum Game<'a> {
    App(&'a mut App),
    Schedule(&'a mut Schedule, &'a mut EntityManager),
}

impl Game<'_> {
    pub fn reborrow(&mut self) -> Game<'_> {
        match self {
            Self::App(app) => Game::App(app),
            Self::Schedule(schedule, world) => Game::Schedule(schedule, world),
        }
    }

    pub fn world(&self) -> &EntityManager {
        match self {
            Self::App(app) => app.world(),
            Self::Schedule(_, world) => world,
        }
    }

    pub fn world_mut(&mut self) -> &mut EntityManager {
        match self {
            Self::App(app) => app.world_mut(),
            Self::Schedule(_, world) => world,
        }
    }

    pub fn schedules(&self) -> Vec<(String, &Schedule)> {
        match self {
            Self::App(app) => app.schedules().collect(),
            Self::Schedule(schedule, _) => vec![("Schedule".into(), schedule)],
        }
    }

    /// Starts to time the systems, unless the game does so already.
    pub fn start_profile(&mut self) {
        if self.schedules().iter().any(|(_, schedule)| schedule.profile().is_none()) {
            match self {
                Self::App(app) => _ = app.profiled(),
                Self::Schedule(schedule, _) => _ = schedule.profiled(),
            }
        }
    }

    pub fn advance(&mut self, advance: Advance) -> ecs::Result<Report> {
        match self {
            Self::App(app) => app.advance(advance),
            Self::Schedule(schedule, world) => schedule.run(world),
        }
    }

    /// A tracer of the game's own goes on working, and is the only one afterwards, also after a panic.
    fn advance_traced(&mut self, advance: Advance, ours: Arc<dyn Tracer>) -> ecs::Result<Report> {
        let games_own = self.world_mut().set_tracer(None);
        let tracers = [Some(ours), games_own.clone()];
        self.world_mut().set_tracer(Some(Arc::new(move |ran: Ran<'_>, world: &EntityManager| {
            tracers.iter().flatten().for_each(|tracer| tracer.after(ran, world));
        })));
        let result = catch_unwind(AssertUnwindSafe(|| self.advance(advance)));
        self.world_mut().set_tracer(games_own);
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Running,
    Paused,
    /// Paused after the next tick.
    OneStep,
}

pub struct Session {
    /// Tells this run of the game from the next one on the same port.
    pub id: u32,
    /// How many ticks have run.
    pub tick: u64,
    pub pace: Pace,
    pub history: History,
}

impl Session {
    pub fn new(history: History) -> Self {
        Self { id: RandomState::new().hash_one(()) as u32, tick: 0, pace: Pace::Running, history }
    }

    pub fn run_tick(&mut self, game: &mut Game<'_>, advance: Advance) -> ecs::Result<Report> {
        if self.pace == Pace::OneStep {
            self.pace = Pace::Paused;
        }
        self.tick += 1;
        if !self.history.is_recording() {
            return game.advance(advance);
        }
        let result = match self.history.begin(self.tick - 1, game.world()) {
            Some(tracer) => game.advance_traced(advance, tracer),
            None => game.advance(advance),
        };
        self.history.end(self.tick, game.world());
        result
    }
}

pub struct Scene<'a> {
    pub game: Game<'a>,
    pub session: &'a mut Session,
    /// When the game wants its thread back.
    pub deadline: Instant,
}
