//! The game, played by scripted keys on a screen in memory.

mod content;
mod dungeon;
mod fighting;
mod interface;
mod items;
mod saves;
mod script;
mod time;
