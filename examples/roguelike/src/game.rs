//! One run: the app that plays it, and its past.

use std::collections::VecDeque;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use ecs::BoxError;
use ecs::app::Driver;
use ecs::app::prelude::*;

use crate::content::Catalog;
use crate::model::{CarriedBy, Lying, Player, Progress, Sight, Standing};
use crate::rules::{self, Rules, Turn};
use crate::save;

/// How many turns can be taken back.
pub const UNDO_DEPTH: usize = 100;

/// Why an action was not taken: a driver, such as an inspector, keeps frames from running.
#[derive(Debug)]
pub struct Held;

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("The inspector has paused the game.")
    }
}

impl std::error::Error for Held {}

/// A run of the game. While it is paused, what would change it answers [`ecs::Error::Frozen`].
#[derive(Debug)]
pub struct Game {
    app: App,
    past: VecDeque<Snapshot>,
}

impl Game {
    /// A new run.
    pub fn new(catalog: Catalog, seed: u64) -> ecs::Result<Self> {
        let mut app = App::new();
        app.add_plugin(Rules { catalog, seed }).update(Duration::ZERO)?;
        Ok(Self { app, past: VecDeque::new() })
    }

    /// All of the run's state.
    pub fn world(&self) -> &EntityManager {
        self.app.world()
    }

    /// The same, to change it.
    pub fn world_mut(&mut self) -> &mut EntityManager {
        self.app.world_mut()
    }

    /// Lets a tool see the game between frames, and pause it.
    pub fn add_driver(&mut self, driver: impl Driver) {
        self.app.add_driver(driver);
    }

    /// Lets that tool work while the game waits for a key.
    pub fn idle(&mut self) -> ecs::Result<()> {
        self.app.idle()?;
        // It may have stopped the game in the middle of a turn, or gone back to there.
        if self.is_monsters_turn() && !self.world().is_frozen() {
            self.app.update(Duration::ZERO)?;
        }
        Ok(())
    }

    /// A save of the first release has no state until a frame runs.
    fn is_monsters_turn(&self) -> bool {
        self.world().get_resource::<State<Turn>>().is_ok_and(|turn| *turn == Turn::Monsters)
    }

    /// Has the hero try one of the [`Actions`](crate::model::Actions), unless the run is over.
    pub fn act<A: Component>(&mut self, action: A) -> ecs::Result<()> {
        if self.progress()?.outcome.is_some() {
            return Ok(());
        }
        if self.is_monsters_turn() {
            return Err(ecs::Error::other(Held));
        }
        self.forget_future()?;
        let (before, hero) = (self.world().snapshot()?, self.hero()?);
        self.world_mut().add_component(hero, action)?;
        self.app.update(Duration::ZERO)?;
        // A frame that runs takes the action away.
        if self.world_mut().remove_component::<A>(hero).is_ok() {
            return Err(ecs::Error::other(Held));
        }
        if self.is_monsters_turn() {
            self.app.update(Duration::ZERO)?;
            if self.past.len() == UNDO_DEPTH {
                self.past.pop_front();
            }
            self.past.push_back(before);
        }
        Ok(())
    }

    /// Takes back the last turn, dice and all, and says whether there was one.
    pub fn undo(&mut self) -> ecs::Result<bool> {
        self.forget_future()?;
        let Some(before) = self.past.back() else { return Ok(false) };
        self.app.world_mut().restore(before)?;
        self.past.pop_back();
        Ok(true)
    }

    /// A driver may have taken the game back to an earlier turn.
    fn forget_future(&mut self) -> ecs::Result<()> {
        let now = self.progress()?.turn;
        self.past.retain(|past| past.world().get_resource::<Progress>().is_ok_and(|then| then.turn < now));
        Ok(())
    }

    /// Pauses the game, or resumes it.
    pub fn toggle_pause(&mut self) {
        if self.world().is_frozen() { self.world_mut().unfreeze() } else { self.world_mut().freeze() }
    }

    /// Saves the run, as [`save::write`] does.
    pub fn save(&self, path: &Path) -> Result<(), BoxError> {
        save::write(self.world(), path)
    }

    /// Goes on from a save, not paused and with nothing to undo. After an error all is as it was.
    pub fn load(&mut self, path: &Path) -> Result<(), BoxError> {
        let mut world = save::read(path)?;
        rules::prepare(&mut world, self.world().get_resource::<Catalog>()?.clone())?;
        *self.world_mut() = world;
        self.past.clear();
        Ok(())
    }

    /// How far the run has come.
    pub fn progress(&self) -> ecs::Result<&Progress> {
        self.world().get_resource()
    }

    /// The player's entity.
    pub fn hero(&self) -> ecs::Result<Entity> {
        self.world().query::<Entity>().filter::<With<Player>>().single()
    }

    /// What the hero carries, oldest first.
    pub fn pack(&self) -> ecs::Result<Vec<Entity>> {
        Ok(self.world().sources::<CarriedBy>(self.hero()?).map(|(item, _)| item).collect())
    }

    /// Everything on the tiles in sight, nearest first, and on each tile the creature first.
    pub fn in_sight(&self) -> ecs::Result<Vec<Entity>> {
        let &Standing(eye) = self.world().get_component(self.hero()?)?;
        let mut tiles = Vec::from_iter(&self.world().get_resource::<Sight>()?.0);
        tiles.sort_by_key(|at| at.distance_squared(eye));
        let on = |&at| self.world().find(&Standing(at)).chain(self.world().find(&Lying(at)));
        Ok(tiles.into_iter().flat_map(on).collect())
    }
}
