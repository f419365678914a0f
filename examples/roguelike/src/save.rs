//! The save file. `ecs` checks its syntax and every constraint; this adds what only the game knows.

use std::path::Path;

use ecs::BoxError;
use ecs::prelude::*;

use crate::model::{CarriedBy, Dice, Item, Log, Lying, Map, Player, Progress, Standing};
use crate::rules::LAST_DEPTH;

/// Reads a save into a new manager, so that a bad one costs the running game nothing.
pub fn read(path: &Path) -> Result<EntityManager, BoxError> {
    let world = EntityManager::load_file(path)?;
    check(&world).map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(world)
}

/// Writes a save, but not over a file that cannot be read as one: its owner may want to mend it.
pub fn write(world: &EntityManager, path: &Path) -> Result<(), BoxError> {
    if path.try_exists()? {
        read(path).map_err(|error| format!("move or mend the file that is there. {error}"))?;
    }
    Ok(world.save_file(path)?)
}

fn check(world: &EntityManager) -> Result<(), BoxError> {
    world.get_resource::<Dice>()?;
    world.get_resource::<Log>()?;
    let depth = world.get_resource::<Progress>()?.depth;
    if !(1..=LAST_DEPTH).contains(&depth) {
        return Err(format!("there is no level {depth}").into());
    }

    let heroes = world.query::<Entity>().filter::<With<Player>>();
    let hero = heroes.single().map_err(|_| "a save has exactly one `Player`")?;
    world.get_component::<Standing>(hero)?;
    for (item, _) in world.sources::<CarriedBy>(hero) {
        if !world.has_component::<Item>(item) || world.has_component::<Standing>(item) {
            return Err(format!("the pack holds {item}, which cannot be carried").into());
        }
    }

    let map = world.get_resource::<Map>()?;
    let creatures = world.query::<(&Name, &Standing)>().iter().map(|(name, at)| (name, at.0));
    let items = world.query::<(&Name, &Lying)>().iter().map(|(name, at)| (name, at.0));
    match creatures.chain(items).find(|&(_, at)| !map.is_open(at)) {
        Some((name, at)) => Err(format!("the {name} is inside a wall, at {at:?}").into()),
        None => Ok(()),
    }
}
