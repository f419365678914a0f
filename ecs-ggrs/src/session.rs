//! The resource that makes a game a network game.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use ecs::{Digest, Resource};
use ggrs::{Config, DesyncDetection, GgrsError, GgrsEvent, P2PSession, SessionBuilder};

use crate::backend::Backend;
use crate::desync::Inquiries;
use crate::history::History;
use crate::wire::Wire;
use crate::{SessionEvent, Transport};

/// How many unread events are kept.
const MOST_EVENTS: usize = 256;
/// A peer that is ahead waits out one step in so many, which is harder to see than one long stop.
const STEPS_PER_WAIT: u32 = 6;

/// A GGRS session. Insert it as a resource to begin, in an app that has [`Rollback`](crate::Rollback), and
/// remove it to go on alone. It is transient: no snapshot, save or digest holds it.
///
/// Every peer's manager must be in the same state when its session is inserted, the count of steps included.
#[derive(Resource)]
#[resource(transient)]
pub struct Session<C: Config> {
    pub(crate) backend: Backend<C>,
    pub(crate) history: History,
    pub(crate) progress: Progress,
    local_players: Vec<usize>,
    inquiries: Option<Inquiries<C::Address>>,
    events: VecDeque<SessionEvent<C::Address>>,
    /// For how many more due steps the game runs slow.
    slow_for: u32,
}

/// How far the game has come, in steps since the session began.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    /// Where the manager is. During a rollback that is behind `furthest`.
    pub step: u64,
    pub furthest: u64,
    /// The step for which local inputs were last read.
    pub read_for: Option<u64>,
    pub rollbacks: u64,
    /// Set while GGRS's requests are being met, so it stays set if they fail.
    pub is_midway: bool,
}

impl<C: Config> Session<C> {
    /// A game between peers. It compares the digests of each step, whatever `builder` says of desync detection.
    ///
    /// # Errors
    /// Those of [`SessionBuilder::start_p2p_session`], such as a player who was not added.
    pub fn p2p(builder: SessionBuilder<C>, transport: impl Transport<C::Address>) -> Result<Self, GgrsError> {
        let wire = Wire::new(transport);
        let builder = builder.with_desync_detection_mode(DesyncDetection::On { interval: 1 });
        let backend = Backend::P2p(Box::new(builder.start_p2p_session(wire.clone())?));
        Ok(Self { inquiries: Some(Inquiries::new(wire)), ..Self::new(backend) })
    }

    /// Watches the game of `host`, who has added this address as a spectator. It never guesses or rolls back.
    #[must_use]
    pub fn spectator(
        builder: SessionBuilder<C>,
        host: C::Address,
        transport: impl Transport<C::Address>,
    ) -> Self {
        Self::new(Backend::Spectator(Box::new(builder.start_spectator_session(host, Wire::new(transport)))))
    }

    /// A game on one machine that rolls back in each step. A step fails with
    /// [`SessionError::Desync`](crate::SessionError::Desync) if running it again gives another result.
    ///
    /// # Errors
    /// Those of [`SessionBuilder::start_synctest_session`].
    pub fn sync_test(builder: SessionBuilder<C>) -> Result<Self, GgrsError> {
        Ok(Self::new(Backend::SyncTest(Box::new(builder.start_synctest_session()?))))
    }

    fn new(backend: Backend<C>) -> Self {
        Self {
            history: History::new(backend.window()),
            progress: Progress::default(),
            local_players: backend.local_players(),
            inquiries: None,
            events: VecDeque::new(),
            slow_for: 0,
            backend,
        }
    }

    /// Whether every peer has answered. Until then no step runs, and GGRS waits for ever.
    #[must_use]
    pub fn is_running(&self) -> bool {
        self.backend.is_running()
    }

    /// The numbers of this machine's players, in ascending order.
    #[must_use]
    pub fn local_players(&self) -> &[usize] {
        &self.local_players
    }

