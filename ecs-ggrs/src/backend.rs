//! The three kinds of GGRS session, behind the few calls that all of them are driven by.

use ggrs::{
    Config, GgrsError, GgrsEvent, GgrsRequest, P2PSession, SessionState, SpectatorSession, SyncTestSession,
};

pub(crate) enum Backend<C: Config> {
    P2p(Box<P2PSession<C>>),
    Spectator(Box<SpectatorSession<C>>),
    SyncTest(Box<SyncTestSession<C>>),
}

impl<C: Config> Backend<C> {
    pub fn is_running(&self) -> bool {
        match self {
            Self::P2p(session) => session.current_state() == SessionState::Running,
            Self::Spectator(session) => session.current_state() == SessionState::Running,
            Self::SyncTest(_) => true,
        }
    }

    /// In ascending order.
    pub fn local_players(&self) -> Vec<usize> {
        let mut players = match self {
            Self::P2p(session) => session.local_player_handles(),
            Self::Spectator(_) => Vec::new(),
            Self::SyncTest(session) => (0..session.num_players()).collect(),
        };
        players.sort_unstable();
        players
    }

    /// The furthest that a rollback can go.
    pub fn window(&self) -> usize {
        match self {
            Self::P2p(session) => session.max_prediction(),
            Self::Spectator(_) => 0,
            Self::SyncTest(session) => session.max_prediction(),
        }
    }

    /// How many steps will never be run again, once the requests of the last `advance` have been met.
    pub fn settled_steps(&self) -> u64 {
        let steps = match self {
            Self::P2p(session) => session.confirmed_frame() + 1,
            Self::Spectator(session) => session.current_frame() + 1,
            Self::SyncTest(session) => session.current_frame() - session.check_distance() as i32,
        };
        steps.try_into().unwrap_or(0)
    }

    pub fn is_player(&self, address: &C::Address) -> bool {
        let Self::P2p(session) = self else { return false };
        session.handles_by_address(address.clone()).iter().any(|handle| *handle < session.num_players())
    }

    /// Reads and writes the network, and returns the news.
    pub fn poll(&mut self) -> Vec<GgrsEvent<C>> {
        match self {
            Self::P2p(session) => {
                session.poll_remote_clients();
                session.events().collect()
            }
            Self::Spectator(session) => {
                session.poll_remote_clients();
                session.events().collect()
            }
            Self::SyncTest(_) => Vec::new(),
        }
    }

    /// What it takes to get one step further. While inputs are too far behind, that does not include a new step.
    pub fn advance(&mut self, local: &[(usize, C::Input)]) -> Result<Vec<GgrsRequest<C>>, GgrsError> {
        let requests = match self {
            Self::P2p(session) => {
                local.iter().try_for_each(|&(player, input)| session.add_local_input(player, input))?;
                session.advance_frame()
            }
            Self::Spectator(session) => session.advance_frame(),
            Self::SyncTest(session) => {
                local.iter().try_for_each(|&(player, input)| session.add_local_input(player, input))?;
                session.advance_frame()
            }
        };
        if matches!(requests, Err(GgrsError::PredictionThreshold)) { Ok(Vec::new()) } else { requests }
    }
}
