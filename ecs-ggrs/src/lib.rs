//! Rollback multiplayer for an [`App`](ecs::app::App), through [GGRS](ggrs).
//!
//! Add the plugin [`Rollback`]. Systems in the phase [`ReadInputs`] fill in [`LocalInputs`], and those of the
//! fixed step read [`Inputs`]. That is a game for one machine. While the manager also holds a [`Session`],
//! `app.update` exchanges inputs, rolls back, waits for slow peers and compares digests.
//!
//! ```
//! use ecs::app::prelude::*;
//! use ecs_ggrs::ggrs::SessionBuilder;
//! use ecs_ggrs::{Config, Inputs, LocalInputs, ReadInputs, Rollback, Session};
//! use serde::{Deserialize, Serialize};
//!
//! /// An input is an `i8` here: how hard a player pulls.
//! type Net = Config<i8>;
//!
//! #[derive(Resource, Clone, Serialize, Deserialize)]
//! struct Rope(i32);
//!
//! system!(
//!     fn read_pads(mut local: ResMut<LocalInputs<i8>>) {
//!         for (player, pull) in local.iter_mut() {
//!             *pull = if player == 0 { 3 } else { 2 };
//!         }
//!     }
//!
//!     fn tug(mut rope: ResMut<Rope>, inputs: Res<Inputs<i8>>) {
//!         rope.0 += i32::from(inputs.get(0) - inputs.get(1));
//!     }
//! );
//!
//! fn main() -> Result<(), ecs::BoxError> {
//!     let mut app = App::new();
//!     app.add_plugin(Rollback::<Net>::new(2)).insert_resource(Rope(0));
//!     app.add_system(ReadInputs, read_pads).add_system(FixedUpdate, tug);
//!
//!     // A sync test rolls back in each step, with no network. `Session::p2p` plays over one.
//!     app.insert_resource(Session::<Net>::sync_test(SessionBuilder::new())?);
//!     app.update(std::time::Duration::from_millis(100))?;
//!     assert_eq!(app.world().get_resource::<Rope>()?.0, 6);
//!     assert!(app.world().get_resource::<Session<Net>>()?.rollbacks() > 0);
//!     Ok(())
//! }
//! ```
//!
//! The manual's page on multiplayer has two peers, and the limits.

#![forbid(unsafe_code)]

mod backend;
mod config;
mod desync;
mod error;
mod event;
mod history;
mod inputs;
mod plugin;
mod session;
mod transport;
mod wire;

pub use config::Config;
pub use desync::Desync;
pub use error::SessionError;
pub use event::SessionEvent;
pub use ggrs;
pub use inputs::{Inputs, LocalInputs, ReadInputs};
pub use plugin::Rollback;
pub use session::Session;
pub use transport::{Transport, Udp};

#[cfg(doctest)]
#[doc = include_str!("../../docs/multiplayer.md")]
mod manual {}
