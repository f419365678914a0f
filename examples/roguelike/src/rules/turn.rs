//! The bookkeeping around an action: time, and the log.

use ecs::prelude::*;

use crate::model::{Actions, Log, Message, Player, Progress, TurnSpent};

const LOG_LENGTH: usize = 50;

/// How a system reports on the hero's action.
#[derive(SystemParam)]
pub struct Narrator<'w> {
    messages: EventWriter<'w, Message>,
    turns: EventWriter<'w, TurnSpent>,
}

impl Narrator<'_> {
    /// Says something that takes no time, such as why an action cannot be done.
    pub fn say(&mut self, text: impl Into<String>) {
        self.messages.send(Message(text.into()));
    }

    /// Gives the monsters their turn.
    pub fn spend_turn(&mut self) {
        self.turns.send(TurnSpent);
    }
}

system!(
    pub fn is_spent(mut turns: EventReader<TurnSpent>) -> bool {
        turns.read().count() > 0
    }

    pub fn count(mut progress: ResMut<Progress>) {
        progress.turn = progress.turn.saturating_add(1);
    }

    pub fn write_log(mut messages: EventReader<Message>, mut log: ResMut<Log>) {
        log.0.extend(messages.read().map(|Message(text)| text.clone()));
        let excess = log.0.len().saturating_sub(LOG_LENGTH);
        log.0.drain(..excess);
    }

    pub fn forget_actions(hero: Entity, _: With<Player>, mut commands: Commands) {
        commands.remove_components::<Actions>(hero);
    }
);
