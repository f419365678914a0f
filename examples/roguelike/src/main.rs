//! Reads the command line and starts the game.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::ExitCode;

use ecs::BoxError;
use lexopt::prelude::*;
use roguelike::content::Catalog;
use roguelike::game::Game;
use roguelike::ui::{App, terminal};

const USAGE: &str = "\
Usage: roguelike [--seed NUMBER] [--save FILE] [--content FILE]... [--inspect[=PORT]]

  --seed NUMBER   the same seed and keys give the same run (default: random)
  --save FILE     where S saves and L loads (default: roguelike.json)
  --content FILE  adds the monsters and items of a JSON file
  --inspect       shows the game in a browser too; build it with `--features inspect`";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("roguelike: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), BoxError> {
    // Short enough to read off the screen and type again.
    let mut seed = RandomState::new().hash_one(()) % 1_000_000;
    let mut save = PathBuf::from("roguelike.json");
    let mut catalog = Catalog::built_in()?;
    let mut inspect = None;

    let mut arguments = lexopt::Parser::from_env();
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("seed") => seed = arguments.value()?.parse().map_err(|error| format!("--seed: {error}"))?,
            Long("save") => save = arguments.value()?.into(),
            Long("content") => catalog = catalog.with_file(arguments.value()?.as_ref())?,
            Long("inspect") => {
                let port = arguments.optional_value().map(|port| port.parse()).transpose();
                inspect = Some(port.map_err(|error| format!("--inspect: {error}"))?);
            }
            Long("help") | Short('h') => {
                println!("{USAGE}");
                return Ok(());
            }
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }

    let mut app = App::new(Game::new(catalog, seed)?, save);
    if let Some(port) = inspect {
        app.inspector = Some(start_inspector(&mut app.game, port)?);
    }
    terminal::play(&mut app)
}

/// Returns the address to open.
#[cfg(feature = "inspect")]
fn start_inspector(game: &mut Game, port: Option<u16>) -> Result<String, BoxError> {
    use ecs_inspect::Inspector;

    // A turn is cheap to record, and so the page has those from before it was opened.
    let server = Inspector::new().port(port.unwrap_or(Inspector::DEFAULT_PORT)).history(128 << 20).serve()?;
    let address = server.url().into();
    game.add_driver(server);
    Ok(address)
}

#[cfg(not(feature = "inspect"))]
fn start_inspector(_: &mut Game, _: Option<u16>) -> Result<String, BoxError> {
    Err("--inspect needs a build with the inspector: cargo run -p roguelike --features inspect -- --inspect"
        .into())
}
