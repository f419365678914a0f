//! The game's side of a running inspector: answering between ticks, pausing and recording.

use std::fmt;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use ecs::app::{Advance, App, Driver, Render};
use ecs::{EntityManager, Report, Schedule};

use crate::history::History;
use crate::http::Listener;
use crate::link::Jobs;
use crate::scene::{Game, Pace, Scene, Session};

/// After so long in a frame, no further request is begun, and one that scans returns what it has.
const BETWEEN_TICKS: Duration = Duration::from_micros(400);
/// The same for a game that is paused or idle. A paused one also waits this long for a request.
const AT_REST: Duration = Duration::from_millis(8);

/// An inspector that is listening. Dropping it closes the port.
///
/// It answers requests only inside [`run`](Self::run) and [`idle`](Self::idle), or as an app's [driver](App::add_driver).
///
/// ```no_run
/// # use ecs::prelude::*;
/// # let (mut schedule, mut world) = (Schedule::new(), EntityManager::new());
/// let mut inspector = ecs_inspect::Inspector::new().serve()?;
/// loop {
///     inspector.run(&mut schedule, &mut world)?;
/// }
/// # Ok::<(), ecs::BoxError>(())
/// ```
pub struct Server {
    listener: Listener,
    jobs: Jobs,
    session: Session,
}

impl Server {
    pub(crate) fn new(listener: Listener, jobs: Jobs, history: History) -> Self {
        Self { listener, jobs, session: Session::new(history) }
    }

    /// The address that it listens on.
    #[must_use]
    pub fn address(&self) -> SocketAddr {
        self.listener.address()
    }

    /// What to open in a browser. It includes the token, if there is one.
    #[must_use]
    pub fn url(&self) -> &str {
        self.listener.url()
    }

    /// Whether a client has paused the game.
    #[must_use]
    pub fn is_paused(&self) -> bool {
        self.session.pace != Pace::Running
    }

    /// Answers waiting requests, and then runs one tick. While the game is paused it runs none, and waits a
    /// few milliseconds for a request, so that a loop around it does not spin.
    ///
    /// # Errors
    /// Those of [`Schedule::run`].
    pub fn run(&mut self, schedule: &mut Schedule, world: &mut EntityManager) -> ecs::Result<Report> {
        self.tick(Game::Schedule(schedule, world), Advance::Step)
    }

    /// Answers waiting requests and runs no tick, for a game that waits for a key.
    pub fn idle(&mut self, schedule: &mut Schedule, world: &mut EntityManager) {
        self.answer(&mut Game::Schedule(schedule, world), Advance::Idle);
    }

    fn tick(&mut self, mut game: Game<'_>, advance: Advance) -> ecs::Result<Report> {
        self.answer(&mut game, advance);
        match (advance, self.session.pace, &mut game) {
            (Advance::Idle, ..) => game.advance(advance),
            // A window has to be drawn in each frame.
            (Advance::Frame(_), Pace::Paused, Game::App(app)) => app.run_phase(Render),
            (_, Pace::Paused, _) => Ok(Report::default()),
            (_, Pace::Running | Pace::OneStep, _) => self.session.run_tick(&mut game, advance),
        }
    }

    fn answer(&mut self, game: &mut Game<'_>, advance: Advance) {
        let patience = if self.session.pace == Pace::Paused { AT_REST } else { Duration::ZERO };
        let Some(first) = self.jobs.next(patience) else { return };
        let is_at_rest = advance == Advance::Idle || self.session.pace == Pace::Paused;
        let deadline = Instant::now() + if is_at_rest { AT_REST } else { BETWEEN_TICKS };
        let mut scene = Scene { game: game.reborrow(), session: &mut self.session, deadline };
        first(&mut scene);
        // A step is taken before the requests that follow it are answered, unless no tick is due.
        while (scene.session.pace != Pace::OneStep || advance == Advance::Idle)
            && Instant::now() < deadline
            && let Some(job) = self.jobs.next(Duration::ZERO)
        {
            job(&mut scene);
        }
    }
}

impl Driver for Server {
    fn drive(&mut self, app: &mut App, advance: Advance) -> ecs::Result<Report> {
        self.tick(Game::App(app), advance)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address()).finish_non_exhaustive()
    }
}
