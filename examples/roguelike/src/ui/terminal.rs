//! The real terminal: taking it over, and giving it back however the program ends.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use ecs::BoxError;
use ratatui::DefaultTerminal;
use ratatui::crossterm::{cursor, event, execute};
use signal_hook::consts::TERM_SIGNALS;

use super::App;

/// How long a signal, or a request to the inspector, may wait to be noticed.
const PATIENCE: Duration = Duration::from_millis(25);

/// Plays until the player quits. A signal to end restores the terminal, and then has its usual effect.
pub fn play(app: &mut App) -> Result<(), BoxError> {
    let caught = catch_signals()?;
    with_screen(|terminal| {
        let result = run(app, terminal, &caught);
        if let signal @ 1.. = caught.load(Ordering::Relaxed) {
            restore();
            signal_hook::low_level::emulate_default_handler(signal.try_into()?)?;
        }
        result
    })
}

/// Lends the terminal in raw mode, and restores it when `body` returns, fails or panics.
pub fn with_screen(body: impl FnOnce(&mut DefaultTerminal) -> Result<(), BoxError>) -> Result<(), BoxError> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        return Err("this game needs a terminal".into());
    }
    // ratatui installs a panic hook, which restores the terminal before the message is printed.
    let mut terminal = ratatui::try_init().inspect_err(|_| restore())?;
    let result = body(&mut terminal);
    restore();
    result
}

fn run(app: &mut App, terminal: &mut DefaultTerminal, caught: &AtomicUsize) -> Result<(), BoxError> {
    // Reading can block for good once the terminal has hung up, so it has a thread of its own.
    let (sender, events) = mpsc::sync_channel(0);
    thread::spawn(move || while sender.send(event::read()).is_ok() {});

    while !app.has_quit() {
        terminal.try_draw(|frame| app.draw(frame).map_err(io::Error::other))?;
        let key = loop {
            match events.recv_timeout(PATIENCE) {
                _ if caught.load(Ordering::Relaxed) != 0 => return Ok(()),
                // The screen is drawn again, since the inspector may have changed the game.
                Err(mpsc::RecvTimeoutError::Timeout) if app.inspector.is_some() => break None,
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                received => break received??.as_key_press_event(),
            }
        };
        if let Some(key) = key {
            app.press(key)?;
        }
        app.idle()?;
    }
    Ok(())
}

/// A cell that is 0 until a signal asks the program to end, and then has its number.
fn catch_signals() -> Result<Arc<AtomicUsize>, BoxError> {
    let caught = Arc::default();
    let hang_up = [
        #[cfg(unix)]
        signal_hook::consts::SIGHUP,
    ];
    for &signal in TERM_SIGNALS.iter().chain(&hang_up) {
        signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal.try_into()?)?;
    }
    Ok(caught)
}

/// A failure means that the terminal is gone, and with it anyone to tell.
fn restore() {
    _ = ratatui::try_restore();
    _ = execute!(io::stdout(), cursor::Show);
}
