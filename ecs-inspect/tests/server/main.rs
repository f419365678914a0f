//! The inspector as its clients meet it: over HTTP on loopback, with the game's loop in the test.

mod bevy;
#[path = "../../../tests/common/counting.rs"]
mod counting;
mod game;
mod history;
mod rig;
mod safety;
mod time_travel;
mod views;
