//! See a running [`ecs`] game in the browser, go back in time, and ask it in SQL. Nothing is registered.
//!
//! ```no_run
//! use ecs::app::prelude::*;
//! use ecs_inspect::Inspector;
//!
//! let mut app = App::new();
//! app.add_plugin(Inspector::new()); // prints its address
//! ```
//!
//! Without an app, [`Inspector::serve`] returns a [`Server`], whose [`run`](Server::run) is the tick.
//! [`sql()`] needs no server. The manual's page on the inspector has the rest, the protocol included.
#![deny(unsafe_code)]

// Values as text, and SQL.
mod show;
#[allow(unsafe_code)]
mod sql;

// What lives on the game's thread.
mod footprint;
mod history;
mod scene;
mod trace;

// The protocol, and the thread that speaks it.
mod http;
mod link;
mod rpc;

// The face.
mod error;
mod inspector;
mod server;

pub use error::ServeError;
pub use inspector::Inspector;
pub use server::Server;
pub use sql::{Rows, SqlError, SqlLimits, SqlValue, sql};

type Info = &'static ecs::ComponentInfo;

#[cfg(doctest)]
#[doc = include_str!("../../docs/inspector.md")]
mod manual {}
