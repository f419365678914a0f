//! Puts the game together from the flags, and hands it to a window or to a loop without one.

#![forbid(unsafe_code)]

mod headless;
mod options;
mod window;

use std::process::ExitCode;

use arena::game::rounds::Stage;
use ecs::BoxError;

use options::Options;

fn main() -> ExitCode {
    match options::parse(lexopt::Parser::from_env()) {
        Ok(Some(options)) => run(&options).unwrap_or_else(|error| fail(&error)),
        Ok(None) => print!("{}", options::HELP),
        Err(error) => {
            eprintln!("arena: {error}\nTry `arena --help`.");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn run(options: &Options) -> Result<(), BoxError> {
    let has_menu = options.network.is_none() && options.headless.is_none();
    let mut app = arena::new_app(if has_menu { Stage::Menu } else { Stage::Countdown });
    app.check_determinism(options.check);
    if let Some(settings) = options.network {
        arena::net::connect(&mut app, settings)?;
    }
    #[cfg(feature = "inspect")]
    if let Some(port) = options.inspect {
        let server = ecs_inspect::Inspector::new().port(port).serve()?;
        app.add_driver(server);
    }
    match options.headless {
        Some(steps) => headless::run(app, steps, options.inspect.is_some()),
        None => window::run(app),
    }
}

fn fail(error: &BoxError) -> ! {
    eprintln!("arena: {error}");
    std::process::exit(1)
}
