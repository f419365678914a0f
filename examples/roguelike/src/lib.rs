//! A small terminal roguelike, laid out as a model for a game on `ecs`.
//!
//! Each module uses only those before it: [`model`] is the data, [`content`] reads monsters and
//! items from JSON, [`rules`] holds the plugins, [`save`] and [`game`] own whole managers, and
//! [`ui`] is the only one that knows of keys and screens.
#![forbid(unsafe_code)]

pub mod content;
pub mod game;
pub mod model;
pub mod rules;
pub mod save;
pub mod ui;
