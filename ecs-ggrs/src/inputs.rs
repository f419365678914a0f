//! What players do, on its way in and as the fixed step sees it. Neither resource is state.

use ecs::Resource;
use ecs::app::Phase;
use ggrs::InputStatus;

/// The phase in which systems fill in [`LocalInputs`]. It runs once before each new step, and not for a step
/// that is run again. Like the phases of a frame, it must not change the game's state.
#[derive(Phase, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadInputs;

/// The inputs of this machine's players, for the next new step. Each stays until it is changed.
#[derive(Resource, Debug)]
#[resource(transient)]
pub struct LocalInputs<I: Send + Sync + 'static> {
    /// In the order of players.
    inputs: Vec<(usize, I)>,
}

impl<I: Copy + Default + Send + Sync + 'static> LocalInputs<I> {
    pub(crate) fn new(players: usize) -> Self {
        Self { inputs: (0..players).map(|player| (player, I::default())).collect() }
    }

    /// Each player of this machine, by number, with the input to set. Without a session that is every player.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut I)> {
        self.inputs.iter_mut().map(|(player, input)| (*player, input))
    }

    pub(crate) fn all(&self) -> &[(usize, I)] {
        &self.inputs
    }

    pub(crate) fn set_players(&mut self, players: &[usize]) {
        if !self.inputs.iter().map(|(player, _)| player).eq(players) {
            let kept = |player| self.inputs.iter().find(|(own, _)| *own == player).copied();
            self.inputs =
                players.iter().map(|&player| kept(player).unwrap_or((player, I::default()))).collect();
        }
    }
}

/// Every player's input for the fixed step that is running. That of a remote player may be a guess, and the
/// step is then run again if the guess was wrong.
#[derive(Resource, Debug, Default)]
#[resource(transient)]
pub struct Inputs<I: Send + Sync + 'static> {
    pub(crate) players: Vec<(I, InputStatus)>,
    pub(crate) is_rerun: bool,
}

impl<I: Copy + Default + Send + Sync + 'static> Inputs<I> {
    /// A player's input. It is the default for one who has left, or is not in the game.
    #[must_use]
    pub fn get(&self, player: usize) -> I {
        self.players.get(player).map_or_else(I::default, |(input, _)| *input)
    }

    /// Whether the player had left by this step. The remaining peers agree on that, so the game may depend on it.
    #[must_use]
    pub fn has_left(&self, player: usize) -> bool {
        matches!(self.players.get(player), Some((_, InputStatus::Disconnected)))
    }

    /// Whether this step has run before, so that its sounds have been played. Peers do not agree on that:
    /// the game's state must not depend on it.
    #[must_use]
    pub fn is_rerun(&self) -> bool {
        self.is_rerun
    }
}
