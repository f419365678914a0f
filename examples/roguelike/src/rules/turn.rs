//! The bookkeeping around an action: whose turn it is, and the log.

use ecs::app::prelude::*;

use super::combat::Combat;
use crate::model::{Actions, Log, Message, Player, Progress, TurnSpent};

const LOG_LENGTH: usize = 50;

/// Whose move the next frame is. Between keys it is always the hero's.
#[derive(States, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// The hero tries an action. One that takes no time does not pass the turn.
    Hero,
    /// The monsters answer.
    Monsters,
}

pub fn plugin(app: &mut App) {
    app.add_state(Turn::Hero)
        .add_system(PostUpdate, (forget_actions, pass_turn, write_log.after(Combat)))
        .add_system(OnExit(Turn::Monsters), count);
}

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
    fn pass_turn(mut spent: EventReader<TurnSpent>, mut commands: Commands) {
        commands.set_state(if spent.read().count() > 0 { Turn::Monsters } else { Turn::Hero });
    }

    fn count(mut progress: ResMut<Progress>) {
        progress.turn = progress.turn.saturating_add(1);
    }

    fn write_log(mut messages: EventReader<Message>, mut log: ResMut<Log>) {
        log.0.extend(messages.read().map(|Message(text)| text.clone()));
        let excess = log.0.len().saturating_sub(LOG_LENGTH);
        log.0.drain(..excess);
    }

    fn forget_actions(hero: Entity, _: With<Player>, mut commands: Commands) {
        commands.remove_components::<Actions>(hero);
    }
);
