//! A headless simulation of flocking prey and their predators.
//!
//! [`sim`] is the part that uses `ecs`. The rest reads the flags, runs it and reports.
#![forbid(unsafe_code)]

#[cfg(feature = "inspect")]
mod inspect;
mod options;
mod picture;
mod sim;
mod vector;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ecs::BoxError;
use ecs::prelude::*;
use indicatif::{ProgressBar, ProgressStyle};

use options::{Options, Request, Start};
use sim::{Clock, Population};

fn main() -> ExitCode {
    let outcome = match options::parse(lexopt::Parser::from_env()) {
        Ok(Request::Help) => print(&options::help()),
        Ok(Request::Run(options)) => run(&options),
        Err(error) => {
            eprintln!("swarm: {error}\nTry `--help`.");
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("swarm: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<(), BoxError> {
    let mut world = match &options.start {
        Start::New { entities, seed } => sim::create(*entities, *seed)?,
        Start::Load(path) => sim::load(path)?,
    };
    let mut schedule = sim::schedule();
    schedule.threads(options.threads);
    if options.profile {
        schedule.profiled();
    }

    let ticks = options.ticks.unwrap_or(u64::MAX);
    let elapsed = match options.inspect {
        #[cfg(feature = "inspect")]
        Some(port) => inspect::simulate(&mut world, &mut schedule, ticks, port)?,
        _ => simulate(&mut world, &mut schedule, ticks)?,
    };

    // The save comes first: it is the one output that can give back the others.
    if let Some(path) = &options.save {
        world.save_file(path)?;
    }
    if let Some(path) = &options.png {
        write(path, &picture::draw(&world)?)?;
    }
    if let Some(path) = &options.dot {
        write(path, schedule.to_dot().as_bytes())?;
    }
    print(&summary(&world, ticks, elapsed)?)?;
    schedule.profile().map_or(Ok(()), |profile| print(&format_args!("\n{profile}")))
}

/// Runs the ticks, with a progress bar if standard error is a terminal.
fn simulate(world: &mut EntityManager, schedule: &mut Schedule, ticks: u64) -> Result<Duration, BoxError> {
    let style = ProgressStyle::with_template("tick {pos}/{len} [{wide_bar}] {eta} left")?;
    let bar = ProgressBar::new(ticks).with_style(style.progress_chars("=> "));
    let start = Instant::now();
    for _ in 0..ticks {
        schedule.run(world)?;
        bar.inc(1);
    }
    Ok(start.elapsed())
}

fn summary(world: &EntityManager, ticks: u64, elapsed: Duration) -> ecs::Result<String> {
    let Population { prey, predators } = Population::of(world);
    let seconds = elapsed.as_secs_f64();
    let rate = if ticks == 0 { 0.0 } else { ticks as f64 / seconds };
    Ok(format!(
        "ticks:            {ticks} in {seconds:.2} s, now at tick {now}\n\
         ticks per second: {rate:.1}\n\
         population:       {prey} prey, {predators} predators\n\
         instruction set:  {set}\n\
         checksum:         {checksum:016x}\n",
        now = world.get_resource::<Clock>()?.tick,
        set = world.instruction_set(),
        checksum = world.checksum()?,
    ))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), BoxError> {
    std::fs::write(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

/// Unlike `print!`, this does not panic when the reader of a pipe has left.
fn print(text: &dyn Display) -> Result<(), BoxError> {
    match write!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
