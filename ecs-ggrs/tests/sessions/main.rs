//! Sessions of a small game, over a line in memory.

mod alone;
mod desyncs;
mod game;
mod line;
mod peers;

use std::time::{Duration, Instant};

use ecs::app::prelude::*;
use ecs_ggrs::ggrs::{PlayerType, SessionBuilder};
use ecs_ggrs::{Config, Session, SessionEvent};

use game::{STEP, game};
use line::Line;

/// A player's address is its number.
type Net = Config<u8, usize>;

/// GGRS times peers by the wall clock, and a busy machine must not look like a lost peer.
const PATIENCE: Duration = Duration::from_secs(120);

fn builder(players: usize, own: usize) -> SessionBuilder<Net> {
    let builder =
        SessionBuilder::new().with_disconnect_timeout(PATIENCE).with_disconnect_notify_delay(PATIENCE);
    (0..players).fold(builder.with_num_players(players).unwrap(), |builder, player| {
        let kind = if player == own { PlayerType::Local } else { PlayerType::Remote(player) };
        builder.add_player(kind, player).unwrap()
    })
}

fn session(app: &App) -> &Session<Net> {
    app.world().get_resource().unwrap()
}

fn steps(app: &App) -> u64 {
    app.world().get_resource::<Time>().unwrap().steps()
}

/// Machines on one line, and the events that each has had.
struct Party {
    line: Line,
    apps: Vec<App>,
    events: Vec<Vec<SessionEvent<usize>>>,
}

impl Party {
    fn new(players: usize, settings: impl Fn(usize, SessionBuilder<Net>) -> SessionBuilder<Net>) -> Self {
        let mut party = Self { line: Line::default(), apps: Vec::new(), events: Vec::new() };
        for own in 0..players {
            party.add(Session::p2p(settings(own, builder(players, own)), party.line.end(own)).unwrap());
        }
        party
    }

    fn pair() -> Self {
        Self::new(2, |_, builder| builder)
    }

    fn add(&mut self, session: Session<Net>) {
        let mut app = game();
        app.insert_resource(session);
        self.apps.push(app);
        self.events.push(Vec::new());
    }

    /// Makes the handshakes, in frames that are too short for a step.
    fn connect(&mut self) -> &mut Self {
        self.run(Duration::ZERO, |party| party.apps.iter().all(|app| session(app).is_running()));
        self
    }

    fn play_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        self.run(STEP, is_done);
    }

    fn confirm(&mut self, steps: u64) {
        self.play_until(|party| party.apps.iter().all(|app| session(app).confirmed_steps() >= steps));
    }

    fn run(&mut self, frame: Duration, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE / 2, "it never happened. The events were {:?}", self.events);
            // GGRS sends again by the wall clock, so some waits are real.
            std::thread::sleep(Duration::from_micros(100));
            self.line.tick();
            for (app, events) in self.apps.iter_mut().zip(&mut self.events) {
                app.update(frame).unwrap();
                events.extend(app.world_mut().get_resource_mut::<Session<Net>>().unwrap().events());
            }
        }
    }
}
