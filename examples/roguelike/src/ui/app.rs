//! What each key does.

use std::path::PathBuf;

use ecs::prelude::*;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::game::Game;
use crate::model::{Descend, Discard, PickUp, Point, Step, Use, Wait};

/// The game, and the state of its interface, which neither undo nor a save should see.
#[derive(Debug)]
pub struct App {
    /// The run.
    pub game: Game,
    /// The address of the inspector, if there is one.
    pub inspector: Option<String>,
    pub(super) mode: Mode,
    /// An answer to the last key that is no part of the story.
    pub(super) notice: Option<String>,
    save: PathBuf,
}

/// What the next key is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Play,
    Help,
    ChooseToUse,
    ChooseToDrop,
    Look(Entity),
    ConfirmQuit,
    Quit,
}

impl App {
    /// An interface to `game` that saves to, and loads from, the file `save`.
    pub fn new(game: Game, save: PathBuf) -> Self {
        Self { game, inspector: None, mode: Mode::Play, notice: None, save }
    }

    /// Whether the player has asked to leave.
    pub fn has_quit(&self) -> bool {
        self.mode == Mode::Quit
    }

    /// Answers a key. What the player can put right becomes a notice; an error is a bug.
    pub fn press(&mut self, key: KeyEvent) -> ecs::Result<()> {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            if key.code == KeyCode::Char('c') {
                self.mode = Mode::Quit;
            }
            return Ok(());
        }
        self.notice = None;
        let result = self.dispatch(key.code);
        self.report(result)
    }

    /// Lets the inspector work, if there is one.
    pub fn idle(&mut self) -> ecs::Result<()> {
        let result = self.game.idle();
        self.report(result)
    }

    fn report(&mut self, result: ecs::Result<()>) -> ecs::Result<()> {
        match result {
            Err(ecs::Error::Frozen) => self.notice = Some("The game is paused. Press p to go on.".into()),
            // An inspector can hold the game. An edit can also break the rules, which going back mends.
            Err(error) if self.inspector.is_some() => self.notice = Some(error.to_string()),
            result => result?,
        }
        Ok(())
    }

    fn dispatch(&mut self, key: KeyCode) -> ecs::Result<()> {
        match (std::mem::replace(&mut self.mode, Mode::Play), key) {
            (Mode::Play, _) => self.play(key)?,
            (mode @ (Mode::ChooseToUse | Mode::ChooseToDrop), KeyCode::Char(letter)) => {
                match ('a'..='z').zip(self.game.pack()?).find(|&(label, _)| label == letter) {
                    Some((_, item)) if mode == Mode::ChooseToUse => self.game.act(Use(item))?,
                    Some((_, item)) => self.game.act(Discard(item))?,
                    None => self.notice = Some(format!("You have no item {letter}.")),
                }
            }
            (Mode::Look(current), KeyCode::Char('x') | KeyCode::Tab) => self.look_past(current, false)?,
            (Mode::Look(current), KeyCode::Char('X') | KeyCode::BackTab) => self.look_past(current, true)?,
            (Mode::ConfirmQuit, KeyCode::Char('y')) | (Mode::Quit, _) => self.mode = Mode::Quit,
            // Any other key closes the panel.
            _ => {}
        }
        Ok(())
    }

    fn play(&mut self, key: KeyCode) -> ecs::Result<()> {
        if let Some(direction) = direction(key) {
            return self.game.act(Step(direction));
        }
        match key.as_char() {
            Some('.') => self.game.act(Wait)?,
            Some('g') => self.game.act(PickUp)?,
            Some('>') => self.game.act(Descend)?,
            Some('i') => self.mode = Mode::ChooseToUse,
            Some('d') => self.mode = Mode::ChooseToDrop,
            Some('x') => self.mode = Mode::Look(self.game.hero()?),
            Some('?') => self.mode = Mode::Help,
            Some('q') => self.mode = Mode::ConfirmQuit,
            Some('p') => self.game.toggle_pause(),
            Some('z') => self.notice = (!self.game.undo()?).then(|| "There is nothing to undo.".into()),
            Some('S') => {
                self.notice = Some(match self.game.save(&self.save) {
                    Ok(()) => format!("Saved to {}.", self.save.display()),
                    Err(error) => format!("Not saved: {error}"),
                });
            }
            Some('L') => {
                self.notice = Some(match self.game.load(&self.save) {
                    Ok(()) => format!("Loaded {}.", self.save.display()),
                    Err(error) => format!("Not loaded: {error}"),
                });
            }
            _ => {}
        }
        Ok(())
    }

    /// Looks at the next entity in sight or in the pack, going round.
    fn look_past(&mut self, current: Entity, backwards: bool) -> ecs::Result<()> {
        let mut all = [self.game.in_sight()?, self.game.pack()?].concat();
        if backwards {
            all.reverse();
        }
        let next = all.iter().skip_while(|&&entity| entity != current).nth(1).or(all.first());
        self.mode = next.copied().map_or(Mode::Play, Mode::Look);
        Ok(())
    }
}

fn direction(key: KeyCode) -> Option<Point> {
    Some(match key {
        KeyCode::Char('h') | KeyCode::Left => Point(-1, 0),
        KeyCode::Char('j') | KeyCode::Down => Point(0, 1),
        KeyCode::Char('k') | KeyCode::Up => Point(0, -1),
        KeyCode::Char('l') | KeyCode::Right => Point(1, 0),
        KeyCode::Char('y') | KeyCode::Home => Point(-1, -1),
        KeyCode::Char('u') | KeyCode::PageUp => Point(1, -1),
        KeyCode::Char('b') | KeyCode::End => Point(-1, 1),
        KeyCode::Char('n') | KeyCode::PageDown => Point(1, 1),
        _ => return None,
    })
}
