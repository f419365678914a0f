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
Usage: roguelike [--seed NUMBER] [--save FILE] [--content FILE]...

  --seed NUMBER   the same seed and keys give the same run (default: random)
  --save FILE     where S saves and L loads (default: roguelike.json)
  --content FILE  adds the monsters and items of a JSON file";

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

    let mut arguments = lexopt::Parser::from_env();
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("seed") => seed = arguments.value()?.parse().map_err(|error| format!("--seed: {error}"))?,
            Long("save") => save = arguments.value()?.into(),
            Long("content") => catalog = catalog.with_file(arguments.value()?.as_ref())?,
            Long("help") | Short('h') => {
                println!("{USAGE}");
                return Ok(());
            }
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }

    terminal::play(&mut App::new(Game::new(catalog, seed)?, save))
}
