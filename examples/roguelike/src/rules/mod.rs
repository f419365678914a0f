//! The systems, one file to a topic, and the order in which they run.

mod combat;
mod dungeon;
mod hero;
mod items;
mod monsters;
mod sight;
mod turn;

use ecs::prelude::*;

pub use dungeon::LAST_DEPTH;
pub use items::PACK_SIZE;

use crate::content::Catalog;
use crate::model::{Dice, Log, Message, Progress, Sight};

/// The schedules of a turn. They hold no state: that is all in the manager.
#[derive(Debug)]
pub struct Rules {
    hero: Schedule,
    monsters: Schedule,
    /// Follows each of the others. It is one schedule run twice because a system that is added
    /// twice is two readers, and each would apply every attack.
    aftermath: Schedule,
}

impl Default for Rules {
    fn default() -> Self {
        let mut hero = Schedule::new();
        hero.add_system((hero::step, hero::wait, hero::descend))
            .add_system((items::pick_up, items::consume, items::equip, items::discard))
            .add_system(turn::forget_actions)
            .flush()
            .add_system(sight::look_around);

        let mut monsters = Schedule::new();
        monsters.add_system((monsters::notice, monsters::hunt, turn::count).run_if(turn::is_spent));

        let mut aftermath = Schedule::new();
        aftermath.add_system((combat::strike, combat::wound, turn::write_log));

        Self { hero, monsters, aftermath }
    }
}

impl Rules {
    /// Carries out the hero's action, and the monsters' answer if it took time.
    pub fn run(&mut self, world: &mut EntityManager) -> ecs::Result<()> {
        self.hero.run(world)?;
        self.aftermath.run(world)?;
        self.monsters.run(world)?;
        self.aftermath.run(world).map(drop)
    }
}

/// The manager of a new run, on its first level.
pub fn new_world(catalog: Catalog, seed: u64) -> ecs::Result<EntityManager> {
    let mut world = EntityManager::new();
    world.insert_resource(Progress { seed, depth: 0, turn: 0, outcome: None });
    world.insert_resource(Dice(seed));
    world.insert_resource(Log::default());
    world.insert_resource(catalog.clone());
    dungeon::enter_next_level(&mut world)?;
    world.send(Message("Find the amulet. The rock beside you may know more: walk into it.".into()));
    prepare(&mut world, catalog)?;
    world.run(turn::write_log)?;
    Ok(world)
}

/// Gives a manager the resources that a save leaves out.
pub fn prepare(world: &mut EntityManager, catalog: Catalog) -> ecs::Result<()> {
    world.insert_resource(catalog);
    world.insert_resource(Sight::default());
    world.run(sight::look_around).map(drop)
}
