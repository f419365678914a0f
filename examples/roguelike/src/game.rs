//! One run: the manager, the rules that change it, and its past.

use std::collections::VecDeque;
use std::path::Path;

use ecs::BoxError;
use ecs::prelude::*;

use crate::content::Catalog;
use crate::model::{CarriedBy, Lying, Player, Progress, Sight, Standing};
use crate::rules::{self, Rules};
use crate::save;

/// How many turns can be taken back.
pub const UNDO_DEPTH: usize = 100;

/// A run of the game. While it is paused, what would change it answers [`ecs::Error::Frozen`].
#[derive(Debug)]
pub struct Game {
    /// All of the run's state.
    pub world: EntityManager,
    rules: Rules,
    past: VecDeque<Snapshot>,
}

impl Game {
    /// A new run.
    pub fn new(catalog: Catalog, seed: u64) -> ecs::Result<Self> {
        Ok(Self { world: rules::new_world(catalog, seed)?, rules: Rules::default(), past: VecDeque::new() })
    }

    /// Has the hero try one of the [`Actions`](crate::model::Actions), unless the run is over.
    pub fn act(&mut self, action: impl Component) -> ecs::Result<()> {
        let &Progress { turn, outcome: None, .. } = self.progress()? else { return Ok(()) };
        let before = self.world.snapshot()?;
        self.world.add_component(self.hero()?, action)?;
        self.rules.run(&mut self.world)?;
        if self.progress()?.turn != turn {
            if self.past.len() == UNDO_DEPTH {
                self.past.pop_front();
            }
            self.past.push_back(before);
        }
        Ok(())
    }

    /// Takes back the last turn, dice and all, and says whether there was one.
    pub fn undo(&mut self) -> ecs::Result<bool> {
        let Some(before) = self.past.back() else { return Ok(false) };
        self.world.restore(before)?;
        self.past.pop_back();
        Ok(true)
    }

    /// Pauses the game, or resumes it.
    pub fn toggle_pause(&mut self) {
        if self.world.is_frozen() { self.world.unfreeze() } else { self.world.freeze() }
    }

    /// Saves the run, as [`save::write`] does.
    pub fn save(&self, path: &Path) -> Result<(), BoxError> {
        save::write(&self.world, path)
    }

    /// Goes on from a save, not paused and with nothing to undo. After an error all is as it was.
    pub fn load(&mut self, path: &Path) -> Result<(), BoxError> {
        let mut world = save::read(path)?;
        rules::prepare(&mut world, self.world.get_resource::<Catalog>()?.clone())?;
        self.world = world;
        self.past.clear();
        Ok(())
    }

    /// How far the run has come.
    pub fn progress(&self) -> ecs::Result<&Progress> {
        self.world.get_resource()
    }

    /// The player's entity.
    pub fn hero(&self) -> ecs::Result<Entity> {
        self.world.query::<Entity>().filter::<With<Player>>().single()
    }

    /// What the hero carries, oldest first.
    pub fn pack(&self) -> ecs::Result<Vec<Entity>> {
        Ok(self.world.sources::<CarriedBy>(self.hero()?).map(|(item, _)| item).collect())
    }

    /// Everything on the tiles in sight, nearest first, and on each tile the creature first.
    pub fn in_sight(&self) -> ecs::Result<Vec<Entity>> {
        let &Standing(eye) = self.world.get_component(self.hero()?)?;
        let mut tiles = Vec::from_iter(&self.world.get_resource::<Sight>()?.0);
        tiles.sort_by_key(|at| at.distance_squared(eye));
        let on = |&at| self.world.find(&Standing(at)).chain(self.world.find(&Lying(at)));
        Ok(tiles.into_iter().flat_map(on).collect())
    }
}
