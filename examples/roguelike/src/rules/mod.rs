//! The rules: a plugin for each topic.
//!
//! One frame of the app is one side's move. In `Update` the side whose [`Turn`] it is acts, and in
//! `PostUpdate` the consequences follow. No rule needs a clock, so every frame has a length of zero.

mod combat;
mod dungeon;
mod hero;
mod items;
mod monsters;
mod sight;
mod turn;

use ecs::app::prelude::*;

pub use dungeon::LAST_DEPTH;
pub use items::PACK_SIZE;
pub use turn::Turn;

use crate::content::Catalog;
use crate::model::{Dice, Log, Progress, Sight};

/// The plugin with all the rules, and what a new run starts from.
#[derive(Debug)]
pub struct Rules {
    /// The monsters and items.
    pub catalog: Catalog,
    /// What the dice start from.
    pub seed: u64,
}

impl Plugin for Rules {
    fn build(&self, app: &mut App) {
        app.insert_resource(Progress { seed: self.seed, depth: 0, turn: 0, outcome: None })
            .insert_resource(Dice(self.seed))
            .insert_resource(Log::default())
            .insert_resource(self.catalog.clone())
            .add_plugin(turn::plugin)
            .add_plugin(dungeon::plugin)
            .add_plugin(hero::plugin)
            .add_plugin(items::plugin)
            .add_plugin(monsters::plugin)
            .add_plugin(combat::plugin)
            .add_plugin(sight::plugin);
    }
}

/// Gives a loaded manager the resources that a save leaves out.
pub fn prepare(world: &mut EntityManager, catalog: Catalog) -> ecs::Result<()> {
    world.insert_resource(catalog);
    world.insert_resource(Sight::default());
    world.run(sight::look_around).map(drop)
}
