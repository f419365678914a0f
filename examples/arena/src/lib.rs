//! A duel for two ships. This is all of it that needs no window: the rules, the bot and the network.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "a library only so that the tests can reach it")]

pub mod bot;
pub mod game;
pub mod net;

use ecs::app::prelude::*;
use ecs_ggrs::Rollback;

use game::rounds::Stage;

/// A game for one machine, with a bot in each seat. [`net::connect`] makes it one for two.
pub fn new_app(first: Stage) -> App {
    let mut app = App::new();
    app.add_state(first).add_plugin(Rollback::<net::Net>::new(2));
    app.add_plugin(game::plugin).add_plugin(bot::plugin).add_plugin(net::plugin);
    app
}