    /// Takes the events that have come since the last call, oldest first. The last 256 are kept.
    ///
    /// Call it in a phase of the frame: peers get different events, so the fixed step must not depend on them.
    pub fn events(&mut self) -> impl Iterator<Item = SessionEvent<C::Address>> {
        self.events.drain(..)
    }

    /// How many of the session's steps ran with every player's real input, and so will not be undone.
    #[must_use]
    pub fn confirmed_steps(&self) -> u64 {
        self.history.confirmed()
    }

    /// The digest after that many of the session's steps, if they are confirmed. The last 256 are kept.
    #[must_use]
    pub fn digest(&self, steps: u64) -> Option<&Digest> {
        self.history.confirmed_digest(steps)
    }

    /// How often the game has gone back.
    #[must_use]
    pub fn rollbacks(&self) -> u64 {
        self.progress.rollbacks
    }

    /// The time to a remote player and back. It is known once the session runs and is a second old.
    #[must_use]
    pub fn ping(&self, player: usize) -> Option<Duration> {
        let stats = match &self.backend {
            Backend::P2p(session) => session.network_stats(player),
            Backend::Spectator(session) => session.network_stats(),
            Backend::SyncTest(_) => return None,
        };
        stats.ok().filter(|_| self.is_running()).map(|stats| milliseconds(stats.ping))
    }

    /// GGRS's own session between peers, for calls such as `set_input_delay`. Leave inputs, events and
    /// `advance_frame` to the plugin.
    pub fn p2p_mut(&mut self) -> Option<&mut P2PSession<C>> {
        if let Backend::P2p(session) = &mut self.backend { Some(session) } else { None }
    }

    /// Whether to leave out the step that is due, so that a slower peer catches up.
    pub(crate) fn should_wait(&mut self) -> bool {
        let waits = self.slow_for % STEPS_PER_WAIT == 1;
        self.slow_for = self.slow_for.saturating_sub(1);
        waits
    }

    pub(crate) fn poll(&mut self) {
        for event in self.backend.poll() {
            self.handle(event);
        }
        if let Some(inquiries) = &mut self.inquiries {
            let found = inquiries.poll(&self.history, |address| self.backend.is_player(address));
            self.events
                .extend(found.into_iter().map(|(peer, desync)| SessionEvent::Desynced { peer, desync }));
        }
        self.events.drain(..self.events.len().saturating_sub(MOST_EVENTS));
    }

    fn handle(&mut self, event: GgrsEvent<C>) {
        match event {
            GgrsEvent::Synchronizing { .. } => {}
            GgrsEvent::Synchronized { addr } => self.events.push_back(SessionEvent::Connected { peer: addr }),
            GgrsEvent::NetworkInterrupted { addr, disconnect_timeout } => {
                let remaining = milliseconds(disconnect_timeout);
                self.events.push_back(SessionEvent::Interrupted { peer: addr, remaining });
            }
            GgrsEvent::NetworkResumed { addr } => self.events.push_back(SessionEvent::Resumed { peer: addr }),
            GgrsEvent::Disconnected { addr } => {
                if let Some(desync) = self.inquiries.as_mut().and_then(|inquiries| inquiries.abandon(&addr)) {
                    self.events.push_back(SessionEvent::Desynced { peer: addr.clone(), desync });
                }
                self.events.push_back(SessionEvent::Disconnected { peer: addr });
            }
            GgrsEvent::WaitRecommendation { skip_frames } => {
                self.slow_for = skip_frames.saturating_mul(STEPS_PER_WAIT);
            }
            GgrsEvent::DesyncDetected { frame, addr, .. } => {
                if let (Some(inquiries), Ok(step)) = (&mut self.inquiries, frame.try_into()) {
                    inquiries.open(addr, step);
                }
            }
        }
    }
}

fn milliseconds(count: u128) -> Duration {
    Duration::from_millis(count.try_into().unwrap_or(u64::MAX))
}

impl<C: Config> fmt::Debug for Session<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("is_running", &self.is_running())
            .field("local_players", &self.local_players)
            .field("confirmed_steps", &self.confirmed_steps())
            .field("rollbacks", &self.rollbacks())
            .finish_non_exhaustive()
    }
}
