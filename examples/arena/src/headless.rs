//! A game between bots, with no window. It prints a digest that other runs can be compared with.

use std::io::{self, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use arena::game::rounds::Score;
use arena::net::{Connection, Net, Status};
use ecs::BoxError;
use ecs::app::prelude::*;
use ecs_ggrs::Session;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// A peer that has sent its input for this many more steps must have had ours for the last one that counts.
const OVERRUN: u64 = 30;
/// How long a peer that is done still answers, so that the other need not wait for the timeout.
const FAREWELL: Duration = Duration::from_millis(300);

pub fn run(app: App, steps: u64, in_real_time: bool) -> Result<(), BoxError> {
    let mut game = Headless { app, in_real_time, status: None };
    if game.app.world().has_resource::<Connection>() { game.play_peer(steps) } else { game.play_alone(steps) }
}

struct Headless {
    app: App,
    in_real_time: bool,
    /// The last one that was seen.
    status: Option<Status>,
}

impl Headless {
    fn play_alone(&mut self, steps: u64) -> Result<(), BoxError> {
        while self.steps()? < steps {
            self.frame()?;
        }
        let Score { round, wins: [blue, orange], .. } = self.app.world().get_resource()?;
        writeln!(io::stdout(), "round {round}: blue {blue}, orange {orange}")?;
        Ok(writeln!(io::stdout(), "digest after {steps} steps: {:016x}", self.app.world().digest()?.value())?)
    }

    fn play_peer(&mut self, steps: u64) -> Result<(), BoxError> {
        self.play_until(steps)?;
        let digest = self.session()?.digest(steps).ok_or("the digest is no longer kept")?.value();
        writeln!(io::stdout(), "rollbacks: {}", self.session()?.rollbacks())?;
        writeln!(io::stdout(), "digest after {steps} steps: {digest:016x}")?;
        match self.play_until(steps + OVERRUN) {
            Ok(()) => self.linger(),
            Err(_) if self.status == Some(Status::Left) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn play_until(&mut self, confirmed: u64) -> Result<(), BoxError> {
        loop {
            let status = self.app.world().get_resource::<Connection>()?.status.clone();
            let is_news = self.status.replace(status.clone()).as_ref() != Some(&status);
            if status.is_final() {
                self.linger()?;
                return Err(status.to_string().into());
            }
            if is_news {
                writeln!(io::stdout(), "{status}")?;
            }
            if self.session()?.confirmed_steps() >= confirmed {
                return Ok(());
            }
            self.frame()?;
        }
    }

    fn linger(&mut self) -> Result<(), BoxError> {
        let start = Instant::now();
        while start.elapsed() < FAREWELL {
            self.frame()?;
        }
        Ok(())
    }

    fn frame(&mut self) -> ecs::Result<()> {
        let (start, before) = (Instant::now(), self.steps()?);
        self.app.update(FRAME)?;
        if self.in_real_time {
            sleep(FRAME.saturating_sub(start.elapsed()));
        } else if self.steps()? == before {
            sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn steps(&self) -> ecs::Result<u64> {
        self.app.world().get_resource().map(Time::steps)
    }

    fn session(&self) -> ecs::Result<&Session<Net>> {
        self.app.world().get_resource()
    }
}
