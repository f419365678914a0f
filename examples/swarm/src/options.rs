//! The command line. Whatever can be refused is refused here, before any time goes into a run.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use ecs::BoxError;
use lexopt::Arg::{Long, Short};
use lexopt::Parser;

use crate::sim::ENTITIES;

const DEFAULT_ENTITIES: u64 = 100_000;
const DEFAULT_TICKS: u64 = 200;
const DEFAULT_SEED: u64 = 1;
const DEFAULT_PORT: u16 = 15702;
const THREADS: RangeInclusive<u64> = 0..=256;
const ANY: RangeInclusive<u64> = 0..=u64::MAX;

/// What the command line asks for.
pub enum Request {
    Help,
    Run(Options),
}

/// Where the first tick's world comes from.
pub enum Start {
    New { entities: u64, seed: u64 },
    Load(PathBuf),
}

/// The flags of a run, as [`help`] describes them.
pub struct Options {
    pub start: Start,
    /// `None` to run until the program is stopped.
    pub ticks: Option<u64>,
    /// The inspector's port.
    pub inspect: Option<u16>,
    pub threads: usize,
    pub profile: bool,
    pub png: Option<PathBuf>,
    pub dot: Option<PathBuf>,
    pub save: Option<PathBuf>,
}

pub fn help() -> String {
    format!(
        "\
Simulates flocking prey and their predators.

Usage: swarm [OPTIONS]

  --entities N  animals at the start [default: {DEFAULT_ENTITIES}]
  --seed N      the same seed gives the same run [default: {DEFAULT_SEED}]
  --load FILE   continue a saved run, in place of --entities and --seed
  --ticks N     ticks to run [default: {DEFAULT_TICKS}]
  --threads N   threads, or 0 for one per core; the result is the same [default: 0]
  --profile     print the time that each system took
  --png FILE    draw the last tick: prey coloured by heading, predators in red
  --dot FILE    write the schedule as a Graphviz graph
  --save FILE   save the last tick: as JSON if FILE ends in .json, else in binary
  --inspect     show the run in a browser, on port {DEFAULT_PORT} or --inspect=PORT. Without --ticks
                it runs until it is stopped. It needs a build with `--features inspect`
  -h, --help    print this
"
    )
}

pub fn parse(mut parser: Parser) -> Result<Request, BoxError> {
    let (mut entities, mut seed, mut load) = (None, None, None);
    let (mut ticks, mut threads, mut profile, mut inspect) = (None, 0, false, None);
    let (mut png, mut dot, mut save) = (None, None, None);
    while let Some(argument) = parser.next()? {
        match argument {
            Long("entities") => entities = Some(number(&mut parser, "--entities", ENTITIES)?),
            Long("seed") => seed = Some(number(&mut parser, "--seed", ANY)?),
            Long("load") => load = Some(file(&mut parser, "--load")?),
            Long("ticks") => ticks = Some(number(&mut parser, "--ticks", ANY)?),
            Long("threads") => threads = number(&mut parser, "--threads", THREADS)?.try_into()?,
            Long("profile") => profile = true,
            Long("inspect") => inspect = Some(port(&mut parser)?),
            Long("png") => png = Some(output(&mut parser, "--png")?),
            Long("dot") => dot = Some(output(&mut parser, "--dot")?),
            Long("save") => save = Some(output(&mut parser, "--save")?),
            Long("help") | Short('h') => return Ok(Request::Help),
            _ => return Err(argument.unexpected().into()),
        }
    }

    // A save may replace the file that it continues. No other two flags may share one.
    refuse_shared_file([("--png", &png), ("--dot", &dot), ("--save", &save)])?;
    refuse_shared_file([("--png", &png), ("--dot", &dot), ("--load", &load)])?;
    let ticks = ticks.or(inspect.is_none().then_some(DEFAULT_TICKS));
    if ticks.is_none() && (profile || png.is_some() || dot.is_some() || save.is_some()) {
        return Err("--profile, --png, --dot and --save come at the end: with --inspect, give --ticks".into());
    }
    let start = match load {
        Some(_) if entities.is_some() || seed.is_some() => {
            return Err("--load cannot go with --entities or --seed: the file holds both".into());
        }
        Some(path) => Start::Load(path),
        None => {
            Start::New { entities: entities.unwrap_or(DEFAULT_ENTITIES), seed: seed.unwrap_or(DEFAULT_SEED) }
        }
    };
    Ok(Request::Run(Options { start, ticks, inspect, threads, profile, png, dot, save }))
}

/// Takes `_` between digits, as Rust does.
fn number(parser: &mut Parser, flag: &str, range: RangeInclusive<u64>) -> Result<u64, BoxError> {
    let value = parser.value()?;
    let text = value.to_string_lossy();
    text.replace('_', "").parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        format!("{flag} takes a whole number from {} to {}, not `{text}`", range.start(), range.end()).into()
    })
}

fn port(parser: &mut Parser) -> Result<u16, BoxError> {
    if !cfg!(feature = "inspect") {
        return Err("--inspect needs a build with the inspector: \
                    cargo run --release -p swarm --features inspect -- --inspect"
            .into());
    }
    let Some(value) = parser.optional_value() else { return Ok(DEFAULT_PORT) };
    let text = value.to_string_lossy();
    text.parse().map_err(|_| format!("--inspect takes a port from 0 to 65535, not `{text}`").into())
}

fn file(parser: &mut Parser, flag: &str) -> Result<PathBuf, BoxError> {
    let value = parser.value()?;
    // `--png --profile` is a forgotten name, not a file called `--profile`.
    if value.is_empty() || value.as_encoded_bytes().starts_with(b"--") {
        return Err(format!("{flag} takes a file name, not `{}`", value.display()).into());
    }
    Ok(value.into())
}

fn output(parser: &mut Parser, flag: &str) -> Result<PathBuf, BoxError> {
    let path = file(parser, flag)?;
    if path.is_dir() {
        return Err(format!("{flag} takes a file name, but {} is a folder", path.display()).into());
    }
    if !folder_of(&path).is_dir() {
        let folder = folder_of(&path).display();
        return Err(format!("{flag} cannot write {}: there is no folder {folder}", path.display()).into());
    }
    Ok(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// One spelling for each file, whether or not it exists yet.
fn resolved(path: &Path) -> PathBuf {
    let planned = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(planned).unwrap_or_else(|| path.into())
}

fn refuse_shared_file(flags: [(&str, &Option<PathBuf>); 3]) -> Result<(), BoxError> {
    let given: Vec<_> = flags.iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?))).collect();
    for (n, (flag, path)) in given.iter().enumerate() {
        if let Some((other, _)) = given[..n].iter().find(|(_, other)| resolved(other) == resolved(path)) {
            return Err(format!("{other} and {flag} both name {}", path.display()).into());
        }
    }
    Ok(())
}
